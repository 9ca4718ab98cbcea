"""Locks, events, conditions and barriers. Each run repeats what is done to an outside one.

Locks also act while converting, so no path may leave a mark on one.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable
from types import MethodType
from typing import Any

from oarlock.jit._errors import MeetsThreadsError, current_location, eagerly, refusal
from oarlock.jit._ir import Node
from oarlock.jit._tracing.language.calls import call, call_native, override, override_methods
from oarlock.jit._tracing.language.protocols import truth
from oarlock.jit._tracing.outside.unseen import Remembered
from oarlock.jit._tracing.program.callbacks import Call, call_later
from oarlock.jit._tracing.program.identity import assume_result
from oarlock.jit._tracing.program.locks import BUILT_IN_LOCKS, OutdatedError, at_once, is_lock
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values.objects import Contents
from oarlock.jit._tracing.values.symbolic import Number


def _needs_no_changes(tracer: Tracer, deed: str) -> None:
    """Before what lets another thread go on, and count on the call's changes so far."""
    if _changes(tracer):
        raise refusal(
            f"it changes a Python object and then {deed}, and a program would make that change "
            "too late for other threads. Do the second outside the converted function",
            kind=MeetsThreadsError,
        )


def _add_step(tracer: Tracer, name: str, step: Any) -> None:
    """It is no act: the eager call can still take the place of a run that has got this far."""
    step.__name__ = name
    node = Node("python.call", [step, tracer.call_parameter()], [])
    tracer.lock_nodes.add(tracer.add_node(node))


def _add_wait(tracer: Tracer, name: str, wait: Callable[[Call], object]) -> None:
    """Other threads go on while a run waits, and may change what its checks have found."""
    tick = None if _can_start_over(tracer) else tracer.clock.earliest()
    _add_step(tracer, name, _Wait(wait, tick))


def _can_start_over(tracer: Tracer) -> bool:
    return tracer.acted_since is None and tracer.clock.loop_start is None


def _is_amid_a_run(tracer: Tracer) -> bool:
    """Such a trace must wait for nothing, since the run may hold what it would wait for."""
    return tracer.points.on_reach is not None


class _Wait:
    def __init__(self, wait: Callable[[Call], object], tick: int | None) -> None:
        """It has no `tick` if the eager call can take the run's place."""
        self._wait, self._tick, self._location = wait, tick, current_location()

    def __call__(self, run: Call) -> None:
        self._wait(run)
        assumptions = run.assumptions
        if self._tick is None:
            if not assumptions.hold(run):
                raise OutdatedError
        elif (name := assumptions.broken(run, self._tick)) is not None:
            run.calls_back()
            if not (assumptions.judge and assumptions.judge.changes_nothing(run, None)):
                raise refusal(
                    f"another thread changed {name} during the call, and a program cannot follow "
                    "that. Keep it in a tensor, or wait before the call does anything else",
                    self._location,
                )


class _Holding:
    """How often the trace has acquired a lock or a semaphore, less how often it has released it."""

    problem = (
        "this code leaves a lock acquired or released, which a program cannot do. Use a with "
        "statement, or do it outside the converted function"
    )

    def __init__(self, lock: Any, *, only_counts: bool) -> None:
        self._lock, self._only_counts, self.count = lock, only_counts, 0
        self.changes_before: dict[int, Contents] = {}  # To outside objects, when it was acquired.
        self.is_left_to_a_generator = False

    def change(self, use: Callable[[], object], by: int) -> bool:
        count = functools.partial(setattr, self, "count", self.count + by)
        return at_once(count) if self._only_counts else at_once(use, count)

    def read(self) -> tuple[object, ...]:
        return (self.count,)

    def write(self, state: Any) -> None:
        while self.count > state[0]:
            try:
                self.change(self._lock.release, -1)
            except RuntimeError:  # After a fork, it may be a lost thread's.
                self.count -= 1
        while self.count < state[0]:
            self.change(self._lock.acquire, 1)


def _holding(tracer: Tracer, lock: object) -> _Holding:
    heap = tracer.heap
    remembered = (each.unseen.get(id(lock)) for each in (heap.outside, *heap.open))
    new = _Holding(lock, only_counts=_is_amid_a_run(tracer) and heap.is_outside(lock))
    holding: Any = next((each.unseen for each in remembered if each), new)
    if heap.is_outside(lock):
        heap.outside.unseen.setdefault(id(lock), Remembered(holding, holding.read()))
    heap.will_change_unseen(lock, holding)
    found: _Holding = holding
    return found


def _can_acquire(acquire: Callable[[], bool], lock: Any) -> bool:
    return at_once(acquire, lock.release)


@override_methods(BUILT_IN_LOCKS, "acquire", "release")
def _use_lock(method: Any, /, *args: Any, **kwargs: Any) -> object:
    tracer, lock = current(), method.__self__
    holding, use = _holding(tracer, lock), functools.partial(method, *args, **kwargs)
    if method.__name__ == "release":
        count = next(iter((*args, *kwargs.values())), 1)
        holding.change(use, -count)
        for _ in range(count) if tracer.shares_with_threads(lock) else ():
            _add_release(tracer, lock, holding)
        return None
    if (args or kwargs) and tracer.heap.is_outside(lock):  # It may give up.
        if holding.is_left_to_a_generator:
            raise _left_to_a_generator()
        first = len(steps := tracer.reads.checks.steps)
        is_free = assume_result(tracer, lambda: _can_acquire(use, lock), "whether a lock is free")
        tracer.reads.uses.at_the_start.update(range(first, len(steps)))  # The run may then hold it.
        if not is_free:
            return False
    is_acquired = holding.change(use, 1)
    if is_acquired and tracer.shares_with_threads(lock):
        repeats, is_early = tracer.clock.loop_start is not None, _can_start_over(tracer)
        _add_wait(
            tracer,
            "acquire",
            lambda run: run.locks().acquire(lock, repeats=repeats, can_start_over=is_early),
        )
        if holding.count == 1:
            holding.changes_before = _changes(tracer)
    return is_acquired


