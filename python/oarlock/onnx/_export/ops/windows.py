"""Convolution, pooling and resizing."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from oarlock._dtype import DType
from oarlock.onnx._export.graph import END, Size, Term, choose
from oarlock.onnx._export.ops.mapping import NoShortcutError, Table, precise, varying, widened
from oarlock.onnx._export.ops.reductions import first_extreme

_PLANE = (2, 3)


def _pair(values: list[int]) -> list[int]:
    return [values[0], values[-1]]


class _Margins(NamedTuple):
    """Each has an entry for the rows and one for the columns."""

    before: list[Size]
    after: list[Size]

    @staticmethod
    def of(
        x: Term, spans: list[int], strides: list[int], padding: list[Any], same: bool
    ) -> _Margins:
        if not same:
            sides = padding if len(padding) == 4 else [n for n in _pair(padding) for _ in range(2)]
            return _Margins(sides[::2], sides[1::2])
        totals = []
        for axis, span, stride in zip(_PLANE, spans, strides, strict=True):
            missing = span - 1 - ((x.size(axis) - 1) % stride if stride > 1 else 0)
            totals.append(choose(missing > 0, missing, 0))
        return _Margins([n // 2 for n in totals], [n - n // 2 for n in totals])

    def overhang(self, x: Term, kernel: list[int], strides: list[int]) -> _Margins:
        """What ceil_mode adds, for a last window that holds some of the input."""
        extra: list[Size] = []
        for axis, span, stride, before, after in zip(_PLANE, kernel, strides, *self, strict=True):
            end = x.size(axis) + before
            missing = (span - end - after) % stride if stride > 1 else 0
            extra.append(choose(after + missing < span, missing, 0))
        return _Margins([0, 0], extra)

    def plus(self, other: _Margins) -> _Margins:
        return _Margins(
            *([a + b for a, b in zip(*p, strict=True)] for p in zip(self, other, strict=True))
        )

    def as_attribute(self, below: list[int] | None = None) -> list[Size] | None:
        """None unless they are constants, and less than those sizes."""
        pads, limits = self.before + self.after, (below or [END] * 2) * 2
        fits = all(isinstance(n, int) and n < most for n, most in zip(pads, limits, strict=True))
        return pads if fits else None

    def around(self, x: Term, value: float) -> Term:
        return x.op("Pad", [0, 0, *self.before, 0, 0, *self.after], value)


def _conv2d(
    _: Term,
    x: Term,
    weight: Term,
    bias: Term | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    groups: int,
    same: bool,
) -> Term:
    strides, gaps, x = _pair(stride), _pair(dilation), widened(x)
    spans: list[Any] = [(weight.size(a) - 1) * gap + 1 for a, gap in zip(_PLANE, gaps, strict=True)]
    margins = _Margins.of(x, spans, strides, padding, same)
    pads = margins.as_attribute()
    inputs = [widened(term) for term in (weight, bias) if term is not None]
    x = margins.around(x, 0) if pads is None else x
    return x.op("Conv", *inputs, strides=strides, dilations=gaps, group=groups, pads=pads)


def _conv2d_transpose(
    _: Term,
    x: Term,
    weight: Term,
    bias: Term | None,
    stride: list[int],
    padding: list[int],
    output_padding: list[int],
    dilation: list[int],
    groups: int,
    output_size: list[int],
    same: bool,
) -> Term:
    strides, extra = _pair(stride), _pair(output_padding)
    if same or output_size or any(n >= step for n, step in zip(extra, strides, strict=True)):
        raise NoShortcutError
    return widened(x).op(
        "ConvTranspose",
        *(widened(term) for term in (weight, bias) if term is not None),
        strides=strides,
        dilations=_pair(dilation),
        group=groups,
        pads=_Margins.of(x, [], strides, padding, same).as_attribute(),
        output_padding=extra,
    )


def _conv2d_transpose_at_once(
    out: Term,
    x: Term,
    weight: Term,
    bias: Term | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    groups: int,
    size: list[Size],
) -> Term:
    """Makes the largest result that `conv2d` takes to `x`, and keeps `size` of it."""
    extra = [step - 1 for step in stride]
    whole = _conv2d_transpose(
        out, x, weight, bias, stride, padding, extra, dilation, groups, [], same=False
    )
    return whole.op("Slice", [0, 0], size, list(_PLANE))


class _Cells(NamedTuple):
    """Where windows lie along one axis. Each of these is [windows, widest]."""

    positions: Term  # One outside its window or the input is replaced by the nearest inside.
    counts: Term  # Whether it was inside.

    @staticmethod
    def between(starts: Term, stops: Term, widest: Size, size: Size) -> _Cells:
        every = starts.unsqueeze(1) + starts.graph.range(widest)
        ends = stops.op("Min", size).unsqueeze(1)
        return _Cells(every.op("Min", ends - 1).op("Max", 0), (every >= 0) & (every < ends))

    @staticmethod
    def adaptive(x: Term, axis: int, count: Size) -> _Cells:
        size, windows = x.size(axis), x.graph.range(count)
        stops = ((windows + 1) * size + count - 1) // count
        return _Cells.between(windows * size // count, stops, (size + count - 1) // count + 1, size)


def _largest_in(x: Term, rows: _Cells, columns: _Cells) -> tuple[Term, Term]:
    """Each window's largest element and its position in the plane, which is -1 if it has none."""

    def by_window(planes: Term) -> Term:
        picked = planes.gather(columns.positions, 3).gather(rows.positions, 2)
        windows = picked.transpose([0, 1, 2, 4, 3, 5])
        return windows.reshape([*windows.sizes_of(range(4)), windows.count([4, 5])])

    windows, plane = by_window(x), x.sizes_of(_PLANE)
    best = first_extreme("ArgMax", windows, 4, keep=True)
    places = by_window(x.graph.range(x.count(_PLANE)).reshape([1, 1, *plane]))
    values, positions = (
        each.op("GatherElements", best, axis=4).op("Squeeze", [4])
        for each in (windows, places.expand(best.shape()))
    )
    in_rows, in_columns = (
        cells.counts.cast(DType.int64).reduce("ReduceSum", [1]) > 0 for cells in (rows, columns)
    )
    return values, (in_rows.unsqueeze(1) & in_columns).where(positions, -1)


