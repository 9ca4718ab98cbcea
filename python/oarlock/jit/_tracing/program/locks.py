"""The outside locks and semaphores that a run holds.

A run changes Python objects only at its end. So a lock under which the call changes one is *kept*
until then, except while the run calls back into Python, which may need it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any


class OutdatedError(Exception):
    """Another thread changed what a run counts on while it waited, and before it had acted."""


class Locks:
    def __init__(self) -> None:
        self._held: list[Any] = []
        self._kept: list[Any] = []
        self._owed: list[Any] = []  # The caller had acquired them, and the run has released them.

    def acquire(self, lock: Any, *, repeats: bool) -> None:
        """One that `repeats` is in a loop, which may go on until another thread has had a turn."""
        if lock not in self._kept:
            lock.acquire()
        elif repeats:
            self._kept.remove(lock)
            lock.release()
            lock.acquire()
        else:
            self._kept.remove(lock)
        if lock in self._owed:
            self._owed.remove(lock)
        else:
            self._held.append(lock)

    def release(self, lock: Any, *, keeps: bool) -> None:
        if lock not in self._held:
            lock.release()
            self._owed.append(lock)
            return
        self._held.remove(lock)
        if keeps:
            self._kept.append(lock)
        else:
            lock.release()

    @contextlib.contextmanager
    def lending(self) -> Iterator[None]:
        kept, self._kept = self._kept, []
        for lock in kept:
            lock.release()
        yield
        for lock in kept:
            lock.acquire()
            self._kept.append(lock)

    def put_back(self) -> None:
        """Leave each as it was before the run."""
        for locks in (self._kept, self._held):
            while locks:
                locks.pop().release()
        while self._owed:
            self._owed.pop().acquire()
