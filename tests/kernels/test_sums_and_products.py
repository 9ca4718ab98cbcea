"""Reductions, products and factorizations whose method depends on sizes, strides or values."""

import itertools

import numpy as np
import pytest

import oarlock
from oarlock import linalg
from oarlock.nn import functional as F

T = oarlock.to_tensor


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def assert_close(found, expected, tolerance=1e-11):
    np.testing.assert_allclose(found.numpy(), expected, tolerance, tolerance)


def gradients(function, *arrays):
    tensors = [T(each, stop_gradient=False) for each in arrays]
    result = function(*tensors)
    return [each.numpy() for each in oarlock.grad(result, tensors, T(random(*result.shape)))]


@pytest.mark.parametrize("dtype", ["float16", "int32", "float64"])
@pytest.mark.parametrize("shape", [(3, 5, 7), (2, 131, 37), (2, 3, 20_003)])
def test_sums_of_views_with_gaps(shape, dtype):
    array = np.sign(random(*shape)).astype(dtype)
    keys = [
        np.s_[:],
        np.s_[..., 1:],
        np.s_[:, 1:],
        np.s_[::2, 1:, 2:],
        np.s_[:, :, 1],
        np.s_[..., ::2],
    ]
    for key, turns in itertools.product(keys, [False, True]):
        view, x = (array[key].T, T(array)[key].T) if turns else (array[key], T(array)[key])
        for count in range(1, view.ndim + 1):
            for axes in itertools.combinations(range(view.ndim), count):
                np.testing.assert_array_equal(x.sum(axes).numpy(), view.sum(axes, "float64"))


@pytest.mark.parametrize("axis", [0, 1, None])
def test_long_sums_of_squares_and_of_numbers(axis):
    x = random(3, 20_003) if axis == 1 else random(301, 67)
    assert_close(linalg.vector_norm(T(x), 2, axis), np.linalg.norm(x, axis=axis))
    x[0, 0], x[-1, 0], x[0, -1], x[1, 1::3] = np.inf, -np.inf, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        assert_close(T(x).nansum(axis), np.nansum(x, axis))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("length", [255, 256, 287, 9001])
def test_long_rows_of_halves_are_summed_in_float32(length, dtype):
    whole = np.round(20 * random(3, length + 1))
    whole[2, 7] = np.inf
    found = T(whole).astype(dtype)[:, 1:].sum(1, "float32")
    np.testing.assert_array_equal(found.numpy(), whole[:, 1:].sum(1))


@pytest.mark.parametrize("length", [255, 257, 70_001])
def test_long_rows_of_flags_are_counted(length):
    flags = random(3, length + 1) > [[-9], [0], [9]]
    assert T(flags)[:, 1:].sum(1).tolist() == flags[:, 1:].sum(1).tolist()


def test_nansum_passes_a_gradient_to_all_but_nan():
    x = T([1, np.nan, np.inf], stop_gradient=False)
    assert oarlock.grad(x.nansum(), x)[0].tolist() == [1, 0, 1]


@pytest.mark.parametrize("count", [0, 1, 2, 9])
def test_trapezoids_of_few_points(count):
    y = random(3, count, 2)
    assert_close(T(y).trapezoid(dx=0.3, axis=1), 0.15 * (y[:, 1:] + y[:, :-1]).sum(1))


@pytest.mark.parametrize("function", [F.softmax, F.log_softmax])
def test_softmax_of_columns_is_that_of_rows(function):
    def by_rows(x):
        return function(x.swapaxes(1, 2).contiguous(), 2).swapaxes(1, 2)

    x = 30 * random(2, 131, 37)
    np.testing.assert_allclose(
        gradients(lambda x: function(x, 1), x), gradients(by_rows, x), 1e-11, 1e-11
    )
    x[0, 0, :3], x[0, :, 3] = [np.nan, np.inf, -np.inf], -np.inf
    assert_close(function(T(x), 1), by_rows(T(x)).numpy())


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [("int8", 7), ("int32", 20), ("int32", 31), *(("int64", n) for n in (4, 22, 23, 26, 63))],
)
def test_products_of_integers_are_exact(dtype, bits):
    generator = np.random.default_rng(bits)
    for m, k, n in [(9, 300, 11), (259, 9, 261), (1, 70_001, 1)]:
        x = generator.integers(2 ** (bits - 1), 2**bits, (m, k)).astype(dtype)
        y = generator.integers(-(2**bits), -(2 ** (bits - 1)), (n, k)).astype(dtype)
        np.testing.assert_array_equal(T(x).matmul(T(y).t()).numpy(), x @ y.T, strict=True)


def test_a_long_dot_product():
    x, y = random(100_003), random(200_006, seed=1)
    assert_close(T(x).dot(T(y)[::2]), x @ y[::2], 1e-10)
    assert_close(T(x, "float32").dot(T(x, "float32")), x @ x, 1e-6)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-6), ("float64", 1e-14)])
