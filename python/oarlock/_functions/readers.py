"""Paddle's readers, which are functions that return an iterable of samples."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

__all__ = ["batch"]
__pure__ = True

Sample = TypeVar("Sample")


def batch(
    reader: Callable[[], Iterable[Sample]], batch_size: int, drop_last: bool = False
) -> Callable[[], Iterator[list[Sample]]]:
    """A reader of lists of `batch_size` samples. `drop_last` leaves out a shorter last one."""
    if batch_size < 1:
        raise ValueError(f"batch: batch_size must be positive, got {batch_size}")

    def read_batches() -> Iterator[list[Sample]]:
        samples = iter(reader())
        while found := list(itertools.islice(samples, batch_size)):
            if len(found) == batch_size or not drop_last:
                yield found

    return read_batches
