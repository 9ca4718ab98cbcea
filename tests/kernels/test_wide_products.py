"""Products with a small weight, which have loops of their own where the CPU has AVX-512."""

import itertools

import numpy as np
import pytest

import oarlock
from oarlock import jit
from oarlock.nn import functional as F

WIDTHS = (1, 9, 16, 17, 32, 47, 49, 64, 65, 130)


def whole_numbers(*shapes):
    """The order of their sums cannot show."""
    random = np.random.default_rng(0)
    return [random.integers(-4, 5, shape).astype("float32") for shape in shapes]


def among_nans(matrix):
    """A view of it, so that a read beyond its edges shows."""
    return oarlock.to_tensor(np.pad(matrix, 1, constant_values=np.nan))[1:-1, 1:-1]


@pytest.mark.parametrize("rows", [5, 6, 7, 8, 9, 11, 49, 145, 301])
def test_they_match_numpy(rows):
    for depth, width in itertools.product((1, 33, 128, 259), WIDTHS):
        a, b = whole_numbers((rows, depth), (depth, width))
        for left in (oarlock.to_tensor(a), among_nans(a), among_nans(a.T).t()):
            np.testing.assert_array_equal((left @ among_nans(b)).numpy(), a @ b)


def test_an_infinity_stays_in_its_row_and_column():
    a, b = np.ones((50, 40), "float32"), np.ones((40, 70), "float32")
    a[49, 3], b[5, 69] = np.inf, np.inf
    expected = np.full((50, 70), 40, "float32")
    expected[49], expected[:, 69] = np.inf, np.inf
    np.testing.assert_array_equal((oarlock.to_tensor(a) @ oarlock.to_tensor(b)).numpy(), expected)


@pytest.mark.parametrize(("rows", "depth"), [(1, 3), (2, 515), (3, 64), (67, 130), (700, 70)])
def test_a_converted_layer_and_its_gradients_match_numpy(rows, depth):
    for width in WIDTHS:
        x, w, bias, slope = whole_numbers((rows, depth), (depth, width), width, (rows, width))
        inputs = [oarlock.to_tensor(each, stop_gradient=False) for each in (x, w, bias)]
        out = jit.to_static(lambda x, w, bias: F.linear(x, w, bias) + x @ w)(*inputs)
        grads = oarlock.grad(out, inputs, among_nans(slope))
        expected = 2 * x @ w + bias, 2 * slope @ w.T, 2 * x.T @ slope, slope.sum(0)
        for got, wanted in zip([out, *grads], expected, strict=True):
            np.testing.assert_array_equal(got.numpy(), wanted)
