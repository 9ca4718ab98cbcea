"""Runs emitters in a forked process, which inherits the model at no cost."""

import contextlib
import marshal
import os
import sys
from collections.abc import Callable

from .files import Files


def can_fork() -> bool:
    """Whether there is a second core to use, and no other thread for a fork to strand."""
    threading = sys.modules.get("threading")
    alone = threading is None or threading.active_count() == 1
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1


def both(here: Callable[[], Files], there: Callable[[], Files]) -> Files:
    """If the other process fails, its work is done again here, where the cause can be seen."""
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        os.close(reading)
        os.close(writing)
        return here() | there()
    if child == 0:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(there()))
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            files, data = here(), pipe.read()
    finally:
        with contextlib.suppress(ChildProcessError):  # Our caller may be ignoring SIGCHLD.
            os.waitpid(child, 0)
    try:
        others: Files = marshal.loads(data)
    except (EOFError, ValueError):
        others = there()
    return files | others
