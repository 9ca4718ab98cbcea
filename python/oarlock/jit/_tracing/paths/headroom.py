"""Room on Python's stack for deeply nested conditions, such as a long chain of `elif`s."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator

_LEVELS = 10  # The limit is raised once for so many levels.
_FRAMES = 16 * _LEVELS  # Tracing a level takes frames that the eager call does not.


def stack_headroom(depth: int) -> contextlib.AbstractContextManager[None]:
    """Around the tracing of the condition that is nested `depth` deep."""
    return contextlib.nullcontext() if depth % _LEVELS else _raised_limit()


@contextlib.contextmanager
def _raised_limit() -> Iterator[None]:
    _move_limit(_FRAMES)
    try:
        yield
    finally:
        _move_limit(-_FRAMES)


def _move_limit(frames: int) -> None:
    """By steps, so that the changes of several threads add up."""
    sys.setrecursionlimit(sys.getrecursionlimit() + frames)
