"""State that is in no item and no attribute. It can be put back, but paths cannot join it."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple, Protocol


class Unseen(Protocol):
    problem: str  # What to say if a change to it would have to last.

    def read(self) -> tuple[object, ...]: ...

    def write(self, state: Any) -> None: ...


class Remembered(NamedTuple):
    unseen: Unseen
    state: tuple[object, ...]

    def put_back(self) -> bool:
        """Returns whether it had changed."""
        now = self.unseen.read()
        has_changed = len(now) != len(self.state) or any(map(operator.is_not, now, self.state))
        self.unseen.write(self.state)
        return has_changed


class ErrorLinks:
    """What `raise` and `add_note` give an exception."""

    problem = (
        "a program cannot let a tensor decide the cause, the context or the notes of an older "
        "exception. Make the exception where it is raised"
    )

    def __init__(self, error: BaseException) -> None:
        self._error, self._traceback = error, error.__traceback__

    def read(self) -> tuple[object, ...]:
        error = self._error
        notes = vars(error).get("__notes__", ())
        return error.__cause__, error.__context__, error.__suppress_context__, *notes

    def write(self, state: Any) -> None:
        error = self._error
        error.__cause__, error.__context__, error.__suppress_context__, *notes = state
        error.__traceback__ = self._traceback
        if notes:
            error.__notes__[:] = notes
        else:
            vars(error).pop("__notes__", None)
