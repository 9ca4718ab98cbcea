"""The base of update rules that are written with ordinary ops, a parameter at a time."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.optimizer._optimizer import Batch, Optimizer, widened

# Takes the weights, their gradient and their state, which it updates. Returns what to subtract.
Rule = Callable[[Tensor, Tensor, Sequence[Tensor], Batch], Tensor]


class UnfusedOptimizer(Optimizer):
    @abstractmethod
    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        """A `Rule`. The gradient includes the L2 decay."""

    def _update(self, batch: Batch) -> None:
        update_each(batch, self._descent, l2_decay=batch.weight_decay)


def update_each(batch: Batch, rule: Rule, l2_decay: float) -> None:
    for parameter, grad, *state in zip(batch.parameters, batch.grads, *batch.states, strict=True):
        weights, grad = widened(parameter), widened(grad)
        if l2_decay:
            grad = grad + l2_decay * weights
        weights.subtract_(rule(weights, grad, state, batch))
        if weights.dtype is not parameter.dtype:
            _ops.copy_(parameter, weights)


def average_(mean: Tensor, value: Tensor, kept: float) -> Tensor:
    """Moves a running mean towards `value`, in place."""
    return mean.scale_(kept).add_((1 - kept) * value)


def update_moments(state: Sequence[Tensor], grad: Tensor, batch: Batch) -> None:
    """Adam's running means of the gradient and of its square, which come first in `state`."""
    moment1, moment2, *_ = state
    average_(moment1, grad, batch.settings["beta1"])
    average_(moment2, grad.square(), batch.settings["beta2"])


def bias(batch: Batch, beta: str) -> float:
    """The total weight of the values in a running mean that began at zero."""
    return float(1 - batch.settings[beta] ** batch.step)


def deviation(moment2: Tensor, batch: Batch) -> Tensor:
    """What Adam divides by."""
    return (moment2 / bias(batch, "beta2")).sqrt() + float(batch.settings["epsilon"])
