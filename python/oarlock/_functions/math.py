"""Numeric functions with an argument that may be of two kinds."""

from collections.abc import Sequence

from oarlock import _ops
from oarlock._tensor import Tensor

__all__ = [
    "add_n",
]
__pure__ = True


def add_n(inputs: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The element-wise sum of tensors of one shape."""
    stacked = _ops.stack([inputs] if isinstance(inputs, Tensor) else list(inputs))
    return _ops.sum(stacked, 0, stacked.dtype)
