"""What the layers compute, as functions."""

from oarlock._generated import functional as _generated
from oarlock._generated.functional import *  # noqa: F403
from oarlock.nn.functional._adaptive_pooling import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
    adaptive_max_pool1d,
    adaptive_max_pool2d,
    adaptive_max_pool3d,
)
from oarlock.nn.functional._batch_norm import batch_norm
from oarlock.nn.functional._convolution import conv1d, conv2d, conv3d
from oarlock.nn.functional._dropout import dropout
from oarlock.nn.functional._losses import softmax_with_cross_entropy
from oarlock.nn.functional._pooling import (
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool1d,
    max_pool2d,
    max_pool3d,
)
from oarlock.nn.functional._transposed_convolution import (
    conv1d_transpose,
    conv2d_transpose,
    conv3d_transpose,
)
from oarlock.nn.functional._writing import embedding, silu

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "batch_norm",
    "conv1d",
    "conv1d_transpose",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "dropout",
    "embedding",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "silu",
    "softmax_with_cross_entropy",
]
__all__ += _generated.__all__
