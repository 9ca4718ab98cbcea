"""Orders in which to visit a data set. As in Paddle, most draw from NumPy's global generator."""

import itertools
import math
import numbers
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, Generic, TypeVar, cast

import numpy as np

from oarlock import _ops, _ranks
from oarlock._numpy import ArrayLike
from oarlock._tensor import Tensor

Index = TypeVar("Index", covariant=True)
Item = TypeVar("Item")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}")


def in_groups(items: Iterable[Item], size: int, drop_last: bool) -> Iterator[list[Item]]:
    source = iter(items)
    while len(group := list(itertools.islice(source, size))) == size:
        yield group
    if group and not drop_last:
        yield group


class Sampler(Generic[Index]):
    """A subclass defines `__iter__`, and `__len__` if a loader over it is to have a length."""

    def __init__(self, data_source: Sized | None = None) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[Index]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")

    if TYPE_CHECKING:

        def __len__(self) -> int: ...


class SequenceSampler(Sampler[int]):
    """Every position, in order."""

    data_source: Sized

    def __init__(self, data_source: Sized) -> None:
        super().__init__(data_source)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """`num_samples` random positions, by default all. A `generator` gives the positions itself."""

    data_source: Sized

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Iterator[int] | None = None,
    ) -> None:
        super().__init__(data_source)
        if not isinstance(replacement, bool):
            raise TypeError(f"replacement must be a bool, got {replacement!r}")
        if num_samples is not None:
            check_count("num_samples", num_samples)
            if not replacement and num_samples > len(data_source):
                raise ValueError(
                    f"cannot draw {num_samples} of {len(data_source)} samples without replacement"
                )
        self.replacement, self.generator = replacement, generator
        self._num_samples = num_samples

    @property
    def num_samples(self) -> int:
        return self._num_samples or len(self.data_source)

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            return itertools.islice(self.generator, len(self))
        drawn = np.random.choice(len(self.data_source), len(self), self.replacement)
        return map(int, drawn)

    def __len__(self) -> int:
        return self.num_samples


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` positions, each as likely as its weight. A matrix gives so many a row."""

    def __init__(
        self, weights: ArrayLike | Tensor, num_samples: int, replacement: bool = True
    ) -> None:
        super().__init__()
        check_count("num_samples", num_samples)
        self.weights, self.num_samples, self.replacement = weights, num_samples, replacement
        self._rows()

    def _rows(self) -> np.ndarray:
        rows = np.atleast_2d(np.asarray(self.weights, np.float64))
        if rows.ndim > 2 or not (np.isfinite(rows) & (rows >= 0)).all():
            raise ValueError("weights must be a vector or matrix of finite numbers, none negative")
        needed = 1 if self.replacement else self.num_samples
        if (np.count_nonzero(rows, axis=1) < needed).any():
            raise ValueError(f"at least {needed} of the weights in each row must be positive")
        return rows

    def __iter__(self) -> Iterator[int]:
        for row in self._rows():
            drawn = np.random.choice(len(row), self.num_samples, self.replacement, row / row.sum())
            yield from drawn.tolist()

    def __len__(self) -> int:
        return self.num_samples * len(self._rows())


class SubsetRandomSampler(Sampler[int]):
    """`indices` in a random order, which `oarlock.seed` repeats."""

    def __init__(self, indices: Sequence[int]) -> None:
        super().__init__()
        self.indices = indices

    def __iter__(self) -> Iterator[int]:
        return (self.indices[place] for place in _ops.randperm(len(self)).numpy().tolist())

    def __len__(self) -> int:
        return len(self.indices)


class BatchSampler(Sampler[list[int]]):
    """Lists of `batch_size` positions, of `dataset` or from `sampler`."""

    def __init__(
        self,
        dataset: Sized | None = None,
        sampler: Iterable[int] | None = None,
        shuffle: bool = False,
        batch_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        super().__init__(dataset)
        check_count("batch_size", batch_size)
        if dataset is not None and sampler is None:
            sampler = RandomSampler(dataset) if shuffle else SequenceSampler(dataset)
        elif sampler is None or dataset is not None or shuffle:
            raise ValueError("BatchSampler takes either a sampler, or a dataset and shuffle")
        self.sampler, self.shuffle = sampler, shuffle
        self.batch_size, self.drop_last = batch_size, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        return in_groups(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        full, rest = divmod(len(cast(Sized, self.sampler)), self.batch_size)
        return full + (rest > 0 and not self.drop_last)


class DistributedBatchSampler(BatchSampler):
    """The batches for `rank`, of `num_replicas` that take turns. By default they are the job's.

    The first samples are repeated until all ranks have as many. A shuffle depends on `epoch`
    alone, so the ranks agree on it, and each shuffled pass adds one to `epoch`.
    """

    def __init__(
        self,
        dataset: Sized,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
    ) -> None:
        super().__init__(dataset, None, shuffle, batch_size, drop_last)
        self.dataset, self.epoch = dataset, 0
        self.nranks = _ranks.world_size() if num_replicas is None else num_replicas
        self.local_rank = _ranks.rank() if rank is None else rank
        check_count("num_replicas", self.nranks)
        if self.local_rank not in range(self.nranks):
            raise ValueError(f"rank must be from 0 to {self.nranks - 1}, got {rank!r}")

    @property
    def num_samples(self) -> int:
        """How many each rank has."""
        return math.ceil(len(self.dataset) / self.nranks)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        order = np.resize(np.arange(len(self.dataset)), self.num_samples * self.nranks)
        if self.shuffle:
            np.random.RandomState(self.epoch).shuffle(order)
            self.epoch += 1
        for turn in in_groups(order.tolist(), self.batch_size * self.nranks, self.drop_last):
            size = len(turn) // self.nranks
            yield turn[self.local_rank * size : (self.local_rank + 1) * size]

    def __len__(self) -> int:
        full, rest = divmod(self.num_samples, self.batch_size)
        return full + (rest > 0 and not self.drop_last)
