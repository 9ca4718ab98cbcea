"""The element-wise cores of composites."""

import numpy as np

from tests.ops.case import case, data, fixed, positive, uniform

SPECIAL = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -2.0])
X, Y = data(3, 7), data(7, seed=1)


def huber(x, y, delta, factor):
    error = np.abs(x - y)
    return factor * np.where(error < delta, error**2 / 2, delta * (error - delta / 2))


def logistic_loss(logit, label, pos_weight):
    return (1 - label) * np.logaddexp(0, logit) + label * pos_weight * np.logaddexp(0, -logit)


def replace_nonfinite(x, for_nan, for_posinf, for_neginf):
    return np.nan_to_num(x, nan=for_nan, posinf=for_posinf, neginf=for_neginf)


CASES = [
    case("replace_nonfinite", replace_nonfinite, X, 1, 2, 3),
    case("replace_nonfinite", replace_nonfinite, SPECIAL, 1, 2, 3, order=0),
    case("fractional_part", lambda x: np.modf(x)[0], X),
    case("with_sign", np.copysign, X, Y),
    case("with_sign", np.copysign, SPECIAL[:, None], SPECIAL[1:], order=0),
    case("plus_multiple", lambda x, y, factor: x + y * factor, X, Y, -1.5),
    case("rectify", lambda x, slope: np.where(x > 0, x, x * slope), X, Y),
    case("first_larger", np.maximum, X, Y),
    case("first_larger", np.maximum, SPECIAL[:, None], SPECIAL, order=0),
    case("huber", huber, X, Y, 1.25, 0.5),
    case("logistic_loss", logistic_loss, X, uniform(0, 1, 3, 7), positive(7)),
    case("logistic_loss", logistic_loss, np.zeros(2), uniform(0, 1, 2), fixed(1)),
]
