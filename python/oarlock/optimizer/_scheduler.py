"""The base class of schedulers, and the one that follows a metric in place of the epoch."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral, Real
from typing import SupportsFloat

from oarlock._numpy import np
from oarlock._ranges import below_one, non_negative, one_of
from oarlock._tensor import Tensor


class LRScheduler(ABC):
    """The base class. A subclass sets its attributes, calls `__init__` and defines `get_lr`.

    With `verbose`, each step prints its rate.
    """

    verbose = False

    def __init__(
        self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        if not 0 <= learning_rate < math.inf:
            raise ValueError(f"learning_rate must be finite and not negative, got {learning_rate}")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch = last_epoch
        self.verbose = verbose or self.verbose
        self.step()

    @abstractmethod
    def get_lr(self) -> float:
        """The rate of epoch `self.last_epoch`, which counts from 0."""

    def __call__(self) -> float:
        """The current rate."""
        return self.last_lr

    def step(self, epoch: int | None = None) -> None:
        """Moves to the next epoch, or to the given one."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._set_rate(float(self.get_lr()))

    def _set_rate(self, rate: float) -> None:
        self.last_lr = rate
        if self.verbose:
            print(f"{type(self).__name__}: the learning rate of epoch {self.last_epoch} is {rate}")

    def state_keys(self) -> None:
        """Sets `keys` to the attributes that `state_dict` holds. A subclass may list more."""
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, object]:
        self.state_keys()
        return {key: getattr(self, key) for key in self.keys}

    def set_state_dict(self, state_dict: Mapping[str, object]) -> None:
        vars(self).update(self._checked_state(state_dict))

    def set_dict(self, state_dict: Mapping[str, object]) -> None:
        """Another name for `set_state_dict`."""
        self.set_state_dict(state_dict)

    def _checked_state(self, state: Mapping[str, object]) -> dict[str, object]:
        self.state_keys()
        kinds = {"last_epoch": Integral, "last_lr": Real}
        if not all(k in state and isinstance(state[k], kinds.get(k, object)) for k in self.keys):
            raise ValueError(f"expected a scheduler's {' and '.join(self.keys)}, got {state}")
        return {key: state[key] for key in self.keys}


class ReduceOnPlateau(LRScheduler):
    """Multiplies the rate by `factor` once a metric has not improved for over `patience` epochs.

    To improve is to pass the best value by `threshold`: a share of it, or with `threshold_mode`
    "abs" an amount. The `cooldown` epochs after a cut are not looked at. The rate stops at
    `min_lr`, and a cut of at most `epsilon` is not made.
    """

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        # The base class would take a first step, and there is no metric yet.
        self.base_lr = self.last_lr = non_negative("learning_rate", learning_rate)
        self.mode = one_of("mode", mode.lower(), "min", "max")
        self.factor = below_one("factor", factor)
        self.patience = non_negative("patience", patience)
        self.threshold = non_negative("threshold", threshold)
        self.threshold_mode = one_of("threshold_mode", threshold_mode.lower(), "rel", "abs")
        self.cooldown = int(non_negative("cooldown", cooldown))
        self.min_lr = non_negative("min_lr", min_lr)
        self.epsilon = non_negative("epsilon", epsilon)
        self.verbose = verbose
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None

    def get_lr(self) -> float:
        return self.last_lr

    def state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def step(self, metrics: SupportsFloat, epoch: int | None = None) -> None:  # type: ignore[override]
        """Ends an epoch whose metric, a number or a tensor of one element, was `metrics`."""
        value = float(metrics.item() if isinstance(metrics, Tensor | np.ndarray) else metrics)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self.cooldown_counter > 0:
            self.cooldown_counter -= 1
        elif self._improves(value):
            self.best, self.num_bad_epochs = value, 0
        else:
            self.num_bad_epochs += 1
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            lower = max(self.last_lr * self.factor, self.min_lr)
            if self.last_lr - lower > self.epsilon:
                self._set_rate(lower)

    def _improves(self, value: float) -> bool:
        if self.best is None:
            return math.isfinite(value)
        margin = self.threshold * (self.best if self.threshold_mode == "rel" else 1)
        return value < self.best - margin if self.mode == "min" else value > self.best + margin


def along_line(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


def along_cosine(start: float, end: float, progress: float) -> float:
    return end + (start - end) * ((1 + math.cos(math.pi * progress)) / 2)
