"""The Python functions and Tensor methods of the ops.

Each is an `oarlock._C.Op`, which converts arguments by the op's entry in the recording table. So
a library of ops needs no C++ that knows Python.
"""

from ..model import Function, Library
from . import _python as py
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    functions = py.functions(library)
    lines = ["from oarlock._C import Op as _Op", ""]
    lines += [py.all_list([py.private_name(function) for function in functions]), ""]
    files = {"_ops.py": py.module(lines + [_binding(function) for function in functions])}
    if library.is_builtin:
        files["_generated/__init__.py"] = py.module([])
        files["_generated/tensor.py"] = _methods(py.exported(library, py.METHOD))
        for place, module in py.EXPORT_MODULES.items():
            files[f"_generated/{module}.py"] = _exports(py.exported(library, place))
    return files


def _binding(function: Function) -> str:
    name, parameters = py.private_name(function), py.parameters(function)
    names = tuple(parameter.name for parameter in parameters)
    return (
        f"{name} = _Op({function.key!r}, __name__, {name!r}, {names!r}, "
        f"{py.signature(parameters)!a}, {py.description(function)!a})"
    )


def _exports(functions: list[Function]) -> str:
    lines = [
        f"from oarlock._ops import {py.private_name(f)} as {py.public_name(f)}" for f in functions
    ]
    return py.module([*lines, "", py.all_list([py.public_name(f) for f in functions])])


def _methods(functions: list[Function]) -> str:
    lines = ["from oarlock import _C, _ops", "", "", "class TensorOps(_C.TensorBase):"]
    lines.append("    __slots__ = ()")
    lines += [f"    {py.public_name(f)} = _ops.{py.private_name(f)}" for f in functions]
    return py.module(lines)
