"""Factorizations, solvers and functions of matrices."""

import functools

import numpy as np

from oarlock import _ops
from tests.ops import case as table_format
from tests.ops.case import data, fixed, positive

# Errors grow with the condition number.
case = functools.partial(table_format.case, tolerance=10)

TALL, WIDE, SQUARE = data(2, 4, 3), data(2, 4), data(2, 3, 3) + 4 * np.eye(3)[[1, 2, 0]]
MATRICES = [TALL, WIDE, SQUARE]
EMPTY = [data(0, 3, 3), data(2, 0, 3), data(3, 0)]
SYMMETRIC = SQUARE.mT @ SQUARE / 8 + np.diag([0.0, 1, 3])
TRIANGLES = data(2, 3, 3, seed=1) + 4 * np.eye(3)
SIDES = data(2, 3, 2)
PIVOTS = np.array([[3, 3, 3], [2, 2, 3]], "int32")


def of_symmetric(op):
    """Its gradient is for changes that keep the matrix symmetric."""
    return lambda x, *rest, **named: op((x + x.mT) / 2, *rest, **named)


def unsigned(op, *vectors):
    """Squares the outputs at these positions, whose columns or rows may each be negated."""
    return lambda *args: [y * y if i in vectors else y for i, y in enumerate(op(*args))]


def lu(x):
    count = min(x.shape[-2:])
    factors, pivots = x.copy(), np.zeros((*x.shape[:-2], count), "int32")
    for batch in np.ndindex(x.shape[:-2]):
        a = factors[batch]
        for i in range(count):
            best = i + np.argmax(abs(a[i:, i]))
            pivots[batch][i] = best + 1
            a[[i, best]] = a[[best, i]]
            a[i + 1 :, i] /= a[i, i]
            a[i + 1 :, i + 1 :] -= np.outer(a[i + 1 :, i], a[i, i + 1 :])
    return factors, pivots, np.zeros(x.shape[:-2], "int32")


def pivoted_rows(pivots, rows):
    orders = np.tile(np.arange(rows), (*pivots.shape[:-1], 1))
    for *batch, i in np.ndindex(pivots.shape):
        order, other = orders[*batch], pivots[*batch, i] - 1
        order[[i, other]] = order[[other, i]]
    return orders


def lu_unpack(x, pivots):
    rows, count = x.shape[-2], pivots.shape[-1]
    lower = np.tril(x[..., :count], -1) + np.eye(rows, count)
    return np.eye(rows)[pivoted_rows(pivots, rows)].mT, lower, np.triu(x[..., :count, :])


def lu_solve(b, factors, pivots, trans="N"):
    x = functools.reduce(np.matmul, lu_unpack(factors, pivots))
    return np.linalg.solve(x if trans == "N" else x.mT, b)


def triangular_solve(x, y, upper=True, transpose=False, unitriangular=False):
    triangle = np.triu(x) if upper else np.tril(x)
    if unitriangular:
        triangle = np.where(np.eye(x.shape[-1]), 1, triangle)
    return np.linalg.solve(triangle.mT if transpose else triangle, y)


def from_factor(factor, upper=False):
    lower = np.tril(factor.mT if upper else factor)
    return lower @ lower.mT


def least_squares(x, y, rcond=1e-6):
    rank = np.linalg.matrix_rank(x, rtol=rcond).astype("int32")
    return np.linalg.pinv(x, rcond) @ y, rank, np.linalg.svdvals(x)


def lstsq(x, y, driver="gelsy"):
    solution, rank, values = least_squares(x, y)
    none = np.zeros(0)
    residuals = ((x @ solution - y) ** 2).sum(-2) if x.shape[-2] > x.shape[-1] else none
    return {
        "gels": (solution, residuals, none.astype("int64"), none),
        "gelsy": (solution, none, rank, none),
        "gelsd": (solution, residuals, rank, values),
    }[driver]


def reflections(x, tau):
    rows = x.shape[-2]
    product = np.broadcast_to(np.eye(rows), (*x.shape[:-2], rows, rows))
    for i in range(tau.shape[-1]):
        v = (np.tril(x, -1) + np.eye(*x.shape[-2:]))[..., i, None]
        product = product @ (np.eye(rows) - tau[..., i, None, None] * v @ v.mT)
    return product[..., : x.shape[-1]]


