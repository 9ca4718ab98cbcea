"""Copies, views and indexed writes, where Paddle's signature is not that of an op."""

import builtins
from collections.abc import Sequence
from typing import Literal, overload

from oarlock import _ops
from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._op_types import Int, Ints, Operand
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor
from oarlock._tensor.indexing import getitem

__all__ = [
    "assign",
    "broadcast_to",
    "clone",
    "expand_as",
    "index_add",
    "index_add_",
    "index_put",
    "index_put_",
    "moveaxis",
    "nonzero",
    "numel",
    "repeat_interleave",
    "scatter_nd",
    "slice",
    "split",
    "strided_slice",
    "swapaxes",
    "t",
    "unstack",
    "where",
]


def _axis(function: str, axis: int, x: Tensor) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise IndexError(f"{function}: axis {axis} is out of range for the shape {x.shape}")
    return axis % x.ndim


def _distinct_axes(function: str, axes: int | Sequence[int], x: Tensor) -> list[int]:
    found = [_axis(function, axis, x) for axis in (axes if isinstance(axes, Sequence) else [axes])]
    if len(set(found)) < len(found):
        raise ValueError(f"{function}: an axis is named twice in {axes}")
    return found


def assign(x: TensorData, output: Tensor | None = None) -> Tensor:
    """A copy of `x`, which is written to `output` if that is given."""
    if output is None:
        return _ops.assign(x) if isinstance(x, Tensor) else to_tensor(x)
    source = x if isinstance(x, Tensor) else to_tensor(x, output.dtype, output.place)
    return _ops.copy_(output, source)


def clone(x: Tensor, name: str | None = None) -> Tensor:
    """A contiguous copy of `x`, through which gradients flow."""
    return _ops.assign(x)


def astype(x: Tensor, dtype: DTypeLike) -> Tensor:
    """`x` converted to `dtype`; itself if it has that dtype."""
    return x if as_dtype(dtype) is x.dtype else _ops.cast(x, dtype)


def zero_(x: Tensor) -> Tensor:
    """Sets every element to 0."""
    return _ops.fill_(x, 0)


def numel(x: Tensor, name: str | None = None) -> Tensor:
    """The number of elements, as a 0-d int64 tensor. `x.size` is the plain number."""
    return _ops.full([], x.size, DType.int64, x.place)


