"""The caching allocator."""

from oarlock._C import npu as _npu
from oarlock._tensor import Tensor
from oarlock.npu._devices import DeviceLike, index_of
from oarlock.npu._streams import Stream, key_of


def record_stream(tensor: Tensor, stream: Stream) -> None:
    """Keeps a tensor's memory, once freed, from being reused before `stream` is done with it.

    Call it for a tensor that is used on another stream than the one it was made on.
    """
    if not isinstance(tensor, Tensor):
        raise TypeError(f"record_stream takes a tensor, got {type(tensor).__name__}")
    _npu.record_stream(tensor, *key_of(stream))


def empty_cache() -> None:
    """Waits for every device in use, and gives the memory that no tensor needs back to CANN."""
    _npu.empty_cache()


def mem_get_info(device: DeviceLike | None = None) -> tuple[int, int]:
    """The device's free and total bytes, as its driver counts them. This opens the device."""
    return _npu.mem_get_info(index_of(device))


def memory_stats(device: DeviceLike | None = None) -> dict[str, int]:
    """The allocator's counters, under PyTorch's keys, such as "allocated_bytes.all.peak"."""
    return _npu.memory_stats(index_of(device))


def memory_allocated(device: DeviceLike | None = None) -> int:
    """The bytes that tensors hold."""
    return memory_stats(device)["allocated_bytes.all.current"]


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    """The peak of `memory_allocated`."""
    return memory_stats(device)["allocated_bytes.all.peak"]


def memory_reserved(device: DeviceLike | None = None) -> int:
    """The bytes that tensors and the cache hold."""
    return memory_stats(device)["reserved_bytes.all.current"]


def max_memory_reserved(device: DeviceLike | None = None) -> int:
    """The peak of `memory_reserved`."""
    return memory_stats(device)["reserved_bytes.all.peak"]


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    """Starts the peaks again from the present values."""
    _npu.reset_peak_memory_stats(index_of(device))