def matrix_exp(x):
    values, vectors = np.linalg.eig(x)
    return (vectors * np.exp(values)[..., None, :] @ np.linalg.inv(vectors)).real


def matrix_norm(x, p, axis=(-2, -1), keepdim=False, nuclear=False):
    return np.linalg.norm(x, "nuc" if nuclear else p, tuple(axis), keepdim)


def cov(x, rowvar=True, ddof=True, fweights=None, aweights=None):
    return np.cov(x, rowvar=rowvar, ddof=int(ddof), fweights=fweights, aweights=aweights)


def rebuilt(op):
    """With the full rank, the random subspace does not matter."""

    def call(*args, **named):
        u, s, v = op(*args, **named)
        return u * s[..., None, :] @ v.mT, s

    return call


def with_values(x):
    return x, np.linalg.svdvals(x)


FACTORIZATIONS = [
    *(case("lu", lu, x) for x in MATRICES + EMPTY),
    case("pivoted_rows", pivoted_rows, PIVOTS, 4),
    *(case("qr", lambda x: tuple(np.linalg.qr(x)), x) for x in MATRICES + EMPTY),
    *(case("qr", lambda x, _: tuple(np.linalg.qr(x, "complete")), x, True) for x in (TALL, WIDE)),
    case("qr", lambda x, _: (np.eye(3), x), data(3, 0), True),
    case("svd", lambda x: tuple(np.linalg.svd(x, False)), data(3, 1)),
    *(
        case("svd", unsigned(np.linalg.svd, 0, 2), x, full, call=unsigned(_ops.svd, 0, 2))
        for x, full in [*((x, False) for x in MATRICES + EMPTY), (TALL, True), (TALL.mT, True)]
    ),
    *(case("svdvals", np.linalg.svdvals, x) for x in MATRICES + EMPTY),
    *(
        case(name, reference, SYMMETRIC, choice, call=of_symmetric(op))
        for name, op, reference, choices in [
            ("cholesky", _ops.cholesky, lambda x, u: np.linalg.cholesky(x, upper=u), (False, True)),
            ("eigh", unsigned(_ops.eigh, 1), unsigned(np.linalg.eigh, 1), "LU"),
            ("eigvalsh", _ops.eigvalsh, np.linalg.eigvalsh, "LU"),
        ]
        for choice in choices
    ),
    case("cholesky", np.linalg.cholesky, SYMMETRIC, order=0),
    case("cholesky", np.linalg.cholesky, data(2, 0, 0)),
    case("eigh", lambda x: tuple(np.linalg.eigh(x)), np.diag([3.0, 1, 2]), order=0),
    case("eigh", lambda x: tuple(np.linalg.eigh(x)), data(2, 0, 0)),
    *(case("eigvalsh", np.linalg.eigvalsh, SQUARE, uplo, order=0) for uplo in "LU"),
    case("lu_unpack", lu_unpack, TALL, PIVOTS),
    case("lu_unpack", lu_unpack, WIDE, np.array([2, 2], "int32")),
]

