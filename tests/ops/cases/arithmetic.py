"""Arithmetic, comparison and logic."""

import numpy as np

from tests.ops.case import ALL, INTEGERS, NUMBERS, SHAPES, case, data, fixed, integers, positive

SPECIAL = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -2.0])
SPECIAL_PAIRS = (SPECIAL[:, None], SPECIAL[None, :])
PAIRS = [((), ()), ((0, 3), (3,)), ((3, 7), (3, 7)), ((3, 7), ()), ((2, 1, 3), (4, 1))]
BITS = ("bool", *INTEGERS)


def binary(op, reference, dtypes, make_x=data, **options):
    for x_shape, y_shape in PAIRS:
        x, y = make_x(*x_shape), data(*y_shape, seed=1)
        yield case(op, reference, x, y, dtypes=dtypes, **options)
    if "float64" in dtypes:
        yield case(op, reference, *SPECIAL_PAIRS, order=0)


def unary(op, reference, dtypes, **options):
    for shape in SHAPES:
        yield case(op, reference, data(*shape), dtypes=dtypes, **options)
    if "float64" in dtypes:
        yield case(op, reference, SPECIAL, order=0)


def sign(x):
    return (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)


def scale(x, scale, bias, bias_after_scale=True):
    return x * scale + bias if bias_after_scale else (x + bias) * scale


def clip(x, min=None, max=None):
    return np.clip(x, min, max)


def isclose(x, y, rtol=1e-5, atol=1e-8, equal_nan=False):
    return np.isclose(x, y, rtol, atol, equal_nan)


def allclose(x, y, **options):
    return isclose(x, y, **options).all()


def equal_all(x, y):
    return np.bool_(np.array_equal(x, y))


def truncated_power(x, y):
    return np.trunc(x.astype("float64") ** y).astype("int64")


COMPARISONS = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "less_than": np.less,
    "less_equal": np.less_equal,
    "greater_than": np.greater,
    "greater_equal": np.greater_equal,
    "logical_and": np.logical_and,
    "logical_or": np.logical_or,
    "logical_xor": np.logical_xor,
}
# Long enough for a block of the loops that write bools, and with many equal pairs.
TIES = (fixed(integers(-1, 2, 75)), fixed(integers(-1, 2, 75, seed=1)))
EXTREMES = np.array([np.iinfo("int64").min, np.iinfo("int64").max, -7, 7])

CASES = [
    *binary("add", np.add, ALL),
    *binary("subtract", np.subtract, NUMBERS),
    *binary("multiply", np.multiply, ALL),
    *binary("divide", np.divide, NUMBERS),
    *binary("floor_divide", np.floor_divide, NUMBERS, order=0),
    *binary("remainder", np.remainder, NUMBERS),
    *binary("pow", np.power, ("float32", "float64"), make_x=positive),
    *binary("maximum", np.maximum, ALL),
    *binary("minimum", np.minimum, ALL),
    *binary("atan2", np.arctan2, NUMBERS),
    case("add", np.add, data(2, 3), integers(0, 9, 3)),
    case("multiply", np.multiply, integers(0, 9, 3).astype("int32"), integers(0, 9, 2, 1)),
    case("floor_divide", np.floor_divide, EXTREMES, np.array([[-1], [2], [-3]]), order=0),
    case("remainder", np.remainder, EXTREMES, np.array([[-1], [2], [-3]]), order=0),
    case(
        "floor_divide", np.floor_divide, np.array(1.0), np.array(0.1), dtypes=("float64",), order=0
    ),
    *(case("pow", np.power, positive(11), fixed(y)) for y in (0, 1, 2, 3, 0.5, -0.5, -1, 2.5)),
    *(case("pow", np.power, np.array([0.0, -1.5]), fixed(y)) for y in (0, 1, 2, 3)),
    case(
        "pow", truncated_power, np.array([-3, -1, 1, 2]), np.array([[-3], [-2], [0], [5]]), order=0
    ),
    *unary("neg", np.negative, NUMBERS),
    *unary("abs", np.abs, NUMBERS),
    *unary("sign", sign, NUMBERS),
    *unary("square", np.square, NUMBERS),
    case("scale", scale, data(3, 7), scale=3, bias=-2, dtypes=NUMBERS),
    case("scale", scale, data(3, 7), scale=0.5, bias=0.25, bias_after_scale=False),
    case("scale", scale, data(), scale=-1.5, bias=0.0),
    case("clip", clip, data(3, 7), min=-1, max=1, dtypes=NUMBERS),
    case("clip", clip, data(3, 7), min=0, dtypes=NUMBERS),
    case("clip", clip, data(3, 7), max=0.5, dtypes=NUMBERS),
    case("clip", clip, data(5), min=1, max=-1),
    case("clip", clip, SPECIAL, min=-1, max=1, order=0),
    case("clip", clip, EXTREMES, max=2**62 + 1, order=0),
    *(each for op, f in COMPARISONS.items() for each in binary(op, f, ALL, order=0)),
    *(case(op, f, *TIES, dtypes=ALL, order=0) for op, f in COMPARISONS.items()),
    case("less_than", np.less, np.array([1, -1], "int32"), np.array(2**32), order=0),
    *unary("logical_not", np.logical_not, ALL, order=0),
    *binary("bitwise_and", np.bitwise_and, BITS, order=0),
    *binary("bitwise_or", np.bitwise_or, BITS, order=0),
    *binary("bitwise_xor", np.bitwise_xor, BITS, order=0),
    *unary("bitwise_not", np.invert, BITS, order=0),
    *unary("isnan", np.isnan, ALL, order=0),
    *unary("isinf", np.isinf, ALL, order=0),
    *unary("isfinite", np.isfinite, ALL, order=0),
    *binary("isclose", isclose, NUMBERS, order=0, rtol=0.3, atol=0.6),
    case("isclose", isclose, *SPECIAL_PAIRS, equal_nan=True, order=0),
    *binary("allclose", allclose, NUMBERS, order=0, atol=1.0),
    case("allclose", allclose, SPECIAL, SPECIAL, equal_nan=True, order=0),
    *binary("equal_all", equal_all, ALL, order=0),
    case("equal_all", equal_all, data(3, 7), data(3, 7), dtypes=ALL, order=0),
]
