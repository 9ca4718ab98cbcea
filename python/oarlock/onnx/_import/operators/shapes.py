"""Operators that make tensors, or give their elements another shape."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Device, Int, Number, choose, compute, known, pick, product
from oarlock.onnx._import.kinds import ShapeError, TensorKind
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import (
    Array,
    Datum,
    constant,
    full,
    op,
    outputs_of,
    scalar,
    vector,
)

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def are_known(numbers: Sequence[object]) -> bool:
    return not any(isinstance(number, Number) for number in numbers)


def spread(x: Array, axes: Sequence[Int], values: Sequence[Int], default: Int) -> list[Int]:
    """One number for each axis of `x`, from those for some axes."""
    if len(axes) != len(values):
        raise ShapeError(f"it has {len(values)} numbers for {len(axes)} axes")
    result = [default] * x.rank
    for axis, value in zip(axes, values, strict=True):
        axis = pick(range(x.rank), axis) if isinstance(axis, Number) else x.axis(axis)
        result = [choose(compute("eq", axis, a), value, old) for a, old in enumerate(result)]
    return result


@converts("Identity")
def identity(x: Datum) -> Datum:
    return x


@converts("Constant")
def make_constant(
    *,
    value: Array | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
) -> Array:
    found = [constant(each, DType.int64) for each in (value_int, value_ints) if each is not None]
    found += [constant(x, DType.float32) for x in (value_float, value_floats) if x is not None]
    found += [value] if value else []
    if len(found) != 1:
        raise ValueError(f"it must have one value, not {len(found)}")
    return found[0]


@converts("ConstantOfShape")
def constant_of_shape(shape: Array, *, value: Array | None = None) -> Array:
    value = value or constant(0.0, DType.float32)
    return full(shape.numbers(), value.number(), value.dtype)


@converts("EyeLike")
def eye_like(x: Array, *, k: int, dtype: DType | None = None) -> Array:
    return op("tril", op("triu", full(x.sizes(), 1, dtype or x.dtype), k), k)


@converts("Range", ignores=["stash_type"])
def make_range(start: Array, limit: Array, delta: Array) -> Array:
    return op("arange", start.number(), limit.number(), delta.number(), start.dtype, Device.HOME)


@converts("Shape")
def shape_of(x: Array, *, start: int = 0, end: int | None = None) -> Array:
    return vector([x.size(axis) for axis in range(x.rank)[start:end]])


@converts("Size")
def size_of(x: Array) -> Array:
    return scalar(product(x.sizes()))


@converts("Reshape")
def reshape(x: Array, shape: Array, *, allowzero: int = 0) -> Array:
    sizes = shape.numbers()
    # Our op takes a 0 as it is when `x` is empty, which is all that `allowzero` can mean.
    if not allowzero:
        for axis, size in enumerate(sizes[: x.rank]):
            if known(size) in (0, None):
                sizes[axis] = choose(compute("eq", size, 0), x.size(axis), size)
    return x.reshape(sizes)


@converts("Flatten")
def flatten(x: Array, *, axis: int) -> Array:
    axis = axis if axis == x.rank else x.axis(axis)
    sizes = x.sizes()
    return x.reshape([product(sizes[:axis]), product(sizes[axis:])])


@converts("Squeeze")
def squeeze(x: Array, axes: Array | None = None) -> Array:
    if axes is None and None in x.shape:
        fewest = sum(size not in (1, None) for size in x.shape)
        shapes = tuple((None,) * (fewest + more) for more in range(x.shape.count(None) + 1))
        return op("squeeze", x, gives=TensorKind(x.dtype, None, shapes))
    dropped = axes.numbers() if axes else [a for a, size in enumerate(x.shape) if size == 1]
    if not are_known(dropped):
        kind = TensorKind(x.dtype, (None,) * (x.rank - len(dropped)))
        return op("squeeze", x, dropped, gives=kind)
    dropped = list(map(x.axis, dropped))
    if any(x.shape[axis] not in (1, None) for axis in dropped):
        raise ShapeError(f"the axes {dropped} of {list(x.shape)} do not all have the size 1")
    return x.reshape([x.size(axis) for axis in range(x.rank) if axis not in dropped])


@converts("Unsqueeze")
def unsqueeze(x: Array, axes: Array) -> Array:
    added = axes.numbers()
    if are_known(added):
        return x.unsqueeze(*sorted(x.axis(axis, len(added)) for axis in added))
    rank, sizes = x.rank + len(added), [*x.sizes(), 1]
    added = [pick(range(rank), axis) for axis in added]
    result, source = [], 0
    for position in range(rank):
        is_new = compute("gt", sum(compute("eq", axis, position) for axis in added), 0)
        result.append(pick(sizes, choose(is_new, x.rank, source)))
        source = choose(is_new, source, source + 1)
    return x.reshape(result)


@converts("Transpose")
def transpose(x: Array, *, perm: list[int] | None = None) -> Array:
    return x.transpose(list(reversed(range(x.rank))) if perm is None else perm)


@converts("Expand")
def expand(x: Array, shape: Array) -> Array:
    sizes = shape.numbers()
    sizes = [1] * (x.rank - len(sizes)) + sizes
    for axis in range(-x.rank, 0):
        if x.shape[axis] != 1:
            keeps = compute("eq", sizes[axis], 1)
            sizes[axis] = choose(keeps, x.size(axis), sizes[axis])
    return op("expand", x, sizes)


@converts("Tile")
def tile(x: Array, repeats: Array) -> Array:
    if len(counts := repeats.numbers()) != x.rank:
        raise ShapeError(f"it has {len(counts)} repeats for {x.rank} axes")
    return op("tile", x, counts)


@converts("Concat")
def concat(*parts: Array, axis: int) -> Array:
    return op("concat", parts, axis)


@converts("Split")
def split_up(
    x: Array,
    split: Array | None = None,
    *,
    axis: int,
    output_count: int,
    num_outputs: int | None = None,
) -> list[Array]:
    if split is not None:
        return outputs_of("split", x, split.numbers(), axis)
    if num_outputs not in (None, output_count):
        raise ValueError(f"num_outputs is {num_outputs}, but it has {output_count} outputs")
    size = x.size(axis)
    step = (size + output_count - 1) // output_count
    return [x.between(axis, step * part, step * (part + 1)) for part in range(output_count)]


@converts("Pad", only={"mode": _PAD_MODES})
def pad(
    x: Array, pads: Array, value: Array | None = None, axes: Array | None = None, *, mode: str
) -> Array:
    counts, padded_axes = pads.numbers(), axes.numbers() if axes else range(x.rank)
    half = len(counts) // 2
    before, after = (spread(x, padded_axes, part, 0) for part in (counts[:half], counts[half:]))
    return padded(x, before, after, _PAD_MODES[mode], value.number() if value else 0)


def padded(
    x: Array, before: Sequence[Int], after: Sequence[Int], mode: str = "constant", value: Int = 0
) -> Array:
    """A negative count cuts: the input, if the padding repeats it, and otherwise the result."""
    if mode == "constant":
        return _cut(_grown(x, before, after, mode, value), before, after)
    return _grown(_cut(x, before, after), before, after, mode, value)


def _grown(x: Array, before: Sequence[Int], after: Sequence[Int], mode: str, value: Int) -> Array:
    counts = [
        compute("max", count, 0) for ends in zip(before, after, strict=True) for count in ends
    ]
    return x if all(known(count) == 0 for count in counts) else op("pad", x, counts, mode, value)


def _cut(x: Array, before: Sequence[Int], after: Sequence[Int]) -> Array:
    for axis, ends in enumerate(zip(before, after, strict=True)):
        start, cut = (compute("max", 0 - count, 0) for count in ends)
        if (known(start), known(cut)) != (0, 0):
            x = x.between(axis, start, compute("max", x.size(axis) - cut, 0))
    return x


@converts("Trilu")
def triangle(x: Array, k: Array | None = None, *, upper: int) -> Array:
    return op("triu" if upper else "tril", x, k.number() if k else 0)
