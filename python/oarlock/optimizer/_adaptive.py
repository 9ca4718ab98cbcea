"""The other rules that adapt to earlier gradients."""

from collections.abc import Mapping, Sequence

from oarlock import _ops
from oarlock._ranges import non_negative, positive_int
from oarlock._tensor import Tensor
from oarlock.nn._clip import GradientClip
from oarlock.optimizer import _paddle_state
from oarlock.optimizer._entries import Entry, Parameters, Settings, WeightDecay
from oarlock.optimizer._optimizer import Batch
from oarlock.optimizer._unfused import UnfusedOptimizer, average_
from oarlock.optimizer.lr import LRScheduler


class Adagrad(UnfusedOptimizer):
    """Divides the gradient by the root of the sum of its squares so far."""

    _STATE_NAMES = ("moment",)

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        epsilon: float = 1e-6,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        self._settings = {
            "epsilon": epsilon,
            "initial_accumulator_value": initial_accumulator_value,
        }
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _first_state(self, entry: Entry) -> list[Tensor]:
        (total,) = super()._first_state(entry)
        return [total.fill_(entry.settings["initial_accumulator_value"])]

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        (total,) = state
        total.add_(grad.square())
        return batch.learning_rate * grad / (total.sqrt() + float(batch.settings["epsilon"]))


class Adadelta(UnfusedOptimizer):
    """Scales the gradient by the running size of the updates, over its own running size."""

    _STATE_NAMES = ("avg_squared_grad", "avg_squared_update")

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        self._settings = {"epsilon": epsilon, "rho": rho}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        squared_grad, squared_update = state
        epsilon: float = batch.settings["epsilon"]
        average_(squared_grad, grad.square(), batch.settings["rho"])
        update = ((squared_update + epsilon) / (squared_grad + epsilon)).sqrt() * grad
        average_(squared_update, update.square(), batch.settings["rho"])
        return batch.learning_rate * update


class RMSProp(UnfusedOptimizer):
    """Divides the gradient by `sqrt(mean square + epsilon)`; if `centered`, uses its variance."""

    _STATE_NAMES = ("momentum", "mean_square", "mean_grad")

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        name: str | None = None,
    ) -> None:
        self._settings = {
            "rho": rho,
            "epsilon": epsilon,
            "momentum": momentum,
            "centered": centered,
        }
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        velocity, mean_square, mean_grad = state
        settings = batch.settings
        spread = average_(mean_square, grad.square(), settings["rho"])
        if settings["centered"]:
            # Rounding can take the variance of a steady gradient below zero.
            spread = (spread - average_(mean_grad, grad, settings["rho"]).square()).clip(min=0.0)
        change = batch.learning_rate * grad / (spread + settings["epsilon"]).sqrt()
        return velocity.scale_(settings["momentum"]).add_(change)


class ASGD(UnfusedOptimizer):
    """Descends along the mean of the last `batch_num` gradients, all of which it keeps."""

    _STATE_NAMES = ("d", "y")  # Paddle's names for their sum, and for the gradients.
    _PADDLE_COUNTERS = ("m",)

    def __init__(
        self,
        learning_rate: float | LRScheduler = 0.001,
        batch_num: int = 1,
        parameters: Parameters | None = None,
        weight_decay: WeightDecay = None,
        grad_clip: GradientClip | None = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        self._batch_num = positive_int("batch_num", batch_num)
        self._multi_precision = bool(multi_precision)
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name)

    def _first_state(self, entry: Entry) -> list[Tensor]:
        total, one_grad = super()._first_state(entry)
        return [total, _ops.stack([one_grad] * self._batch_num)]

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        total, recent = state
        oldest = recent[(batch.step - 1) % self._batch_num]
        total.subtract_(oldest).add_(grad)
        _ops.copy_(oldest, grad)
        return batch.learning_rate / min(batch.step, self._batch_num) * total

    def _steps_in_paddle(self, accumulators: Mapping[str, object], settings: Settings) -> int:
        return int(non_negative("m", _paddle_state.counter(accumulators, "m")))


class Rprop(UnfusedOptimizer):
    """Steps against the sign of the gradient, for training on whole batches.

    Each element's step starts at `learning_rate` and stays in `learning_rate_range`. It is
    multiplied by the first of `etas` when the sign changes, and by the second when it holds.
    A rate that is set later scales all steps, by its ratio to the first.
    """

    _STATE_NAMES = ("prevs", "learning_rates")

    def __init__(
        self,
        learning_rate: float = 0.001,
        learning_rate_range: tuple[float, float] = (1e-5, 50),
        parameters: Parameters | None = None,
        etas: tuple[float, float] = (0.5, 1.2),
        grad_clip: GradientClip | None = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        self._first_rate = non_negative("learning_rate", learning_rate)
        self._least, self._greatest = learning_rate_range
        self._shrink, self._grow = etas
        if not 0 < self._least <= learning_rate <= self._greatest:
            raise ValueError(
                f"learning_rate_range must be positive and hold {learning_rate}, "
                f"got {learning_rate_range}"
            )
        if not 0 < self._shrink < 1 < self._grow:
            raise ValueError(f"etas must be a number between 0 and 1 and one above 1, got {etas}")
        self._multi_precision = bool(multi_precision)
        super().__init__(learning_rate, parameters, None, grad_clip, name)

    def _first_state(self, entry: Entry) -> list[Tensor]:
        previous, sizes = super()._first_state(entry)
        return [previous, sizes.fill_(self._first_rate)]

    def _descent(
        self, weights: Tensor, grad: Tensor, state: Sequence[Tensor], batch: Batch
    ) -> Tensor:
        previous, sizes = state
        agreement = grad.sign() * previous.sign()
        held, changed = agreement > 0, agreement < 0
        factors = _ops.full_like(sizes, 1.0).masked_fill(held, self._grow)
        sizes.multiply_(factors.masked_fill(changed, self._shrink))
        sizes.clip_(self._least, self._greatest)
        _ops.copy_(previous, grad.masked_fill(changed, 0.0))
        return batch.learning_rate / self._first_rate * previous.sign() * sizes
