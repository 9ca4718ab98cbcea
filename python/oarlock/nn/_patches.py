"""Between images and their windows."""

from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer
from oarlock.nn.functional._layout import Sizes

__pure__ = True


class Unfold(StandardLayer):
    """`functional.unfold`."""

    def __init__(
        self,
        kernel_sizes: Sizes,
        dilations: Sizes = 1,
        paddings: Sizes = 0,
        strides: Sizes = 1,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.kernel_sizes = kernel_sizes
        self.dilations = dilations
        self.paddings = paddings
        self.strides = strides

    def forward(self, input: Tensor) -> Tensor:
        return functional.unfold(
            input, self.kernel_sizes, self.strides, self.paddings, self.dilations
        )


class Fold(StandardLayer):
    """`functional.fold`."""

    @also_named(
        {
            "output_size": "output_sizes",
            "kernel_size": "kernel_sizes",
            "stride": "strides",
            "padding": "paddings",
            "dilation": "dilations",
        }
    )
    def __init__(
        self,
        output_sizes: Sizes,
        kernel_sizes: Sizes,
        dilations: Sizes = 1,
        paddings: Sizes = 0,
        strides: Sizes = 1,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.output_sizes = output_sizes
        self.kernel_sizes = kernel_sizes
        self.dilations = dilations
        self.paddings = paddings
        self.strides = strides

    def forward(self, input: Tensor) -> Tensor:
        return functional.fold(
            input, self.output_sizes, self.kernel_sizes, self.strides, self.paddings, self.dilations
        )
