"""The arguments of the functions of `nn.functional` that are in Python, for `calls.CALLS`."""

import numpy as np

from tests.api.layers import CLASSES, ROWS, SIGNALS, VOLUMES
from tests.ops.case import data


def rows(call):
    return {
        "adaptive_avg_pool3d": call(VOLUMES, [None, 2, 1]),
        "adaptive_max_pool1d": call(SIGNALS, 3),
        "adaptive_max_pool3d": call(VOLUMES, 2, return_mask=True),
        "avg_pool3d": call(VOLUMES, 2, padding="SAME", data_format="NDHWC"),
        "conv3d_transpose": call(VOLUMES, data(2, 1, 2, 3, 2), data(2), 2, groups=2),
        "embedding": call(np.array([2, 0, 2]), ROWS, max_norm=2.0, scale_grad_by_freq=True),
        "max_pool3d": call(VOLUMES, 2, 1, return_mask=True),
        "silu": call(ROWS),
        "softmax_with_cross_entropy": call(ROWS, CLASSES[:, None]),
    }
