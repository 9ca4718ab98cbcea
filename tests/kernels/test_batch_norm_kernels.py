"""Batch normalisation and its gradients beside NumPy, for planes on each side of a vector."""

import numpy as np
import pytest

import oarlock
import oarlock.nn.functional as F

SHAPES = [(37, 531), (16, 150, 2, 2), (5, 70, 3, 5), (9, 33, 4, 4), (3, 5, 7, 7), (2, 3, 1031)]
TOLERANCES = {"float16": 1e-3, "float32": 1e-6, "float64": 1e-14}


def check(x, training):
    dtype, channels = x.dtype.name, x.shape[1]
    random = np.random.default_rng(x.shape)
    incoming = random.normal(size=x.shape).astype(dtype)
    weight, bias, mean, variance = random.uniform(0.5, 2, (4, channels)).astype(dtype)
    inputs = [oarlock.to_tensor(array, stop_gradient=False) for array in (x, weight, bias)]
    running = [oarlock.to_tensor(array) for array in (mean, variance)]
    out = F.batch_norm(inputs[0], *running, *inputs[1:], training, momentum=0.25)
    found = [out, *oarlock.grad([out], inputs, [oarlock.to_tensor(incoming)]), *running]

    def rows(array):
        """With the channels on the last axis, beside which NumPy broadcasts."""
        return np.moveaxis(array, 1, -1).reshape(-1, channels) if array.ndim > 1 else array

    x, incoming, weight, bias, mean, variance = (
        rows(array).astype("longdouble") for array in (x, incoming, weight, bias, mean, variance)
    )
    kept = [mean, variance]
    if training:
        kept = [0.25 * mean + 0.75 * x.mean(0), 0.25 * variance + 0.75 * x.var(0, ddof=1)]
        mean, variance = x.mean(0), x.var(0)
    inverse = (variance + 1e-5) ** -0.5
    standard = (x - mean) * inverse
    through = incoming.mean(0) + standard * (incoming * standard).mean(0) if training else 0
    wanted = [
        standard * weight + bias,
        (incoming - through) * weight * inverse,
        (incoming * standard).sum(0),
        incoming.sum(0),
        *kept,
    ]
    for tensor, array in zip(found, wanted, strict=True):
        limit = float(TOLERANCES[dtype] * np.abs(array).max())
        np.testing.assert_allclose(rows(tensor.numpy()), array.astype("float64"), 0, limit)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_values_gradients_and_statistics(shape, dtype, training):
    check(np.random.default_rng(0).normal(1, 2, shape).astype(dtype), training)


def test_large_halves_are_widened_in_parts():
    check(np.random.default_rng(0).normal(size=(2, 5, 110_000)).astype("float16"), True)


@pytest.mark.parametrize("shape", [(4000, 3), (4, 3, 1000)], ids=str)
@pytest.mark.parametrize(
    ("dtype", "mean", "deviation"), [("float32", 1e6, 1), ("float32", 0, 1e18), ("float64", 1e9, 1)]
)
def test_variance_is_accurate_at_any_scale(shape, dtype, mean, deviation):
    x = np.random.default_rng(0).normal(mean, deviation, shape).astype(dtype)
    x[0] += 10 * deviation
    running = oarlock.zeros([3], dtype), oarlock.zeros([3], dtype)
    F.batch_norm(oarlock.to_tensor(x), *running, training=True, momentum=0)
    wanted = x.astype("longdouble").var((0, *range(2, x.ndim)), ddof=1).astype("float64")
    np.testing.assert_allclose(running[1].numpy(), wanted, rtol=TOLERANCES[dtype])
