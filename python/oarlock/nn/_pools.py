"""Pooling layers. Each is the function of `nn.functional` that its docstring names."""

from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer
from oarlock.nn.functional._layout import OutputSize, Padding, Sizes

__pure__ = True


class _Pool(StandardLayer):
    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None, padding: Padding, ceil_mode: bool
    ) -> None:
        super().__init__()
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
        *,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)

    def forward(self, x: Tensor) -> Tensor:
        return functional.max_pool1d(
            x, self.kernel_size, self.stride, self.padding, ceil_mode=self.ceil_mode
        )


class MaxPool2D(_Pool):
    """`max_pool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        *,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            ceil_mode=self.ceil_mode,
            data_format=self.data_format,
        )


class AvgPool1D(_Pool):
    """`avg_pool1d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        *,
        ceil_mode: bool = False,
        exclusive: bool = True,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.exclusive = exclusive

    def forward(self, x: Tensor) -> Tensor:
        return functional.avg_pool1d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            ceil_mode=self.ceil_mode,
            exclusive=self.exclusive,
        )


class AvgPool2D(_Pool):
    """`avg_pool2d`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        *,
        ceil_mode: bool = False,
        exclusive: bool = True,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.exclusive = exclusive
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.avg_pool2d(
            x,
            self.kernel_size,
            self.stride,
            self.padding,
            ceil_mode=self.ceil_mode,
            exclusive=self.exclusive,
            data_format=self.data_format,
        )


class AdaptiveAvgPool1D(StandardLayer):
    """`adaptive_avg_pool1d`."""

    def __init__(self, output_size: OutputSize) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool1d(x, self.output_size)


class AdaptiveAvgPool2D(StandardLayer):
    """`adaptive_avg_pool2d`."""

    def __init__(self, output_size: OutputSize, data_format: str = "NCHW") -> None:
        super().__init__()
        self.output_size = output_size
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(x, self.output_size, data_format=self.data_format)


class AdaptiveMaxPool2D(StandardLayer):
    """`adaptive_max_pool2d`."""

    def __init__(self, output_size: OutputSize) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, x: Tensor) -> Tensor:
        return functional.adaptive_max_pool2d(x, self.output_size)
