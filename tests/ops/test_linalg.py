"""What the operator table cannot show of `linalg`: hard matrices, refusals and the Python layer."""

import math

import numpy as np
import pytest

import oarlock as ol
from oarlock import linalg
from tests.ops.case import data

INF, NAN = math.inf, math.nan
A, TALL = data(3, 3) + 3 * np.eye(3), data(4, 3)
SINGULAR = [[1.0, 2], [2, 4]]


def T(values, dtype="float64"):
    return ol.to_tensor(np.array(values), dtype)


def assert_close(found, expected, tolerance=1e-10):
    assert found.shape == list(np.shape(expected))
    np.testing.assert_allclose(found.numpy(), expected, tolerance, tolerance)


def gradient(function, values):
    x = T(values)
    x.stop_gradient = False
    return ol.grad(function(x).sum(), x)[0]


@pytest.mark.parametrize("shape", [(150, 90), (90, 150), (40, 9, 7)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_factors_multiply_back(shape, dtype):
    x, tolerance = T(data(*shape), dtype), 1000 * ol.finfo(dtype).eps
    for mode in ("reduced", "complete"):
        q, r = linalg.qr(x, mode)
        assert_close(q @ r, x.numpy(), tolerance)
    assert_close(x.qr("r"), np.linalg.qr(x.numpy(), "r"), tolerance)
    p, lower, upper = linalg.lu_unpack(*linalg.lu(x))
    assert_close(p @ lower @ upper, x.numpy(), tolerance)
    u, s, vh = linalg.svd(x)
    assert_close(u * s[..., None, :] @ vh, x.numpy(), tolerance)
    gram = x @ x.mT / 100 + ol.eye(shape[-2], dtype=dtype)
    values, vectors = linalg.eigh(gram)
    assert_close(vectors * values[..., None, :] @ vectors.mT, gram.numpy(), tolerance)
    root = linalg.cholesky(gram)
    assert_close(root @ root.mT, gram.numpy(), tolerance)


@pytest.mark.parametrize("p", ["fro", "nuc", 1, -1, 2, -2, INF, -INF])
def test_norms_and_condition_numbers(p):
    x = data(3, 2, 4)
    assert_close(ol.norm(T(x), p, [2, 0], True), np.linalg.norm(x, p, (2, 0), True))
    assert_close(linalg.matrix_norm(T(x), p), np.linalg.matrix_norm(x, ord=p))
    assert_close(T([A, A @ A]).cond(p), np.linalg.cond(np.array([A, A @ A]), p))
    assert linalg.matrix_norm(ol.ones([0, 0]), p).item() == 0
    assert linalg.cond(ol.ones([0, 0]), p).item() == 0


def test_which_norm_is_meant():
    x = T(TALL)
    assert_close(x.norm(1), abs(TALL).sum())
    assert_close(x.norm("nuc"), np.linalg.svdvals(TALL).sum())
    assert_close(x.norm(None, [0, 1]), np.linalg.norm(TALL))
    assert_close(linalg.vector_norm(x, 1, [0, 1]), abs(TALL).sum())
    large = T([3e30, 4e30], "float32")
    assert_close(large.norm(dtype="float64"), 5e30, 1e-6)
    assert_close(linalg.vector_norm(large, dtype="float64"), 5e30, 1e-6)


def test_out_and_pytorch_s_keywords():
    x, out = T(TALL), ol.empty([4], "float64")
    assert ol.norm(input=x, ord=1, dim=1, out=out) is out
    assert_close(out, abs(TALL).sum(1))
    assert linalg.vector_norm(x, ord=INF, dim=1, out=out) is out
    assert_close(out, abs(TALL).max(1))
    assert linalg.solve(A=2 * ol.eye(4, dtype="float64"), B=x[:, 0], out=out) is out
    assert_close(out, TALL[:, 0] / 2)
    factors = [ol.empty(shape, "float64") for shape in ([4, 3], [3], [3, 3])]
    linalg.svd(x, out=factors)
    assert_close(factors[0] * factors[1] @ factors[2], TALL)


def test_singular_matrices():
    x = T([np.eye(2), SINGULAR])
    assert linalg.det(x).tolist() == [1, 0]
    assert linalg.slogdet(x).tolist() == [[1, 0], [0, -INF]]
    assert linalg.cond(x, 1).tolist() == [1, INF]
    assert linalg.matrix_rank(x).tolist() == [2, 1]
    assert linalg.lu(x, get_infos=True)[2].tolist() == [0, 2]
    assert_close(linalg.pinv(x[1], 1e-10), np.array(SINGULAR) / 25)
    assert_close(gradient(linalg.det, x.numpy()), [np.eye(2), [[4, -2], [-2, 1]]])
    solution, residuals, rank, _ = linalg.lstsq(
        T(np.ones((3, 2))), T([[1], [2], [3]]), None, "gelss"
    )
    assert_close(solution, [[1], [1]])
    assert (residuals.shape, rank.item()) == ([0], 1)


def test_repeated_values_have_gradients_where_no_vector_is_used():
    for function in (linalg.svdvals, linalg.eigvalsh, lambda x: linalg.svd(x)[1]):
        assert_close(gradient(function, np.eye(3)), np.eye(3))
    assert_close(gradient(lambda x: linalg.eigh(x)[0], np.eye(3)), np.eye(3))


def test_the_gradient_of_a_symmetric_matrix_is_symmetric():
    for function in (linalg.cholesky, lambda x: linalg.eigh(x)[1]):
        found = gradient(function, A @ A.T)
        assert_close(found, found.numpy().T)


@pytest.mark.parametrize("bad", [NAN, INF])
def test_a_matrix_that_is_not_finite_spoils_only_itself(bad):
    good = A @ A.T
    spoilt = good.copy()
    spoilt[1, 0] = bad
    for function in (
        *(linalg.cholesky, linalg.svdvals, linalg.eigvalsh, linalg.pinv, linalg.matrix_exp),
        *(linalg.cond, linalg.det),
        lambda x: linalg.svd(x)[0],
        lambda x: linalg.eigh(x)[1],
        lambda x: linalg.qr(x)[0],
        lambda x: linalg.lstsq(x, T(A))[0],
    ):
        found = function(T([spoilt, good]))
        assert not found[0].isfinite().all()
        assert_close(found[1], function(T(good)).numpy())


def test_the_other_triangle_is_not_read():
    whole = A @ A.T
    lower = T(np.where(np.tri(3), whole, NAN))
    assert_close(linalg.cholesky(lower.mT, upper=True), np.linalg.cholesky(whole).T)
    assert_close(linalg.eigvalsh(lower.mT, UPLO="U"), np.linalg.eigvalsh(whole))
    assert_close(linalg.pinv(lower, hermitian=True), np.linalg.inv(whole))
    assert linalg.matrix_rank(lower, hermitian=True).item() == 3


def test_the_limits_of_matrix_rank():
    x = T(np.diag([10, 1, 0.1, 1e-17]))
    limits = [{}, {"tol": 0}, {"tol": 0.5}, {"atol": 1e-18}, {"rtol": 0.5}, {"atol": 2, "rtol": 0}]
    assert [linalg.matrix_rank(x, **each).item() for each in limits] == [3, 4, 2, 4, 1, 1]


def test_a_determinant_whose_partial_products_overflow():
    assert_close(linalg.det(T(np.diag([1e30, 1e30, 1e-30, 1e-30]), "float32")), 1, 1e-6)


def test_each_exponential_is_scaled_alone():
    turn = [[math.cos(1000), -math.sin(1000)], [math.sin(1000), math.cos(1000)]]
    x = [[[0, -1000], [1000, 0]], [[400, 0], [0, 0]]]
    assert_close(linalg.matrix_exp(T(x)), [turn, np.diag([math.exp(400), 1])])
    assert gradient(linalg.matrix_exp, x).isfinite().all()


def test_multi_dot_takes_the_cheap_order():
    """The other would need 8 TB."""
    column = ol.ones([10**6, 1], "float64")
    assert linalg.multi_dot([column, column.T, column]).max().item() == 10**6
    assert linalg.multi_dot([column.T, column, column.T]).max().item() == 10**6


def test_low_rank_finds_the_leading_values():
    ol.seed(0)
    x = data(60, 3) @ data(3, 40) + 1e-3 * data(60, 40)
    assert_close(linalg.svd_lowrank(T(x), 3)[1], np.linalg.svdvals(x)[:3], 1e-8)
    assert_close(linalg.pca_lowrank(T(x))[1][:3], np.linalg.svdvals(x - x.mean(0))[:3], 1e-8)


def test_what_is_not_unpacked_is_empty():
    factors = linalg.lu(T(TALL))
    assert [x.shape for x in linalg.lu_unpack(*factors, False)] == [[4, 4], [0], [0]]
    assert [x.shape for x in linalg.lu_unpack(*factors, True, False)] == [[0], [4, 3], [3, 3]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.inv(T([np.eye(2), SINGULAR])), ValueError, "inverse: matrix 1 is singular"),
        (lambda: linalg.solve(T(SINGULAR), T([1, 2])), ValueError, "solve: matrix 0 is singular"),
        (lambda: linalg.cholesky(T([[1, 2], [2, 1]])), ValueError, "not positive definite.* 2 "),
        (lambda: linalg.det(T(TALL)), ValueError, r"det: .*square.*\[4, 3\]"),
        (lambda: linalg.svd(T([1, 2])), ValueError, "svd: .*at least 2"),
        (lambda: linalg.svd(T(A, "float16")), TypeError, "float32 or float64"),
        (lambda: linalg.solve(T(A), T(TALL)), ValueError, "equally many rows"),
        (lambda: linalg.eigh(T(A), "lower"), ValueError, "UPLO"),
        (lambda: linalg.qr(T(A), "raw"), ValueError, "mode"),
        (lambda: linalg.lu(T(A), pivot=False), NotImplementedError, "pivot"),
        (lambda: linalg.lu_solve(T(A), T(A), T([1, 4, 3], "int32")), IndexError, "1 to 3, got 4"),
        (lambda: linalg.lstsq(T(A), T(A), driver="qr"), ValueError, "driver"),
        (lambda: linalg.matrix_rank(T(A), 1, atol=1), ValueError, "not both"),
        (lambda: linalg.matrix_rank(T([[NAN]])), ValueError, "NaN"),
        (lambda: linalg.matrix_norm(T(A), "fro", [0]), ValueError, "two axes"),
        (lambda: linalg.multi_dot([T(TALL), T(TALL)]), ValueError, "cannot be multiplied"),
        (lambda: linalg.svd_lowrank(T(A), 4), ValueError, "at most 3"),
        (lambda: linalg.cov(T(A), fweights=T([1, 0.5, 1])), ValueError, "whole numbers"),
        (lambda: linalg.cov(T(A), aweights=T([1, -1, 1])), ValueError, "negative"),
        (lambda: linalg.cov(T(A), aweights=T([0, 0, 0])), ValueError, "sum to 0"),
        (lambda: linalg.eig, AttributeError, "Use eigh"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_converted_function_checks_when_it_runs():
    converted = ol.jit.to_static(
        lambda x: ol.linalg.inv(x), [ol.jit.InputSpec([None, None], "float64")]
    )
    assert_close(converted(T(A)), np.linalg.inv(A))
    with pytest.raises(ValueError, match="singular"):
        converted(T(SINGULAR))
