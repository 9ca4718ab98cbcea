"""Activations and dropout that draw random numbers in training."""

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer, probability

__pure__ = True


class _AlphaDropout(StandardLayer):
    def __init__(self, p: float = 0.5, name: str | None = None) -> None:
        super().__init__(name)
        self.p = probability("p", p)


class AlphaDropout(_AlphaDropout):
    """`functional.alpha_dropout`."""

    def forward(self, input: Tensor) -> Tensor:
        return _ops.alpha_dropout(input, self.p, self.training)


class FeatureAlphaDropout(_AlphaDropout):
    """`functional.feature_alpha_dropout`."""

    def forward(self, input: Tensor) -> Tensor:
        return _ops.feature_alpha_dropout(input, self.p, self.training)


class RReLU(StandardLayer):
    """`functional.rrelu`."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, name: str | None = None) -> None:
        super().__init__(name)
        self.lower = lower
        self.upper = upper

    def forward(self, x: Tensor) -> Tensor:
        return _ops.rrelu(x, self.lower, self.upper, self.training)
