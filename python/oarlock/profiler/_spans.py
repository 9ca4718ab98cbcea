"""What a recording holds: the spans of ops, of steps, and of the user's own events."""

import contextlib
import enum
import os
import threading
import time
from dataclasses import dataclass
from typing import Self

from oarlock import _C
from oarlock._functions.op_names import shown_name

__pure__ = ["RecordEvent"]


class TracerEventType(enum.Enum):
    """The category under which the trace shows a `RecordEvent`."""

    Dataloader = 1
    ProfileStep = 2
    Forward = 9
    Backward = 10
    Optimization = 11
    PythonOp = 13
    PythonUserDefined = 14


@dataclass(slots=True)
class Span:
    name: str
    category: str
    thread: int
    start: int  # In nanoseconds, by time.perf_counter_ns.
    end: int
    input_shapes: list[list[int]] | None = None
    new_bytes: int | None = None

    @property
    def duration(self) -> int:
        return self.end - self.start


OP_CATEGORIES = {
    _C.observers.Phase.EAGER: "eager",
    _C.observers.Phase.PROGRAM: "converted",
    _C.observers.Phase.BACKWARD: "backward",
}

_events: list[Span] | None = None  # None unless a profiler is recording.


def start_recording(waits_for_devices: bool) -> None:
    global _events
    _C.observers.start_recording(waits_for_devices)
    _events = []


def stop_recording(with_shapes: bool, with_memory: bool) -> list[Span]:
    """In order of start, with a span before those inside it."""
    global _events
    spans, _events = _events or [], None
    spans += (
        Span(
            shown_name(op.name) + "_grad" * (op.phase is _C.observers.Phase.BACKWARD),
            OP_CATEGORIES[op.phase],
            op.thread,
            op.start,
            op.end,
            op.input_shapes if with_shapes else None,
            op.new_bytes if with_memory else None,
        )
        for op in _C.observers.stop_recording()
    )
    return sorted(spans, key=lambda span: (span.start, -span.end))


def _forget_recording() -> None:
    """Nothing would read, or ever end, the recording of a loader's worker."""
    global _events
    _events = None
    _C.observers.stop_recording()


os.register_at_fork(after_in_child=_forget_recording)


class RecordEvent(contextlib.ContextDecorator):
    """Names a stretch of your code, as a `with` block, a decorator, or `begin` and `end`.

    Inside a converted function it records nothing, since a program has only the ops.
    """

    def __init__(
        self, name: str, event_type: TracerEventType = TracerEventType.PythonUserDefined
    ) -> None:
        self.name, self.event_type = str(name), TracerEventType(event_type)
        self._start: int | None = None

    def begin(self) -> None:
        if _events is not None and _C.tracing.get_tracer() is None:
            self._start = time.perf_counter_ns()

    def end(self) -> None:
        if self._start is None:
            return
        start, end, self._start = self._start, time.perf_counter_ns(), None
        if _events is not None:
            thread = threading.get_native_id()
            _events.append(Span(self.name, self.event_type.name, thread, start, end))

    def __enter__(self) -> Self:
        self.begin()
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def _recreate_cm(self) -> Self:
        """Each call of a decorated function has its own, so that calls may nest and overlap."""
        return type(self)(self.name, self.event_type)
