"""The programs of one converted function, and the choice among them at each call."""

from __future__ import annotations

import collections
import functools
import gc
import inspect
import os
import threading
import warnings
import weakref
from collections.abc import Callable
from typing import Any

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock.jit._check.both_ways import LookUp, check_call
from oarlock.jit._errors import (
    ConversionError,
    ConversionWarning,
    FinalizerError,
    RunsEagerlyError,
    as_refusal,
    for_the_user,
    quote,
)
from oarlock.jit._input_spec import InputSpec, map_leaves, match
from oarlock.jit._switch import conversion, is_checking, is_enabled
from oarlock.jit._tracing import capture
from oarlock.jit._tracing.language.calls import call_wrapped
from oarlock.jit._tracing.outside.checks import Checks, pack
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.traced_call import TracedCall
from oarlock.jit._tracing.values import objects

CAPACITY = 64

Args = tuple[Any, ...]
Kwargs = dict[str, Any]

_run_checks = _C.jit.run_checks


class Entry:
    """A trace and its assumptions. Without a trace, calls that fit run eagerly."""

    def __init__(
        self, checks: Checks, trace: TracedCall | None, example: list[object] | None
    ) -> None:
        self.checks = checks
        self.packed = pack(checks.steps, () if trace is None else trace.wanted)
        self.trace = trace
        self.example = example  # An input_spec for the call that was traced.
        # Whether the call may drop an outside object that has a `__del__`.
        self.drops_finalized = trace is not None and trace.drops_finalized


