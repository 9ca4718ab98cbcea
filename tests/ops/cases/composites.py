"""Ops that are written with other ops."""

import numpy as np

import oarlock
from oarlock import _ops
from tests.ops.case import ALL, FLOATS, NUMBERS, case, data, fixed, mask, positive, uniform
from tests.ops.cases.functions import SPECIAL, sigmoid
from tests.ops.cases.layers import attention

X, Y, CUBE = data(2, 3), data(2, 3, seed=1), data(2, 3, 4)
CHANCES, OTHER_CHANCES = uniform(0.1, 0.9, 2, 3), uniform(0.1, 0.9, 2, 3, seed=1)
HEADS = data(2, 3, 2, 2), data(2, 4, 2, 2, seed=1), data(2, 4, 2, 2, seed=2)


def norm(x, p=2, axis=None, keepdim=False):
    return np.linalg.vector_norm(x, ord=p, axis=axis, keepdims=keepdim).astype("float64")


def normalize(x, p=2, axis=1, epsilon=1e-12):
    return x / np.maximum(norm(x, p, axis, True), epsilon)


def cosine_similarity(x1, x2, axis=1):
    x1, x2 = np.broadcast_arrays(x1, x2)
    return (normalize(x1, 2, axis) * normalize(x2, 2, axis)).sum(axis)


def losses(op, formula, *args, **kwargs):
    def reference(*given, reduction, **options):
        loss = formula(*given, **options)
        return loss if reduction == "none" else getattr(loss, reduction)()

    for reduction in ("none", "mean", "sum"):
        yield case(op, reference, *args, reduction=reduction, **kwargs)


def huber(x, y, delta):
    return np.where(abs(x - y) <= delta, (x - y) ** 2 / 2, delta * (abs(x - y) - delta / 2))


def cross_entropy(chance, label, weight=1, pos_weight=1):
    return -weight * (pos_weight * label * np.log(chance) + (1 - label) * np.log(1 - chance))


def of_logits(logit, label, weight=1, pos_weight=1):
    return cross_entropy(sigmoid(logit), label, weight, pos_weight)


def diag(x, offset=0, padding_value=0):
    if x.ndim == 2:
        return np.diag(x, offset)
    return np.where(np.diag(np.ones(len(x), bool), offset), np.diag(x, offset), padding_value)


def index_put(x, indices, value, accumulate=False):
    if accumulate:
        np.add.at(x, tuple(indices), value)
    else:
        x[tuple(indices)] = value
    return x


def index_add(x, index, axis, value, alpha=1):
    np.add.at(x, (*[slice(None)] * (axis % x.ndim), index), alpha * value)
    return x


def scatter_nd(index, updates, shape):
    return index_put(np.zeros(shape, updates.dtype), index.T, updates, accumulate=True)


def drawn_as(draw):
    """The reference is another op, after the seed that every case runs with."""

    def reference(*args, **kwargs):
        oarlock.seed(0)
        return draw(*args, **kwargs).numpy()

    return reference


def dropped_channels(x, p):
    return x * drawn_as(_ops.dropout)(oarlock.ones([*x.shape[:2], 1, 1], "float64"), p)


def attention_with_dropout(query, key, value, attn_mask, dropout_p, is_causal):
    batch, keys, heads, _ = key.shape
    identity = np.broadcast_to(np.eye(keys)[:, None], (batch, keys, heads, keys))
    weights = attention(query, key, identity, attn_mask, is_causal).transpose(0, 2, 1, 3)
    kept = drawn_as(_ops.dropout)(oarlock.ones(weights.shape, "float64"), dropout_p)
    return np.einsum("bhqk,bkhd->bqhd", weights * kept, value)


