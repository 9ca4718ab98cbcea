"""Losses that take Python objects."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from oarlock import _ops
from oarlock._tensor import Tensor

__pure__ = True

Distance: TypeAlias = Callable[[Tensor, Tensor], Tensor]


def triplet_margin_with_distance_loss(
    input: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance_function: Distance | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """`triplet_margin_loss` with a distance of your own."""
    if distance_function is None:
        return _ops.triplet_margin_loss(
            input, positive, negative, margin, swap=swap, reduction=reduction
        )
    if margin < 0:
        raise ValueError(
            f"triplet_margin_with_distance_loss: margin must not be negative, got {margin}"
        )
    near, far = distance_function(input, positive), distance_function(input, negative)
    if swap:
        far = _ops.minimum(far, distance_function(positive, negative))
    return _ops.margin_ranking_loss(far, near, _ops.ones_like(far), margin, reduction)


def adaptive_log_softmax_with_loss(
    input: Tensor,
    label: Tensor,
    head_weight: Tensor,
    tail_weights: Sequence[Sequence[Tensor]],
    cutoffs: Sequence[int],
    head_bias: Tensor | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Each label's log-probability, and minus their mean. See `nn.AdaptiveLogSoftmaxWithLoss`.

    `cutoffs` ends with the number of classes, and `tail_weights` has a pair for each cluster.
    """
    tails = [weight for pair in tail_weights for weight in pair]
    return _ops.adaptive_log_softmax_with_loss(input, label, head_weight, tails, cutoffs, head_bias)
