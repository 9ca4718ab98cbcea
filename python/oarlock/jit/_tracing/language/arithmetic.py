"""What an operator does when a stand-in is among its operands, whatever the other one is."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from numbers import Number as AnyNumber
from typing import Any

import numpy as np

from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.language import numbers, numpy_functions, numpy_values
from oarlock.jit._tracing.language.calls import call, user_method
from oarlock.jit._tracing.language.strings import joined_later
from oarlock.jit._tracing.paths.branches import split
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.symbolic import NEEDS_NUMBER, Choice, Number, number_kind

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_IN_PLACE = frozenset(
    function for name, function in vars(operator).items() if name.startswith("__i")
) - {operator.inv, operator.invert, operator.index}


def operate(function: Callable[..., Any], *operands: Any) -> object:
    """`function(*operands)`, for the special method of a stand-in among them."""
    if Choice in map(type, operands):
        joined = joined_later(operands) if function in (operator.add, operator.iadd) else None
        return split(eagerly, function, *operands) if joined is None else joined
    if isinstance(function, np.ufunc):
        return numpy_values.apply(function, *operands)
    if len(operands) > 2:
        raise refusal(NEEDS_NUMBER)
    if any(map(objects.is_tensor, operands)):
        return _beside_tensor(function, *operands)
    if function in _IN_PLACE:
        return numpy_values.apply_in_place(function, *operands)
    if any(map(numpy_values.is_numpy, operands)):
        return _of_numpy(function, *operands)
    plain = [_as_builtin(operand, function) for operand in operands]
    if all(map(number_kind, plain)):
        return numbers.apply(function, *plain)
    return _beside_other(function, *operands)


def _beside_tensor(function: Callable[..., Any], *operands: Any) -> object:
    """A tensor takes a NumPy scalar as Python's number, and an array as a tensor."""
    if function in _IN_PLACE:
        raise refusal(NEEDS_NUMBER)
    if not any(map(numpy_values.is_numpy, operands)):
        return NotImplemented
    place = next(filter(objects.is_tensor, operands)).place
    return eagerly(
        function,
        *(
            each.tensor.to(place) if type(each) is Array else numpy_values.tensor_key(each)
            for each in operands
        ),
    )


def _of_numpy(function: Callable[..., Any], *operands: Any) -> object:
    if function in (round, math.floor, math.ceil, math.trunc):
        eagerly(function, *map(numpy_values.sample, operands))
        if len(operands) == 2:
            return numpy_functions.METHODS["round"](*operands)
        return function(numpy_functions.METHODS["item"](*operands))
    if all(
        isinstance(each, int | float | list | tuple) or numpy_values.is_numpy(each)
        for each in operands
    ):
        is_repeat = function is operator.mul and Array not in map(type, operands)
        if not (is_repeat and any(isinstance(each, list | tuple) for each in operands)):
            return numpy_values.apply(function, *operands)
    if Array in map(type, operands):
        raise refusal(NEEDS_NUMBER)
    return _beside_other(function, *operands)


def _names(function: Callable[..., Any]) -> tuple[str, str]:
    """Its special method, and the one that Python tries on the right operand."""
    name = function.__name__.rstrip("_")
    return f"__{name}__", reflected(name)


def reflected(name: str) -> str:
    return f"__{_MIRRORED.get(name, 'r' + name)}__"


def _as_builtin(value: Any, function: Callable[..., Any]) -> object:
    """An int's or float's subclass, such as an IntEnum, that leaves `function` to its base."""
    cls = type(value)
    base: Any = int if issubclass(cls, int) else float if issubclass(cls, float) else None
    if base is None or number_kind(value):
        return value
    reads = current().reads
    if all(
        reads.class_attribute(cls, name) is reads.class_attribute(base, name)
        for name in _names(function)
    ):
        return int.__int__(value) if base is int else float.__float__(value)
    return value


def _beside_other(function: Callable[..., Any], left: Any, right: Any) -> object:
    """Python may go on to the other operand's method, unless a real number would have answered."""
    number, other = (left, right) if type(left) is Number else (right, left)
    if isinstance(other, int | float):
        method = user_method(current(), other, _names(function)[1])
        if method is not None and number is left and isinstance(other, number.kind):
            result = call(method, other, number)
            if result is not NotImplemented:
                return result
    elif objects.is_user_class(type(other)):
        return NotImplemented
    elif function in (operator.eq, operator.ne) and not isinstance(other, AnyNumber):
        return NotImplemented
    else:
        eagerly(function, numbers.sample(left), numbers.sample(right))  # It may be a TypeError.
    raise refusal(NEEDS_NUMBER)
