"""A search for a step that meets the strong Wolfe conditions.

It is algorithms 3.5 and 3.6 of Nocedal and Wright, with the constants that Paddle uses.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from oarlock._tensor import Tensor

_DECREASE = 1e-4  # The share of the fall that the first slope promises, which a step must achieve.
_FLATNESS = 0.9  # The share of the first slope that may be left.
_MAX_TRIALS = 25  # After the first.
_SHORTEST_MOVE = 1e-9


class Trial(NamedTuple):
    """The objective at a distance `size` along the direction."""

    size: float
    loss: float
    grad: Tensor
    slope: float


def strong_wolfe(
    attempt: Callable[[float], Trial], start: Trial, size: float, reach: float
) -> Trial:
    """Tries `size` first. `reach` is the greatest magnitude in the direction."""

    def falls_enough(trial: Trial) -> bool:
        return trial.loss <= start.loss + _DECREASE * trial.size * start.slope

    def is_flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -_FLATNESS * start.slope

    # Go further until a good step lies between two trials.
    previous, trial = start, attempt(size)
    for used in range(_MAX_TRIALS):
        if not falls_enough(trial) or (used > 1 and trial.loss >= previous.loss):
            break
        if is_flat(trial):
            return trial
        if trial.slope >= 0:
            break
        nearest = trial.size + 0.01 * (trial.size - previous.size)
        previous, trial = trial, attempt(_cubic_minimum(previous, trial, nearest, 10 * trial.size))
    else:
        return trial if trial.loss < start.loss else start

    best, other = (trial, previous) if trial.loss < previous.loss else (previous, trial)
    was_at_edge = False
    for _ in range(used, _MAX_TRIALS):
        low, high = sorted((best.size, other.size))
        if (high - low) * reach < _SHORTEST_MOVE:
            break
        size, margin = _cubic_minimum(best, other, low, high), (high - low) / 10
        inner = min(max(size, low + margin), high - margin)
        # Trials at the edge barely narrow the interval, so two in a row are not allowed.
        if was_at_edge or size in (low, high):
            size = inner
        was_at_edge = size != inner
        trial = attempt(size)
        if not falls_enough(trial) or trial.loss >= best.loss:
            best, other = (trial, best) if trial.loss < best.loss else (best, trial)
        elif is_flat(trial):
            return trial
        else:
            best, other = trial, best if trial.slope * (other.size - best.size) >= 0 else other
    return best


def _cubic_minimum(one: Trial, other: Trial, low: float, high: float) -> float:
    """Of the cubic with both trials' losses and slopes. If it has none, the middle of the range."""
    left, right = (one, other) if one.size < other.size else (other, one)
    width = right.size - left.size
    bend = left.slope + right.slope - 3 * (right.loss - left.loss) / width
    discriminant = bend * bend - left.slope * right.slope
    if 0 <= discriminant < math.inf:
        root = math.sqrt(discriminant)
        if divisor := right.slope - left.slope + 2 * root:
            return min(max(right.size - width * (right.slope + root - bend) / divisor, low), high)
    return (low + high) / 2
