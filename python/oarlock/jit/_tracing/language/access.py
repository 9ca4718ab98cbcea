"""What rewritten code reads and writes attributes and items through."""

from __future__ import annotations

from typing import Any

from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language import protocols
from oarlock.jit._tracing.language.attributes import get_attribute, set_attribute
from oarlock.jit._tracing.language.operands import LeftOperand
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.program.tracer import current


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
    __slots__ = ()


_TARGET = vars(_Access)["target"]
_target_of = _TARGET.__get__


def _given_out(access: _Access, found: object) -> object:
    return LeftOperand(found) if type(access) is _ForUpdating else found


def on(target: object) -> Any:
    return target if conversion.tracer is None else _Access(target)


def for_picking(target: object) -> Any:
    """Like `on`, where a container that is found is only picked from, and so stays unread."""
    return target if conversion.tracer is None else _ForPicking(target)


def for_updating(target: object) -> Any:
    """Like `on`, on the left of an operator such as `+=`."""
    return target if conversion.tracer is None else _ForUpdating(target)