PRODUCTS = [
    case("mm", np.matmul, X, data(3, 2), dtypes=NUMBERS),
    case("bmm", np.matmul, CUBE, data(2, 4, 1), dtypes=NUMBERS),
    case("mv", np.matmul, X, data(3), dtypes=NUMBERS),
    case("dot", np.dot, data(3), data(3, seed=1), dtypes=NUMBERS),
    case("dot", np.vecdot, X, Y, dtypes=NUMBERS),
    case("dot", np.vecdot, data(0, 3), data(0, 3)),
    case("outer", np.outer, X, data(2), dtypes=NUMBERS),
    *(
        case("addmm", lambda i, x, y, b, a: b * i + a * x @ y, data(2), X, data(3, 2), *factors)
        for factors in [(0.5, -2.0), (1, 1), (0, 1), (1, 0)]
    ),
]

NORMS = [
    *(case("norm", norm, X, p) for p in (2, 1, 3, 0.5, -1.5, np.inf, -np.inf)),
    case("norm", norm, np.array([0.0, 2, 3]), 0, order=0),
    case("norm", norm, CUBE, 2, (0, -1), True, dtypes=NUMBERS),
    case("std", lambda x: x.std(ddof=1), X, dtypes=NUMBERS),
    case("std", lambda x, *_: x.std(1, keepdims=True), CUBE, 1, False, True),
    case("normalize", normalize, X, dtypes=NUMBERS),
    case("normalize", normalize, CUBE, 1.5, (0, 2)),
    case("normalize", normalize, X, np.inf, 0),
    case("normalize", normalize, X, epsilon=10.0),
    case("cosine_similarity", cosine_similarity, X, Y),
    case("cosine_similarity", cosine_similarity, data(2, 1, 3), data(2, 3), -2),
]

ELEMENTS = [
    case("lerp", lambda x, y, w: x + w * (y - x), X, data(3), data(2, 1), dtypes=NUMBERS),
    case("lerp", lambda x, y, w: x + w * (y - x), X, Y, 0.75),
    case("nan_to_num", np.nan_to_num, X, dtypes=NUMBERS),
    case("nan_to_num", np.nan_to_num, SPECIAL, nan=1.0, posinf=np.inf, neginf=-3.0, order=0),
    case("nan_to_num", np.nan_to_num, SPECIAL, dtypes=("float64",), order=0),
    case("count_nonzero", np.count_nonzero, SPECIAL, order=0),
    case("count_nonzero", np.count_nonzero, X * mask(2, 3), 1, dtypes=FLOATS, order=0),
]

LOSSES = [
    *losses("mse_loss", lambda x, y: (x - y) ** 2, X, data(3)),
    *losses("l1_loss", lambda x, y: abs(x - y), X, Y),
    *losses("smooth_l1_loss", huber, X, Y, delta=1.5),
    *losses("binary_cross_entropy", cross_entropy, CHANCES, OTHER_CHANCES, positive(3)),
    *losses("binary_cross_entropy_with_logits", of_logits, X, CHANCES),
    *losses("binary_cross_entropy_with_logits", of_logits, X, CHANCES, Y, pos_weight=positive(3)),
    *losses("kl_div", lambda x, y: y * (np.log(y) - x), X, CHANCES),
    case("kl_div", lambda x, y, *_: (np.exp(y) * (y - x)).sum() / 2, X, Y, "batchmean", True),
]

