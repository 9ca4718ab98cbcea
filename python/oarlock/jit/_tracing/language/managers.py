"""`with` and `try` statements, which tell the tracer what is around the code inside them."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from traceback import walk_stack
from types import GeneratorType
from typing import Any

from oarlock import _C
from oarlock.jit._errors import ConversionError, current_location, eagerly, raise_if_ours, refusal
from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language.attributes import get_attribute
from oarlock.jit._tracing.language.calls import call, user_method
from oarlock.jit._tracing.language.protocols import truth
from oarlock.jit._tracing.language.threading_functions import release_for_generator
from oarlock.jit._tracing.native.scan import check_use
from oarlock.jit._tracing.program.locks import is_lock
from oarlock.jit._tracing.program.tracer import Cleanup, Handler, Modes, OpenGuard, current
from oarlock.jit._tracing.values.symbolic import Choice

Block = Callable[[], Any]

_MODES_BY_SWITCH: dict[object, str] = {
    _C.guards.GRADIENTS: "grad_enabled",
    _C.guards.DEFAULT_DEVICE: "device",
    _C.guards.AUTO_CAST: "auto_cast",
}
_EXITS_THROUGH_USER_CODE = (
    contextlib._GeneratorContextManager,
    contextlib.ExitStack,
    contextlib.closing,
)


class _ConvertedManager:
    def __init__(self, manager: object) -> None:
        self._manager = manager

    def __enter__(self) -> Any:
        return call(get_attribute(self._manager, "__enter__"))

    def __exit__(self, *exception: object) -> Any:
        return call(get_attribute(self._manager, "__exit__"), *exception)


class _WithCleanup:
    """A manager whose exit a program that raises inside it would skip."""

    def __init__(
        self, manager: Any, run: Callable[[Exception], object] | None = None, code: object = None
    ) -> None:
        self._manager, self._body = manager, _cleanup(run, code)

    def __enter__(self) -> Any:
        entered = eagerly(self._manager.__enter__)
        self._body.__enter__()
        return entered

    def __exit__(self, cls: object, error: BaseException | None, traceback: object) -> Any:
        self._body.__exit__(None, None, None)
        _remember_if_ours(error)
        return eagerly(self._manager.__exit__, cls, error, traceback)


def managed(manager: Any) -> Any:
    """The context manager of a with statement."""
    tracer = conversion.tracer
    if tracer is None:
        return manager
    if type(manager) is Choice:
        manager.refuse()
    tracer.next_guard = _as_guard(manager)
    if user_method(tracer, manager, "__enter__") or user_method(tracer, manager, "__exit__"):

        def run_exit(error: Exception) -> object:
            return truth(
                _ConvertedManager(manager).__exit__(type(error), error, error.__traceback__)
            )

        return _WithCleanup(_ConvertedManager(manager), run_exit, manager)
    if type(manager) is contextlib.suppress:
        return _suppressing(manager)
    if is_lock(manager) and tracer.heap.is_outside(manager):
        return _locking(manager)
    check_use(tracer, manager)
    if type(manager).__module__.startswith("oarlock.npu"):
        raise refusal(
            "a program keeps to one NPU stream and current device. Enter this guard outside"
        )
    generator = getattr(manager, "gen", None)
    if type(generator) is GeneratorType and is_rewritten_code(generator.gi_code):
        return manager  # A `contextmanager`, whose own try and with statements speak for it.
    if type(manager) is contextlib.ExitStack and tracer.embeds_state:
        return _WithCleanup(manager, lambda _: False if _has_only_guards(manager) else None)
    # The others are guards, which the program keeps to by itself, locks, and the like.
    runs_user_code = isinstance(manager, _EXITS_THROUGH_USER_CODE)
    return _WithCleanup(manager) if runs_user_code else manager


def _has_only_guards(stack: Any) -> bool:
    """A saved program that raises has no modes to put back."""
    owners = (getattr(callback, "__self__", None) for _, callback in stack._exit_callbacks)
    return all(isinstance(owner, _C.guards.GuardBase) for owner in owners)


def _as_guard(manager: Any) -> OpenGuard | None:
    if type(manager) is _C.guards.Steps:  # It does not say which guard it is for.
        return OpenGuard(Modes.now()._asdict())
    if not isinstance(manager, _C.guards.GuardBase):
        return None
    if getattr(manager, "_switch", None) is _C.guards.SAVED_TENSORS:
        raise refusal(
            "a program cannot change the hooks on saved tensors. Enter this guard outside"
        )
    if getattr(manager, "_switch", None) is _C.guards.RECEIVER:
        raise refusal("a program cannot change who gets what it emits. Enter this guard outside")
    manager._take_back()  # As entering it would.
    field = _MODES_BY_SWITCH.get(getattr(manager, "_switch", None))
    return None if field is None else OpenGuard({field: getattr(Modes.now(), field)})


def entered() -> contextlib.AbstractContextManager[None]:
    """Follows each `managed`. A guard is not wrapped, since Ctrl-C could then skip its exit."""
    tracer = conversion.tracer
    if tracer is None or tracer.next_guard is None:
        return contextlib.nullcontext()
    guard, tracer.next_guard = tracer.next_guard, None
    return _among(tracer.guards, guard)


def catching(caught: Block) -> contextlib.AbstractContextManager[None]:
    """Around the body of a try statement, whose handlers cannot run once the trace is over."""
    handlers = [] if conversion.tracer is None else conversion.tracer.handlers
    return _among(handlers, Handler(caught, current_location()))


def _cleanup(
    run: Callable[[Exception], object] | None, code: object
) -> contextlib.AbstractContextManager[None]:
    if (tracer := conversion.tracer) is None:
        return contextlib.nullcontext()
    frames = (frame for frame, _ in walk_stack(sys._getframe()))
    generators = {id(frame) for frame in frames if frame.f_code.co_flags & inspect.CO_GENERATOR}
    around = list(tracer.handlers), list(tracer.guards)
    cleanup = Cleanup(run, current_location(), *around, generators, code)
    return _among(tracer.cleanups, cleanup)


def cleaning_up(clause: Block | None = None) -> contextlib.AbstractContextManager[None]:
    """Around the code that a finally clause follows. One that jumps or yields is not given."""
    return _cleanup(None if clause is None else lambda _: clause() is not None, clause)


def _remember_if_ours(error: BaseException | None) -> None:
    """Clean-up code must run, and may swallow `error`. The trace is refused all the same."""
    with contextlib.suppress(ConversionError):
        raise_if_ours(error)


@contextlib.contextmanager
def _among(entries: list[Any], entry: object) -> Iterator[None]:
    entries.append(entry)
    try:
        yield
    except Exception as error:
        _remember_if_ours(error)
        raise
    finally:
        entries.remove(entry)  # In a generator, it need not be the last.


@contextlib.contextmanager
def _locking(lock: Any) -> Iterator[object]:
    """A run that raises releases its locks by itself, so this is no cleanup."""
    entered, key = call(lock.acquire), object()
    current().open_locks[key] = functools.partial(release_for_generator, lock)
    try:
        yield entered
    finally:
        # A generator may outlast its path or its trace, which has put the lock back by then.
        if conversion.tracer is not None and conversion.tracer.open_locks.pop(key, None):
            call(lock.release)


@contextlib.contextmanager
def _suppressing(manager: Any) -> Iterator[None]:
    with manager, catching(lambda: manager._exceptions):
        yield
