"""Tensors made from sizes and numbers, where Paddle's signature is not that of an op."""

from collections.abc import Sequence

from oarlock import _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike
from oarlock._op_types import Ints, Number
from oarlock._tensor import Tensor

__all__ = [
    "arange",
    "diag",
    "empty",
    "empty_like",
    "meshgrid",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


def zeros(
    shape: Ints,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """A tensor of zeros, float32 by default."""
    return _ops.full(shape, 0.0, dtype, device)


def ones(
    shape: Ints,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """A tensor of ones, float32 by default."""
    return _ops.full(shape, 1.0, dtype, device)


def empty(
    shape: Ints,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """A tensor that is meant to be overwritten, float32 by default. Do not rely on its values."""
    return _ops.full(shape, 0.0, dtype, device)


def zeros_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Zeros with the shape, device and, by default, dtype of `x`."""
    return _ops.full_like(x, 0, dtype)


def ones_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Ones with the shape, device and, by default, dtype of `x`."""
    return _ops.full_like(x, 1, dtype)


def empty_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """As `empty`, with the shape, device and, by default, dtype of `x`."""
    return _ops.full_like(x, 0, dtype)


def arange(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """The numbers from `start` up to but not including `end`; `arange(n)` starts at 0.

    The default dtype is int64 if all the arguments are integers, and otherwise float32.
    """
    if end is None:
        start, end = 0, start
    return _ops.arange(start, end, step, dtype, device)


def diag(x: Tensor, offset: int = 0, padding_value: Number = 0, name: str | None = None) -> Tensor:
    """A matrix with the vector `x` on a diagonal, or a copy of a diagonal of the matrix `x`."""
    if x.ndim == 2:
        return _ops.assign(_ops.diagonal(x, offset))
    if x.ndim != 1:
        raise ValueError(f"diag: x must be 1-d or 2-d, got the shape {x.shape}")
    size = x.shape[0] + abs(offset)
    steps = _ops.arange(0, x.shape[0], 1, DType.int64, x.place)
    places = [steps + max(-offset, 0), steps + max(offset, 0)]
    return _ops.index_put(
        _ops.full([size, size], padding_value, x.dtype, x.place), places, x, [0, 1]
    )


def meshgrid(*args: Tensor | Sequence[Tensor], name: str | None = None) -> list[Tensor]:
    """For vectors of sizes n1, n2, ..., each repeated to the shape [n1, n2, ...]."""
    vectors = [each for arg in args for each in ([arg] if isinstance(arg, Tensor) else arg)]
    for vector in vectors:
        if vector.ndim > 1:
            raise ValueError(f"meshgrid: expected vectors, got the shape {vector.shape}")
    shape = [vector.size for vector in vectors]
    columns = (
        _ops.reshape(vector, [-1] + [1] * (len(vectors) - axis - 1))
        for axis, vector in enumerate(vectors)
    )
    return [_ops.assign(_ops.expand(column, shape)) for column in columns]
