"""Resampling."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Int, Scalar, choose, compute
from oarlock.onnx._import.control import branch
from oarlock.onnx._import.kinds import UnsupportedError
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, arange, op, scalar


class _Axis(NamedTuple):
    old: Int
    new: Int
    scale: Scalar
    start: Scalar = 0.0  # Of the region of interest.
    end: Scalar = 1.0
    is_ratio: bool = False  # Whether the scale is `new / old`, which then need not be rounded.

    def unscaled(self, places: Array) -> Array:
        return places * self.old / self.new if self.is_ratio else places / self.scale


def _half_pixel(places: Array, axis: _Axis) -> Array:
    return axis.unscaled(places + 0.5) - 0.5


def _symmetric(places: Array, axis: _Axis) -> Array:
    spare = axis.old - axis.new / axis.scale
    return _half_pixel(places, axis) + spare / 2


def _corners(places: Array, axis: _Axis) -> Array:
    steps: Int = compute("max", axis.new - 1, 1)
    return places * (axis.old - 1) / steps


def _cropping(places: Array, axis: _Axis) -> Array:
    first: Scalar = choose(compute("gt", axis.new, 1), axis.start, (axis.start + axis.end) / 2)
    return _corners(places, axis) * (axis.end - axis.start) + first * (axis.old - 1)


# Where in the input each position of the output is.
_SOURCES: dict[str, Callable[[Array, _Axis], Array]] = {
    "align_corners": _corners,
    "asymmetric": lambda places, axis: axis.unscaled(places),
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": _symmetric,
    "pytorch_half_pixel": lambda places, a: _half_pixel(places, a) * compute("min", a.new - 1, 1),
    "tf_crop_and_resize": _cropping,
    "tf_half_pixel_for_nn": lambda places, axis: axis.unscaled(places + 0.5),
}
_NEAREST: dict[str, Callable[[Array], Array]] = {
    "ceil": lambda x: op("ceil", x),
    "floor": lambda x: op("floor", x),
    "round_prefer_ceil": lambda x: op("floor", x + 0.5),
    "round_prefer_floor": lambda x: op("ceil", x - 0.5),
}
_POLICIES = {"stretch": None, "not_larger": "min", "not_smaller": "max"}


def _scaled(size: Int, scale: Scalar) -> Int:
    """Rounded to float32 first, so that 10 times the float32 that is nearest to 0.7 gives 7."""
    whole: Int = compute("floor", scalar(size * scale, DType.float32).number())
    return whole


def _axes(olds: list[Int], scales: Array | None, sizes: Array | None, policy: str) -> list[_Axis]:
    if sizes is None or sizes.shape == (0,):
        if scales is None:
            raise ValueError("it has neither scales nor sizes")
        pairs = zip(olds, scales.numbers(), strict=True)
        return [_Axis(old, _scaled(old, scale), scale) for old, scale in pairs]
    pairs = zip(olds, sizes.numbers(), strict=True)
    axes = [_Axis(old, new, new / compute("max", old, 1), is_ratio=True) for old, new in pairs]
    if (extreme := _POLICIES[policy]) is None:
        return axes
    scale = functools.reduce(functools.partial(compute, extreme), [axis.scale for axis in axes])
    return [_Axis(old, compute("floor", old * scale + 0.5), scale) for old in olds]


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return op("where", distance < 1, near, far * (distance < 2).cast(far.dtype))


def _clamped(places: Array, axis: _Axis) -> Array:
    return op("clip", places, 0, axis.old - 1).cast(DType.int64)


@converts(
    "Resize",
    since=11,
    only={
        "coordinate_transformation_mode": _SOURCES,
        "keep_aspect_ratio_policy": _POLICIES,
        "mode": ("nearest", "linear", "cubic"),
        "nearest_mode": _NEAREST,
    },
)
def resize(
    x: Array,
    roi: Array | None = None,
    scales: Array | None = None,
    sizes: Array | None = None,
    *,
    coordinate_transformation_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    extrapolation_value: float,
    mode: str,
    nearest_mode: str,
    antialias: int = 0,
    axes: list[int] | None = None,
    keep_aspect_ratio_policy: str = "stretch",
) -> Array:
    if mode != "nearest" and not x.dtype.is_floating:
        raise UnsupportedError("interpolation of integers")
    positions = list(map(x.axis, axes or range(x.rank)))
    plans = _axes(list(map(x.size, positions)), scales, sizes, keep_aspect_ratio_policy)
    crops = coordinate_transformation_mode == "tf_crop_and_resize"
    if crops and roi is not None:
        bounds = roi.numbers()
        regions = zip(plans, bounds[: len(plans)], bounds[len(plans) :], strict=True)
        plans = [axis._replace(start=start, end=end) for axis, start, end in regions]

    def blended(x: Array, position: int, axis: _Axis, sources: Array) -> Array:
        shrink = compute("min", axis.scale, 1.0) if antialias else 1.0
        reach = compute("ceil", (2 if mode == "cubic" else 1) / shrink)
        offsets = arange(2 * reach, sources.dtype) + (1 - reach)
        taps = op("floor", sources).unsqueeze(1) + offsets
        distance = op("abs", taps - sources.unsqueeze(1)) * shrink
        weights = _cubic(distance, cubic_coeff_a) if mode == "cubic" else op("relu", 1 - distance)
        places = _clamped(taps, axis)
        if exclude_outside:
            weights = weights * op("equal", places.cast(taps.dtype), taps).cast(taps.dtype)
        weights = (weights / op("sum", weights, [1], None, True)).cast(x.dtype)
        terms = x.take(position, places) * weights.along(position, x.rank + 1)
        return op("sum", terms, [position + 1])

    outside = []

    def resized(x: Array, position: int, axis: _Axis) -> Array:
        # In float32, a scale such as 1/3 comes out as whole positions.
        dtype = DType.float64 if x.dtype is DType.float64 and mode != "nearest" else DType.float32
        sources = _SOURCES[coordinate_transformation_mode](arange(axis.new, dtype), axis)
        if crops:
            is_outside = op("logical_or", sources < 0, sources > axis.old - 1)
            outside.append(is_outside.along(position, x.rank))
        if mode == "nearest":
            return x.take(position, _clamped(_NEAREST[nearest_mode](sources), axis))
        return blended(x, position, axis, sources)

    def resized_unless_same(x: Array, position: int, axis: _Axis) -> Array:
        is_same = not crops and compute("eq", axis.scale, 1)
        return branch(is_same, lambda: [x], lambda: [resized(x, position, axis)])[0]

    for position, axis in zip(positions, plans, strict=True):
        x = resized_unless_same(x, position, axis)
    for mask in outside:
        fill = extrapolation_value if x.dtype.is_floating else int(extrapolation_value)
        x = op("where", mask, op("full_like", x, fill), x)
    return x


_SAMPLINGS = {"linear": "bilinear", "bilinear": "bilinear", "nearest": "nearest"}


@converts(
    "GridSample", only={"mode": _SAMPLINGS, "padding_mode": ("zeros", "border", "reflection")}
)
def grid_sample(
    x: Array, grid: Array, *, align_corners: int, mode: str, padding_mode: str
) -> Array:
    if x.rank not in (4, 5) or not x.dtype.is_floating:
        raise UnsupportedError("integers, or other than 2 or 3 spatial axes")
    grid = grid.cast(x.dtype)
    return op("grid_sample", x, grid, _SAMPLINGS[mode], padding_mode, bool(align_corners))
