"""Element-wise functions that ONNX lacks, and the element-wise ops that have no formula."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

from oarlock._dtype import DType
from oarlock.onnx._export.graph import Number, Term, UnsupportedError, promoted
from oarlock.onnx._export.ops.mapping import Table, precise, varying, widened

COMPARISONS: dict[str, Callable[[Term, Term], Term]] = {
    "equal": Term.equals,
    "not_equal": lambda x, y: ~x.equals(y),
    "less_than": operator.lt,
    "less_equal": operator.le,
    "greater_than": operator.gt,
    "greater_equal": operator.ge,
}


def is_nan(x: Term) -> Term:
    return ~widened(x).equals(widened(x))


def is_infinite(x: Term) -> Term:
    return abs(widened(x)).equals(math.inf) if x.dtype.is_floating else is_nan(x)


def sign_bit(x: Term) -> Term:
    """-1 or 1, which tells the two zeros apart."""
    return ((x < 0) | (1 / x < 0)).where(x.graph.constant(-1, x.dtype), 1)


# Near 0, the quotient cancels the error of rounding `near_one`.
def expm1(x: Term) -> Term:
    near_one = x.op("Exp")
    small = near_one.equals(1).where(x, (near_one - 1) * (x / near_one.op("Log")))
    return (abs(x) < 0.5).where(small, near_one - 1)


def log1p(x: Term) -> Term:
    near_one = x + 1
    plain = near_one.op("Log")
    return (abs(x) < 0.5).where(near_one.equals(1).where(x, plain * (x / (near_one - 1))), plain)


def atan2(y: Term, x: Term) -> Term:
    slope = y.equals(0).where(0, abs(y / x))
    angle = (is_infinite(x) & is_infinite(y)).where(1, slope).op("Atan")
    angle = is_nan(x).where(x, (sign_bit(x) < 0).where(math.pi - angle, angle))
    return angle * sign_bit(y)


def _wraps(rest: Term, y: Term) -> Term:
    return ~rest.equals(0) & (rest < 0).op("Xor", y < 0)


def _safe_divisor(y: Term) -> Term:
    """The lowest integer over -1 stops the process."""
    return y.equals(-1).where(1, y)


def remainder(x: Term, y: Term) -> Term:
    if not x.dtype.is_floating:
        return x % _safe_divisor(y)
    rest = x.op("Mod", y, fmod=1)
    return _wraps(rest, y).where(rest + y, rest)


def floor_divide(x: Term, y: Term) -> Term:
    if not x.dtype.is_floating:
        safe = _safe_divisor(y)
        cut = x / safe
        return y.equals(-1).where(-x, cut - _wraps(x - cut * safe, y).cast(x.dtype))
    rest = x.op("Mod", y, fmod=1)
    whole = ((x - rest) / y).op("Round") - _wraps(rest, y).cast(x.dtype)
    return y.equals(0).where(x / y, whole)


def bitwise(name: str, x: Term, y: Term) -> Term:
    return x.op(name if x.dtype is DType.bool else f"Bitwise{name}", y)


def _comparing(compare: Callable[[Term, Term], Term]) -> Callable[..., Term]:
    return lambda _, x, y: compare(*map(widened, promoted(x, y)))


def _logical(op_type: str) -> Callable[..., Term]:
    return lambda _, *terms: terms[0].graph.op(op_type, *(t.cast(DType.bool) for t in terms))


def _bitwise(name: str) -> Callable[..., Term]:
    return lambda out, x, y: bitwise(name, x.cast(out.dtype), y.cast(out.dtype))


@varying("scale", "bias")
def _scale(_: Term, x: Term, factor: Number, bias: Number, bias_after_scale: bool) -> Term:
    x = precise(x)
    factor, bias = (n.cast(x.dtype) if isinstance(n, Term) else n for n in (factor, bias))
    return x * factor + bias if bias_after_scale else (x + bias) * factor


@varying("min", "max")
def _clip(out: Term, x: Term, least: Number, most: Number) -> Term:
    x = widened(x.cast(out.dtype))
    for op_type, bound, none in ("Max", least, -math.inf), ("Min", most, math.inf):
        if not isinstance(bound, Term) and not x.dtype.is_floating:
            reach = 2 ** (8 * x.dtype.itemsize - 1)
            bound = bound if bound == none else min(max(bound, -reach), reach - 1)
        x = x if bound == none else x.op(op_type, x.graph.term(bound, x.dtype))
    return x


def _round(_: Term, x: Term, decimals: int) -> Term:
    if not x.dtype.is_floating:
        return x
    if abs(decimals) > 30:
        raise UnsupportedError("it rounds to more than 30 decimals")
    up, down, x = 10.0 ** max(decimals, 0), 10.0 ** max(-decimals, 0), precise(x)
    scaled = x * up / down
    rounded = scaled.op("Round") / up * down
    return is_infinite(scaled).where(x, rounded) if decimals > 0 else rounded


def _isclose(_: Term, x: Term, y: Term, rtol: float, atol: float, equal_nan: bool) -> Term:
    x, y = (term.cast(DType.float64) for term in (x, y))
    gap = abs(x - y)
    is_close = x.equals(y) | ((gap <= abs(y) * rtol + atol) & (gap < math.inf))
    return is_close | (is_nan(x) & is_nan(y)) if equal_nan else is_close


def _everywhere(holds: Term) -> Term:
    return (~holds).cast(DType.int64).op("ReduceSum", keepdims=0).equals(0)


def _equal_all(_: Term, x: Term, y: Term) -> Term:
    if x.rank != y.rank:
        return x.graph.constant(False, DType.bool)
    a, b = (widened(term).reshape([-1]) for term in promoted(x, y))
    a, b = a.op("Slice", [0], b.shape()), b.op("Slice", [0], a.shape())
    return _everywhere(x.shape().equals(y.shape())) & _everywhere(a.equals(b))


def _where(out: Term, condition: Term, x: Term, y: Term) -> Term:
    return condition.cast(DType.bool).where(widened(x.cast(out.dtype)), widened(y.cast(out.dtype)))


TABLE: Table = {
    **{name: _comparing(compare) for name, compare in COMPARISONS.items()},
    **{f"logical_{name.lower()}": _logical(name) for name in ("And", "Or", "Xor", "Not")},
    **{f"bitwise_{name.lower()}": _bitwise(name) for name in ("And", "Or", "Xor")},
    "bitwise_not": lambda _, x: ~x if x.dtype is DType.bool else -1 - widened(x),
    "isnan": lambda _, x: is_nan(x),
    "isinf": lambda _, x: is_infinite(x),
    "isfinite": lambda _, x: ~(is_nan(x) | is_infinite(x)),
    "isclose": _isclose,
    "allclose": lambda *arguments: _everywhere(_isclose(*arguments)),
    "equal_all": _equal_all,
    "scale": _scale,
    "clip": _clip,
    "round": _round,
    "where": _where,
    "masked_fill": lambda out, x, mask, value: _where(out, mask, value, x),
}
