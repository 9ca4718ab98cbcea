"""A run drops an outside object only as it ends, so its `__del__` may run later than in eager.

That is refused if the names in the `__del__` show that it and the rest of the call may meet.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from oarlock.jit._ir import Location
from oarlock.jit._rewrite.usage import Usage
from oarlock.jit._tracing.outside.checks import Load
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.lifetimes import CONTAINERS, refuse_finalizer
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import VALUE, Contents, is_user_function

_CHANGING = frozenset(
    """add append appendleft clear discard extend insert pop popitem popleft remove reverse
    setdefault sort update""".split()
)


def check(tracer: Tracer, location: Location | None) -> None:
    """At the end of the call."""
    journal = tracer.heap.journal
    journal.settle()
    # What is stored again is not dropped, nor is what leads back to an object that was changed.
    met = {*journal.changed, *(id(v) for after in journal.changed.values() for v in after.values())}
    for key in journal.changed:
        for name, value in _parts(journal.outside.holders[key].contents):
            ticks = tracer.reads.stored_at.get((key, name)) or [journal.ever_changed[key]]
            for instance in _finalized_within(value, met):
                tracer.drops_finalized = True
                tick = max(min(ticks), tracer.reads.uses.holder_tick.get(id(instance), 0))
                if _Work(tracer, instance).meets_the_call_after(tick):
                    problem = "uses what the call goes on to use after dropping the object"
                    raise refuse_finalizer(type(instance), problem, location)


def _parts(contents: Contents) -> Iterable[tuple[Any, object]]:
    items = ((None, item) for item in contents._replace(fields={}).values())
    return *contents.fields.items(), *items


def _finalized_within(value: object, met: set[int]) -> Iterator[object]:
    pending = [value]
    while pending:
        value = pending.pop()
        if id(value) not in met and objects.layout_of(type(value)) is not None:
            met.add(id(value))
            if is_user_function(class_entry(type(value), "__del__")):
                yield value
            pending += _contents(value).values()


def _contents(value: object) -> Contents:
    contents = None if objects.is_array(value) else objects.contents_of(value)
    return contents or Contents(None, {})


class _Work:
    """All that an object's `__del__` may use, going by the names in it and in what it may call."""

    def __init__(self, tracer: Tracer, instance: object) -> None:
        self._tracer = tracer
        self._names, self._stored = {"__del__"}, set[str]()
        self._variables: dict[int, bool] = {}  # By the id of each: whether it is assigned.
        self._reached: dict[int, Any] = {id(instance): instance}
        size = None
        while size != (size := (len(self._reached), len(self._names))):
            for value in list(self._reached.values()):
                found = (each for each in self._step(value) if type(each) not in objects.PRIMITIVES)
                self._reached |= {id(each): each for each in found}

    def _step(self, value: Any) -> list[object]:
        if is_user_function(value):
            return self._enter(value)
        if issubclass(type(value), ModuleType):
            return [vars(value).get(name) for name in self._names]
        cls = value if issubclass(type(value), type) else type(value)
        entries = (vars(base).get(name) for base in cls.__mro__ for name in self._names)
        parts = (part for name, part in _parts(_contents(value)) if name in (None, *self._names))
        return [cls, *parts, *(getattr(each, "__func__", each) for each in entries)]

    def _enter(self, function: FunctionType) -> list[object]:
        usage, scope = Usage(function.__code__), function.__globals__
        self._names |= {*usage.attributes, *usage.globals.loaded}
        self._stored |= usage.stored_attributes
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        bindings = {
            name: self._tracer.heap.binding(scope, name)
            for name in (*usage.globals.loaded, *usage.globals.stored)
        }
        for name, holder in (*cells.items(), *bindings.items()):
            is_assigned = name in usage.cells.stored or name in usage.globals.stored
            self._variables[id(holder)] = is_assigned or self._variables.get(id(holder), False)
        return [*map(objects.cell_value, cells.values()), *map(scope.get, bindings)]

    def meets_the_call_after(self, tick: int) -> bool:
        tracer = self._tracer
        uses, changed = tracer.reads.uses, tracer.heap.journal.ever_changed

        def is_assigned(holder: int, name: str) -> bool:
            return max(tracer.reads.stored_at.get((holder, name), [0])) > tick

        def is_shared(key: int, value: object) -> bool:
            if isinstance(value, CONTAINERS):
                changes_it = not _CHANGING.isdisjoint(self._names)
                is_used = uses.items_are_used(key, tick)
                return changed.get(key, 0) > tick or (is_used and (changes_it or key in changed))
            return any(is_assigned(key, name) for name in self._names) or any(
                uses.field_is_used(key, name, tick) for name in self._stored
            )

        of_classes = {s.key for s in tracer.reads.checks.steps if s.load is Load.CLASS_ENTRY}
        return (
            any(tracer.called_back_at.get(name, 0) > tick for name in self._names)
            or any(map(self._is_on_a_class, self._stored & of_classes))
            or any(is_shared(key, value) for key, value in self._reached.items())
            or any(
                is_assigned(key, VALUE) or (assigns and uses.field_is_used(key, VALUE, tick))
                for key, assigns in self._variables.items()
            )
        )

    def _is_on_a_class(self, name: str) -> bool:
        """Whether a class holds that, and no instance. Reads of such attributes have no ticks."""
        reached = self._reached.values()
        is_own = any(name in _contents(each).fields for each in reached)
        return not is_own and any(isinstance(each, type) and name in vars(each) for each in reached)
