"""Adam's relatives."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._clip import GradientClip
from oarlock.optimizer import _paddle_state
from oarlock.optimizer._entries import Parameters, Settings, WeightDecay, number_kinds
from oarlock.optimizer._optimizer import Batch
from oarlock.optimizer._unfused import UnfusedOptimizer, average_, bias, deviation, update_moments
from oarlock.optimizer.lr import LRScheduler

_NADAM_BASE = 0.96  # Of the momentum's schedule.


class Adamax(UnfusedOptimizer):
    """Adam, scaled by a fading maximum of the gradient's size in place of its mean square."""

    _STATE_NAMES = ("moment", "inf_norm")
    _PADDLE_COUNTERS = ("beta1_pow_acc",)

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        self._settings = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        moment, greatest = state
        average_(moment, grad, batch.settings["beta1"])
        faded = greatest * batch.settings["beta2"] + batch.settings["epsilon"]
        _ops.copy_(greatest, _ops.maximum(grad.abs(), faded))
        return batch.learning_rate / bias(batch, "beta1") * moment / greatest

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
        return _paddle_state.steps_before(accumulators, {"beta1_pow_acc": settings["beta1"]})


class NAdam(UnfusedOptimizer):
    """Adam with Nesterov's momentum, which grows towards `beta1` at the pace `momentum_decay`."""

    _STATE_NAMES = ("moment1", "moment2")
    _PADDLE_COUNTERS = ("momentum_decay_pow", "beta2_pow", "mu_product")

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.002,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        momentum_decay: float = 0.004,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        self._settings = {
            "beta1": beta1,
            "beta2": beta2,
            "epsilon": epsilon,
            "momentum_decay": momentum_decay,
        }
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        moment1, moment2 = state
        update_moments(state, grad, batch)
        beta1, decay = batch.settings["beta1"], batch.settings["momentum_decay"]
        of_grad, of_moment = _nadam_shares(beta1, decay, batch.step)
        ahead = of_grad * grad + of_moment * moment1
        return batch.learning_rate * ahead / deviation(moment2, batch)

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
        bases = {"momentum_decay_pow": _NADAM_BASE, "beta2_pow": settings["beta2"]}
        return _paddle_state.exponent(accumulators, bases)


@functools.lru_cache(maxsize=16)  # Every parameter of a step asks.
def _nadam_shares(beta1: float, decay: float, step: int) -> tuple[float, float]:
    """The weights of the gradient and of its running mean, corrected for bias."""

    def momentum(at: int) -> float:
        return beta1 * (1 - math.pow(_NADAM_BASE, at * decay) / 2)

    product = 1.0
    for earlier in range(1, step + 1):
        product *= momentum(earlier)
        if 1 - product == 1:
            break
    following = momentum(step + 1)
    return (1 - momentum(step)) / (1 - product), following / (1 - product * following)


class RAdam(UnfusedOptimizer):
    """Adam that scales its steps only as far as it has seen enough gradients to trust the scale."""

    _STATE_NAMES = ("moment1", "moment2")
    _PADDLE_COUNTERS = ("beta1_pow", "beta2_pow", "rho")

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        self._settings = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        moment1, moment2 = state
        update_moments(state, grad, batch)
        rate, seen = batch.learning_rate / bias(batch, "beta1"), bias(batch, "beta2")
        # How many gradients the mean square is worth: in the end, and at this step.
        limit = 2 / (1 - batch.settings["beta2"]) - 1
        length = limit - 2 * batch.step * (1 - seen) / seen
        if length <= 5:
            return rate * moment1
        trust = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
        divisor = moment2.sqrt() + float(batch.settings["epsilon"])
        return rate * math.sqrt(trust * seen) * moment1 / divisor

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
        bases = {f"{beta}_pow": settings[beta] for beta in ("beta1", "beta2")}
        return _paddle_state.exponent(accumulators, bases)


class Lamb(UnfusedOptimizer):
    """AdamW, with each parameter's step scaled to the learning rate times that parameter's norm.

    Where `exclude_from_weight_decay_fn(parameter)`, asked once, is true, there is no decay. A
    parameter without decay is scaled only with `always_adapt`.
    """

    _STATE_NAMES = ("moment1", "moment2")
    _PADDLE_COUNTERS = ("beta1_pow_acc", "beta2_pow_acc")

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-6,
        parameters: Parameters | None = None,
        grad_clip: GradientClip | None = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        multi_precision: bool = False,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        self._settings = {
            "beta1": beta1,
            "beta2": beta2,
            "epsilon": epsilon,
            "lamb_weight_decay": lamb_weight_decay,
            "exclude_from_weight_decay_fn": exclude_from_weight_decay_fn,
        }
        self._multi_precision = bool(multi_precision)
        self._always_adapt = bool(always_adapt)
        super().__init__(learning_rate, parameters, None, grad_clip, name)
        for entry in self._entries:
            is_excluded = entry.settings["exclude_from_weight_decay_fn"]
            if is_excluded is not None and is_excluded(entry.parameter):
                entry.settings = {**entry.settings, "lamb_weight_decay": 0.0}
        number_kinds(self._entries)

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        moment1, moment2 = state
        update_moments(state, grad, batch)
        decay: float = batch.settings["lamb_weight_decay"]
        direction = moment1 / bias(batch, "beta1") / deviation(moment2, batch) + decay * weights
        if decay or self._always_adapt:
            size, length = weights.square().sum().sqrt(), direction.square().sum().sqrt()
            direction *= (size / length).masked_fill((size == 0) | (length == 0), 1.0)
        return batch.learning_rate * direction

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
        bases = {f"{beta}_pow_acc": settings[beta] for beta in ("beta1", "beta2")}
        return _paddle_state.steps_before(accumulators, bases)
