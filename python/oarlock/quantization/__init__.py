"""Smaller weights for linear and embedding layers."""

from oarlock import _left_out
from oarlock.quantization._weights import quantize_weights as quantize_weights

__all__ = ["quantize_weights"]

_left_out.explain_misses(__name__)
