"""Reading and writing at indices. A write goes to the positions that the same read would visit."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock._dtype import DType
from oarlock.onnx._export.graph import Term, UnsupportedError
from oarlock.onnx._export.ops.mapping import Table, moved, widened


def positions_in(x: Term) -> Term:
    """Of each element, in row-major order."""
    return x.graph.range(x.count()).reshape(x.shape()).sized(x.sizes)


def put(x: Term, positions: Term, values: Term, reduction: str | None = None) -> Term:
    """`values` are broadcast to `positions`."""
    if reduction in ("max", "min") and x.graph.opset < 18:
        raise UnsupportedError(f"it needs ScatterElements of a later opset than {x.graph.opset}")
    wide = (lambda t: t) if reduction is None and x.dtype is not DType.bfloat16 else widened
    flat = wide(values.cast(x.dtype)).expand(positions.shape()).reshape([-1])
    written = (
        wide(x)
        .reshape([-1])
        .op("ScatterElements", positions.reshape([-1]), flat, reduction=reduction)
    )
    return written.reshape(x.shape()).cast(x.dtype).sized(x.sizes)


def _broadcast(terms: Sequence[Term]) -> list[Term]:
    widest = terms[0]
    for term in terms[1:]:
        widest = widest.expand(term.shape())
    return [term.expand(widest.shape()) for term in terms] if len(terms) > 1 else list(terms)


def _coordinates(x: Term) -> Term:
    """Of its elements that are not zero, with a row for each axis."""
    return x.cast(DType.bool).op("NonZero", dtype=DType.int64)


def _nonzero(_: Term, x: Term) -> Term:
    if x.rank == 0:
        return _coordinates(x.reshape([1])).transpose([1, 0]).slice(1, 0, 0)
    return _coordinates(x).transpose([1, 0])


def _index(out: Term, x: Term, indices: list[Term], axes: list[int], position: int) -> Term:
    covered: list[int] = []
    picks: list[Term] = []
    for index, axis in zip(indices, axes, strict=True):
        if index.dtype is not DType.bool:
            picks.append(index.cast(DType.int64))
        elif index.rank == 0:
            raise UnsupportedError("its mask has no axes")
        else:
            rows = _coordinates(index)
            picks += [rows.gather(row).sized([None]) for row in range(index.rank)]
        covered += range(axis % x.rank, axis % x.rank + len(picks) - len(covered))
    if covered == [position]:
        return x.gather(picks[0], position)
    places = x.graph.concat([pick.unsqueeze(-1) for pick in _broadcast(picks)], -1)
    taken = moved(x, covered, to_front=True).op("GatherND", places)
    picked, kept = max(pick.rank for pick in picks), x.rank - len(covered)
    others = list(range(picked, picked + kept))
    return taken.transpose([*others[:position], *range(picked), *others[position:]])


def _index_put(
    out: Term,
    x: Term,
    indices: list[Term],
    value: Term,
    axes: list[int],
    position: int,
    accumulate: bool,
) -> Term:
    places = _index(out, positions_in(x), indices, axes, position)
    return put(x, places, value, "add" if accumulate else None)


def _gather(_: Term, x: Term, index: Term, axis: int) -> Term:
    return x.gather(index.reshape([-1]) if index.rank == 2 else index, axis)


def _gather_nd(out: Term, x: Term, index: Term) -> Term:
    if index.known[-1] == 0:
        return x.expand([*index.sizes_of(range(index.rank - 1)), *[1] * x.rank])
    return x.op("GatherND", index.cast(DType.int64))


def _scatter(out: Term, x: Term, index: Term, updates: Term, overwrite: bool) -> Term:
    places = _gather(out, positions_in(x), index, 0)
    if overwrite:
        return put(x, places, updates)
    return put(put(x, places, x.graph.constant(0, x.dtype)), places, updates, "add")


def _take_along_axis(_: Term, x: Term, indices: Term, axis: int, broadcast: bool) -> Term:
    if x.rank == 0:
        return x
    indices = indices.cast(DType.int64)
    if broadcast:
        others = [
            [1 if a == axis % x.rank else term.size(a) for a in range(x.rank)]
            for term in (x, indices)
        ]
        x, indices = x.expand(others[1]), indices.expand(others[0])
    return x.op("GatherElements", indices, axis=axis)


def _put_along_axis(
    out: Term,
    x: Term,
    indices: Term,
    values: Term,
    axis: int,
    reduce: str,
    include_self: bool,
    broadcast: bool,
) -> Term:
    places = _take_along_axis(out, positions_in(x), indices, axis, broadcast)
    if reduce == "assign":
        return put(x, places, values)
    x = x if include_self else put(x, places, x.graph.constant(0, x.dtype))
    return put(x, places, values, "add")


def _embedding(_: Term, ids: Term, weight: Term, padding: list[int], __: bool) -> Term:
    rows = weight.gather(ids)
    for row in padding:
        is_padding = ids.cast(DType.int64).equals(row + weight.size(0) if row < 0 else row)
        rows = is_padding.unsqueeze(-1).where(0, widened(rows))
    return rows


def _masked_select(_: Term, x: Term, mask: Term) -> Term:
    x, mask = _broadcast([x, mask])
    return x.reshape([-1]).gather(_coordinates(mask.reshape([-1])).gather(0))


def _repeat_indices(_: Term, repeats: Term) -> Term:
    counts = repeats.cast(DType.int64)
    total = counts.reduce("ReduceSum", [0])
    blank = repeats.graph.constant(0, DType.int64).expand([total + 1]).sized([None])
    ends = put(blank, counts.op("CumSum", 0), repeats.graph.constant(1, DType.int64), "add")
    return ends.op("CumSum", 0).slice(0, 0, -1)


_REDUCTIONS = {"mul": "mul", "amax": "max", "amin": "min"}

TABLE: Table = {
    "index": _index,
    "index_put": _index_put,
    "index_select": _gather,
    "gather": _gather,
    "gather_nd": _gather_nd,
    "scatter": _scatter,
    "scatter_nd_add": lambda out, x, index, updates: put(
        x, _gather_nd(out, positions_in(x), index), updates, "add"
    ),
    "take_along_axis": _take_along_axis,
    "put_along_axis": _put_along_axis,
    "reduce_at": lambda _, x, places, values, how: put(x, places, values, _REDUCTIONS[how]),
    "embedding": _embedding,
    "masked_select": _masked_select,
    "nonzero": _nonzero,
    "argwhere": _nonzero,
    "repeat_indices": _repeat_indices,
}
