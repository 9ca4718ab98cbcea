"""Where the time goes: a table by op, and a trace for Chrome or Perfetto."""

from oarlock import _left_out
from oarlock.profiler._profiler import Profiler, ProfilerTarget, export_chrome_tracing
from oarlock.profiler._schedule import ProfilerState, make_scheduler
from oarlock.profiler._spans import RecordEvent, TracerEventType
from oarlock.profiler._tables import SortedKeys, SummaryView

__all__ = [
    "Profiler",
    "ProfilerState",
    "ProfilerTarget",
    "RecordEvent",
    "SortedKeys",
    "SummaryView",
    "TracerEventType",
    "export_chrome_tracing",
    "make_scheduler",
]

_left_out.explain_misses(__name__)
