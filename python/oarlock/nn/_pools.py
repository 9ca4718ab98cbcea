"""Pooling layers. A docstring that is only a name gives the function of `nn.functional`."""

from typing import Any, TypeAlias

from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer
from oarlock.nn.functional import _adaptive_pooling, _pooling
from oarlock.nn.functional._layout import OutputSize, Padding, Sizes

__pure__ = True

MaybeWithMask: TypeAlias = Tensor | Any  # A pair with `return_mask`, which no checker follows.


class _Pool(StandardLayer):
    # For pickles that lack them.
    return_mask = False
    divisor_override: int | None = None

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None,
        padding: Padding,
        ceil_mode: bool,
        name: str | None,
    ) -> None:
        super().__init__(name)
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.ceil_mode = ceil_mode


class MaxPool1D(_Pool):
    """`max_pool1d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.return_mask = return_mask

    def forward(self, x: Tensor) -> MaybeWithMask:
        return functional.max_pool1d(
            x, self.kernel_size, self.stride, self.padding, self.return_mask, self.ceil_mode
        )


class MaxPool2D(_Pool):
    """`max_pool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.return_mask = return_mask
        self.data_format = data_format

    def forward(self, x: Tensor) -> MaybeWithMask:
        return functional.max_pool2d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            self.return_mask,
            self.ceil_mode,
            self.data_format,
        )


class MaxPool3D(_Pool):
    """`max_pool3d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.return_mask = return_mask
        self.data_format = data_format

    def forward(self, x: Tensor) -> MaybeWithMask:
        return functional.max_pool3d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            self.return_mask,
            self.ceil_mode,
            self.data_format,
        )


class AvgPool1D(_Pool):
    """`avg_pool1d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        exclusive: bool = True,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive = exclusive

    def forward(self, x: Tensor) -> Tensor:
        return functional.avg_pool1d(
            x, self.kernel_size, self.stride, self.padding, self.exclusive, self.ceil_mode
        )


class AvgPool2D(_Pool):
    """`avg_pool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: int | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive = exclusive
        self.divisor_override = divisor_override
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.avg_pool2d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.exclusive,
            self.divisor_override,
            self.data_format,
        )


class AvgPool3D(_Pool):
    """`avg_pool3d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: int | None = None,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.exclusive = exclusive
        self.divisor_override = divisor_override
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.avg_pool3d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.exclusive,
            self.divisor_override,
            self.data_format,
        )


class LPPool1D(_Pool):
    """`LPPool2D` for [N, C, L]."""

    def __init__(
        self,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str = "NCL",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.norm_type = norm_type
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return _pooling.lp_pool1d(
            x,
            self.norm_type,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.data_format,
        )


class LPPool2D(_Pool):
    """The sum of each window's elements to the power `norm_type`, to the inverse power."""

    def __init__(
        self,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode, name)
        self.norm_type = norm_type
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return _pooling.lp_pool2d(
            x,
            self.norm_type,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.data_format,
        )


class AdaptiveAvgPool1D(StandardLayer):
    """`adaptive_avg_pool1d`."""

    def __init__(self, output_size: OutputSize, name: str | None = None) -> None:
        super().__init__(name)
        self.output_size = output_size

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool1d(x, self.output_size)


class AdaptiveAvgPool2D(StandardLayer):
    """`adaptive_avg_pool2d`."""

    def __init__(
        self, output_size: OutputSize, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(name)
        self.output_size = output_size
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(x, self.output_size, self.data_format)


class AdaptiveAvgPool3D(StandardLayer):
    """`adaptive_avg_pool3d`."""

    def __init__(
        self, output_size: OutputSize, data_format: str = "NCDHW", name: str | None = None
    ) -> None:
        super().__init__(name)
        self.output_size = output_size
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool3d(x, self.output_size, self.data_format)


class _AdaptiveMaxPool(StandardLayer):
    return_mask = False  # For a pickle that lacks it.

    def __init__(
        self,
        output_size: OutputSize,
        return_mask: bool = False,
        name: str | None = None,
        *,
        return_indices: bool = False,
    ) -> None:
        super().__init__(name)
        self.output_size = output_size
        self.return_mask = return_mask or return_indices


class AdaptiveMaxPool1D(_AdaptiveMaxPool):
    """`adaptive_max_pool1d`."""

    def forward(self, x: Tensor) -> MaybeWithMask:
        return functional.adaptive_max_pool1d(x, self.output_size, self.return_mask)


class AdaptiveMaxPool2D(_AdaptiveMaxPool):
    """`adaptive_max_pool2d`."""

    def forward(self, x: Tensor) -> MaybeWithMask:
        return functional.adaptive_max_pool2d(x, self.output_size, self.return_mask)


class AdaptiveMaxPool3D(_AdaptiveMaxPool):
    """`adaptive_max_pool3d`."""

    def forward(self, x: Tensor) -> MaybeWithMask:
        return functional.adaptive_max_pool3d(x, self.output_size, self.return_mask)


class _FractionalMaxPool(_AdaptiveMaxPool):
    def __init__(
        self,
        output_size: OutputSize,
        kernel_size: Sizes | None = None,
        random_u: float | None = None,
        return_mask: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(output_size, return_mask, name)
        self.kernel_size = kernel_size
        self.random_u = random_u


class FractionalMaxPool2D(_FractionalMaxPool):
    """Max pooling to `output_size`, in uneven steps that `random_u` decides, or else a draw."""

    def forward(self, x: Tensor) -> MaybeWithMask:
        return _adaptive_pooling.fractional_max_pool2d(
            x, self.output_size, self.kernel_size, self.random_u, self.return_mask
        )


class FractionalMaxPool3D(_FractionalMaxPool):
    """`FractionalMaxPool2D` for [N, C, D, H, W]."""

    def forward(self, x: Tensor) -> MaybeWithMask:
        return _adaptive_pooling.fractional_max_pool3d(
            x, self.output_size, self.kernel_size, self.random_u, self.return_mask
        )
