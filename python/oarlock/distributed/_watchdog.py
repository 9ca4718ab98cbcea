"""Ends every rank, with the reason, when one fails.

Each rank has a thread that listens to the others over MPI. A rank that has waited too long asks
them how far they have come, and so learns which one holds it up.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, NoReturn

from oarlock import _ranks
from oarlock.distributed import _keeper, _mpi

_LISTENING_PAUSE = 0.05
_SECONDS_TO_ANSWER = 3.0
_SECONDS_TO_BE_HEARD = 0.3
_SECONDS_TO_END = 5.0


@dataclass
class Progress:
    """What a rank tells the others of itself."""

    entered: dict[str, int] = field(default_factory=dict)  # How many collectives, for each team.
    waits_in: str | None = None
    has_ended: bool = False


@dataclass(frozen=True)
class Awaited:
    """A collective that this rank has entered."""

    name: str
    team: str
    number: int
    ranks: list[int]
    timeout: float


class _Question:
    """Asks a rank for its `Progress`."""


_ending = threading.Lock()


def _announce_end(cause: str) -> None:
    """Only the first thread to come here returns. The process ends soon after, come what may."""
    _ending.acquire()
    faulthandler.dump_traceback_later(
        _SECONDS_TO_END, exit=True, file=os.open(os.devnull, os.O_WRONLY)
    )
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, RuntimeError, ValueError):
            stream.flush()
    os.write(2, f"oarlock: rank {_ranks.rank()} stops, because {cause}\n".encode(errors="replace"))
    _keeper.report(_ranks.rank(), "stopped", cause)
    _mpi.unlink_shared_memory()


@contextlib.contextmanager
def _time_limit(seconds: float, cause: str) -> Iterator[None]:
    """For a call that MPI cannot be asked to give up."""

    def end() -> None:
        _announce_end(cause)
        os._exit(1)

    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class Watchdog:
    """Making it starts MPI, and waits for every rank."""

    def __init__(self, timeout: float) -> None:
        self.mpi = _mpi.load()
        self.progress = Progress()
        self.process = os.getpid()
        self._timeout = timeout
        self._others = [each for each in range(_ranks.world_size()) if each != _ranks.rank()]
        self._heard: dict[int, Progress] = {}
        self._ended: dict[int, Progress] = {}
        self._sends: list[Any] = []  # MPI reads a message until its request is done.
        self._is_closing = threading.Event()
        self._owns_mpi = not self.mpi.Is_initialized()

        _keeper.report(_ranks.rank(), "joining")
        with _time_limit(timeout, f"not every rank called init_parallel_env within {timeout:g} s"):
            if self._owns_mpi:
                _mpi.start(self.mpi)
            _mpi.check(self.mpi)
            self._channel = self.mpi.COMM_WORLD.Dup()
            self.world = self.mpi.COMM_WORLD.Dup()
            # Connects every pair now, since connecting to a lost host may block.
            self._channel.alltoall([None] * _ranks.world_size())
        _mpi.unlink_shared_memory()
        self._listener = threading.Thread(target=self._listen, name="oarlock watchdog", daemon=True)
        self._listener.start()
        self._outer_excepthook, sys.excepthook = sys.excepthook, self._on_exception
        atexit.register(self._leave)

    def fail(self, cause: str, *, is_news: bool = True) -> NoReturn:
        _announce_end(cause)
        if is_news:
            self._send(cause, self._others)
        time.sleep(_SECONDS_TO_BE_HEARD)
        if is_news and not _keeper.is_kept():
            self._channel.Abort(1)  # Another launcher may leave a rank that cannot hear.
        os._exit(1)

    def check_none_ended(self, awaited: Awaited) -> None:
        for rank, progress in list(self._ended.items()):
            if rank in awaited.ranks and progress.entered.get(awaited.team, 0) < awaited.number:
                self.fail(f"rank {rank} ended without joining {awaited.name}")

    def fail_by_roll_call(self, awaited: Awaited, symptom: str) -> NoReturn:
        answers = self._roll_call(awaited.ranks)
        faults = [f"rank {rank} does not answer" for rank, each in answers.items() if not each]
        for rank, progress in answers.items():
            if progress and progress.entered.get(awaited.team, 0) < awaited.number:
                where = f", and waits in {progress.waits_in}" if progress.waits_in else ""
                faults.append(f"rank {rank} has not come to it{where}")
        self.fail(f"{awaited.name} {symptom}: {'; '.join(faults) or 'every rank is in it'}")

    def _roll_call(self, ranks: list[int]) -> dict[int, Progress | None]:
        asked = [rank for rank in ranks if rank in self._others]
        self._heard.clear()
        self._send(_Question(), asked)
        deadline = time.monotonic() + _SECONDS_TO_ANSWER
        while time.monotonic() < deadline and not all(rank in self._heard for rank in asked):
            time.sleep(_LISTENING_PAUSE)
        return {rank: self._heard.get(rank) for rank in asked}

    def _send(self, message: object, ranks: Iterable[int]) -> None:
        for rank in ranks:
            with contextlib.suppress(self.mpi.Exception):  # Its silence then names it.
                self._sends.append(self._channel.isend(message, rank))

    def _listen(self) -> None:
        status = self.mpi.Status()
        while not self._is_closing.wait(_LISTENING_PAUSE):
            with contextlib.suppress(self.mpi.Exception):
                # A probe that finds nothing may bring in a message for the next one.
                while found := self._probe(status) or self._probe(status):
                    self._hear(status.source, found.recv())

    def _probe(self, status: Any) -> Any:
        return self._channel.improbe(status=status)

    def _hear(self, rank: int, message: _Question | Progress | str) -> None:
        if isinstance(message, _Question):
            self._send(self.progress, [rank])
        elif isinstance(message, Progress):
            self._heard[rank] = message
            if message.has_ended:
                self._ended[rank] = message
        else:
            self.fail(message, is_news=False)

    def _on_exception(
        self, cls: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        try:
            self._outer_excepthook(cls, error, traceback)
        finally:
            if os.getpid() == self.process:
                summary = ": ".join(filter(None, [cls.__name__, str(error).partition("\n")[0]]))
                self.fail(f"rank {_ranks.rank()} raised {summary}")

    def _leave(self) -> None:
        """Sleeps until all have ended, which may take as long as they keep answering."""
        if os.getpid() != self.process or self.mpi.Is_finalized():
            return
        self.progress.has_ended = True
        self._send(self.progress, self._others)
        asked_at = time.monotonic()
        while remaining := [rank for rank in self._others if rank not in self._ended]:
            time.sleep(_LISTENING_PAUSE / 4)
            if time.monotonic() - asked_at > self._timeout:
                for rank, answer in self._roll_call(remaining).items():
                    if not answer and rank not in self._ended:
                        self.fail(f"rank {rank} does not answer")
                asked_at = time.monotonic()
        self._is_closing.set()
        self._listener.join()
        if self._owns_mpi:
            with _time_limit(self._timeout, "a rank stopped answering as MPI ended"):
                self.mpi.Request.waitall(self._sends)
                self.mpi.Finalize()
