"""Operators on quantized integers. They compute in floats, so they are exact but not quick."""

from __future__ import annotations

import numpy as np

from oarlock._dtype import DType
from oarlock.onnx._import.operators.windows import PADDINGS, Ints, conv
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, arange, op


def _for_each_element(setting: Array, x: Array, axis: int, block_size: int = 0) -> Array:
    """A scale or a zero point is one for all, one along `axis`, or one for each block along it."""
    if setting.weight:
        setting.weight.is_trained = False
    if block_size:
        return setting.take(axis, op("floor_divide", arange(x.size(axis)), block_size))
    return (
        setting.reshape([]) if setting.shape in ((), (1,)) else setting.along(x.axis(axis), x.rank)
    )


@converts("QuantizeLinear", ignores=["saturate"])
def quantize(
    x: Array,
    scale: Array,
    zero: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: DType | None = None,
    precision: DType | None = None,
) -> Array:
    precision = precision or (scale.dtype if scale.dtype.is_floating else DType.float64)
    steps = x.cast(precision) / _for_each_element(scale, x, axis, block_size).cast(precision)
    steps = op("round", steps).cast(DType.float32)
    if zero is not None:
        steps = steps + _for_each_element(zero, x, axis, block_size).cast(DType.float32)
    dtype = zero.dtype if zero else output_dtype or DType.uint8
    bounds = np.iinfo(dtype.name)
    return op("clip", steps, int(bounds.min), int(bounds.max)).cast(dtype)


@converts("DequantizeLinear")
def dequantize(
    x: Array,
    scale: Array,
    zero: Array | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: DType | None = None,
) -> Array:
    steps = _centred(x, zero and _for_each_element(zero, x, axis, block_size), DType.float32)
    factors = _for_each_element(scale, x, axis, block_size).cast(DType.float32)
    return (steps * factors).cast(output_dtype or scale.dtype)


def _centred(x: Array, zero: Array | None, dtype: DType = DType.float64) -> Array:
    return x.cast(dtype) - zero.cast(dtype) if zero else x.cast(dtype)


@converts("MatMulInteger")
def integer_matmul(
    a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None
) -> Array:
    a_zero = a_zero.unsqueeze(1) if a_zero and a_zero.rank == 1 and a.rank > 1 else a_zero
    return op("matmul", _centred(a, a_zero), _centred(b, b_zero)).cast(DType.int32)


@converts("ConvInteger", only=PADDINGS)
def integer_conv(
    x: Array,
    weight: Array,
    x_zero: Array | None = None,
    weight_zero: Array | None = None,
    *,
    auto_pad: str,
    group: int,
    dilations: Ints = None,
    kernel_shape: Ints = None,
    pads: Ints = None,
    strides: Ints = None,
) -> Array:
    return conv(
        _centred(x, x_zero),
        _centred(weight, weight_zero and _for_each_element(weight_zero, weight, 0)),
        auto_pad=auto_pad,
        group=group,
        dilations=dilations,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    ).cast(DType.int32)