SOLVERS = [
    case("triangular_solve", triangular_solve, TRIANGLES, SIDES),
    case("triangular_solve", triangular_solve, TRIANGLES[0], SIDES, upper=False, transpose=True),
    case("triangular_solve", triangular_solve, TRIANGLES, SIDES[0], unitriangular=True),
    case("triangular_solve", triangular_solve, TRIANGLES[:, None], SIDES, transpose=True),
    case("triangular_solve", triangular_solve, TRIANGLES, data(3, 0)),
    case("lu_solve", lu_solve, SIDES, TRIANGLES, PIVOTS),
    case("lu_solve", lu_solve, SIDES[0], TRIANGLES[0], PIVOTS, "T"),
    case("solve_matrices", np.linalg.solve, SQUARE[0], SIDES),
    case("solve", np.linalg.solve, SQUARE, SIDES),
    case("solve", np.linalg.solve, SQUARE, data(3)),
    case("solve", np.linalg.solve, SQUARE, SIDES[0]),
    case("solve", np.linalg.solve, data(0, 0), data(0, 2)),
    case("solve", lambda x, y: np.linalg.solve(x, y[..., None])[..., 0], SQUARE, data(2, 3)),
    case("solve", lambda x, y, left: y @ np.linalg.inv(x), SQUARE, data(2, 3), left=False),
    *(
        case(op, reference, x)
        for x in (SQUARE, SQUARE[0], data(2, 0, 0), data(0, 3, 3))
        for op, reference in [
            ("inverse", np.linalg.inv),
            ("det", np.linalg.det),
            ("slogdet", lambda x: np.stack(np.linalg.slogdet(x))),
        ]
    ),
    *(
        each
        for upper in (False, True)
        for each in [
            case(
                "cholesky_solve",
                lambda x, y, upper: np.linalg.solve(from_factor(y, upper), x),
                SIDES,
                TRIANGLES,
                upper,
            ),
            case(
                "cholesky_inverse",
                lambda x, upper: np.linalg.inv(from_factor(x, upper)),
                TRIANGLES[0],
                upper,
            ),
        ]
    ),
    *(case("pinv", np.linalg.pinv, x) for x in [*MATRICES, *EMPTY, np.eye(3, 2)]),
    case("pinv", np.linalg.pinv, np.outer([1.0, 2, 3], [2, 1]), 1e-3, order=0),
    case("pinv", np.linalg.pinv, SYMMETRIC, hermitian=True, call=of_symmetric(_ops.pinv)),
    case("least_squares", least_squares, TALL[0], data(2, 4, 2), 1e-6),
    case("least_squares", least_squares, np.ones((3, 2)), data(3, 1), 1e-3, order=0),
    case("lstsq", lstsq, TALL, data(2, 4, 2)),
    case("lstsq", lstsq, np.eye(3, 2), data(3, 2)),
    case("lstsq", lstsq, TALL, data(2, 4, 2), driver="gels"),
    *(case("lstsq", lstsq, x, data(len(x), 2), driver="gelsd") for x in (TALL[0], WIDE)),
    *(
        case(
            "matrix_rank",
            lambda x, atol, _, hermitian: np.linalg.matrix_rank(x, atol, hermitian),
            SQUARE,
            fixed([4, 0.1]),
            None,
            hermitian,
            order=0,
        )
        for hermitian in (False, True)
    ),
]

TAU = positive(2, 3)
FUNCTIONS = [
    *(case("matrix_norm", matrix_norm, TALL, p) for p in (1, -1, 2, -2, np.inf, -np.inf)),
    case("matrix_norm", matrix_norm, TALL, 1, [2, 0], True),
    case("matrix_norm", matrix_norm, TALL, 2, [0, 1], nuclear=True),
    *(case("matrix_power", np.linalg.matrix_power, SQUARE / 4, n) for n in (5, 0, 1, -2)),
    case("matrix_exp", matrix_exp, SQUARE * [[[0.1]], [[0.5]]]),
    case("matrix_exp", np.exp, data()),
    case("matrix_exp", np.exp, data(0, 3, 3)),
    case("multi_dot", np.linalg.multi_dot, [data(5, 2), data(2, 4), data(4, 3), data(3, 1)]),
    case("multi_dot", np.linalg.multi_dot, [data(2), data(2, 4), data(4)]),
    case("householder_product", reflections, TALL, TAU),
    case("householder_product", reflections, TALL[0], np.array([0.0, 1.5])),
    case("ormqr", lambda x, tau, y: reflections(x, tau) @ y, TALL, TAU, SIDES),
    case("ormqr", lambda x, tau, y, *_: y @ reflections(x, tau).mT, SQUARE, TAU, TALL, False, True),
    case("svd_lowrank", with_values, TALL, call=rebuilt(_ops.svd_lowrank), tolerance=100),
    case(
        "svd_lowrank",
        lambda x, q, niter, shift: with_values(x - shift),
        *(WIDE, 2, 1, data(4)),
        call=rebuilt(_ops.svd_lowrank),
        tolerance=100,
    ),
    case(
        "pca_lowrank",
        lambda x: with_values(x - x.mean(0)),
        data(6, 2),
        call=rebuilt(_ops.pca_lowrank),
        tolerance=100,
    ),
    case("cov", cov, WIDE),
    case("cov", cov, data(5), ddof=False),
    case("cov", cov, TALL[0], False, fweights=np.array([1, 0, 3, 2]), aweights=positive(4)),
    case("corrcoef", np.corrcoef, WIDE),
    case("corrcoef", lambda x, _: np.corrcoef(x.T), TALL[0], False),
]

CASES = FACTORIZATIONS + SOLVERS + FUNCTIONS
