"""Watches a call of library code, for evidence that it is not as pure as it was taken to be."""

from __future__ import annotations

import contextlib
import gc
import random
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

from oarlock.jit._errors import ConversionError, eagerly, is_user_module, refusal
from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._tracing.native import policy
from oarlock.jit._tracing.native.scan import Scan
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import MISSING

# The tracer's own code, and code whose reads of clocks and files do not reach a result.
_UNWATCHED = ("oarlock.jit.", "importlib.", "warnings", "_py_warnings", "threading", "logging")


def watched(tracer: Tracer, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a function of a library.

    The user's functions that it runs are scanned as they start. If it draws a random number or
    reads a clock or a file, it is refused before it does.
    """
    return _call(_Watch(tracer, [function, *args, *kwargs.values()]), function, args, kwargs)


def with_finalizers_watched(
    tracer: Tracer, function: Callable[..., Any], args: Any, kwargs: Any, *, trusting: bool
) -> Any:
    """Call a function that has been scanned. Whether it runs a `__del__` shows only now."""
    if not tracer.scanned_finalizers:
        return eagerly(function, *args, **kwargs)
    return _call(_FinalizerWatch(tracer, trusting=trusting), function, args, kwargs)


def _call(watch: _FinalizerWatch, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    outer = sys.getprofile()
    try:
        # Around any others, which are no part of the call either.
        gc.callbacks[:] = [watch.note_start, *gc.callbacks, watch.note_stop]
        sys.setprofile(watch.note)
        return eagerly(function, *args, **kwargs)
    finally:
        sys.setprofile(outer if callable(outer) else None)
        gc.callbacks[:] = [f for f in gc.callbacks if getattr(f, "__self__", None) is not watch]
        if outer is not None and not callable(outer):
            outer.enable()  # It is cProfile, which only it can install.


class _FinalizerWatch:
    def __init__(self, tracer: Tracer, *, trusting: bool = False) -> None:
        self._tracer, self._trusting = tracer, trusting
        self._is_collecting = False  # Finalizers run wherever the collector happens to start.

    def note_start(self, phase: str, _: object) -> None:
        self._is_collecting |= phase == "start"

    def note_stop(self, phase: str, _: object) -> None:
        self._is_collecting &= phase != "stop"

    def note(self, frame: FrameType, event: str, callee: Any) -> None:
        finalizer = self._tracer.scanned_finalizers.get(frame.f_code)
        if finalizer is not None and event == "call" and not self._is_collecting:
            self._tracer.reads.root(finalizer)
            with contextlib.suppress(ConversionError):  # The tracer remembers it.
                Scan(self._tracer, trusting=self._trusting).add(
                    [finalizer, *frame.f_locals.values()]
                )


class _Watch(_FinalizerWatch):
    def __init__(self, tracer: Tracer, given: list[object]) -> None:
        super().__init__(tracer)
        self._given = given
        self._unwatched: FrameType | None = None  # Events are ignored until this frame returns.
        self._seeded: list[object] = []  # The generators that this call has given a seed.

    def note(self, frame: FrameType, event: str, callee: Any) -> None:
        if self._unwatched is not None:
            if event == "return" and frame is self._unwatched:
                self._unwatched = None
        elif self._is_collecting or frame.f_code is eagerly.__code__:
            return
        elif event == "call":
            self._starts(frame)
        elif event == "c_call" and policy.reads_the_world(callee):
            owner = getattr(callee, "__self__", None)
            if not any(owner is generator for generator in self._seeded):
                raise policy.refuse_call(callee)

    def _starts(self, frame: FrameType) -> None:
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        if is_rewritten_code(code) or code.co_name == "__del__":
            super().note(frame, "call", None)
            self._unwatched = frame
        elif module.startswith(_UNWATCHED) and not is_user_module(module):
            self._unwatched = frame
        elif is_user_module(module):
            if code not in self._tracer.scanned_code:
                self._follow(frame)
        elif code is random.Random.seed.__code__ and frame.f_locals["a"] is not None:
            self._seeded.append(frame.f_locals["self"])
        elif module.startswith("numpy") and policy.names_a_generator(code, module):
            # Its generators are written in Cython, whose calls are not reported.
            raise policy.refuse_name(f"{module}.{code.co_name}", policy.DRAW_WITH_OPS)

    def _follow(self, frame: FrameType) -> None:
        tracer, values = self._tracer, list(frame.f_locals.values())
        if any(value is frame.f_back for value in values):  # It handles a signal.
            self._unwatched = frame
            return
        functions = [each for each in gc.get_referrers(frame.f_code) if _runs_in(each, frame)]
        for function in functions:
            tracer.reads.root(function)
        scan = Scan(tracer)
        scan.add([*functions, *self._given])
        known = {id(value) for value, _ in tracer.heap.walk(self._given)}
        for value in values:
            is_known = id(value) in known or tracer.heap.is_outside(value)
            if objects.is_user_class(type(value)) and not (is_known or objects.is_constant(value)):
                raise refusal(
                    f"library code calls {frame.f_code.co_qualname} with a {type(value).__name__} "
                    "that conversion cannot follow. Call it directly, or outside the function"
                )
        scan.add(values)


def _runs_in(function: Any, frame: FrameType) -> bool:
    """Whether `frame`, which has just started, may be a call of `function`."""
    if type(function) is not FunctionType or function.__code__ is not frame.f_code:
        return False
    cells = zip(frame.f_code.co_freevars, function.__closure__ or (), strict=True)
    return all(
        objects.cell_value(cell) is frame.f_locals.get(name, MISSING) for name, cell in cells
    )
