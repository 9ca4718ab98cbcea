"""The switch that turns recording on and off."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, overload

from oarlock import _C
from oarlock._guard import Guard

__pure__ = True

P = ParamSpec("P")
R = TypeVar("R")


class GradMode(Guard, usual_type=bool):
    """A scope, or a decorator, in which recording is on or off."""

    _switch = _C.guards.GRADIENTS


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
        self._value = mode
        try:
            self._set_at_once()
        except BaseException:  # Ctrl-C, as the call returns.
            self._take_back()
            raise


def is_grad_enabled() -> bool:
    """Whether ops are recorded."""
    return _C.autograd.is_grad_enabled()
