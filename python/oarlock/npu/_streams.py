"""Streams, which queue work on an NPU, and events, which mark points in them."""

from oarlock._C import guards as _guards
from oarlock._C import npu as _npu
from oarlock._device import Place
from oarlock._guard import Guard
from oarlock.npu._devices import DeviceLike, index_of


class Stream:
    """A queue of work. Each device hands out its pool of 32 in turn, so two may be the same."""

    __slots__ = ("_id", "_index")

    def __init__(self, device: DeviceLike | None = None) -> None:
        self._index = index_of(device)
        self._id = _npu.stream_from_pool(self._index)

    @staticmethod
    def _existing(index: int, stream_id: int) -> "Stream":
        existing = object.__new__(Stream)
        existing._index, existing._id = index, stream_id
        return existing

    @property
    def device(self) -> Place:
        return Place(f"npu:{self._index}")

    def query(self) -> bool:
        """Whether all its work is done."""
        return _npu.query_stream(self._index, self._id)

    def synchronize(self) -> None:
        """Waits for all its work."""
        _npu.synchronize_stream(self._index, self._id)

    def record_event(self, event: "Event | None" = None) -> "Event":
        """Marks the work queued so far with `event`, or with a new one."""
        event = Event() if event is None else _checked_event(event)
        event.record(self)
        return event

    def wait_event(self, event: "Event") -> None:
        """Holds back its later work until the work that `event` marks is done."""
        _checked_event(event).wait(self)

    def wait_stream(self, stream: "Stream") -> None:
        """Holds back its later work until the work now on `stream` is done."""
        self.wait_event(_checked_stream(stream).record_event())

    def __eq__(self, other: object) -> bool:
        return key_of(self) == key_of(other) if isinstance(other, Stream) else NotImplemented

    def __hash__(self) -> int:
        return hash(key_of(self))

    def __repr__(self) -> str:
        return f"<oarlock.npu.Stream {self._id or 'default'} on {self.device}>"


class Event:
    """A point in a stream's work. Until it is recorded, it is complete and holds nothing back."""

    __slots__ = ("_event",)

    def __init__(self, enable_timing: bool = False) -> None:
        self._event = _npu.Event(bool(enable_timing))

    @property
    def device(self) -> Place | None:
        """Where it was last recorded."""
        return self._event.device()

    def record(self, stream: Stream | None = None) -> None:
        """Marks the work queued so far on `stream`, or on the current one."""
        self._event.record(*key_of(current_stream() if stream is None else stream))

    def wait(self, stream: Stream | None = None) -> None:
        """Holds back the later work of `stream`, or of the current one, until this is complete."""
        self._event.block(*key_of(current_stream() if stream is None else stream))

    def query(self) -> bool:
        """Whether the work that it marks is done."""
        return self._event.query()

    def synchronize(self) -> None:
        """Waits for the work that it marks."""
        self._event.synchronize()

    def elapsed_time(self, end_event: "Event") -> float:
        """Waits for both, and gives the milliseconds between them on their common stream."""
        return self._event.elapsed_time(_checked_event(end_event)._event)


def _checked_stream(stream: object) -> Stream:
    if not isinstance(stream, Stream):
        raise TypeError(f"expected an oarlock.npu.Stream, got {type(stream).__name__}")
    return stream


def _checked_event(event: object) -> Event:
    if not isinstance(event, Event):
        raise TypeError(f"expected an oarlock.npu.Event, got {type(event).__name__}")
    return event


def key_of(stream: Stream) -> tuple[int, int]:
    """The device index and id by which the extension knows a stream."""
    return _checked_stream(stream)._index, stream._id


def current_stream(device: DeviceLike | None = None) -> Stream:
    """The stream on which this thread queues a device's work."""
    index = index_of(device)
    return Stream._existing(index, _npu.current_stream(index))


def default_stream(device: DeviceLike | None = None) -> Stream:
    """The stream with which every thread starts."""
    return Stream._existing(index_of(device), 0)


def set_stream(stream: Stream) -> None:
    """Makes a stream current on its device, and that device current."""
    _guards.STREAM.set(_checked_stream(stream))


class stream(Guard, usual_type=Stream):
    """`set_stream` for a scope, or as a decorator. With None it does nothing."""

    _switch = _guards.STREAM

    def __init__(self, stream: Stream | None) -> None:
        self._value = None if stream is None else _checked_stream(stream)
