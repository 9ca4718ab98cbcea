"""The profiler, which records the steps that its scheduler chooses."""

import datetime
import enum
import json
import os
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, Self

from oarlock._ranges import one_of
from oarlock.profiler import _spans
from oarlock.profiler._schedule import ProfilerState, Scheduler, as_scheduler
from oarlock.profiler._spans import RecordEvent, Span, TracerEventType
from oarlock.profiler._tables import NANOSECONDS, SortedKeys, SummaryView, Tables


class ProfilerTarget(enum.Enum):
    """With CUSTOM_DEVICE, an op on an NPU is waited for, so its time includes the device's."""

    CPU = 0
    GPU = 1
    XPU = 2
    CUSTOM_DEVICE = 3


_TARGETS = {ProfilerTarget.CPU, ProfilerTarget.CUSTOM_DEVICE}
_RECORDING = (ProfilerState.RECORD, ProfilerState.RECORD_AND_RETURN)


class Profiler:
    """Times every op of every thread, forward and backward, between `start` and `stop`.

    `scheduler` chooses among the steps that `step` marks, and may be a range `(start, end)`.
    `on_trace_ready` is called as each recording ends, and by default writes a trace into
    `profiler_log`. `profile_memory` counts the bytes of each op's new results. With `timer_only`
    nothing is recorded, and only `step_info` has anything to say.
    """

    def __init__(
        self,
        *,
        targets: Iterable[ProfilerTarget] | None = None,
        scheduler: Scheduler | Sequence[int] | None = None,
        on_trace_ready: Callable[["Profiler"], object] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        timer_only: bool = False,
        emit_nvtx: bool = False,
        custom_device_types: Sequence[str] = (),
        with_flops: bool = False,
    ) -> None:
        if emit_nvtx:
            raise NotImplementedError("emit_nvtx is for NVIDIA's tools: leave it out")
        if with_flops:
            raise NotImplementedError("with_flops is not supported. Use oarlock.flops")
        for name in custom_device_types:
            one_of("custom_device_types", name, "npu")
        chosen = set(map(ProfilerTarget, targets or _TARGETS))
        for target in chosen - _TARGETS:
            warnings.warn(f"there is no {target.name} to profile", stacklevel=2)
        self._waits = ProfilerTarget.CUSTOM_DEVICE in chosen
        self._scheduler = as_scheduler(scheduler)
        self._on_trace_ready = on_trace_ready or export_chrome_tracing("profiler_log")
        self._with_shapes, self._with_memory = record_shapes, profile_memory
        self._timer_only = timer_only
        self.step_num = 0
        self.current_state = ProfilerState.CLOSED
        self._step: RecordEvent | None = None  # None unless it has been started.
        self._recorded: list[Span] = []
        self._step_start = 0.0
        self._seconds, self._steps, self._samples = 0.0, 0, 0  # Since `step_info`.

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._step is not None:
            raise RuntimeError("this profiler has been started already")
        self._begin_step()

    def step(self, num_samples: int | None = None) -> None:
        """Ends a step, which took `num_samples`, and begins the next."""
        if self._step is None:
            raise RuntimeError("start the profiler before its first step")
        self._step.end()
        self._seconds += time.perf_counter() - self._step_start
        self._steps += 1
        self._samples += num_samples or 0
        self.step_num += 1
        self._begin_step()

    def stop(self) -> None:
        if self._step is not None:
            self._step.end()
            self._step = None
            self._end_recording()

    def _begin_step(self) -> None:
        state = ProfilerState.CLOSED
        if not self._timer_only:
            state = ProfilerState(self._scheduler(self.step_num))
        if self.current_state is not ProfilerState.RECORD or state not in _RECORDING:
            self._end_recording()
            if state in _RECORDING:
                _spans.start_recording(self._waits)
        self.current_state = state
        self._step = RecordEvent(f"ProfileStep#{self.step_num}", TracerEventType.ProfileStep)
        if state in _RECORDING:
            self._step.begin()
        self._step_start = time.perf_counter()

    def _end_recording(self) -> None:
        was_recording, self.current_state = self.current_state in _RECORDING, ProfilerState.CLOSED
        if was_recording:
            self._recorded = _spans.stop_recording(self._with_shapes, self._with_memory)
            self._on_trace_ready(self)

    def step_info(self, unit: str | None = None) -> str:
        """The mean time of the steps since the last call, and their rate, in `unit` if counted."""
        seconds, steps, samples = self._seconds, self._steps, self._samples
        self._seconds, self._steps, self._samples = 0.0, 0, 0
        if not steps:
            return ""
        rate = f"{(samples or steps) / seconds:.3f} {(unit or 'samples') if samples else 'steps'}/s"
        return f" batch_cost: {seconds / steps:.5f} s ips: {rate}"

    def summary(
        self,
        sorted_by: SortedKeys = SortedKeys.CPUTotal,
        op_detail: bool = True,
        thread_sep: bool = False,
        time_unit: Literal["s", "ms", "us", "ns"] = "ms",
        views: SummaryView | Sequence[SummaryView] | None = None,
    ) -> None:
        """Prints the last recording. With `record_shapes`, `op_detail` adds rows by shapes."""
        unit = one_of("time_unit", time_unit, *NANOSECONDS)
        tables = Tables(SortedKeys(sorted_by), op_detail, bool(thread_sep), unit)
        wanted = [views] if isinstance(views, SummaryView) else views or SummaryView
        lines = tables.lines(self._recorded, map(SummaryView, wanted))
        print("\n".join(lines) if self._recorded else "No recording has ended.")

    def export(self, path: str | os.PathLike[str] = "", format: Literal["json"] = "json") -> None:
        """Writes the last recording in the format of Chrome's and Perfetto's trace viewers."""
        one_of("format", format, "json")
        if not self._recorded:
            raise RuntimeError("there is nothing to export until a recording has ended")
        origin = self._recorded[0].start
        events = [_trace_event(span, origin) for span in self._recorded]
        text = json.dumps({"displayTimeUnit": "ms", "traceEvents": events})
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")


def _trace_event(span: Span, origin: int) -> dict[str, object]:
    details = {"input_shapes": span.input_shapes, "new_bytes": span.new_bytes}
    return {
        "name": span.name,
        "cat": span.category,
        "ph": "X",  # An event with a start and a length.
        "pid": os.getpid(),
        "tid": span.thread,
        "ts": (span.start - origin) / NANOSECONDS["us"],
        "dur": span.duration / NANOSECONDS["us"],
        "args": {name: value for name, value in details.items() if value is not None},
    }


def export_chrome_tracing(
    dir_name: str | os.PathLike[str], worker_name: str | None = None
) -> Callable[[Profiler], None]:
    """An `on_trace_ready` that writes each recording to a new file in the folder."""

    def export(profiler: Profiler) -> None:
        worker = worker_name or f"pid_{os.getpid()}"
        moment = datetime.datetime.now().strftime("%Y_%m_%d_%H_%M_%S_%f")
        profiler.export(Path(dir_name, f"{worker}_time_{moment}.paddle_trace.json"))

    return export
