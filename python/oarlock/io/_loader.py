"""`DataLoader`: batches of tensors from a data set."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import Any, cast

from oarlock._device import PlaceLike, get_device
from oarlock.io._batches import as_tensors, collate
from oarlock.io._datasets import Dataset, IterableDataset
from oarlock.io._samplers import BatchSampler, check_count, in_groups
from oarlock.io._workers import Pool, Signal


class _Fetcher:
    """Makes the batch for a task: some positions, one position, or for a stream the epoch."""

    def __init__(self, loader: "DataLoader") -> None:
        self._dataset, self._drop_last = loader.dataset, loader.drop_last
        self._stream_batch_size = loader.batch_size
        self._is_batched = loader.batch_sampler is not None or loader.batch_size is not None
        self._collate = loader.collate_fn or (collate if self._is_batched else None)
        self._epoch: int | None = None
        self._stream: Iterator[Any] = iter(())

    def __call__(self, task: Any) -> object:
        if isinstance(self._dataset, IterableDataset):
            if (samples := self._next_of_stream(task)) is Signal.EXHAUSTED:
                return samples
        else:
            samples = [self._dataset[i] for i in task] if self._is_batched else self._dataset[task]
        return self._collate(samples) if self._collate else samples

    def _next_of_stream(self, epoch: int) -> Any:
        if epoch != self._epoch:
            self._epoch, self._stream = epoch, iter(self._dataset)
            if self._stream_batch_size:
                self._stream = in_groups(self._stream, self._stream_batch_size, self._drop_last)
        return next(self._stream, Signal.EXHAUSTED)


class DataLoader:
    """Iterates over `dataset` in batches of tensors, on `places` or else the default device.

    With `num_workers`, forked processes make the batches, `prefetch_factor` ahead each, and the
    order stays the same. `timeout` is the longest wait for one, in seconds, or 0 for no limit.
    `batch_size=None` gives the samples as they are. The arguments about buffers and shared memory
    choose among transports in Paddle, and change nothing here.
    """

    def __init__(
        self,
        dataset: Dataset[Any] | Sequence[Any],
        feed_list: None = None,
        places: PlaceLike | Sequence[PlaceLike] | None = None,
        return_list: bool = True,
        batch_sampler: Iterable[Sequence[int]] | None = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[Any], object] | None = None,
        num_workers: int = 0,
        use_buffer_reader: bool = True,
        reader_buffer_size: int = 2,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        persistent_workers: bool = False,
    ) -> None:
        if feed_list is not None or not return_list:
            raise NotImplementedError("feed_list and return_list=False are for static graphs")
        check_count("num_workers", num_workers, least=0)
        check_count("prefetch_factor", prefetch_factor)
        if not timeout >= 0:
            raise ValueError(f"timeout must be a number of seconds, or 0 for none, got {timeout}")
        if batch_sampler is not None:
            if batch_size != 1 or shuffle or drop_last:
                raise ValueError("a batch_sampler replaces batch_size, shuffle and drop_last")
            batch_size = None
        elif batch_size is not None:
            check_count("batch_size", batch_size)
        elif shuffle or drop_last:
            raise ValueError("shuffle and drop_last need a batch_size")
        if isinstance(dataset, IterableDataset):
            if shuffle or batch_sampler is not None:
                raise ValueError("an IterableDataset has no positions to shuffle or to sample")
        elif batch_size is not None:
            batch_sampler = BatchSampler(dataset, None, shuffle, batch_size, drop_last)

        self.dataset, self.collate_fn = dataset, collate_fn
        self.batch_sampler, self.batch_size, self.drop_last = batch_sampler, batch_size, drop_last
        self.num_workers, self.worker_init_fn = num_workers, worker_init_fn
        self.prefetch_factor, self.timeout = prefetch_factor, timeout
        self._place = _one_place(places)
        self._keeps_workers = persistent_workers
        self._idle_pool: Pool | None = None
        self._epochs = 0

    def __len__(self) -> int:
        if isinstance(self.dataset, IterableDataset):
            raise TypeError("a loader over an IterableDataset has no length")
        return len(self.dataset if self.batch_sampler is None else cast(Sized, self.batch_sampler))

    def __iter__(self) -> Iterator[Any]:
        if self.num_workers:
            return self._from_workers()
        return self._from_this_process()

    def __call__(self) -> Iterator[Any]:
        return iter(self)

    def _tasks(self) -> Iterator[object]:
        self._epochs += 1
        if isinstance(self.dataset, IterableDataset):
            return itertools.repeat(self._epochs)
        return iter(range(len(self)) if self.batch_sampler is None else self.batch_sampler)

    def _from_this_process(self) -> Iterator[Any]:
        fetch = _Fetcher(self)
        for task in self._tasks():
            if (batch := fetch(task)) is Signal.EXHAUSTED:
                return
            yield as_tensors(batch, self._place)

    def _from_workers(self) -> Iterator[Any]:
        pool, self._idle_pool = self._idle_pool, None
        pool = pool or Pool(self.num_workers, self.dataset, _Fetcher(self), self.worker_init_fn)
        is_sound = is_dropped = False
        try:
            for batch in pool.run(self._tasks(), self.prefetch_factor, self.timeout or None):
                tensors = as_tensors(batch, self._place)
                is_sound = True  # The caller may stop here, and the workers can serve again.
                yield tensors
                is_sound = False
            is_sound = True
        except GeneratorExit:
            is_dropped = True
            raise
        finally:
            if is_sound and self._keeps_workers:
                self._idle_pool = pool
            elif is_dropped:
                pool.close_in_finalizer()
            else:
                pool.close()


def _one_place(places: PlaceLike | Sequence[PlaceLike] | None) -> PlaceLike:
    if not isinstance(places, Sequence) or isinstance(places, str):
        return get_device() if places is None else places
    if len(places) != 1:
        raise NotImplementedError(f"a loader feeds one device, got {list(places)}")
    return places[0]