def parameter_names(function: Callable[..., object]) -> list[str]:
    """The names that positional arguments take."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


class Cache:
    def __init__(
        self, function: Callable[..., Any], input_spec: list[object] | None, full_graph: bool
    ) -> None:
        self.function = function
        self.input_spec = input_spec
        self.full_graph = full_graph
        self.entries: tuple[Entry, ...] = ()  # The last used comes first. Replaced, never changed.
        self.trace_count = 0
        self.reasons: collections.deque[str] = collections.deque(maxlen=CAPACITY)
        self._has_fallen_back = False
        self._make_locks()
        _caches.add(self)

    def _make_locks(self) -> None:
        self._trace_lock = threading.RLock()
        self._order_lock = threading.RLock()  # Apart, so that a warm call never waits for a trace.

    def call(self, args: Args, kwargs: Kwargs, bound: int) -> Any:
        """`bound` is how many of `args` come from binding, and so have no entry in input_spec."""
        if conversion.tracer is not None:
            return call_wrapped(conversion.tracer, self.function, *args, **kwargs)
        if not is_enabled():
            return self.function(*args, **kwargs)
        entries = self.entries
        for entry in entries:
            found = _run_checks(entry.packed, args, kwargs)
            if type(found) is tuple:
                if entry is not entries[0]:
                    self._put_first(entry)
                break
        else:
            try:
                entry, found = self._find_or_trace(args, kwargs, bound)
            except ConversionError as error:
                for_the_user(error)
                raise
        trace = entry.trace
        if trace is None:
            return self.function(*args, **kwargs)
        if is_checking():
            check_call(
                self.function, args, kwargs, trace, found, self._look_up(args, kwargs, bound)
            )
        if trace.is_plain:
            return trace.program(*found)[0]
        return trace.call(self.function, args, kwargs, found)

    def _look_up(self, args: Args, kwargs: Kwargs, bound: int) -> LookUp:
        def look_up() -> tuple[TracedCall | None, Args]:
            entry, found = self._find_or_trace(args, kwargs, bound)
            return entry.trace, found

        return look_up

    def _put_first(self, entry: Entry) -> None:
        with self._order_lock:
            self.entries = (entry, *(e for e in self.entries if e is not entry))[:CAPACITY]

    def _find_or_trace(self, args: Args, kwargs: Kwargs, bound: int) -> tuple[Entry, Args]:
        with self._trace_lock:
            reason = "it was the first call"
            for entry in reversed(self.entries):  # Another thread may have traced it meanwhile.
                found = _run_checks(entry.packed, args, kwargs)
                if not isinstance(found, int):
                    return entry, found
                if entry is self.entries[0]:
                    reason = entry.checks.explain(found, args, kwargs)
            entry = capture.with_tracer(lambda tracer: self._trace(tracer, args, kwargs, bound))
            if entry.drops_finalized:
                gc.collect()  # What is left of the tracer would keep that object alive.
            found = _run_checks(entry.packed, args, kwargs)
            if isinstance(found, int):
                error = self._refusal(
                    f"{entry.checks.explain(found, args, kwargs)}, though only conversion ran in "
                    "between. Read it outside the converted function, and pass it in"
                )
                return self._fall_back(error, Checks()), ()
            if entry.trace is not None and entry.trace.error is not None:
                return entry, found  # It is run once, for what it does before it raises.
            self._put_first(entry)
            self.trace_count += 1
            self.reasons.append(reason)
            if self.trace_count == CAPACITY + 1:
                self._warn(
                    f"has been traced {self.trace_count} times, last because {reason}. Pass values "
                    "that keep changing as tensors, and give sizes that do None in an input_spec"
                )
            return entry, found

    def _trace(self, tracer: Tracer, args: Args, kwargs: Kwargs, bound: int) -> Entry:
        names = parameter_names(self.function)
        given_to = functools.partial(self._apply_spec, names=names, bound=bound)
        traced_args, traced_kwargs = given_to(tracer, args, kwargs)
        try:
            trace = TracedCall(tracer, self.function, traced_args, traced_kwargs, names, given_to)
        except MemoryError:
            raise
        except Exception as error:  # The function's own errors are part of the trace.
            refused = as_refusal(error, capture.definition_of(self.function))
            return self._fall_back(refused, tracer.reads.checks)
        if trace.error is not None and not self.full_graph:
            return Entry(tracer.reads.checks, None, None)  # Let the eager call raise it.
        if tracer.has_handlers and not self.full_graph:
            problem = "it has tensor code in a try statement, and a program cannot catch errors"
            return self._fall_back(self._refusal(problem), tracer.reads.checks)
        return Entry(tracer.reads.checks, trace, _example(args[bound:], kwargs, names[bound:]))

    def _apply_spec(
        self, tracer: Tracer, args: Args, kwargs: Kwargs, names: list[str], bound: int
    ) -> tuple[Args, Kwargs]:
        placeholders: dict[int, Tensor] = {}

        def stand_in(spec: InputSpec, tensor: Tensor) -> Tensor:
            if None in spec.shape and id(tensor) not in placeholders:
                placeholder = _C.tracing.placeholder(spec.shape, spec.dtype, tensor.place)
                placeholder = _of_the_class_of(tensor, placeholder)
                placeholders[id(tensor)] = placeholder
                tracer.reads.stands_for[id(placeholder)] = tensor
            return placeholders.get(id(tensor), tensor)

        positional, keywords = list(args), dict(kwargs)
        for index, spec in enumerate(self.input_spec or (), bound):
            name = names[index] if index < len(names) else f"argument {index - bound}"
            if index < len(args):
                positional[index] = match(spec, args[index], name, stand_in)
            elif name in kwargs:
                keywords[name] = match(spec, kwargs[name], name, stand_in)
            elif index >= len(names):
                raise ValueError(f"input_spec has more entries than {self._name} has arguments")
        return tuple(positional), keywords

    def _fall_back(self, error: ConversionError, checks: Checks) -> Entry:
        if self.full_graph and not isinstance(error, RunsEagerlyError):
            raise error
        if not self._has_fallen_back:
            self._has_fallen_back = True
            self._warn(f"runs eagerly, because {error}")
        entry = Entry(checks, None, None)
        entry.drops_finalized = type(error) is FinalizerError
        return entry

    def _refusal(self, problem: str) -> ConversionError:
        location = capture.definition_of(self.function)
        return ConversionError(problem if location is None else f"{problem}\n{quote(location)}")

    @property
    def _name(self) -> str:
        return getattr(self.function, "__qualname__", type(self.function).__name__)

    def _warn(self, text: str) -> None:
        location = capture.definition_of(self.function)
        file, line = ("<unknown>", 0) if location is None else (location.file, location.line)
        warnings.warn_explicit(f"{self._name} {text}", ConversionWarning, file, line)


_caches: weakref.WeakSet[Cache] = weakref.WeakSet()


def _free_locks() -> None:
    """The threads that held them do not exist in a forked child."""
    for cache in _caches:
        cache._make_locks()


os.register_at_fork(after_in_child=_free_locks)


def _of_the_class_of(tensor: Tensor, placeholder: Tensor) -> Tensor:
    twin = Tensor.__new__(type(tensor))
    Tensor.__init__(twin, placeholder)
    vars(twin).update(vars(tensor))
    return twin


def _example(args: Args, kwargs: Kwargs, names: list[str]) -> list[object] | None:
    """None if the call cannot be described as tensors and constants, by position."""
    following = names[len(args) : len(args) + len(kwargs)]
    others = []

    def describe(leaf: object) -> object:
        if isinstance(leaf, Tensor):
            return InputSpec.from_tensor(leaf)
        if not objects.is_constant(leaf):
            others.append(leaf)
        return leaf

    if set(following) != kwargs.keys():
        return None
    try:
        example: list[object] = map_leaves(describe, [*args, *map(kwargs.get, following)])
    except (RecursionError, TypeError):
        return None
    return None if others else example
