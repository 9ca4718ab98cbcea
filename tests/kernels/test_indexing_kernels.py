"""Indexing, ordering and counting at sizes that take their own paths, against NumPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oarlock
from oarlock import _ops, to_tensor
from oarlock.nn import functional as F

# More elements than one thread keeps to itself, and no multiple of anything.
MANY = 150_001


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def strided(array):
    """A tensor of these values, with gaps along its last axis."""
    return to_tensor(np.repeat(array, 2, -1))[..., ::2]


def awkward_rows(rng, length, dtype):
    """Random, tied, constant and sorted rows; for floats also with NaN, infinity and -0."""
    normal = rng.standard_normal(length) * 100
    rows = [normal, normal // 150, normal * 0, np.sort(normal), -np.sort(normal)]
    if np.dtype(dtype).kind == "f":
        for share in (0.01, 0.3, 0.99, 1):
            rows.append(np.where(rng.random(length) < share, np.nan, normal))
        rows.append(rng.choice([np.inf, -np.inf, 0.0, -0.0, 1.0], length))
        return np.array(rows).astype(dtype)
    limits = np.iinfo(dtype)
    extremes = rng.choice(np.array([limits.min, limits.max, 0], dtype), (1, length))
    return np.concatenate([np.array(rows).astype(dtype), extremes])


def stable_order(rows, descending=False):
    if not descending:
        return np.argsort(rows, kind="stable")
    return rows.shape[-1] - 1 - np.argsort(rows[..., ::-1], kind="stable")[..., ::-1]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int16", "int64"])
@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize(
    ("length", "k"),
    [(3, 3), (24, 24), (95, 2), (512, 24), (513, 1), (1031, 32), (1031, 100), (5000, 120)],
)
def test_topk_is_the_start_of_the_stable_order(rng, length, k, largest, dtype):
    rows = awkward_rows(rng, length, dtype)
    expected = stable_order(rows, largest)[:, :k]
    values, indices = oarlock.topk(strided(rows), k, largest=largest)
    assert_array_equal(indices.numpy(), expected)
    assert_array_equal(values.numpy(), np.take_along_axis(rows, expected, 1))
    assert_array_equal(oarlock.topk(to_tensor(rows.T), k, 0, largest)[1].numpy(), expected.T)


@pytest.mark.parametrize("period", range(2, 14))
def test_topk_of_a_row_that_misleads_a_sample(rng, period):
    row = rng.standard_normal(1000)
    row[::period] += 100
    for k in (40, 95, 300):
        assert_array_equal(oarlock.topk(to_tensor(row), k)[1].numpy(), stable_order(row, True)[:k])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int16", "int64"])
@pytest.mark.parametrize("length", [1, 2, 7, 24, 25, 300, 9001])
def test_kthvalue_and_median_choose_as_a_stable_sort(rng, length, dtype):
    rows = awkward_rows(rng, length, dtype)
    order = stable_order(rows)
    for k in {1, length // 3 + 1, length}:
        assert_array_equal(oarlock.kthvalue(strided(rows), k)[1].numpy(), order[:, k - 1])
    numbers = (rows == rows).sum(1)
    middle = np.where(numbers < length, numbers, (length - 1) // 2)
    indices = oarlock.median(to_tensor(rows.T), 0, mode="min")[1]
    assert_array_equal(indices.numpy(), order[np.arange(len(rows)), middle])


def test_many_short_rows(rng):
    rows = rng.integers(0, 9, (9001, 6)).astype("float32")
    assert_array_equal(oarlock.argsort(to_tensor(rows)).numpy(), stable_order(rows))
    assert_array_equal(oarlock.median(to_tensor(rows), 1).numpy(), np.median(rows, 1))


@pytest.mark.parametrize("count", [MANY, MANY + 1])
def test_median_of_everything(rng, count):
    x = rng.standard_normal(count)
    assert oarlock.median(to_tensor(x)).item() == np.median(x)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(-500, 500, MANY),
        lambda rng: rng.integers(-500, 500, 9001) << 52,
        lambda rng: rng.integers(0, 2**40, 9001),
        lambda rng: rng.integers(0, 256, 9001).astype("uint8"),
        lambda rng: rng.random(99) < 0.5,
        lambda rng: rng.choice(np.float32([0.0, -0.0, 1.5, -np.inf, np.inf, 1e-45]), 99),
    ],
)
def test_unique(rng, draw):
    x = draw(rng)
    results = oarlock.unique(strided(x), True, True, True)
    for actual, expected in zip(results, np.unique(x, True, True, True), strict=True):
        assert_array_equal(actual.numpy(), expected, strict=True)


def test_unique_keeps_each_nan_among_few_values():
    values, counts = oarlock.unique(to_tensor([1.0] * 40 + [math.nan] * 2), return_counts=True)
    assert_array_equal(values.numpy(), [1, math.nan, math.nan])
    assert counts.tolist() == [40, 1, 1]


@pytest.mark.parametrize("size", [7, 3 * MANY])
def test_bincount(rng, size):
    x = rng.integers(0, size, MANY)
    assert_array_equal(oarlock.bincount(strided(x)).numpy(), np.bincount(x))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize(("bins", "low", "high"), [(1, -1, 1), (100, -4, 4), (37, 0.1, 0.7)])
def test_histogram_on_and_beside_its_edges(rng, bins, low, high, dtype):
    edges = oarlock.linspace(low, high, bins + 1, "float64").numpy()
    near = [edges, np.nextafter(edges, 9), np.nextafter(edges, -9), rng.standard_normal(30_001) * 3]
    x = np.concatenate([*near, [] if dtype == "int32" else [np.nan, np.inf, -np.inf]]).astype(dtype)
    expected = np.histogram(x.astype("float64"), edges)[0]
    assert_array_equal(oarlock.histogram(strided(x), bins, low, high).numpy(), expected)


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize("count", [0, 7, 64, 77, MANY])
def test_nonzero(rng, count, share):
    mask = rng.random(count) < share
    for tensor in (to_tensor(mask), strided(mask)):
        assert_array_equal(oarlock.nonzero(tensor).numpy(), np.argwhere(mask))


def test_many_coordinates(rng):
    x, pairs = rng.standard_normal((31, 57)), rng.integers(-31, 31, (MANY, 2))
    expected = x[pairs[:, 0], pairs[:, 1]]
    assert_array_equal(oarlock.gather_nd(strided(x), to_tensor(pairs)).numpy(), expected)
    assert_array_equal(to_tensor(x)[strided(pairs[:, 0]), to_tensor(pairs[:, 1])].numpy(), expected)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_gathers_count_from_either_end(rng, axis, dtype):
    x = rng.integers(-99, 99, (41, 43, 47)).astype(dtype)
    index = rng.integers(-x.shape[axis], x.shape[axis], x.shape)
    actual = oarlock.take_along_axis(strided(x), to_tensor(index), axis)
    assert_array_equal(actual.numpy(), np.take_along_axis(x, index, axis))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("width", [16, 31, 32, 33, 1100])
def test_flips_and_pads_of_long_rows(rng, width, dtype):
    x = rng.integers(0, 256, (2, 2, 67, width)).astype(dtype)
    assert_array_equal(oarlock.flip(to_tensor(x), [1, 2, 3]).numpy(), x[:, ::-1, ::-1, ::-1])
    for mode, in_numpy in (("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")):
        expected = np.pad(x, [(0, 0), (0, 0), (1, 2), (3, width - 1)], in_numpy)
        assert_array_equal(F.pad(to_tensor(x), [3, width - 1, 1, 2], mode).numpy(), expected)


@pytest.mark.parametrize("sparse_dim", [1, 2, 3])
def test_threads_share_a_dense_result(rng, sparse_dim):
    x = rng.standard_normal((301, 7, 101)) * (rng.random((301, 1, 1)) < 0.3)
    assert_array_equal(to_tensor(x).to_sparse_coo(sparse_dim).to_dense().numpy(), x)


def test_a_gather_meets_its_first_negative_index_in_mid_row(rng):
    x, index = rng.standard_normal((301, 257)), rng.integers(0, 257, (301, 259))
    index[::2, 101] = -1
    actual = oarlock.take_along_axis(to_tensor(x), to_tensor(index), 1)
    assert_array_equal(actual.numpy(), np.take_along_axis(x, index, 1))


def test_the_first_bad_index_is_named_and_nothing_is_written():
    index = np.zeros((1, MANY), "int64")
    index[0, MANY // 2 - 1], index[0, MANY // 2 + 1 :] = 5, -6
    x, bad = oarlock.zeros([1, 5]), to_tensor(index)
    for call in (
        lambda: oarlock.take(x, bad),
        lambda: oarlock.index_sample(x, bad),
        lambda: x.put_along_axis_(bad, 1.0, 1),
    ):
        with pytest.raises(IndexError, match="index 5 is out of range"):
            call()
    assert x.tolist() == [[0] * 5]


@pytest.mark.parametrize("rows", [1, 2, 41])
@pytest.mark.parametrize("slice_shape", [(67,), (9, 11)])
def test_threads_write_repeated_rows_in_order(rng, rows, slice_shape):
    x = rng.standard_normal((rows, *slice_shape)).astype("float32")
    index = rng.integers(0, rows, 1501)
    values = rng.standard_normal((1501, *slice_shape)).astype("float32")
    added, written = x.copy(), x.copy()
    np.add.at(added, index, values)
    written[index] = values
    for make in (to_tensor, strided):
        assert_array_equal(
            make(x).index_add_(to_tensor(index), 0, to_tensor(values)).numpy(), added
        )
        target = make(x)
        target[to_tensor(index)] = to_tensor(values)
        assert_array_equal(target.numpy(), written)


@pytest.mark.parametrize(("reduce", "combine"), [("amax", np.maximum), ("amin", np.minimum)])
@pytest.mark.parametrize("stop_gradient", [False, True])
def test_scatter_reduce_passes_nan_on(rng, reduce, combine, stop_gradient):
    x, values = rng.standard_normal(50), rng.standard_normal(200)
    x[::9], values[::31] = np.nan, np.nan
    index = rng.integers(0, 50, 200)
    start = to_tensor(x, stop_gradient=stop_gradient)
    actual = oarlock.scatter_reduce(start, 0, to_tensor(index), to_tensor(values), reduce)
    with np.errstate(invalid="ignore"):
        combine.at(x, index, values)
    assert_array_equal(actual.numpy(), x)


@pytest.mark.parametrize("shape", [(3, 50, 1), (40, 50, 3), (2, 50, 2101), (0, 50, 2), (2, 50, 0)])
@pytest.mark.parametrize("count", [0, 1, 701])
def test_blend(rng, shape, count):
    x = rng.standard_normal(shape).astype("float32")
    indices = rng.integers(-50, 50, (7, count if shape[2] < 9 else count // 9))
    weights = rng.standard_normal(indices.shape).astype("float32")
    actual = _ops.blend(strided(x), strided(indices), strided(weights), 1)
    assert_allclose(actual.numpy(), (x[:, indices] * weights[..., None]).sum(1), atol=1e-5)


def test_blend_checks_its_indices():
    with pytest.raises(IndexError, match="index 3 is out of range for axis 0 of size 3"):
        _ops.blend(oarlock.ones([3]), to_tensor([[0], [3]]), oarlock.ones([2, 1]), 0)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("size", "step"), [(8, 3), (9, 11), (20, 2**62)])
def test_long_windows(rng, size, step, axis):
    x = rng.standard_normal((31, 33))
    windows = np.lib.stride_tricks.sliding_window_view(x[1:], size, axis)
    expected = windows[::step] if axis == 0 else windows[:, ::step]
    assert_array_equal(strided(x)[1:].unfold(axis, size, step).numpy(), expected)


def test_a_sample_outside_reads_no_pixel():
    images = oarlock.full([2, 3, 2, 2], math.inf)
    grid = to_tensor([[[[5.0, 0.0], [math.nan, 0.0]]]] * 2)
    samples = F.grid_sample(images, grid).numpy()
    assert_array_equal(samples, np.broadcast_to([0, np.nan], (2, 3, 1, 2)))


def test_steady_sequences():
    assert_array_equal(oarlock.arange(5, 5 - 3 * MANY, -3).numpy(), np.arange(5, 5 - 3 * MANY, -3))
    for count in (0, 1, 2, 3, MANY):
        actual = oarlock.linspace(0.1, 0.7, count, "float64").numpy()
        assert_allclose(actual, np.linspace(0.1, 0.7, count), rtol=1e-15)
        assert count < 2 or (actual[0], actual[-1]) == (0.1, 0.7)
    assert_array_equal(oarlock.triu_indices(401, 377, -5).numpy(), np.triu_indices(401, -5, 377))


@pytest.mark.parametrize("base", [0, 0.3, 1, 2, 10, -2, math.inf])
def test_logspace_is_rounded_once(base):
    with np.errstate(all="ignore"):
        expected = (float(base) ** np.linspace(-50, 50, 401)).astype("float32")
    assert_array_equal(oarlock.logspace(-50, 50, 401, base).numpy(), expected)


def test_the_gradient_of_vander_outlives_its_powers():
    values = np.float32([0, 1e-30, -1e-20, 0.5, 3])
    x = to_tensor(values, stop_gradient=False)
    (gradient,) = oarlock.grad(oarlock.vander(x, 4, True)[:, 2:].sum(), x)
    assert_allclose(gradient.numpy(), 2 * values + 3 * values**2, rtol=1e-6)


def test_vander_rounds_each_power_once():
    x = np.float32([0, -0.0, 0.3, -1.1, 7, np.inf, np.nan])
    with np.errstate(over="ignore"):
        expected = (x[:, None].astype("float64") ** np.arange(70)).astype("float32")
    assert_allclose(oarlock.vander(strided(x), 70, True).numpy(), expected, rtol=1.2e-7)


@pytest.mark.parametrize("shapes", [((9, 3), (8, 5)), ((2, 4, 1), (9, 2)), ((9, 0), (8, 5))])
def test_kron_of_many_rows(rng, shapes):
    x, y = (rng.standard_normal(shape) for shape in shapes)
    assert_array_equal(oarlock.kron(strided(x), to_tensor(y)).numpy(), np.kron(x, y))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 7, 8, 9, 15])
def test_flips_rolls_and_pads_of_pixels(rng, channels, dtype):
    x = rng.integers(0, 256, (3, 5, 37, channels)).astype(dtype)
    for array, tensor in [(x, to_tensor(x)), (x[:, ::2, 1:], to_tensor(x)[:, ::2, 1:])]:
        for axes in [(2,), (1,), (3,), (0, 2), (2, 3)]:
            assert_array_equal(oarlock.flip(tensor, axes).numpy(), np.flip(array, axes))
        assert_array_equal(oarlock.roll(tensor, 5, 2).numpy(), np.roll(array, 5, 2))
        assert_array_equal(oarlock.roll(tensor, -1, 3).numpy(), np.roll(array, -1, 3))
        assert_array_equal(oarlock.tile(tensor, [3]).numpy(), np.tile(array, [3]))
        assert_array_equal(oarlock.tile(tensor, [2, 3, 1]).numpy(), np.tile(array, [2, 3, 1]))
        for mode, in_numpy in [("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")]:
            padded = F.pad(tensor, [3, 34, 1, 2], mode, data_format="NHWC").numpy()
            assert_array_equal(padded, np.pad(array, [(0, 0), (1, 2), (3, 34), (0, 0)], in_numpy))


@pytest.mark.parametrize("shape", [(1, 9), (2, 9), (7, 1), (7, 300), (1001, 90), (3, 5, 4)])
def test_running_sums_keep_their_rows_apart(rng, shape):
    x = rng.integers(-9, 9, shape)
    for dtype in ("int64", "float32"):
        assert_array_equal(oarlock.cumsum(to_tensor(x, dtype), 1).numpy(), x.cumsum(1))
