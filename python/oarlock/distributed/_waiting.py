"""Collectives that have begun, and waiting for them."""

from __future__ import annotations

import os
import time
from typing import Any

from oarlock import npu
from oarlock.distributed._watchdog import Awaited, Watchdog

# MPI moves data only while it is called. So a wait polls while that finds work, and then sleeps.
_SECONDS_OF_A_BUSY_POLL = 100e-6
_SECONDS_OF_IDLE_POLLING = 0.005
_LONGEST_SLEEP = 0.005

# MPI uses their buffers until they are done, even if an exception has ended the wait.
_in_flight: set[Pending] = set()


class Pending:
    """One of MPI's."""

    def __init__(
        self, watchdog: Watchdog, awaited: Awaited, request: Any, *buffers: object
    ) -> None:
        self._watchdog, self._awaited = watchdog, awaited
        self._request, self._buffers = request, buffers
        _in_flight.add(self)

    def advance(self) -> bool:
        """Lets it make progress, and says whether it is done."""
        try:
            if self._request.Test():
                _in_flight.discard(self)
        except self._watchdog.mpi.Exception as error:
            reason = str(error).strip().splitlines()[-1]
            self._watchdog.fail_by_roll_call(self._awaited, f"failed ({reason})")
        return self not in _in_flight

    def wait(self) -> None:
        watchdog, awaited = self._watchdog, self._awaited
        watchdog.progress.waits_in = awaited.name
        began = busy_at = time.monotonic()
        used = time.thread_time()
        while not self.advance():
            now = time.monotonic()
            if time.thread_time() - used > _SECONDS_OF_A_BUSY_POLL:
                busy_at = now
            if now - began > awaited.timeout:
                watchdog.fail_by_roll_call(awaited, f"has waited {awaited.timeout:g} s")
            watchdog.check_none_ended(awaited)
            if now - busy_at < _SECONDS_OF_IDLE_POLLING:
                os.sched_yield()
            else:
                time.sleep(min((now - busy_at) / 50, _LONGEST_SLEEP))
            used = time.thread_time()
        watchdog.progress.waits_in = None


class Queued:
    """Those on a stream of an NPU, which the current one has yet to wait for."""

    def __init__(self, stream: npu.Stream) -> None:
        self._stream = stream

    def wait(self) -> None:
        npu.current_stream(self._stream.device).wait_stream(self._stream)
