"""Python's arithmetic and `math`, on bools, ints and floats that only the program knows."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.paths.branches import branch
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.symbolic import NEEDS_NUMBER, Number


def compute(name: str, kind: type, *operands: object) -> Any:
    """The Number that the program's primitive `num.<name>` gives."""
    return current().emit_number(f"num.{name}", kind, *operands)


def as_python(number: Number) -> Number:
    """`number.item()`, if it stands for a NumPy scalar."""
    return Number(number.symbol, number.python_kind)


def sample(value: Any) -> Any:
    """Something to try an operation on, to learn the type of its result or that it raises."""
    return value.kind(1) if type(value) is Number else value


def apply(function: Callable[..., Any], *operands: Any) -> object:
    """An operator, `round`, or one of math's `floor`, `ceil` and `trunc`."""
    name = function.__name__.rstrip("_")
    if function is divmod:
        return operands[0] // operands[1], operands[0] % operands[1]
    kind = type(eagerly(function, *(each.__class__(1) for each in operands)))
    if function is round and len(operands) == 2:
        number, digits = operands
        if type(digits) is Number or digits < 0:
            raise refusal(NEEDS_NUMBER)
        return +number if kind is int else compute("round_to", float, number, digits)
    if name == "pow" and kind is int:
        # An int to a negative power is a float.
        return branch(
            operands[1] < 0,
            lambda: compute(name, float, *operands),
            lambda: compute(name, int, *operands),
        )
    return compute(kind.__name__ if name in ("pos", "trunc") else name, kind, *operands)


def _primitive(name: str, kind: type) -> Callable[..., Any]:
    return functools.partial(compute, name, kind)


def _log(number: object, *base: object) -> object:
    result = compute("log", float, number)
    return result / compute("log", float, *base) if base else result


def _lcm(a: Any, b: Any) -> Any:
    divisor = compute("gcd", int, a, b)
    return abs(a // compute("max", int, divisor, 1) * b)


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> object:
    a, b = compute("float", float, a), compute("float", float, b)
    gap = abs(a - b)
    is_near = (gap <= abs(rel_tol * a)) | (gap <= abs(rel_tol * b)) | (gap <= abs_tol)
    return (a == b) | (is_near & (abs(a) < math.inf) & (abs(b) < math.inf))


_OF_FLOATS = """sqrt cbrt exp exp2 expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc gamma lgamma atan2 copysign fmod""".split()

# What each function of `math` does, given arguments that it accepts.
MATH: dict[Callable[..., Any], Callable[..., object]] = {
    **{getattr(math, name): _primitive(name, float) for name in _OF_FLOATS},
    **{
        getattr(math, name): _primitive(name, int)
        for name in ("floor", "ceil", "isqrt", "comb", "factorial")
    },
    math.pow: _primitive("float_pow", float),
    math.log: _log,
    math.hypot: lambda *sides: functools.reduce(_primitive("hypot", float), sides, 0.0),
    math.gcd: lambda *numbers: functools.reduce(_primitive("gcd", int), numbers, 0),
    math.lcm: lambda *numbers: functools.reduce(_lcm, numbers, 1),
    math.fabs: lambda number: abs(compute("float", float, number)),
    math.degrees: lambda angle: angle * (180 / math.pi),
    math.radians: lambda angle: angle * (math.pi / 180),
    math.isnan: lambda number: number != number,
    math.isinf: lambda number: abs(number) == math.inf,
    math.isfinite: lambda number: abs(number) < math.inf,
    math.isclose: _isclose,
}
