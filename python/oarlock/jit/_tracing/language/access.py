"""What rewritten code reads and writes attributes and items through."""

from __future__ import annotations

from typing import Any

from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language import protocols
from oarlock.jit._tracing.language.attributes import get_attribute, set_attribute
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.program.identity import note_operands
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.symbolic import options_of


class _Access:
    """Sends the attribute accesses and the indexing that are done on it to its target."""

    __slots__ = ("target",)

    def __init__(self, target: object) -> None:
        _TARGET.__set__(self, target)

    def __getattribute__(self, name: str) -> Any:
        found = get_attribute(_target_of(self), name, type(self) is _ForPicking)
        return _given_out(self, found)

    def __setattr__(self, name: str, value: object) -> None:
        set_attribute(_target_of(self), name, value)

    def __delattr__(self, name: str) -> None:
        set_attribute(_target_of(self), name)

    def __getitem__(self, key: object) -> Any:
        target = _target_of(self)
        picks.item(current().reads, target, key, lazily=type(self) is _ForPicking)
        found = protocols.get_item(target, key)
        return _given_out(self, found)

    def __setitem__(self, key: object, item: object) -> None:
        picks.assignment(current().reads, _target_of(self), key, item)
        protocols.set_item(_target_of(self), key, item)

    def __delitem__(self, key: object) -> None:
        picks.whole(current().reads, [_target_of(self)])
        protocols.delete_item(_target_of(self), key)


class _ForPicking(_Access):
    __slots__ = ()


class _ForUpdating(_Access):
    __slots__ = ("place",)

    def __init__(self, target: object, place: str) -> None:
        _TARGET.__set__(self, target)
        _PLACE.__set__(self, place)


_TARGET, _PLACE = vars(_Access)["target"], vars(_ForUpdating)["place"]
_target_of = _TARGET.__get__


def _given_out(access: _Access, found: object) -> object:
    return updating(found, _PLACE.__get__(access)) if type(access) is _ForUpdating else found


def on(target: object) -> Any:
    return target if conversion.tracer is None else _Access(target)


def for_picking(target: object) -> Any:
    """Like `on`, where a container that is found is only picked from, and so stays unread."""
    return target if conversion.tracer is None else _ForPicking(target)


def for_updating(target: object, place: str) -> Any:
    """Like `on`, on the left of an operator such as `+=`."""
    return target if conversion.tracer is None else _ForUpdating(target, place)


def updating(value: Any, place: str) -> Any:
    """Before an operator such as `+=`, which may change `value` in place."""
    if conversion.tracer is not None:
        conversion.tracer.heap.will_change(value)
    return value if issubclass(type(value), list) else operand(value, place)


def operand(value: object, place: str | None) -> object:
    """Of the operator at `place`, such as `-`, which compares the members of sets unseen.

    Without a place, they may meet any others.
    """
    if conversion.tracer is not None:
        for option in options_of(value):
            conversion.tracer.heap.check_iterator(option)  # As in `items += iterator`.
        note_operands(conversion.tracer, place, value)
    return value
