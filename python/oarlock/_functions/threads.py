"""The size of the thread pool that CPU kernels share."""

from oarlock import _C


def get_num_threads() -> int:
    """How many threads a CPU kernel may use."""
    return _C.num_threads()


def set_num_threads(count: int) -> None:
    """Sets how many threads a CPU kernel may use, for the whole process."""
    _C.set_num_threads(count)
