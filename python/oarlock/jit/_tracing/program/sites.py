"""What surrounds each node, which says what eager code would do if the node raised.

A program stops at an error. Eager code goes on into `except`, `finally` and `__exit__`, and has
already made its changes to Python objects.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from oarlock.jit._errors import ConversionError, quote
from oarlock.jit._ir import Location


class Catcher(NamedTuple):
    """The classes that a `try` statement catches."""

    caught: Any
    location: Location | None


@dataclass(frozen=True, slots=True)
class Site(Location):
    tick: int = 0
    catchers: tuple[Catcher, ...] = ()
    cleanup: Location | None = None  # The innermost code that runs on the way out.
    has_made_changes: bool = False  # Whether Python objects are as in eager when the node raises.
    sets_modes: bool = False  # Whether eager code would then leave a mode changed.
    is_stricter: bool = False  # Whether eager code may change a shape in place, and not raise.


class Failures(NamedTuple):
    """What a trace knows about the errors of its program."""

    changed_since: int | None  # The tick of the first change to a Python object.
    acted_since: int | None  # That of the first node that could not run twice.

    def needs_eager_call(self, error: Exception, misses_nothing: Callable[[Site], bool]) -> bool:
        """False if `error` is all that eager code would do. Raises if it is too late for either."""
        site = _site_of(error)
        if site is None or isinstance(error, ConversionError):
            return False
        name = type(error).__name__
        if site.is_stricter:
            if _is_before(self.acted_since, site):
                problem = "the result does not fit the tensor that it is to replace. Assign it"
                raise _refusal(problem, site) from error
            return True
        for catcher in site.catchers:
            if isinstance(error, catcher.caught):
                raise _refusal(
                    f"this try statement would catch the {name} above, but a program cannot catch "
                    "an error that depends on a tensor's value. Test for the condition with an if "
                    "statement instead",
                    catcher.location,
                ) from error
        loses_changes = not site.has_made_changes and _is_before(self.changed_since, site)
        if site.cleanup is None and not loses_changes and not site.sets_modes:
            return False
        if not _is_before(self.acted_since, site):
            return True
        if not (site.has_made_changes and self.changed_since) and misses_nothing(site):
            return False
        if site.cleanup is not None:
            missed = "the code that this statement runs on the way out"
        elif loses_changes:
            missed = "it has made the call's changes to Python objects"
        else:
            missed = "it has set the gradient mode or the default device, as the call does"
        raise _refusal(
            f"the {name} above depends on a tensor's value, and stops the program before {missed}. "
            "The call cannot be run again eagerly, since it has written to a tensor, drawn random "
            "numbers or called back into Python. Test for the condition before those",
            site.cleanup or site,
        ) from error


def _is_before(tick: int | None, site: Site) -> bool:
    return tick is not None and tick < site.tick


def _site_of(error: Exception) -> Site | None:
    """The extension adds a frame for the node that raised, with its location as a global."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if isinstance(site := frame.f_globals.get("__location__"), Site):
            return site
    return None


def _refusal(problem: str, location: Location | None) -> ConversionError:
    return ConversionError(problem if location is None else f"{problem}\n{quote(location)}")
