"""How the model is spelt in Python: what the bindings, the stubs and the reference share."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..model import (
    Argument,
    Attribute,
    AttrType,
    Family,
    Function,
    Input,
    Library,
    Output,
    PythonParameter,
)
from ..names import python_name
from .files import NOTICE

# The values of the `python` key, and the generated module that each one fills.
EXPORT_MODULES = {"oarlock": "top", "nn.functional": "functional", "sparse": "sparse"}
METHOD = "Tensor"

# Stubs reach types through private aliases, since an op may be called `bool` or `list`.
_ATTRIBUTE_TYPES = {
    AttrType.BOOL: "_t.Bool",
    AttrType.INT: "_t.Int",
    AttrType.INT64: "_t.Int",
    AttrType.SIZE: "_t.Int",
    AttrType.FLOAT: "_t.Number",
    AttrType.DOUBLE: "_t.Number",
    AttrType.SCALAR: "_t.Number",
    AttrType.STR: "_t.Str",
    AttrType.DATA_LAYOUT: "_t.Str",
    AttrType.DATA_TYPE: "_t.DTypeLike",
    AttrType.PLACE: "_t.PlaceLike",
    AttrType.INT_ARRAY: "_t.Ints",
    AttrType.INT_LIST: "_t.Ints",
    AttrType.INT64_LIST: "_t.Ints",
    AttrType.BOOL_LIST: "_t.Numbers",
    AttrType.FLOAT_LIST: "_t.Numbers",
    AttrType.DOUBLE_LIST: "_t.Numbers",
    AttrType.SCALAR_LIST: "_t.Numbers",
    AttrType.STR_LIST: "_t.Strs",
}


_UNUSED = "name"
_OPTION_TYPES = {"device": "_t.PlaceLike", "requires_grad": "_b.bool", "pin_memory": "_b.bool"}
_HOMES_WITHOUT_OPTIONS = {"nn.functional", "sparse"}
_SPREAD_ARGUMENTS = ("shape", "dims")


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str  # A literal, or empty.
    # Its position among the op's arguments, or the name of a call option. None if it is not used.
    target: int | str | None
    keyword_only: bool
    other_names: tuple[str, ...]
    gathers: bool = False


def functions(library: Library) -> list[Function]:
    return [function for op in library.forward_ops for function in op.functions]


def private_name(function: Function) -> str:
    """Its name in `_ops`, which holds all the families."""
    prefix = "sparse_" if function.op.family is Family.SPARSE else ""
    return python_name(prefix + function.name)


def public_names(function: Function) -> list[str]:
    return [python_name(name) for name in function.python_names]


def _package_names(library: Library, function: Function) -> list[str]:
    """What `_ops` exports it as. For a user's library that is the package's interface."""
    if library.is_builtin or not function.op.python_names:
        return [private_name(function)]
    return public_names(function)


def package_exports(library: Library) -> str:
    return all_list([name for f in functions(library) for name in _package_names(library, f)])


def package_aliases(library: Library) -> list[str]:
    return [
        f"{name} = {private_name(function)}"
        for function in functions(library)
        for name in _package_names(library, function)
        if name != private_name(function)
    ]


def exported(library: Library, place: str) -> list[Function]:
    return [function for function in functions(library) if place in function.op.python]


def description(function: Function) -> str:
    text = function.op.description.strip()
    if not function.inplace or len(function.op.functions) == 1:
        return text
    written = ", ".join(f"`{python_name(name)}`" for name in sorted(function.written))
    return f"{text}\n\nThis form writes its result to {written}.".strip()


def _literal(attribute: Attribute) -> str:
    """None stands for a default that has no plain literal, as it does for any default in a call."""
    assert attribute.default is not None
    value = attribute.default.value
    atoms = value if isinstance(value, tuple) else (value,)
    is_empty = value in ((), "")
    if is_empty or any(isinstance(atom, float) and not math.isfinite(atom) for atom in atoms):
        return "None"
    if attribute.type is AttrType.DATA_TYPE and isinstance(value, str):
        value = value.lower()
    return ascii(value)


def _annotation(function: Function, arg: Argument) -> str:
    if isinstance(arg, Attribute):
        return _ATTRIBUTE_TYPES[arg.type]
    if arg.is_list:
        return "_t.Tensors"
    takes_numbers = arg.name in function.op.promote and arg.name not in function.written
    return "_t.Operand" if takes_numbers else "_t.Tensor"


def _declared(function: Function) -> list[PythonParameter]:
    """The entry's `python_args`, or its arguments, and then what it takes without saying so.

    Those are keyword-only, or they would swallow an argument that Paddle's op has and ours lacks.
    """
    op = function.op
    declared = op.python_args
    if declared is None:
        declared = tuple([PythonParameter(name, (name,)) for name in op.arguments])
    taken = {name for parameter in declared for name in parameter.names}
    implied = [_UNUSED]
    if set(op.python) - _HOMES_WITHOUT_OPTIONS:
        implied += ["out"] * all(not (out.view_of or out.is_list) for out in function.outputs)
        implied += ["requires_grad", "pin_memory"] * ("device" in taken)
    added = [PythonParameter(None, (name,), True) for name in implied if name not in taken]
    return [
        parameter
        for parameter in (*declared, *added)
        if parameter.argument or not (function.inplace and parameter.names == ("out",))
    ]


@functools.cache
def parameters(function: Function) -> tuple[Parameter, ...]:
    op = function.op
    declared = _declared(function)
    taken = {name for parameter in declared for name in parameter.names}
    positions = {name: position for position, name in enumerate(op.arguments)}
    spelt = []
    may_default = True  # Only while every later positional parameter has a default.
    for parameter in reversed(declared):
        target: int | str | None
        if parameter.argument:
            arg, target = op.arguments[parameter.argument], positions[parameter.argument]
            annotation, default = _annotation(function, arg), _default(arg)
        elif parameter.names[0] == _UNUSED:
            target, annotation, default = None, "_t.Str", "None"
        else:
            target, default = parameter.names[0], "None"
            out_type = "_t.Tensor" if len(function.outputs) == 1 else "_t.Tensors"
            annotation = _OPTION_TYPES.get(target, out_type)
        if parameter.gathers:
            name = f"*{python_name(parameter.names[0])}"
            spelt.append(
                Parameter(name, "_t.Tensor | _t.Tensors", "", target, False, (), gathers=True)
            )
            continue
        annotation += " | None" * bool(default)
        if not parameter.keyword_only:
            may_default = may_default and bool(default)
            default = default if may_default else ""
        names = [_escaped(name, taken) for name in parameter.names]
        spelt.append(
            Parameter(names[0], annotation, default, target, parameter.keyword_only, (*names[1:],))
        )
    return tuple(reversed(spelt))


def spread_position(function: Function) -> int | None:
    """The parameter whose items may be separate arguments, as in `zeros(2, 3)`.

    It gathers tensors, or no integer can be meant for what follows it: nothing, `name` or a dtype.
    """
    for position, parameter in enumerate(parameters(function)):
        if parameter.gathers:
            return position
    args = function.op.args
    positional = [p.target for p in parameters(function) if not p.keyword_only]
    for position, (target, after) in enumerate(itertools.pairwise([*positional, None])):
        if isinstance(target, int) and args[target].name in _SPREAD_ARGUMENTS:
            is_list = _annotation(function, args[target]) == "_t.Ints"
            follower = _annotation(function, args[after]) if isinstance(after, int) else None
            if is_list and follower in (None, "_t.DTypeLike"):
                return position
    return None


def overloads(library: Library, function: Function) -> list[Function]:
    """The functions that get a call which does not fit this one."""
    others = [library.by_key[key] for key in function.op.python_overloads]
    return [other for op in others for other in op.functions if other.inplace == function.inplace]


def shown_parameters(library: Library, function: Function) -> tuple[Parameter, ...]:
    """Its own, and as keywords the optional ones that only its overloads have."""
    shown = list(parameters(function))
    for other in overloads(library, function):
        taken = {name for parameter in shown for name in (parameter.name, *parameter.other_names)}
        added = [p for p in parameters(other) if p.default and p.name not in taken]
        shown += [replace(parameter, keyword_only=True) for parameter in added]
    return tuple(shown)


def documentation(library: Library, function: Function) -> str:
    paragraphs = [description(function)]
    for other in overloads(library, function):
        paragraphs.append(f"It also takes `{signature(parameters(other))}`. {description(other)}")
    return "\n\n".join(paragraphs).strip()


def _default(arg: Argument) -> str:
    if isinstance(arg, Input):
        return "None" if arg.optional else ""
    return _literal(arg) if arg.default else ""


def _escaped(name: str, taken: set[str]) -> str:
    escaped = python_name(name)
    while escaped != name and escaped in taken:
        escaped += "_"
    taken.add(escaped)
    return escaped


def parameter_list(spelt: Sequence[Parameter], texts: Sequence[str]) -> str:
    """Joins the text of each parameter, with `*` before those that are keyword-only."""
    positional = sum(not parameter.keyword_only for parameter in spelt)
    rest = texts[positional:]
    needs_star = bool(rest) and not any(parameter.gathers for parameter in spelt)
    return ", ".join([*texts[:positional], *["*"] * needs_star, *rest])


def signature(spelt: tuple[Parameter, ...]) -> str:
    """`(x, axis=None, *, name=None)`."""
    texts = [p.name + (f"={p.default}" if p.default else "") for p in spelt]
    return f"({parameter_list(spelt, texts)})"


def _output_type(function: Function, output: Output) -> str:
    optional = output.optional
    if function.inplace and output.inplace_of:
        target = function.op.arguments[output.inplace_of]
        optional = isinstance(target, Input) and target.optional
    return ("_t.TensorList" if output.is_list else "_t.Tensor") + " | None" * optional


def result_class(function: Function) -> str:
    """The private name of the named tuple that it returns."""
    return f"_{private_name(function)}_result"


def result_fields(function: Function) -> dict[str, str]:
    """Their types, by name. Empty unless it returns a named tuple."""
    fields = zip(function.op.python_result, function.outputs, strict=False)
    return {python_name(name): _output_type(function, output) for name, output in fields}


def return_type(function: Function) -> str:
    if function.op.python_result:
        return result_class(function)
    types = [_output_type(function, output) for output in function.outputs]
    return types[0] if len(types) == 1 else f"_b.tuple[{', '.join(types)}]"


def module(lines: list[str]) -> str:
    return "\n".join([f"# {NOTICE}", *lines, ""])


def all_list(names: list[str]) -> str:
    return f"__all__ = {sorted(names)!r}" if names else "__all__: list[str] = []"
