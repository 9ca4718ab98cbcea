"""Shows each frame that starts to the few traces that need that, through `sys.settrace`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from oarlock.jit._errors import refusal
from oarlock.jit._tracing.language.operands import note_what_it_may_compare
from oarlock.jit._tracing.program.tracer import Tracer


def _watches_frames(tracer: Tracer) -> bool:
    return not (tracer.shortcuts.keys and tracer.shortcuts.moments)


def with_frames_watched(tracer: Tracer, work: Callable[[], object]) -> None:
    """The caller must `stop_watching`."""
    if not _watches_frames(tracer):
        work()
        return

    def note(frame: FrameType, *_: object) -> Any:
        if not tracer.shortcuts.keys:
            note_what_it_may_compare(tracer, frame)
        return None if tracer.mortals is None else tracer.mortals.note_frame(frame)

    sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none until a frame has asked.
    if sys.version_info >= (3, 12) and sys.getprofile() is None:
        sys.setprofile(_ignore)  # Code stops reporting them if `watch.py` sets the first one later.
    sys.settrace(note)
    work()
    if sys.gettrace() is not note:  # Python also takes it away when it raises.
        raise refusal("conversion needs sys.settrace for this call, and something else took that")


def stop_watching(tracer: Tracer, outer: Any) -> None:
    """`outer` is the thread's own trace function, such as a debugger's."""
    if _watches_frames(tracer):
        sys.settrace(outer)
        if sys.getprofile() is _ignore:
            sys.setprofile(None)


def _ignore(*_: object) -> None:
    pass