@pytest.mark.parametrize("shape", [(19, 3), (9, 601), (1, 4), (5, 0)])
def test_distances_of_points_far_from_the_origin(shape, dtype, tolerance, p):
    x = (random(*shape) + 1e4).astype(dtype)
    exact = np.linalg.norm(x[:, None].astype("float64") - x, p, -1) if x.size else np.zeros((5, 5))
    assert_close(oarlock.pdist(T(x), p), exact[np.triu_indices(len(x), 1)], tolerance)
    both = T(np.stack([x, x[::-1]]))
    found = oarlock.cdist(both, T(x), p, "donot_use_mm_for_euclid_dist")
    assert_close(found, [exact, exact[::-1]], tolerance)


def test_equal_points_have_no_gradient():
    x = T([[1.0, 2], [1, 2]], stop_gradient=False)
    assert not oarlock.grad(oarlock.pdist(x), x)[0].any()


def test_group_norm_of_images_is_scaled_scores():
    def in_one(x, weight, bias):
        return F.group_norm(x, 2, weight=weight, bias=bias)

    def in_steps(x, weight, bias):
        return F.group_norm(x, 2) * weight[:, None, None] + bias[:, None, None]

    for samples in (0, 3):
        arrays = random(samples, 6, 5, 7) + 9, random(6), random(6, seed=1)
        assert_close(in_one(*map(T, arrays)), in_steps(*map(T, arrays)).numpy())
        for pair in zip(gradients(in_one, *arrays), gradients(in_steps, *arrays), strict=True):
            np.testing.assert_allclose(*pair, 1e-10, 1e-10)


def test_a_label_may_be_written_before_the_gradient_of_its_loss():
    x, label = T([1.0, 4], stop_gradient=False), T([0.0, 1])
    loss = F.mse_loss(x, label)
    assert loss.item() == F.mse_loss(x.detach(), label).item() == 5
    label.zero_()
    assert oarlock.grad(loss, x)[0].tolist() == [1, 3]


@pytest.mark.parametrize(("left", "transpose"), list(itertools.product([True, False], repeat=2)))
def test_reflections_in_several_blocks(left, transpose):
    matrix, y = random(131, 131), random(2, 131, 131, seed=1)
    stored, tau = np.linalg.qr(matrix, "raw")
    q = np.linalg.qr(matrix).Q
    assert_close(linalg.householder_product(T(stored.T[:, :70]), T(tau[:70])), q[:, :70])
    q = q.T if transpose else q
    assert_close(linalg.ormqr(T(stored.T), T(tau), T(y), left, transpose), q @ y if left else y @ q)


@pytest.mark.parametrize("shape", [(40, 9), (9, 40), (9, 9)])
@pytest.mark.parametrize("smallest", [0.1, 2e-3, 5e-4, 0])
def test_lstsq_cuts_the_rank_where_singular_values_do(shape, smallest):
    u, _, vh = np.linalg.svd(random(*shape), full_matrices=False)
    x, y = u * [*[1] * 8, smallest] @ vh, random(shape[0], 3, seed=1)
    solution, _, rank, _ = linalg.lstsq(T(x), T(y), 1e-3)
    expected, _, expected_rank, _ = np.linalg.lstsq(x, y, 1e-3)
    assert rank.item() == expected_rank
    assert_close(solution, expected, 1e-9)


@pytest.mark.parametrize("triangle", ["L", "U"])
@pytest.mark.parametrize("scale", [0, 1e-200, 1, 1e200])
def test_eigh_of_one_large_matrix_is_that_of_a_batch(scale, triangle):
    x = random(67, 67) * scale
    x[(0, 5) if triangle == "L" else (5, 0)] = np.nan  # It is in the other triangle.
    values, vectors = linalg.eigh(T(x), triangle)
    expected = linalg.eigh(T(np.stack([x, x])), triangle)
    np.testing.assert_allclose(values.numpy(), expected[0][0].numpy(), 1e-10, equal_nan=False)
    assert_close(vectors.abs(), expected[1][0].abs().numpy(), 1e-10)
    x[3, 3] = np.inf
    assert linalg.eigh(T(x), triangle)[0].isnan().all()


@pytest.mark.parametrize("angle", [0.9, 7, 1e3, 1e6])
def test_float32_matrix_exp_is_exact_to_rounding_at_any_norm(angle):
    x = np.float32([[0, angle], [-angle, 0]])
    cosine, sine = np.cos(float(x[0, 1])), np.sin(float(x[0, 1]))
    assert_close(linalg.matrix_exp(T(x)), [[cosine, sine], [-sine, cosine]], 6e-8)


def test_a_sparse_tensor_takes_no_short_cut():
    sparse = oarlock.ones([2, 3]).to_sparse_coo(2)
    for function in (oarlock.pdist, oarlock.nansum, lambda x: oarlock.cdist(x, x, p=1)):
        with pytest.raises(TypeError, match="sparse"):
            function(sparse)
