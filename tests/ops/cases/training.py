"""Losses and optimizer updates."""

import numpy as np

from tests.ops.case import case, data, fixed, integers, positive, uniform
from tests.ops.cases.layers import log_softmax


def class_loss(log_p, label, weight, ignore_index, reduction, axis, smoothing=0.0):
    """PyTorch's formula. With no reduction, the result keeps the rank of the label."""
    classes = log_p.shape[axis]
    kept_rank = label.ndim == log_p.ndim
    weight = np.ones(classes) if weight is None else weight
    log_p = np.moveaxis(log_p, axis, -1)
    if label.dtype.kind == "f":
        target = np.moveaxis(label, axis, -1)
        counted = np.ones(log_p.shape[:-1], bool)
        divisor = counted.sum()
    else:
        indices = label.reshape(log_p.shape[:-1])
        counted = indices != ignore_index
        target = np.eye(classes)[np.where(counted, indices, 0)]
        divisor = ((target @ weight) * counted).sum()
    target = (target * (1 - smoothing) + smoothing / classes) * weight
    losses = -np.where(target != 0, target * log_p, 0).sum(-1) * counted
    if reduction == "none":
        return np.expand_dims(losses, axis) if kept_rank else losses
    return losses.sum() / (divisor if reduction == "mean" else 1)


def cross_entropy(
    input,
    label,
    weight=None,
    ignore_index=-100,
    reduction="mean",
    soft_label=False,
    axis=-1,
    use_softmax=True,
    label_smoothing=0.0,
):
    log_p = log_softmax(input, axis) if use_softmax else np.log(input)
    return class_loss(log_p, label, weight, ignore_index, reduction, axis, label_smoothing)


def nll_loss(input, label, weight=None, ignore_index=-100, reduction="mean"):
    return class_loss(input, label, weight, ignore_index, reduction, 1)


def bce_loss(input, label):
    return -label * np.maximum(np.log(input), -100) - (1 - label) * np.maximum(
        np.log1p(-input), -100
    )


def entropy(*args, **options):
    return case("cross_entropy", cross_entropy, *args, **options)


def sgd(params, grads, learning_rate, weight_decay=0.0):
    return [p - learning_rate * (g + weight_decay * p) for p, g in zip(params, grads, strict=True)]


def momentum(params, grads, velocities, learning_rate, mu=0.9, use_nesterov=False, weight_decay=0):
    results = [], []
    for p, g, v in zip(params, grads, velocities, strict=True):
        g = g + weight_decay * p
        v = mu * v + g
        results[0].append(p - learning_rate * (g + mu * v if use_nesterov else v))
        results[1].append(v)
    return results


def adam(params, grads, moments1, moments2, step, learning_rate, weight_decay=0.0, shrink=1.0):
    results = [], [], []
    for p, g, m, v in zip(params, grads, moments1, moments2, strict=True):
        g = g + weight_decay * p
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        direction = m / (1 - 0.9**step) / (np.sqrt(v / (1 - 0.999**step)) + 1e-8)
        for result, value in zip(
            results, (p * shrink - learning_rate * direction, m, v), strict=True
        ):
            result.append(value)
    return results


def adamw(*lists, step, learning_rate, weight_decay=0.01):
    return adam(*lists, step, learning_rate, shrink=1 - learning_rate * weight_decay)


def update(op, reference, list_count, **options):
    shapes = [(3, 7), (), (0, 2), (4,)]
    makers = [data, data, data, positive][:list_count]
    lists = [[make(*shape, seed=i) for shape in shapes] for i, make in enumerate(makers)]
    return case(op, reference, *lists, learning_rate=0.1, order=0, **options)


LOGITS = data(4, 5)
LABELS = np.array([4, 0, 2, 2])
SOFT = uniform(0.1, 0.4, 4, 5)
WEIGHTS = fixed(positive(5))

CASES = [
    *(entropy(LOGITS, LABELS, reduction=reduction) for reduction in ("mean", "sum", "none")),
    entropy(LOGITS, LABELS[:, None].astype("int32"), reduction="none"),
    entropy(LOGITS, LABELS, WEIGHTS, ignore_index=2),
    entropy(LOGITS, np.array([4, -100, 1, 1]), WEIGHTS, label_smoothing=0.2),
    entropy(data(2, 3, 4), integers(0, 3, 2, 4), axis=1, reduction="none"),
    entropy(data(5), np.array(3)),
    entropy(np.array([[-np.inf, 0, 1], [0.5, 2, 1]]), np.array([2, -100])),
    entropy(LOGITS, SOFT, soft_label=True),
    entropy(LOGITS, SOFT, WEIGHTS, soft_label=True, label_smoothing=0.1),
    entropy(LOGITS, SOFT, soft_label=True, axis=0, reduction="none"),
    entropy(
        fixed([[-np.inf, 0, 1], [2, -np.inf, -np.inf]]),
        fixed([[0, 0.5, 0.5], [1, 0, 0]]),
        soft_label=True,
    ),
    entropy(fixed([[-np.inf, 0, 1]]), np.array([1]), fixed([0, 1, 1]), label_smoothing=0.3),
    entropy(SOFT, LABELS, use_softmax=False),
    entropy(SOFT, uniform(0.1, 0.4, 4, 5, seed=1), soft_label=True, use_softmax=False),
    entropy(data(0, 5), integers(0, 5, 0), reduction="sum"),
    entropy(LOGITS, np.full(4, -100), order=0),
    entropy(
        np.array([[1e4, -1e4, 0], [-np.inf, 0, 1]]), np.array([1, 2]), reduction="none", order=0
    ),
    case("nll_loss", nll_loss, LOGITS, LABELS),
    case("nll_loss", nll_loss, LOGITS, LABELS, WEIGHTS, ignore_index=0),
    case("nll_loss", nll_loss, data(2, 3, 4), integers(0, 3, 2, 4), reduction="none"),
    *(
        case("bce_loss", bce_loss, uniform(0.1, 0.9, *s), uniform(0, 1, *s))
        for s in [(), (0, 3), (3, 7)]
    ),
    case("bce_loss", bce_loss, np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]), order=0),
    update("sgd_", sgd, 2),
    update("sgd_", sgd, 2, weight_decay=0.3),
    update("momentum_", momentum, 3),
    update("momentum_", momentum, 3, mu=0.5, use_nesterov=True, weight_decay=0.3),
    update("adam_", adam, 4, step=1),
    update("adam_", adam, 4, step=7, weight_decay=0.3),
    update("adamw_", adamw, 4, step=3, weight_decay=0.3),
]
