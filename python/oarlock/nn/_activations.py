"""Activation functions as layers."""

from collections.abc import Callable

from oarlock import _ops
from oarlock._dtype import DTypeLike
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


class PlainActivation(StandardLayer):
    """One that has no settings."""

    def __init__(
        self,
        name_scope: str | None = None,
        dtype: DTypeLike | None = None,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(name_scope or name, dtype)


class ReLU(PlainActivation):
    """max(x, 0)."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.relu(x)


class ReLU6(PlainActivation):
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

    def __init__(self, approximate: bool | str = False, name: str | None = None) -> None:
        super().__init__(name)
        if isinstance(approximate, str):
            if approximate not in ("tanh", "none"):
                raise ValueError(
                    f"approximate must be a bool, 'tanh' or 'none', got {approximate!r}"
                )
            approximate = approximate == "tanh"
        self.approximate = approximate

    def forward(self, x: Tensor) -> Tensor:
        return _ops.gelu(x, self.approximate)


class Sigmoid(PlainActivation):
    """1 / (1 + exp(-x))."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.sigmoid(x)


class LogSigmoid(PlainActivation):
    """log(sigmoid(x))."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.log_sigmoid(x)


class Silu(PlainActivation):
    """x * sigmoid(x). A bool for the first argument is `inplace`."""

    inplace = False  # For a pickle that lacks it.

    def __init__(
        self,
        name_scope: str | bool | None = None,
        dtype: DTypeLike | None = None,
        *,
        inplace: bool = False,
        name: str | None = None,
    ) -> None:
        if isinstance(name_scope, bool):
            inplace = name_scope
            name_scope = None
        super().__init__(name_scope, dtype, name=name)
        self.inplace = inplace

    def forward(self, x: Tensor) -> Tensor:
        return functional.silu(x, self.inplace)


class Mish(PlainActivation):
    """x * tanh(softplus(x))."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.mish(x)


class Tanh(PlainActivation):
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


class Hardsigmoid(PlainActivation):
    """x / 6 + 1 / 2, limited to the range from 0 to 1."""

    def forward(self, x: Tensor) -> Tensor:
        return _ops.hardsigmoid(x)


class Hardswish(PlainActivation):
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


class Softmax2D(PlainActivation):
    """`Softmax` over the channels of [N, C, H, W] or [C, H, W]."""

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim not in (3, 4):
            raise ValueError(f"Softmax2D takes 3 or 4 axes, got the shape {x.shape}")
        return _ops.softmax(x, -3)


class LogSoftmax(StandardLayer):
    """The logarithm of `Softmax`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        super().__init__(name)
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return _ops.log_softmax(x, self.axis)
