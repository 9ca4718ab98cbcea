"""Operators that read or write elements by their positions."""

from __future__ import annotations

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Int, compute, known, product
from oarlock.onnx._import.kinds import ShapeError, UnsupportedError
from oarlock.onnx._import.operators.shapes import are_known, spread
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, arange, op, outputs_of

_REDUCTIONS = {
    "none": "assign",
    "add": "add",
    "mul": "mul",
    "max": "amax",
    "min": "amin",
    "mean": "mean",
}
_FARTHEST = 2**63 - 1


@converts("Slice")
def slice_of(
    x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
) -> Array:
    firsts, lasts = starts.numbers(), ends.numbers()
    cut: list[Int] = axes.numbers() if axes else list(range(len(firsts)))
    strides: list[Int] = steps.numbers() if steps else [1] * len(cut)
    if not are_known(cut):
        firsts, lasts = spread(x, cut, firsts, 0), spread(x, cut, lasts, _FARTHEST)
        strides, cut = spread(x, cut, strides, 1), list(range(x.rank))
    for axis, first, last, stride in zip(cut, firsts, lasts, strides, strict=True):
        assert isinstance(axis, int)
        if known(compute("gt", stride, 0)):
            key = ":," * x.axis(axis) + "#:#:#"
            bounds = [compute("max", end, -_FARTHEST) for end in (first, last)]
            x = op("subscript", x, key, [*bounds, stride])
        else:
            # Backwards from before the start, ONNX takes the first element, and Python none.
            first = compute("max", first, 0 - x.size(axis))
            x = op("strided_slice", x, [axis], [first], [last], [stride])
    return x


@converts("Gather")
def gather(x: Array, indices: Array, *, axis: int) -> Array:
    if indices.rank == 0 and indices.elements is not None:
        return x.at(axis, indices.number())
    return x.take(axis, indices)


@converts("GatherElements")
def gather_elements(x: Array, indices: Array, *, axis: int) -> Array:
    return op("take_along_axis", x, indices, axis, False)


def _coordinates(indices: Array) -> list[Array]:
    if (count := indices.shape[-1]) is None:
        raise UnsupportedError("indices whose last size is known only at run time")
    if count > 64:
        raise ShapeError(f"an index cannot have {count} coordinates")
    return [indices.at(-1, position) for position in range(count)]


@converts("GatherND")
def gather_nd(x: Array, indices: Array, *, batch_dims: int = 0) -> Array:
    rank = indices.rank - 1
    batches = [arange(indices.size(axis)).along(axis, rank) for axis in range(batch_dims)]
    picks = [*batches, *_coordinates(indices)]
    return op("index", x, picks, list(range(len(picks))), 0)


@converts("Scatter")
@converts("ScatterElements", only={"reduction": _REDUCTIONS})
def scatter_elements(
    x: Array, indices: Array, updates: Array, *, axis: int, reduction: str = "none"
) -> Array:
    if reduction == "mean" and not x.dtype.is_floating:
        raise UnsupportedError("a mean of integers")
    name = "put_along_axis" if reduction in ("none", "add") else "paddle_put_along_axis"
    return op(name, x, indices, updates, axis, _REDUCTIONS[reduction], True, False)


@converts("ScatterND", only={"reduction": _REDUCTIONS})
def scatter_nd(x: Array, indices: Array, updates: Array, *, reduction: str = "none") -> Array:
    picks = _coordinates(indices)
    if not picks:
        x, picks = x.unsqueeze(0), [op("sum", indices, [-1])]
        return _scattered(x, picks, updates, reduction).at(0, 0)
    return _scattered(x, picks, updates, reduction)


def _scattered(x: Array, picks: list[Array], updates: Array, reduction: str) -> Array:
    axes = list(range(len(picks)))
    if reduction in ("none", "add"):
        return op("index_put", x, picks, updates, axes, 0, reduction == "add")
    sizes = x.sizes()
    places = op("index", arange(product(sizes)).reshape(sizes), picks, axes, 0)
    flat = [op("flatten", each) for each in (x, places, updates)]
    return scatter_elements(*flat, axis=0, reduction=reduction).reshape(sizes)


@converts("TensorScatter", only={"mode": ("linear", "circular")})
def tensor_scatter(
    cache: Array, update: Array, starts: Array | None = None, *, axis: int, mode: str
) -> Array:
    axis = cache.axis(axis)
    places = arange(update.size(axis)).along(axis, cache.rank)
    places = places + starts.along(0, cache.rank) if starts else places
    places = op("remainder", places, cache.size(axis)) if mode == "circular" else places
    return scatter_elements(cache, op("expand", places, update.sizes()), update, axis=axis)


@converts("NonZero")
def non_zero(x: Array) -> Array:
    if x.rank == 0:
        return non_zero(x.reshape([1])).between(0, 0, 0)
    return op("nonzero", x).transpose([1, 0])


@converts("Compress")
def compress(x: Array, condition: Array, *, axis: int | None = None) -> Array:
    x = op("flatten", x) if axis is None else x
    return x.take(axis or 0, op("nonzero", condition).at(1, 0))


@converts("OneHot", since=11)
def one_hot(indices: Array, depth: Array, values: Array, *, axis: int) -> Array:
    axis, count = indices.axis(axis, added=1), compute("int", depth.number())
    places = indices.cast(DType.int64).unsqueeze(axis)
    places = op("where", places < 0, places + count, places)
    is_hot = op("equal", places, arange(count).along(axis, places.rank))
    return op("where", is_hot, values.at(0, 1), values.at(0, 0))


@converts("ReverseSequence", only={"batch_axis": (0, 1), "time_axis": (0, 1)})
def reverse_sequence(x: Array, lengths: Array, *, batch_axis: int, time_axis: int) -> Array:
    times = arange(x.size(time_axis)).along(time_axis, x.rank)
    lengths = lengths.along(batch_axis, x.rank)
    sources = op("where", times < lengths, lengths - 1 - times, times)
    return gather_elements(x, op("expand", sources, x.sizes()), axis=time_axis)


@converts("TopK")
def top_k(x: Array, k: Array, *, axis: int, largest: int = 1, sorted: int = 1) -> list[Array]:
    return outputs_of("topk", x, k.number(), axis, bool(largest), bool(sorted))


@converts("Unique")
def unique(x: Array, *, sorted: int, axis: int | None = None) -> list[Array]:
    x, axis = (op("flatten", x), 0) if axis is None else (x, x.axis(axis))
    values, firsts, inverse, counts = outputs_of("unique", x, [] if x.rank == 1 else [axis])
    if sorted:
        return [values, firsts, inverse, counts]
    order = op("argsort", firsts)
    inverse = op("argsort", order).take(0, inverse)
    return [values.take(axis, order), firsts.take(0, order), inverse, counts.take(0, order)]
