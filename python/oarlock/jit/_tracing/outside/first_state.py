"""Lets a run work out, after hooks have changed the user's objects, what they were at its start.

Few runs need that, so a run only records what the checks load, in C++. The rest of an object is
taken to be as it is now, which the trace had not read.
"""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

from oarlock import _C
from oarlock.jit._tracing.outside.checks import Load, Step, Test, pack
from oarlock.jit._tracing.outside.heap import Heap
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.outside.reads import Reads
from oarlock.jit._tracing.outside.uses import FIRST_LOADS
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Contents
from oarlock.jit._tracing.values.symbolic import MISSING
from oarlock.nn import Layer

_OF_EACH_LAYER = frozenset(vars(Layer()))


class _Recorded(NamedTuple):
    """The steps that load an object, and what is known of it."""

    holder: int
    items: int | None  # A copy of them, or only their number if the trace picked from them.
    picked: dict[object, int]
    fields: dict[str, int]


class FirstState:
    def __init__(self, reads: Reads, heap: Heap, holders: dict[int, object]) -> None:
        """`holders` are those of `users_objects`."""
        steps, recorded = list(reads.checks.steps), dict[int, _Recorded]()

        def add(load: Load, source: int, key: object) -> int:
            steps.append(Step(load, source, key))
            return len(steps) - 1

        for step, holder in holders.items():
            items, first = None, heap.watch(holder).items
            if id(holder) in reads.uses.read and not isinstance(holder, tuple | frozenset):
                base: Any = objects.layout_of(type(holder)).container  # type: ignore[union-attr]
                is_whole = step in reads.uses.held or id(holder) in reads.glanced
                copy = dict if type(first) is dict else list
                if not objects.is_user_class(type(holder)):
                    items = add(Load.CALL, step, copy if is_whole else base.__len__)
            recorded[id(holder)] = _Recorded(step, items, {}, {})
        for key, variable in heap.variables().items():
            step = reads.steps[key] if key in reads.steps else add(Load.CONSTANT, 0, variable)
            recorded[key] = _Recorded(step, None, {}, {})
        for step, (key, name) in reads.uses.parts.items():
            if key in recorded and type(name) is str:
                recorded[key].fields[name] = step
            elif key in recorded and type(name) is tuple and name[0] is not Load.CALL:
                recorded[key].picked[name[1]] = step
        self._recorded = list(recorded.values())
        self._steps = _with_sources(steps, self._recorded)
        places = {step: place for place, step in enumerate(self._steps)}
        loads = [
            steps[step]._replace(source=places.get(steps[step].source, 0), test=Test.ANY)
            for step in self._steps
        ]
        self._loads = pack(loads, range(len(loads)))

    def record(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        return _C.jit.run_checks(self._loads, args, kwargs)

    def from_record(self, record: Any) -> list[Held]:
        if isinstance(record, int):
            return []
        values, state = dict(zip(self._steps, record, strict=True)), []
        for each in self._recorded:
            holder, (items, fields) = Held.now(values[each.holder])
            first = None if each.items is None else values[each.items]
            if type(first) is int:
                items = _cut(items, first)
                items = _with(items, {key: values[step] for key, step in each.picked.items()})
            elif first is not None:
                items = first
            fields = _with(fields, {name: values[step] for name, step in each.fields.items()})
            state.append(Held(holder, Contents(items, fields)))
        return state


def users_objects(reads: Reads, heap: Heap) -> dict[int, object]:
    """Those that can change, by their steps, but for arrays, oarlock's layers and their parts."""
    holders = heap.outside.holders
    loaded = {reads.steps[key]: holders[key].holder for key in reads.steps.keys() & holders}
    ours: set[int] = set()
    for number, step in enumerate(reads.checks.steps):
        cls = type(loaded.get(number))
        is_a_layers = step.source in ours or (type(step.key) is str and step.key in _OF_EACH_LAYER)
        if objects.is_layer_class(cls) or (is_a_layers and not objects.is_user_class(cls)):
            ours.add(number)
    return {
        step: holder
        for step, holder in sorted(loaded.items())
        if step not in ours and not objects.is_array(holder)
    }


def _with_sources(steps: list[Step], recorded: list[_Recorded]) -> list[int]:
    needed = {
        step
        for each in recorded
        for step in (each.holder, each.items, *each.picked.values(), *each.fields.values())
        if step is not None
    }
    for number in reversed(range(len(steps))):
        if number in needed and steps[number].load not in FIRST_LOADS:
            needed.add(steps[number].source)
    return sorted(needed)


def _cut(items: Any, length: int) -> Any:
    return dict(itertools.islice(items.items(), length)) if type(items) is dict else items[:length]


def _with(items: Any, values: dict[Any, object]) -> Any:
    if type(items) is dict:
        return {key: value for key, value in (items | values).items() if value is not MISSING}
    for index, value in values.items():
        if -len(items) <= index < len(items):
            items[index] = value
    return items
