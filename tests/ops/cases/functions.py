"""Elementary functions, rounding and activations."""

import math

import numpy as np

from tests.ops.case import NUMBERS, SHAPES, case, data, positive, uniform

SPECIAL = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, -1.0, 1.0, 80.0, -80.0, 1e4, -1e4])
HALVES = np.array([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.0**40])

erf = np.vectorize(math.erf, otypes=["float64"])


def within_one(*shape):
    return uniform(-0.9, 0.9, *shape)


def wide(*shape):
    """Reaches every piece of the piecewise activations."""
    return np.asarray(4 * data(*shape))


def function(op, reference, make=data, **attributes):
    for shape in SHAPES:
        yield case(op, reference, make(*shape), **attributes)
    yield case(op, reference, SPECIAL, order=0, **attributes)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x, approximate=False):
    if approximate:
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    return x * (1 + erf(x / math.sqrt(2))) / 2


def softplus(x, beta=1.0, threshold=20.0):
    return np.where(beta * x > threshold, x, np.logaddexp(0, beta * x) / beta)


def leaky_relu(x, negative_slope=0.01):
    return np.where(x > 0, x, negative_slope * x)


def elu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x))


def hardsigmoid(x, slope=1 / 6, offset=0.5):
    return np.clip(slope * x + offset, 0, 1)


def whole(rounding):
    return lambda x: rounding(x).astype(x.dtype)


ROUNDINGS = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "round": np.rint}

CASES = [
    *function("reciprocal", lambda x: 1 / x),
    *function("sqrt", np.sqrt, positive),
    *function("rsqrt", lambda x: 1 / np.sqrt(x), positive),
    *function("exp", np.exp),
    *function("expm1", np.expm1),
    *function("log", np.log, positive),
    *function("log2", np.log2, positive),
    *function("log10", np.log10, positive),
    *function("log1p", np.log1p, within_one),
    *function("sin", np.sin),
    *function("cos", np.cos),
    *function("tan", np.tan, within_one),
    *function("asin", np.arcsin, within_one),
    *function("acos", np.arccos, within_one),
    *function("atan", np.arctan),
    *function("sinh", np.sinh),
    *function("cosh", np.cosh),
    *function("tanh", np.tanh),
    *function("erf", erf),
    case("exp", np.exp, data(5), dtypes=NUMBERS),
    case("sqrt", np.sqrt, positive(5), dtypes=NUMBERS),
    *(each for op, f in ROUNDINGS.items() for each in function(op, f)),
    *(case(op, whole(f), data(5), dtypes=NUMBERS) for op, f in ROUNDINGS.items()),
    *(case(op, f, HALVES, order=0) for op, f in ROUNDINGS.items()),
    case("round", np.round, data(9), decimals=1),
    case("round", np.round, 100 * data(9), decimals=-1),
    *function("relu", lambda x: np.maximum(x, 0)),
    case("relu", lambda x: np.maximum(x, 0), data(9), dtypes=NUMBERS),
    *function("relu6", lambda x: np.clip(x, 0, 6), wide),
    *function("leaky_relu", leaky_relu),
    case("leaky_relu", leaky_relu, data(9), negative_slope=-0.5),
    *function("elu", elu),
    case("elu", elu, data(9), alpha=0.5),
    *function("gelu", gelu),
    *function("gelu", gelu, approximate=True),
    *function("sigmoid", sigmoid, wide),
    *function("log_sigmoid", lambda x: -np.logaddexp(0, -x), wide),
    *function("silu", lambda x: x * sigmoid(x), wide),
    *function("mish", lambda x: x * np.tanh(np.logaddexp(0, x)), wide),
    *function("softplus", softplus, wide),
    case("softplus", softplus, data(9), beta=2.0, threshold=1.5),
    *function("hardtanh", lambda x: np.clip(x, -1, 1)),
    case("hardtanh", lambda x, min, max: np.clip(x, min, max), data(9), min=-0.5, max=1.5),
    *function("hardsigmoid", hardsigmoid, wide),
    case("hardsigmoid", hardsigmoid, data(9), slope=0.5, offset=0.25),
    *function("hardswish", lambda x: x * np.clip(x + 3, 0, 6) / 6, wide),
]