def _max_pool2d(
    _: Term,
    x: Term,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    ceil_mode: bool,
    same: bool,
) -> tuple[Term, Term]:
    kernel, strides, x = _pair(kernel), _pair(stride), widened(x)
    margins = _Margins.of(x, kernel, strides, padding, same)
    margins = margins.plus(margins.overhang(x, kernel, strides)) if ceil_mode else margins
    pads = margins.as_attribute(kernel)
    padded = margins.around(x, float(np.finfo(x.dtype.name).min)) if pads is None else x
    values = padded.op("MaxPool", kernel_shape=kernel, strides=strides, pads=pads)
    cells = []
    for axis, span, step, before in zip(_PLANE, kernel, strides, margins.before, strict=True):
        starts = x.graph.range(values.size(axis)) * step - before
        cells.append(_Cells.between(starts, starts + span, span, x.size(axis)))
    return values, _largest_in(x, *cells)[1]


def _avg_pool2d(
    _: Term,
    x: Term,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    ceil_mode: bool,
    same: bool,
    exclusive: bool,
    divisor: int,
) -> Term:
    kernel, strides, x = _pair(kernel), _pair(stride), precise(x)
    margins = _Margins.of(x, kernel, strides, padding, same)
    extra = margins.overhang(x, kernel, strides) if ceil_mode else _Margins([0, 0], [0, 0])
    options: dict[str, Any] = {"kernel_shape": kernel, "strides": strides}
    pads = margins.plus(extra).as_attribute(kernel)
    if pads is not None and not divisor and (exclusive or extra.after == [0, 0]):
        return x.op("AveragePool", pads=pads, count_include_pad=int(not exclusive), **options)
    means = margins.plus(extra).around(x, 0).op("AveragePool", **options)
    if divisor:
        return means * (math.prod(kernel) / divisor)
    ones = x.graph.constant(1, x.dtype).expand([1, 1, *x.sizes_of(_PLANE)])
    shares = extra.around(margins.around(ones, 0 if exclusive else 1), 0).op(
        "AveragePool", **options
    )
    return (shares > 0).where(means / shares, 0)


