"""Whether `to_static` converts, whether its calls are checked, and whether it is converting now."""

from __future__ import annotations

import os
import threading
from typing import Any

from oarlock import _C
from oarlock._guard import Guard

__pure__ = [
    "ProgramTranslator",
    "check_to_static_guard",
    "enable_to_static_guard",
    "in_to_static_mode",
]

_ENABLED = _C.guards.flag(True)
is_enabled = _ENABLED.is_on


def _checks_by_default() -> bool:
    setting = os.environ.get("OARLOCK_CHECK_TO_STATIC") or "0"
    if setting not in ("0", "1"):
        raise ValueError(f"OARLOCK_CHECK_TO_STATIC must be 0 or 1, got {setting!r}")
    return setting == "1"


CHECKING = _C.guards.flag(_checks_by_default())
is_checking = CHECKING.is_on


class _Conversion(threading.local):
    # A conversion never awaits, so no other task of the thread can see it.
    tracer: Any = None


conversion = _Conversion()


def _checked(flag: bool) -> bool:
    if type(flag) is not bool:
        raise TypeError(f"the to_static switch takes True or False, not {flag!r}")
    return flag


def enable_to_static(flag: bool) -> None:
    """Turn conversion on or off. While it is off, converted functions run eagerly.

    Outside any `enable_to_static_guard` this sets the default of the process. Inside one it
    changes that scope alone, until the scope ends.
    """
    _ENABLED.set(_checked(flag))


class enable_to_static_guard(Guard, usual_type=bool):
    """Turn conversion on or off for a block or a function, in this thread or asyncio task."""

    _switch = _ENABLED

    def __init__(self, flag: bool) -> None:
        self._value = _checked(flag)


class check_to_static_guard(Guard):
    """In a block or a function, compare each converted call with the eager one before making it.

    A difference raises ConversionError, at the line where the two part ways.
    """

    _switch = CHECKING

    def __init__(self, flag: bool = True) -> None:
        self._value = _checked(flag)


def in_to_static_mode() -> bool:
    """Whether the calling code is being converted."""
    return conversion.tracer is not None


class ProgramTranslator:
    """Paddle's older spelling of the switch. It has no state of its own."""

    def enable(self, flag: bool) -> None:
        """The same as `enable_to_static(flag)`."""
        enable_to_static(flag)

    @property
    def enable_to_static(self) -> bool:
        """Whether conversion is on for this thread or asyncio task."""
        return is_enabled()
