"""Comparisons, where identity, membership or the equality of containers may rest on a tensor."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from oarlock import _ops
from oarlock.jit._errors import eagerly
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language import numpy_functions, numpy_values
from oarlock.jit._tracing.language.calls import call, user_method
from oarlock.jit._tracing.language.loops import any_or_all
from oarlock.jit._tracing.language.numbers import as_python
from oarlock.jit._tracing.language.operands import left_operand
from oarlock.jit._tracing.language.protocols import (
    Indexed,
    get_item,
    is_symbolic,
    length,
    negation,
    truth,
)
from oarlock.jit._tracing.native.scan import check_use
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.outside.heap import likeness_of
from oarlock.jit._tracing.paths.branches import branch, refuse_if, split
from oarlock.jit._tracing.program.identity import note_as_key, note_operands
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import Number, Run, has_runs, options_of

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SMALL_INTS = range(-5, 257)
_NO_IDENTITY = (
    "a program cannot tell whether these numbers are one object, which `is` asks, as a container "
    "does of a NaN. Use == or math.isnan"
)


def compare(left: Any, comparison: str, right: Any) -> Any:
    return split(lambda left, right: _compare(left, comparison, right), left, right)


def _compare(left: Any, comparison: str, right: Any) -> Any:
    if comparison in _ORDERINGS:
        if (tracer := conversion.tracer) is not None:
            note_operands(tracer, object(), left, right)
            left, right = picks.operands(tracer.reads, left, right)
        return eagerly(_ORDERINGS[comparison], left_operand(left), right)
    if comparison in ("==", "!="):
        left, right = picks.operands(current().reads, left, right)
        return _equality(left, right, comparison == "==")
    holds = _identical(left, right) if comparison.startswith("is") else _member(left, right)
    return negation(holds) if "not" in comparison else holds


def _identical(left: Any, right: Any) -> Any:
    tracer = current()
    if Number in (type(left), type(right)) and left.__class__ is right.__class__:
        return left is right or _same_number(left, right)
    if type(left) in objects.PRIMITIVES and objects.same(left, right) and not _is_unique(left):
        tracer.heap.identities_asked.add(likeness_of(left))
    if left is right:
        return True
    if is_tensor(left) and is_tensor(right):
        if not (tracer.heap.is_outside(left) and tracer.heap.is_outside(right)):
            return tracer.emit_number("is", bool, left, right)
    elif type(left) is type(right):
        for side in (left, right):
            tracer.heap.note_identity_matters(side, of_copies=True)
        tracer.heap.check_apart(left, set(tracer.heap.shared_sources(right)))
    return False


def _is_unique(value: Any) -> Any:
    """Whether Python has only one object with its value."""
    if value.__class__ is int:
        return (value >= _SMALL_INTS[0]) & (value <= _SMALL_INTS[-1])
    return value is None or value.__class__ in (bool, np.bool_)


def _same_number(left: Any, right: Any) -> Any:
    """`is`, of two numbers of one class that the trace holds apart. Their values may not tell."""
    constant = next((side for side in (left, right) if type(side) is not Number), None)
    is_unique = _is_unique(left if constant is None else constant)
    if is_unique is True:
        return truth(left == right)
    if _is_newer(left, [right]) or _is_newer(right, [left]):
        return False
    current().heap.identities_asked.add(likeness_of(left if constant is None else constant))
    is_equal = truth(left == right)
    refuse_if((is_equal & negation(is_unique)) | _are_nan(left, right), _NO_IDENTITY)
    return False if is_unique is False else is_equal


def _is_newer(number: object, others: Iterable[Any]) -> bool:
    """Whether it is a float that was made after all of the others."""
    if not (type(number) is Number and number.kind is float and number.symbol.is_new_object):
        return False
    options: list[Any] = [each for other in others for each in options_of(other)]
    traced = (each for each in options if type(each) in (Number, Run))
    return all(each.symbol.serial < number.symbol.serial for each in traced)


def _are_nan(left: Any, right: Any) -> Any:
    if not issubclass(left.__class__, float | np.floating) or left.__class__ is not right.__class__:
        return False
    if any(type(side) is not Number and side == side for side in (left, right)):
        return False
    return truth(left != left) & truth(right != right)


def _equality(left: Any, right: Any, equal: bool) -> Any:
    function = operator.eq if equal else operator.ne
    sides = left, right
    if all(
        type(side) in objects.PRIMITIVES or type(side) is Number or is_tensor(side)
        for side in sides
    ):
        return eagerly(function, left, right)
    if any(type(side) in (Number, Array) for side in sides) and not any(map(has_runs, sides)):
        if not any(user_method(current(), side, "__eq__") for side in sides):
            return eagerly(function, left, right)
    base = next((base for base in (list, tuple) if isinstance(left, base)), None)
    if base is None or not isinstance(right, base) or not any(map(is_symbolic, sides)):
        if any(type(side) in objects.PRIMITIVES for side in sides) and any(map(has_runs, sides)):
            return not equal
        return call(function, left, right)

    def items_equal() -> object:
        fixed = right if has_runs(left) else left
        positions = Indexed.of_range(0, length(left), 1) if has_runs(fixed) else range(len(fixed))
        return any_or_all(
            positions, False, lambda i: _matches(get_item(left, i), get_item(right, i))
        )

    holds = branch(length(left) == length(right), items_equal, lambda: False)
    return holds if equal else negation(holds)


def _matches(left: object, right: object, *, are_apart: bool = False) -> object:
    """How containers compare their items: by identity first, which matters for a NaN."""

    def match(left: object, right: object) -> object:
        if is_tensor(left) and is_tensor(right):
            return branch(_identical(left, right), lambda: True, lambda: truth(left == right))
        if left is right:
            return True
        if Number in (type(left), type(right)):
            if not (are_apart or _is_newer(left, [right]) or _is_newer(right, [left])):
                _check_nans(left, right)
        return truth(compare(left, "==", right))

    return left is right or split(match, left, right)


def _check_nans(left: object, right: object) -> None:
    if (are_nan := _are_nan(left, right)) is not False:
        constants = (side for side in (left, right) if type(side) is not Number)
        current().heap.identities_asked.update(map(likeness_of, constants))
        refuse_if(are_nan, _NO_IDENTITY)


def _member(item: Any, container: Any) -> Any:
    tracer = current()
    picks.member(tracer.reads, container, item)
    if isinstance(container, type({}.keys())):
        container = picks.dict_of(container)
    if is_tensor(container):
        return truth(eagerly(_ops.any, eagerly(operator.eq, container, item)))
    if type(container) is Array or (type(container) is np.ndarray and type(item) is Number):
        return truth(numpy_functions.METHODS["any"](container == item))
    if isinstance(container, str) and is_symbolic(item):
        return eagerly(operator.contains, container, numpy_values.sample(item))  # A TypeError.
    if type(container) is range and type(item) is Number and item.python_kind is not float:
        lowest, highest = sorted((container[0], container[-1])) if container else (1, 0)
        item = as_python(item)
        return (item >= lowest) & (item <= highest) & ((item - lowest) % container.step == 0)
    if (method := user_method(tracer, container, "__contains__")) is not None:
        return truth(call(method, container, item))
    if isinstance(container, dict | set | frozenset):
        if type(item) is not Number:
            note_as_key(tracer, item, container)
            return eagerly(operator.contains, container, item)
    elif not (is_symbolic(item) or is_symbolic(container)):
        return call(operator.contains, container, item)
    check_use(tracer, container)
    is_new = type(container) in (list, tuple) and _is_newer(item, container)
    return any_or_all(container, True, lambda each: _matches(each, item, are_apart=is_new))
