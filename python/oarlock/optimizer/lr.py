"""Learning rates that change. Pass one as `learning_rate`, and call its `step` after each epoch."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence

from oarlock._ranges import non_negative, positive, positive_int, up_to_one
from oarlock.optimizer._cycles import CosineAnnealingWarmRestarts, CyclicLR, OneCycleLR
from oarlock.optimizer._scheduler import LRScheduler, ReduceOnPlateau, along_cosine, along_line

__all__ = [
    "CosineAnnealingDecay",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LRScheduler",
    "LambdaDecay",
    "LinearLR",
    "LinearWarmup",
    "MultiStepDecay",
    "MultiplicativeDecay",
    "NaturalExpDecay",
    "NoamDecay",
    "OneCycleLR",
    "PiecewiseDecay",
    "PolynomialDecay",
    "ReduceOnPlateau",
    "StepDecay",
]

_AFTER_WARMUP_KEY = "LinearWarmup_LR"


class StepDecay(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.step_size = _positive("step_size", step_size)
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """Multiplies the rate by `gamma` at each epoch in `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.milestones = sorted(milestones)
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect.bisect_right(self.milestones, self.last_epoch)


class ExponentialDecay(LRScheduler):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class CosineAnnealingDecay(LRScheduler):
    """Follows half a cosine down to `eta_min`, which it reaches at epoch `T_max`."""

    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.T_max = _positive("T_max", T_max)
        self.eta_min = eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return along_cosine(self.base_lr, self.eta_min, self.last_epoch / self.T_max)


class LambdaDecay(LRScheduler):
    """Multiplies the first rate by `lr_lambda(epoch)`."""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class NaturalExpDecay(LRScheduler):
    """Multiplies the first rate by `exp(-gamma * epoch)`."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = non_negative("gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * math.exp(-self.gamma * self.last_epoch)


class InverseTimeDecay(LRScheduler):
    """Divides the first rate by `1 + gamma * epoch`."""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = non_negative("gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr / (1 + self.gamma * self.last_epoch)


class PiecewiseDecay(LRScheduler):
    """`values[i]` until epoch `boundaries[i]`, and the last value after the last boundary."""

    def __init__(
        self,
        boundaries: Sequence[int],
        values: Sequence[float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not 0 < len(boundaries) < len(values):
            raise ValueError(
                "PiecewiseDecay needs a boundary, and more values than boundaries; "
                f"got {len(boundaries)} boundaries and {len(values)} values"
            )
        self.boundaries = list(boundaries)
        self.values = [non_negative("each of values", value) for value in values]
        super().__init__(self.values[0], last_epoch, verbose)

    def get_lr(self) -> float:
        pieces = zip(self.boundaries, self.values, strict=False)
        return next((value for end, value in pieces if self.last_epoch < end), self.values[-1])


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` as a power of the share of `decay_steps` that is left.

    With `cycle`, the end moves on by `decay_steps` each time that it is passed.
    """

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.decay_steps = positive_int("decay_steps", decay_steps)
        self.end_lr = non_negative("end_lr", end_lr)
        self.power = positive("power", power)
        self.cycle = cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        periods = max(1, math.ceil(self.last_epoch / self.decay_steps)) if self.cycle else 1
        left = max(0.0, 1 - self.last_epoch / (periods * self.decay_steps))
        return self.end_lr + (self.base_lr - self.end_lr) * math.pow(left, self.power)


class NoamDecay(LRScheduler):
    """Rises in a line for `warmup_steps`, then falls as `learning_rate / sqrt(d_model * epoch)`."""

    def __init__(
        self,
        d_model: int,
        warmup_steps: int,
        learning_rate: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.d_model = _positive("d_model", d_model)
        self.warmup_steps = _positive("warmup_steps", warmup_steps)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        peak = self.base_lr / math.sqrt(self.d_model * self.warmup_steps)
        progress = self.last_epoch / self.warmup_steps
        return peak * progress if progress < 1 else peak / math.sqrt(progress)


class LinearLR(LRScheduler):
    """Multiplies the rate by a factor that goes from `start_factor` to `end_factor` in a line."""

    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.total_steps = _positive("total_steps", total_steps)
        self.start_factor = up_to_one("start_factor", start_factor)
        self.end_factor = up_to_one("end_factor", end_factor)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        progress = min(1.0, self.last_epoch / self.total_steps)
        return self.base_lr * along_line(self.start_factor, self.end_factor, progress)


class MultiplicativeDecay(LRScheduler):
    """Multiplies the previous rate by `lr_lambda(epoch)`."""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if not callable(lr_lambda):
            raise TypeError(f"lr_lambda must be callable, got {type(lr_lambda).__name__}")
        self.lr_lambda = lr_lambda
        self._multiplied, self._product = 0, 1.0  # So that a step takes one call.
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        if self._multiplied > self.last_epoch:
            self._multiplied, self._product = 0, 1.0
        while self._multiplied < self.last_epoch:
            self._product *= self.lr_lambda(self._multiplied + 1)
            self._multiplied += 1
        return self.base_lr * self._product


class LinearWarmup(LRScheduler):
    """Goes from `start_lr` towards `end_lr` for `warmup_steps`, then follows `learning_rate`."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        if isinstance(learning_rate, ReduceOnPlateau):
            raise TypeError("LinearWarmup has no metric to give to a ReduceOnPlateau")
        self.learning_rate = learning_rate
        self.warmup_steps = _positive("warmup_steps", warmup_steps)
        self.start_lr = start_lr
        self.end_lr = end_lr
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return self.base_lr + (self.end_lr - self.base_lr) * self.last_epoch / self.warmup_steps
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, object]:
        state = super().state_dict()
        if isinstance(self.learning_rate, LRScheduler):
            state[_AFTER_WARMUP_KEY] = self.learning_rate.state_dict()
        return state

    def set_state_dict(self, state_dict: Mapping[str, object]) -> None:
        own, later = self._checked_state(state_dict), state_dict.get(_AFTER_WARMUP_KEY)
        if isinstance(self.learning_rate, LRScheduler) and isinstance(later, Mapping):
            self.learning_rate.set_state_dict(later)
        vars(self).update(own)


def _positive(name: str, value: int) -> int:
    if value <= 0:
        raise ValueError(f"{name} must be positive, got {value}")
    return value
