"""Convolution layers."""

import math
import operator
from collections.abc import Sequence
from typing import ClassVar, SupportsIndex

from oarlock._op_types import DTypeLike, PlaceLike
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer, positive_size
from oarlock.nn._parameter import OptionalAttr, WeightAttr
from oarlock.nn.functional._layout import Padding, Sizes
from oarlock.nn.initializer import Normal

__pure__ = True


class _Convolution(StandardLayer):
    _FORMAT: ClassVar[str]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str | None = None,
        *,
        bias: bool = True,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(dtype=dtype)
        self.in_channels = positive_size("in_channels", in_channels)
        self.out_channels = positive_size("out_channels", out_channels)
        self.kernel_size = self._per_axis("kernel_size", kernel_size)
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.groups = positive_size("groups", groups)
        self.padding_mode = padding_mode
        self.data_format = data_format or self._FORMAT
        if in_channels % groups or out_channels % groups:
            raise ValueError(f"groups ({groups}) must divide {in_channels} and {out_channels}")
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(
                f"padding_mode must be zeros, reflect, replicate or circular, got {padding_mode!r}"
            )
        self._margins: list[int] = []  # As `pad` takes them: the last axis first.
        if padding_mode != "zeros":
            for size in reversed(self._per_axis("padding", padding)):
                self._margins += [size, size]

        window = [positive_size("kernel_size", size) for size in self.kernel_size]
        initializer = Normal(0.0, math.sqrt(2.0 / (in_channels * math.prod(window))))
        shape = [out_channels, in_channels // groups, *window]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=initializer)
        self.bias = self._optional_parameter(
            [out_channels], bias_attr if bias else False, is_bias=True
        )
        if device is not None:
            self.to(device)

    def _per_axis(self, name: str, sizes: Padding) -> list[int]:
        axes = len(self._FORMAT) - 2
        expanded = list(sizes) if isinstance(sizes, Sequence) else [sizes] * axes
        numbers = [operator.index(size) for size in expanded if isinstance(size, SupportsIndex)]
        if not len(numbers) == len(expanded) == axes:
            raise ValueError(f"{name} must be an int or a list of {axes} ints, got {sizes!r}")
        return numbers

    def forward(self, x: Tensor) -> Tensor:
        padding = self.padding
        if self._margins:
            x = functional.pad(x, self._margins, self.padding_mode, data_format=self.data_format)
            padding = 0
        by_axes = (functional.conv1d, functional.conv2d, functional.conv3d)
        return by_axes[len(self.kernel_size) - 1](
            x,
            self.weight,
            self.bias,
            self.stride,
            padding,
            self.dilation,
            self.groups,
            self.data_format,
        )


class Conv1D(_Convolution):
    """`functional.conv1d`, with a weight of shape [out_channels, in_channels / groups, size]."""

    _FORMAT = "NCL"


class Conv2D(_Convolution):
    """`functional.conv2d`, with a weight of shape [out_channels, in_channels / groups, H, W]."""

    _FORMAT = "NCHW"


class Conv3D(_Convolution):
    """`functional.conv3d`, with a weight of shape [out_channels, in_channels / groups, D, H, W]."""

    _FORMAT = "NCDHW"

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        *,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        weight_attr: WeightAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCDHW",
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            padding_mode,
            weight_attr,
            bias_attr,
            data_format,
            bias=bias,
            device=device,
            dtype=dtype,
        )
