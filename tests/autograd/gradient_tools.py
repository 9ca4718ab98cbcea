"""Helpers for the autograd tests."""

import numpy as np

import oarlock


def leaf(values, dtype="float64", place=None):
    return oarlock.to_tensor(values, dtype, place, stop_gradient=False)


def assert_values(tensor, expected):
    np.testing.assert_allclose(tensor.numpy(), np.asarray(expected), rtol=1e-6, strict=False)
    assert tensor.shape == list(np.shape(expected))


def finite_differences(function, array, step=1e-6):
    """The gradient of `function`, which takes an array and returns a number."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        nudge = np.zeros_like(array)
        nudge[index] = step
        gradient[index] = (function(array + nudge) - function(array - nudge)) / (2 * step)
    return gradient
