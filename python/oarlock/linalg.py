"""Linear algebra on the matrices in the last two axes of a tensor, by LAPACK."""

import typing as _typing

from oarlock._functions.matrices import lu, matrix_rank, qr
from oarlock._functions.norms import cond, matrix_norm, norm, vector_norm
from oarlock._ops import (
    cholesky,
    cholesky_inverse,
    cholesky_solve,
    corrcoef,
    cov,
    cross,
    det,
    diagonal,
    eigh,
    eigvalsh,
    householder_product,
    lstsq,
    lu_solve,
    lu_unpack,
    matmul,
    matrix_exp,
    matrix_power,
    matrix_transpose,
    multi_dot,
    ormqr,
    pca_lowrank,
    pinv,
    slogdet,
    solve,
    svd,
    svd_lowrank,
    svdvals,
    triangular_solve,
    vecdot,
)
from oarlock._ops import inverse as inv

__all__ = [
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "cond",
    "corrcoef",
    "cov",
    "cross",
    "det",
    "diagonal",
    "eigh",
    "eigvalsh",
    "householder_product",
    "inv",
    "lstsq",
    "lu",
    "lu_solve",
    "lu_unpack",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "ormqr",
    "pca_lowrank",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svd_lowrank",
    "svdvals",
    "triangular_solve",
    "vecdot",
    "vector_norm",
]

if not _typing.TYPE_CHECKING:  # Type checkers would take every name to exist.

    def __getattr__(name: str) -> _typing.NoReturn:
        if name in ("eig", "eigvals"):
            raise AttributeError(
                f"{__name__}.{name} is not supported. There are no complex dtypes. "
                "Use eigh for a symmetric matrix, or else numpy.linalg"
            )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
