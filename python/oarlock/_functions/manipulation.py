"""Copies, views and choices, where the kind of an argument decides which op runs."""

from typing import Literal, overload

from oarlock import _ops
from oarlock._dtype import DTypeLike, as_dtype
from oarlock._keywords import also_named
from oarlock._op_types import Operand
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor
from oarlock._tensor.options import into

__all__ = [
    "assign",
    "nonzero",
    "where",
]
__pure__ = True

# Stored pickles look for these here.
meshgrid, repeat_interleave, split = _ops.meshgrid, _ops.repeat_interleave, _ops.split_equally


def assign(x: TensorData, output: Tensor | None = None) -> Tensor:
    """A copy of `x`, which is written to `output` if that is given."""
    if output is None:
        return _ops.assign(x) if isinstance(x, Tensor) else to_tensor(x)
    source = x if isinstance(x, Tensor) else to_tensor(x, output.dtype, output.place)
    if getattr(output, "_takes_any_shape", False):  # It is from `Layer.create_tensor`.
        return _ops.rebind_(output, _ops.assign(astype(source, output.dtype)))
    # A parameter that is being trained stays a leaf. Converted code does not know which are.
    if hasattr(type(output), "trainable") and output.stop_gradient is False:
        _ops.copy_(output.detach(), source.detach())
        return output
    return _ops.copy_(output, source)


def copy_(x: Tensor, src: Tensor, blocking: bool = True, *, name: str | None = None) -> Tensor:
    """Overwrites `x` with `src`, which is broadcast and converted to fit.

    `blocking` changes nothing: whatever reads `x` next sees the copy.
    """
    return _ops.copy_(x, src)


def astype(x: Tensor, dtype: DTypeLike) -> Tensor:
    """`x` converted to `dtype`; itself if it has that dtype."""
    wanted = as_dtype(dtype)
    return x if wanted is x.dtype else _ops.cast(x, wanted)


def zero_(x: Tensor) -> Tensor:
    """Sets every element to 0."""
    return _ops.fill_(x, 0)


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
