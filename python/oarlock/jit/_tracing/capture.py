"""Traces one call from start to finish, and leaves everything as it found it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from oarlock import _C
from oarlock.jit._errors import raise_if_ours, refusal
from oarlock.jit._ir import Location
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.hooks import Hooks
from oarlock.jit._tracing.language import operators
from oarlock.jit._tracing.native.scan import scan_operators
from oarlock.jit._tracing.paths.branches import AlwaysRaises, as_in_eager
from oarlock.jit._tracing.program.tracer import Modes, Tracer

T = TypeVar("T")


class _CopyNoticed(BaseException):
    """The trace let a copy stand for a list or a dict, and the difference turned out to matter."""


def with_tracer(attempt: Callable[[Tracer], T], *, embeds_state: bool = False) -> T:
    """`attempt(tracer)`, which traces inside `tracing`. It may have to be made twice."""

    def new_tracer(may_copy: bool) -> Tracer:
        tracer: Tracer = Tracer(
            operators,
            lambda value: scan_operators(tracer, value),
            embeds_state=embeds_state,
            may_copy=may_copy,
        )
        return tracer

    with contextlib.suppress(_CopyNoticed):
        return attempt(new_tracer(may_copy=True))
    return attempt(new_tracer(may_copy=False))


@contextlib.contextmanager
def tracing(tracer: Tracer) -> Iterator[None]:
    """Send this thread's ops to `tracer`. Afterwards, undo every change to Python objects."""
    outer, conversion.tracer = conversion.tracer, tracer
    outer_hooks = _C.tracing.set_tracer(Hooks(tracer))
    try:
        yield
    except Exception as error:
        if not tracer.heap.copy_was_noticed and tracer.refusal in (None, error):
            raise
    finally:
        _C.tracing.set_tracer(outer_hooks)
        conversion.tracer = outer
        tracer.heap.outside.roll_back()
        tracer.modes.restore()
    if tracer.heap.copy_was_noticed:
        raise _CopyNoticed
    if tracer.refusal is not None:
        raise tracer.refusal


def definition_of(function: Any) -> Location | None:
    """Where to point for a fault that belongs to no one line of `function`."""
    for name in ("forward", "__wrapped__", "func", "__func__", "__wrapped__"):
        function = getattr(function, name, function)
    code = getattr(function, "__code__", None)
    return code and Location(code.co_filename, code.co_firstlineno, code.co_name)


class Raised(NamedTuple):
    """The result of a call that raises, unless the program raises something else first."""

    error: Exception


def trace_call(
    tracer: Tracer,
    function: object,
    args: tuple[object, ...],
    kwargs: dict[str, object],
    names: list[str],
) -> object:
    """Trace the call, inside `tracing`, and return its traced result."""
    tracer.reads.arguments(args, kwargs, names)
    tracer.reads.root(function)
    try:
        result = operators.call(function, *args, **kwargs)
    except AlwaysRaises:
        result = None
    except Exception as error:
        raise_if_ours(error)
        result = Raised(as_in_eager(error))
    if Modes.now() != tracer.modes and type(result) is not Raised:
        raise refusal(
            "this function leaves the gradient mode or the default device changed. Use no_grad, "
            "enable_grad or device_guard in a with statement",
            definition_of(function),
        )
    for check in tracer.final_checks:
        check()
    tracer.heap.check_frozen()
    tracer.reads.settle_assignments()
    return result
