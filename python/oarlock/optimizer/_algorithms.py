"""The update rules."""

import math
from collections.abc import Callable, Mapping

from oarlock import _ops
from oarlock._numpy import np
from oarlock._tensor import Tensor
from oarlock.nn._clip import GradientClip
from oarlock.nn._state import as_tensor_or_array
from oarlock.optimizer._optimizer import Batch, Optimizer, Parameters, non_negative
from oarlock.optimizer.lr import LRScheduler


class SGD(Optimizer):
    """Gradient descent. `weight_decay` adds that multiple of a parameter to its gradient."""

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        parameters: Parameters | None = None,
        weight_decay: float | None = None,
        grad_clip: GradientClip | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)

    def _update(self, batch: Batch) -> None:
        _ops.sgd_(batch.parameters, batch.grads, batch.learning_rate, batch.weight_decay)


class Momentum(Optimizer):
    """Gradient descent along a velocity, which is `momentum * velocity + gradient`."""

    _STATE_NAMES = ("velocity",)

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        momentum: float = 0.9,
        parameters: Parameters | None = None,
        use_nesterov: bool = False,
        weight_decay: float | None = None,
        grad_clip: GradientClip | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._momentum = non_negative("momentum", momentum)
        self._use_nesterov = bool(use_nesterov)

    def _update(self, batch: Batch) -> None:
        _ops.momentum_(
            batch.parameters,
            batch.grads,
            batch.states[0],
            batch.learning_rate,
            self._momentum,
            self._use_nesterov,
            batch.weight_decay,
        )


class Adam(Optimizer):
    """Steps scaled by running means of the gradient and of its square, corrected for bias."""

    _STATE_NAMES = ("moment1", "moment2")
    _PADDLE_COUNTERS = ("beta1_pow_acc", "beta2_pow_acc")
    _DECOUPLED_DECAY = False

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: float | None = None,
        grad_clip: GradientClip | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._beta1 = _fraction("beta1", beta1)
        self._beta2 = _fraction("beta2", beta2)
        self._epsilon = non_negative("epsilon", epsilon)

    def _update(self, batch: Batch) -> None:
        update = _ops.adamw_ if self._DECOUPLED_DECAY else _ops.adam_
        update(
            batch.parameters,
            batch.grads,
            batch.states[0],
            batch.states[1],
            batch.step,
            batch.learning_rate,
            self._beta1,
            self._beta2,
            self._epsilon,
            batch.weight_decay,
        )

    def _steps_in_paddle(self, accumulators: Mapping[str, object]) -> int:
        """Paddle keeps beta ** (steps + 1). Once that underflows, the count has no effect."""
        beta, name = max(zip((self._beta1, self._beta2), self._PADDLE_COUNTERS, strict=True))
        power = float(as_tensor_or_array(name, accumulators[name]).item())
        if not 0 <= power < 1:
            raise ValueError(f"{name} must be from 0 to 1, got {power}")
        if beta == 0:
            return 1
        power = max(power, float(np.finfo(np.float32).tiny))
        # Paddle rounds beta to float32, which adds up to a whole step in some thousands.
        return max(1, round(math.log(power) / math.log(np.float32(beta))) - 1)


class AdamW(Adam):
    """Adam, with `weight_decay` shrinking the parameters directly.

    `lr_ratio(parameter)` multiplies the learning rate, and only parameters for which
    `apply_decay_param_fun(parameter.name)` is true are decayed. Each is asked once, here.
    """

    _DECOUPLED_DECAY = True

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: float = 0.01,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: GradientClip | None = None,
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, parameters, weight_decay, grad_clip)
        for entry in self._entries:
            if lr_ratio is not None:
                entry.rate_factor *= non_negative("lr_ratio's result", lr_ratio(entry.parameter))
            name = getattr(entry.parameter, "name", "")
            if apply_decay_param_fun is not None and not apply_decay_param_fun(name):
                entry.weight_decay = 0.0


def _fraction(name: str, value: float) -> float:
    if non_negative(name, value) >= 1:
        raise ValueError(f"{name} must be less than 1, got {value}")
    return float(value)
