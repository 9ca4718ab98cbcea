"""Runs a command as the ranks of a job, through MPICH's mpiexec, and sees the job to its end."""

from __future__ import annotations

import contextlib
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

from oarlock._functions.threads import get_num_threads
from oarlock.distributed import _keeper
from oarlock.distributed._groups import TIMEOUT_VARIABLE
from oarlock.distributed._mpi import INSTALL

_SECONDS_TO_STOP_UNASKED = 1.0
_SECONDS_TO_STOP = 5.0
_PAUSE = 0.05
_LABEL = re.compile(rb"\[rank (\d+)\] ")


@dataclass(frozen=True, kw_only=True)
class Layout:
    ranks_per_host: int
    hosts: Sequence[str] = ()  # None of them means this one.
    devices: Sequence[int] = ()  # None of them means all.

    def __post_init__(self) -> None:
        if self.ranks_per_host < 1:
            raise ValueError(f"a host needs at least one rank, got {self.ranks_per_host}")
        if (
            len(set(self.devices)) < len(self.devices)
            or 0 < len(self.devices) < self.ranks_per_host
        ):
            raise ValueError(
                f"{self.ranks_per_host} ranks need as many distinct devices, got {self.devices}"
            )

    @property
    def ranks(self) -> int:
        return self.ranks_per_host * max(1, len(self.hosts))


@dataclass(frozen=True)
class Failure:
    cause: str
    status: int = 1


