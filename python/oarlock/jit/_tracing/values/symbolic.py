"""Stand-ins for Python values that are known only when the program runs.

Tensors need none here: the extension has placeholders for them.
"""

from __future__ import annotations

import contextlib
import enum
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from oarlock import _C
from oarlock.jit._errors import ConversionError, eagerly, refusal
from oarlock.jit._ir import UNDEFINED, Block, Node, Operand, Value
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.values.patterns import Pattern

# What a variable, key or attribute holds when it has no value. The extension's checks use it too.
MISSING: Any = NotImplemented

OUTSIDE_ITS_TRACE = "a value from a conversion was used outside it, or on another thread"


class Scope(Block):
    """A block that is being traced, or has been."""

    def __init__(self, parent: Scope | None) -> None:
        super().__init__()
        self.parent = parent
        self.arm_of: Node | None = None  # The finished `if` node that it belongs to.


class Symbol(Value):
    """A value of the program, with the place and time of its definition."""

    def __init__(self, scope: Scope, serial: int, filler: Operand = UNDEFINED) -> None:
        super().__init__()
        self.scope = scope
        self.serial = serial
        self.filler = filler  # What it holds on the paths that do not compute it.
        self.hoisted: Symbol | None = None
        self.is_new_object = False  # For a float: whether eager code would make it right here.


class Jump(enum.Enum):
    BREAK = enum.auto()
    CONTINUE = enum.auto()


class Return(NamedTuple):
    value: object


class Ranked(NamedTuple):
    """An item of `min` or `max`, with what it is compared by."""

    rank: object
    item: object


class Unusable(NamedTuple):
    """An alternative of a Choice that has no value. Using it on a path that is taken raises."""

    kind: type[Exception]
    message: str


def refusing(problem: str) -> Callable[..., NoReturn]:
    def method(*_: object, **__: object) -> NoReturn:
        raise refusal(problem)

    return method


# What Python asks of a class by itself. Left out, each would have a default that is not eager's.
_PROTOCOLS = """bool index int float complex hash len iter reversed contains getitem setitem delitem
    call enter exit repr str format bytes sizeof reduce_ex array eq ne lt le gt ge neg pos abs
    invert floor ceil trunc round""".split()
ARITHMETIC = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()


def refuse_the_rest(cls: type, refuse: Callable[..., NoReturn], *models: type) -> None:
    """Give `cls` a refusal for each special method of the `models` that it does not define."""
    binary = [f"{side}{name}" for name in [*ARITHMETIC, "divmod"] for side in ("", "r", "i")]
    for name in (f"__{name}__" for name in [*_PROTOCOLS, *binary]):
        if vars(cls).get(name) is None and any(name in dir(model) for model in models):
            setattr(cls, name, refuse)


