"""Special functions, and those of bits. tests/ops/test_special_functions.py has their extremes."""

import math
import statistics

import numpy as np

from tests.ops.case import INTEGERS, SHAPES, case, data, fixed, integers, positive, uniform


def each(function):
    return np.vectorize(function, otypes=[float])


@each
def erfinv(x):
    return statistics.NormalDist().inv_cdf((1 + x) / 2) / math.sqrt(2)


def bessel_i(x, order, scaled=False):
    """Its integral over a period, which the midpoint rule takes exactly."""
    angles = (np.arange(200) + 0.5) * np.pi / 200
    exponents = x[..., None] * np.cos(angles) - scaled * abs(x)[..., None]
    return np.mean(np.exp(exponents) * np.cos(order * angles), -1)


def polygamma(x, n):
    terms = 20000
    tail = (x + terms - 0.5) ** -n / n
    total = ((x[..., None] + np.arange(terms)) ** -(n + 1.0)).sum(-1) + tail
    return (-1) ** (n + 1) * math.factorial(n) * total


def multigammaln(x, p):
    return p * (p - 1) / 4 * math.log(math.pi) + sum(each(math.lgamma)(x - j / 2) for j in range(p))


@each
def gammaincc(a, x):
    """For a whole or half-whole `a`."""
    powers = np.arange(a % 1, a)
    start = math.erfc(math.sqrt(x)) if a % 1 else 0
    return start + sum(x**k * math.exp(-x) / math.gamma(k + 1) for k in powers)


def right_shift(x, y, is_arithmetic=True):
    return (
        x >> y if is_arithmetic else (x.astype(f"u{x.dtype}") >> y.astype("uint8")).astype(x.dtype)
    )


def frexp(x):
    mantissa, exponent = np.frexp(x)
    return mantissa, exponent.astype("float64")


GAMMA_SHAPES, ENDS = fixed([[0.5], [1], [4], [17.5]]), np.array([0.3, 2.2, 7, 20])

CASES = [
    *(case("erfinv", erfinv, uniform(-0.9, 0.9, *shape)) for shape in SHAPES),
    case("bessel_i", bessel_i, data(3, 7), 2, False),
    *(case("i0", lambda x: bessel_i(x, 0), data(*shape)) for shape in SHAPES),
    case("i1", lambda x: bessel_i(x, 1), np.append(data(6), 0)),
    case("i0e", lambda x: bessel_i(x, 0, True), 30 * data(3, 7)),
    case("i1e", lambda x: bessel_i(x, 1, True), 30 * data(3, 7)),
    case("digamma_derivative", polygamma, positive(3, 7), 1),
    case("polygamma", polygamma, np.array([[-2.4, -0.3], [0.7, 30]]), 2, tolerance=10),
    case("polygamma", lambda x, n: np.array(-np.euler_gamma), np.array(1.0), 0),
    *(case("multigammaln", multigammaln, uniform(1.5, 3, *shape), 3) for shape in SHAPES),
    case("incomplete_gamma", lambda a, x, _: gammaincc(a, x), GAMMA_SHAPES, ENDS, True),
    case("gammaincc", gammaincc, GAMMA_SHAPES, ENDS),
    case("gammaincc", gammaincc, fixed([1, 2, 3, 4]), ENDS),
    case("gammainc", lambda a, x: 1 - gammaincc(a, x), GAMMA_SHAPES, ENDS),
    case("gammainc", lambda a, x: 1 - gammaincc(a, x), fixed([1, 2, 3, 4]), 2.5),
    case("nextafter", np.nextafter, data(3, 7), data(7), order=0),
    *(case("frexp", frexp, uniform(-20, 20, *shape)) for shape in SHAPES),
    case("bitwise_left_shift", np.left_shift, data(3, 7), positive(7) / 2, dtypes=INTEGERS),
    case("bitwise_left_shift", np.left_shift, data(3), 2, dtypes=INTEGERS),
    case("bitwise_right_shift", right_shift, data(3, 7), positive(7) / 2, dtypes=INTEGERS),
    case("bitwise_right_shift", right_shift, integers(-99, 99, 7), integers(0, 9, 7), False),
]
