"""Convolution over one to three spatial axes."""

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import Layout, Padding, Sizes

__pure__ = True


def _convolve(
    layout: Layout,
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
    if layout.spatial == 3:
        out = _ops.conv3d(images, filters, bias, strides, sides, dilations, groups, same)
    else:
        out = _ops.conv2d(images, filters, bias, strides, sides, dilations, groups, same)
    return layout.result(out)


@also_named({"input": "x"})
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
    layout = Layout("conv1d", 1, data_format)
    return _convolve(layout, x, weight, bias, stride, padding, dilation, groups)


@also_named({"input": "x"})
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
    layout = Layout("conv2d", 2, data_format)
    return _convolve(layout, x, weight, bias, stride, padding, dilation, groups)


@also_named({"input": "x"})
def conv3d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """As `conv2d`, for `x` [N, C, D, H, W] and `weight` [M, C / groups, kD, kH, kW]."""
    layout = Layout("conv3d", 3, data_format)
    return _convolve(layout, x, weight, bias, stride, padding, dilation, groups)