def _even_windows(x: Term, output_size: list[Any]) -> list[int] | None:
    pairs = list(zip(x.known[2:], _pair(output_size), strict=True))
    if all(size and isinstance(count, int) and size % count == 0 for size, count in pairs):
        return [(size or 0) // count for size, count in pairs]
    return None


@varying("output_size")
def _adaptive_avg_pool2d(_: Term, x: Term, output_size: list[Any]) -> Term:
    y = precise(x)
    if _pair(output_size) == [1, 1]:
        return y.op("GlobalAveragePool")
    if kernel := _even_windows(x, output_size):
        return y.op("AveragePool", kernel_shape=kernel, strides=kernel)
    for axis, count in zip(_PLANE, _pair(output_size), strict=True):
        cells = _Cells.adaptive(x, axis, count)
        counts = cells.counts.unsqueeze(-1) if axis == _PLANE[0] else cells.counts
        sums = counts.where(y.gather(cells.positions, axis), 0).reduce("ReduceSum", [axis + 1])
        y = sums / counts.cast(y.dtype).reduce("ReduceSum", [1])
    return y


@varying("output_size")
def _adaptive_max_pool2d(_: Term, x: Term, output_size: list[Any]) -> tuple[Term, Term]:
    x, counts = widened(x), _pair(output_size)
    cells = [_Cells.adaptive(x, axis, count) for axis, count in zip(_PLANE, counts, strict=True)]
    values, positions = _largest_in(x, *cells)
    if kernel := _even_windows(x, output_size):
        values = x.op("MaxPool", kernel_shape=kernel, strides=kernel)
    return values, positions


@varying("size")
def _interpolate(
    out: Term,
    x: Term,
    size: list[Size],
    factors: list[float],
    mode: str,
    align_corners: bool,
    align_mode: int,
    data_format: str,
    recompute: bool = False,
    antialias: bool = False,
) -> Term:
    mode, spatial = mode.lower(), x.rank - 2
    # Resize takes factors in float32, and does not leave alone an axis that keeps its size.
    is_exact = all(float(np.float32(f)) == f and not 1 < f < 1.5 for f in factors)
    if antialias or mode == "area" or not is_exact or x.dtype is DType.float64:
        raise NoShortcutError
    is_last = data_format.upper().endswith("C")
    x = precise(x).transpose([0, x.rank - 1, *range(1, x.rank - 1)]) if is_last else precise(x)
    axes, factors = range(2, x.rank), (factors * spatial)[:spatial]
    scaled = (
        x.graph.term(x.size(a), DType.float64) * f for a, f in zip(axes, factors, strict=False)
    )
    sizes = (size * spatial)[:spatial] or [each.cast(DType.int64) for each in scaled]
    by_factor = bool(factors) and not (recompute or align_corners)
    is_doubling = by_factor and all(factor in (1, 2, 4, 8) for factor in factors)
    if mode == "nearest" and not (is_doubling and x.dtype.is_floating):
        y = x  # In float32, a position that is whole could come out just below it.
        for index, axis in enumerate(axes):
            steps = x.graph.range(sizes[index])
            if by_factor:
                y = y.gather(steps.cast(DType.float64) / factors[index], axis)
            else:
                y = y.gather(steps * x.size(axis) // sizes[index], axis)
    else:
        anchor = "asymmetric" if align_mode == 1 or mode == "nearest" else "half_pixel"
        y = x.op(
            "Resize",
            None,
            x.graph.constant([1, 1, *factors], DType.float32) if by_factor else None,
            None if by_factor else [*x.sizes_of([0, 1]), *sizes],
            mode={"nearest": "nearest", "bicubic": "cubic"}.get(mode, "linear"),
            nearest_mode="floor",
            coordinate_transformation_mode="align_corners" if align_corners else anchor,
        )
    return y.transpose([0, *axes, 1]) if is_last else y


TABLE: Table = {
    "conv2d": _conv2d,
    "conv2d_transpose": _conv2d_transpose,
    "conv2d_transpose_at_once": _conv2d_transpose_at_once,
    "max_pool2d": _max_pool2d,
    "avg_pool2d": _avg_pool2d,
    "adaptive_avg_pool2d": _adaptive_avg_pool2d,
    "adaptive_max_pool2d": _adaptive_max_pool2d,
    "interpolate": _interpolate,
    "upsample": _interpolate,
}
