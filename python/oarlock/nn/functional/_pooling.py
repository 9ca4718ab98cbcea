"""The largest or the mean element of windows, of a given size or for a given output size."""

from typing import Literal, overload

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import Layout, OutputSize, Padding, Sizes

__pure__ = True


def _with_mask(
    layout: Layout, pooled: tuple[Tensor, Tensor], return_mask: bool
) -> Tensor | tuple[Tensor, Tensor]:
    out = layout.result(pooled[0])
    return (out, layout.result(_ops.cast(pooled[1], DType.int32))) if return_mask else out


def _pool_arguments(
    layout: Layout, x: Tensor, kernel: Sizes, stride: Sizes | None, padding: Padding, ceil: bool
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
    layout = Layout("max_pool1d", 1, "NCL")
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
    layout = Layout("max_pool2d", 2, data_format)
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
    layout = Layout("avg_pool1d", 1, "NCL")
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
    layout = Layout("avg_pool2d", 2, data_format)
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return layout.result(_ops.avg_pool2d(*arguments, exclusive, divisor_override or 0))


def adaptive_avg_pool1d(x: Tensor, output_size: OutputSize, name: str | None = None) -> Tensor:
    """As `adaptive_avg_pool2d`, for `x` [N, C, L]."""
    layout = Layout("adaptive_avg_pool1d", 1, "NCL")
    images = layout.images(x)
    return layout.result(_ops.adaptive_avg_pool2d(images, layout.output_size(images, output_size)))


def adaptive_avg_pool2d(
    x: Tensor, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
) -> Tensor:
    """`avg_pool2d` with windows chosen to give `output_size`, in which None keeps a size."""
    layout = Layout("adaptive_avg_pool2d", 2, data_format)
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
    layout = Layout("adaptive_max_pool2d", 2, "NCHW")
    pooled = _ops.adaptive_max_pool2d(x, layout.output_size(x, output_size))
    return _with_mask(layout, pooled, return_mask)