def _mpiexec() -> str:
    """The mpich wheel's, or else that of any MPI which has the same launcher."""
    schemes = [sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")]
    folders = [*(sysconfig.get_path("scripts", each) for each in schemes), *os.get_exec_path()]
    if found := shutil.which("mpiexec.hydra", path=os.pathsep.join(folders)):
        return found
    raise FileNotFoundError(
        f"there is no mpiexec.hydra. {INSTALL}, or start the script with your own mpirun or srun"
    )


class Job:
    def __init__(
        self,
        command: Sequence[str],
        layout: Layout,
        *,
        timeout: float | None = None,
        log_folder: Path | None = None,
    ) -> None:
        self._ranks, self._log_folder = range(layout.ranks), log_folder
        self._environment = dict(os.environ)
        if timeout is not None:
            self._environment[TIMEOUT_VARIABLE] = str(timeout)
        if layout.devices:
            visible = ",".join(map(str, sorted(layout.devices)))
            self._environment["ASCEND_RT_VISIBLE_DEVICES"] = visible
        if layout.hosts:
            where = ["-hosts", ",".join(layout.hosts), "-ppn", str(layout.ranks_per_host)]
        else:
            where = ["-launcher", "fork", "-hosts", "localhost"]
            threads = max(1, get_num_threads() // layout.ranks)  # This knows of a CPU quota.
            self._environment.setdefault("OMP_NUM_THREADS", str(threads))
        self._command = [_mpiexec(), *where, "-n", str(layout.ranks)]
        # mpiexec would take an argument ":" for the start of another command.
        self._command += [sys.executable, "-I", "-S", _keeper.__file__, json.dumps(list(command))]
        self._logs: dict[int, BinaryIO] = {}
        self._joining: set[int] = set()
        self._explained: set[int] = set()
        self._statuses: dict[int, int] = {}
        self._failure: Failure | None = None
        self._stop_signal = signal.SIGTERM
        self._stop_at = float("inf")

    def interrupt(self, number: int) -> None:
        """Passes a signal on to the ranks, and ends them. Any thread or handler may call it."""
        received = signal.Signals(number)
        self._stop_signal = received if received is signal.SIGINT else signal.SIGTERM
        self._fail(Failure(f"the launcher got {received.name}", 128 + received), after=0)

    def run(self) -> Failure | None:
        with contextlib.ExitStack() as stack:
            if self._log_folder:
                self._log_folder.mkdir(parents=True, exist_ok=True)
                for rank in self._ranks:
                    path = self._log_folder / f"workerlog.{rank}"
                    self._logs[rank] = stack.enter_context(path.open("ab", buffering=0))
            mpiexec = subprocess.Popen(
                self._command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                preexec_fn=_keeper.on_parents_death(signal.SIGTERM),
            )
            with mpiexec:
                try:
                    self._follow(mpiexec)
                finally:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(mpiexec.pid, signal.SIGKILL)
            return self._conclude(mpiexec.returncode)

    def _follow(self, mpiexec: subprocess.Popen[bytes]) -> None:
        assert mpiexec.stdout and mpiexec.stderr
        targets = {mpiexec.stdout.fileno(): sys.stdout, mpiexec.stderr.fileno(): sys.stderr}
        rests = dict.fromkeys(targets, b"")
        sent = None
        while rests and time.monotonic() < self._stop_at + _SECONDS_TO_STOP:
            if (due := self._signal_due()) and due != sent:
                mpiexec.send_signal(sent := due)
            for descriptor in select.select(list(rests), [], [], _PAUSE)[0]:
                data = os.read(descriptor, 1 << 16)
                *lines, rests[descriptor] = (rests[descriptor] + data).split(b"\n")
                for line in lines:
                    self._read(line, targets[descriptor])
                if not data:
                    del rests[descriptor]
        with contextlib.suppress(subprocess.TimeoutExpired):
            mpiexec.wait(0 if rests else _SECONDS_TO_STOP)

    def _signal_due(self) -> signal.Signals | None:
        if self._failure and len(self._statuses) == len(self._ranks):
            return _keeper.RELEASE
        return self._stop_signal if time.monotonic() >= self._stop_at else None

    def _read(self, line: bytes, target: TextIO) -> None:
        text, mark, message = line.partition(_keeper.MARK)
        # After a failure, mpiexec's own account of it would only mislead.
        if (text or not mark) and (self._failure is None or _LABEL.match(text)):
            self._show(text, target)
        if mark:
            self._hear(**json.JSONDecoder().raw_decode(message.decode(errors="replace"))[0])

    def _show(self, line: bytes, target: TextIO) -> None:
        if (label := _LABEL.match(line)) and (log := self._logs.get(int(label[1]))):
            log.write(line[label.end() :] + b"\n")
        print(line.decode(errors="backslashreplace"), file=target, flush=True)

    def _hear(self, rank: int, event: _keeper.Event, detail: str | int | None) -> None:
        if event == "joining":
            self._joining.add(rank)
        elif event == "stopped":
            self._explained.add(rank)
            late = [each for each in self._ranks if each not in self._joining]
            self._fail(Failure(f"{detail}{''.join(f'; rank {each} did not' for each in late)}"))
        elif event == "ended":
            assert isinstance(detail, int)
            self._hear_of_end(rank, detail)
        for absent in self._statuses.keys() - self._joining if self._joining else ():
            self._fail(Failure(f"rank {absent} ended without calling init_parallel_env"))

    def _hear_of_end(self, rank: int, status: int) -> None:
        self._statuses[rank] = status
        if status > 0:
            self._fail(Failure(f"rank {rank} ended with status {status}", status))
        elif status < 0:
            if self._explained and rank not in self._explained and time.monotonic() < self._stop_at:
                # Others stumbled over its death before its keeper could tell of it.
                self._failure, self._explained = None, set()
            cause = f"rank {rank} was killed by signal {-status} ({signal.strsignal(-status)})"
            self._fail(Failure(cause, 128 - status))

    def _fail(self, failure: Failure, after: float = _SECONDS_TO_STOP_UNASKED) -> None:
        self._failure = self._failure or failure
        self._stop_at = min(self._stop_at, time.monotonic() + after)

    def _conclude(self, mpiexec_status: int) -> Failure | None:
        if lost := [f"rank {rank}" for rank in self._ranks if rank not in self._statuses]:
            self._fail(Failure(f"mpiexec lost {', '.join(lost)}, and ended with {mpiexec_status}"))
        if self._failure:
            for rank in self._ranks:
                if rank not in self._explained and self._statuses.get(rank) != 0:
                    line = (
                        f"[rank {rank}] oarlock: rank {rank} stops, because {self._failure.cause}"
                    )
                    self._show(line.encode(), sys.stderr)
        return self._failure
