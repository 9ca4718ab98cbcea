"""Transposed convolution over one to three spatial axes."""

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import Layout, Padding, Sizes, _listed

__pure__ = True


def conv1d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    output_size: Sizes | None = None,
    data_format: str = "NCL",
    name: str | None = None,
) -> Tensor:
    """As `conv2d_transpose`, for `x` [N, C, L] and `weight` [C, M / groups, k]."""
    layout = Layout("conv1d_transpose", 1, data_format)
    sides, same = layout.padding(padding)
    out = _ops.conv2d_transpose(
        layout.images(x),
        layout.planar("weight", weight),
        bias,
        layout.sizes(stride),
        sides,
        [0, *_listed(output_padding)],
        layout.sizes(dilation),
        groups,
        None if output_size is None else layout.sizes(output_size),
        same,
    )
    return layout.result(out)


def conv2d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    output_size: Sizes | Tensor | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Tensor:
    """Adds up a copy of `weight` [C, M / groups, kH, kW] for each element of `x` [N, C, H, W].

    The copies are `stride` apart, and `padding`, in any form that `conv2d` takes, is cut off the
    result. `output_padding` adds to its bottom and right; or `output_size` says what to reach.
    """
    layout = Layout("conv2d_transpose", 2, data_format)
    sides, same = layout.padding(padding)
    out = _ops.conv2d_transpose(
        layout.images(x),
        weight,
        bias,
        stride,
        sides,
        output_padding,
        dilation,
        groups,
        output_size,
        same,
    )
    return layout.result(out)


def conv3d_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    output_size: Sizes | Tensor | None = None,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Tensor:
    """As `conv2d_transpose`, for `x` [N, C, D, H, W] and `weight` [C, M / groups, kD, kH, kW]."""
    layout = Layout("conv3d_transpose", 3, data_format)
    sides, same = layout.padding(padding)
    out = _ops.conv3d_transpose(
        layout.images(x),
        weight,
        bias,
        stride,
        sides,
        output_padding,
        dilation,
        groups,
        output_size,
        same,
    )
    return layout.result(out)
