"""Refusals, and the line of the user's code that they point at."""

from __future__ import annotations

import dis
import functools
import linecache
import sys
import traceback
from collections.abc import Callable, Iterable
from types import CodeType, FrameType, TracebackType
from typing import Any, NoReturn, TypeVar

from oarlock.jit._ir import Location
from oarlock.jit._switch import conversion

E = TypeVar("E", bound=BaseException)

# These only keep the trace's books, so the eager call has no counterpart of an error from them.
_BOOKKEEPING = (
    "oarlock.jit._ir",
    "oarlock.jit._rewrite.",
    "oarlock.jit._tracing.program.identity",
    "oarlock.jit._tracing.language.strings",
    "oarlock.jit._tracing.native.policy",
    "oarlock.jit._tracing.native.scan",
    "oarlock.jit._tracing.outside.",
    "oarlock.jit._tracing.paths.kinds",
    "oarlock.jit._tracing.paths.merge",
    "oarlock.jit._tracing.program.callbacks",
    "oarlock.jit._tracing.program.changes",
    "oarlock.jit._tracing.program.tracer",
    "oarlock.jit._tracing.values.objects",
)


class ConversionError(RuntimeError):
    """A converted call could not do what the eager call does. The message says what to change."""

    __module__ = "oarlock.jit"


class RunsEagerlyError(ConversionError):
    """Programs written for 0.1.0 may meet this, so the eager call is made, with a warning."""


class MeetsThreadsError(RunsEagerlyError):
    """Other threads could tell a run from the eager call."""


class FinalizerError(RunsEagerlyError):
    """A `__del__` might run at another moment than in the eager call."""


class ConversionWarning(UserWarning):
    """A converted function runs eagerly, or keeps being traced again."""

    __module__ = "oarlock.jit"


def is_user_module(name: object) -> bool:
    return _is_user_module(str(name))


@functools.cache
def _is_user_module(name: str) -> bool:
    package = name.partition(".")[0]
    return package not in ("oarlock", "numpy") and package not in sys.stdlib_module_names


def _first_user_line(lines: Iterable[tuple[FrameType, int]]) -> Location | None:
    for frame, line in lines:
        if is_user_module(frame.f_globals.get("__name__")):
            return Location(frame.f_code.co_filename, line or 0, frame.f_code.co_name)
    return None


def current_location() -> Location | None:
    """The innermost line of the user's code that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and not _is_user_module(str(frame.f_globals.get("__name__"))):
        frame = frame.f_back
    return frame and Location(frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_name)


def location_of(error: BaseException) -> Location | None:
    """The innermost line of the user's code that `error` passed through."""
    return _first_user_line(reversed(list(traceback.walk_tb(error.__traceback__))))


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _entries_of(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def without_tracer_frames(error: E) -> E:
    """`error`, with the frames between the user's lines left out of its traceback."""
    shown: list[TracebackType] = []
    for entry in _entries_of(error):
        module, code = _module_of(entry.tb_frame), entry.tb_frame.f_code
        if module.startswith("oarlock.jit.") or module == "contextlib":
            continue
        # A rewritten function has a frame for each of its blocks and delayed expressions.
        outer = shown[-1].tb_frame.f_code if shown else None
        if outer is None or not _is_inside(code, outer):
            shown.append(entry)
        elif code.co_name == outer.co_name:
            shown[-1] = entry
        elif code.co_name != "<lambda>" or entry.tb_lineno != shown[-1].tb_lineno:
            shown.append(entry)
    kept = None
    for entry in reversed(shown):
        kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return error.with_traceback(kept)


def _is_inside(inner: CodeType, outer: CodeType) -> bool:
    parts = (part for part in outer.co_consts if isinstance(part, CodeType))
    return any(part is inner or _is_inside(inner, part) for part in parts)


def quote(location: Location) -> str:
    text = f'  File "{location.file}", line {location.line}, in {location.function}'
    source = linecache.getline(location.file, location.line).strip()
    return f"{text}\n    {source}" if source else text


def refusal(
    problem: str, location: Location | None = None, *, kind: type[ConversionError] = ConversionError
) -> ConversionError:
    """The error to raise. The tracer remembers it, so that no `except` clause can hide it."""
    location = location or current_location()
    error = kind(problem if location is None else f"{problem}\n{quote(location)}")
    if conversion.tracer is not None and conversion.tracer.refusal is None:
        conversion.tracer.refusal = error
    return error


def as_refusal(error: Exception, location: Location | None = None) -> ConversionError:
    """What the user is told of an error that only conversion meets."""
    if isinstance(error, ConversionError):
        return error
    if isinstance(error, RecursionError):
        return refusal(
            "calls or containers are nested too deep to convert, which takes several frames for "
            "each level. Write the recursion as a loop, or raise sys.setrecursionlimit",
            location_of(error) or location,
        )
    refused = refusal(
        f"conversion cannot follow this ({type(error).__name__}: {error}). Do it outside the "
        "converted function",
        location_of(error) or location,
    )
    refused.__cause__ = without_tracer_frames(error)
    return refused


def raise_if_ours(error: BaseException | None) -> None:
    """Call it before treating `error` as one that the eager call raises too."""
    if conversion.tracer is None or not isinstance(error, Exception):
        return
    if conversion.tracer.refusal is not None:
        raise conversion.tracer.refusal
    if isinstance(error, ConversionError | MemoryError):
        raise error
    if isinstance(error, RecursionError) or _is_a_fault_of_ours(error):
        raise as_refusal(error)


def eagerly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Do what the eager call does at this point, so that an error from it is the user's."""
    return function(*args, **kwargs)


def raise_eagerly(error: Any, *cause: Any) -> NoReturn:
    """The same, for a raise statement."""
    if cause:
        raise error from cause[0]
    raise error


def _is_a_fault_of_ours(error: Exception) -> bool:
    from oarlock.jit._rewrite.function import is_rewritten_code  # Only a trace pays for it.

    entries = _entries_of(error)
    ours = [entry for entry in entries if _module_of(entry.tb_frame).startswith("oarlock.jit.")]
    if not ours:
        return False
    last, code = ours[-1], ours[-1].tb_frame.f_code
    if _module_of(last.tb_frame).startswith(_BOOKKEEPING):
        return True
    if code is eagerly.__code__ or code is raise_eagerly.__code__:
        return False
    if last.tb_next is not None:
        called = [entry.tb_frame for entry in entries[entries.index(last) + 1 :]]
        return not any(is_user_module(_module_of(f)) or is_rewritten_code(f.f_code) for f in called)
    is_assert = isinstance(error, AssertionError) and "AssertionError" not in code.co_names
    return is_assert or dis.opname[code.co_code[last.tb_lasti]] != "RAISE_VARARGS"


def for_the_user(error: ConversionError) -> ConversionError:
    """A refusal as it leaves the package: what the tracer was handling is of no interest."""
    error.__suppress_context__ = True
    return without_tracer_frames(error)
