"""The same elements, laid out in memory in ways that careless kernels get wrong."""

from __future__ import annotations

from oarlock import _ops
from oarlock._tensor import Tensor

_MARGIN = 256


def strided(tensor: Tensor) -> Tensor:
    """At an offset, with gaps between the elements and the axes in reverse order."""
    backwards = list(reversed(range(tensor.ndim)))
    padded = _ops.stack([_ops.full_like(tensor, 77), tensor], 0)
    stored = _ops.assign(_ops.transpose(padded, [*(axis + 1 for axis in backwards), 0]))
    return _ops.transpose(stored[..., 1], backwards)


def repeated(tensor: Tensor) -> Tensor:
    """The first slice along the first axis, seen again and again through a stride of 0."""
    return _ops.expand(surrounded(tensor[:1], 77), tensor.shape)


def surrounded(tensor: Tensor, value: int) -> Tensor:
    """Contiguous, between margins that hold `value`."""
    margin = _ops.full([_MARGIN], value, tensor.dtype, tensor.place)
    stored = _ops.concat([margin, _ops.flatten(tensor), margin])
    return _ops.reshape(stored[_MARGIN:-_MARGIN], tensor.shape)
