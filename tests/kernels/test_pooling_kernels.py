"""Pooling and its gradients beside NumPy, at sizes that cross each edge of the kernels."""

import itertools

import numpy as np
import pytest

import oarlock
import oarlock.nn.functional as F
from oarlock import _ops


def sliding(size, kernel, stride, padding):
    starts = range(-padding, size + padding - kernel + 1, stride)
    return [slice(max(start, 0), max(start + kernel, 0)) for start in starts]


def adaptive(size, count):
    return [slice(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]


def check(x, rows, columns, largest, mean):
    """`largest` gives values and a mask, and `mean` values, for windows that these slices make."""
    planes = x.reshape(-1, *x.shape[2:]).astype("float64")
    each = np.arange(len(planes))
    places = np.arange(planes[0].size).reshape(x.shape[2:])
    shape = len(planes), len(rows), len(columns)
    incoming = np.random.default_rng(0).integers(1, 5, shape).astype(x.dtype)
    peaks, mask = np.full(shape, np.finfo(x.dtype).min), np.full(shape, -1)
    means = np.zeros(shape)
    peak_grad, mean_grad = np.zeros((len(planes), places.size)), np.zeros_like(planes)
    for (i, down), (j, across) in itertools.product(enumerate(rows), enumerate(columns)):
        window = planes[:, down, across].reshape(len(planes), -1)
        if window.size:
            peaks[:, i, j], means[:, i, j] = window.max(1), window.mean(1)
            mask[:, i, j] = places[down, across].ravel()[window.argmax(1)]
            peak_grad[each, mask[:, i, j]] += incoming[:, i, j]
            mean_grad[:, down, across] += incoming[:, i, j, None, None] / np.float64(
                window.shape[1]
            )

    source = oarlock.to_tensor(x, stop_gradient=False)
    found_peaks, found_mask = largest(source)
    np.testing.assert_array_equal(found_mask.numpy().reshape(shape), mask)
    precision = np.finfo(x.dtype)
    for out, values, gradient in (found_peaks, peaks, peak_grad), (mean(source), means, mean_grad):
        (found,) = oarlock.grad([out], [source], [oarlock.to_tensor(incoming).reshape(out.shape)])
        for tensor, wanted in (out, values), (found, gradient):
            np.testing.assert_allclose(
                tensor.numpy().ravel(), wanted.ravel(), 4 * precision.eps, precision.tiny
            )


def with_ties(shape, dtype):
    return np.random.default_rng(shape).integers(-20, 20, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "padding"),
    [
        ((3, 13, 37, 41), 3, 2, 1),
        ((1, 3, 9, 300), 2, 1, 0),
        ((2, 21, 30, 31), 2, 5, 0),
        ((2, 9, 2, 3), 2, 1, 3),
        ((1, 2, 260, 270), 258, 11, 0),
    ],
    ids=str,
)
def test_sliding_windows(shape, kernel, stride, padding, dtype):
    rows, columns = (sliding(size, kernel, stride, padding) for size in shape[2:])
    options = [kernel], [stride], [padding]
    check(
        with_ties(shape, dtype),
        rows,
        columns,
        lambda x: _ops.max_pool2d(x, *options),
        lambda x: _ops.avg_pool2d(x, *options),
    )


@pytest.mark.parametrize(
    ("shape", "size", "dtype"),
    [
        ((5, 67, 2, 2), (1, 1), "float32"),
        ((2, 9, 23, 29), (1, 1), "float32"),
        ((2, 19, 50, 45), (7, 6), "float64"),
        ((1, 17, 3, 5), (8, 7), "float32"),
        ((9, 50, 50, 50), (2, 3), "float16"),
    ],
    ids=str,
)
def test_adaptive_windows(shape, size, dtype):
    check(
        with_ties(shape, dtype),
        *map(adaptive, shape[2:], size),
        lambda x: F.adaptive_max_pool2d(x, size, return_mask=True),
        lambda x: F.adaptive_avg_pool2d(x, size),
    )


@pytest.mark.parametrize("width", [4, 70_000])
def test_nan_wins_and_minus_infinity_has_a_place(width):
    x = np.full((1, 2, 1, width), -np.inf, "float32")
    x[0, 1, 0, 1:3] = np.nan, 5
    out, mask = F.adaptive_max_pool2d(oarlock.to_tensor(x), 1, return_mask=True)
    np.testing.assert_array_equal(out.numpy().ravel(), [-np.inf, np.nan])
    assert mask.flatten().tolist() == [0, 1]


def test_a_position_past_the_integers_of_float32_is_exact():
    x = oarlock.zeros([1, 1, 4100, 4100])
    x[0, 0, 4095, 4095] = 1
    _, mask = _ops.max_pool2d(x, [2], [4094])
    assert mask[0, 0, 1, 1].item() == 4095 * 4100 + 4095


@pytest.mark.parametrize(("count", "kernel"), [(2**63 - 1, 2), (2, 2**63 - 1)])
def test_fractional_windows_too_many_to_count_are_refused(count, kernel):
    with pytest.raises(ValueError, match="windows do not fit in a size of 5"):
        oarlock.nn.FractionalMaxPool2D(count, kernel, 0.5)(oarlock.ones([1, 1, 5, 7]))
