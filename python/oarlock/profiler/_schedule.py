"""Which steps a profiler records."""

import enum
from collections.abc import Callable, Sequence


class ProfilerState(enum.Enum):
    """What to do in a step. RECORD_AND_RETURN is the last of a recording; READY records nothing."""

    CLOSED = 0
    READY = 1
    RECORD = 2
    RECORD_AND_RETURN = 3


Scheduler = Callable[[int], ProfilerState]


def make_scheduler(
    *, closed: int, ready: int, record: int, repeat: int = 0, skip_first: int = 0
) -> Scheduler:
    """After `skip_first` steps, `repeat` cycles of so many steps in each state. 0 is for ever."""
    if min(closed, ready, repeat, skip_first) < 0 or record < 1:
        raise ValueError("make_scheduler: record must be positive, and the others not negative")
    period = closed + ready + record

    def state_at(step: int) -> ProfilerState:
        cycle, position = divmod(step - skip_first, period)
        if cycle < 0 or 0 < repeat <= cycle or position < closed:
            return ProfilerState.CLOSED
        if position < closed + ready:
            return ProfilerState.READY
        return ProfilerState.RECORD if position < period - 1 else ProfilerState.RECORD_AND_RETURN

    return state_at


def as_scheduler(given: Scheduler | Sequence[int] | None) -> Scheduler:
    if given is None:
        return lambda step: ProfilerState.RECORD
    if callable(given):
        return given
    if len(given) != 2 or given[1] <= max(given[0], 0):
        raise ValueError(f"scheduler must be a function or steps (start, end), got {given!r}")
    start = max(given[0], 0)
    return make_scheduler(closed=start, ready=0, record=given[1] - start, repeat=1)
