"""Draws whose results are certain. tests/ops/test_distributions.py has their statistics."""

import numpy as np

from oarlock import _ops
from tests.ops.case import case, data, fixed, positive

ROWS = data(3, 4)
CHANCES = fixed([[0.125, 0.75, 0.125], [0.625, 0.25, 0.125]])


def holds(op, condition):
    return {"call": lambda *args: condition(op(*args)), "order": 0}


def everywhere(x, *_):
    return np.ones(x.shape, bool)


CASES = [
    case("poisson", np.zeros_like, np.zeros((2, 3)), order=0),
    case("poisson", everywhere, 99 * positive(3), **holds(_ops.poisson, lambda x: x > 9)),
    case("standard_gamma", everywhere, positive(3), **holds(_ops.standard_gamma, lambda x: x > 0)),
    case("binomial", lambda *_: np.array([[0, 0], [3, 8]]), np.array([3, 8]), fixed([[0], [1]])),
    case(
        "uniform_from_seeds",
        everywhere,
        np.array([0, -1, 7]),
        **holds(_ops.uniform_from_seeds, lambda x: (x >= 0) & (x < 1)),
    ),
    case("fill_bernoulli_", lambda x, p: p + 0 * x, ROWS, fixed([0, 1, 1, 0])),
    case("fill_bernoulli_", lambda x, p: np.ones_like(x), ROWS, 1.0),
    case("cauchy_", lambda x, loc, _: np.full_like(x, loc), ROWS, 3, 1e-30),
    case("exponential_", lambda x, _: np.zeros_like(x), ROWS, 1e30),
    case("geometric_", lambda x, _: np.ones_like(x), ROWS, 1.0),
    case("log_normal_", lambda x, mean, _: np.full_like(x, np.exp(mean)), ROWS, 0.5, 0),
    case(
        "top_p_sampling",
        lambda x, *_: (x.max(1, keepdims=True), x.argmax(1, keepdims=True)),
        CHANCES,
        fixed([0.5, 1]),
        fixed([0, 0.5]),
        np.array([4, 5]),
    ),
]
