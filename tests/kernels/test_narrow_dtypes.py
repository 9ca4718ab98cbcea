"""Narrow dtypes at sizes that cross blocks and windows: accuracy, overflow and memory."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

import oarlock
from oarlock import _ops, nn
from oarlock.nn import functional as F

HALVES = {"float16": 2.0**-10, "bfloat16": 2.0**-7}
for_halves = pytest.mark.parametrize("dtype", HALVES)


def normal(shape, dtype):
    return oarlock.to_tensor(np.random.default_rng(shape).normal(size=shape), dtype)


def ids(count, below):
    return oarlock.to_tensor(np.random.default_rng(0).integers(0, below, count))


def batch_norm(x, weight):
    statistics = oarlock.zeros(weight.shape), oarlock.ones(weight.shape)
    return F.batch_norm(x, *statistics, weight, training=True)


def sparse_product(values, y):
    positions = oarlock.arange(2700)
    indices = oarlock.stack([positions // 3, positions % 3])
    return _ops.sparse_matmul(_ops.sparse_coo_tensor(indices, values, [900, 3]), y)


CALLS = {
    "matmul": (oarlock.matmul, (270, 530), (530, 400)),
    "transposed": (lambda x, y: oarlock.matmul(x, y, True, True), (300, 33), (390, 300)),
    "stacks": (oarlock.matmul, (3, 2, 5, 300), (2, 300, 4)),
    "dot": (oarlock.matmul, (9000,), (9000,)),
    "linear": (F.linear, (260, 270), (270, 390), (390,)),
    "gelu": (lambda *a: F.fused_linear_activation(*a, "gelu"), (70, 30), (30, 400), (400,)),
    "softmax": (F.softmax, (9, 3000)),
    "short rows": (F.log_softmax, (3000, 7)),
    "columns": (lambda x: F.softmax(x, 0), (70, 300)),
    "layer_norm": (lambda x, w, b: F.layer_norm(x, [50], w, b), (700, 50), (50,), (50,)),
    "batch_norm": (batch_norm, (3, 4, 9000), (4,)),
    "flat batch_norm": (batch_norm, (600, 70), (70,)),
    "cross_entropy": (lambda x: F.cross_entropy(x, ids(700, 30), reduction="sum"), (700, 30)),
    "conv2d": (F.conv2d, (5, 6, 20, 20), (7, 6, 3, 3), (7,)),
    "avg_pool2d": (lambda x: F.avg_pool2d(x, 5, 1), (4, 9, 30, 30)),
    "max_pool2d": (lambda x: F.max_pool2d(x, 5, 1), (4, 90, 9, 9)),
    "attention": (F.fused_attention, *[(3, 100, 8, 64)] * 3, (8, 1, 100)),
    "embedding": (lambda weight: F.embedding(ids(9000, 3), weight), (3, 5)),
    "gather": (lambda x: oarlock.index_select(x, ids(3000, 2), 1), (3, 2, 4)),
    "tile": (lambda x: x.tile([3000, 2]), (1, 3)),
    "cumsum": (oarlock.cumsum, (9000,)),
    "sparse": (sparse_product, (2700,), (3, 5)),
    "sum": (lambda x: x.sum(0), (300, 301)),
    "row sums": (lambda x: x.sum(1), (3, 40_000)),
    "var": (lambda x: x.var(0), (3, 300_000)),
    "logsumexp": (lambda x: x.logsumexp(1), (2, 300_000)),
}


@for_halves
@pytest.mark.parametrize("name", CALLS)
def test_halves_are_rounded_once(name, dtype):
    function, *shapes = CALLS[name]

    def value_and_gradients(working):
        inputs = [normal(shape, dtype).astype(working) for shape in shapes]
        for tensor in inputs:
            tensor.stop_gradient = False
        out = function(*inputs)
        incoming = normal(tuple(out.shape), dtype).abs().astype(working)
        return [out, *oarlock.grad([out], inputs, [incoming])]

    for half, wide in zip(*map(value_and_gradients, (dtype, "float32")), strict=True):
        assert half.dtype.name == dtype
        wanted = wide.numpy()
        limit = HALVES[dtype] * np.abs(wanted).max() + 1e-7
        np.testing.assert_allclose(half.numpy(), wanted, rtol=0, atol=limit)


def test_cumprod_gradient_of_a_long_lane():
    array = np.random.default_rng(0).uniform(0.99, 1.01, (9000, 2))
    x = oarlock.to_tensor(array, stop_gradient=False)
    x.cumprod(0).sum().backward()
    np.testing.assert_allclose(x.grad.numpy(), array.cumprod(0)[::-1].cumsum(0)[::-1] / array)


def test_logsumexp_gradient_does_not_read_the_rounded_result():
    x = oarlock.full([3], 200, "bfloat16")
    x.stop_gradient = False
    x.logsumexp().backward()
    assert x.grad.tolist() == pytest.approx([1 / 3] * 3, rel=2**-8)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16"])
def test_narrow_integers_agree_with_numpy(dtype):
    array = np.random.default_rng(0).integers(-(2**15), 2**15, (300, 270)).astype(dtype)
    x = oarlock.to_tensor(array)
    np.testing.assert_array_equal((x @ x.T).numpy(), array @ array.T)
    for axis in (0, 1, None):
        for name in ("sum", "max", "min", "argmax", "argmin", "any", "cumsum"):
            found = getattr(x, name)(axis).numpy()
            np.testing.assert_array_equal(found, getattr(array, name)(axis), f"{name} {axis}")
    order = np.argsort(array.reshape(-1), kind="stable")
    assert x.reshape([-1]).topk(700, largest=False)[1].tolist() == order[:700].tolist()


def test_remapped_ops_join_their_pieces():
    array = np.random.default_rng(0).integers(0, 256, (2, 3, 300_001)).astype("uint8")
    x = oarlock.to_tensor(array)
    np.testing.assert_array_equal(x.flip([1, 2]).numpy(), array[:, ::-1, ::-1])
    np.testing.assert_array_equal(x.roll(-5).numpy(), np.roll(array, -5))
    np.testing.assert_array_equal(x.tile([1, 1, 2]).numpy(), np.tile(array, 2))


def test_intermediates_may_exceed_float16():
    large = oarlock.to_tensor([[300.0, -300.0]], "float16")
    assert (large @ large.abs().T).item() == 0
    assert F.layer_norm(large, [2]).tolist() == [[1, -1]]
    assert oarlock.full([4, 2], 60000, "float16").mean().item() == 60000
    assert F.avg_pool2d(oarlock.full([1, 1, 2, 2], 60000, "float16"), 2).item() == 60000
    assert F.cross_entropy(large.tile([200, 1]), oarlock.ones([200], "int64")).item() == 600
    heads = large.reshape([1, 1, 1, 2])
    assert F.fused_attention(heads, heads, heads).tolist() == heads.tolist()
    assert oarlock.to_tensor([60000, 60000, -60000], "float16").cumsum().tolist()[-1] == 60000


@for_halves
def test_uniform_stays_below_its_bound(dtype):
    for low, high in [(0, 1), (-1, 0), (-3, -2)]:
        draws = _ops.uniform([20_000], dtype, low, high)
        assert low <= draws.min().item() < draws.max().item() < high
        assert draws.mean().item() == pytest.approx((low + high) / 2, abs=0.02)
    with pytest.raises(OverflowError, match=dtype):
        _ops.uniform([1], dtype, 0, 1e39)


def test_adam_keeps_the_square_of_a_small_float16_gradient():
    layer = nn.Linear(1, 1, bias_attr=False).to(dtype="float16")
    layer.weight.set_value(oarlock.zeros([1, 1], "float16"))

    def step(optimizer):
        layer.weight.grad = oarlock.full([1, 1], 1e-4, "float16")
        optimizer.step()

    first, second = (oarlock.optimizer.Adam(0.125, parameters=layer.parameters()) for _ in range(2))
    step(first)
    step(first)
    second.set_state_dict(first.state_dict())
    step(second)
    assert layer.weight.item() == pytest.approx(-0.375, rel=2e-3)


def test_a_clipping_factor_may_be_too_small_for_float16():
    grad = oarlock.full([600, 600], 50000, "float16")
    ((_, clipped),) = nn.ClipGradByGlobalNorm(0.3)([(grad, grad)])
    np.testing.assert_allclose(clipped.numpy(), 5e-4, 1e-3)


def test_narrow_tensors_are_not_widened_whole():
    """In a process of its own, whose peak no other test has raised."""
    program = """
        import oarlock as ol
        from oarlock.nn import functional as F

        count = 1 << 23
        pixels, halves = ol.ones([count], "uint8"), ol.ones([count // 1024, 1024], "float16")
        calls = '''
            pixels.max(); pixels.any(); pixels.sum(); pixels.argmax(); pixels.topk(2)
            halves.var(); halves.logsumexp(); halves.max(0); halves @ halves[0]
            F.softmax(halves); F.layer_norm(halves, [1024]); halves.cumsum(1)
            halves.reshape([-1]).flip(0); ol.linspace(0, 1, count, "float16")
        '''
        before = ol._C.host_memory_stats()["peak_in_use"]
        for call in calls.replace("\\n", ";").split(";"):
            exec(call.strip())
            extra = ol._C.host_memory_stats()["peak_in_use"] - before
            assert extra < 3 * count, f"{call} took {extra / count} bytes an element"
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True)
