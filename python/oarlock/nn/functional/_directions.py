"""Vectors without their lengths. To an op None means the default, and here it means every axis."""

from oarlock import _ops
from oarlock._op_types import Ints, Number
from oarlock._tensor import Tensor

__pure__ = True


def normalize(
    x: Tensor,
    p: Number = 2,
    axis: Ints | None = 1,
    epsilon: Number = 1e-12,
    name: str | None = None,
) -> Tensor:
    """`x` divided by its `p`-norm along `axis`, or by `epsilon` where that is larger."""
    return _ops.normalize(x, p, () if axis is None else axis, epsilon)


def cosine_similarity(x1: Tensor, x2: Tensor, axis: Ints | None = 1, eps: Number = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `axis`. Norms are at least `eps`."""
    return _ops.cosine_similarity(x1, x2, () if axis is None else axis, eps)
