"""Refusals, and the line of the user's code that they point at."""

from __future__ import annotations

import linecache
import sys
import traceback
from collections.abc import Iterable
from types import FrameType, TracebackType
from typing import TypeVar

from oarlock.jit._ir import Location
from oarlock.jit._switch import conversion

E = TypeVar("E", bound=BaseException)


class ConversionError(RuntimeError):
    """A converted call could not do what the eager call does. The message says what to change."""

    __module__ = "oarlock.jit"


class ConversionWarning(UserWarning):
    """A converted function runs eagerly, or keeps being traced again."""

    __module__ = "oarlock.jit"


def is_user_module(name: object) -> bool:
    package = str(name).partition(".")[0]
    return package not in ("oarlock", "numpy") and package not in sys.stdlib_module_names


def _first_user_line(lines: Iterable[tuple[FrameType, int]]) -> Location | None:
    for frame, line in lines:
        if is_user_module(frame.f_globals.get("__name__")):
            return Location(frame.f_code.co_filename, line or 0, frame.f_code.co_name)
    return None


def current_location() -> Location | None:
    """The innermost line of the user's code that is running."""
    return _first_user_line(traceback.walk_stack(sys._getframe(1)))


def location_of(error: BaseException) -> Location | None:
    """The innermost line of the user's code that `error` passed through."""
    return _first_user_line(reversed(list(traceback.walk_tb(error.__traceback__))))


def without_tracer_frames(error: E) -> E:
    """`error`, with the frames between the user's lines left out of its traceback."""
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    kept = None
    for entry in reversed(entries):
        if not entry.tb_frame.f_globals.get("__name__", "").startswith("oarlock.jit."):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return error.with_traceback(kept)


def quote(location: Location) -> str:
    text = f'  File "{location.file}", line {location.line}, in {location.function}'
    source = linecache.getline(location.file, location.line).strip()
    return f"{text}\n    {source}" if source else text


def refusal(problem: str, location: Location | None = None) -> ConversionError:
    """The error to raise. The tracer remembers it, so that no `except` clause can hide it."""
    location = location or current_location()
    error = ConversionError(problem if location is None else f"{problem}\n{quote(location)}")
    if conversion.tracer is not None and conversion.tracer.refusal is None:
        conversion.tracer.refusal = error
    return error
