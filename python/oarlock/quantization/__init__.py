"""Smaller weights for linear and embedding layers."""

from oarlock.quantization._weights import quantize_weights as quantize_weights

__all__ = ["quantize_weights"]
