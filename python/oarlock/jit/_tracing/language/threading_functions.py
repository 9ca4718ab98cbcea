"""Locks and events. They act while converting, so no path may leave a mark on one."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from types import MethodType
from typing import Any

from oarlock.jit._errors import eagerly
from oarlock.jit._tracing.language.calls import override, override_methods
from oarlock.jit._tracing.outside.unseen import Remembered
from oarlock.jit._tracing.program.callbacks import call_later
from oarlock.jit._tracing.program.identity import assume_result
from oarlock.jit._tracing.program.tracer import Tracer, current


class _Holding:
    """How often the trace has acquired a lock or a semaphore, less how often it has released it."""

    problem = (
        "this code leaves a lock acquired or released, and a program has no locks. Use a with "
        "statement, or do it outside the converted function"
    )

    def __init__(self, lock: Any) -> None:
        self._lock, self.count = lock, 0

    def read(self) -> tuple[object, ...]:
        return (self.count,)

    def write(self, state: Any) -> None:
        while self.count > state[0]:
            self._lock.release()
            self.count -= 1
        while self.count < state[0]:
            self._lock.acquire()
            self.count += 1


def _holding(tracer: Tracer, lock: object) -> _Holding:
    heap = tracer.heap
    remembered = (each.unseen.get(id(lock)) for each in (heap.outside, *heap.open))
    holding: Any = next((each.unseen for each in remembered if each), None) or _Holding(lock)
    if heap.is_outside(lock):
        heap.outside.unseen.setdefault(id(lock), Remembered(holding, holding.read()))
    heap.will_change_unseen(lock, holding)
    found: _Holding = holding
    return found


def _can_acquire(acquire: Callable[[], bool], lock: Any) -> bool:
    if is_acquired := acquire():
        lock.release()
    return is_acquired


@override_methods((type(threading.Lock()), type(threading.RLock())), "acquire", "release")
def _use_lock(method: Any, /, *args: Any, **kwargs: Any) -> object:
    tracer, lock = current(), method.__self__
    holding, use = _holding(tracer, lock), functools.partial(eagerly, method, *args, **kwargs)
    if method.__name__ == "release":
        use()
        holding.count -= next(iter((*args, *kwargs.values())), 1)
        return None
    if (args or kwargs) and tracer.heap.is_outside(lock):  # It may give up.
        if not assume_result(tracer, lambda: _can_acquire(use, lock), "whether a lock is free"):
            return False
    is_acquired = use()
    holding.count += is_acquired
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
    is_set, tracer = eagerly(function, event, timeout), current()
    if timeout is None or not tracer.heap.is_outside(event):
        return is_set
    return assume_result(tracer, lambda: event.is_set(), "whether an event is set")
