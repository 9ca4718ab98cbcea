"""Well-known numbers, and those that a dtype can hold."""

import math
from dataclasses import dataclass
from math import e, inf, nan, pi

from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._keywords import also_named

__all__ = [
    "e",
    "finfo",
    "iinfo",
    "inf",
    "nan",
    "pi",
]
__pure__ = True

_FRACTION_BITS = {DType.float16: 10, DType.bfloat16: 7, DType.float32: 23, DType.float64: 52}


@dataclass(init=False)
class finfo:
    """The limits of a floating dtype. `eps` is the gap between 1 and the next number."""

    min: float
    max: float
    eps: float
    resolution: float
    smallest_normal: float
    tiny: float
    bits: int
    dtype: str

    @also_named({"type": "dtype"})
    def __init__(self, dtype: DTypeLike) -> None:
        dtype = as_dtype(dtype)
        if not dtype.is_floating:
            raise ValueError(f"finfo: expected a floating dtype, got {dtype.name}; use iinfo")
        self.dtype = dtype.name
        self.bits = 8 * dtype.itemsize
        exponent_bits = self.bits - 1 - _FRACTION_BITS[dtype]
        highest_exponent = (1 << (exponent_bits - 1)) - 1
        self.eps = math.ldexp(1, -_FRACTION_BITS[dtype])
        self.max = math.ldexp(2 - self.eps, highest_exponent)
        self.min = -self.max
        self.smallest_normal = self.tiny = math.ldexp(1, 1 - highest_exponent)
        self.resolution = 10.0 ** math.ceil(math.log10(self.eps))


@dataclass(init=False)
class iinfo:
    """The limits of an integer dtype."""

    min: int
    max: int
    bits: int
    dtype: str

    def __init__(self, dtype: DTypeLike) -> None:
        dtype = as_dtype(dtype)
        if dtype.is_floating or dtype is DType.bool:
            raise ValueError(f"iinfo: expected an integer dtype, got {dtype.name}")
        self.dtype = dtype.name
        self.bits = 8 * dtype.itemsize
        self.min = 0 if dtype is DType.uint8 else -(1 << (self.bits - 1))
        self.max = self.min + (1 << self.bits) - 1
