"""The types of the bindings."""

from ..model import Function, Library
from . import _python as py
from .files import Files, Options

_IMPORTS = [
    "import builtins as _b",
    "import typing as _typing",
    "",
    "from oarlock import _op_types as _t",
]


def emit(library: Library, options: Options) -> Files:
    functions = py.functions(library)
    lines = [*_IMPORTS, "", py.package_exports(library), ""]
    for function in functions:
        lines += _definition(function, py.private_name(function))
    files = {"_ops.pyi": py.module(lines + py.package_aliases(library))}
    if library.is_builtin:
        lines = [*_IMPORTS, "from oarlock._C import TensorBase", "", "class TensorOps(TensorBase):"]
        lines.append("    __slots__ = ()")
        for function in py.exported(library, py.METHOD):
            for name in py.public_names(function):
                lines += [f"    {line}" for line in _definition(function, name, is_method=True)]
        files["_generated/tensor.pyi"] = py.module(lines)
    return files


def _definition(function: Function, name: str, is_method: bool = False) -> list[str]:
    """Where arguments have other names, an overload takes the first of each, and so on."""
    parameters = py.parameters(function)
    spellings = max(1 + len(parameter.other_names) for parameter in parameters[is_method:])
    lines = []
    for choice in range(spellings):
        texts = [_parameter(parameter, choice) for parameter in parameters]
        if is_method:
            texts[0] = parameters[0].name
        lines += ["@_typing.overload"] * (spellings > 1)
        lines += [
            f"def {name}({py.parameter_list(parameters, texts)}) -> {py.return_type(function)}:",
            f"    {py.description(function)!a}",
        ]
    return lines


def _parameter(parameter: py.Parameter, choice: int) -> str:
    names = (parameter.name, *parameter.other_names)
    default = f" = {parameter.default}" if parameter.default else ""
    return f"{names[min(choice, len(names) - 1)]}: {parameter.annotation}{default}"
