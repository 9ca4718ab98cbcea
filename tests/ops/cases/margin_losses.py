"""Losses of distances, margins and likelihoods."""

import numpy as np

from tests.ops.case import case, data, fixed, positive, uniform
from tests.ops.cases.composites import cosine_similarity, losses, norm, of_logits
from tests.ops.cases.functions import sigmoid

X, Y, Z = data(4, 3), data(4, 3, seed=1), data(4, 3, seed=2)
CHANCES, OTHER_CHANCES = uniform(0.1, 0.9, 4, 3), uniform(0.1, 0.9, 4, 3, seed=1)
SIGNS, CLASSES = np.sign(Z).astype("int64"), np.array([2, 0, 1, 2])
LENGTHS = np.array([[2, 0], [3, 1]])


def distance(x, y, p=2, epsilon=1e-6, keepdim=False):
    return norm(x - y + epsilon, p, -1, keepdim)


def ranking(x, other, label, margin):
    return np.maximum(margin - label * (x - other), 0)


def hinge(x, label, margin):
    return np.where(label == 1, x, np.maximum(margin - x, 0))


def cosine_embedding(x, y, label, margin):
    cosine = cosine_similarity(x, y)
    return np.where(label == 1, 1 - cosine, np.maximum(cosine - margin, 0))


def triplet(x, near, far, margin=1.0, p=2, epsilon=1e-6, swap=False):
    apart = np.minimum(distance(x, far, p, epsilon), distance(near if swap else x, far, p, epsilon))
    return np.maximum(distance(x, near, p, epsilon) - apart + margin, 0)


def multi_margin(x, label, p=1, margin=1.0, weight=(1, 1, 1)):
    excess = np.maximum(margin - x[np.arange(len(x)), label, None] + x, 0) ** p
    return (excess.sum(1) - margin**p) * np.take(weight, label) / x.shape[1]


def log_loss(x, y, epsilon):
    return -y * np.log(x + epsilon) - (1 - y) * np.log(1 - x + epsilon)


def full_poisson(rate, n, log_input, full, epsilon):
    stirling = n * np.log(n) - n + np.log(2 * np.pi * n) / 2
    return rate - n * np.log(rate + epsilon) + np.where(n > 1, stirling, 0)


def gaussian(x, y, variance, full=False, epsilon=1e-6):
    variance = np.maximum(variance.reshape(len(x), -1), epsilon)
    return (np.log(variance) + (x - y) ** 2 / variance + full * np.log(2 * np.pi)) / 2


def focal(x, y, normalizer=1, alpha=0.25, gamma=2):
    right = y * sigmoid(x) + (1 - y) * sigmoid(-x)
    return (alpha * y + (1 - alpha) * (1 - y)) * (1 - right) ** gamma * of_logits(x, y) / normalizer


def dice(x, label, epsilon):
    y = np.eye(x.shape[-1])[label[..., 0]]
    return (1 - 2 * (x * y).sum((1, 2)) / ((x + y).sum((1, 2)) + epsilon)).mean()


def sequence_mask(x, maxlen=3, dtype="int64"):
    return (np.arange(maxlen) < x[..., None]).astype(dtype)


CASES = [
    case("pairwise_distance", distance, X, Y),
    case("pairwise_distance", distance, X, data(3), 3, 0.5, True),
    *losses("margin_ranking_loss", ranking, X, Y, SIGNS, 0.3),
    *losses("hinge_embedding_loss", hinge, X, SIGNS, 0.7),
    *losses("cosine_embedding_loss", cosine_embedding, X, Y, np.array([1, -1, -1, 1]), -0.4),
    *losses("triplet_margin_loss", triplet, X, Y, Z),
    *losses("triplet_margin_loss", triplet, X, Y, Z, 0.5, 3, 0.1, True),
    *losses("soft_margin_loss", lambda x, y: np.log1p(np.exp(-x * y)), X, SIGNS),
    *losses(
        "multi_label_soft_margin_loss",
        lambda *args: of_logits(*args).mean(-1),
        X,
        CHANCES,
        positive(3),
    ),
    *losses("multi_margin_loss", multi_margin, X, CLASSES),
    *losses("multi_margin_loss", multi_margin, X, CLASSES, 2, 0.7, positive(3)),
    case("square_error_cost", lambda x, y: (x - y) ** 2, X, Y),
    case("log_loss", log_loss, CHANCES, OTHER_CHANCES, 0.1),
    *losses("poisson_nll_loss", lambda x, n: np.exp(x) - n * x, X, CHANCES),
    *losses("poisson_nll_loss", full_poisson, CHANCES, fixed(4 * OTHER_CHANCES), False, True, 0.1),
    *losses("gaussian_nll_loss", gaussian, X, Y, positive(4, 3)),
    *losses("gaussian_nll_loss", gaussian, X, Y, np.array([0.2, 1.5, 0.9, 2.0]), True, 0.6),
    *losses("sigmoid_focal_loss", focal, X, CHANCES),
    *losses("sigmoid_focal_loss", focal, X, CHANCES, positive(1), 0.6, 1.5),
    case("dice_loss", dice, CHANCES.reshape(2, 2, 3), CLASSES.reshape(2, 2, 1), 0.1),
    case("label_smooth", lambda y: 0.9 * y + 0.1 / 3, CHANCES),
    case(
        "label_smooth", lambda y, prior, _: 0.75 * y + 0.25 * prior, CHANCES, positive(1, 3), 0.25
    ),
    case("sequence_mask", sequence_mask, LENGTHS, order=0),
    case("sequence_mask", sequence_mask, LENGTHS, 2, "bool", order=0),
]
