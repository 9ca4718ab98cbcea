"""Element-wise loops that choose a method by the dtype, size or values of their operands."""

import math

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F
from tests.kernels.test_fast_paths import EDGES, assert_within_places, random
from tests.kernels.test_kernel_accuracy import whole_range

T = oarlock.to_tensor


def integers_of_every_size(dtype):
    limits = np.iinfo(dtype)
    powers = [2**bits + step for bits in (0, 3, 6, 14, 30, 50, 51, 53, 62) for step in (-1, 0, 1)]
    values = [*range(-7, 8), 360, 9973, *powers, *(-n for n in powers), limits.min, limits.max]
    return np.array([n for n in values if limits.min <= n <= limits.max], dtype)


def wrapped(function, x, y):
    """Of Python's integers, cut to the dtype of `x`."""
    exact = [[function(int(a), int(b)) % 2**64 for b in y] for a in x]
    return np.array(exact, "uint64").astype(x.dtype)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "int64"])
def test_integers_divide_as_pythons_do(dtype):
    x = integers_of_every_size(dtype)
    y = x[x != 0]
    for name, function, right in [
        ("floor_divide", int.__floordiv__, y),
        ("remainder", int.__mod__, y),
        ("gcd", math.gcd, x),
    ]:
        found = getattr(oarlock, name)(T(x[:, None]), T(right)).numpy()
        np.testing.assert_array_equal(found, wrapped(function, x, right), name, strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "int64"])
def test_shifts_of_every_width(dtype):
    x, width = integers_of_every_size(dtype), np.iinfo(dtype).bits
    by = np.array([0, 1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, -1]).astype(dtype)

    def places(count):
        return count if 0 <= count < width else width

    column = T(x[:, None])
    for found, function in [
        (column << T(by), lambda a, b: a << places(b)),
        (column >> T(by), lambda a, b: a >> places(b)),
        (column.bitwise_right_shift(T(by), False), lambda a, b: a % 2**width >> places(b)),
    ]:
        np.testing.assert_array_equal(found.numpy(), wrapped(function, x, by), strict=True)
    assert not (T(x) << T(2**32 + 1)).any()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_frexp_over_the_whole_range(dtype):
    with np.errstate(all="ignore"):
        wide = "float64" if dtype == "float64" else "float32"
        x = np.concatenate([whole_range(wide), EDGES]).astype(dtype)
    mantissa, exponent = T(x).frexp()
    assert_within_places(mantissa.numpy(), np.frexp(x)[0], 0)
    np.testing.assert_array_equal(exponent.numpy(), np.where(np.isfinite(x), np.frexp(x)[1], 0))


def test_float32_log1p():
    x = np.concatenate([whole_range("float32"), np.linspace(-1, 3, 9999, dtype="float32"), EDGES])
    with np.errstate(all="ignore"):
        assert_within_places(T(x).log1p().numpy(), np.log1p(x.astype("float64")), 2)


@pytest.mark.parametrize(
    "function",
    [
        *(oarlock.i0, oarlock.i0e, oarlock.i1, oarlock.i1e, oarlock.lgamma),
        *(lambda x, n=n: x.polygamma(n) for n in (1, 2, 9, 25)),
    ],
)
def test_a_special_function_of_float32_is_that_of_float64(function):
    x = T(np.concatenate([whole_range("float32"), random(3001) * 25, EDGES]))
    assert_within_places(function(x).numpy(), function(x.astype("float64")).numpy(), 1)


def test_float32_lgamma_beside_its_zeros():
    steps = np.arange(-40, 41) * 2.0**-22
    x = np.concatenate([1 + steps, 2 + steps, 8 + 4 * steps]).astype("float32")
    assert_within_places(T(x).lgamma().numpy(), np.array([math.lgamma(each) for each in x]), 1)


@pytest.mark.parametrize("count", [1, 8, 511, 512, 1031])
def test_gelu_and_its_gradient_for_spans_of_any_length(count):
    def with_slope(x):
        x.stop_gradient = False
        return F.gelu(x).numpy(), oarlock.grad(F.gelu(x).sum(), x)[0].numpy()

    x = T(random(count) * 6)
    np.testing.assert_allclose(with_slope(x.clone()), with_slope(x.astype("float64")), 4e-7, 4e-7)


def test_gelu_is_zero_far_below_zero():
    assert not F.gelu(-T(np.geomspace(11.7, 3e38, 99), "float32")).any()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_ldexp_is_the_same_with_and_without_a_gradient(dtype):
    whole = [0, 1, -1, 127, 253, 254, 255, -149, -253, -254, 2045, 2047, -2047, 10**9]
    exponents = T([*whole, 0.3, -7.7, np.inf, -np.inf, np.nan]).astype(dtype)
    x = T(np.concatenate([EDGES, random(5)])[:, None]).astype(dtype)
    plain = x.ldexp(exponents).numpy()
    x.stop_gradient = False
    assert_within_places(plain, x.ldexp(exponents).numpy(), 1)


def test_gammaincc_of_whole_shapes_is_a_poisson_sum():
    shapes, ends = np.arange(1, 41), np.geomspace(1e-3, 300, 53)
    terms = [np.exp(k * np.log(ends) - ends - math.lgamma(k + 1)) for k in range(40)]
    found = T(shapes[:, None], "float64").gammaincc(T(ends))
    np.testing.assert_allclose(found.numpy(), np.cumsum(terms, 0), 1e-12)


def test_gammainc_does_not_depend_on_its_neighbours():
    values = T([0, 1e-300, 0.3, 2, 14.9, 15, 40, 999, 3e6, np.inf, np.nan], "float64")
    alone = [[a.gammainc(x).item() for x in values] for a in values]
    np.testing.assert_array_equal(values[:, None].gammainc(values).numpy(), alone)


def test_a_repeated_base_gives_the_same_powers():
    exponents = T(np.concatenate([random(301) * 40, EDGES[EDGES > 3]]))
    for base in EDGES:
        copies = T(np.full(exponents.shape, base))
        assert_within_places((T(base) ** exponents).numpy(), (copies**exponents).numpy(), 0)
    whole = np.arange(-160, 140)
    with np.errstate(over="ignore"):
        expected = np.ldexp(np.float32(3), whole)
    np.testing.assert_array_equal(T(3.0).ldexp(T(whole)).numpy(), expected)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("largest", [0x3C00, 0x7FFF])
@pytest.mark.parametrize(
    "function", [F.gelu, lambda x: F.softplus(x, 2.0), lambda x: 1.5**x, lambda x: x.exp_()]
)
def test_a_large_tensor_of_halves_gives_what_its_parts_do(function, largest, dtype):
    sizes = np.arange(largest + 1, dtype="uint16")
    bits = np.resize(np.concatenate([sizes, sizes | 0x8000]), 3 * 100_001).view("int16")
    x = T(bits).view(dtype)
    parts = oarlock.concat([function(part.clone()) for part in x.split(3)])
    np.testing.assert_array_equal(function(x).view("int16").numpy(), parts.view("int16").numpy())
