"""Penalties on weights: an optimizer's `weight_decay`, or a `ParamAttr`'s `regularizer`."""

from abc import ABC, abstractmethod

from oarlock._ranges import non_negative
from oarlock._tensor import Tensor

__all__ = ["L1Decay", "L2Decay", "WeightDecayRegularizer"]


class WeightDecayRegularizer(ABC):
    """The base class of `L1Decay` and `L2Decay`."""

    def __init__(self, coeff: float = 0.0) -> None:
        self._coeff = non_negative("coeff", coeff)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._coeff})"

    @abstractmethod
    def _penalty(self, weights: Tensor) -> Tensor: ...

    @abstractmethod
    def _gradient(self, weights: Tensor) -> Tensor: ...


class L1Decay(WeightDecayRegularizer):
    """Adds `coeff * sign(parameter)` to the gradient."""

    def _penalty(self, weights: Tensor) -> Tensor:
        return self._coeff * weights.abs().sum()

    def _gradient(self, weights: Tensor) -> Tensor:
        return self._coeff * weights.sign()


class L2Decay(WeightDecayRegularizer):
    """Adds `coeff * parameter` to the gradient."""

    def _penalty(self, weights: Tensor) -> Tensor:
        return self._coeff / 2 * weights.square().sum()

    def _gradient(self, weights: Tensor) -> Tensor:
        return self._coeff * weights
