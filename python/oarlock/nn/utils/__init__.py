"""Functions that change a layer's weights or gradients."""

from oarlock.nn.utils._gradients import clip_grad_norm_, clip_grad_value_
from oarlock.nn.utils._vectors import parameters_to_vector, vector_to_parameters
from oarlock.nn.utils._weights import remove_weight_norm, spectral_norm, weight_norm

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "parameters_to_vector",
    "remove_weight_norm",
    "spectral_norm",
    "vector_to_parameters",
    "weight_norm",
]
