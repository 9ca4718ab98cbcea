"""The types of the bindings."""

from ..model import Function, Library
from . import _python as py
from .files import Files, Options

_IMPORTS = [
    # One tensor may stand for a number, so an overload for tensors can look hidden by the first.
    '# mypy: disable-error-code="overload-cannot-match"',
    "import builtins as _b",
    "import typing as _typing",
    "",
    "from oarlock import _op_types as _t",
]


def emit(library: Library, options: Options) -> Files:
    functions = py.functions(library)
    lines = [*_IMPORTS, "", py.package_exports(library), ""]
    for function in functions:
        if fields := py.result_fields(function):
            lines.append(f"class {py.result_class(function)}(_typing.NamedTuple):")
            lines += [f"    {name}: {annotation}" for name, annotation in fields.items()]
        lines += _definition(library, function, py.private_name(function))
    files = {"_ops.pyi": py.module(lines + py.package_aliases(library))}
    if library.is_builtin:
        methods = py.exported(library, py.METHOD)
        lines = [*_IMPORTS, "from oarlock._C import TensorBase"]
        results = [py.result_class(method) for method in methods if method.op.python_result]
        lines += [f"from oarlock._ops import {result}" for result in results]
        lines += ["", "class TensorOps(TensorBase):", "    __slots__ = ()"]
        for function in methods:
            for name in py.public_names(function):
                definition = _definition(library, function, name, is_method=True)
                lines += [f"    {line}" for line in definition]
        files["_generated/tensor.pyi"] = py.module(lines)
    return files


def _definition(
    library: Library, function: Function, name: str, is_method: bool = False
) -> list[str]:
    forms = [function, *py.overloads(library, function)]
    heads = [
        f"def {name}({parameters}) -> {py.return_type(form)}:"
        for form in forms
        for parameters in _spellings(form, is_method)
    ]
    lines = []
    for head in heads:
        lines += ["@_typing.overload"] * (len(heads) > 1)
        lines += [head, f"    {py.documentation(library, function)!a}"]
    return lines


def _spellings(function: Function, is_method: bool) -> list[str]:
    """Where arguments have other names, one parameter list takes the first of each, and so on."""
    parameters = py.parameters(function)

    def texts(choice: int) -> list[str]:
        typed = [_parameter(parameter, choice) for parameter in parameters[is_method:]]
        return [parameters[0].name] * is_method + typed

    choices = max(1 + len(parameter.other_names) for parameter in parameters[is_method:])
    found = [py.parameter_list(parameters, texts(choice)) for choice in range(choices)]
    position = py.spread_position(function)
    if position is not None and not parameters[position].gathers:
        spread = texts(0)
        spread[position] = f"*{parameters[position].name}: _t.Int"
        found.append(", ".join(spread))
    return found


def _parameter(parameter: py.Parameter, choice: int) -> str:
    names = (parameter.name, *parameter.other_names)
    default = f" = {parameter.default}" if parameter.default else ""
    return f"{names[min(choice, len(names) - 1)]}: {parameter.annotation}{default}"
