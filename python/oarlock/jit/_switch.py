"""Whether `to_static` converts, and whether it is converting right now."""

from __future__ import annotations

import threading
from contextvars import ContextVar
from typing import Any

from oarlock._guard import Guard

_process_default = True
_scoped: ContextVar[bool | None] = ContextVar("oarlock.jit.enable_to_static", default=None)


class _Conversion(threading.local):
    # A conversion never awaits, so no other task of the thread can see it.
    tracer: Any = None


conversion = _Conversion()


def _checked(flag: bool) -> bool:
    if type(flag) is not bool:
        raise TypeError(f"the to_static switch takes True or False, not {flag!r}")
    return flag


def is_enabled() -> bool:
    scoped = _scoped.get()
    return _process_default if scoped is None else scoped


def enable_to_static(flag: bool) -> None:
    """Turn conversion on or off. While it is off, converted functions run eagerly.

    Outside any `enable_to_static_guard` this sets the default of the process. Inside one it
    changes that scope alone, until the scope ends.
    """
    global _process_default
    if _scoped.get() is None:
        _process_default = _checked(flag)
    else:
        _scoped.set(_checked(flag))


class enable_to_static_guard(Guard):
    """Turn conversion on or off for a block or a function, in this thread or asyncio task."""

    _per_task = True

    def __init__(self, flag: bool) -> None:
        self._flag = _checked(flag)

    def _enter(self) -> bool | None:
        previous = _scoped.get()
        _scoped.set(self._flag)
        return previous

    def _exit(self, token: bool | None, /) -> None:
        _scoped.set(token)

    def _for_current_state(self) -> Guard:
        return enable_to_static_guard(is_enabled())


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
