"""Dropout, padding, convolution, pooling and batch normalisation, for `nn.functional`.

The ops behind them take channels on axis 1, two spatial axes and flat lists of padding.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._numpy import np
from oarlock._op_types import Int
from oarlock._tensor import Tensor

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | Sizes | Sequence[Sequence[int]]
OutputSize: TypeAlias = int | Sequence[int | None]

_CHANNELS_FIRST = ("NC", "NCL", "NCHW", "NCDHW")
_CHANNELS_LAST = ("NLC", "NHWC", "NDHWC")


def _listed(sizes: Sizes) -> Sequence[int]:
    return sizes if isinstance(sizes, Sequence) else [sizes]


def _is_channels_last(function: str, data_format: str) -> bool:
    if data_format not in _CHANNELS_FIRST + _CHANNELS_LAST:
        choices = ", ".join(_CHANNELS_FIRST + _CHANNELS_LAST)
        raise ValueError(f"{function}: data_format must be one of {choices}, got {data_format!r}")
    return data_format in _CHANNELS_LAST


def _channels_first(x: Tensor) -> Tensor:
    return _ops.transpose(x, [0, x.ndim - 1, *range(1, x.ndim - 1)])


def _channels_last(x: Tensor) -> Tensor:
    return _ops.transpose(x, [0, *range(2, x.ndim), 1])


class _Layout:
    """Converts a function's input to [N, C, H, W], its arguments to match, and its result back."""

    __slots__ = ("function", "last", "spatial")

    def __init__(self, function: str, spatial: int, data_format: str) -> None:
        formats = ("NCL", "NLC") if spatial == 1 else ("NCHW", "NHWC")
        if data_format not in formats:
            raise ValueError(f"{function}: data_format must be in {formats}, got {data_format!r}")
        self.function, self.spatial, self.last = function, spatial, data_format == formats[1]

    def images(self, x: Tensor) -> Tensor:
        return self.planar("x", _channels_first(x) if self.last and x.ndim > 2 else x)

    def planar(self, name: str, x: Tensor) -> Tensor:
        if self.spatial == 2:
            return x
        if x.ndim != 3:
            raise ValueError(f"{self.function}: {name} must be 3-d, got the shape {x.shape}")
        return _ops.unsqueeze(x, 2)

    def result(self, out: Tensor) -> Tensor:
        out = out if self.spatial == 2 else _ops.squeeze(out, 2)
        return _channels_last(out) if self.last else out

    def sizes(self, sizes: Sizes) -> Sizes:
        if self.spatial == 2:
            return sizes
        return [1, *_listed(sizes)]

    def padding(self, padding: Padding) -> tuple[Sizes, bool]:
        """The padding of each side, and whether it is to be computed instead."""
        if isinstance(padding, str):
            if padding.upper() not in ("SAME", "VALID"):
                raise ValueError(f"{self.function}: padding {padding!r} is not SAME or VALID")
            return 0, padding.upper() == "SAME"
        given: Sequence[Sizes] = [padding] if isinstance(padding, int | np.integer) else padding
        sides = [side for each in given for side in _listed(each)]
        if len(sides) == 2 * len(given) == 2 * self.spatial + 4:
            outer = sides[:2] + (sides[-2:] if self.last else sides[2:4])
            if any(outer):
                raise ValueError(f"{self.function}: {padding} pads the batch or the channels")
            sides = sides[2:-2] if self.last else sides[4:]
        if self.spatial == 2:
            return sides, False
        if len(sides) not in (1, 2):
            raise ValueError(f"{self.function}: padding must be one or two numbers, got {padding}")
        return [0, 0, sides[0], sides[-1]], False

    def output_size(self, images: Tensor, size: OutputSize) -> Sizes:
        """None stands for the size of the input."""
        if not isinstance(size, Sequence):
            return self.sizes(size)
        if len(size) != self.spatial:
            raise ValueError(f"{self.function}: expected {self.spatial} output sizes, got {size}")
        own = images.shape[-self.spatial :]
        return self.sizes([own[axis] if n is None else n for axis, n in enumerate(size)])