def _changes(tracer: Tracer) -> dict[int, Contents]:
    tracer.heap.journal.settle()
    return dict(tracer.heap.journal.changed)


def _add_release(tracer: Tracer, lock: object, holding: _Holding) -> None:
    # The next to acquire it counts on all changes so far, but a loop should not starve them.
    before = {} if tracer.clock.loop_start is None else holding.changes_before
    keeps = any(before.get(key) is not after for key, after in _changes(tracer).items())
    keeps |= holding.is_left_to_a_generator
    tracer.keeps_a_lock |= keeps
    _add_step(tracer, "release", lambda run: run.locks().release(lock, keeps=keeps))


def release_for_generator(lock: Any) -> None:
    """A path ends while a generator waits inside `with lock`. The run keeps it from there on."""
    if isinstance(lock, threading.Condition) and current().shares_with_threads(lock):
        raise _left_to_a_generator()  # It might go on to notify or to wait.
    _holding(current(), lock.release.__self__).is_left_to_a_generator = True
    call(lock.release)


def _left_to_a_generator() -> Exception:
    problem = "a tensor decides whether a generator holds this lock. Close it first"
    return refusal(problem, kind=MeetsThreadsError)


@override_methods(BUILT_IN_LOCKS, "__enter__", "__exit__")
def _enter_or_exit(method: Any, /, *_: object) -> object:
    return call(
        getattr(method.__self__, "acquire" if method.__name__ == "__enter__" else "release")
    )


@override(contextlib.ExitStack.enter_context)
def _enter_context(function: Any, stack: Any, /, cm: Any) -> object:
    if not (is_lock(cm) and current().heap.is_outside(cm)) or current().heap.is_outside(stack):
        return call_native(current(), function, (stack, cm), {})
    is_acquired = call(cm.acquire)
    stack.callback(call, cm.release)
    return is_acquired


@override(
    threading.Semaphore.acquire, threading.Semaphore.release, threading.BoundedSemaphore.release
)
def _use_semaphore(function: Any, semaphore: object, /, *args: object, **kwargs: object) -> object:
    return _use_lock(MethodType(function, semaphore), *args, **kwargs)


@override(threading.Event.set, threading.Event.clear)
def _signal(function: Any, event: threading.Event, /) -> None:
    """Each run repeats it. Another thread may be waiting for it while this one converts."""
    tracer = current()
    if tracer.heap.is_outside(event):
        if not tracer.embeds_state:
            if function is threading.Event.set:
                _needs_no_changes(tracer, "sets an event")
            call_later(tracer, function, (event,), {})
        if not tracer.heap.open:
            function(event)
    else:
        tracer.heap.will_change_unseen(event, _Flag(event))
        function(event)


class _Flag:
    problem = "whether this event is set would depend on a tensor. Use a variable"

    def __init__(self, event: threading.Event) -> None:
        self._event = event

    def read(self) -> tuple[object, ...]:
        return (self._event.is_set(),)

    def write(self, state: Any) -> None:
        (self._event.set if state[0] else self._event.clear)()


@override(threading.Event.wait)
def _wait(function: Any, event: threading.Event, /, timeout: float | None = None) -> object:
    tracer = current()
    if timeout is None and tracer.shares_with_threads(event):
        if tracer.keeps_a_lock:
            _needs_no_changes(tracer, "waits for an event")
        _add_wait(tracer, "wait", lambda run: _wait_for_event(run, event))
        if tracer.heap.open or _is_amid_a_run(tracer):  # No run may take an open path.
            return True
        return eagerly(function, event)
    is_set = eagerly(function, event, timeout)
    if timeout is None or not tracer.heap.is_outside(event):
        return is_set
    return assume_result(tracer, lambda: event.is_set(), "whether an event is set")


def _wait_for_event(run: Call, event: threading.Event) -> None:
    with run.locks().lending():
        event.wait()


@override(
    threading.Condition.notify,
    threading.Condition.notify_all,
    threading.Barrier.abort,
    threading.Barrier.reset,
)
def _wake(function: Any, owner: object, /, *args: object, **kwargs: object) -> None:
    if (tracer := current()).shares_with_threads(owner):
        call_later(tracer, function, (owner, *args), kwargs)
    else:
        eagerly(function, owner, *args, **kwargs)


@override(threading.Condition.wait, threading.Barrier.wait)
def _meet(function: Any, owner: object, /, timeout: float | None = None) -> object:
    if not (tracer := current()).shares_with_threads(owner):
        return eagerly(function, owner, timeout)
    is_barrier = function is threading.Barrier.wait
    if timeout is None and not is_barrier:
        raise refusal(
            "a program cannot wait for another thread to change a Python object. Wait outside the "
            "converted function",
            kind=MeetsThreadsError,
        )
    if is_barrier:
        _needs_no_changes(tracer, "waits at a barrier")
    (result,) = call_later(tracer, function, (owner, timeout), {}, outputs=1)
    return Number(result, int if is_barrier else bool)


@override(threading.Condition.wait_for)
def _wait_for(
    _: object, condition: threading.Condition, /, predicate: Any, timeout: float | None = None
) -> object:
    if truth(result := call(predicate)) is True:
        return result
    _meet(threading.Condition.wait, condition, timeout)
    return call(predicate)
