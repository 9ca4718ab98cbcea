"""Layers that put back what max pooling chose. Each is the function that its docstring names."""

from collections.abc import Callable
from typing import ClassVar

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer
from oarlock.nn.functional._layout import Sizes

__pure__ = True


class _MaxUnPool(StandardLayer):
    _FORMAT: ClassVar[str]

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        data_format: str | None = None,
        output_size: Sizes | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.data_format = data_format or self._FORMAT
        self.output_size = output_size

    def _unpooled(self, function: Callable[..., Tensor], x: Tensor, indices: Tensor) -> Tensor:
        return function(
            x,
            indices,
            self.kernel_size,
            self.stride,
            self.padding,
            self.data_format,
            self.output_size,
        )


class MaxUnPool1D(_MaxUnPool):
    """`functional.max_unpool1d`."""

    _FORMAT = "NCL"

    def forward(self, x: Tensor, indices: Tensor) -> Tensor:
        return self._unpooled(_ops.max_unpool1d, x, indices)


class MaxUnPool2D(_MaxUnPool):
    """`functional.max_unpool2d`."""

    _FORMAT = "NCHW"

    def forward(self, x: Tensor, indices: Tensor) -> Tensor:
        return self._unpooled(_ops.max_unpool2d, x, indices)


class MaxUnPool3D(_MaxUnPool):
    """`functional.max_unpool3d`."""

    _FORMAT = "NCDHW"

    def forward(self, x: Tensor, indices: Tensor) -> Tensor:
        return self._unpooled(_ops.max_unpool3d, x, indices)
