"""Traces a `__del__` at the moment at which the eager call runs it, where that moment matters.

Between any two instructions of the user's code, an object is *dead* if nothing else refers to it,
and *sighted* if a variable or an operand leads to it. One that is neither may be kept by the tracer
alone, so its moment is known only if it is sighted again, or dies before anything happens.
"""

from __future__ import annotations

import dis
import gc
import itertools
import sys
from collections.abc import Iterable
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from oarlock.jit._errors import current_location
from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._tracing.language.finalizer_source import ignores_its_object
from oarlock.jit._tracing.language.holders import (
    Holders,
    Place,
    Root,
    given_to_a_built_in,
    is_users,
    refresh,
    traced_frames,
)
from oarlock.jit._tracing.language.reach import Reach, parts_of
from oarlock.jit._tracing.outside.journal import Snapshot
from oarlock.jit._tracing.paths.raising import AlwaysRaises
from oarlock.jit._tracing.program.lifetimes import CONTAINERS, disarm, refuse_finalizer
from oarlock.jit._tracing.program.tracer import Cleanup, Handler, Tracer
from oarlock.jit._tracing.values.objects import Contents
from oarlock.jit._tracing.values.symbolic import Scope

_MAX_VISITS = 5_000_000  # Each instruction walks all that the variables hold.
_UNKNOWN_MOMENT = "runs at a moment that conversion cannot tell"
_UNKNOWN_ORDER = "runs beside another, in an order that conversion cannot tell"
_BY_A_TENSOR = "runs at a moment that a tensor decides"
# These neither drop an object nor let the call see anything.
_IDLE = (
    *("BUILD_TUPLE", "KW_NAMES", "LOAD_CLOSURE", "LOAD_CONST", "LOAD_FAST", "MAKE_FUNCTION"),
    *("NOP", "PUSH_NULL", "SET_FUNCTION_ATTRIBUTE", "SWAP"),
)


class _Mortal:
    def __init__(self, value: object, scope: Scope) -> None:
        self.value, self.cls, self.scope = value, type(value), scope
        self.location = current_location()
        self.is_in_doubt = False  # Whether something has happened since it was last sighted.

    def is_dead(self) -> bool:
        return sys.getrefcount(self.value) == 2  # The attribute, and the argument.


class _Step(NamedTuple):
    """What the code was about to do, at a look."""

    operation: str
    given: set[int]  # The ids of the containers that a built-in was given, if one goes on.
    places: dict[_Mortal, Place | None]


