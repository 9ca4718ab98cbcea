"""Special functions at their extremes, and what the operator table cannot show of their kin."""

import math

import numpy as np
import pytest

import oarlock as ol

INF, NAN = math.inf, math.nan
T = ol.to_tensor

# From mpmath, with 40 digits.
EXTREMES = [
    ("erfinv", [1e-300], 8.86226925452758e-301),
    ("erfinv", [0.009], 0.007976211474570205),
    ("erfinv", [0.9999999999999999], 5.8635847487551676),
    ("i0", [29.9], 708478330489.0145),
    ("i0", [30.1], 862432920031.7792),
    ("i0", [713.0], 6.705128263670996e307),
    ("i1", [-1e-200], -5e-201),
    ("i0e", [1e300], 3.9894228040143264e-151),
    ("i1e", [-31.0], -0.07077639283438568),
    ("polygamma", [1e200, 1], 1e-200),
    ("polygamma", [10000.0, 100], -9.379363201543512e-245),
    ("polygamma", [-7.25, 3], 1558.5411952034044),
    ("polygamma", [0.001, 5], 1.1999999999999998e20),
    ("polygamma", [3.0, 170], -1.8751993239525576e225),
    ("gammainc", [0.001, 1e-300], 0.5014761980108866),
    ("gammainc", [100.0, 1.0], 3.9812808189568546e-159),
    ("gammainc", [500000.0, 499000.0], 0.07858029198714495),
    ("gammaincc", [2.5, 600.0], 2.9375604806858986e-257),
    ("gammaincc", [0.01, 1.02], 0.0021436873512442806),
    ("gammaincc", [1000000.0, 1002000.0], 0.022804095898769864),
    ("gammaincc", [2000000.0, 2004000.0], 0.0023509355615282043),
    ("gammaincc", [2000000.0, 2040000.0], 5.164886403935348e-174),
]
LIMITS = [
    ("erfinv", [-1.0], -INF),
    ("erfinv", [1.5], NAN),
    ("i1", [-INF], -INF),
    ("i0", [NAN], NAN),
    ("i0e", [INF], 0),
    ("polygamma", [-3.0, 1], INF),
    ("polygamma", [0.0, 2], -INF),
    ("polygamma", [INF, 1], 0),
    ("polygamma", [-1e15 - 0.5, 1], math.pi**2),
    ("gammainc", [0.0, 1.0], 1),
    ("gammainc", [0.0, 0.0], NAN),
    ("gammainc", [1.0, INF], 1),
    ("gammainc", [1e300, 1e300], 0.5),
    ("gammaincc", [INF, 1.0], 1),
    ("gammaincc", [1e-320, 1e300], 0),
    ("gammaincc", [2.0, NAN], NAN),
]


@pytest.mark.parametrize(("name", "arguments", "expected"), EXTREMES + LIMITS)
def test_values_in_float64(name, arguments, expected):
    given = [T(each, "float64") if isinstance(each, float) else each for each in arguments]
    np.testing.assert_allclose(getattr(ol, name)(*given).item(), expected, 1e-11)


def test_the_slope_of_gammainc_at_its_ends():
    shapes, ends = T([1.0, 2, 3]), T([0, 0, INF], stop_gradient=False)
    np.testing.assert_allclose(ol.grad(shapes.gammainc(ends), ends)[0].numpy(), [1, 0, 0])


def test_frexp_of_what_is_not_normal():
    x = np.array([0, 1e-45, -INF, NAN, 8], "float32")
    np.testing.assert_equal([part.numpy() for part in T(x).frexp()], list(np.frexp(x)))


def test_nextafter_takes_one_step():
    assert T([0.0, 1, 1]).nextafter(T([-1.0, 2, 1])).tolist() == [-(2**-149), 1 + 2**-23, 1]


def test_shifts_work_within_the_width():
    x, by = T([-8, -8, -8, 8, 72], "int8"), T([1, 8, -1, 9, 1], "int8")
    assert (x << by).tolist() == [-16, 0, 0, 0, -112]
    assert (x >> by).tolist() == [-4, -1, -1, 0, 36]
    assert x.bitwise_right_shift(by, is_arithmetic=False).tolist() == [124, 0, 0, 0, 36]
    assert ol.bitwise_left_shift(x, 1, True, by) is by
    assert by.tolist() == [-16, -16, -16, 16, -112]
    assert ((1 << T([0, 63, 64])).tolist(), (9 >> T([1])).tolist()) == ([1, -(2**63), 0], [4])


def test_histogramdd_of_counts_and_of_edges():
    points = np.array([[1.0, 2], [1, 3], [1, 2.25]])
    expected, expected_edges = np.histogramdd(points, 2)
    for bins in (2, [2, 2], tuple(map(T, expected_edges))):
        found, edges = ol.histogramdd(T(points), bins)
        assert found.tolist() == expected.tolist()
        assert [each.tolist() for each in edges] == [each.tolist() for each in expected_edges]


def test_combinations_take_memory_only_for_their_result():
    assert ol.arange(100).combinations(99).shape == [100, 99]
    with pytest.raises(OverflowError):
        ol.arange(100).combinations(50)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.gammainc_(T([[1.0, -1]])), ValueError, "must not be negative"),
        (lambda x: x.polygamma_(-1), ValueError, "must not be negative"),
        (lambda x: x.polygamma_(171), ValueError, "at most 170"),
        (lambda x: x.multigammaln_(0), ValueError, "at least 1"),
        (lambda x: x << 1, TypeError, "got float32"),
        (lambda x: ol.multiplex([x, x], T([[-1]])), IndexError, "from 0 to 1, got -1"),
        (lambda x: ol.shard_index(T([[20]]), 20, 2, 0), IndexError, "from 0 to 19, got 20"),
        (lambda x: ol.crop(x, [1, 2], [0, 1]), IndexError, "do not fit"),
        (lambda x: x.reduce_as(T([1, 2, 3])), ValueError, "target"),
        (lambda x: x.histogramdd([2, 2, 2]), ValueError, "2 coordinates"),
        (lambda x: x.histogramdd(2, [1, 0, 0, 1]), ValueError, "ascending"),
        (lambda x: x.histogramdd((T([1.0, 0]), T([0.0, 1]))), ValueError, "ascending"),
    ],
)
def test_a_refusal_writes_nothing(call, error, message):
    x = T([[1.0, 2]])
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == [[1, 2]]
