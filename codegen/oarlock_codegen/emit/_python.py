"""How the model is spelt in Python: what the bindings, the stubs and the reference share."""

import functools
import math
from dataclasses import dataclass

from ..model import Argument, Attribute, AttrType, Family, Function, Input, Library, Output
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


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str | None  # A literal.
    keyword_only: bool = False

    @property
    def marked_name(self) -> str:
        return f"*, {self.name}" if self.keyword_only else self.name


def functions(library: Library) -> list[Function]:
    return [function for op in library.forward_ops for function in op.functions]


def private_name(function: Function) -> str:
    """Its name in `_ops`, which holds all the families."""
    prefix = "sparse_" if function.op.family is Family.SPARSE else ""
    return python_name(prefix + function.name)


def public_name(function: Function) -> str:
    return python_name(function.name)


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
    if not atoms or any(isinstance(atom, float) and not math.isfinite(atom) for atom in atoms):
        return "None"
    if attribute.type is AttrType.DATA_TYPE and isinstance(value, str):
        value = value.lower()
    return ascii(list(value) if isinstance(value, tuple) else value)


def _annotation(function: Function, arg: Argument) -> str:
    if isinstance(arg, Attribute):
        return _ATTRIBUTE_TYPES[arg.type]
    if arg.is_list:
        return "_t.Tensors"
    takes_numbers = arg.name in function.op.promote and arg.name not in function.written
    return "_t.Operand" if takes_numbers else "_t.Tensor"


@functools.cache
def parameters(function: Function) -> tuple[Parameter, ...]:
    """The op's arguments, then Paddle's unused `name`.

    That is keyword-only, or it would swallow an argument that Paddle's op has and ours lacks.
    """
    taken = set(function.op.arguments)
    spelt = (
        [] if "name" in taken else [Parameter("name", "_t.Str | None", "None", keyword_only=True)]
    )
    may_default = True  # Only while every later parameter has a default.
    for arg in reversed(function.op.args):
        default = None
        if isinstance(arg, Input):
            default = "None" if arg.optional else None
        elif arg.default:
            default = _literal(arg)
        annotation = _annotation(function, arg) + " | None" * (default is not None)
        may_default = may_default and default is not None
        name = python_name(arg.name)
        while name != arg.name and name in taken:
            name += "_"
        taken.add(name)
        spelt.append(Parameter(name, annotation, default if may_default else None))
    return tuple(reversed(spelt))


def signature(spelt: tuple[Parameter, ...]) -> str:
    """`(x, axis=None, *, name=None)`."""
    return f"({', '.join(p.marked_name + (f'={p.default}' if p.default else '') for p in spelt)})"


def _output_type(function: Function, output: Output) -> str:
    optional = output.optional
    if function.inplace and output.inplace_of:
        target = function.op.arguments[output.inplace_of]
        optional = isinstance(target, Input) and target.optional
    return ("_t.TensorList" if output.is_list else "_t.Tensor") + " | None" * optional


def return_type(function: Function) -> str:
    types = [_output_type(function, output) for output in function.outputs]
    return types[0] if len(types) == 1 else f"_b.tuple[{', '.join(types)}]"


def module(lines: list[str]) -> str:
    return "\n".join([f"# {NOTICE}", *lines, ""])


def all_list(names: list[str]) -> str:
    return f"__all__ = {sorted(names)!r}" if names else "__all__: list[str] = []"
