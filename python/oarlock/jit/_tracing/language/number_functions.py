"""`int`, `float`, and the functions of `math` and NumPy, of numbers that only the program knows."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from oarlock._tensor import Tensor
from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.language import numbers, numpy_functions, numpy_values
from oarlock.jit._tracing.language.calls import call_native, override, override_all
from oarlock.jit._tracing.language.numbers import compute
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import NEEDS_NUMBER, Number


def _is_traced(value: object) -> bool:
    return type(value) in (Number, Array) or is_tensor(value)


@override(int, float)
def _convert(kind: type, /, *args: Any, **kwargs: object) -> object:
    if len(args) != 1 or kwargs or not _is_traced(args[0]):
        return call_native(current(), kind, args, kwargs)
    (value,) = args
    return compute(
        kind.__name__, kind, numpy_values.as_scalar(value, kind) if type(value) is Array else value
    )


def _as_number(value: Any) -> object:
    if is_tensor(value):
        return value.item()
    if type(value) is Array:
        return numpy_values.as_scalar(value, float).item()
    if type(value) is Number:
        return numbers.as_python(value)
    if isinstance(value, int | float | np.number | np.bool_):
        return int(value) if isinstance(value, int | np.integer | np.bool_) else float(value)
    raise refusal(NEEDS_NUMBER)


@override(*numbers.MATH)
def _math(function: Any, /, *args: object, **kwargs: object) -> object:
    if not any(map(_is_traced, args)):
        return call_native(current(), function, args, kwargs)
    if function in (math.floor, math.ceil) and len(args) == 1 and is_tensor(args[0]):
        args = (compute("float", float, *args),)
    operands = list(map(_as_number, args))
    try:
        eagerly(function, *map(numbers.sample, operands), **kwargs)
    except (ValueError, ArithmeticError):  # Only a TypeError holds for every value.
        pass
    return numbers.MATH[function](*operands, **kwargs)


@override(Tensor.numpy)
def _numpy(_: object, tensor: Tensor, /) -> Array:
    return numpy_values.read(tensor)


@override_all(np.ufunc)
def _ufunc(ufunc: Any, /, *args: object, **kwargs: object) -> object:
    if kwargs or len(args) != ufunc.nin or not any(map(numpy_values.is_traced, args)):
        return call_native(current(), ufunc, args, kwargs)
    return numpy_values.apply(ufunc, *args)


@override(*numpy_functions.FUNCTIONS)
def _numpy_function(function: Any, /, *args: object, **kwargs: object) -> object:
    if not any(map(numpy_values.is_traced, args)):
        return call_native(current(), function, args, kwargs)
    return numpy_functions.invoke(numpy_functions.FUNCTIONS[function], *args, **kwargs)


@override(numpy_functions.invoke)
def _invoke(invoke: Any, /, *args: object, **kwargs: object) -> object:
    return invoke(*args, **kwargs)
