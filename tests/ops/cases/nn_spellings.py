"""Second forms of functions of `nn.functional`, against the first."""

import oarlock as ol
from oarlock.nn import functional
from tests.ops.case import case, data

IMAGES = data(2, 4, 3, 5)


def gelu(x, word):
    return functional.gelu(ol.to_tensor(x), word == "tanh").numpy()


def group_norm(x, groups, weight, bias, epsilon):
    x, weight, bias = map(ol.to_tensor, (x, weight, bias))
    return functional.group_norm(x, groups, epsilon, weight, bias).numpy()


def interpolate(x, size, factor, mode, corners, recompute, antialias):
    options = {"recompute_scale_factor": recompute, "antialias": antialias}
    return functional.interpolate(ol.to_tensor(x), size, factor, mode, corners, **options).numpy()


CASES = [
    *(case("gelu_by_word", gelu, data(3, 4), word) for word in ("tanh", "none")),
    case("group_norm_like_pytorch", group_norm, IMAGES, 2, data(4), data(4, seed=1), 0.1),
    case("interpolate_like_pytorch", interpolate, IMAGES, None, 0.7, "bilinear", False, True, True),
]
