"""Schedules that rise as well as fall."""

import math
from collections.abc import Callable
from typing import NamedTuple

from oarlock._ranges import non_negative, one_of, positive, positive_int, up_to_one
from oarlock.optimizer._scheduler import LRScheduler, along_cosine, along_line


class _Turn(NamedTuple):
    epoch: float
    rate: float


class OneCycleLR(LRScheduler):
    """Rises from `max_learning_rate / divide_factor` to the maximum, then falls to the end rate.

    The rise takes the share `phase_pct` of `total_steps`. With `three_phase`, the rate first falls
    back to where it began, in as many steps.
    """

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        highest = non_negative("max_learning_rate", max_learning_rate)
        first = highest / positive("divide_factor", divide_factor)
        self.total_steps = positive_int("total_steps", total_steps)
        self.anneal_strategy = one_of("anneal_strategy", anneal_strategy, "cos", "linear")
        peak = up_to_one("phase_pct", phase_pct) * total_steps - 1
        if three_phase and phase_pct >= 0.5:
            raise ValueError(f"with three_phase, phase_pct must be less than 0.5, got {phase_pct}")
        self._turns = [
            _Turn(0, first),
            _Turn(peak, highest),
            *([_Turn(2 * peak, first)] if three_phase else []),
            _Turn(total_steps - 1, non_negative("end_learning_rate", end_learning_rate)),
        ]
        super().__init__(first, last_epoch, verbose)

    def get_lr(self) -> float:
        epoch, turns = self.last_epoch, self._turns
        if epoch > self.total_steps:
            raise ValueError(f"OneCycleLR: step {epoch} is past total_steps, {self.total_steps}")
        phase = next((i for i in range(1, len(turns)) if epoch <= turns[i].epoch), len(turns) - 1)
        start, end = turns[phase - 1], turns[phase]
        length = end.epoch - start.epoch
        along = along_cosine if self.anneal_strategy == "cos" else along_line
        return along(start.rate, end.rate, (epoch - start.epoch) / length if length else 1.0)


class CyclicLR(LRScheduler):
    """Goes up and down in lines between the two rates.

    The height halves with each cycle in the mode "triangular2", and is multiplied by `exp_gamma`
    at each step in "exp_range". `scale_fn` replaces the mode: it gives the height's factor for the
    cycle, counted from 1, or with `scale_mode` "iterations" for the step.
    """

    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.max_lr = non_negative("max_learning_rate", max_learning_rate)
        self.step_size_up = positive_int("step_size_up", step_size_up)
        down = step_size_up if step_size_down is None else step_size_down
        self.step_size_down = positive_int("step_size_down", down)
        if scale_fn is None:
            one_of("mode", mode, "triangular", "triangular2", "exp_range")
        self.mode = mode
        self.gamma = non_negative("exp_gamma", exp_gamma)
        self.scale_fn = scale_fn
        self.scale_mode = one_of("scale_mode", scale_mode, "cycle", "iterations")
        super().__init__(base_learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        length = self.step_size_up + self.step_size_down
        finished, position = divmod(self.last_epoch, length)
        height = min(position / self.step_size_up, (length - position) / self.step_size_down)
        if self.scale_fn is not None:
            height *= self.scale_fn(finished + 1 if self.scale_mode == "cycle" else self.last_epoch)
        elif self.mode == "triangular2":
            height *= 0.5**finished
        elif self.mode == "exp_range":
            height *= self.gamma**self.last_epoch
        return along_line(self.base_lr, self.max_lr, height)


class CosineAnnealingWarmRestarts(LRScheduler):
    """Follows half a cosine towards `eta_min` for `T_0` epochs, and starts again.

    Each period is `T_mult` times as long as the one before.
    """

    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.T_0 = positive_int("T_0", T_0)
        self.T_mult = positive_int("T_mult", T_mult)
        self.eta_min = non_negative("eta_min", eta_min)
        self._part_of_epoch = 0.0
        super().__init__(learning_rate, last_epoch, verbose)

    def step(self, epoch: float | None = None) -> None:
        """Moves on by one epoch, or to the given one, which may have a fraction."""
        if epoch is not None:
            self._part_of_epoch = non_negative("epoch", epoch) % 1
        super().step(None if epoch is None else math.floor(epoch))

    def get_lr(self) -> float:
        position, period = self.last_epoch + self._part_of_epoch, self.T_0
        while self.T_mult > 1 and position >= period:
            position, period = position - period, period * self.T_mult
        return along_cosine(self.base_lr, self.eta_min, position % period / period)
