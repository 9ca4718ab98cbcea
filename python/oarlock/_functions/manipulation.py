"""Copies, views and choices, where the kind of an argument decides which op runs."""

from collections.abc import Sequence
from typing import Literal, overload

from oarlock import _ops
from oarlock._dtype import DTypeLike, as_dtype
from oarlock._keywords import also_named
from oarlock._op_types import Int, Operand
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor
from oarlock._tensor.options import into

__all__ = [
    "assign",
    "meshgrid",
    "nonzero",
    "repeat_interleave",
    "split",
    "where",
]
__pure__ = True


def assign(x: TensorData, output: Tensor | None = None) -> Tensor:
    """A copy of `x`, which is written to `output` if that is given."""
    if output is None:
        return _ops.assign(x) if isinstance(x, Tensor) else to_tensor(x)
    source = x if isinstance(x, Tensor) else to_tensor(x, output.dtype, output.place)
    if getattr(output, "_takes_any_shape", False):  # It is from `Layer.create_tensor`.
        return _ops.rebind_(output, _ops.assign(astype(source, output.dtype)))
    return _ops.copy_(output, source)


def astype(x: Tensor, dtype: DTypeLike) -> Tensor:
    """`x` converted to `dtype`; itself if it has that dtype."""
    return x if as_dtype(dtype) is x.dtype else _ops.cast(x, dtype)


def zero_(x: Tensor) -> Tensor:
    """Sets every element to 0."""
    return _ops.fill_(x, 0)


def split(
    x: Tensor, num_or_sections: int | Sequence[Int], axis: Int = 0, name: str | None = None
) -> list[Tensor]:
    """Views of `x` along `axis`: so many equal parts, or parts of given sizes (one may be -1)."""
    if isinstance(num_or_sections, Sequence):
        return _ops.split(x, num_or_sections, axis)
    return _ops.chunk(x, num_or_sections, axis)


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


@overload
def repeat_interleave(
    x: Tensor,
    repeats: Int,
    axis: int | None = None,
    name: str | None = None,
    *,
    output_size: int | None = None,
) -> Tensor: ...
@overload
def repeat_interleave(
    x: Tensor, repeats: Int, *, dim: int | None, output_size: int | None = None
) -> Tensor: ...
@also_named({"input": "x", "dim": "axis"})  # type: ignore[misc]
def repeat_interleave(
    x: Tensor,
    repeats: Int,
    axis: int | None = None,
    name: str | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Repeats each slice along `axis`, or each element of the flattened `x`, next to itself.

    `repeats` is one count for all, or a vector with a count for each. `output_size`, if given, must
    be the size that the axis gets.
    """
    if axis is None:
        x, axis = _ops.flatten(x), 0
    if not -x.ndim <= axis < x.ndim:
        raise IndexError(f"repeat_interleave: axis {axis} is out of range for the shape {x.shape}")
    axis %= x.ndim
    if isinstance(repeats, Tensor):
        places = _ops.repeat_indices(_ops.expand(repeats, x.shape[axis]))
        result = _ops.index_select(x, places, axis)
    else:
        tiled = _ops.tile(_ops.unsqueeze(x, axis + 1), [repeats] + [1] * (x.ndim - axis - 1))
        result = _ops.flatten(tiled, axis, axis + 1)
    if output_size is None:
        return result
    if result._static_shape[axis] not in (None, output_size):
        size = result.shape[axis]
        raise ValueError(f"repeat_interleave: the axis gets the size {size}, not {output_size}")
    return _ops.split(result, [output_size], axis)[0]  # So that a program checks it too.


@overload
def nonzero(
    x: Tensor, as_tuple: Literal[False] = False, *, out: Tensor | None = None
) -> Tensor: ...
@overload
def nonzero(
    x: Tensor, as_tuple: Literal[True], *, out: Tensor | None = None
) -> tuple[Tensor, ...]: ...
@also_named({"input": "x"})
def nonzero(
    x: Tensor, as_tuple: bool = False, *, out: Tensor | None = None
) -> Tensor | tuple[Tensor, ...]:
    """The int64 coordinates of the non-zero elements: a row for each, or a vector for each axis.

    `out` gets the rows in both cases.
    """
    rows = into(out, _ops.nonzero(x), "nonzero")
    return tuple(_ops.unbind(rows, 1)) if as_tuple else rows


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(
    condition: Tensor,
    x: Operand,
    y: Operand,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def where(
    condition: Tensor, *, input: Operand, other: Operand, out: Tensor | None = None
) -> Tensor: ...
@overload
def where(
    condition: Tensor, x: Operand, *, other: Operand, out: Tensor | None = None
) -> Tensor: ...
def where(
    condition: Tensor,
    x: Operand | None = None,
    y: Operand | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    input: Operand | None = None,
    other: Operand | None = None,
) -> Tensor | tuple[Tensor, ...]:
    """`x` where `condition` is true and `y` elsewhere; with neither, where it is true."""
    if (input is not None and x is not None) or (other is not None and y is not None):
        raise TypeError("where: an argument was given under two names")
    x, y = input if x is None else x, other if y is None else y
    if x is not None and y is not None:
        chosen = _ops.where(condition, x, y)
        return chosen if out is None else into(out, chosen, "where")
    if x is not None or y is not None:
        raise ValueError("where: give both x and y, or neither")
    return nonzero(condition, as_tuple=True, out=out)
