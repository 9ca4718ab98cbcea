"""The types of the bindings."""

from ..model import Function, Library
from . import _python as py
from .files import Files, Options

_IMPORTS = ["import builtins as _b", "", "from oarlock import _op_types as _t"]


def emit(library: Library, options: Options) -> Files:
    functions = py.functions(library)
    lines = [*_IMPORTS, "", py.all_list([py.private_name(function) for function in functions]), ""]
    for function in functions:
        lines += _definition(function, py.private_name(function))
    files = {"_ops.pyi": py.module(lines)}
    if library.is_builtin:
        lines = [*_IMPORTS, "from oarlock._C import TensorBase", "", "class TensorOps(TensorBase):"]
        lines.append("    __slots__ = ()")
        for function in py.exported(library, py.METHOD):
            method = _definition(function, py.public_name(function), is_method=True)
            lines += [f"    {line}" for line in method]
        files["_generated/tensor.pyi"] = py.module(lines)
    return files


def _definition(function: Function, name: str, is_method: bool = False) -> list[str]:
    parameters = py.parameters(function)
    spelt = [
        f"{parameter.marked_name}: {parameter.annotation}"
        + (f" = {parameter.default}" if parameter.default else "")
        for parameter in parameters
    ]
    if is_method:
        spelt[0] = parameters[0].name
    return [
        f"def {name}({', '.join(spelt)}) -> {py.return_type(function)}:",
        f"    {py.description(function)!a}",
    ]
