"""Runs a function in a forked copy of the process, where nothing that it does lasts."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn, TypeVar

T = TypeVar("T")

# A copy has only the thread that made it, and would wait for ever on a lock that another one holds.
SECONDS_BESIDE_THREADS = 60

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Python's audit events for what would last.
_OUTSIDE_EFFECTS = frozenset(
    """os.chmod os.chown os.exec os.fork os.kill os.killpg os.link os.mkdir os.posix_spawn os.remove
    os.rename os.rmdir os.symlink os.system os.truncate os.utime socket.bind socket.connect
    socket.sendmsg socket.sendto sqlite3.connect subprocess.Popen oarlock.distributed""".split()
)


class NotCheckable(Exception):
    """Says why, in words that follow "because"."""


def in_a_copy(work: Callable[[], T]) -> T:
    """The result of `work()`, which pickle must take."""
    receiver, sender = Pipe(duplex=False)
    with receiver, sender:
        try:
            process = os.fork()
        except OSError as error:
            raise NotCheckable(f"the process could not be forked: {error}") from None
        if process == 0:
            _serve(work, sender)
        try:
            sender.close()
            answer = _receive(receiver)
        finally:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):  # If SIGCHLD is off.
                os.kill(process, signal.SIGKILL)
                os.waitpid(process, 0)
    if isinstance(answer, NotCheckable):
        raise answer
    return answer  # type: ignore[return-value]


def _receive(receiver: Connection) -> object:
    if not receiver.poll(SECONDS_BESIDE_THREADS if threading.active_count() > 1 else None):
        return NotCheckable(
            f"it ran for over {SECONDS_BESIDE_THREADS} s, and may be waiting for another thread"
        )
    try:
        return receiver.recv()
    except EOFError:
        return NotCheckable("it ended the copy of the process in which it ran")


def _serve(work: Callable[[], object], sender: Connection) -> NoReturn:
    try:
        _cut_off(sender)
        sender.send(work())
    except NotCheckable as error:
        sender.send(error)
    except Exception as error:
        sender.send(NotCheckable(f"looking at it raised {type(error).__name__}: {error}"))
    finally:
        os._exit(0)


def _cut_off(sender: Connection) -> None:
    """Keeps this process from touching anything that the original can see."""
    gc.freeze()  # The original's garbage may have finalizers.
    sys.dont_write_bytecode = True
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {nowhere, sender.fileno()}:
        os.dup2(nowhere, descriptor)

    def stop_at_outside_effect(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if isinstance(path, int) or not (isinstance(flags, int) and flags & _WRITING):
                return
            effect = f"writes to {path!r}"
        elif event in _OUTSIDE_EFFECTS:
            effect = f"calls {event}"
        else:
            return
        sender.send(NotCheckable(f"it {effect}, which must not happen twice"))
        os._exit(0)

    sys.addaudithook(stop_at_outside_effect)
