"""Operators that combine the elements along axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Int, compute, product
from oarlock.onnx._import.control import branch, for_axis
from oarlock.onnx._import.kinds import TensorKind
from oarlock.onnx._import.operators.shapes import are_known, padded
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, arange, op


def reduced(name: str, x: Array, axes: Sequence[Int], keeps: bool) -> Array:
    """With the dtype of `x`. No axes means all of them."""
    settings = {"sum": [x.dtype, keeps], "prod": [keeps, x.dtype]}.get(name, [keeps])
    if are_known(axes):
        return op(name, x, axes, *settings)
    rank = x.rank if keeps else x.rank - len(axes)
    return op(name, x, axes, *settings, gives=TensorKind(x.dtype, (None,) * rank))


def at_least_float32(x: Array) -> Array:
    return x if x.dtype is DType.float64 else x.cast(DType.float32)


def _in_floats(name: str, x: Array, axes: Sequence[Int], keeps: bool) -> Array:
    wide = x if x.dtype.is_floating else x.cast(DType.float64)
    return reduced(name, wide, axes, keeps).cast(x.dtype)


def limit(name: str, dtype: DType) -> float:
    """What the `max` or `min` of no elements is."""
    if dtype.is_floating:
        return -math.inf if name == "max" else math.inf
    if dtype is DType.bool:
        return name == "min"
    return int(np.iinfo(dtype.name).min if name == "max" else np.iinfo(dtype.name).max)


def _extreme(name: str, x: Array, axes: Sequence[Int], keeps: bool) -> Array:
    known_axes = [axis for axis in axes if isinstance(axis, int)]
    sizes = list(map(x.size, known_axes)) if axes and are_known(axes) else x.sizes()
    return branch(
        compute("eq", product(sizes), 0),
        lambda: [op("full_like", reduced("sum", x, axes, keeps), limit(name, x.dtype))],
        lambda: [reduced(name, x, axes, keeps)],
    )[0]


_REDUCTIONS = {
    "ReduceLogSumExp": partial(_in_floats, "logsumexp"),
    "ReduceMax": partial(_extreme, "max"),
    "ReduceMean": partial(_in_floats, "mean"),
    "ReduceMin": partial(_extreme, "min"),
    "ReduceProd": partial(reduced, "prod"),
    "ReduceSum": partial(reduced, "sum"),
}


def _reduce(
    work: Callable[[Array, Sequence[Int], bool], Array],
    x: Array,
    axes: Array | None = None,
    *,
    keepdims: int,
    noop_with_empty_axes: int = 0,
) -> Array:
    numbers = axes.numbers() if axes else []
    return x if noop_with_empty_axes and not numbers else work(x, numbers, bool(keepdims))


def _position(
    name: str, x: Array, *, axis: int, keepdims: int, select_last_index: int = 0
) -> Array:
    if not select_last_index:
        return op(name, x, [axis], bool(keepdims))
    return (x.size(axis) - 1) - op(name, op("flip", x, [axis]), [axis], bool(keepdims))


def _running(name: str, x: Array, axis: Array, *, exclusive: int, reverse: int) -> Array:
    def along(axis: int) -> Array:
        source = op("flip", x, [axis]) if reverse else x
        if exclusive:
            counts = [int(each == axis) for each in range(x.rank)]
            longer = padded(source, counts, [0] * x.rank, value=int(name == "cumprod"))
            source = longer.between(axis, 0, -1)
        result = op(name, source, [axis], x.dtype)
        return op("flip", result, [axis]) if reverse else result

    return for_axis(x, axis.number(), along)


def _log_sum_exp(x: Array, axes: Sequence[Int], keeps: bool) -> Array:
    """The largest term is left out of the sum, in which it would swamp the others."""
    wide = at_least_float32(x)
    top = _extreme("max", wide, axes, True)
    top = op("where", op("isfinite", top), top, op("zeros_like", top))
    shifted = wide - top
    is_top = op("equal", shifted, 0).cast(wide.dtype)
    ties = reduced("sum", is_top, axes, True) - 1
    result = top + op("log1p", reduced("sum", op("exp", shifted) - is_top, axes, True) + ties)
    return (result if keeps else reduced("sum", result, axes, False)).cast(x.dtype)


@converts("Log")
def log(x: Array) -> Array:
    match x.made_by:
        case ("sum", Array(made_by=("exp", Array() as powers)), list(axes), _, bool(keeps)):
            return _log_sum_exp(powers, axes, keeps)
    return op("log", x)


def _log_softmax(x: Array, axis: int) -> Array:
    """The op rounds the log of a probability near 1 to 0, which ONNX's own cases rule out."""
    wide = at_least_float32(x)
    shifted = wide - _extreme("max", wide, [axis], True)
    return (shifted - _log_sum_exp(shifted, [axis], True)).cast(x.dtype)


def _softmax(x: Array, axis: int) -> Array:
    if x.dtype is not DType.float16:
        return op("softmax", x, axis)
    powers = op("exp", x - _extreme("max", x, [axis], True))  # Each step rounds, as ONNX has it.
    return powers / reduced("sum", powers, [axis], True)


def _hardmax(x: Array, axis: int) -> Array:
    places = arange(x.size(axis)).along(x.axis(axis), x.rank)
    return op("equal", op("argmax", x, [axis], True), places).cast(x.dtype)


def _normalized(work: Callable[[Array, int], Array], x: Array, *, axis: int, version: int) -> Array:
    if version >= 13 or x.axis(axis) == x.rank - 1:
        return work(x, axis)
    return work(op("flatten", x, axis), -1).reshape(x.sizes())


for operator, reduction in _REDUCTIONS.items():
    converts(operator)(partial(_reduce, reduction))
converts("ArgMax")(partial(_position, "argmax"))
converts("ArgMin")(partial(_position, "argmin"))
converts("CumSum")(partial(_running, "cumsum"))
converts("CumProd")(partial(_running, "cumprod"))
converts("Softmax")(partial(_normalized, _softmax))
converts("LogSoftmax")(partial(_normalized, _log_softmax))
converts("Hardmax")(partial(_normalized, _hardmax))
