"""What a trace leaves for later calls: a program, and the Python work around each run."""

from __future__ import annotations

import traceback

from oarlock.jit._errors import ConversionError, quote, without_tracer_frames
from oarlock.jit._ir import compile_program
from oarlock.jit._switch import is_checking
from oarlock.jit._tracing.capture import Raised, definition_of, trace_call, tracing
from oarlock.jit._tracing.language.protocols import is_symbolic
from oarlock.jit._tracing.program.rebuild import Materials, Plan
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.symbolic import Text


def _parts_of(error: Exception) -> object:
    """What only the program can fill in of an exception, if anything."""
    parts = error.args, vars(error)
    return parts if is_symbolic(parts) or Text in map(type, error.args) else None


class TracedCall:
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
        self.block = tracer.main if is_checking() else None  # For the check to find a line.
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
