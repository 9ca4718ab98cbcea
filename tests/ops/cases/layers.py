"""Matrix products, softmax, layer normalisation and the fused ops."""

import numpy as np

from tests.ops.case import NUMBERS, case, data, mask
from tests.ops.cases.functions import gelu, sigmoid

LOGITS = np.array(
    [[1e4, 9999, -1e4], [-np.inf, 0, 1], [np.nan, 0, 1], [np.inf, 0, 1], [-np.inf] * 3]
)
ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "gelu": gelu,
    "gelu_tanh": lambda x: gelu(x, approximate=True),
    "silu": lambda x: x * sigmoid(x),
}


def matmul(x, y, transpose_x=False, transpose_y=False):
    x = x.swapaxes(-1, -2) if transpose_x and x.ndim > 1 else x
    y = y.swapaxes(-1, -2) if transpose_y and y.ndim > 1 else y
    return x @ y


def product(x_shape, y_shape, **options):
    return case("matmul", matmul, data(*x_shape), data(*y_shape, seed=1), dtypes=NUMBERS, **options)


def linear(x, weight, bias=None, activation="none"):
    return ACTIVATIONS[activation](x @ weight if bias is None else x @ weight + bias)


def log_softmax(x, axis=-1):
    axis = axis if x.ndim else None
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def softmax(x, axis=-1):
    return np.exp(log_softmax(x, axis))


def layer_norm(x, normalized_shape, weight=None, bias=None, epsilon=1e-5):
    axes = tuple(range(-len(normalized_shape), 0))
    out = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)
    out = out if weight is None else out * weight.reshape(normalized_shape)
    return out if bias is None else out + bias.reshape(normalized_shape)


def add_layer_norm(x, residual, weight=None, bias=None, epsilon=1e-5):
    return layer_norm(x + residual, x.shape[-1:], weight, bias, epsilon)


def attention(query, key, value, attn_mask=None, is_causal=False, scale=None):
    scores = np.einsum("bqhd,bkhd->bhqk", query, key) * (scale or query.shape[-1] ** -0.5)
    if attn_mask is not None:
        scores += np.where(attn_mask, 0, -np.inf) if attn_mask.dtype == bool else attn_mask
    if is_causal:
        scores += np.triu(np.full(scores.shape[-2:], -np.inf), 1)
    blocked = np.isneginf(scores).all(-1, keepdims=True)
    return np.einsum("bhqk,bkhd->bqhd", np.where(blocked, 0, softmax(scores)), value)


def attending(*attn_mask, queries=3, keys=4, **options):
    inputs = data(2, queries, 2, 3), data(2, keys, 2, 3, seed=1), data(2, keys, 2, 2, seed=2)
    return case("fused_attention", attention, *inputs, *attn_mask, **options)


def softmaxes(op, reference):
    for shape, axis in [((), -1), ((0, 3), 1), ((3, 0), 1), ((2, 11), -1), ((2, 3, 2), 1)]:
        yield case(op, reference, data(*shape), axis=axis)
    yield case(op, reference, LOGITS, order=0)
    yield case(
        op, lambda x, dtype: reference(x), data(2, 3), dtype="float64", result_dtype="float64"
    )
    yield case(op, reference, data(1, 100_000), order=0)


AFFINE = data(2, 2, 3), data(3, 4, seed=1), data(4, seed=2)

CASES = [
    product((2, 3), (3, 4)),
    product((3, 2), (3, 4), transpose_x=True),
    product((2, 3), (4, 3), transpose_y=True),
    product((2, 3, 2), (4, 3), transpose_x=True, transpose_y=True),
    product((3,), (3,), transpose_x=True, transpose_y=True),
    product((3,), (2, 3, 4)),
    product((3,), (2, 4, 3), transpose_y=True),
    product((2, 4, 3), (3,)),
    product((3, 2), (2, 3, 4), transpose_x=True),
    product((2, 1, 2, 3), (3, 3, 2)),
    product((0, 3), (3, 2)),
    product((2, 0), (0, 3)),
    product((0, 2, 3), (3, 2)),
    case("matmul", matmul, np.array([[0.0, 1], [1, 1]]), np.array([[np.inf], [1]]), order=0),
    case("linear", linear, *AFFINE, dtypes=NUMBERS),
    case("linear", linear, data(3), data(3, 2)),
    case("linear", linear, data(0, 3), *AFFINE[1:]),
    case("linear", linear, data(2, 0), data(0, 4), data(4)),
    *(case("fused_linear_activation", linear, *AFFINE, activation=a) for a in ACTIVATIONS),
    case("fused_linear_activation", linear, *AFFINE[:2], activation="gelu"),
    case("fused_linear_activation", linear, data(0, 3), *AFFINE[1:], activation="silu"),
    *softmaxes("softmax", softmax),
    *softmaxes("log_softmax", log_softmax),
    case("layer_norm", layer_norm, data(3, 11), [11], data(11), data(11, seed=1)),
    case("layer_norm", layer_norm, data(2, 2, 3), [2, 3], data(2, 3), data(6)),
    case("layer_norm", layer_norm, data(35, 3), [3], None, data(3), epsilon=0.1),
    case("layer_norm", layer_norm, data(0, 3), [3], data(3)),
    case("layer_norm", layer_norm, 1e4 + np.arange(33.0), [33], order=0),
    case("layer_norm", layer_norm, LOGITS, [3], order=0),
    case(
        "fused_add_layer_norm",
        add_layer_norm,
        data(2, 9),
        data(2, 9, seed=1),
        data(9),
        data(9, seed=1),
    ),
    case("fused_add_layer_norm", add_layer_norm, data(5), data(5, seed=1)),
    case("fused_add_layer_norm", add_layer_norm, data(0, 3), data(0, 3), data(3)),
    attending(),
    attending(is_causal=True, scale=0.3),
    attending(is_causal=True, queries=4, keys=2),
    attending(mask(2, 1, 3, 4)),
    attending(np.array([[True], [False], [True]])),
    attending(data(2, 1, 1, 4), is_causal=True),
    attending(queries=0),
    attending(keys=0),
]