def operate(function: Callable[..., object], *operands: object) -> Any:
    """An operator may have to branch, so the trace under way works it out."""
    if conversion.tracer is None:
        raise ConversionError(OUTSIDE_ITS_TRACE)
    return conversion.tracer.operators.operate(function, *operands)


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Run ops and converted functions for real, in the midst of a trace."""
    tracer, hooks = conversion.tracer, _C.tracing.get_tracer()
    try:
        conversion.tracer = None
        _C.tracing.set_tracer(None)
        yield
    finally:
        conversion.tracer = tracer
        _C.tracing.set_tracer(hooks)


def _define(cls: type, name: str, function: Callable[..., object], reflected: bool = False) -> None:
    def method(*operands: object) -> object:
        return operate(function, *(reversed(operands) if reflected else operands))

    setattr(cls, f"__{name}__", method)


def define_operators(cls: type, *, in_place: bool) -> None:
    for name in [*ARITHMETIC, *"lt le gt ge eq ne neg pos abs invert".split()]:
        _define(cls, name, getattr(operator, f"__{name}__"))
    for name in ARITHMETIC:
        _define(cls, f"r{name}", getattr(operator, f"__{name}__"), reflected=True)
        if in_place:
            _define(cls, f"i{name}", getattr(operator, f"__i{name}__"))
    for function in (math.floor, math.ceil, math.trunc, round, divmod):
        _define(cls, function.__name__, function)
    _define(cls, "rdivmod", divmod, reflected=True)


def apply_ufunc(_: object, ufunc: Any, method: str, *operands: object, **options: object) -> object:
    """The `__array_ufunc__` of a stand-in."""
    if method != "__call__" or options:
        raise refusal(f"np.{ufunc.__name__} cannot be converted in this form. Use oarlock's ops")
    return operate(ufunc, *operands)


NEEDS_NUMBER = (
    "this needs a Python number while converting, but the number depends on a tensor's value or on "
    "a dimension that is None. Do the computation with tensors, or pass the number in"
)


class Number:
    """A bool, an int, a float or a NumPy scalar. `isinstance` takes it for one."""

    __slots__ = ("kind", "symbol")
    __array_ufunc__ = apply_ufunc

    def __init__(self, symbol: Symbol, kind: type) -> None:
        self.symbol = symbol
        self.kind = kind

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.kind

    @property
    def python_kind(self) -> type:
        """What the program holds for it: a bool, an int or a float."""
        return self.kind if self.kind in (bool, int, float) else type(self.kind().item())

    __hash__ = __array__ = refusing(NEEDS_NUMBER)
    __repr__ = __str__ = __format__ = refusing(
        "this number depends on a tensor's value, so it cannot become text while converting. "
        "Return it and format it outside, or give it straight to print"
    )

    def __getattr__(self, name: str) -> NoReturn:
        eagerly(getattr, self.kind(), name)
        raise refusal(NEEDS_NUMBER)

    def __copy__(self) -> Number:
        return self

    def __deepcopy__(self, memo: object) -> Number:
        return self


define_operators(Number, in_place=False)
refuse_the_rest(Number, refusing(NEEDS_NUMBER), int, float)


def number_kind(value: object) -> type | None:
    if type(value) is Number:
        return value.kind
    return type(value) if type(value) in (bool, int, float) else None


class Choice:
    """One of several Python values, which the program's `selector` picks.

    It is what a variable holds after paths that disagree on more than data: None or a tensor, an
    int or a float, this list or that one. Each use is traced once for each alternative.
    """

    __slots__ = ("alternatives", "selector")
    __array_ufunc__ = None

    def __init__(self, selector: Symbol, alternatives: tuple[object, ...]) -> None:
        self.selector = selector
        self.alternatives = alternatives

    def refuse(self, *_: object, **__: object) -> NoReturn:
        raise refusal(
            f"this value is {describe(self)}, depending on a tensor, and here it must be known "
            "while converting. Use it inside the branches, or give it one form on every path"
        )

    __getattr__ = __call__ = __enter__ = __exit__ = __next__ = refuse

    def __iter__(self) -> Iterator[object]:
        items = operate(tuple, self)
        return iter(items) if type(items) is tuple else self.refuse()


define_operators(Choice, in_place=True)
refuse_the_rest(Choice, Choice.refuse, int, list, np.ndarray)


def options_of(value: Any) -> list[object]:
    """All that `value` may be."""
    if type(value) is not Choice:
        return [value]
    return [option for each in value.alternatives for option in options_of(each)]


class Run:
    """Stands in a real list or tuple for any number of consecutive items of one pattern.

    Items that have none are kept as a Choice of tuples, its `picked`, and `symbol` is the selector.
    """

    __slots__ = ("pattern", "picked", "symbol")

    def __init__(self, symbol: Symbol, pattern: Pattern, picked: Choice | None = None) -> None:
        self.symbol = symbol
        self.pattern = pattern
        self.picked = picked

    refuse = refusing(
        "the length of this list depends on a tensor. Such a list can be appended to, popped, "
        "indexed, looped over, stacked, concatenated and returned, but not used like this"
    )
    __getattr__ = refuse


refuse_the_rest(Run, Run.refuse, int, np.ndarray)


class Field(NamedTuple):
    """A part of an f-string: `{value!conversion:spec}`."""

    value: Any
    conversion: str = ""
    spec: str = ""


class Formatting(NamedTuple):
    """A use of `%` or `str.format`, which is made when its result is shown."""

    function: Callable[..., str]
    args: tuple[object, ...]
    kwargs: dict[str, object]

    def __format__(self, spec: str) -> str:
        return self.function(*self.args, **self.kwargs)


class Text:
    """An f-string that is only shown, and that quotes values known only at run time."""

    _holds_traced_values = True

    def __init__(self, parts: list[Field]) -> None:
        self.parts = parts

    @property
    def is_plain(self) -> bool:
        return all(
            (type(value) is str or number_kind(value) in (bool, int, float))
            and not conversion
            and not spec
            for value, conversion, spec in self.parts
        )

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return str

    def refuse(self, *_: object) -> NoReturn:
        raise refusal(
            "this text quotes a value that depends on a tensor, so it can only be printed, "
            "logged or raised"
        )

    __radd__ = __getattr__ = refuse


refuse_the_rest(Text, Text.refuse, str)


def has_runs(value: object) -> bool:
    return isinstance(value, list | tuple) and Run in map(type, value)


def describe(value: object) -> str:
    if value is None:
        return "None"
    if value is MISSING or type(value) is Unusable:
        return "unassigned"
    if type(value) is Choice:
        return " or ".join(dict.fromkeys(map(describe, value.alternatives)))
    shape = None if type(value) in (Number, Run) else getattr(value, "_static_shape", None)
    if shape is not None:
        return f"a {value.dtype.name}{list(shape)} tensor"  # type: ignore[attr-defined]
    name = value.__class__.__name__
    return f"an {name}" if name[0].lower() in "aeiou" else f"a {name}"
