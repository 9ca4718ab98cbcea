"""The largest or the mean element of windows, of a given size."""

from typing import Literal, overload

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import Layout, Padding, Sizes

__pure__ = True


def with_mask(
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


def _divisor(layout: Layout, override: int | None) -> int:
    if override is not None and override <= 0:
        raise ValueError(f"{layout.function}: divisor_override must be positive, got {override}")
    return override or 0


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
    return with_mask(layout, _ops.max_pool2d(*arguments), return_mask)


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
    return with_mask(layout, _ops.max_pool2d(*arguments), return_mask)


@overload
def max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: Literal[False] = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor: ...
@overload
def max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]: ...
def max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """As `max_pool2d`, for `x` [N, C, D, H, W]."""
    layout = Layout("max_pool3d", 3, data_format)
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return with_mask(layout, _ops.max_pool3d(*arguments), return_mask)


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
    layout = Layout("avg_pool2d", 2, data_format)
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return layout.result(_ops.avg_pool2d(*arguments, exclusive, _divisor(layout, divisor_override)))


def avg_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: int | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """As `avg_pool2d`, for `x` [N, C, D, H, W]."""
    layout = Layout("avg_pool3d", 3, data_format)
    arguments = _pool_arguments(layout, x, kernel_size, stride, padding, ceil_mode)
    return layout.result(_ops.avg_pool3d(*arguments, exclusive, _divisor(layout, divisor_override)))


def lp_pool1d(
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """As `lp_pool2d`, for `x` [N, C, L]."""
    layout = Layout("lp_pool1d", 1, data_format)
    return _lp_pool(layout, x, norm_type, kernel_size, stride, padding, ceil_mode)


def lp_pool2d(
    x: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """The sum of each window's elements to the power `norm_type`, to the inverse power.

    With infinity it is the largest. A bool for `padding` is `ceil_mode`, as PyTorch orders them.
    """
    layout = Layout("lp_pool2d", 2, data_format)
    return _lp_pool(layout, x, norm_type, kernel_size, stride, padding, ceil_mode)


def _lp_pool(
    layout: Layout,
    x: Tensor,
    power: float,
    kernel: Sizes,
    stride: Sizes | None,
    padding: Padding,
    ceil: bool,
) -> Tensor:
    if isinstance(padding, bool):
        ceil = padding
        padding = 0
    arguments = _pool_arguments(layout, x, kernel, stride, padding, ceil)
    return layout.result(_ops.lp_pool2d(arguments[0], power, *arguments[1:]))
