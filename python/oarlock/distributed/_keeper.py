"""The process between mpiexec and a rank. It is run as a file, and imports nothing of oarlock's.

It gives the rank its cores, labels its output, tells the launcher how it ended, and kills whatever
it leaves behind. Reports reach the launcher as marked lines of standard error.
"""

import contextlib
import ctypes
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

MARK = b"\x1eoarlock-report "
Event = Literal["joining", "stopped", "ended"]
RELEASE = signal.SIGUSR1  # From the launcher, once every rank of a failed job has ended.

_IS_KEPT = "OARLOCK_RANK_IS_KEPT"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_STOP = 2.0  # For a rank to run its handlers.
_SECONDS_TO_BE_RELEASED = 4.0
_LONGEST_LINE = 1 << 16
_PAUSE = 0.05
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36


def is_kept() -> bool:
    return _IS_KEPT in os.environ


def report(rank: int, event: Event, detail: str | int | None = None) -> None:
    if is_kept():
        _write(
            2, MARK + json.dumps({"rank": rank, "event": event, "detail": detail}).encode() + b"\n"
        )


def on_parents_death(number: signal.Signals) -> Callable[[], object]:
    """A function that makes its caller get this signal when the thread that started it ends."""
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(number))


def _write(descriptor: int, data: bytes) -> None:
    with contextlib.suppress(BrokenPipeError):
        while data:
            data = data[os.write(descriptor, data) :]


class _Labeller:
    def __init__(self, label: bytes, target: int) -> None:
        self._label, self._target, self._rest = label, target, b""

    def feed(self, data: bytes) -> None:
        """No data ends the last line."""
        *lines, self._rest = re.split(rb"\r\n|\n|\r(?=.)", self._rest + data)
        if self._rest and (not data or len(self._rest) > _LONGEST_LINE):
            lines, self._rest = [*lines, self._rest], b""
        for line in lines:
            text, mark, message = line.partition(MARK)
            if text or not mark:
                _write(self._target, self._label + text + b"\n")
            if mark:
                _write(self._target, mark + message + b"\n")


def share_of(cpus: list[int], place: int, ranks: int) -> list[int]:
    """Equal shares, since the slowest rank sets the pace. With too few, all share all."""
    size = len(cpus) // ranks
    return cpus[place * size : (place + 1) * size] or cpus


def _first_sibling(cpu: int) -> int:
    """The hardware threads of one core should go to one rank."""
    with contextlib.suppress(OSError):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return int(re.split("[,-]", siblings.read_text())[0])
    return cpu


def _take_cores() -> None:
    place, ranks = int(os.environ["MPI_LOCALRANKID"]), int(os.environ["MPI_LOCALNRANKS"])
    cpus = sorted(sorted(os.sched_getaffinity(0)), key=_first_sibling)
    os.sched_setaffinity(0, share_of(cpus, place, ranks))
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, len(cpus) // ranks)))


def _children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            _, parent, *_ = stat.read_bytes().rpartition(b")")[2].split()
            found += [int(stat.parent.name)] if int(parent) == os.getpid() else []
    return found


def _kill_descendants() -> None:
    """This process inherits the children of those that it kills."""
    while children := _children():
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _relay(labellers: dict[int, _Labeller]) -> None:
    for descriptor in select.select(list(labellers), [], [], _PAUSE)[0]:
        data = os.read(descriptor, _LONGEST_LINE)
        (labellers[descriptor] if data else labellers.pop(descriptor)).feed(data)


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    on_parents_death(signal.SIGTERM)()
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    _take_cores()
    os.environ.update({_IS_KEPT: "1", "PYTHONUNBUFFERED": "1"})
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        close_fds=False,  # MPI reaches mpiexec through one of them.
        preexec_fn=on_parents_death(signal.SIGKILL),
    )


def main(command: list[str]) -> int:
    rank = int(os.environ["PMI_RANK"])
    stop_times: list[float] = []
    for number in _STOP_SIGNALS:  # mpiexec sends them to the rank as well.
        signal.signal(number, lambda *_: stop_times.append(time.monotonic()))
    child = _start(command)
    signal.pthread_sigmask(signal.SIG_BLOCK, [RELEASE])
    assert child.stdout and child.stderr
    label = f"[rank {rank}] ".encode()
    labellers = {
        child.stdout.fileno(): _Labeller(label, 1),
        child.stderr.fileno(): _Labeller(label, 2),
    }
    while (status := child.poll()) is None:
        _relay(labellers)
        if stop_times and time.monotonic() - stop_times[0] > _SECONDS_TO_STOP:
            child.kill()
    _kill_descendants()
    while labellers:
        _relay(labellers)
    report(rank, "ended", status)
    if status != 0 or stop_times:
        # Once this process ends, mpiexec kills the other ranks' keepers, ready or not.
        signal.sigtimedwait([RELEASE], _SECONDS_TO_BE_RELEASED)
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
