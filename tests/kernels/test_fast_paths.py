"""Paths that only large or regular inputs take, against NumPy and the C library."""

import math

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F
from tests.kernels.test_kernel_accuracy import whole_range

EDGES = np.float32([0, 1e-45, 1e-30, 0.5, 1, 2, 2.5, 3, 1e10, 3e38, np.inf, np.nan])
EDGES = np.concatenate([EDGES, -EDGES])


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def assert_within_places(actual, exact, places):
    with np.errstate(all="ignore"):
        expected = exact.astype(actual.dtype)
        close = np.abs(actual - expected) <= places * np.spacing(np.abs(expected))
    same = (close | (actual == expected)) & (np.signbit(actual) == np.signbit(expected))
    wrong = ~(same | (np.isnan(actual) & np.isnan(expected)))
    assert not wrong.any(), (np.argwhere(wrong)[:5], actual[wrong][:5], expected[wrong][:5])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["tan", "asin", "acos", "atan", "sinh", "cosh"])
def test_angles_and_hyperbolas(name, dtype):
    x = np.concatenate([whole_range(dtype), np.linspace(-1, 1, 4001, dtype=dtype)])
    reference = getattr(np, name.replace("a", "arc", name.startswith("a")))
    with np.errstate(all="ignore"):
        exact = reference(x.astype(np.longdouble))
    assert_within_places(getattr(oarlock, name)(oarlock.to_tensor(x)).numpy(), exact, 4)


@pytest.mark.parametrize(
    ("name", "reference", "places"),
    [("atan2", np.arctan2, 4), ("pow", np.power, 2), ("nextafter", None, 0)],
)
def test_functions_of_two_floats(name, reference, places):
    values = np.concatenate([EDGES, random(150) * 9])
    x, y = values[:, None], values[None, :]
    with np.errstate(all="ignore"):
        exact = reference(x.astype("float64"), y) if reference else np.nextafter(x, y)
    actual = getattr(oarlock, name)(oarlock.to_tensor(x), oarlock.to_tensor(y))
    assert_within_places(actual.numpy(), exact, places)


