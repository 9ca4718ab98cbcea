"""Batch normalisation, and the update of its running statistics."""

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import is_channels_last, to_channels_first, to_channels_last

__pure__ = True


def batch_norm(
    x: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Normalises each channel, by the running statistics unless `training`.

    Training uses the batch's statistics, and updates the running ones in place to
    `momentum * running + (1 - momentum) * batch`, with the unbiased variance.
    `use_global_stats`, if it is given, decides in place of `training`.
    """
    last = is_channels_last("batch_norm", data_format) and x.ndim > 2
    use_batch = training if use_global_stats is None else not use_global_stats
    out, mean, variance = _ops.batch_norm(
        to_channels_first(x) if last else x,
        running_mean,
        running_var,
        weight,
        bias,
        use_batch,
        momentum,
        epsilon,
    )
    if use_batch:
        _ops.copy_(running_mean, mean)
        _ops.copy_(running_var, variance)
    return to_channels_last(out) if last else out
