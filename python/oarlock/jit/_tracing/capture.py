"""Traces one call from start to finish, and leaves everything as it found it."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from oarlock import _C
from oarlock.jit._errors import ConversionError, quote, refusal, without_tracer_frames
from oarlock.jit._ir import Location, compile_program
from oarlock.jit._switch import conversion
from oarlock.jit._tracing import operators
from oarlock.jit._tracing.branches import AlwaysRaises, as_in_eager
from oarlock.jit._tracing.hooks import Hooks
from oarlock.jit._tracing.protocols import is_symbolic
from oarlock.jit._tracing.rebuild import Materials, Plan, Text
from oarlock.jit._tracing.scan import scan_operators
from oarlock.jit._tracing.tracer import Modes, Tracer

T = TypeVar("T")


class _CopyNoticed(Exception):
    """The trace let a copy stand for a list or a dict, and the difference turned out to matter."""


def with_tracer(attempt: Callable[[Tracer], T], *, embeds_state: bool = False) -> T:
    """`attempt(tracer)`, which traces inside `tracing`. It may have to be made twice."""

    def new_tracer(may_copy: bool) -> Tracer:
        tracer: Tracer = Tracer(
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
        if tracer.refusal is not None or isinstance(error, ConversionError | RecursionError):
            raise
        result = Raised(as_in_eager(error))
    if Modes.now() != tracer.modes and type(result) is not Raised:
        raise refusal(
            "this function leaves the gradient mode or the default device changed. Use no_grad, "
            "enable_grad or device_guard in a with statement",
            definition_of(function),
        )
    tracer.heap.check_frozen()
    tracer.reads.settle_assignments()
    return result


def _parts_of(error: Exception) -> object:
    """What only the program can fill in of an exception, if anything."""
    parts = error.args, vars(error)
    return parts if is_symbolic(parts) or Text in map(type, error.args) else None


class Trace:
    """A program, and how to make of its results what the eager call would have."""

    def __init__(
        self,
        tracer: Tracer,
        function: object,
        args: tuple[object, ...],
        kwargs: dict[str, object],
        names: list[str],
    ) -> None:
        with tracing(tracer):
            result = trace_call(tracer, function, args, kwargs, names)
            plan = Plan(tracer, definition_of(function))
            self.error = result.error if type(result) is Raised else None
            self._result = plan.builder(result if self.error is None else _parts_of(self.error))
            outside = tracer.heap.outside
            self._changes = [
                plan.change(*outside.holders[key], after)
                for key, after in outside.changes().items()
            ]
        tracer.main.results = plan.operands
        self.program = compile_program(tracer.main)
        self.wanted = (*tracer.input_steps, *plan.outside_steps)
        self.guarded_lines = tracer.guarded_lines
        self._inputs = len(tracer.input_steps)
        # Whether the program's only result is all that there is to the call.
        self.is_plain = plan.is_result(result) and not (self._changes or self.guarded_lines)

    def run(self, found: tuple[object, ...]) -> object:
        """`found` has the value of each `wanted` step."""
        try:
            results = self.program(*found[: self._inputs])
        except Exception as error:
            self._check_not_caught(error)
            raise
        materials = Materials(results, found[self._inputs :])
        result = self._result(materials)
        for change in self._changes:
            change(materials)
        if self.error is None:
            return result
        if result is not None:
            self.error.args, self.error.__dict__ = result
        raise without_tracer_frames(self.error)

    def _check_not_caught(self, error: Exception) -> None:
        for frame, line in traceback.walk_tb(error.__traceback__):
            for caught, location in self.guarded_lines.get((frame.f_code.co_filename, line), ()):
                if isinstance(error, caught):
                    where = "" if location is None else f"\n{quote(location)}"
                    raise ConversionError(
                        f"this try statement would catch the {type(error).__name__} above, but a "
                        "program cannot catch an error that depends on a tensor's value. Test "
                        f"for the condition with an if statement instead{where}"
                    ) from error
