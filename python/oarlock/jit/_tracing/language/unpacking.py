"""Assignments such as `a, (b, c) = source`, whose iteration Python would otherwise do unseen."""

from __future__ import annotations

import functools
import itertools
from typing import Any

from oarlock.jit._errors import eagerly
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language.protocols import Indexed, iterable, length, steps_of
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.paths.branches import branch, split
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.objects import is_user_class
from oarlock.jit._tracing.values.symbolic import Choice, has_runs

Form = tuple[Any, ...]  # For each target: its own Form, `...` if it is starred, or else None.


def unpack(source: Any, form: Form) -> Any:
    """What to assign in place of `source`."""
    if conversion.tracer is None:
        return source
    count = None if ... in form else len(form)
    items = _items_of(source, count)
    if not any(type(part) is tuple for part in form):
        return items
    if type(items) is Choice or not hasattr(type(items), "__iter__"):
        return items
    taken = _taken(items, count)
    if len(taken) == count or (count is None and len(taken) >= len(form) - 1):
        for index, part in enumerate(form):
            if type(part) is tuple:
                position = index - len(form) if ... in form[:index] else index
                taken[position] = unpack(taken[position], part)
    return iter(taken)


def unpack_each(items: Any, form: Form) -> Any:
    return eagerly(map, functools.partial(unpack, form=form), items)


def _items_of(source: Any, count: int | None) -> Any:
    def mismatch() -> None:
        raise ValueError(f"expected {count} values to unpack")

    def items_of(option: Any) -> Any:
        picks.glance(current().reads, option)
        items = iterable(option)
        if type(items) is Indexed and count is not None:
            branch(length(items) == count, lambda: None, mismatch)
            return tuple(map(items.get, range(count)))
        if option is source:
            return items
        items = tuple(_taken(items, count))
        return items if count in (None, len(items)) else mismatch()

    is_fixed = issubclass(type(source), tuple) and not has_runs(source)
    return source if is_fixed and not is_user_class(type(source)) else split(items_of, source)


def _taken(items: object, count: int | None) -> list[Any]:
    """As many as Python takes, to see whether there are `count`."""
    return list(itertools.islice(steps_of(items), None if count is None else count + 1))
