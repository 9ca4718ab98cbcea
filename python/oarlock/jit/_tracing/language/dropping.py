"""A run drops an outside object only as it ends, so its `__del__` may run later than in eager.

That is refused if what the `__del__` may reach shows that it and the rest of the call may meet.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._ir import Block, Location
from oarlock.jit._tracing.language.reach import Reach, parts_of, plain_contents
from oarlock.jit._tracing.outside.checks import Load, Test
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.outside.likeness import field_value, item_of
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.lifetimes import CONTAINERS, refuse_finalizer
from oarlock.jit._tracing.program.sites import Site
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import VALUE, Binding, Contents, is_user_function
from oarlock.jit._tracing.values.symbolic import MISSING

_CHANGING = frozenset(
    """add append appendleft clear discard extend insert pop popitem popleft remove reverse
    setdefault sort update __setitem__ __delitem__ heappush heappop insort""".split()
)
_LEAVES = objects.PRIMITIVES | {Tensor, type(MISSING)}
_GLANCE = 32  # How many objects, and items of each, a warm call looks at among what it drops.
_READING_TENSORS = frozenset("bool float int item numpy print tolist clone".split())


def check(tracer: Tracer, location: Location | None) -> None:
    """At the end of the call."""
    journal = tracer.heap.journal
    stored = journal.held_by_changed()
    # What is stored again is not dropped, nor is what leads back to an object that was changed.
    met = {*journal.changed, *map(id, stored)}
    judged: list[tuple[object, Any, object, Reach]] = []
    for key, after in journal.changed.items():
        first = journal.outside.holders[key]
        for name, value in parts_of(first.contents):
            ticks = tracer.reads.stored_at.get((key, name)) or [journal.ever_changed[key]]
            for instance in _finalized_within([value], met, plain_contents):
                tick = max(min(ticks), tracer.reads.uses.holder_tick.get(id(instance), 0))
                reach = Reach(tracer, [instance], ["__del__"])
                if _meets_the_call_after(tracer, reach, tick):
                    problem = "uses what the call goes on to use after dropping the object"
                    raise refuse_finalizer(type(instance), problem, location)
                judged.append((first.holder, name, value, reach))
        _assume_finalizers(tracer, first, after)
    tracer.drops_finalized = bool(judged)
    for holder, name, value, reach in judged:
        _assume_links(tracer, holder, name, Reach(tracer, [value], _leading_names(value, reach)))


def _finalized_within(
    values: list[object],
    met: set[int],
    contents_of: Callable[[object], Contents],
    limit: float = math.inf,
) -> Iterator[object]:
    pending = [values]
    while pending:
        values = pending.pop()
        for value in () if _LEAVES.issuperset(map(type, values)) else values:
            cls = type(value)
            if id(value) not in met and objects.layout_of(cls) is not None:
                if len(met) > limit:
                    return
                met.add(id(value))
                if hasattr(cls, "__del__") and is_user_function(class_entry(cls, "__del__")):
                    yield value
                pending.append(contents_of(value).values())


def _dropped_classes(
    names: tuple[str, ...], keys: tuple[Any, ...], holder: Any
) -> tuple[type, ...]:
    """Those with a finalizer, under these fields and keys. Each warm call asks."""
    values = [field_value(holder, name) for name in names]
    for key in keys:
        values.append(item_of(holder, key))
    if _LEAVES.issuperset(map(type, values)):
        return ()
    return _classes_at_a_glance(holder, values, lambda _: None)


def _classes_at_a_glance(
    holder: object, values: list[object], first_contents: Callable[[object], Contents | None]
) -> tuple[type, ...]:
    """A value that is assigned over may be a large one, which others still hold."""

    def beginning(value: Any) -> Contents:
        uncopied = Contents(value, {}) if type(value) in (*CONTAINERS, tuple) else None
        items, fields = first_contents(value) or uncopied or plain_contents(value)
        parts = (items, items.values()) if type(items) is dict else (items or (),)
        return Contents([item for part in parts for item in islice(part, _GLANCE)], fields)

    instances = _finalized_within(values, {id(holder)}, beginning, _GLANCE + len(values))
    return tuple(dict.fromkeys(map(type, instances)))


def _assume_finalizers(tracer: Tracer, first: Held, after: Contents) -> None:
    """A later call may drop an object of another kind, though it reads nothing of it."""
    holder, before = first
    checks, steps = tracer.reads.checks, tracer.reads.steps
    if tracer.embeds_state or not (type(holder) is Binding or id(holder) in steps):
        return
    if id(holder) in tracer.reads.unread and isinstance(holder, list | dict):
        keys = tuple(
            key
            for key in (range(len(before.items)) if type(holder) is list else before.items)
            if before.items[key] is not item_of(after.items, key)
        )
    else:
        keys = ()  # The checks cover the class of each item.
    names = tuple(objects.changed_fields(before, after))
    if names or keys:
        values = [*(before.fields.get(name) for name in names), *(before.items[k] for k in keys)]
        source = (
            checks.add(Load.CONSTANT, 0, holder) if type(holder) is Binding else steps[id(holder)]
        )
        found = _classes_at_a_glance(holder, values, tracer.heap.first_contents)
        ask = functools.partial(_dropped_classes, names, keys)
        step = checks.add(Load.CALL, source, ask, Test.EQUAL, found)
        tracer.reads.uses.at_the_start.add(step)
        checks.names[step] = "what has a __del__ among the objects that the call drops"


def _leading_names(value: object, reach: Reach) -> set[str]:
    """Those that lead from a dropped value to what a finalizer within it reaches."""
    return (
        reach.names if id(value) in reach.values else {*reach.names, *plain_contents(value).fields}
    )


def _assume_links(tracer: Tracer, holder: object, name: str | None, reach: Reach) -> None:
    """The judgement holds for objects that lead to the same others."""
    reads = tracer.reads
    if name is None:
        reads.whole(holder)
    else:
        reads.field(holder, name, always=True)
    for value in reach.values.values():
        for field, part in plain_contents(value).fields.items():
            if field in reach.names and type(part) not in objects.PRIMITIVES:
                reads.field(value, field, always=True, lazily=True)


def _meets_the_call_after(tracer: Tracer, reach: Reach, tick: int) -> bool:
    uses, changed = tracer.reads.uses, tracer.heap.journal.ever_changed
    changes_items = reach.stores_items or not _CHANGING.isdisjoint(reach.names)
    writes_tensors = (
        reach.stores_items
        or "set_value" in reach.names
        or any(name.endswith("_") and not name.endswith("__") for name in reach.names)
    )
    reads_tensors = not _READING_TENSORS.isdisjoint(reach.names)

    def is_assigned(holder: int, name: str) -> bool:
        return max(tracer.reads.stored_at.get((holder, name), [0])) > tick

    def is_shared(key: int, value: object) -> bool:
        if objects.is_tensor(value):
            is_input = tracer.reads.steps.get(key) in tracer.input_steps
            matters = writes_tensors or (reads_tensors and tracer.write_count > 0)
            return is_input and matters and _has_a_node_after(tracer.main, tick)
        if isinstance(value, CONTAINERS) or objects.is_array(value):
            is_used = uses.items_are_used(key, tick)
            return changed.get(key, 0) > tick or (is_used and (changes_items or key in changed))
        return any(is_assigned(key, name) for name in reach.names) or any(
            uses.field_is_used(key, name, tick) for name in reach.stored
        )

    of_classes = {s.key for s in tracer.reads.checks.steps if s.load is Load.CLASS_ENTRY}
    return (
        any(tracer.called_back_at.get(name, 0) > tick for name in reach.names)
        or any(_is_on_a_class(reach, name) for name in reach.stored & of_classes)
        or any(is_shared(key, value) for key, value in reach.values.items())
        or any(
            is_assigned(key, VALUE) or (assigns and uses.field_is_used(key, VALUE, tick))
            for key, assigns in reach.variables.items()
        )
    )


def _has_a_node_after(block: Block, tick: int) -> bool:
    return any(type(node.location) is Site and node.location.tick > tick for node in block.nodes)


def _is_on_a_class(reach: Reach, name: str) -> bool:
    """Whether a class holds that, and no instance. Reads of such attributes have no ticks."""
    reached = reach.values.values()
    is_own = any(name in plain_contents(each).fields for each in reached)
    return not is_own and any(isinstance(each, type) and name in vars(each) for each in reached)
