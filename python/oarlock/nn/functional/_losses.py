"""Losses that are composed from other ops."""

from oarlock import _ops
from oarlock._tensor import Tensor


def mse_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The squared error. `reduction` is "mean", "sum" or "none", as for every loss."""
    return _reduced(_ops.square(input - label), reduction)


def l1_loss(
    input: Tensor, label: Tensor, reduction: str = "mean", name: str | None = None
) -> Tensor:
    """The absolute error."""
    return _reduced(_ops.abs(input - label), reduction)


def smooth_l1_loss(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The Huber loss: half the squared error up to `delta`, and of slope `delta` beyond."""
    if not delta > 0:
        raise ValueError(f"smooth_l1_loss: delta must be positive, got {delta}")
    error = input - label
    distance = _ops.abs(error)
    near = distance <= delta
    return _reduced(
        _ops.where(near, 0.5 * _ops.square(error), delta * (distance - 0.5 * delta)), reduction
    )


def binary_cross_entropy(
    input: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    name: str | None = None,
) -> Tensor:
    """The cross entropy of probabilities, with logarithms limited to -100."""
    loss = _ops.bce_loss(input, label)
    return _reduced(loss if weight is None else loss * weight, reduction)


def binary_cross_entropy_with_logits(
    logit: Tensor,
    label: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(logit)`, exact for large logits.

    `pos_weight` multiplies the term of the positive class.
    """
    _check_same_shape("binary_cross_entropy_with_logits", logit, label)
    positive = label if pos_weight is None else label * pos_weight
    loss = (label - 1) * _ops.log_sigmoid(-logit) - positive * _ops.log_sigmoid(logit)
    return _reduced(loss if weight is None else loss * weight, reduction)


def kl_div(
    input: Tensor,
    label: Tensor,
    reduction: str = "mean",
    log_target: bool = False,
    name: str | None = None,
) -> Tensor:
    """`label * (log(label) - input)` for log probabilities `input`; 0 where `label` is 0.

    The reduction "batchmean" divides the sum by the size of the first axis.
    """
    if log_target:
        loss = _ops.exp(label) * (label - input)
    else:
        impossible = label == 0
        log_ratio = _ops.log(_ops.masked_fill(label, impossible, 1.0)) - input
        loss = label * _ops.masked_fill(log_ratio, impossible, 0.0)
    if reduction == "batchmean":
        return _ops.sum(loss) / (input.shape[0] if input.ndim else 1)
    return _reduced(loss, reduction)


def _reduced(loss: Tensor, reduction: str) -> Tensor:
    if reduction == "mean":
        return _ops.mean(loss)
    if reduction == "sum":
        return _ops.sum(loss)
    if reduction != "none":
        raise ValueError(f'reduction must be "mean", "sum" or "none", got {reduction!r}')
    return loss


def _check_same_shape(name: str, first: Tensor, second: Tensor) -> None:
    sizes = zip(first._static_shape, second._static_shape, strict=False)
    if first.ndim != second.ndim or any(a != b and None not in (a, b) for a, b in sizes):
        raise ValueError(f"{name}: the shapes must be equal, got {first.shape} and {second.shape}")
