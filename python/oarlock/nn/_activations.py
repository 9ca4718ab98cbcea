"""Activation functions as layers."""

from collections.abc import Callable

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer

__pure__ = True


def activation_named(name: str) -> Callable[[Tensor], Tensor]:
    """The function of `nn.functional` that a layer's `activation` or `act` names."""
    if name not in functional.__all__:
        raise ValueError(f"activation must name a function of nn.functional, got {name!r}")
    function: Callable[[Tensor], Tensor] = getattr(functional, name)
    return function


class ReLU(StandardLayer):
    """max(x, 0)."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.relu(x)


class ReLU6(StandardLayer):
    """min(max(x, 0), 6)."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.relu6(x)


class LeakyReLU(StandardLayer):
    """x where it is positive, and `negative_slope * x` elsewhere."""

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        super().__init__(name)
        self.negative_slope = negative_slope

    def forward(self, x: Tensor) -> Tensor:
        return _ops.leaky_relu(x, self.negative_slope)


class ELU(StandardLayer):
    """x where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""

    def __init__(self, alpha: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self.alpha = alpha

    def forward(self, x: Tensor) -> Tensor:
        return _ops.elu(x, self.alpha)


class GELU(StandardLayer):
    """x times the normal distribution function of x, or its tanh approximation."""

    def __init__(self, approximate: bool = False, name: str | None = None) -> None:
        super().__init__(name)
        self.approximate = approximate

    def forward(self, x: Tensor) -> Tensor:
        return _ops.gelu(x, self.approximate)


class Sigmoid(StandardLayer):
    """1 / (1 + exp(-x))."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.sigmoid(x)


class LogSigmoid(StandardLayer):
    """log(sigmoid(x))."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.log_sigmoid(x)


class Silu(StandardLayer):
    """x * sigmoid(x)."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.silu(x)


class Mish(StandardLayer):
    """x * tanh(softplus(x))."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.mish(x)


class Tanh(StandardLayer):
    """The hyperbolic tangent."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.tanh(x)


class Softplus(StandardLayer):
    """log(1 + exp(beta * x)) / beta, or x where `beta * x` exceeds `threshold`."""

    def __init__(self, beta: float = 1.0, threshold: float = 20.0, name: str | None = None) -> None:
        super().__init__(name)
        self.beta = beta
        self.threshold = threshold

    def forward(self, x: Tensor) -> Tensor:
        return _ops.softplus(x, self.beta, self.threshold)


class Hardtanh(StandardLayer):
    """x, limited to the range from `min` to `max`."""

    def __init__(self, min: float = -1.0, max: float = 1.0, name: str | None = None) -> None:
        super().__init__(name)
        self.min = min
        self.max = max

    def forward(self, x: Tensor) -> Tensor:
        return _ops.hardtanh(x, self.min, self.max)


class Hardsigmoid(StandardLayer):
    """x / 6 + 1 / 2, limited to the range from 0 to 1."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.hardsigmoid(x)


class Hardswish(StandardLayer):
    """x * relu6(x + 3) / 6."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.hardswish(x)


class Softmax(StandardLayer):
    """exp(x), divided by its sum along `axis`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return _ops.softmax(x, self.axis)


class LogSoftmax(StandardLayer):
    """The logarithm of `Softmax`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return _ops.log_softmax(x, self.axis)