def test_float_remainders_are_exact():
    values = np.concatenate([EDGES, np.float32([0.1, 0.3, 4e6, 5e6]), random(150) * 9])
    x, y = values[:, None], values[None, :]
    a, b = oarlock.to_tensor(x), oarlock.to_tensor(y)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal((a % b).numpy(), x % y)
        np.testing.assert_allclose((a // b).numpy(), x // y, rtol=2e-7)


def test_float32_erfinv_is_that_of_float64():
    near_one = 1 - np.float32(2.0) ** -np.linspace(0, 24, 999, dtype="float32")
    x = oarlock.to_tensor(np.concatenate([near_one, -near_one, EDGES]))
    assert_within_places(x.erfinv().numpy(), x.astype("float64").erfinv().numpy(), 4)


def test_lgamma_is_the_c_librarys():
    x = np.concatenate([np.linspace(-20.3, 40, 977), [1, 2, 5e-324, -1e-310, 1e-300, 1e300]])
    expected = [math.lgamma(each) for each in x]
    np.testing.assert_allclose(oarlock.to_tensor(x).lgamma().numpy(), expected, 1e-13, 2e-14)


@pytest.mark.parametrize(
    "function",
    [oarlock.lgamma, oarlock.digamma, oarlock.i0, oarlock.i1e, lambda x: x.polygamma(2)],
)
def test_a_special_function_does_not_depend_on_its_neighbours(function):
    x = oarlock.to_tensor(np.concatenate([random(43) * 25, EDGES]).astype("float64"))
    np.testing.assert_array_equal(function(x).numpy(), [function(each).item() for each in x])


def with_ties(dtype, *shape):
    x = random(*shape) * 30
    if "int" in dtype:
        return x.astype(dtype) * (np.iinfo(dtype).max // 127 if shape[-1] % 2 else 1)
    x.flat[::7] = np.resize(EDGES, x.flat[::7].size)
    with np.errstate(over="ignore"):
        return x.astype(dtype)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("length", [50, 97, 1000, 20001])
def test_orders_are_stable(dtype, length):
    x = with_ties(dtype, 2, length)
    tensor = oarlock.to_tensor(x)
    ascending = np.argsort(x, kind="stable")
    descending = length - 1 - np.argsort(x[:, ::-1], kind="stable")[:, ::-1]
    np.testing.assert_array_equal(tensor.argsort().numpy(), ascending)
    np.testing.assert_array_equal(tensor.t().argsort(0, True).numpy().T, descending)
    for k in (1, length // 50, length // 2):
        np.testing.assert_array_equal(tensor.topk(k)[1].numpy(), descending[:, :k])
        np.testing.assert_array_equal(tensor.topk(k, largest=False)[1].numpy(), ascending[:, :k])


@pytest.mark.parametrize("length", [1, 2, 7, 64, 201])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searches(length, side):
    sequences, values = np.sort(with_ties("float32", 3, length)), with_ties("float32", 3, 150)
    found = oarlock.searchsorted(
        *map(oarlock.to_tensor, (sequences, values)), right=side == "right"
    )
    expected = [np.searchsorted(*pair, side) for pair in zip(sequences, values, strict=True)]
    np.testing.assert_array_equal(found.numpy(), expected)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64"])
def test_long_rows_are_flipped_rolled_tiled_and_padded(dtype):
    x = (random(3, 5, 2, 37) * 30).astype(dtype)[:, :, 0]
    tensor = oarlock.to_tensor(np.stack([x, x], 2))[:, :, 1]
    for axes in ([2], [0], [1, 2]):
        np.testing.assert_array_equal(tensor.flip(axes).numpy(), np.flip(x, axes))
        shifts = [-40] * len(axes)
        np.testing.assert_array_equal(tensor.roll(shifts, axes).numpy(), np.roll(x, shifts, axes))
    np.testing.assert_array_equal(tensor.tile([2, 1, 2, 3]).numpy(), np.tile(x, [2, 1, 2, 3]))
    for mode, in_numpy in {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}.items():
        expected = np.pad(x[None], [(0, 0), (0, 0), (1, 4), (36, 1)], in_numpy)
        np.testing.assert_array_equal(F.pad(tensor[None], [36, 1, 1, 4], mode).numpy(), expected)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_gathers_and_scatters_along_an_axis(axis):
    x, values = random(70, 60, 50), random(70, 60, 50, seed=1)
    index = np.random.default_rng(0).integers(0, 50, x.shape)
    tensors = [oarlock.to_tensor(each) for each in (x, index, values)]
    taken = oarlock.take_along_axis(*tensors[:2], axis)
    np.testing.assert_array_equal(taken.numpy(), np.take_along_axis(x, index, axis))
    key = list(np.indices(x.shape, sparse=True))
    key[axis] = index
    np.add.at(x, tuple(key), values)
    np.testing.assert_array_equal(oarlock.put_along_axis(*tensors, axis, "add").numpy(), x)
    tensors[1][69, 59, 49] = 70
    with pytest.raises(IndexError, match="70"):
        oarlock.take_along_axis(*tensors[:2], axis)


def test_a_tensor_can_be_scattered_to_by_its_own_elements():
    x = oarlock.to_tensor([1, 0, 2])
    x.put_along_axis_(x, oarlock.to_tensor([10**9, 10**10, 7]), 0)
    assert x.tolist() == [10**10, 10**9, 7]


def test_nonzero_of_many():
    mask = random(70, 60, 50) > np.linspace(-4, 4, 60)[:, None]
    np.testing.assert_array_equal(oarlock.to_tensor(mask).nonzero().numpy(), np.argwhere(mask))


@pytest.mark.parametrize("dtype", [None, "float32", "float64", "int32"])
@pytest.mark.parametrize("stored", ["float64", "float16", "int64", "uint8", ">f4"])
def test_large_arrays_are_copied_in_any_layout(stored, dtype):
    array = np.abs(random(600, 500) * 30).astype(stored)
    for view in (
        array,
        array.T,
        array[::2, 1:],
        array[::-1],
        np.broadcast_to(array[0], (600, 500)),
    ):
        tensor = oarlock.to_tensor(view, dtype)
        np.testing.assert_array_equal(tensor.numpy(), view.astype(dtype or stored))
        tensor.fill_(0)
        assert view.any()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "relu"])
def test_arithmetic_on_every_half_is_that_of_float32_rounded(name, dtype):
    patterns = np.arange(-(2**15), 2**15 + 5).astype("int16")
    x, y = (
        oarlock.to_tensor(each).view(dtype) for each in (patterns, np.roll(patterns, 2**10) * 7)
    )
    function = (lambda a, b: F.relu(a)) if name == "relu" else getattr(oarlock, name)
    wide = function(x.astype("float32"), y.astype("float32")).astype(dtype).astype("float32")
    assert_within_places(function(x, y).astype("float32").numpy(), wide.numpy(), 0)
