"""Gradients at kinks, ties and zeros, where finite differences cannot judge. They are PyTorch's."""

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F

INF = float("inf")


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (F.relu, [-1, 0, 1], [0, 0, 1]),
        (F.relu6, [0, 3, 6], [0, 1, 0]),
        (F.hardtanh, [-1, 0, 1], [0, 1, 0]),
        (F.hardswish, [-3, 0, 3], [0, 0.5, 1]),
        (F.leaky_relu, [0], [0.01]),
        (F.gelu, [-1e4, 0, 1e4], [0, 0.5, 1]),
        (lambda x: F.gelu(x, True), [-1e4, 0, 1e4], [0, 0.5, 1]),
        (F.elu, [-1e4, 1e4], [0, 1]),
        (F.softplus, [-1e4, 1e4], [0, 1]),
        (F.log_sigmoid, [-1e4, 0, 1e4], [1, 0.5, 0]),
        (F.mish, [-1e4, 1e4], [0, 1]),
        (oarlock.abs, [-2, 0, 2], [-1, 0, 1]),
        (oarlock.sqrt, [0, 4], [INF, 0.25]),
        (lambda x: x.clip(-1, 1), [-2, -1, 1, 2], [0, 1, 1, 0]),
        (lambda x: oarlock.maximum(x, 1), [0, 1, 2], [0, 0.5, 1]),
        (oarlock.max, [3, 1, 3], [0.5, 0, 0.5]),
        (oarlock.min, [3, float("nan")], [0, 1]),
        (oarlock.prod, [2, 0, 3], [0, 6, 0]),
        (oarlock.prod, [0, 0, 3], [0, 0, 0]),
        (lambda x: x**0, [0, 2], [0, 0]),
        (lambda x: x**2, [0, -2], [0, -4]),
        (lambda x: 0**x, [0, 2], [0, 0]),
        (lambda x: oarlock.atan2(x, 0), [0], [0]),
        (oarlock.logsumexp, [-INF, 0], [0, 1]),
        (oarlock.norm, [0, 0], [0, 0]),
        (oarlock.std, [2, 2], [0, 0]),
    ],
)
def test_gradient(function, x, expected, create_graph):
    x = oarlock.to_tensor(x, "float32", stop_gradient=False)
    (gradient,) = oarlock.grad(function(x).sum(), x, create_graph=create_graph)
    np.testing.assert_allclose(gradient.numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (oarlock.asin, [-1, 0, 1], [-INF, 0, INF]),
        (oarlock.acos, [-1, 0, 1], [INF, 0, -INF]),
        (lambda x: x**0, [0, 1e-30, 2], [0, 0, 0]),
        (lambda x: x**1, [0, 1e-30, 2], [0, 0, 0]),
        (lambda x: 0**x, [0, 2], [0, 0]),
        (lambda x: oarlock.atan2(x, 0), [0], [0]),
        (F.elu, [-1e4, 1e4], [0, 0]),
        (F.mish, [-1e4, 1e4], [0, 0]),
    ],
)
def test_second_order(function, x, expected):
    x = oarlock.to_tensor(x, "float32", stop_gradient=False)
    (slope,) = oarlock.grad(function(x).sum(), x, create_graph=True)
    assert oarlock.grad(slope.sum(), x)[0].tolist() == expected


def test_the_slope_of_a_power_at_the_ends():
    x = oarlock.to_tensor([-INF, -0.0, 0.0, INF], stop_gradient=False)
    y = oarlock.to_tensor([0.5, 0.5, 0.0, 0.0])
    (slope,) = oarlock.grad(x**y, x, oarlock.to_tensor([1, 1, INF, INF]))
    assert slope.tolist() == [0, INF, 0, 0]


def test_a_power_of_zero_has_a_mixed_derivative():
    x, y = (oarlock.to_tensor([value], stop_gradient=False) for value in (4.0, 0.0))
    (slope,) = oarlock.grad(x**y, x, create_graph=True)
    assert oarlock.grad(slope, y)[0].item() == 1 / 4


def test_the_inputs_of_a_sum_get_separate_gradients():
    x, y = (oarlock.to_tensor([1.0], stop_gradient=False) for _ in range(2))
    seed = oarlock.ones([1])
    (x + y).backward(seed)
    x.grad.scale_(5)
    assert (y.grad.item(), seed.item()) == (1, 1)
