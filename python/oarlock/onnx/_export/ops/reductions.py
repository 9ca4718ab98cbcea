"""Reductions, running sums and ordering."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from oarlock._dtype import DType
from oarlock.onnx._export.graph import Size, Term, promoted
from oarlock.onnx._export.ops.elementwise import is_infinite, is_nan
from oarlock.onnx._export.ops.mapping import Table, axes_of, precise, varying, widened


def _total(op_type: str, out: Term, x: Term, axis: list[int], keepdim: bool) -> Term:
    return precise(x.cast(out.dtype)).reduce(op_type, axes_of(x, axis), keep=keepdim)


def _reduce_as(out: Term, x: Term, target: Term) -> Term:
    """A size that `target` does not share is 1, or is missing there."""
    padded = x.graph.vector([1] * (x.rank - target.rank) + target.sizes_of(range(target.rank)))
    axes = padded.equals(1).op("NonZero", dtype=DType.int64).reshape([-1])
    total = precise(x.cast(out.dtype)).op("ReduceSum", axes, noop_with_empty_axes=1)
    return total.reshape(target.shape())


def mean(x: Term, axes: list[int], *, keep: bool) -> Term:
    if all(x.known[axis] for axis in axes):
        return x.reduce("ReduceMean", axes, keep=keep)
    # ONNX leaves open what the mean of nothing is.
    return x.reduce("ReduceSum", axes, keep=keep) / x.graph.term(x.count(axes), x.dtype)


def _any(x: Term, axes: list[int], keep: bool) -> Term:
    return x.cast(DType.bool).cast(DType.int64).reduce("ReduceSum", axes, keep=keep) > 0


def _extreme(op_type: str) -> Callable[..., Term]:
    def extreme(_: Term, x: Term, axis: list[int], keepdim: bool) -> Term:
        axes = axes_of(x, axis)
        found = widened(x).reduce(op_type, axes, keep=keepdim)
        return (
            _any(is_nan(x), axes, keepdim).where(math.nan, found) if x.dtype.is_floating else found
        )

    return extreme


def first_extreme(op_type: str, x: Term, axis: int, *, keep: bool) -> Term:
    """By ArgMax or ArgMin, which leave open where NaN ranks."""
    options: dict[str, Any] = {"axis": axis, "keepdims": int(keep), "dtype": DType.int64}
    found = widened(x).op(op_type, **options)
    if not x.dtype.is_floating:
        return found
    nans = is_nan(x)
    return _any(nans, [axis], keep).where(widened(nans).op("ArgMax", **options), found)


def _position(op_type: str) -> Callable[..., Term]:
    def position(out: Term, x: Term, axis: list[int], keepdim: bool, _: object) -> Term:
        if axis and x.rank:
            return first_extreme(op_type, x, axis[0] % x.rank, keep=keepdim)
        return first_extreme(op_type, x.reshape([-1]), 0, keep=False).reshape([1] * out.rank)

    return position


def _logsumexp(out: Term, x: Term, axis: list[int], keepdim: bool) -> Term:
    x, axes = precise(x.cast(out.dtype)), axes_of(x, axis)
    top = x.reduce("ReduceMax", axes, keep=True)
    top = is_infinite(top).where(0, top)
    total = (x - top).op("Exp").reduce("ReduceSum", axes, keep=True).op("Log") + top
    return total if keepdim or not axes else total.op("Squeeze", axes)


def _var(out: Term, x: Term, axis: list[int], unbiased: bool, keepdim: bool) -> Term:
    x, axes = precise(x.cast(out.dtype)), axes_of(x, axis)
    centred = x - mean(x, axes, keep=True)
    freedom = (x.graph.term(x.count(axes), x.dtype) - int(unbiased)).op("Max", 0)
    return (centred * centred).reduce("ReduceSum", axes, keep=keepdim) / freedom


def _running(scan: Callable[[Term, int], Term]) -> Callable[..., Term]:
    def running(out: Term, x: Term, axis: list[int], _: object) -> Term:
        wide = x.cast(out.dtype).cast(DType.float64 if out.dtype.is_floating else DType.int64)
        if axis and x.rank:
            return scan(wide, axis[0] % x.rank)
        results = scan(wide.reshape([x.count()]), 0)
        return results if out.rank else results.reshape([])

    return running


def _products(x: Term, axis: int) -> Term:
    """In each round, an element takes in the one that is twice as far back as in the last."""
    graph = x.graph
    places = graph.range(x.size(axis))

    def step(_: Term, so_far: Term, back: Term) -> list[Term]:
        earlier = so_far.gather((places - back).op("Max", 0), axis)
        is_reached = (places >= back).unsqueeze(*range(1, x.rank - axis))
        return [is_reached.where(so_far * earlier, so_far), back * 2]

    rounds = (graph.term(x.size(axis), DType.float64) + 1).op("Log") / math.log(2) + 1
    return graph.repeat(rounds, [x, graph.constant(1, DType.int64)], step)[0]


@varying("k")
def _topk(_: Term, x: Term, k: Size, axis: int, largest: bool, *__: bool) -> tuple[Term, Term]:
    if x.rank == 0:
        return x, x.graph.constant(0, DType.int64)
    wide, graph = precise(x), x.graph
    models = [graph.model(wide.dtype), graph.model(DType.int64)]
    count = k.cast(DType.int64) if isinstance(k, Term) else k
    values, indices = graph.ops("TopK", [wide, [count]], models, axis=axis, largest=int(largest))
    return values, indices


def _sorted(out: Term, x: Term, axis: int, descending: bool, _: bool) -> tuple[Term, Term]:
    return _topk(out, x, x.size(axis) if x.rank else 1, axis, descending)


def _searchsorted(_: Term, sequence: Term, values: Term, __: bool, right: bool) -> Term:
    rows, wanted = map(widened, promoted(sequence, values))
    rows, wanted = rows.unsqueeze(-2) if sequence.rank > 1 else rows, wanted.unsqueeze(-1)
    is_before = (rows <= wanted) | is_nan(wanted) if right else ~((rows >= wanted) | is_nan(rows))
    return is_before.cast(DType.int64).reduce("ReduceSum", [max(values.rank, sequence.rank - 1)])


TABLE: Table = {
    "sum": lambda out, x, axis, _, keepdim: _total("ReduceSum", out, x, axis, keepdim),
    "reduce_as": _reduce_as,
    "prod": lambda out, x, axis, keepdim, _: _total("ReduceProd", out, x, axis, keepdim),
    "mean": lambda out, x, axis, keepdim: mean(
        precise(x.cast(out.dtype)), axes_of(x, axis), keep=keepdim
    ),
    **dict.fromkeys(("max", "amax"), _extreme("ReduceMax")),
    **dict.fromkeys(("min", "amin"), _extreme("ReduceMin")),
    "argmax": _position("ArgMax"),
    "argmin": _position("ArgMin"),
    "any": lambda _, x, axis, keepdim: _any(x, axes_of(x, axis), keepdim),
    "all": lambda _, x, axis, keepdim: ~_any(~x.cast(DType.bool), axes_of(x, axis), keepdim),
    "logsumexp": _logsumexp,
    "var": _var,
    "cumsum": _running(lambda x, axis: x.op("CumSum", x.graph.constant(axis, DType.int64))),
    "cumprod": _running(_products),
    "topk": _topk,
    "sort": lambda *arguments: _sorted(*arguments)[0],
    "argsort": lambda *arguments: _sorted(*arguments)[1],
    "searchsorted": _searchsorted,
}
