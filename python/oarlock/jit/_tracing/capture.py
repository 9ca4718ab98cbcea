"""Traces one call from start to finish, and leaves everything as it found it."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from oarlock import _C
from oarlock._functions import flags
from oarlock.jit._errors import FinalizerError, raise_if_ours, refusal
from oarlock.jit._ir import Location
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.frames import stop_watching, with_frames_watched
from oarlock.jit._tracing.hooks import Hooks
from oarlock.jit._tracing.language import caches, dropping, finalizers, generators, operators
from oarlock.jit._tracing.language.mortals import Mortals
from oarlock.jit._tracing.native.scan import scan_operators
from oarlock.jit._tracing.outside.heap import Shortcuts
from oarlock.jit._tracing.paths.raising import AlwaysRaises, as_in_eager
from oarlock.jit._tracing.program.tracer import Modes, Tracer
from oarlock.jit._tracing.program.unused import keep_what_may_raise

T = TypeVar("T")


_running: dict[Tracer, int] = {}  # Each with its thread.


class _Void(BaseException):
    """The trace took a shortcut that turned out to matter."""

    def __init__(self, shortcuts: Shortcuts) -> None:
        self.shortcuts = shortcuts  # Those that are left.


class _Outer(NamedTuple):
    """What the thread had before a trace."""

    tracer: Tracer | None
    hooks: Any
    trace_function: Any


def with_tracer(
    attempt: Callable[[Tracer], T],
    *,
    embeds_state: bool = False,
    shortcuts: Shortcuts | None = None,
) -> T:
    """`attempt(tracer)`, which calls `trace`. It may have to be made again."""

    def new_tracer(shortcuts: Shortcuts) -> Tracer:
        tracer: Tracer = Tracer(
            operators,
            lambda value: scan_operators(tracer, value),
            embeds_state=embeds_state,
            shortcuts=shortcuts,
        )
        tracer.mortals = None if shortcuts.moments else Mortals(tracer)
        return tracer

    shortcuts = shortcuts or Shortcuts()
    while True:
        try:
            return attempt(new_tracer(shortcuts))
        except _Void as void:
            shortcuts = void.shortcuts


def trace(tracer: Tracer, work: Callable[[], object]) -> None:
    """Send this thread's ops to `tracer` for `work`. Then undo every change to Python objects."""
    outer = _Outer(conversion.tracer, _C.tracing.get_tracer(), sys.gettrace())
    try:
        _running[tracer], conversion.tracer = threading.get_ident(), tracer
        _C.tracing.set_tracer(Hooks(tracer))
        try:
            try:
                with_frames_watched(tracer, work)
            finally:
                generators.close_dropped(tracer)
        except Exception as error:
            _check_shortcuts(tracer, has_failed=True)
            if tracer.refusal in (None, error):
                raise
        else:
            _check_shortcuts(tracer, has_failed=tracer.refusal is not None)
    finally:
        # Ctrl-C may come at any point of this, and each step can be taken twice.
        try:
            _leave(tracer, outer)
        except BaseException:
            _leave(tracer, outer)
            raise
    if tracer.refusal is not None:
        raise tracer.refusal
    keep_what_may_raise(tracer.main, safe=tracer.safe_nodes, effects=tracer.effect_nodes)


def _check_shortcuts(tracer: Tracer, *, has_failed: bool) -> None:
    heap, taken = tracer.heap, tracer.shortcuts
    heap.journal.close()
    left = Shortcuts(
        copies=taken.copies and not heap.copy_was_noticed,
        announcements=taken.announcements and not heap.journal.missed_a_change,
        joins=taken.joins and not heap.sharing_was_noticed,
        strings=taken.strings and not (tracer.joins_strings_later and has_failed),
        caches=taken.caches,
        finalizers=taken.finalizers and not tracer.met_a_finalizer,
        moments=taken.moments and not (tracer.lifetimes and type(tracer.refusal) is FinalizerError),
        keys=taken.keys and not tracer.keys_may_meet_unseen,
        updates=taken.updates and not (tracer.updates_by_a_choice and has_failed),
        orders=taken.orders and not heap.orders.matter,
        except_by_identity=taken.except_by_identity | heap.identities_asked,
    )
    if left != taken:
        raise _Void(left)


def _leave(tracer: Tracer, outer: _Outer) -> None:
    stop_watching(tracer, outer.trace_function)
    _C.tracing.set_tracer(outer.hooks)
    conversion.tracer = outer.tracer
    tracer.heap.outside.restore()
    tracer.reads.decimals.restore()
    caches.drop_stand_ins(tracer)
    if tracer.finalized is not None:
        tracer.finalized.disarm()
    tracer.modes.restore()
    _running.pop(tracer, None)


def _abandon_other_threads() -> None:
    """Only the thread that forked lives on in the child, so no other's trace will end there."""
    for tracer, thread in reversed(list(_running.items())):
        if thread != threading.get_ident():
            tracer.heap.outside.restore()
            del _running[tracer]


os.register_at_fork(after_in_child=_abandon_other_threads)


def definition_of(function: Any) -> Location | None:
    """Where to point for a fault that belongs to no one line of `function`."""
    for name in ("forward", "__wrapped__", "func", "__func__", "__wrapped__"):
        function = getattr(function, name, function)
    code = getattr(function, "__code__", None)
    return code and Location(code.co_filename, code.co_firstlineno, code.co_name)


class Raised(NamedTuple):
    """The result of a call that raises, unless the program raises something else first."""

    error: Exception
    modes: Modes  # As it leaves them.


def trace_call(
    tracer: Tracer,
    function: object,
    args: tuple[object, ...],
    kwargs: dict[str, object],
    names: list[str],
) -> object:
    """Trace the call, inside `trace`, and return its traced result."""
    tracer.reads.arguments(args, kwargs, names)
    tracer.reads.root(function)
    tracer.looks_for_nan = bool(tracer.reads.variable(flags._values, flags.CHECK))  # type: ignore[arg-type]
    try:
        result = operators.call_for_returning(function, *args, **kwargs)
    except AlwaysRaises:
        result = None
    except Exception as error:
        raise_if_ours(error)
        result = Raised(as_in_eager(error), Modes.now())
    if tracer.mortals is not None:
        tracer.mortals.end_call(None if type(result) is Raised else result)
    if Modes.now() != tracer.modes and type(result) is not Raised:
        raise refusal(
            "this function leaves the gradient mode or the default device changed. Use no_grad, "
            "enable_grad or device_guard in a with statement",
            definition_of(function),
        )
    if (problem := tracer.heap.outside.put_back_unseen()) is not None:
        raise refusal(problem, definition_of(function))
    tracer.notice_decimal_flags()
    if caches.refill(tracer):
        raise _Void(tracer.shortcuts._replace(caches=False))
    finalizers.check(
        tracer, function, *((None, result.error) if type(result) is Raised else (result, None))
    )
    for check in tracer.final_checks:
        check()
    tracer.heap.check_frozen()
    tracer.reads.settle_assignments()
    tracer.reads.variables.settle()
    dropping.check(tracer, definition_of(function))
    return result