class Mortals:
    """The objects with such a `__del__` that the call has made, and has yet to drop."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._holders = tracer, Holders(tracer.heap)
        self.note_entry = self._holders.note_entry
        self._living: dict[int, _Mortal] = {}
        self._dying: list[_Mortal] = []
        self._step_before = _Step("", set(), {})
        self._stores: list[str] = []  # Those in a row, from one that dropped an object.
        self._last_stepped: tuple[int, int] | None = None
        self._in_garbage: set[int] = set()
        self._has_ended = False
        # It is raised at the end, since a trace function that raises is taken away.
        self._problem: tuple[_Mortal, str] | None = None

    def follow(self, instance: object) -> None:
        self._living.setdefault(id(instance), _Mortal(instance, self._tracer.scope))
        if not any(cleanup.code is self for cleanup in self._tracer.cleanups[:1]):
            cleanup = Cleanup(self._at_an_error, current_location(), [], [], code=self)
            self._tracer.cleanups.insert(0, cleanup)

    def _at_an_error(self, _: Exception) -> bool | None:
        return None if self._living else False

    def note_frame(self, frame: FrameType) -> Any:
        """Returns the frame's trace function."""
        if is_users(frame):
            frame.f_trace_lines, frame.f_trace, frame.f_trace_opcodes = False, self._step, True
            return self._step
        if self._living and frame.f_back is not None and is_rewritten_code(frame.f_back.f_code):
            # An operator has been called, and a wrapper such as `_Access` stands for its target.
            given = list(frame.f_locals.values())
            operands = [*given, *itertools.chain(*map(_target_of, given))]
            self._look(frame, operands, "call")
        return None

    def _step(self, frame: FrameType, event: str, result: object) -> Any:
        position = id(frame), frame.f_lasti
        operation = dis.opname[frame.f_code.co_code[frame.f_lasti]]
        if self._living and event == "return":
            if operation.startswith("RETURN_") and self._last_stepped != position:
                self._refuse_all()  # Python has stopped reporting this code's instructions.
            self._look(frame, [result], "return")
        elif self._living and event == "opcode" and not operation.startswith(_IDLE):
            if is_rewritten_code(frame.f_code):
                self._reap_all(frame)
            for mortal in self._look(frame, [], operation):
                mortal.is_in_doubt |= operation != "POP_TOP"
        if event == "exception" or operation == "POP_EXCEPT":
            self._note_garbage()
        self._last_stepped = position
        return self._step

    def _places(
        self, frame: FrameType, operands: list[object], *, is_returning: bool = False
    ) -> dict[int, Place | None]:
        if self._holders.visits > _MAX_VISITS:
            self._refuse_all()
        if self._problem is not None:
            return dict.fromkeys(self._living)
        roots = [*map(Root, [*(each.value for each in self._dying), *operands])]
        roots += self._holders.in_frames(frame, is_returning=is_returning)
        if len(self._living) == 1 and any(id(root.value) in self._living for root in roots):
            return dict.fromkeys(self._living)
        places = self._holders.places(roots)
        if places.keys() >= self._living.keys():
            return places
        return self._holders.places([*roots, *self._holders.outside()])

    def _look(self, frame: FrameType, operands: list[object], operation: str) -> list[_Mortal]:
        """Returns those that are not sighted."""
        places = self._places(frame, operands, is_returning=operation == "return")
        frames = itertools.islice(traced_frames(frame), int(operation == "return"), None)
        running = itertools.takewhile(lambda each: not is_users(each), frames)
        given = (value for each in running for value in given_to_a_built_in(each))
        containers = (value for value in given if issubclass(type(value), CONTAINERS))
        by_mortal = {mortal: places.get(key) for key, mortal in self._living.items()}
        self._step_before = _Step(operation, set(map(id, containers)), by_mortal)
        for key, mortal in self._living.items():
            if key in places and mortal.scope is self._tracer.scope:  # No path speaks for another.
                mortal.is_in_doubt = False
        return [mortal for key, mortal in self._living.items() if key not in places]

    def _note_garbage(self) -> None:
        """Paths and errors leave cycles of the tracer's, which refer to all that was alive."""
        self._in_garbage |= self._living.keys()

    def reap(self) -> None:
        self._reap_all(sys._getframe(1))

    def _reap_all(self, frame: FrameType) -> None:
        self._in_garbage &= self._living.keys()
        if self._in_garbage and not self._places(frame, []).keys() >= self._in_garbage:
            self._in_garbage.clear()
            gc.collect()
        step, stores, living = self._step_before, self._stores, list(self._living.values())
        self._reap(frame, step)
        gone = next((mortal for mortal in living if mortal.value is None), None)
        is_a_store = step.operation.startswith(("STORE_FAST", "STORE_DEREF"))
        self._stores = [*stores, step.operation] if is_a_store and (stores or gone) else []
        # `a, b = c, d` may assign from the right, but not once rewriting has made cells of them.
        if gone and stores and "STORE_DEREF" in self._stores:
            self._refuse(gone, _UNKNOWN_ORDER)

    def _reap(self, frame: FrameType, step: _Step) -> None:
        """Trace the `__del__` of each that has died, and of those that only it has kept."""
        dead: list[_Mortal] = []
        while dead := [*dead, *self._take_dead(frame)]:
            if len(dead) > 1 and not self._sort(dead, step):
                self._refuse(dead[0], _UNKNOWN_ORDER)
            mortal = dead.pop(0)
            if self._problem is None:
                sys.call_tracing(self._finalize, (mortal, step))
            refresh(frame)
            if not mortal.is_dead():
                self._refuse(mortal, "may keep its object alive")
            disarm(mortal.value, mortal.cls)
            self._dying.remove(mortal)
            mortal.value = None

    def _take_dead(self, frame: FrameType) -> list[_Mortal]:
        refresh(frame)
        dead = [self._living.pop(key) for key, each in list(self._living.items()) if each.is_dead()]
        self._dying += dead
        return dead

    def _sort(self, dead: list[_Mortal], step: _Step) -> bool:
        """Whether their order is known, or makes no difference."""
        places = [place for place in map(step.places.get, dead) if place is not None]
        has_one_root = len({place.root for place in places}) == 1
        go_with_a_frame = all(place.is_local for place in places)
        if len(places) == len(dead) and (has_one_root or go_with_a_frame):
            dead.sort(key=lambda mortal: step.places[mortal] or ())
            return True
        finalizer = self._tracer.reads.class_attribute(dead[0].cls, "__del__")
        held = self._reached(mortal.value for mortal in dead) & self._living.keys()
        return (
            {each.cls for each in (*dead, *map(self._living.__getitem__, held))} == {dead[0].cls}
            and type(finalizer) is FunctionType
            and ignores_its_object(finalizer)
        )

    def _finalize(self, mortal: _Mortal, step: _Step) -> None:
        tracer, earlier = self._tracer, self._tracer.refusal
        if mortal.scope is not tracer.scope:
            return self._refuse(mortal, _BY_A_TENSOR)
        if mortal.is_in_doubt or (
            step.given  # The eager call runs it amid the built-in's work.
            and not step.given.isdisjoint(Reach(tracer, [mortal.value], ["__del__"]).values)
        ):
            return self._refuse(mortal, _UNKNOWN_MOMENT)
        # Python lets no error out of it, which a program cannot follow.
        tracer.handlers.append(handler := Handler(lambda: Exception, mortal.location))
        try:
            finalizer = tracer.reads.class_attribute(type(mortal.value), "__del__")
            tracer.operators.call(finalizer, mortal.value)
        except MemoryError:
            raise
        except (Exception, AlwaysRaises):
            tracer.refusal = earlier
            self._refuse(mortal, "raises, or does what cannot be converted")
        finally:
            tracer.handlers.remove(handler)
        return None

    def note_built(self, value: object) -> None:
        """A run would make another for a call back into Python, and drop that too."""
        if id(value) in self._living and not self._has_ended:
            self._refuse(self._living[id(value)], "belongs to an object that is shown to Python")

    def note_copy(self, sources: Iterable[object], copy: object) -> None:
        """Only a path that `end_path` has refused leads to one."""
        if any(id(source) in self._living for source in sources):
            self.follow(copy)

    def end_path(
        self, before: Snapshot, scope: Scope, changes: dict[int, Contents], result: object
    ) -> None:
        """A path must drop those that it makes, and leave the others where they were."""
        self._note_garbage()
        moved = [result]
        for key, after in changes.items() if self._living else ():
            pairs = itertools.zip_longest(
                *map(parts_of, (before.holders[key].contents, after)), fillvalue=(None, None)
            )
            moved += (value for (_, a), (_, b) in pairs if a is not b for value in (a, b))
        reached = self._reached(moved)
        for key, mortal in self._living.items():
            if key in reached or mortal.scope is scope:
                self._refuse(mortal, _BY_A_TENSOR)

    def abandon_path(self, scope: Scope) -> None:
        """It raises, so a run that takes it stops there."""
        self._note_garbage()
        for key in [key for key, mortal in self._living.items() if mortal.scope is scope]:
            disarm(self._living[key].value, self._living.pop(key).cls)

    def end_call(self, result: object) -> None:
        """Those that outlast it are made anew by each run, and then go by themselves."""
        self.reap()
        self._has_ended = True
        stored = self._tracer.heap.journal.held_by_changed()
        for key in self._living.keys() - self._reached([result, *stored]):
            self._refuse(self._living[key], _UNKNOWN_MOMENT)
        if self._problem is not None:
            mortal, problem = self._problem
            raise refuse_finalizer(mortal.cls, problem, mortal.location)

    def _reached(self, roots: Iterable[object]) -> set[int]:
        return {id(value) for value, _ in self._tracer.heap.walk(roots)}

    def _refuse(self, mortal: _Mortal, problem: str) -> None:
        self._problem = self._problem or (mortal, problem)

    def _refuse_all(self) -> None:
        for mortal in self._living.values():
            self._refuse(mortal, _UNKNOWN_MOMENT)

    def disarm(self) -> None:
        for mortal in (*self._living.values(), *self._dying):
            disarm(mortal.value, mortal.cls)


def _target_of(operand: object) -> list[object]:
    is_a_wrapper = type(operand).__module__.startswith("oarlock.jit._tracing.language.")
    return gc.get_referents(operand) if is_a_wrapper else []