NEW_TENSORS = [
    case("zeros", np.zeros, [2, 3], order=0),
    case("ones", np.ones, [2, 3], "int32", order=0),
    case("empty", np.empty, [0, 3], order=0),
    case("zeros_like", np.zeros_like, X, dtypes=ALL, order=0),
    case("ones_like", np.ones_like, X, "int32", order=0),
    case("empty_like", np.empty_like, data(0, 3), dtypes=ALL, order=0),
    case("clone", np.copy, X, dtypes=ALL),
    case("numel", np.size, X, order=0),
    case("paddle_arange", np.arange, 3, order=0),
    case("paddle_arange", np.arange, 1, 2, 0.25, order=0),
    case("diag", diag, data(3), -1, 7, dtypes=NUMBERS),
    case("diag", diag, X, 1, dtypes=ALL),
    case("rand", drawn_as(_ops.uniform), [2, 3], order=0),
    case("randn", drawn_as(_ops.gaussian), [2, 3], order=0),
    case("rand_like", drawn_as(lambda x: _ops.uniform(x.shape)), X, dtypes=("float32",), order=0),
    case("randn_like", drawn_as(lambda x: _ops.gaussian(x.shape)), X, dtypes=("float32",), order=0),
    case("paddle_randint", drawn_as(_ops.randint), 2, 9, [5], order=0),
    case("paddle_randint", drawn_as(lambda high: _ops.randint(0, high, [1])), 99, order=0),
    case("paddle_bernoulli", np.copy, fixed([[0, 1], [1, 0]]), order=0),
    case("paddle_bernoulli", lambda x, p: np.ones_like(x), X, 1.0, order=0),
]

AXES = [
    *(case("t", np.transpose, x, dtypes=ALL) for x in (X, data(3), data())),
    case("swapaxes", np.swapaxes, CUBE, 0, -1, dtypes=ALL),
    case("moveaxis", np.moveaxis, CUBE, [0, 1], [-1, 0], dtypes=ALL),
    case("moveaxis", np.moveaxis, CUBE, 2, 1),
    case("broadcast_to", np.broadcast_to, data(2, 1), [2, 2, 3], dtypes=ALL),
    case("expand_as", lambda x, y: np.broadcast_to(x, y.shape), data(3), fixed(X), dtypes=ALL),
    case("unstack", lambda x, *_: list(x.T), X, 1, 3, dtypes=ALL),
    case("slice", lambda x, *_: x[:1, :, 1:], CUBE, [2, 0], [1, 0], [2**63 - 1, -1], dtypes=ALL),
    case("slice", lambda x, *_: x, X, [], [], []),
    case("strided_slice", lambda x, *_: x[:, ::2, 3:0:-2], CUBE, [1, -1], [0, 3], [9, 0], [2, -2]),
    case("strided_slice", lambda x, *_: x[:, ::-1], X, [1], [2**63 - 1], [-(2**63)], [-1]),
]

WRITES = [
    case("paddle_index_put", index_put, CUBE, [np.array([1, 0]), np.array([2, 2])], data(4)),
    case("paddle_index_put", index_put, CUBE, [np.eye(2, 3) > 0, np.array([1, 1])], data(2), True),
    case("index_add", index_add, X, np.array([2, 2]), -1, data(2, 2), 2, dtypes=NUMBERS),
    case("index_add", index_add, X, np.array([1]), 0, data()),
    case("scatter_nd", scatter_nd, np.array([[1], [1]]), X, [3, 3], dtypes=NUMBERS),
]

LAYERS = [
    case("paddle_pad", lambda x, _: np.pad(x, [(1, 0), (0, 2)]), X, [1, 0, 0, 2], dtypes=ALL),
    case("paddle_pad", lambda x, _: np.pad(x[:, 1:], [(0, 0), (0, 1)]), X, [-1, 1]),
    case("paddle_pad", lambda x, *_: x[..., [1, 2, 3, 1, 2]], CUBE, [-1, 2], "circular"),
    case("paddle_pad", lambda x, *_: x[:, [1, 0, 1]], CUBE, [1, -1], "reflect", 0, "NLC"),
    case("dropout2d", dropped_channels, data(2, 3, 2, 2), 0.5),
    case("dropout2d", lambda x, training: x, data(1, 2, 2, 1), training=False),
    *(
        case("scaled_dot_product_attention", attention_with_dropout, *HEADS, *options)
        for options in [
            (np.array([[True], [False], [True]]), 0.25, True),
            (data(3, 4), 0.25, False),
            (data(3, 4), 0.0, True),
        ]
    ),
]

CASES = [*PRODUCTS, *NORMS, *ELEMENTS, *LOSSES, *NEW_TENSORS, *AXES, *WRITES, *LAYERS]