def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix, as a view. Vectors and 0-d tensors stay as they are."""
    if input.ndim > 2:
        raise ValueError(f"t: expected at most 2 axes, got the shape {input.shape}; use transpose")
    return _ops.transpose(input, [1, 0] if input.ndim == 2 else [0] * input.ndim)


def swapaxes(x: Tensor, axis1: int, axis2: int, name: str | None = None) -> Tensor:
    """A view of `x` with two axes exchanged."""
    first, second = _axis("swapaxes", axis1, x), _axis("swapaxes", axis2, x)
    perm = list(range(x.ndim))
    perm[first], perm[second] = second, first
    return _ops.transpose(x, perm)


def moveaxis(
    x: Tensor,
    source: int | Sequence[int],
    destination: int | Sequence[int],
    name: str | None = None,
) -> Tensor:
    """A view of `x` with the `source` axes at `destination`, and the others in their order."""
    sources = _distinct_axes("moveaxis", source, x)
    destinations = _distinct_axes("moveaxis", destination, x)
    if len(sources) != len(destinations):
        raise ValueError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    perm = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(destinations, sources, strict=True)):
        perm.insert(place, axis)
    return _ops.transpose(x, perm)


def broadcast_to(x: Tensor, shape: Ints, name: str | None = None) -> Tensor:
    """A view of `x` broadcast to `shape`, as `expand` gives."""
    return _ops.expand(x, shape)


def expand_as(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """A view of `x` broadcast to the shape of `y`."""
    return _ops.expand(x, y.shape)


def split(
    x: Tensor, num_or_sections: int | Sequence[Int], axis: Int = 0, name: str | None = None
) -> list[Tensor]:
    """Views of `x` along `axis`: so many equal parts, or parts of given sizes (one may be -1)."""
    if isinstance(num_or_sections, Sequence):
        return _ops.split(x, num_or_sections, axis)
    return _ops.chunk(x, num_or_sections, axis)


def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """As `unbind`. If `num` is given, it must be the size of the axis."""
    parts = _ops.unbind(x, axis)
    if num is not None and num != len(parts):
        raise ValueError(f"unstack: num is {num}, but axis {axis} has the size {len(parts)}")
    return parts


def _sliced(
    function: str, x: Tensor, axes: Sequence[int], *bounds: Sequence[Int] | Tensor
) -> Tensor:
    if any(len(bound) != len(axes) for bound in bounds):
        raise ValueError(
            f"{function}: expected one of each bound for the axes {axes}, got {bounds}"
        )
    key = [builtins.slice(None)] * x.ndim
    for place, axis in enumerate(_distinct_axes(function, axes, x)):
        key[axis] = builtins.slice(*(bound[place] for bound in bounds))
    return getitem(x, tuple(key))


def slice(
    input: Tensor,
    axes: Sequence[int],
    starts: Sequence[Int] | Tensor,
    ends: Sequence[Int] | Tensor,
) -> Tensor:
    """The view that takes `starts[i]:ends[i]` of each axis `axes[i]`."""
    return _sliced("slice", input, axes, starts, ends)


def strided_slice(
    x: Tensor,
    axes: Sequence[int],
    starts: Sequence[Int] | Tensor,
    ends: Sequence[Int] | Tensor,
    strides: Sequence[Int] | Tensor,
    name: str | None = None,
) -> Tensor:
    """Takes `starts[i]:ends[i]:strides[i]` of each axis `axes[i]`."""
    return _sliced("strided_slice", x, axes, starts, ends, strides)


def repeat_interleave(
    x: Tensor, repeats: Int, axis: int | None = None, name: str | None = None
) -> Tensor:
    """Repeats each slice along `axis`, or each element of the flattened `x`, next to itself.

    `repeats` is one count for all, or a vector with a count for each.
    """
    if axis is None:
        x, axis = _ops.flatten(x), 0
    axis = _axis("repeat_interleave", axis, x)
    if isinstance(repeats, Tensor):
        return _ops.index_select(x, _ops.repeat_indices(_ops.expand(repeats, x.shape[axis])), axis)
    tiled = _ops.tile(_ops.unsqueeze(x, axis + 1), [repeats] + [1] * (x.ndim - axis - 1))
    return _ops.flatten(tiled, axis, axis + 1)


@overload
def nonzero(x: Tensor, as_tuple: Literal[False] = False) -> Tensor: ...
@overload
def nonzero(x: Tensor, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
def nonzero(x: Tensor, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The int64 coordinates of the non-zero elements: a row for each, or a vector for each axis."""
    rows = _ops.nonzero(x)
    return tuple(_ops.unbind(rows, 1)) if as_tuple else rows


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, x: Operand, y: Operand, name: str | None = None) -> Tensor: ...
def where(
    condition: Tensor, x: Operand | None = None, y: Operand | None = None, name: str | None = None
) -> Tensor | tuple[Tensor, ...]:
    """`x` where `condition` is true and `y` elsewhere; with neither, where it is true."""
    if x is not None and y is not None:
        return _ops.where(condition, x, y)
    if x is not None or y is not None:
        raise ValueError("where: give both x and y, or neither")
    return nonzero(condition, as_tuple=True)


def _leading_axes(indices: Sequence[Tensor]) -> list[int]:
    axes = [0]
    for index in indices:
        is_mask = isinstance(index, Tensor) and index.dtype is DType.bool
        axes.append(axes[-1] + (index.ndim if is_mask else 1))
    return axes[:-1]


def index_put(
    x: Tensor,
    indices: Sequence[Tensor],
    value: Operand,
    accumulate: bool = False,
    name: str | None = None,
) -> Tensor:
    """A copy of `x` after `x[indices] = value`. With `accumulate`, every value is added."""
    return _ops.index_put(x, indices, value, _leading_axes(indices), 0, accumulate)


def index_put_(
    x: Tensor,
    indices: Sequence[Tensor],
    value: Operand,
    accumulate: bool = False,
    name: str | None = None,
) -> Tensor:
    """`index_put`, in place."""
    return _ops.index_put_(x, indices, value, _leading_axes(indices), 0, accumulate)


def index_add(
    x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: float = 1, name: str | None = None
) -> Tensor:
    """A copy of `x` with `alpha * value` added to the slices along `axis` that `index` names."""
    scaled = value if type(alpha) is int and alpha == 1 else value * alpha
    return _ops.index_put(x, [index], scaled, axis, _axis("index_add", axis, x), True)


def index_add_(
    x: Tensor, index: Tensor, axis: int, value: Tensor, alpha: float = 1, name: str | None = None
) -> Tensor:
    """`index_add`, in place."""
    scaled = value if type(alpha) is int and alpha == 1 else value * alpha
    return _ops.index_put_(x, [index], scaled, axis, _axis("index_add_", axis, x), True)


def scatter_nd(index: Tensor, updates: Tensor, shape: Ints, name: str | None = None) -> Tensor:
    """Zeros of `shape`, with `updates` added at the coordinates along the last axis of `index`."""
    return _ops.scatter_nd_add(_ops.full(shape, 0, updates.dtype, updates.place), index, updates)
