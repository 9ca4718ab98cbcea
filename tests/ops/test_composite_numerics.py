"""Where a formula that is right on paper goes wrong in floating point, or takes a wrong shape."""

import math

import numpy as np
import pytest

import oarlock as ol
from oarlock.nn import functional as F

INF, NAN = math.inf, math.nan
T = ol.to_tensor


def half(values):
    return T(values, "float16")


def spike():
    """Its square does not fit in float16, but the mean of the squares does."""
    return half([400.0, 0, 0, 0])


# In each, a step of the plain formula overflows or underflows, or a number is rounded too early.
IN_FLOAT16 = {
    "norm": (lambda: half([300, 400]).norm(), 500),
    "small norm": (lambda: half([3e-4, 4e-4]).norm(), 5e-4),
    "3-norm": (lambda: half([300, 400, 500]).norm(3), 600),
    "0-norm": (lambda: ol.ones([3000], "float16").norm(0), 3000),
    "std": (lambda: half([-400, 0, 400]).std(), 400),
    "normalize": (lambda: F.normalize(half([[300, 400]])), [[0.6, 0.8]]),
    "normalize zeros": (lambda: F.normalize(half([[0, 0]])), [[0, 0]]),
    "cosine": (lambda: F.cosine_similarity(half([[3e-4, 4e-4]]), half([[400, 300]])), [0.96]),
    "mse": (lambda: F.mse_loss(spike(), 0), 40000),
    "l1": (lambda: F.l1_loss(half([6e4, 0]), half([-6e4, 0])), 6e4),
    "huber": (lambda: F.smooth_l1_loss(spike(), 0, delta=500), 20000),
    "logits": (lambda: F.binary_cross_entropy_with_logits(spike(), 0 * spike(), 200), 20104),
    "kl": (lambda: F.kl_div(half([[-6e4]] * 4), half([[1]] * 4), "batchmean"), 6e4),
    "lerp": (lambda: ol.lerp(half([-6e4]), half([6e4]), 0.25), [-3e4]),
    "small weight": (lambda: ol.lerp(half([0]), half([6e4]), 1e-8), [6e-4]),
    "addmm": (lambda: ol.addmm(half([1]), half([[400]]), half([[400]]), alpha=1e-3), [[161]]),
    "dot": (lambda: ol.dot(half([400, 400]), half([400, -399])), 400),
    "index_add": (lambda: half([0]).index_add(T([0]), 0, half([6e4]), 1e-8), [6e-4]),
    "add_n": (lambda: ol.add_n([half([6e4]), half([6e4]), half([-6e4])]), [6e4]),
    "nan_to_num": (lambda: half([INF, -INF, NAN]).nan_to_num(), [65504, -65504, 0]),
}


@pytest.mark.parametrize("name", IN_FLOAT16)
def test_only_the_result_is_rounded_to_float16(name):
    compute, expected = IN_FLOAT16[name]
    np.testing.assert_allclose(compute().numpy(), np.array(expected, "float16"), 2e-3, strict=True)


def test_bfloat16_keeps_a_small_difference_of_large_terms():
    x, y = T([256], "bfloat16"), T([-1], "bfloat16")
    assert ol.lerp(y, x, 1 / 257).abs().item() < 1e-4


def test_narrow_integers_do_not_wrap_around_in_a_loss():
    x, y = T([0, 200], "uint8"), T([100, 0], "uint8")
    assert (F.l1_loss(x, y).item(), F.mse_loss(x, y).item()) == (150, 25000)
    assert T([30, 40], "uint8").norm().item() == 50


def test_labels_may_be_integers():
    assert F.binary_cross_entropy(T([0.5]), T([1])).item() == pytest.approx(math.log(2))


def test_lerp_meets_its_ends():
    x, y = T([1e8, 0.1]), T([1.0, 1e8])
    assert (ol.lerp(x, y, 0.0).tolist(), ol.lerp(x, y, 1.0).tolist()) == (x.tolist(), y.tolist())


def test_a_factor_of_zero_leaves_its_term_out_of_addmm():
    good, bad = T([[2.0]]), T([[NAN]], stop_gradient=False)
    assert ol.addmm(good, bad, good, alpha=0).tolist() == [[2]]
    result = ol.addmm(bad, good, good, beta=0)
    assert (result.tolist(), ol.grad(result, bad)[0].tolist()) == ([[4]], [[0]])


def test_a_class_with_no_share_adds_no_loss():
    logits, labels = T([INF, -INF, INF, -INF]), T([1.0, 0, 0, 1])
    losses = F.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    assert losses.tolist() == [0, 0, INF, INF]
    assert F.kl_div(T([-INF, 0]), T([0.0, 1])).item() == 0
    assert F.kl_div(T([-INF, 0]), T([-INF, 0]), log_target=True).item() == 0


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: x.norm(), [0.0, 0], [0, 0]),
        (lambda x: x.norm(0.5), [0.0, 4], [0, 1]),
        (lambda x: x.std(), [3.0, 3], [0, 0]),
        (lambda x: F.smooth_l1_loss(x, 0, "sum", 2), [INF, -INF, 1], [2, -2, 1]),
        (lambda x: F.binary_cross_entropy_with_logits(x, T([1.0, 1])), [INF, -INF], [0, -0.5]),
    ],
)
def test_gradients_at_the_edges_are_finite(function, x, expected):
    x = T(x, stop_gradient=False)
    np.testing.assert_allclose(ol.grad(function(x), x)[0].numpy(), expected, 1e-6)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (ol.bmm, [(1, 2, 3), (4, 3, 2)]),
        (ol.dot, [(1, 3), (2, 3)]),
        (ol.addmm, [(4, 2), (1, 3), (3, 2)]),
        (ol.addmm, [(1, 2, 2), (2, 3), (3, 2)]),
        (lambda x, value: x.index_add(T([0, 1]), 0, value), [(3, 2), (1, 2)]),
        (lambda x, value: x.index_add(T([[0, 1]]), 0, value), [(3, 2), (1, 2, 2)]),
        (lambda x: F.pad(x, [-3, -2]), [(1, 4)]),
        (F.binary_cross_entropy_with_logits, [(3, 1), (3,)]),
    ],
)
def test_shapes_that_only_broadcasting_would_fit_are_refused(function, shapes):
    with pytest.raises(ValueError, match=r"shape|size"):
        function(*map(ol.ones, shapes))
