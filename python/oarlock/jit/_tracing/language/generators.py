"""A tensor may decide when a generator is dropped, if nothing can see its cleanup run."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from types import CellType, GeneratorType
from typing import Any

from oarlock.jit._errors import ConversionError, current_location, refusal
from oarlock.jit._ir import Location
from oarlock.jit._tracing.language.drawing import own_cells
from oarlock.jit._tracing.language.reach import Reach, live_values
from oarlock.jit._tracing.paths.branches import region, trace_path
from oarlock.jit._tracing.paths.merge import Path
from oarlock.jit._tracing.program.tracer import Cleanup, Tracer, current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import Scope


def allow_dropping(generator: Any, paths: Sequence[Path]) -> None:
    """For a merge of `paths`, of which only some may hold it."""
    tracer, location = current(), current_location()
    heap = tracer.heap
    cleanups = [each for each in tracer.cleanups if id(generator.gi_frame) in each.generators]
    if not cleanups:
        return
    tracer.dropped_generators.append(generator)
    if not all(_leaves_no_mark(tracer, each) for each in cleanups):
        raise _refusal(location)
    inside = [value for value, _ in heap.walk([generator])]
    cells = {key for each in inside if type(each) is GeneratorType for key in own_cells(each)}
    held, in_cells = live_values(tracer)
    held += [path.result for path in paths]
    held += [each for path in paths for after in path.changes.values() for each in after.values()]
    shared = {id(value) for value, _ in heap.walk([*held, *in_cells], known={id(generator)})}
    reach = Reach(tracer, [each.code for each in cleanups], ["__exit__"])
    mutable = {
        key
        for key, value in reach.values.items()
        if not isinstance(value, tuple | frozenset)
        and (objects.contents_of(value) is not None or hasattr(type(value), "__next__"))
    }
    others = {
        id(each)
        for each in inside
        if type(each) is CellType and objects.cell_value(each) is not tracer.operators
    } - cells
    if not shared.isdisjoint(mutable) or not (shared | others).isdisjoint(reach.variables):
        raise _refusal(location)
    if mutable or not cells.isdisjoint(reach.loaded_cells):
        heap.spoil(generator)  # It might hand out what its cleanup uses.

    def check() -> None:
        heap.journal.settle()
        changed = heap.journal.ever_changed.keys()
        if not changed.isdisjoint([*mutable, *reach.variables]):
            raise _refusal(location)

    for cleanup in cleanups:
        cleanup.run = lambda _: False
    tracer.final_checks.append(check)


def close_dropped(tracer: Tracer) -> None:
    """On the side. Left to the collector, their cleanups might run amid another trace."""
    problem = tracer.refusal
    for generator in tracer.dropped_generators:
        with tracer.inside(Scope(tracer.scope)), contextlib.suppress(Exception):
            generator.close()
    tracer.refusal = problem


def _leaves_no_mark(tracer: Tracer, cleanup: Cleanup) -> bool:
    """Whether it has no effect and changes nothing outside, if it runs now."""
    if (run := cleanup.run) is None:
        return False
    scope, error = Scope(tracer.scope), GeneratorExit()
    counts = tracer.act_count, tracer.write_count
    with region(tracer, [run]) as before:
        try:
            path = trace_path(tracer, before, scope, lambda: run(error))  # type: ignore[arg-type]
        except ConversionError:
            tracer.refusal = None
            return False
    if path is None or path.result is not False or (tracer.act_count, tracer.write_count) != counts:
        return False
    if any(node.blocks for node in scope.nodes):  # A tensor decides what it does.
        return False
    return not any(tracer.heap.is_outside(before.holders[key].holder) for key in path.changes)


def _refusal(location: Location | None) -> ConversionError:
    return refusal(
        "a tensor may decide when this generator is dropped, which runs its finally or __exit__. "
        "Close it before the condition",
        location,
    )
