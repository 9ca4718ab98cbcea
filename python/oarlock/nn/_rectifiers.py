"""The rarer activations as layers."""

from typing import overload

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer, positive_size
from oarlock.nn._parameter import WeightAttr
from oarlock.nn.initializer import Constant

__pure__ = True


class SELU(StandardLayer):
    """`functional.selu`."""

    def __init__(
        self,
        scale: float = 1.0507009873554805,
        alpha: float = 1.6732632423543772,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.scale = scale
        self.alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return _ops.selu(x, self.scale, self.alpha)


class CELU(StandardLayer):
    """`functional.celu`."""

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self.alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return _ops.celu(x, self.alpha)


class Softsign(StandardLayer):
    """`functional.softsign`."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.softsign(x)


class Softshrink(StandardLayer):
    """`functional.softshrink`."""

    @also_named({"lambd": "threshold"})
    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self.threshold = threshold

    def forward(self, x: Tensor) -> Tensor:
        return _ops.softshrink(x, self.threshold)


class Hardshrink(StandardLayer):
    """`functional.hardshrink`."""

    @also_named({"lambd": "threshold"})
    def __init__(self, threshold: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self.threshold = threshold

    def forward(self, x: Tensor) -> Tensor:
        return _ops.hardshrink(x, self.threshold)


class Tanhshrink(StandardLayer):
    """`functional.tanhshrink`."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.tanhshrink(x)


class ThresholdedReLU(StandardLayer):
    """`functional.thresholded_relu`."""

    def __init__(self, threshold: float = 1.0, value: float = 0.0, name: str | None = None) -> None:
        super().__init__(name)
        self.threshold = threshold
        self.value = value

    def forward(self, x: Tensor) -> Tensor:
        return _ops.thresholded_relu(x, self.threshold, self.value)


class Swish(StandardLayer):
    """`functional.swish`."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.swish(x)


class GLU(StandardLayer):
    """`functional.glu`."""

    @overload
    def __init__(self, axis: int = -1, name: str | None = None) -> None: ...
    @overload
    def __init__(self, *, dim: int, name: str | None = None) -> None: ...
    @also_named({"dim": "axis"})  # type: ignore[misc]
    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return _ops.glu(x, self.axis)


class Maxout(StandardLayer):
    """`functional.maxout`."""

    def __init__(self, groups: int, axis: int = 1, name: str | None = None) -> None:
        super().__init__(name)
        self.groups = groups
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return _ops.maxout(x, self.groups, self.axis)


class PReLU(StandardLayer):
    """`functional.prelu`, with one learned slope or one for each channel, which start at `init`."""

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: WeightAttr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.num_parameters = positive_size("num_parameters", num_parameters)
        self.data_format = data_format
        # The name is the key in Paddle's checkpoints.
        self._weight = self.create_parameter(
            [num_parameters], weight_attr, default_initializer=Constant(init)
        )

    def forward(self, x: Tensor) -> Tensor:
        return _ops.prelu(x, self._weight, self.data_format)
