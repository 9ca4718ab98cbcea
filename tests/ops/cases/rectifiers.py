"""The rarer activations."""

import numpy as np

from tests.ops.case import SHAPES, case, data
from tests.ops.cases.functions import sigmoid

X, IMAGES = data(3, 7), data(2, 4, 2, 3)


def selu(x, scale=1.0507009873554805, alpha=1.6732632423543772):
    return scale * np.where(x > 0, x, alpha * np.expm1(x))


def celu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x / alpha))


ELEMENT_WISE = {
    "selu": selu,
    "celu": celu,
    "softsign": lambda x: x / (1 + abs(x)),
    "softshrink": lambda x, threshold=0.5: x - np.clip(x, -threshold, threshold),
    "hardshrink": lambda x, threshold=0.5: np.where(abs(x) > threshold, x, 0),
    "tanhshrink": lambda x: x - np.tanh(x),
    "thresholded_relu": lambda x, threshold=1.0, value=0.0: np.where(x > threshold, x, value),
    "swish": lambda x: x * sigmoid(x),
}
OPTIONS = {
    "selu": (1.5, 0.5),
    "celu": (2.0,),
    "softshrink": (1.25,),
    "hardshrink": (1.25,),
    "thresholded_relu": (-0.5, 3.0),
}

CASES = [
    *(case(op, formula, data(*shape)) for op, formula in ELEMENT_WISE.items() for shape in SHAPES),
    *(case(op, ELEMENT_WISE[op], X, *options) for op, options in OPTIONS.items()),
    case("prelu", lambda x, w: np.where(x > 0, x, x * w[:, None, None]), IMAGES, data(4)),
    case("prelu", lambda x, w, _: np.where(x > 0, x, x * w), IMAGES, data(3), "NHWC"),
    case("prelu", lambda x, w: np.where(x > 0, x, x * w), data(5), data(1)),
    case("glu", lambda x, _: x[:, :2] * sigmoid(x[:, 2:]), IMAGES, 1),
    case("glu", lambda x: x[:1] * sigmoid(x[1:]), data(2)),
    case("maxout", lambda x, _: np.maximum(x[:, ::2], x[:, 1::2]), IMAGES, 2),
    case("maxout", lambda x, *_: x.max(-1, keepdims=True), IMAGES, 3, -1),
]
