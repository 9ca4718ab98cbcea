"""Losses for many classes, activations with noise, and features that are mixed."""

import numpy as np

import oarlock as ol
from oarlock import _ops
from tests.ops.case import case, data
from tests.ops.cases.layers import softmax

ROWS, OTHERS = data(3, 4), data(3, 4, seed=1)
CLASSES = np.array([3, 0, 1])
SATURATION = -1.7580993408473766


def multi_label_margin_loss(x, label, reduction="none"):
    losses = []
    for row, listed in zip(x, label.tolist(), strict=True):
        targets = listed[: [*listed, -1].index(-1)]
        others = np.delete(row, targets)
        losses.append(sum(np.maximum(1 - row[t] + others, 0).sum() for t in targets) / len(row))
    return np.mean(losses) if reduction == "mean" else np.array(losses)


def npair_loss(anchor, positive, labels, l2_reg):
    alike = labels[:, None] == labels
    logs = np.log(softmax(anchor @ positive.T))
    losses = [-row[chosen].mean() for row, chosen in zip(logs, alike, strict=True)]
    return np.mean(losses) + l2_reg / 4 * (anchor**2 + positive**2).sum() / len(anchor)


def hsigmoid_loss(x, label, classes, weight, bias=None, path_table=None, path_code=None):
    def path(n):
        if path_table is not None:
            pairs = zip(path_table[n], path_code[n], strict=True)
            return [(node, choice) for node, choice in pairs if node >= 0]
        digits = f"{label[n] + classes:b}"
        return [(int(digits[:i], 2) - 1, int(digits[i])) for i in range(1, len(digits))]

    scores = x @ weight.T + (0 if bias is None else bias.T)
    terms = [
        [np.log1p(np.exp(scores[n, node])) - choice * scores[n, node] for node, choice in path(n)]
        for n in range(len(x))
    ]
    return np.array([[sum(row)] for row in terms])


def adaptive_log_softmax(x, label, head_weight, tails, cutoffs, head_bias):
    head = softmax(x @ head_weight + head_bias)
    clusters = [
        head[..., cutoffs[0] + i, None] * softmax(x @ tails[2 * i] @ tails[2 * i + 1])
        for i in range(len(cutoffs) - 1)
    ]
    every = np.log(np.concatenate([head[..., : cutoffs[0]], *clusters], -1))
    out = np.take_along_axis(every, label[..., None], -1)[..., 0]
    return out, -out.mean()


def draws(shape, dtype="float32", low=0.0, high=1.0):
    """What the op draws first, after the same seed."""
    ol.seed(0)
    return _ops.uniform(shape, dtype, low, high).numpy().astype("float64")


def alpha_dropout(axes):
    def reference(x, p):
        shape = [*x.shape[:axes], *[1] * (x.ndim - axes)]
        gain = ((1 - p) * (1 + p * SATURATION**2)) ** -0.5
        return gain * (np.where(draws(shape) < p, SATURATION, x) - p * SATURATION)

    return reference


def gumbel_softmax(x, temperature, hard, axis):
    noisy = (x - np.log(-np.log(draws(x.shape, "float64")))) / temperature
    soft = np.exp(noisy) / np.exp(noisy).sum(axis, keepdims=True)
    return (soft == soft.max(axis, keepdims=True)) * 1.0 if hard else soft


def temporal_shift(x, frames, shift_ratio):
    clips = x.reshape(-1, frames, *x.shape[1:])
    out = clips.copy()
    out[:, :, :3] = 0
    out[:, 1:, :1], out[:, :-1, 1:3] = clips[:, :-1, :1], clips[:, 1:, 1:3]
    return out.reshape(x.shape)


def silu(x):
    return x / (1 + np.exp(-x))


def huber(x, y, reduction, delta, is_huber):
    error = abs(x - y)
    return np.where(error < delta, error**2 / 2 / delta, error - delta / 2)


TARGETS = np.array([[3, 0, -1, 1], [-1, 2, 2, 2], [1, 2, 3, -1]])
PATHS = np.array([[0, 1, -1], [0, 2, 3], [2, -1, -1]]), np.array([[1, 0, 0], [0, 1, 1], [1, 1, 0]])
TAILS = [data(4, 2), data(2, 2), data(4, 1), data(1, 3)]
CLUSTERED = data(4, 4), TAILS, [2, 4, 7], data(4)
FLOAT64 = {"dtypes": ("float64",)}  # Draws depend on the dtype.

CASES = [
    case("multi_label_margin_loss", multi_label_margin_loss, ROWS, TARGETS, "none"),
    case("multi_label_margin_loss", multi_label_margin_loss, ROWS, TARGETS * 0 - 1, "mean"),
    case("npair_loss", npair_loss, ROWS, OTHERS, np.array([1, 0, 1]), 0.3),
    case("hsigmoid_loss", hsigmoid_loss, ROWS, CLASSES, 4, data(3, 4, seed=2), data(3, 1)),
    case("hsigmoid_loss", hsigmoid_loss, ROWS, CLASSES, 5, data(4, 4)),
    case("hsigmoid_loss", hsigmoid_loss, ROWS, CLASSES, 4, data(4, 4), data(4, 1), *PATHS),
    case(
        "class_center_sample",
        lambda *_: (np.array([2, 0, 2, 1]), np.array([2, 5, 7])),
        np.array([7, 2, 7, 5]),
        9,
        2,
    ),
    *(
        case("adaptive_log_softmax_with_loss", adaptive_log_softmax, x, np.array(y), *CLUSTERED)
        for x, y in [(ROWS, [6, 1, 2]), (ROWS, [0, 5, 4]), (data(4, seed=3), 3)]
    ),
    case("alpha_dropout", alpha_dropout(2), ROWS, 0.4),
    case("alpha_dropout", lambda x, training: x, ROWS, training=False),
    case("feature_alpha_dropout", alpha_dropout(2), data(2, 3, 2), 0.4),
    case("rrelu", lambda x, *_: np.where(x > 0, x, 0.2 * x), ROWS, 0.1, 0.3, False),
    case(
        "rrelu",
        lambda x, *limits: np.where(x > 0, x, draws(x.shape, "float64", *limits) * x),
        *(ROWS, 0.1, 0.3),
        **FLOAT64,
    ),
    case("gumbel_softmax", gumbel_softmax, ROWS, 0.7, False, 0, **FLOAT64),
    case("gumbel_softmax", gumbel_softmax, ROWS, 0.7, True, -1, order=0, **FLOAT64),
    case(
        "bilinear",
        lambda x, y, weight, bias: np.einsum("ni,kij,nj->nk", x, weight, y) + bias,
        *(ROWS, data(3, 2), data(5, 4, 2), data(1, 5)),
    ),
    case("swiglu", lambda x, y: silu(x) * y, ROWS, OTHERS),
    case("swiglu", lambda x: silu(x[:, :2]) * x[:, 2:], ROWS),
    case("temporal_shift", temporal_shift, data(6, 5, 1, 2), 3, 0.3),
    case(
        "zeropad2d",
        lambda x, _: np.pad(x, [(0, 0), (0, 0), (0, 3), (1, 2)]),
        data(1, 2, 2, 2),
        [1, 2, 0, 3],
    ),
    case("softmax_by_rank", lambda x: softmax(x.T).T, data(2, 3, 2)),
    case("softmax_by_rank", softmax, ROWS),
    case("softmax_by_rank", lambda x, dim: softmax(x), data(2, 3, 2), dim=2),
    case("smooth_l1_loss", huber, ROWS, OTHERS, "none", 0.7, is_huber=False),
]
