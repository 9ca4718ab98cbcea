import numpy as np

from tests.ops.case import case, data

SCALE = np.array(4, "float32")


def unscaled(x, scale):
    return [each / scale for each in x], np.array(not all(np.isfinite(each).all() for each in x))


CASES = [
    case("check_finite_and_unscale_", unscaled, grads, SCALE, order=0)
    for grads in (
        [data(3, 7), data(), data(0, 2)],
        [data(2), np.array([1, np.inf])],
        [np.array([np.nan, 1]), data(2)],
    )
]
