"""Limits on gradients, passed to an optimizer as `grad_clip`. They leave `grad` itself as it is."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence

from oarlock import _ops
from oarlock._tensor import Tensor

__pure__ = True

_PIECE = 1 << 18  # Elements of a gradient that are widened at once.
_SMALLEST_FLOAT32 = 2.0**-126
_LARGEST_FLOAT32 = (2 - 2.0**-23) * 2.0**127


class GradientClip(ABC):
    """The base class. A parameter whose `need_clip` is false is neither counted nor clipped."""

    def __call__(self, pairs: Sequence[tuple[Tensor, Tensor]]) -> list[tuple[Tensor, Tensor]]:
        """Takes and returns (parameter, gradient) pairs."""
        chosen = [i for i, pair in enumerate(pairs) if getattr(pair[0], "need_clip", True)]
        clipped = self._clip([pairs[index][1] for index in chosen]) if chosen else []
        results = list(pairs)
        for index, grad in zip(chosen, clipped, strict=True):
            results[index] = (pairs[index][0], grad)
        return results

    @abstractmethod
    def _clip(self, grads: list[Tensor]) -> list[Tensor]: ...


class ClipGradByValue(GradientClip):
    """Keeps each element between `min`, which defaults to `-max`, and `max`."""

    def __init__(self, max: float, min: float | None = None) -> None:
        self.max = max
        self.min = -max if min is None else min
        if not self.min <= self.max:
            raise ValueError(f"min must not exceed max, got {self.min} and {self.max}")

    def _clip(self, grads: list[Tensor]) -> list[Tensor]:
        return [_ops.clip(grad, self.min, self.max) for grad in grads]


class ClipGradByGlobalNorm(GradientClip):
    """Scales all gradients by one factor, so that their joint L2 norm is at most `clip_norm`.

    The last two arguments choose how Paddle computes that, and change no result.
    """

    def __init__(
        self, clip_norm: float, group_name: str = "default_group", auto_skip_clip: bool = False
    ) -> None:
        self.clip_norm = _checked_norm(clip_norm)

    def _clip(self, grads: list[Tensor]) -> list[Tensor]:
        return _scaled_down(grads, self.clip_norm)


class ClipGradByNorm(GradientClip):
    """Scales each gradient so that its own L2 norm is at most `clip_norm`."""

    def __init__(self, clip_norm: float) -> None:
        self.clip_norm = _checked_norm(clip_norm)

    def _clip(self, grads: list[Tensor]) -> list[Tensor]:
        return [_scaled_down([grad], self.clip_norm)[0] for grad in grads]


def _checked_norm(clip_norm: float) -> float:
    if not clip_norm > 0:
        raise ValueError(f"clip_norm must be positive, got {clip_norm}")
    return float(clip_norm)


def _sum_of_squares(grad: Tensor) -> Tensor:
    """In float64, since the squares of exploding gradients overflow, and so a piece at a time."""
    pieces = [grad]
    if grad.size > _PIECE:
        flat = grad.reshape([-1])
        pieces = [flat[start : start + _PIECE] for start in range(0, grad.size, _PIECE)]
    return functools.reduce(_ops.add, (piece.to("float64").square().sum() for piece in pieces))


def avoids_float64(grads: Sequence[Tensor]) -> bool:
    """Whether all are on devices, which would leave a norm in float64 to the CPU."""
    return not any(grad.place == "cpu" or grad.dtype.name == "float64" for grad in grads)


def float32_norm(x: Tensor, order: float = 2.0) -> Tensor:
    """It divides by the largest size before it takes powers, so that those do not overflow."""
    sizes = x.to("float32").abs()
    largest = _ops.clip(sizes.max(), _SMALLEST_FLOAT32, _LARGEST_FLOAT32)
    if order == 2:
        return (sizes / largest).square().sum().sqrt() * largest
    return ((sizes / largest) ** order).sum() ** (1 / order) * largest


def _joint_norm(grads: list[Tensor]) -> Tensor:
    home = grads[0].place
    if not avoids_float64(grads):
        return functools.reduce(_ops.add, (_sum_of_squares(g).to(home) for g in grads)).sqrt()
    norms = [float32_norm(grad).to(home) for grad in grads if grad.size]
    return float32_norm(_ops.stack(norms)) if norms else grads[0].sum()


def _scaled_down(grads: list[Tensor], limit: float) -> list[Tensor]:
    norm = _joint_norm(grads)
    factor = 1.0 / _ops.maximum(norm / limit, 1.0)
    # A factor for half gradients stays float32, as it may be too small for them to hold.
    return [grad * factor.to(grad.place, grad.dtype._traits["computed_in"]) for grad in grads]
