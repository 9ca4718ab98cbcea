"""Follows the elements of small int64 and bool tensors, some of which only a run knows."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from oarlock import _ops
from oarlock._tensor.from_data import to_tensor
from oarlock.onnx._import.blocks import Int, Number, choose, compute

Elements: TypeAlias = np.ndarray[Any, np.dtype[np.object_]]  # Of ints, bools and Numbers.

MOST = 64


def _quotient(a: Int, b: Int) -> Any:
    """Rounded towards zero."""
    if isinstance(a, Number) and a.is_size and isinstance(b, int) and b > 0:
        return a // b
    size = compute("abs", a) // compute("abs", b)
    return choose(compute("eq", compute("lt", a, 0), compute("lt", b, 0)), size, 0 - size)


_PRIMITIVES = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "remainder": "mod",
    "maximum": "max",
    "minimum": "min",
    "equal": "eq",
    "less_than": "lt",
    "less_equal": "le",
    "greater_than": "gt",
    "greater_equal": "ge",
    "logical_and": "and",
    "logical_or": "or",
    "logical_not": "not",
}
_COMPUTING: dict[str, Callable[..., object]] = {
    **{name: functools.partial(compute, primitive) for name, primitive in _PRIMITIVES.items()},
    "divide_rounded": _quotient,
    "where": choose,
}
# These only move the elements of their first argument.
_MOVING = frozenset(
    "concat expand index reshape squeeze stack strided_slice subscript transpose unsqueeze".split()
)


def of_one(number: Number) -> Elements:
    return np.array(number, object)


def after(name: str, arguments: list[Any]) -> Elements | None:
    """The elements of an op's result, given those of its tensors. None if they are not followed."""
    try:
        if name in _COMPUTING:
            operands = [each for each in arguments if not isinstance(each, str)]
            function = np.frompyfunc(_COMPUTING[name], len(operands), 1)
            return np.array(function(*(np.array(each, object) for each in operands)), object)
        return _moved(name, arguments) if name in _MOVING else None
    except (ArithmeticError, IndexError, LookupError):
        return None  # The error belongs to a run that comes here.


def _moved(name: str, arguments: list[Any]) -> Elements:
    """Does the op on the elements' positions."""
    pool: list[object] = []

    def positions(source: Any) -> object:
        if isinstance(source, list):
            return list(map(positions, source))
        pool.extend(source.flat)
        return to_tensor(np.arange(len(pool) - source.size, len(pool)).reshape(source.shape))

    def setting(value: Any) -> object:
        if isinstance(value, list):
            return list(map(setting, value))
        if isinstance(value, np.ndarray):
            return to_tensor(np.array(setting(value.tolist()), np.int64))
        if isinstance(value, Number):
            raise LookupError
        return value

    moved = getattr(_ops, name)(positions(arguments[0]), *map(setting, arguments[1:]))
    return np.array(np.array(pool, object)[moved.numpy()], object)
