"""The cores of composites that the CPU works out without storing their steps."""

import numpy as np

from tests.ops.case import case, data, fixed, positive

X, Y = data(3, 7), data(7, seed=1)


def sum_of_squares(x, axis=None, keepdim=False):
    return np.sum(x * x, axis and tuple(axis), keepdims=keepdim)


def difference_sums(x, y, squares):
    return (np.abs(x[..., None, :] - y[..., None, :, :]) ** (2 if squares else 1)).sum(-1)


def normalize_groups(x, weight, bias, epsilon):
    centred = x - x.mean((2, 3), keepdims=True)
    scores = centred / np.sqrt(x.var((2, 3), keepdims=True) + epsilon)
    return scores * weight[..., None] + bias[..., None]


def margin_excess(x, y, skipped):
    return np.where(skipped != 0, 0, np.maximum(x - y + 1, 0))


CASES = [
    case("gated", lambda x, gate: x / (1 + np.exp(-gate)), X, Y),
    case("truncated_quotient", lambda x, y: np.trunc(x / y), 3 * X, positive(7)),
    case("margin_excess", margin_excess, X, Y, fixed([[0], [1], [0]])),
    case("sum_of_squares", sum_of_squares, X),
    case("sum_of_squares", sum_of_squares, data(2, 5, 3), [1], True),
    case("sum_of_squares", sum_of_squares, data(0, 3), [0]),
    case("difference_sums", difference_sums, data(2, 3, 4), data(5, 4), True),
    case("difference_sums", difference_sums, data(3, 4), data(2, 2, 4), False),
    case("difference_sums", difference_sums, data(3, 0), data(2, 0), True),
    case("normalize_groups", normalize_groups, data(2, 2, 3, 5), data(2, 3), positive(2, 3), 1e-3),
]
