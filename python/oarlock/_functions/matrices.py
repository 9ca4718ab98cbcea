"""Functions of matrices whose arguments are of several kinds, or decide how much they return."""

from typing import Literal, overload

from oarlock import _ops
from oarlock._tensor import Tensor

__pure__ = True


@overload
def qr(
    x: Tensor, mode: Literal["reduced", "complete"] = "reduced", name: str | None = None
) -> tuple[Tensor, Tensor]: ...
@overload
def qr(x: Tensor, mode: Literal["r"], name: str | None = None) -> Tensor: ...
def qr(x: Tensor, mode: str = "reduced", name: str | None = None) -> Tensor | tuple[Tensor, Tensor]:
    """Q with orthonormal columns and an upper triangular R, whose product is `x`.

    For the `mode` "complete" Q is square, and for "r" only R is returned.
    """
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f'qr: mode must be "reduced", "complete" or "r", got {mode!r}')
    q, r = _ops.qr(x, mode == "complete")
    return r if mode == "r" else (q, r)


@overload
def lu(
    x: Tensor, pivot: bool = True, get_infos: Literal[False] = False, name: str | None = None
) -> tuple[Tensor, Tensor]: ...
@overload
def lu(
    x: Tensor, pivot: bool, get_infos: Literal[True], name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]: ...
@overload
def lu(
    x: Tensor, pivot: bool = True, *, get_infos: Literal[True], name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]: ...
def lu(
    x: Tensor, pivot: bool = True, get_infos: bool = False, name: str | None = None
) -> tuple[Tensor, ...]:
    """L and U in one matrix, and the row that each step swapped in, for `lu_unpack` or `lu_solve`.

    `get_infos` adds the first step whose pivot was 0, or else 0. Rows and steps count from 1.
    """
    if not pivot:
        raise NotImplementedError("lu: LAPACK always swaps rows, so pivot must be true")
    factors, pivots, infos = _ops.lu(x)
    return (factors, pivots, infos) if get_infos else (factors, pivots)


def matrix_rank(
    x: Tensor,
    tol: float | Tensor | None = None,
    hermitian: bool = False,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """How many singular values exceed `tol`, or else both `atol` and `rtol` times the largest.

    `rtol` defaults to the dtype's epsilon times the longer side, or to 0 beside a positive `atol`.
    With `hermitian`, `x` is symmetric and only its lower triangle is read.
    """
    if tol is not None:
        if atol is not None or rtol is not None:
            raise ValueError("matrix_rank: give tol, or atol and rtol, but not both")
        atol, rtol = tol, 0.0

    def as_tensor(limit: float | Tensor) -> Tensor:
        return limit if isinstance(limit, Tensor) else _ops.full([], limit, "float64", x.place)

    relative = None if rtol is None else as_tensor(rtol)
    return _ops.matrix_rank(x, as_tensor(0.0 if atol is None else atol), relative, hermitian)


def multi_dot(x: Tensor, name: str | None = None) -> Tensor:
    """`linalg.multi_dot` of the slices along the first axis."""
    return _ops.multi_dot(_ops.unbind(x))
