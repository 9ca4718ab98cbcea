"""What a trace leaves for later calls: a program, and the Python work around each run."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from oarlock import _C
from oarlock.jit._errors import ConversionError, without_tracer_frames
from oarlock.jit._ir import Block, compile_program
from oarlock.jit._switch import is_checking
from oarlock.jit._tracing.capture import Raised, definition_of, trace, trace_call, with_tracer
from oarlock.jit._tracing.hooks import Hooks
from oarlock.jit._tracing.language.protocols import is_symbolic
from oarlock.jit._tracing.outside.checks import pack
from oarlock.jit._tracing.paths.raising import ends_as_it_began
from oarlock.jit._tracing.program.callbacks import Args, Assumptions, Call, Kwargs, judge_each_round
from oarlock.jit._tracing.program.changes import Change, Progress, Reordering, plan_changes
from oarlock.jit._tracing.program.locks import Locks, OutdatedError
from oarlock.jit._tracing.program.rebuild import Builder, Materials, Plan
from oarlock.jit._tracing.program.sites import Failures, Site
from oarlock.jit._tracing.program.tracer import Modes, Tracer
from oarlock.jit._tracing.retracing import Retracing
from oarlock.jit._tracing.values.symbolic import Text


def _parts_of(error: Exception) -> object:
    """What only the program can fill in of an exception, if anything."""
    parts = error.args, vars(error)
    return parts if is_symbolic(parts) or Text in map(type, error.args) else None


class _Outcome(NamedTuple):
    """What a trace has found a call to do."""

    main: Block
    error: Exception | None
    modes: Modes  # As it leaves them.
    result: Builder
    changes: list[Change]
    reordering: Reordering | None
    only_returns: bool  # Whether the program's only result is all.


def _trace(
    tracer: Tracer, function: object, args: Args, kwargs: Kwargs, names: list[str]
) -> _Outcome:
    plan, outcomes = Plan(tracer, definition_of(function)), []

    def work() -> None:
        result = trace_call(tracer, function, args, kwargs, names)
        error, modes = result if type(result) is Raised else (None, tracer.modes)
        build = plan.builder(result if error is None else _parts_of(error))
        changes = plan_changes(plan)
        reordering = Reordering(plan) if tracer.heap.orders.log else None
        tracer.main.results = plan.operands
        lasting = {id(held.holder) for held in plan.made.values()}
        for note_later_uses in tracer.handed_over:
            note_later_uses(lasting)
        only_returns = plan.is_result(result) and not (changes or reordering)
        outcomes.append(
            _Outcome(tracer.main, error, modes, build, changes, reordering, only_returns)
        )

    trace(tracer, work)
    return outcomes[0]


class TracedCall:
    """A program, and how to make of its results what the eager call would have."""

    def __init__(
        self,
        tracer: Tracer,
        function: object,
        args: tuple[object, ...],
        kwargs: dict[str, object],
        names: list[str],
        given_to: Callable[[Tracer, Args, Kwargs], tuple[Args, Kwargs]],
    ) -> None:
        """`given_to` makes of a call's arguments those that a tracer takes."""
        self._names, self._given_to, self._checks = names, given_to, tracer.reads.checks
        outcome = _trace(tracer, function, args, kwargs, names)
        self.error, self._modes = outcome.error, outcome.modes
        self._result, self._changes = outcome.result, outcome.changes
        self._reordering, self.drops_finalized = outcome.reordering, tracer.drops_finalized
        self._only_returns = outcome.only_returns
        self._is_result = self._only_returns and not tracer.call_symbol
        self.wanted = (*tracer.input_steps, *tracer.outside_steps)
        self._assumptions = None
        if tracer.call_symbol is not None:

            def again(other: Tracer, args: Args, kwargs: Kwargs) -> _Outcome:
                return _trace(other, function, *given_to(other, args, kwargs), names)

            tracer.main.params.append(tracer.call_symbol)
            judge = Retracing.of(tracer, again)
            if judge is not None:
                judge_each_round(tracer)
            self._assumptions = Assumptions(tracer.reads.uses, self.wanted, judge)
        self.program = compile_program(tracer.main, tracer.input_models)
        self.block = tracer.main if is_checking() else None  # For the check to find a line.
        self._failures = Failures(tracer.heap.journal.changed_since, tracer.acted_since)
        self._inputs = len(tracer.input_steps)
        # Whether the program's only result, or its error, is all that there is to the call.
        self.is_plain = self._is_result and not (
            tracer.has_handlers or tracer.has_cleanups or self._failures.changed_since
        )

    def call(self, function: Callable[..., object], args: Args, kwargs: Kwargs, found: Args) -> Any:
        """Do what calling `function` would. `found` has the value of each `wanted` step."""
        try:
            return self.program(*found)[0] if self._is_result else self._run(args, kwargs, found)
        except OutdatedError:
            pass
        except Exception as error:
            misses_nothing = functools.partial(self._misses_nothing, error, function, args, kwargs)
            if not self._failures.needs_eager_call(error, misses_nothing):
                raise
        return function(*args, **kwargs)

    def _misses_nothing(
        self, error: Exception, function: object, args: Args, kwargs: Kwargs, site: Site
    ) -> bool:
        """Whether eager code would only raise. To ask at every node would slow each conversion."""
        answers = []

        def attempt(tracer: Tracer) -> None:
            def ask(met: Site) -> None:
                if (met.tick, met.line) == (site.tick, site.line):
                    outer = _C.tracing.get_tracer()  # There is none while an op is recorded.
                    _C.tracing.set_tracer(Hooks(tracer))
                    answers.append(ends_as_it_began(tracer, error))
                    _C.tracing.set_tracer(outer)

            answers.clear()
            tracer.on_site, given = ask, self._given_to(tracer, args, kwargs)
            trace(tracer, lambda: trace_call(tracer, function, *given, self._names))

        # While the checks hold, a second trace takes the same steps as the first.
        if not isinstance(_C.jit.run_checks(pack(self._checks.steps, ()), args, kwargs), int):
            with contextlib.suppress(ConversionError):
                with_tracer(attempt)
        return answers == [True]

    def _run(self, args: Args, kwargs: Kwargs, found: Args) -> object:
        inputs, outside = found[: self._inputs], found[self._inputs :]
        if self._assumptions is None:
            return self._finish(Materials(self.program(*inputs), outside), None, None)
        call, progress = Call(self._assumptions, args, kwargs, found, outside), None
        try:
            results = self.program(*inputs, call)
            if call.has_called_back:
                results, progress = call.with_known_tensors(results), call.progress
            if self._only_returns:
                return results[0]
            return self._finish(Materials(results, outside), progress, call.held_locks)
        finally:
            if call.held_locks is not None:
                try:
                    call.held_locks.put_back()
                except BaseException:  # Ctrl-C may come at any point of it.
                    call.held_locks.put_back()
                    raise

    def _finish(
        self, materials: Materials, progress: Progress | None, locks: Locks | None
    ) -> object:
        result = self._result(materials)
        # A finalizer must see all the changes, and may need a lock, so what they drop is held.
        held = (self.drops_finalized or locks) and [c.replaced(materials) for c in self._changes]
        for change in self._changes:
            change.apply(materials, progress)
        if self._reordering is not None:
            self._reordering.apply(materials)
        if locks is not None:
            locks.put_back()
        del held
        if self.error is None:
            return result
        if result is not None:
            self.error.args, self.error.__dict__ = result
        if self._modes != Modes.now():
            self._modes.assign()
        raise without_tracer_frames(self.error)
