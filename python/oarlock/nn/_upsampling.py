"""Layers that raise the resolution."""

from collections.abc import Callable, Sequence

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer, positive_size
from oarlock.nn._parameter import OptionalAttr, WeightAttr
from oarlock.nn.functional._layout import Padding, Sizes

__pure__ = True


class Upsample(StandardLayer):
    """`functional.interpolate`."""

    def __init__(
        self,
        size: Sizes | Tensor | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool = False,
        align_mode: int = 0,
        data_format: str | None = None,
        recompute_scale_factor: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.size = size
        self.scale_factor = scale_factor
        self.mode = mode
        self.align_corners = align_corners
        self.align_mode = align_mode
        self.data_format = data_format
        self.recompute_scale_factor = recompute_scale_factor

    def forward(self, x: Tensor) -> Tensor:
        return _ops.interpolate(
            x,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.align_mode,
            self.data_format or "",
            bool(self.recompute_scale_factor),
        )


class UpsamplingNearest2D(Upsample):
    """`Upsample` that repeats the pixels of images."""

    def __init__(
        self,
        size: Sizes | Tensor | None = None,
        scale_factor: float | Sequence[float] | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(size, scale_factor, "nearest", data_format=data_format, name=name)


class UpsamplingBilinear2D(Upsample):
    """Bilinear `Upsample` with `align_corners`."""

    def __init__(
        self,
        size: Sizes | Tensor | None = None,
        scale_factor: float | Sequence[float] | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(
            size, scale_factor, "bilinear", align_corners=True, data_format=data_format, name=name
        )


class _TransposedConvolution(StandardLayer):
    stride: Sizes
    padding: Padding
    output_padding: Sizes
    dilation: Sizes
    data_format: str

    def __init__(
        self,
        axes: int,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        groups: int,
        weight_attr: WeightAttr,
        bias_attr: OptionalAttr,
    ) -> None:
        super().__init__()
        self.in_channels = positive_size("in_channels", in_channels)
        self.out_channels = positive_size("out_channels", out_channels)
        sizes = kernel_size if isinstance(kernel_size, Sequence) else [kernel_size] * axes
        if len(sizes) != axes:
            raise ValueError(f"kernel_size must be an int or a list of {axes} ints, got {sizes!r}")
        self.kernel_size = [positive_size("kernel_size", size) for size in sizes]
        self.groups = positive_size("groups", groups)
        if in_channels % groups or out_channels % groups:
            raise ValueError(f"groups ({groups}) must divide {in_channels} and {out_channels}")
        shape = [in_channels, out_channels // groups, *self.kernel_size]
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self._optional_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, output_size: Sizes | None = None) -> Tensor:
        by_axes: list[Callable[..., Tensor]] = [
            functional.conv1d_transpose,
            functional.conv2d_transpose,
            functional.conv3d_transpose,
        ]
        return by_axes[len(self.kernel_size) - 1](
            x,
            self.weight,
            self.bias,
            self.stride,
            self.padding,
            self.output_padding if output_size is None else 0,
            groups=self.groups,
            dilation=self.dilation,
            output_size=output_size,
            data_format=self.data_format,
        )


class Conv1DTranspose(_TransposedConvolution):
    """`functional.conv1d_transpose`. The weight is [in_channels, out_channels / groups, size]."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCL",
    ) -> None:
        super().__init__(1, in_channels, out_channels, kernel_size, groups, weight_attr, bias_attr)
        self.stride = stride
        self.padding = padding
        self.output_padding = output_padding
        self.dilation = dilation
        self.data_format = data_format


class Conv2DTranspose(_TransposedConvolution):
    """`functional.conv2d_transpose`. The weight is [in_channels, out_channels / groups, H, W]."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(2, in_channels, out_channels, kernel_size, groups, weight_attr, bias_attr)
        self.stride = stride
        self.padding = padding
        self.output_padding = output_padding
        self.dilation = dilation
        self.data_format = data_format


class Conv3DTranspose(_TransposedConvolution):
    """`functional.conv3d_transpose`. The weight is [in_channels, out_channels / groups, ...]."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__(3, in_channels, out_channels, kernel_size, groups, weight_attr, bias_attr)
        self.stride = stride
        self.padding = padding
        self.output_padding = output_padding
        self.dilation = dilation
        self.data_format = data_format
