"""Statistics whose arguments decide how many tensors they return."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from oarlock import _ops
from oarlock._dtype import DTypeLike
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock._tensor.options import into

__all__ = [
    "median",
    "nanmedian",
    "unique",
    "unique_consecutive",
]
__pure__ = True

_Pair: TypeAlias = tuple[Tensor, Tensor]
_No: TypeAlias = Literal[False]

_TORCH_NAMES = {"input": "x", "dim": "axis"}


@overload
def median(
    x: Tensor,
    axis: int | None = None,
    keepdim: bool = False,
    mode: Literal["avg"] = "avg",
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def median(
    x: Tensor,
    axis: None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def median(
    x: Tensor,
    axis: int,
    keepdim: bool,
    mode: Literal["min"],
    name: str | None = None,
    *,
    out: _Pair | None = None,
) -> _Pair: ...
@overload
def median(
    x: Tensor,
    axis: int,
    keepdim: bool = False,
    *,
    mode: Literal["min"],
    name: str | None = None,
    out: _Pair | None = None,
) -> _Pair: ...
@overload
def median(x: Tensor, *, dim: int, keepdim: bool = False, out: _Pair | None = None) -> _Pair: ...
@also_named(_TORCH_NAMES, then={"mode": "min"})  # type: ignore[misc]
def median(
    x: Tensor,
    axis: int | None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
    *,
    out: Tensor | _Pair | None = None,
) -> Tensor | _Pair:
    """The middle element, or NaN if one is NaN. Of two, `mode` takes the "avg" or the "min".

    With "min" and an axis, the indices are returned too. That is the default in a call with
    PyTorch's keywords, `input` or `dim`.
    """
    values, indices = _ops.median(x, axis, keepdim, mode)
    return into(out, (values, indices) if mode == "min" and axis is not None else values, "median")


@overload
def nanmedian(
    x: Tensor,
    axis: int | Sequence[int] | None = None,
    keepdim: bool = False,
    mode: Literal["avg"] = "avg",
    name: str | None = None,
) -> Tensor: ...
@overload
def nanmedian(
    x: Tensor,
    axis: Sequence[int] | None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
) -> Tensor: ...
@overload
def nanmedian(
    x: Tensor, axis: int, keepdim: bool, mode: Literal["min"], name: str | None = None
) -> _Pair: ...
@overload
def nanmedian(
    x: Tensor, axis: int, keepdim: bool = False, *, mode: Literal["min"], name: str | None = None
) -> _Pair: ...
def nanmedian(
    x: Tensor,
    axis: int | Sequence[int] | None = None,
    keepdim: bool = False,
    mode: str = "avg",
    name: str | None = None,
) -> Tensor | _Pair:
    """The `median` of the elements that are not NaN. A list of axes gives no indices."""
    values, indices = _ops.median(x, axis, keepdim, mode, skip_nan=True)
    has_one_axis = axis is not None and not isinstance(axis, Sequence)
    return (values, indices) if mode == "min" and has_one_axis else values


@overload
def unique(
    x: Tensor,
    return_index: _No = False,
    return_inverse: _No = False,
    return_counts: _No = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> Tensor: ...
@overload
def unique(
    x: Tensor,
    return_index: Literal[True],
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unique(
    x: Tensor,
    *,
    return_index: bool = False,
    return_inverse: Literal[True],
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unique(
    x: Tensor,
    *,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: Literal[True],
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> Tensor | tuple[Tensor, ...]: ...
def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    sorted: bool = True,
    name: str | None = None,
) -> Tensor | tuple[Tensor, ...]:
    """The distinct elements, or slices along `axis`. They are in order, whatever `sorted` says.

    The flags add vectors of `dtype`: where each first occurs, which of them each element of `x`
    is, and how often each occurs. Each NaN is distinct.
    """
    values, indices, inverse, counts = _ops.unique(x, axis, dtype)
    extras = [indices] * return_index + [inverse] * return_inverse + [counts] * return_counts
    return (values, *extras) if extras else values


@overload
def unique_consecutive(
    x: Tensor,
    return_inverse: _No = False,
    return_counts: _No = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor: ...
@overload
def unique_consecutive(
    x: Tensor,
    return_inverse: Literal[True],
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unique_consecutive(
    x: Tensor,
    *,
    return_inverse: bool = False,
    return_counts: Literal[True],
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor | tuple[Tensor, ...]: ...
@overload
def unique_consecutive(x: Tensor, *, dim: int | None) -> Tensor: ...
@overload
def unique_consecutive(
    x: Tensor, return_inverse: bool = False, return_counts: bool = False, *, dim: int | None
) -> Tensor | tuple[Tensor, ...]: ...
@also_named(_TORCH_NAMES)  # type: ignore[misc]
def unique_consecutive(
    x: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    dtype: DTypeLike = "int64",
    name: str | None = None,
) -> Tensor | tuple[Tensor, ...]:
    """`x` with one element for each run of equal ones. The other arguments are as in `unique`."""
    values, _, inverse, counts = _ops.unique(x, axis, dtype, consecutive=True)
    extras = [inverse] * return_inverse + [counts] * return_counts
    return (values, *extras) if extras else values
