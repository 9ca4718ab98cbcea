"""Sizes and layouts that reach tiles, chunks, threads, the small-matrix path and BLAS."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oarlock
from oarlock import _ops
from oarlock.nn import functional as F

DTYPES = ["float32", "float64"]


def normal(*shape, dtype="float64", seed=0):
    return np.asarray(np.random.default_rng([seed, *shape]).normal(size=shape), dtype)


def leaf(array):
    return oarlock.to_tensor(array, stop_gradient=False)


def assert_close(tensor, expected):
    tolerance = 1e-5 if tensor.dtype == oarlock.float32 else 1e-12
    scale = np.abs(expected).max(initial=1)
    assert tuple(tensor.shape) == expected.shape
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=0, atol=tolerance * scale)


@st.composite
def shapes(draw):
    sizes = draw(st.lists(st.sampled_from([1, 2, 3, 5, 33]), max_size=3))
    longest = max(1, 150_000 // int(np.prod(sizes)))
    sizes.append(min(longest, draw(st.sampled_from([7, 70, 300, 2100, 40_000]))))
    return draw(st.permutations(sizes))


@st.composite
def views(draw, shape, dtype):
    """An array of this shape, and a tensor of its values in permuted, perhaps gapped memory."""
    order = draw(st.permutations(range(len(shape))))
    step = draw(st.sampled_from([1, 1, 2]))
    stored = [shape[axis] for axis in order]
    array = (4 * normal(*stored[:-1], stored[-1] * step, seed=draw(st.integers(0, 9)))).astype(
        dtype
    )
    back = np.argsort(order).tolist()
    return array[..., ::step].transpose(back), oarlock.to_tensor(array)[..., ::step].transpose(back)


@settings(max_examples=120)
@given(st.data(), shapes(), st.sampled_from(["float32", "float64", "int32", "int64"]))
def test_binary_ops_on_any_layout(data, shape, dtype):
    broadcast = [data.draw(st.sampled_from([size, size, 1])) for size in shape]
    (x, tensor_x), (y, tensor_y) = (
        data.draw(views(shape, dtype)),
        data.draw(views(broadcast, dtype)),
    )
    np.testing.assert_array_equal((tensor_y - tensor_x).numpy(), y - x)
    np.testing.assert_array_equal((tensor_x * tensor_y).numpy(), x * y)
    np.testing.assert_array_equal(oarlock.maximum(tensor_x, tensor_y).numpy(), np.maximum(x, y))
    np.testing.assert_array_equal(
        ((tensor_x < tensor_y) ^ (tensor_y > 0)).numpy(), (x < y) ^ (y > 0)
    )
    np.testing.assert_array_equal(tensor_x.add_(tensor_y).numpy(), x + y)


@settings(max_examples=120)
@given(st.data(), shapes(), st.sampled_from(["float32", "float64", "int32", "int64"]))
def test_reductions_on_any_layout(data, shape, dtype):
    x, tensor = data.draw(views(shape, dtype))
    axes = tuple(data.draw(st.sets(st.integers(0, len(shape) - 1), min_size=1)))
    assert_close(tensor.sum(axes), x.sum(axes, "float64"))
    np.testing.assert_array_equal(tensor.max(axes).numpy(), x.max(axes))
    np.testing.assert_array_equal((tensor > 12).any(axes).numpy(), (x > 12).any(axes))
    np.testing.assert_array_equal(tensor.argmin(axes[0]).numpy(), x.argmin(axes[0]))


@pytest.mark.parametrize("place", [0, 5, 40, 69_999])
def test_a_nan_anywhere_reaches_the_extremes(place):
    x = normal(70_000, dtype="float32")
    x[place] = np.nan
    tensor = oarlock.to_tensor(x)
    assert np.isnan([tensor.max().item(), tensor.min().item()]).all()
    assert tensor.argmax().item() == place
    assert np.isnan(F.softmax(tensor).numpy()).all()


PRODUCTS = [
    *itertools.product([1, 4, 5, 8, 13], [3, 8, 10, 16, 37], [1, 9, 300]),
    (1, 1500, 700),
    (7, 1100, 300),
    (900, 1, 700),
    (900, 10, 300),
    (150, 170, 190),
    (301, 67, 129),
]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("transposes", list(itertools.product([False, True], repeat=2)))
def test_matmul_sizes(transposes, dtype):
    for m, n, k in PRODUCTS:
        a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype, seed=1)
        stored = [x.T.copy() if flag else x for x, flag in zip((a, b), transposes, strict=True)]
        product = oarlock.matmul(*map(oarlock.to_tensor, stored), *transposes)
        assert_close(product, a.astype("float64") @ b)


@pytest.mark.parametrize("batch", [2, 40])
def test_batched_matmul_and_its_gradients(batch):
    a, b, g = normal(batch, 1, 70, 130), normal(2, 130, 90), normal(batch, 2, 70, 90)
    x, y = leaf(a), leaf(b)
    out = x @ y
    out.backward(oarlock.to_tensor(g))
    assert_close(out, a @ b)
    assert_close(x.grad, (g @ b.swapaxes(-1, -2)).sum(1, keepdims=True))
    assert_close(y.grad, (a.swapaxes(-1, -2) @ g).sum(0))


def assert_same_function(fused, composed, *arrays):
    results = []
    for function in (fused, composed):
        inputs = [leaf(array) for array in arrays]
        out = function(*inputs)
        out.backward(oarlock.to_tensor(normal(*out.shape, dtype=arrays[0].dtype, seed=5)))
        results.append([out, *(x.grad for x in inputs)])
    for actual, expected in zip(*results, strict=True):
        assert_close(actual, expected.numpy())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("m", "n"), [(300, 70), (3, 1500)])
def test_fused_linear(m, n, dtype):
    assert_same_function(
        lambda x, w, b: F.fused_linear_activation(x, w, b, "gelu"),
        lambda x, w, b: F.gelu(x @ w + b),
        *(normal(*shape, dtype=dtype) / 4 for shape in [(m, 130), (130, n), (n,)]),
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_fused_layer_norm(dtype):
    def composed(x, residual, weight, bias):
        x = x + residual
        deviation = (x.var(-1, unbiased=False, keepdim=True) + 1e-5).sqrt()
        return (x - x.mean(-1, keepdim=True)) / deviation * weight + bias

    sizes = [(70, 1100), (70, 1100), (1100,), (1100,)]
    arrays = (normal(*shape, dtype=dtype, seed=i) for i, shape in enumerate(sizes))
    assert_same_function(F.fused_add_layer_norm, composed, *arrays)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("causal", [False, True])
def test_fused_attention(causal, dtype):
    def composed(query, key, value, mask):
        scores = query.transpose([0, 2, 1, 3]) @ key.transpose([0, 2, 3, 1]) / 20**0.5 + mask
        if causal:
            scores = scores + oarlock.full([200, 150], -np.inf, dtype).triu(1)
        return (F.softmax(scores) @ value.transpose([0, 2, 1, 3])).transpose([0, 2, 1, 3])

    sizes = [(2, 200, 3, 20), (2, 150, 3, 20), (2, 150, 3, 11), (2, 1, 200, 150)]
    arrays = (normal(*shape, dtype=dtype) for shape in sizes)
    assert_same_function(lambda *inputs: F.fused_attention(*inputs, causal), composed, *arrays)


@pytest.mark.parametrize("dtype", DTYPES)
def test_cross_entropy_of_many_samples(dtype):
    labels = oarlock.arange(300)
    assert_same_function(
        lambda x: F.cross_entropy(x, labels),
        lambda x: -F.log_softmax(x)[labels, labels].mean(),
        normal(300, 1100, dtype=dtype),
    )


def test_an_update_covers_large_and_strided_parameters():
    arrays = [normal(300, 301), normal(3), normal(70_001)]
    params = [oarlock.to_tensor(array.T.copy()).t() for array in arrays]
    _ops.sgd_(params, [oarlock.to_tensor(array * 2) for array in arrays], 0.25)
    for param, array in zip(params, arrays, strict=True):
        assert_close(param, array / 2)


@pytest.mark.parametrize("rows", [2, 5, 701, 30_000])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
def test_a_short_row_is_repeated_to_the_last(rows, dtype):
    row = oarlock.to_tensor([1, 9, 2, 9, 3], dtype)[::2]
    expected = np.tile([1, 2, 3], (rows, 1))
    assert (row.expand([rows, 3]).clone().numpy() == expected).all()
    assert ((oarlock.ones([rows, 3]) * row).numpy() == expected).all()
