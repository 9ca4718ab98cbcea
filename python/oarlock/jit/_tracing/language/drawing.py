"""Takes all of an iterator's items at once, where a tensor decides how many the eager call takes.

That is right only if it does not matter when the items are made, or whether.
"""

from __future__ import annotations

import gc
import itertools
import operator
from collections.abc import Callable, Iterator
from types import CellType, FunctionType, GeneratorType
from typing import Any, NamedTuple

from oarlock.jit._errors import ConversionError, raise_if_ours, refusal
from oarlock.jit._tracing.outside.journal import Held, Snapshot
from oarlock.jit._tracing.paths.branches import region
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import Binding, contents_of

_MAX_UNSIZED_ITEMS = 20_000


class Drawn(NamedTuple):
    items: list[object]
    check: Callable[[], None]  # For each round, since the loop may change what they were made of.


def draw_all(tracer: Tracer, iterator: Iterator[object]) -> Drawn:
    heap, start = tracer.heap, tracer.tick()
    acts, writes, nodes = tracer.act_count, tracer.write_count, len(tracer.scope.nodes)
    with region(tracer, [iterator]) as before, heap.lending(iterator):
        private = _private_state(before)
        # An op may fail for an item that the eager call never takes.
        with tracer.operators.cleaning_up():
            items = _take(iterator)
        heap.journal.settle()
        if before.changes().keys() - private or (tracer.act_count, tracer.write_count) != (
            acts,
            writes,
        ):
            raise _refusal("has effects")
    has_ops = not tracer.lock_nodes.issuperset(tracer.scope.nodes[nodes:])
    sources = [held for key, held in before.holders.items() if key not in private]
    sources += _outside_sources(tracer, before, start)

    def check() -> None:
        if any(map(Held.changed_to, sources)) or (has_ops and tracer.write_count != writes):
            raise _refusal("may use what the loop changes")

    return Drawn(items, check)


def _take(iterator: Iterator[object]) -> list[object]:
    limit = operator.length_hint(iterator) + _MAX_UNSIZED_ITEMS
    try:
        items = list(itertools.islice(iterator, limit + 1))
    except Exception as error:
        raise_if_ours(error)
        raise _refusal(f"raises {type(error).__name__}") from None
    if len(items) > limit:
        raise refusal(
            "this iterator seems endless, and a tensor decides how many of its items are used. "
            "Use itertools.count or repeat, or index a list by the loop's counter"
        )
    return items


def _private_state(snapshot: Snapshot) -> set[int]:
    """The ids of the iterators that are objects of the user's, and of generators' own variables."""
    private = set()
    for value in snapshot.seen.values():
        if type(value) is GeneratorType:
            private |= own_cells(value)
        elif hasattr(type(value), "__next__"):
            private.add(id(value))
    return private


def own_cells(generator: Any) -> set[int]:
    parts = gc.get_referents(generator)
    functions = [p for p in parts if type(p) is FunctionType and p.__code__ is generator.gi_code]
    shared = {id(cell) for function in functions for cell in function.__closure__ or ()}
    return {id(part) for part in parts if type(part) is CellType} - shared


def _outside_sources(tracer: Tracer, snapshot: Snapshot, start: int) -> list[Held]:
    """The outside objects whose fields were read since `start`, and the globals that are named."""
    read = {key for key, tick in tracer.reads.uses.holder_tick.items() if tick > start}
    names = {
        name
        for value in snapshot.seen.values()
        if type(value) is FunctionType
        for name in value.__code__.co_names
    }
    holders = [
        holder
        for key, (holder, _) in tracer.heap.outside.holders.items()
        if key in read or (type(holder) is Binding and holder.name in names)
    ]
    return [Held(holder, now) for holder in holders if (now := contents_of(holder))]


def _refusal(problem: str) -> ConversionError:
    return refusal(
        f"a tensor decides how many items of this iterator are used, and making them {problem}. "
        "Make a list of it first, or compute each item in the loop"
    )
