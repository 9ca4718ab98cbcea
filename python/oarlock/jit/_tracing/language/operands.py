"""Operators that Python must not apply by itself, since a Choice would pass for a plain object.

It would make `+` of `+=`. And the user's operator methods, which otherwise run as they are, would
find that a Choice is never None, and would compare the members of sets unseen.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from types import CellType, FrameType
from typing import Any

from oarlock.jit._errors import eagerly
from oarlock.jit._rewrite.usage import Usage
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language.arithmetic import reflected
from oarlock.jit._tracing.language.calls import call, user_method
from oarlock.jit._tracing.language.reach import Reach, live_values
from oarlock.jit._tracing.language.strings import joined_later
from oarlock.jit._tracing.outside.heap import referents
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.paths.branches import split
from oarlock.jit._tracing.program.identity import note_keys_of, note_meeting, note_operands
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values.objects import contents_of, is_tensor, is_user_class
from oarlock.jit._tracing.values.symbolic import ARITHMETIC, MISSING, Choice, options_of

_METHODS: dict[tuple[type, str], str] = {(list, "iadd"): "extend", (dict, "ior"): "update"}


def updated(name: str, left: Any, right: Any) -> Any:
    """`left += right`, if `name` is "iadd"."""
    if (tracer := conversion.tracer) is None:
        return getattr(operator, name)(left, right)
    if name == "iadd" and Choice in (type(left), type(right)):
        if (joined := joined_later((left, right))) is not None:
            return joined
    if type(right) is Choice and type(left) in (list, dict, set):
        tracer.updates_by_a_choice = True
        is_alike = all(type(option) is type(left) for option in options_of(right))
        if not tracer.shortcuts.updates and is_alike and _has_one_name(tracer, left):
            # A Choice of whole containers has fewer limits than one container that paths change.
            return split(lambda option: _update(name, left.copy(), option), right)
    return split(_update, name, left, right)


def _has_one_name(tracer: Tracer, container: object) -> bool:
    """Whether only one variable, attribute or item leads to it."""
    held, in_cells = live_values(tracer)
    in_closures: list[object] = []  # Those cells again, and those of functions that have ended.
    for value, contents in list(tracer.heap.walk([*held, *in_cells])):
        parts = referents(value) if contents is None else contents.values()
        (in_closures if type(value) is CellType else held).extend(parts)

    def count(values: list[object]) -> int:
        return sum(value is container for value in values)

    names = count(held) + max(count(in_cells), count(in_closures))
    return names <= 1 and not tracer.heap.is_outside(container)


def _update(name: str, left: Any, right: Any) -> object:
    tracer, method = current(), _METHODS.get((type(left), name))
    if method is not None and class_entry(type(right), reflected(name[1:])) is MISSING:
        call(getattr(left, method), right)
        return left
    tracer.heap.will_change(left)
    tracer.heap.check_iterator(right)
    note_operands(tracer, object(), left, right)
    return note_keys_of(tracer, _apply(name, left, right))


def applied(name: str, *operands: object) -> Any:
    """`left + right`, if `name` is "add"."""
    return split(_apply, name, *operands)


def _apply(name: str, *operands: Any) -> object:
    tracer = current()
    for special, first, *rest in _attempts(name, operands) if _must_convert(operands) else ():
        if (method := user_method(tracer, first, special)) is not None:
            result = call(method, first, *rest)
        elif class_entry(type(first), special) is not MISSING and not isinstance(
            first, list | tuple | str
        ):
            result = eagerly(getattr(type(first), special), first, *rest)
        else:
            continue
        if result is not NotImplemented:
            return result
    return eagerly(getattr(operator, f"__{name}__"), *operands)


def _attempts(name: str, operands: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    """The special methods that Python tries in turn, each with its arguments."""
    if len(operands) == 1:
        return [(f"__{name}__", *operands)]
    (left, right), plain = operands, name.removeprefix("i")
    attempts = [(f"__{plain}__", left, right), (reflected(plain), right, left)]
    if type(right) is not type(left) and issubclass(type(right), type(left)):
        attempts.reverse()
    return attempts if name == plain else [(f"__{name}__", left, right), *attempts]


def _must_convert(operands: tuple[object, ...]) -> bool:
    tracer = current()
    if not (tracer.has_operator_methods and any(is_user_class(type(each)) for each in operands)):
        return False
    if not tracer.shortcuts.keys:
        return True
    stored = tracer.heap.journal.held_by_changed()
    return any(type(each) is Choice for each, _ in tracer.heap.walk([*operands, *stored]))


def note_what_it_may_compare(tracer: Tracer, frame: FrameType) -> None:
    """As a frame starts or resumes. Code that is not rewritten may compare all that it reaches."""
    if frame.f_code in tracer.scanned_code:
        usage = Usage(frame.f_code)
        roots = [*frame.f_locals.values(), *map(frame.f_globals.get, usage.globals.loaded)]
        reached = Reach(tracer, roots, usage.attributes).values.values()
        opaque = (value for value in reached if contents_of(value) is None)  # Such as iterators.
        behind = [value for value, _ in tracer.heap.walk(opaque)]
        note_meeting(tracer, [*reached, *behind])


class LeftOperand:
    """Takes the place of a value, for the one operator that Python is about to apply to it."""

    def __init__(self, value: object) -> None:
        self.value = value


def _method(function: Callable[..., object], name: str) -> Callable[..., object]:
    return lambda self, *right: function(name, self.value, *right)


for _name in [*ARITHMETIC, *"lt le gt ge neg pos invert".split()]:
    setattr(LeftOperand, f"__{_name}__", _method(applied, _name))
for _name in ARITHMETIC:
    setattr(LeftOperand, f"__i{_name}__", _method(updated, f"i{_name}"))


def left_operand(value: object) -> object:
    if conversion.tracer is None or not conversion.tracer.has_operator_methods:
        return value
    cls = type(value)
    is_container = hasattr(cls, "__len__") and not (is_user_class(cls) or is_tensor(value))
    return value if is_container else LeftOperand(value)  # The tracer follows what those read.
