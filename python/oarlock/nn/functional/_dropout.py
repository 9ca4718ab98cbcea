"""Dropout, which may return its input or write to it."""

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock.nn.functional._layout import Sizes

__pure__ = True


@also_named({"input": "x"})
def dropout(
    x: Tensor,
    p: float = 0.5,
    axis: Sizes | None = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
    name: str | None = None,
) -> Tensor:
    """When `training`, zeroes each element with probability `p`.

    The expected value is kept by dividing by `1 - p` in training (`upscale_in_train`), or by
    multiplying by it otherwise (`downscale_in_infer`). With `axis`, the draw varies along those
    axes only.
    """
    if mode not in ("upscale_in_train", "downscale_in_infer"):
        raise ValueError(
            f"dropout: mode must be upscale_in_train or downscale_in_infer, got {mode!r}"
        )
    constant = type(p) in (int, float)
    if constant and not 0 <= p <= 1:
        raise ValueError(f"dropout: p must be between 0 and 1, got {p}")
    upscale = mode == "upscale_in_train"
    if (constant and p == 0) or (upscale and not training):
        return x
    out = _ops.dropout(x, p, axis, upscale) if training else x * (1 - p)
    return _ops.copy_(x, out) if inplace else out
