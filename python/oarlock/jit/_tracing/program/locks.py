"""The outside locks and semaphores that a run holds.

A run changes Python objects only at its end. So a lock under which the call changes one is *kept*
until then. The eager call has released it, so the run must neither wait while it keeps a lock, nor
wait to get one back while it has another: that could be a deadlock of its own making.
"""

from __future__ import annotations

import contextlib
import operator
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from oarlock.jit._errors import eagerly

BUILT_IN_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_LOCKS = (*BUILT_IN_LOCKS, threading.Semaphore, threading.BoundedSemaphore, threading.Condition)


def is_lock(value: object) -> bool:
    return type(value) in _LOCKS


def is_for_threads(value: object) -> bool:
    return is_lock(value) or type(value) in (threading.Event, threading.Barrier)


class OutdatedError(Exception):
    """The eager call must take the place of a run that has met another thread, and not acted."""


def at_once(*steps: Callable[[], object]) -> bool:
    """Take them until one gives False. Ctrl-C cannot come between steps that are built in."""
    return not eagerly(operator.contains, map(operator.call, steps), False)


class Locks:
    def __init__(self) -> None:
        self._held: list[Any] = []
        self._kept: list[Any] = []
        self._owed: list[Any] = []  # The caller had acquired them, and the run has released them.

    def acquire(self, lock: Any, *, repeats: bool, can_start_over: bool) -> None:
        """One that `repeats` is in a loop, which may go on until another thread has had a turn."""
        if lock in self._owed:
            note = partial(self._owed.remove, lock)
        else:
            note = partial(self._held.append, lock)
        while repeats and lock in self._kept:
            _release(self._kept, lock)
        if lock in self._kept:
            at_once(partial(self._kept.remove, lock), note)
        elif not self._kept:
            at_once(lock.acquire, note)
        elif not at_once(partial(lock.acquire, False), note):
            if can_start_over:
                raise OutdatedError
            with self.lending():
                at_once(lock.acquire, note)

    def release(self, lock: Any, *, keeps: bool) -> None:
        if lock not in self._held:
            at_once(lock.release, partial(self._owed.append, lock))
        elif keeps:
            at_once(partial(self._held.remove, lock), partial(self._kept.append, lock))
        else:
            _release(self._held, lock)

    @contextlib.contextmanager
    def lending(self) -> Iterator[None]:
        lent = self._kept.copy()
        for lock in lent:
            _release(self._kept, lock)
        yield
        for lock in lent:
            may_wait = not (self._held or self._kept)
            at_once(partial(lock.acquire, may_wait), partial(self._kept.append, lock))

    def put_back(self) -> None:
        """Leave each as it was before the run. If this is interrupted, it can be called again."""
        for locks in (self._kept, self._held):
            while locks:
                _release(locks, locks[-1])
        while self._owed:
            at_once(self._owed[-1].acquire, self._owed.pop)


def _release(locks: list[Any], lock: Any) -> None:
    at_once(partial(locks.remove, lock), lock.release)
