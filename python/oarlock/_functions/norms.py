"""Norms, whose order may be a word or a number."""

import math
from collections.abc import Sequence
from typing import overload

from oarlock import _ops
from oarlock._dtype import DTypeLike
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock._tensor.options import into

__all__ = ["norm"]
__pure__ = True

Axes = int | Sequence[int] | None


@overload
def vector_norm(
    x: Tensor,
    p: float = 2.0,
    axis: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def vector_norm(
    x: Tensor,
    p: float = 2.0,
    *,
    ord: float = 2.0,
    dim: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@also_named({"ord": "p", "dim": "axis"})  # type: ignore[misc]
def vector_norm(
    x: Tensor,
    p: float = 2.0,
    axis: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The p-norm of the elements over some axes, or over all. p may be 0, negative or infinite.

    With `dtype`, `x` is converted first.
    """
    converted = x if dtype is None else _ops.cast(x, dtype)
    return into(out, _ops.norm(converted, p, axis, keepdim), "vector_norm")


def matrix_norm(
    x: Tensor,
    p: float | str = "fro",
    axis: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    name: str | None = None,
) -> Tensor:
    """A norm of the matrices in two axes.

    p is "fro" for the length of all elements, or "nuc" for the sum of the singular values. 1, 2 and
    infinity give the largest column sum, singular value and row sum, and their negatives the least.
    """
    if not isinstance(p, str):
        return _ops.matrix_norm(x, p, axis, keepdim)
    if p not in ("fro", "nuc"):
        raise ValueError(f'matrix_norm: p must be a number, "fro" or "nuc", got {p!r}')
    if not isinstance(axis, Sequence) or len(axis) != 2:
        raise ValueError(f"matrix_norm: {p!r} needs two axes, got {axis}")
    if p == "fro":
        return _ops.norm(x, 2, axis, keepdim)
    return _ops.matrix_norm(x, 2, axis, keepdim, nuclear=True)


@overload
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def norm(
    x: Tensor,
    p: float | str | None = None,
    *,
    ord: float | str | None = None,
    dim: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@also_named({"input": "x", "A": "x", "ord": "p", "dim": "axis"})  # type: ignore[misc]
def norm(
    x: Tensor,
    p: float | str | None = None,
    axis: Axes = None,
    keepdim: bool = False,
    name: str | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """`linalg.matrix_norm` if `p` is given with two axes or is "nuc", else `linalg.vector_norm`.

    With no `p`, or "fro", it is the Euclidean length of the elements over any axes.
    """
    if dtype is not None:
        x = _ops.cast(x, dtype)
    if p is None or p == "fro":
        return into(out, _ops.norm(x, 2, axis, keepdim), "norm")
    axes = list(range(x.ndim)) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    if isinstance(p, str) or (axis is not None and len(axes) == 2):
        return into(out, matrix_norm(x, p, axes, keepdim), "norm")
    return into(out, _ops.norm(x, p, axis, keepdim), "norm")


def cond(x: Tensor, p: float | str | None = None, name: str | None = None) -> Tensor:
    """The condition number in a `matrix_norm`, by default that of p = 2.

    It is infinite for a singular matrix. Only 2 and -2 take one that is not square.
    """
    if p is None or p in (2, -2):
        values = _ops.svdvals(x)
        largest, least = values[..., :1], values[..., -1:]
        return _ops.sum(least / largest if p == -2 else largest / least, -1)
    is_singular = _ops.lu(x.detach())[2] > 0
    identity = _ops.eye(x.shape[-2], x.shape[-1], x.dtype, x.place)
    regular = _ops.where(is_singular[..., None, None], identity, x)
    product = matrix_norm(regular, p) * matrix_norm(_ops.inverse(regular), p)
    return _ops.masked_fill(product, is_singular, math.inf)
