"""Shows each frame that starts to the few traces that need that, through `sys.settrace`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from oarlock.jit._errors import refusal
from oarlock.jit._tracing.language.operands import note_what_it_may_compare
from oarlock.jit._tracing.program.tracer import Tracer


def watches_frames(tracer: Tracer) -> bool:
    return not (tracer.shortcuts.keys and tracer.shortcuts.moments)


def with_frames_watched(tracer: Tracer, work: Callable[[], object]) -> None:
    """The caller puts back the thread's own trace function, such as a debugger's."""
    if not watches_frames(tracer):
        work()
        return

    def note(frame: FrameType, *_: object) -> Any:
        if not tracer.shortcuts.keys:
            note_what_it_may_compare(tracer, frame)
        return None if tracer.mortals is None else tracer.mortals.note_frame(frame)

    sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none until a frame has asked.
    sys.settrace(note)
    work()
    if sys.gettrace() is not note:  # Python also takes it away when it raises.
        raise refusal("conversion needs sys.settrace for this call, and something else took that")
