"""Decides whether it matters that a hook has changed what the trace may have gone on to read.

Python reads a container that it holds unseen, so the checks cannot tell. The function is traced
twice more: from the state in which the call began, and with the changes made where the hooks made
them. If both leave the same program, the run goes on. In a loop, the last pass over the body stands
for the present round, and starts with what the earlier rounds have left.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from types import CellType
from typing import NamedTuple

from oarlock.jit._errors import ConversionError
from oarlock.jit._tracing.capture import with_tracer
from oarlock.jit._tracing.outside.first_state import FirstState, users_objects
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.program.callbacks import Args, Call, Kwargs
from oarlock.jit._tracing.program.comparing import are_alike
from oarlock.jit._tracing.program.tracer import Modes, Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Binding, Contents
from oarlock.jit._tracing.values.symbolic import MISSING

Trace = Callable[[Tracer, Args, Kwargs], object]  # It gives all that a run would use.


class _Traced(NamedTuple):
    outcome: object
    wanted: list[int]  # The id of each outside object that a run takes.
    point_count: int


class _Moment(NamedTuple):
    """The user's objects in a run, at one of the trace's `Points`."""

    point: int  # Or 0, for before the first.
    state: list[Held]


class _History:
    """What one run has found so far."""

    def __init__(self, first: list[Held]) -> None:
        self.moments = [_Moment(0, first)]
        self.plain: _Traced | None = None  # The trace in which hooks change nothing.


class Retracing:
    def __init__(self, tracer: Tracer, trace: Trace, first_state: FirstState) -> None:
        self._trace, self._shortcuts, self._modes = trace, tracer.shortcuts, tracer.modes
        self._point_count, self._first_state = tracer.points.count, first_state
        self.record = first_state.record

    @staticmethod
    def of(tracer: Tracer, trace: Trace) -> Retracing | None:
        """None if the trace holds no container of the user's, so that runs need record nothing."""
        holders = users_objects(tracer.reads, tracer.heap)
        if not tracer.points.last_callback or tracer.reads.uses.held.isdisjoint(holders):
            return None
        return Retracing(tracer, trace, FirstState(tracer.reads, tracer.heap, holders))

    def changes_nothing(self, call: Call, point: int | None) -> bool:
        """Whether the program is still right from here on. Only a `point` can be traced again."""
        if type(history := call.record) is not _History:
            history = call.record = _History(self._first_state.from_record(call.record))
        first, last = history.moments[0].state, history.moments[-1].state
        present, modes = [Held.now(held.holder) for held in first], Modes.now()
        # The trace reads no more of a list that has the run's own items in it already.
        state = [
            old if id(old.holder) in call.progress.positions else new
            for old, new in zip(last, present, strict=True)
        ]
        try:
            self._modes.restore()
            _put_back(first)
            if not call.assumptions.hold(call):
                return False  # Something else has changed, such as a tensor's shape.
            is_unchanged = not any(map(_differ, last, state))
            if point is None or (is_unchanged and history.moments[-1].point <= point):
                return is_unchanged
            earlier = (moment for moment in history.moments if moment.point < point)
            history.moments = [*earlier, _Moment(point, state)]
            plain = history.plain = history.plain or self._again(call, [])
            changed = self._again(call, history.moments)
            return plain.point_count == self._point_count and are_alike(plain, changed)
        except MemoryError:
            raise
        except Exception:  # The function's own errors are part of a trace.
            return False
        finally:
            _put_back(present)
            modes.restore()

    def _again(self, call: Call, moments: list[_Moment]) -> _Traced:
        def attempt(tracer: Tracer) -> _Traced:
            def make_changes(point: int) -> None:
                for earlier, moment in itertools.pairwise(moments):
                    if moment.point == point:
                        for old, new in zip(earlier.state, moment.state, strict=True):
                            if _differ(old, new):
                                _change_as_hook(tracer, old, new.contents)

            if tracer.shortcuts != self._shortcuts:
                raise ConversionError
            tracer.points.on_reach, reads = make_changes, tracer.reads
            outcome = self._trace(tracer, call.args, call.kwargs)
            ids = {step: key for key, step in reads.steps.items() if key not in reads.stands_for}
            wanted = [ids[step] for step in (*tracer.input_steps, *tracer.outside_steps)]
            return _Traced(outcome, wanted, tracer.points.count)

        return with_tracer(attempt, shortcuts=self._shortcuts)


def _differ(old: Held, new: Held) -> bool:
    return not objects.same_contents(old.contents, new.contents)


def _put_back(state: list[Held]) -> None:
    for held in state:
        objects.write(*held)


def _change_as_hook(tracer: Tracer, old: Held, new: Contents) -> None:
    """As if the object had begun so, since a run does not repeat what a hook did."""
    heap, holder = tracer.heap, old.holder
    if type(holder) is Binding:
        holder = heap.binding(holder.owner, holder.name)
    first, now = heap.watch(holder) if heap.is_outside(holder) else None, Held.now(holder).contents
    if first is None:
        return objects.write(holder, new)
    if not objects.same_items(old.contents.items, new.items):
        if not objects.same_items(first.items, now.items):
            raise ConversionError
        first, now = first._replace(items=new.items), now._replace(items=new.items)
    # What the trace has assigned is lent to the callback, and taken back, by the run itself.
    names = set(objects.changed_fields(old.contents, new)) - set(objects.changed_fields(first, now))
    heap.journal.settle()
    if type(holder) not in (Binding, CellType) and any(id(holder) in s.holders for s in heap.open):
        # A path has changed it too, and a merge would take these for that path's work.
        _assume_unused(tracer, holder, names)
        names = set()

    def with_fields(contents: Contents) -> Contents:
        fields = contents.fields | {name: new.fields.get(name, MISSING) for name in names}
        return contents._replace(fields={k: v for k, v in fields.items() if v is not MISSING})

    heap.journal.start_over(Held(holder, with_fields(first)), with_fields(now))
    for value in () if objects.is_array(holder) else new.values():
        if not heap.is_outside(value):
            tracer.reads.root(value)
    return None


def _assume_unused(tracer: Tracer, holder: object, names: set[str]) -> None:
    since = tracer.tick()

    def check() -> None:
        if any(tracer.reads.uses.field_is_used(id(holder), name, since) for name in names):
            raise ConversionError

    tracer.final_checks.append(check)
