"""NumPy's functions, methods and properties, other than ufuncs, of the values of `numpy_values`."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.language.numpy_errors import heed_reduction
from oarlock.jit._tracing.language.numpy_values import (
    apply,
    as_result,
    as_tensor,
    is_traced,
    sample,
    tiny_sample,
    view_of,
)
from oarlock.jit._tracing.paths.branches import refuse_if
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.arrays import ON_THE_HOST, Array


def _reduce(name: str, value: Any, axis: Any = None, *, keepdims: bool = False) -> object:
    dtype = getattr(np, name)(tiny_sample(value)).dtype
    if axis is not None and not is_traced(axis):
        eagerly(getattr(np, name), tiny_sample(value), axis)
    if name.startswith("arg"):
        tensor = as_tensor(value)
        tensor = tensor.to(None, DType.int64) if tensor.dtype is DType.bool else tensor
    else:
        tensor = as_tensor(value, dtype)
    if axis == ():
        return as_result(tensor)
    if dtype.kind == "b":
        name = {"max": "any", "min": "all"}.get(name, name)
    reduce = operator.methodcaller(name, axis, keepdim=keepdims)
    if name in ("sum", "prod", "mean"):
        heed_reduction(reduce, tensor)
    return as_result(reduce(tensor))


def _round(value: Any, decimals: int = 0) -> object:
    if decimals < 0:
        raise refusal(ON_THE_HOST)
    if not as_tensor(value).dtype.is_floating:
        return apply(np.positive, value)
    return apply(np.rint, apply(np.multiply, value, 10.0**decimals)) / 10.0**decimals


def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    eagerly(np.isclose, tiny_sample(a), tiny_sample(b))
    gap, bound = (
        abs(apply(np.subtract, a, apply(np.multiply, b, 1.0))),
        atol + rtol * apply(np.abs, b),
    )
    return ((gap <= bound) & apply(np.isfinite, b)) | apply(np.equal, a, b)


def _clip(value: Any, lowest: Any, highest: Any, /) -> object:
    value = value if lowest is None else apply(np.maximum, value, lowest)
    return value if highest is None else apply(np.minimum, value, highest)


def _where(condition: Any, chosen: Any, other: Any, /) -> Array:
    dtype = np.where(True, tiny_sample(chosen), tiny_sample(other)).dtype
    return Array(
        _ops.where(as_tensor(condition, bool), as_tensor(chosen, dtype), as_tensor(other, dtype))
    )


def _array(value: Any, dtype: Any = None) -> Array:
    return Array(as_tensor(value, dtype))


def _asarray(value: Any, dtype: Any = None) -> Array:
    tensor = as_tensor(value, dtype)
    return value if type(value) is Array and tensor is value.tensor else Array(tensor)


def _astype(value: Any, dtype: Any) -> object:
    tensor = as_tensor(value, dtype)
    return Array(tensor) if type(value) is Array else as_result(tensor)


def _cast(dtype: str, value: Any, /) -> object:
    return as_result(as_tensor(value, dtype))


def _reshape(value: Any, *shape: Any) -> Array:
    sizes = shape[0] if len(shape) == 1 and type(shape[0]) in (list, tuple) else shape
    if any(type(size) is int and size == 0 for size in sizes):  # To the op, 0 copies a size.
        raise refusal(ON_THE_HOST)
    for size in filter(is_traced, sizes):
        refuse_if(current().operators.truth(size == 0), ON_THE_HOST)
    return view_of(value, _ops.reshape(as_tensor(value), list(sizes)))


def _squeeze(value: Any, axis: Any = None) -> object:
    eagerly(np.squeeze, sample(value), axis)
    return view_of(value, as_tensor(value).squeeze(axis)) if type(value) is Array else value


_REDUCTIONS = {
    name: functools.partial(_reduce, name)
    for name in "sum prod mean max min any all argmax argmin".split()
}
# Each takes the array or scalar first.
METHODS: dict[str, Callable[..., object]] = {
    **_REDUCTIONS,
    "round": _round,
    "clip": _clip,
    "reshape": _reshape,
    "squeeze": _squeeze,
    "astype": _astype,
    "copy": lambda value: _astype(value, None),
    "flatten": lambda value: Array(_ops.reshape(as_tensor(value), [-1])),
    "ravel": lambda value: _reshape(value, -1),
    "item": lambda value: as_tensor(value).item(),
    "tolist": lambda value: current().operators.call(Tensor.tolist, as_tensor(value)),
}
FUNCTIONS: dict[Any, Callable[..., object]] = {
    **{getattr(np, name): METHODS[name] for name in [*_REDUCTIONS, "round", "clip", "squeeze"]},
    **{
        np.dtype(name).type: functools.partial(_cast, name)
        for name in ("bool", "uint8", "int32", "int64", "float16", "float32", "float64")
    },
    np.amax: METHODS["max"],
    np.amin: METHODS["min"],
    np.around: _round,
    np.isclose: _isclose,
    np.allclose: lambda a, b, rtol=1e-5, atol=1e-8: (
        as_tensor(_isclose(a, b, rtol, atol)).all().item()
    ),
    np.where: _where,
    np.array: _array,
    np.asarray: _asarray,
}
PROPERTIES: dict[str, Callable[[Any], object]] = {
    "shape": lambda value: tuple(as_tensor(value).shape),
    "ndim": lambda value: np.ndim(sample(value)),
    "size": lambda value: as_tensor(value).size,
    "dtype": lambda value: sample(value).dtype,
    "T": lambda value: view_of(value, value.tensor.T) if type(value) is Array else value,
}
FUNCTIONS |= {getattr(np, name): PROPERTIES[name] for name in ("shape", "ndim", "size")}


def invoke(function: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    """Call one of the functions above, which take fewer options than NumPy's."""
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        raise refusal(ON_THE_HOST) from None
    return function(*args, **kwargs)


def attribute(value: Any, name: str) -> object:
    eagerly(getattr, sample(value), name)
    if name in METHODS:
        return functools.partial(invoke, METHODS[name], value)
    if name not in PROPERTIES:
        raise refusal(ON_THE_HOST)
    return PROPERTIES[name](value)
