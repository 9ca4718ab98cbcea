"""What the layers compute, as functions."""

from oarlock._generated import functional as _generated
from oarlock._generated.functional import *  # noqa: F403
from oarlock.nn.functional._batch_norm import batch_norm
from oarlock.nn.functional._convolution import conv1d, conv2d
from oarlock.nn.functional._dropout import dropout, dropout2d
from oarlock.nn.functional._losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    kl_div,
    l1_loss,
    mse_loss,
    smooth_l1_loss,
)
from oarlock.nn.functional._padding import pad
from oarlock.nn.functional._pooling import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_max_pool2d,
    avg_pool1d,
    avg_pool2d,
    max_pool1d,
    max_pool2d,
)
from oarlock.nn.functional._similarity import (
    cosine_similarity,
    normalize,
    scaled_dot_product_attention,
)

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_max_pool2d",
    "avg_pool1d",
    "avg_pool2d",
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "conv1d",
    "conv2d",
    "cosine_similarity",
    "dropout",
    "dropout2d",
    "kl_div",
    "l1_loss",
    "max_pool1d",
    "max_pool2d",
    "mse_loss",
    "normalize",
    "pad",
    "scaled_dot_product_attention",
    "smooth_l1_loss",
]
__all__ += _generated.__all__
