"""Numeric functions with an argument that may be of two kinds."""

from collections.abc import Iterable

from oarlock import _ops
from oarlock._tensor import Tensor

__all__ = [
    "add_n",
]
__pure__ = True


def add_n(
    inputs: Tensor | Iterable[Tensor], name: str | None = None, *, out: Tensor | None = None
) -> Tensor:
    """The element-wise sum of tensors of one shape."""
    return _ops.add_n([inputs] if isinstance(inputs, Tensor) else list(inputs), out=out)
