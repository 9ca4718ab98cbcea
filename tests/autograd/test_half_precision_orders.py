"""Recorded gradients of half-precision tensors are computed in float32, as the kernels' are."""

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F


def batch_norm(x):
    statistics = oarlock.zeros([3], x.dtype), oarlock.ones([3], x.dtype)
    return F.batch_norm(x * 512, *statistics, training=True)


# The squares of the norms' inputs overflow float16.
FUNCTIONS = {
    "layer_norm": lambda x: F.layer_norm(x * 512, [4]),
    "batch_norm": batch_norm,
    "cross_entropy": lambda x: F.cross_entropy(x, oarlock.ones([2, 3, 2], "int64")),
    "attention": lambda x: F.fused_attention(x, x, x, is_causal=True),
    "cumprod": lambda x: x.cumprod(-1),
    "matmul": lambda x: oarlock.matmul(x, x[:1], transpose_y=True),
}


def two_orders(function, dtype):
    generator = np.random.default_rng(0)

    def eighths(shape):
        return oarlock.to_tensor(generator.integers(-12, 12, shape) / 8, dtype)

    x = eighths([2, 3, 2, 4])
    x.stop_gradient = False
    out = function(x)
    (first,) = oarlock.grad(out, x, eighths(out.shape), create_graph=True)
    (second,) = oarlock.grad(first, x, eighths(x.shape))
    return first.numpy(), second.numpy()


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 4e-3), ("bfloat16", 3e-2)])
@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_they_are_close_to_those_in_float64(function, dtype, tolerance):
    pairs = zip(two_orders(function, dtype), two_orders(function, "float64"), strict=True)
    for found, exact in pairs:
        np.testing.assert_allclose(found, exact, atol=tolerance * abs(exact).max())
