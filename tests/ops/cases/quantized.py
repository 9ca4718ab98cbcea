"""Weights that are stored narrow."""

from tests.ops.case import case, data, fixed, integers, positive


def widened(weight, scale):
    return weight.astype("float64") * (1 if scale is None else scale)


def dequantize(weight, scale, dtype):
    return widened(weight, scale)


def widened_weight(weight, scale, dtype, transposed):
    return widened(weight, scale).T if transposed else widened(weight, scale)


def product(x, weight, scale, bias=None):
    return x @ widened(weight, scale).T + (0 if bias is None else bias)


def stored(*shape):
    return integers(-3, 4, *shape).astype("int8")


OPERANDS = [
    (data(5), stored(3, 5), fixed(positive(3, 1))),
    (data(2, 3, 4), stored(5, 4), None),
    (data(9, 3), fixed(data(2, 3)), fixed(positive(2, 1))),
    (data(0, 3), stored(2, 3), fixed(positive(2, 1))),
    (data(2, 0), stored(2, 0), None),
]

CASES = [
    *(case("quantized_matmul", product, *operands) for operands in OPERANDS),
    *(case("quantized_linear", product, *operands, None) for operands in OPERANDS),
    case("quantized_linear", product, *OPERANDS[0], data(3, seed=1)),
    *(
        case("dequantize", dequantize, *args, "float32", dtypes=["float32"], result_dtype="float32")
        for args in [(stored(2, 3, 4), fixed(positive(2, 3, 1))), (stored(3, 2), None)]
    ),
    *(
        case("widened_weight", widened_weight, *args, dtypes=["float32"], result_dtype="float32")
        for args in [
            (stored(3, 4), fixed(positive(3, 1)), "float32", True),
            (stored(3, 2), None, "float32", False),
        ]
    ),
]
