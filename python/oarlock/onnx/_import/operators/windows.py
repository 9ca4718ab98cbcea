"""Convolution and pooling."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

from oarlock.onnx._import.blocks import Int, compute, known, product
from oarlock.onnx._import.kinds import UnsupportedError
from oarlock.onnx._import.operators.reductions import limit, reduced
from oarlock.onnx._import.operators.shapes import padded
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, arange, full, op, outputs_of

PADDINGS = {"auto_pad": ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")}

Ints = list[int] | None


@dataclass(frozen=True)
class _Window:
    """How it moves along one axis."""

    size: int
    stride: int = 1
    dilation: int = 1
    before: Int = 0
    after: Int = 0

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def sharing(self, total: Int, auto_pad: str) -> Self:
        """With `total` padding, of which an odd one goes where `auto_pad` says."""
        before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        return replace(self, before=before, after=total - before)

    def overhang(self, length: Int) -> Int:
        """How far `ceil_mode` reaches past the padding. No window starts after the input."""
        padded_length = length + self.before + self.after
        last = (padded_length - self.span + self.stride - 1) // self.stride
        last = compute("min", last, (length + self.before - 1) // self.stride)
        overhang: Int = compute("max", last * self.stride + self.span - padded_length, 0)
        return overhang


def _windows(x: Array, sizes: Any, strides: Ints, dilations: Ints, pads: Ints) -> list[_Window]:
    count = x.rank - 2
    if None in sizes:
        raise UnsupportedError("a kernel whose size is known only at run time")
    strides, dilations, pads = (
        strides or [1] * count,
        dilations or [1] * count,
        pads or [0] * 2 * count,
    )
    if count < 1 or {len(sizes), len(strides), len(dilations), len(pads) / 2} != {count}:
        raise ValueError(f"its kernel, strides, dilations and pads do not fit {x.rank} dimensions")
    if min(*sizes, *strides, *dilations) < 1 or min(pads) < 0:
        raise ValueError(
            "its kernel, strides and dilations must be positive, and pads not negative"
        )
    return list(map(_Window, sizes, strides, dilations, pads, pads[count:]))


def _auto_padded(x: Array, windows: list[_Window], auto_pad: str) -> list[_Window]:
    if not auto_pad.startswith("SAME"):
        return windows
    result = []
    for axis, window in enumerate(windows, 2):
        rest = (x.size(axis) - 1) % window.stride if window.stride > 1 else 0
        result.append(window.sharing(compute("max", window.span - 1 - rest, 0), auto_pad))
    return result


def _padding(windows: list[_Window]) -> list[Int]:
    ends = [(each.before, each.after) for each in windows]
    if all(before is after or known(before - after) == 0 for before, after in ends):
        return [before for before, _ in ends]
    return [count for pair in ends for count in pair]


def _suffix(windows: list[_Window]) -> str:
    if len(windows) > 3:
        raise UnsupportedError("more than 3 spatial axes")
    return f"{len(windows)}d"


def _convolved(
    x: Array, weight: Array, bias: Array | None, windows: list[_Window], group: int
) -> Array:
    if len(windows) == 1:
        return _convolved(
            x.unsqueeze(2), weight.unsqueeze(2), bias, [_Window(1), *windows], group
        ).at(2, 0)
    strides, dilations = [each.stride for each in windows], [each.dilation for each in windows]
    name = f"conv{_suffix(windows)}"
    return op(name, x, weight, bias, strides, _padding(windows), dilations, group)


@converts("Conv", only=PADDINGS)
def conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    auto_pad: str,
    group: int,
    dilations: Ints = None,
    kernel_shape: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Array:
    windows = _windows(x, kernel_shape or weight.shape[2:], strides, dilations, pads)
    return _convolved(x, weight, bias, _auto_padded(x, windows, auto_pad), group)


@converts("ConvTranspose", only=PADDINGS, since=11)
def conv_transpose(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    auto_pad: str,
    group: int,
    dilations: Ints = None,
    kernel_shape: Ints = None,
    output_padding: Ints = None,
    output_shape: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Array:
    windows = _windows(x, kernel_shape or weight.shape[2:], strides, dilations, pads)
    extras = output_padding or [0] * len(windows)
    before: list[Int] = [0, 0]
    after: list[Int] = [0, 0]
    for axis, (window, extra) in enumerate(zip(windows, extras, strict=True), 2):
        if output_shape:
            whole = (x.size(axis) - 1) * window.stride + window.span + extra
            total = whole - output_shape[axis - x.rank]
            shared = compute("max", total, 0)
            window = window.sharing(shared, auto_pad)
            extra += shared - total
        elif auto_pad.startswith("SAME"):
            window = window.sharing(max(window.span + extra - window.stride, 0), auto_pad)
        before.append(0 - window.before)
        after.append(extra - window.after)
    is_flat = len(windows) == 1
    if is_flat:
        x, weight, windows = x.unsqueeze(2), weight.unsqueeze(2), [_Window(1), *windows]
    strides, dilations = [each.stride for each in windows], [each.dilation for each in windows]
    name = f"conv{_suffix(windows)}_transpose"
    result = op(name, x, weight, None, strides, [0], [0], dilations, group)
    result = padded(result.at(2, 0) if is_flat else result, before, after)
    return result + bias.along(1, result.rank) if bias else result


def _with_overhang(x: Array, windows: list[_Window]) -> list[_Window]:
    return [
        replace(each, after=each.after + each.overhang(x.size(axis)))
        for axis, each in enumerate(windows, 2)
    ]


def _has_kernel(x: Array, windows: list[_Window]) -> bool:
    return x.dtype.is_floating and len(windows) <= 3 and all(w.dilation == 1 for w in windows)


def _pooled(name: str, x: Array, windows: list[_Window], *settings: object) -> list[Array]:
    if len(windows) == 1:
        results = _pooled(name, x.unsqueeze(2), [_Window(1), *windows], *settings)
        return [result.at(2, 0) for result in results]
    sizes, strides = [each.size for each in windows], [each.stride for each in windows]
    return outputs_of(name + _suffix(windows), x, sizes, strides, _padding(windows), *settings)


def _filled(x: Array, windows: list[_Window], value: Any) -> Array:
    before, after = [each.before for each in windows], [each.after for each in windows]
    return padded(x, [0, 0, *before], [0, 0, *after], value=value)


def _gathered(name: str, x: Array, windows: list[_Window]) -> Array:
    """The `max` or `sum` of any windows, an axis at a time."""
    x = _filled(x, windows, limit(name, x.dtype) if name == "max" else 0)
    for axis, each in enumerate(windows, 2):
        starts = arange((x.size(axis) - each.span) // each.stride + 1) * each.stride
        places = starts.unsqueeze(1) + arange(each.size) * each.dilation
        x = reduced(name, x.take(axis, places), [axis + 1], keeps=False)
    return x


@converts("MaxPool", only=PADDINGS)
def max_pool(
    x: Array,
    *,
    auto_pad: str,
    kernel_shape: list[int],
    output_count: int,
    ceil_mode: int = 0,
    dilations: Ints = None,
    pads: Ints = None,
    storage_order: int = 0,
    strides: Ints = None,
) -> list[Array]:
    windows = _auto_padded(x, _windows(x, kernel_shape, strides, dilations, pads), auto_pad)
    windows = _with_overhang(x, windows) if ceil_mode else windows
    if not _has_kernel(x, windows):
        if output_count > 1:
            raise UnsupportedError("indices, for integers or with dilations")
        return [_gathered("max", x, windows)]
    result, places = _pooled("max_pool", x, windows)
    if output_count == 1:
        return [result]
    planes, sizes = x.sizes()[:2], x.sizes()[2:]
    if storage_order:
        by_column = arange(product(sizes)).reshape(sizes[::-1])
        places = op("flatten", by_column.transpose(range(len(sizes))[::-1])).take(0, places)
    firsts = arange(product(planes)).reshape(planes) * product(sizes)
    return [result, places + firsts.along(0, x.rank)]


@converts("AveragePool", only=PADDINGS)
def average_pool(
    x: Array,
    *,
    auto_pad: str,
    count_include_pad: int,
    kernel_shape: list[int],
    ceil_mode: int = 0,
    dilations: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Array:
    given = _auto_padded(x, _windows(x, kernel_shape, strides, dilations, pads), auto_pad)
    if _has_kernel(x, given) and not ceil_mode:
        return _pooled("avg_pool", x, given, False, False, not count_include_pad)[0]
    windows = _with_overhang(x, given) if ceil_mode else given
    if count_include_pad:  # The padding counts, but the overhang does not.
        if ceil_mode and any(each.dilation > 1 for each in given):
            # ONNX's reference and ONNX Runtime divide by different counts here.
            raise UnsupportedError("dilations, ceil_mode and count_include_pad together")
        pairs = zip(windows, given, strict=True)
        windows = [replace(each, before=0, after=each.after - old.after) for each, old in pairs]
        x = _filled(x, given, 0)
    if _has_kernel(x, windows):
        return _pooled("avg_pool", x, windows)[0]
    ones = full([1, 1, *x.sizes()[2:]], 1, x.dtype)
    return _gathered("sum", x, windows) / _gathered("sum", ones, windows)


@converts("LpPool", only=PADDINGS)
def lp_pool(
    x: Array,
    *,
    auto_pad: str,
    kernel_shape: list[int],
    p: int,
    ceil_mode: int = 0,
    dilations: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Array:
    windows = _auto_padded(x, _windows(x, kernel_shape, strides, dilations, pads), auto_pad)
    windows = _with_overhang(x, windows) if ceil_mode else windows
    return op("pow", _gathered("sum", op("pow", op("abs", x), p), windows), 1 / p)


def _spatial_axes(x: Array) -> list[int]:
    if x.rank < 3:
        raise ValueError(f"it needs 3 dimensions or more, got {x.rank}")
    return list(range(2, x.rank))


@converts("GlobalAveragePool")
def global_average_pool(x: Array) -> Array:
    if x.rank == 4:
        return op("adaptive_avg_pool2d", x, [1, 1])
    return op("mean", x, _spatial_axes(x), True)


@converts("GlobalMaxPool")
def global_max_pool(x: Array) -> Array:
    return op("max", x, _spatial_axes(x), True)


@converts("GlobalLpPool")
def global_lp_pool(x: Array, *, p: int) -> Array:
    return op("norm", x, p, _spatial_axes(x), True)
