"""Numeric functions with an argument that may be of two kinds."""

from collections.abc import Sequence

from oarlock import _ops
from oarlock._tensor import Tensor

__all__ = [
    "add_n",
    "norm",
]
__pure__ = True

Axes = int | Sequence[int] | None


def add_n(inputs: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The element-wise sum of tensors of one shape."""
    stacked = _ops.stack([inputs] if isinstance(inputs, Tensor) else list(inputs))
    return _ops.sum(stacked, 0, stacked.dtype)


def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """The vector p-norm along one axis or of the flattened tensor, or the Frobenius norm.

    p is a number, which may be 0 or infinite, or "fro". It defaults to 2. Over a pair of axes only
    the Frobenius norm is offered.
    """
    if p is None or p == "fro":
        p = 2
    elif isinstance(p, str):
        raise ValueError(f'norm: p must be a number or "fro", got {p!r}')
    elif isinstance(axis, Sequence) and len(axis) > 1:
        raise NotImplementedError(f'norm: over axes {list(axis)} p must be "fro", got {p}')
    return _ops.norm(x, p, axis, keepdim)
