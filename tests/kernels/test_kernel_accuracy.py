"""Vectorised functions over their whole range, and long sums."""

import math

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F

DTYPES = ["float32", "float64"]
erf = np.vectorize(math.erf)
erfc = np.vectorize(math.erfc)

# The reference, computed in long double where NumPy can, and the units in the last place allowed.
FUNCTIONS = {
    "exp": (np.exp, 2),
    "expm1": (np.expm1, 3),
    "tanh": (np.tanh, 4),
    "log": (np.log, 2),
    "log2": (np.log2, 3),
    "log10": (np.log10, 3),
    "log1p": (np.log1p, 2),
    "sin": (np.sin, 4),
    "cos": (np.cos, 4),
    "erf": (lambda x: erf(x.astype("float64")), 4),
    "floor": (np.floor, 0),
    "ceil": (np.ceil, 0),
    "trunc": (np.trunc, 0),
    "round": (np.rint, 0),
}


def whole_range(dtype):
    info = np.finfo(dtype)
    sizes = np.concatenate(
        [
            np.exp2(np.linspace(np.log2(float(info.smallest_subnormal)), info.maxexp - 0.01, 3000)),
            np.linspace(0, 20, 3001),
            np.linspace(-0.8, 0.2, 50) + np.log(float(info.max)),
            np.linspace(-40, 2, 200) - np.log(float(info.smallest_subnormal)),
            [np.inf, np.nan],
        ]
    ).astype(dtype)
    return np.concatenate([sizes, -sizes])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_within_a_few_units_in_the_last_place(name, dtype):
    reference, allowed = FUNCTIONS[name]
    x = whole_range(dtype)
    actual = getattr(oarlock, name)(oarlock.to_tensor(x)).numpy()
    with np.errstate(all="ignore"):
        expected = reference(x.astype(np.longdouble)).astype(dtype)
        close = np.abs(actual - expected) <= allowed * np.spacing(np.abs(expected))
    wrong = ~(close | (actual == expected) | (np.isnan(actual) & np.isnan(expected)))
    assert not wrong.any(), (x[wrong][:5], actual[wrong][:5], expected[wrong][:5])


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-7), ("float64", 1e-15)])
def test_gelu_and_sigmoid(dtype, tolerance):
    x = np.linspace(-30, 30, 20001).astype(dtype)
    exact = x.astype("float64")
    tensor = oarlock.to_tensor(x)
    gelu = exact * erfc(-exact / math.sqrt(2)) / 2
    np.testing.assert_allclose(F.gelu(tensor).numpy(), gelu, rtol=tolerance, atol=tolerance)
    np.testing.assert_allclose(F.sigmoid(tensor).numpy(), 1 / (1 + np.exp(-exact)), 2 * tolerance)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("function", [oarlock.exp, oarlock.tanh, oarlock.sin, oarlock.erf, F.gelu])
def test_a_result_does_not_depend_on_its_neighbours(function, dtype):
    x = oarlock.to_tensor(np.random.default_rng(0).normal(0, 3, 67).astype(dtype))
    assert function(x).tolist() == [function(x[i]).item() for i in range(67)]


@pytest.mark.parametrize(("shape", "axis"), [((2**22,), 0), ((2**21, 2), 0), ((2, 2**21), 1)])
def test_long_float32_sums_stay_accurate(shape, axis):
    x = oarlock.full(shape, 0.1, "float32")
    np.testing.assert_allclose(x.sum(axis).numpy(), float(np.float32(0.1)) * shape[axis], 2e-6)
    np.testing.assert_allclose(x.mean(axis).numpy(), 0.1, 2e-6)
    np.testing.assert_allclose(F.softmax(x, axis).numpy(), 1 / shape[axis], 2e-6)


def test_a_long_dot_product_stays_accurate():
    x = oarlock.full([2**22], 0.1, "float32")
    assert (x @ x).item() == pytest.approx(0.01 * 2**22, rel=2e-6)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sums_do_not_depend_on_the_thread_count(axis):
    x = oarlock.to_tensor(np.random.default_rng(0).normal(size=(700, 1001)).astype("float32"))
    expected, threads = x.sum(axis).tolist(), oarlock.get_num_threads()
    oarlock.set_num_threads(1)
    try:
        assert x.sum(axis).tolist() == expected
    finally:
        oarlock.set_num_threads(threads)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_variance_of_integers_that_float32_cannot_tell_apart(dtype):
    assert (oarlock.arange(3, dtype=dtype) + 2**30).var().item() == 1
