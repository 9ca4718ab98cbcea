"""The block that is being built, and the numbers of the program."""

from __future__ import annotations

import contextlib
import enum
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias

from oarlock.jit._ir import Block, Location, Node, Operand, Value


class Device(enum.Enum):
    HOME = enum.auto()  # An operand that stands for the device on which the model will run.


class _Place(NamedTuple):
    block: Block
    location: Location | None


_place: ContextVar[_Place] = ContextVar("place")


@contextlib.contextmanager
def building(block: Block | None = None, location: Location | None = None) -> Iterator[None]:
    """What is not given stays as it is."""
    outer = _place.get(_Place(Block(), None))
    token = _place.set(_Place(block or outer.block, location or outer.location))
    try:
        yield
    finally:
        _place.reset(token)


def emit(
    kind: str, inputs: Sequence[object], count: int = 1, blocks: Sequence[Block] = ()
) -> list[Value]:
    block, location = _place.get()
    outputs = [Value() for _ in range(count)]
    block.nodes.append(Node(kind, list(map(operand_of, inputs)), outputs, list(blocks), location))
    return outputs


def operand_of(value: object) -> Operand:
    if isinstance(value, list | tuple):
        return list(map(operand_of, value))
    return value.operand if isinstance(value, Symbolic) else value


class Symbolic:
    """A value that the program holds."""

    operand: Operand


def _arithmetic(name: str, reflected: bool = False) -> Callable[[Number, Scalar], Number]:
    def method(self: Number, other: Scalar) -> Number:
        if isinstance(other, Symbolic) and not isinstance(other, Number):
            return NotImplemented
        result: Number = compute(name, *((other, self) if reflected else (self, other)))
        return result

    return method


class Number(Symbolic):
    """A bool, an int or a float that only a run knows."""

    def __init__(self, operand: Operand, kind: type = int, *, is_size: bool = False) -> None:
        self.operand, self.kind = operand, kind
        self.is_size = is_size  # If so, it is not negative.

    def __bool__(self) -> bool:
        raise TypeError("this number is not known at load")

    __add__, __radd__ = _arithmetic("add"), _arithmetic("add", reflected=True)
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", reflected=True)
    __mul__, __rmul__ = _arithmetic("mul"), _arithmetic("mul", reflected=True)
    __mod__, __rmod__ = _arithmetic("mod"), _arithmetic("mod", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("truediv"), _arithmetic("truediv", reflected=True)
    __floordiv__, __rfloordiv__ = _arithmetic("floordiv"), _arithmetic("floordiv", reflected=True)


Int: TypeAlias = int | Number
Scalar: TypeAlias = float | Number

_TESTS = ("eq", "ne", "lt", "le", "gt", "ge", "not")
_ROUNDINGS: dict[str, Callable[..., object]] = {"int": int, "floor": math.floor, "ceil": math.ceil}
_FUNCTIONS: dict[str, Callable[..., object]] = {"min": min, "max": max, **_ROUNDINGS}
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "floordiv": 1, "and": True}


def compute(name: str, *numbers: Scalar) -> Any:
    """The primitive `num.NAME`, done at load if its result is known."""
    first, last = numbers[0], numbers[-1]
    if not isinstance(first, Number) and not isinstance(last, Number):
        return (_FUNCTIONS.get(name) or getattr(operator, f"__{name}__"))(*numbers)
    if name in ("add", "mul", "and", "eq") and not isinstance(first, Number):
        return compute(name, last, first)
    if isinstance(first, Number) and isinstance(last, int):
        if _NEUTRAL.get(name) == last and (first.kind is bool) == (name == "and"):
            return first
        if name in ("eq", "max") and first.is_size and last < 0:
            return False if name == "eq" else first
    kinds = {each.kind if isinstance(each, Number) else type(each) for each in numbers}
    kind: type = int
    if name in _TESTS or name in ("and", "or"):
        kind = bool
    elif name == "truediv" or (float in kinds and name not in _ROUNDINGS):
        kind = float
    return Number(emit(f"num.{name}", numbers)[0], kind)


def pick(numbers: Sequence[Scalar], position: Int) -> Any:
    if not isinstance(position, Number):
        return numbers[position]
    kinds = {each.kind if isinstance(each, Number) else type(each) for each in numbers}
    kind = float if float in kinds else int if int in kinds else bool
    return Number(emit("list.get", [list(numbers), position])[0], kind)


def choose(condition: Int, then: Scalar, otherwise: Scalar) -> Any:
    return pick([otherwise, then], compute("int", condition))


def product(numbers: Sequence[Int]) -> Int:
    result: Int = 1
    for number in numbers:
        result = result * number
    return result


def known(number: Int) -> int | None:
    return None if isinstance(number, Number) else number