def dropout(
    x: Tensor,
    p: float = 0.5,
    axis: Sizes | None = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """When `training`, zeroes each element with probability `p`.

    The expected value is kept by dividing by `1 - p` in training (`upscale_in_train`), or by
    multiplying by it otherwise (`downscale_in_infer`). With `axis`, the draw varies along those
    axes only.
    """
    if mode not in ("upscale_in_train", "downscale_in_infer"):
        raise ValueError(
            f"dropout: mode must be upscale_in_train or downscale_in_infer, got {mode!r}"
        )
    constant = type(p) in (int, float)
    if constant and not 0 <= p <= 1:
        raise ValueError(f"dropout: p must be between 0 and 1, got {p}")
    upscale = mode == "upscale_in_train"
    if (constant and p == 0) or (upscale and not training):
        return x
    out = _ops.dropout(x, p, axis, upscale) if training else x * (1 - p)
    return _ops.copy_(x, out) if inplace else out


def dropout2d(
    x: Tensor,
    p: float = 0.5,
    training: bool = True,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """`dropout` of whole channels of a batch of images."""
    if x.ndim != 4:
        raise ValueError(f"dropout2d: x must be 4-d, got the shape {x.shape}")
    return dropout(x, p, [0, 3] if _Layout("dropout2d", 2, data_format).last else [0, 1], training)


def pad(
    x: Tensor,
    pad: Sequence[Int] | Tensor,
    mode: str = "constant",
    value: float = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """Pads `x` by pairs of before and after counts. A negative count cuts elements off.

    A pair for every axis starts from the first axis, unless `pad_from_left_axis` is false. Fewer
    pairs start from the last spatial axis and go backwards: left, right, top, bottom. `mode` is
    constant, reflect, replicate or circular.
    """
    counts = list(pad)
    if len(counts) % 2 or len(counts) > 2 * x.ndim:
        raise ValueError(
            f"pad: expected pairs for at most {x.ndim} axes, got {len(counts)} numbers"
        )
    last = data_format is not None and _is_channels_last("pad", data_format)
    pairs = [counts[start : start + 2] for start in range(0, len(counts), 2)]
    if len(pairs) < x.ndim or not pad_from_left_axis:
        if last and len(pairs) < x.ndim:
            pairs.insert(0, [0, 0])
        pairs += [[0, 0]] * (x.ndim - len(pairs))
        pairs.reverse()
    counts = [count for pair in pairs for count in pair]
    cuts = [-count if type(count) is int and count < 0 else 0 for count in counts]
    if not any(cuts):
        return _ops.pad(x, counts, mode, value)
    widths = [0 if cut else count for cut, count in zip(cuts, counts, strict=True)]
    kept = (slice(cuts[i], -cuts[i + 1] or None) for i in range(0, len(cuts), 2))
    return _ops.pad(x, widths, mode, value)[tuple(kept)]


def _convolve(
    layout: _Layout,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Padding,
    dilation: Sizes,
    groups: int,
) -> Tensor:
    sides, same = layout.padding(padding)
    images, filters = layout.images(x), layout.planar("weight", weight)
    strides, dilations = layout.sizes(stride), layout.sizes(dilation)
    return layout.result(
        _ops.conv2d(images, filters, bias, strides, sides, dilations, groups, same)
    )


def conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """As `conv2d`, for `x` [N, C, L] and `weight` [M, C / groups, k]."""
    layout = _Layout("conv1d", 1, data_format)
    return _convolve(layout, x, weight, bias, stride, padding, dilation, groups)


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Cross-correlates `x` [N, C, H, W] with `weight` [M, C / groups, kH, kW].

    `padding` is "SAME", "VALID", one number, one for each spatial axis, two for each (top, bottom,
    left, right), or a pair for each axis of `x`.
    """
    layout = _Layout("conv2d", 2, data_format)
    return _convolve(layout, x, weight, bias, stride, padding, dilation, groups)


def _with_mask(
    layout: _Layout, pooled: tuple[Tensor, Tensor], return_mask: bool
) -> Tensor | tuple[Tensor, Tensor]:
    out = layout.result(pooled[0])
    return (out, layout.result(_ops.cast(pooled[1], DType.int32))) if return_mask else out


def _pool_arguments(
    layout: _Layout, x: Tensor, kernel: Sizes, stride: Sizes | None, padding: Padding, ceil: bool
) -> tuple[Tensor, Sizes, Sizes, Sizes, bool, bool]:
    sides, same = layout.padding(padding)
    strides = layout.sizes(kernel if stride is None else stride)
    return layout.images(x), layout.sizes(kernel), strides, sides, ceil, same


@overload
def max_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: Literal[False] = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor: ...
@overload
def max_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]: ...
def max_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """As `max_pool2d`, for `x` [N, C, L]."""
    layout = _Layout("max_pool1d", 1, "NCL")
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return _with_mask(layout, _ops.max_pool2d(*arguments), return_mask)


@overload
def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: Literal[False] = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor: ...
@overload
def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]: ...
def max_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """The largest element of each window, and with `return_mask` its place in the H x W plane.

    `stride` defaults to `kernel_size`, and `padding` is as for `conv2d`.
    """
    layout = _Layout("max_pool2d", 2, data_format)
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return _with_mask(layout, _ops.max_pool2d(*arguments), return_mask)


def avg_pool1d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    name: str | None = None,
) -> Tensor:
    """As `avg_pool2d`, for `x` [N, C, L]."""
    layout = _Layout("avg_pool1d", 1, "NCL")
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return layout.result(_ops.avg_pool2d(*arguments, exclusive))


def avg_pool2d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: int | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The mean of each window. With `exclusive`, padding is not counted."""
    if divisor_override is not None and divisor_override <= 0:
        raise ValueError(f"avg_pool2d: divisor_override must be positive, got {divisor_override}")
    layout = _Layout("avg_pool2d", 2, data_format)
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return layout.result(_ops.avg_pool2d(*arguments, exclusive, divisor_override or 0))


def adaptive_avg_pool1d(x: Tensor, output_size: OutputSize, name: str | None = None) -> Tensor:
    """As `adaptive_avg_pool2d`, for `x` [N, C, L]."""
    layout = _Layout("adaptive_avg_pool1d", 1, "NCL")
    images = layout.images(x)
    return layout.result(_ops.adaptive_avg_pool2d(images, layout.output_size(images, output_size)))


def adaptive_avg_pool2d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """`avg_pool2d` with windows chosen to give `output_size`, in which None keeps a size."""
    layout = _Layout("adaptive_avg_pool2d", 2, data_format)
    images = layout.images(x)
    return layout.result(_ops.adaptive_avg_pool2d(images, layout.output_size(images, output_size)))


@overload
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: Literal[False] = False, name: str | None = None
) -> Tensor: ...
@overload
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]: ...
def adaptive_max_pool2d(
    x: Tensor, output_size: OutputSize, return_mask: bool = False, name: str | None = None
) -> Tensor | tuple[Tensor, Tensor]:
    """`max_pool2d` with windows chosen to give `output_size`, in which None keeps a size."""
    layout = _Layout("adaptive_max_pool2d", 2, "NCHW")
    pooled = _ops.adaptive_max_pool2d(x, layout.output_size(x, output_size))
    return _with_mask(layout, pooled, return_mask)


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Normalises each channel, by the running statistics unless `training`.

    Training uses the batch's statistics, and updates the running ones in place to
    `momentum * running + (1 - momentum) * batch`, with the unbiased variance.
    `use_global_stats`, if it is given, decides in place of `training`.
    """
    last = _is_channels_last("batch_norm", data_format) and x.ndim > 2
    use_batch = training if use_global_stats is None else not use_global_stats
    out, mean, variance = _ops.batch_norm(
        _channels_first(x) if last else x,
        running_mean,
        running_var,
        weight,
        bias,
        use_batch,
        momentum,
        epsilon,
    )
    if use_batch:
        _ops.copy_(running_mean, mean)
        _ops.copy_(running_var, variance)
    return _channels_last(out) if last else out
