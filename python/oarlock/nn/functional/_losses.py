"""Losses that take Python objects, or that return one tensor or two."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, overload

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


@overload
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: Literal[False] = False,
    axis: int = -1,
) -> Tensor: ...
@overload
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    *,
    return_softmax: Literal[True],
    axis: int = -1,
) -> tuple[Tensor, Tensor]: ...
@overload
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Tensor | tuple[Tensor, Tensor]: ...
def softmax_with_cross_entropy(
    logits: Tensor,
    label: Tensor,
    soft_label: bool = False,
    ignore_index: int = -100,
    numeric_stable_mode: bool = True,
    return_softmax: bool = False,
    axis: int = -1,
) -> Tensor | tuple[Tensor, Tensor]:
    """Unreduced `cross_entropy`, of size 1 along `axis`. It is always computed stably."""
    loss = _ops.cross_entropy(logits, label, None, ignore_index, "none", soft_label, axis)
    if loss.ndim < logits.ndim:
        loss = _ops.unsqueeze(loss, axis)
    return (loss, _ops.softmax(logits, axis)) if return_softmax else loss
