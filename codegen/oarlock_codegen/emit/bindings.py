"""The Python functions and Tensor methods of the ops.

Each is an `oarlock._C.Op`, which converts arguments by the op's entry in the recording table. So
a library of ops needs no C++ that knows Python.
"""

from ..model import Function, Library
from . import _python as py
from .files import Files, Options


def emit(library: Library, options: Options) -> Files:
    functions = py.functions(library)
    lines = ["import collections as _collections", "", "from oarlock._C import Op as _Op", ""]
    lines += [py.package_exports(library), ""]
    lines += [_binding(library, function) for function in functions]
    lines += [line for function in functions for line in _additions(library, function)]
    files = {"_ops.py": py.module(lines + py.package_aliases(library))}
    if library.is_builtin:
        files["_generated/__init__.py"] = py.module([])
        files["_generated/tensor.py"] = _methods(py.exported(library, py.METHOD))
        for place, module in py.EXPORT_MODULES.items():
            files[f"_generated/{module}.py"] = _exports(py.exported(library, place))
    return files


def _binding(library: Library, function: Function) -> str:
    name, parameters = py.private_name(function), py.parameters(function)
    shown = py.public_names(function)[0] if function.op.python_names else name
    positional = tuple(p.target for p in parameters if not p.keyword_only)
    named = [parameter for parameter in parameters if not parameter.gathers]
    keywords = {keyword: p.target for p in named for keyword in (p.name, *p.other_names)}
    # Python 3.11's `inspect` drops a comma that comes right before ")", even that of `(1,)`.
    signature = py.signature(py.shown_parameters(library, function)).replace(",)", ",\r)")
    return (
        f"{name} = _Op({library.table_name(function)!r}, __name__, {name!r}, {shown!r}, "
        f"{positional!r}, {py.spread_position(function)}, {keywords!r}, {signature!a}, "
        f"{py.documentation(library, function)!a})"
    )


def _additions(library: Library, function: Function) -> list[str]:
    name, lines = py.private_name(function), []
    if others := ", ".join(map(py.private_name, py.overloads(library, function))):
        lines.append(f"{name}._overload({others})")
    if fields := list(py.result_fields(function)):
        result = py.result_class(function)
        lines.append(f"{result} = _collections.namedtuple({result!r}, {fields!r})")
        lines.append(f"{name}._return_as({result})")
    return lines


def _exports(functions: list[Function]) -> str:
    private = {name: py.private_name(f) for f in functions for name in py.public_names(f)}
    lines = [f"from oarlock._ops import {private[name]} as {name}" for name in private]
    return py.module([*lines, "", py.all_list(list(private))])


def _methods(functions: list[Function]) -> str:
    lines = ["from oarlock import _C, _ops", "", "", "class TensorOps(_C.TensorBase):"]
    lines.append("    __slots__ = ()")
    for function in functions:
        lines += [f"    {n} = _ops.{py.private_name(function)}" for n in py.public_names(function)]
    return py.module(lines)
