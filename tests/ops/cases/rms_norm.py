"""The kernel that rms_norm runs on an NPU."""

import numpy as np

from oarlock import _ops
from tests.ops.case import case, data


def rms_norm(x, weight, epsilon=1e-5):
    axes = tuple(range(-weight.ndim, 0))
    factors = 1 / np.sqrt(np.mean(x * x, axes, keepdims=True) + epsilon)
    return x * factors * weight, factors.reshape(-1)


def in_one_dtype(x, weight, epsilon=1e-5):
    out, factors = _ops.fused_rms_norm(x, weight, epsilon)
    return out, _ops.cast(factors, x.dtype)


CASES = [
    case("fused_rms_norm", rms_norm, *arguments, call=in_one_dtype)
    for arguments in [
        (data(5), data(5, seed=1)),
        (data(2, 3, 4), data(4), 0.5),
        (data(2, 3, 4), data(3, 4)),
        (data(0, 3), data(3)),
    ]
]
