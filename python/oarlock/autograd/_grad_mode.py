"""The switch that turns recording on and off. It belongs to the thread."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, overload

from oarlock import _C
from oarlock._guard import Guard

P = ParamSpec("P")
R = TypeVar("R")


class GradMode(Guard):
    """A scope, or a decorator, in which recording is on or off."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled

    def _enter(self) -> bool:
        return _C.autograd.set_grad_enabled(self._enabled)

    def _exit(self, token: bool, /) -> None:
        _C.autograd.set_grad_enabled(token)

    def _for_current_state(self) -> Guard:
        return GradMode(is_grad_enabled())


@overload
def no_grad() -> GradMode: ...
@overload
def no_grad(function: Callable[P, R], /) -> Callable[P, R]: ...
def no_grad(function: Callable[P, R] | None = None, /) -> GradMode | Callable[P, R]:
    """A scope, or a decorator, in which no op is recorded."""
    return GradMode(False) if function is None else GradMode(False)(function)


@overload
def enable_grad() -> GradMode: ...
@overload
def enable_grad(function: Callable[P, R], /) -> Callable[P, R]: ...
def enable_grad(function: Callable[P, R] | None = None, /) -> GradMode | Callable[P, R]:
    """A scope, or a decorator, that turns recording back on inside `no_grad`."""
    return GradMode(True) if function is None else GradMode(True)(function)


class set_grad_enabled(GradMode):
    """Turns recording on or off for this thread, at once.

    Used in a `with` statement or as a decorator, the change is limited to that scope instead.
    """

    def __init__(self, mode: bool) -> None:
        if not isinstance(mode, bool):
            raise TypeError(f"set_grad_enabled takes a bool, got {type(mode).__name__}")
        super().__init__(mode)
        self._replaced: bool | None = self._enter()

    def __enter__(self) -> None:
        self._undo_setting()
        super().__enter__()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        self._undo_setting()
        return super().__call__(function)

    def _undo_setting(self) -> None:
        if self._replaced is not None:
            self._exit(self._replaced)
            self._replaced = None


def is_grad_enabled() -> bool:
    """Whether this thread records ops."""
    return _C.autograd.is_grad_enabled()
