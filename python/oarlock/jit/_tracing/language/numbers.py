"""Python's operators, on numbers and alternatives that only the program knows."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock.jit._errors import refusal
from oarlock.jit._tracing.paths.branches import branch, split
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.symbolic import NEEDS_NUMBER, Choice, Number, number_kind


def compute(name: str, kind: type, *operands: object) -> Number:
    """The result of the program's primitive `num.<name>`."""
    return current().emit_number(f"num.{name}", kind, *operands)


def operate(function: Callable[..., Any], *operands: Any) -> object:
    """`function(*operands)`, for the special method of a Number or a Choice among them."""
    if Choice in map(type, operands):
        return split(function, *operands)
    if function is divmod:
        return operands[0] // operands[1], operands[0] % operands[1]
    if function is round and len(operands) > 1:
        raise refusal(NEEDS_NUMBER)
    return _unary(function, *operands) if len(operands) == 1 else _binary(function, *operands)


def _unary(function: Callable[..., Any], number: Number) -> Number:
    kind = type(function(1.0 if number.kind is float else 1))
    name = "int" if function is math.trunc else function.__name__
    return compute(kind.__name__ if name == "pos" else name, kind, number)


def _binary(function: Callable[..., Any], left: Any, right: Any) -> object:
    name = function.__name__.rstrip("_")
    left, right = (x.item() if issubclass(type(x), np.generic) else x for x in (left, right))
    kinds = number_kind(left), number_kind(right)
    if kinds[0] is None or kinds[1] is None:
        if any(issubclass(type(x), np.ndarray) for x in (left, right)):
            raise refusal(NEEDS_NUMBER)
        return NotImplemented
    if name == "pow" and float not in kinds:
        # An int to a negative power is a float.
        return branch(
            right < 0,
            lambda: compute(name, float, left, right),
            lambda: compute(name, int, left, right),
        )
    return compute(name, type(function(kinds[0](1), kinds[1](1))), left, right)
