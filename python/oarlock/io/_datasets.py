"""Data sets, and ways to join and cut them."""

import bisect
import itertools
import math
import numbers
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from oarlock import _ops
from oarlock._tensor import Tensor

Sample = TypeVar("Sample", covariant=True)


class Dataset(Generic[Sample]):
    """Samples by position. A subclass defines `__getitem__` and `__len__`."""

    def __getitem__(self, idx: int) -> Sample:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    if TYPE_CHECKING:  # Python iterates through `__getitem__`.

        def __iter__(self) -> Iterator[Sample]: ...


class IterableDataset(Dataset[Sample]):
    """A stream of samples. A subclass defines `__iter__`, which runs once in each worker."""

    def __iter__(self) -> Iterator[Sample]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")

    def __getitem__(self, idx: int) -> Sample:
        raise TypeError(f"{type(self).__name__} is a stream, and cannot be indexed")

    def __len__(self) -> int:
        raise TypeError(f"{type(self).__name__} is a stream, and has no length")

    def __bool__(self) -> bool:
        return True


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample `i` is row `i` of each tensor."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        _check_one_length("TensorDataset", [tensor.shape[0] for tensor in tensors])
        self.tensors = tensors

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        return tuple([tensor[index] for tensor in self.tensors])

    def __len__(self) -> int:
        return self.tensors[0].shape[0]


class ComposeDataset(Dataset[tuple[Any, ...]]):
    """Sample `i` has the fields of sample `i` of each data set."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = list(datasets)
        _check_one_length("ComposeDataset", [len(dataset) for dataset in self.datasets])

    def __getitem__(self, idx: int) -> tuple[Any, ...]:
        samples = [dataset[idx] for dataset in self.datasets]
        groups = [each if isinstance(each, list | tuple) else [each] for each in samples]
        return tuple(itertools.chain.from_iterable(groups))

    def __len__(self) -> int:
        return len(self.datasets[0])


class ChainDataset(IterableDataset[Sample]):
    """One stream after another."""

    def __init__(self, datasets: Iterable[IterableDataset[Sample]]) -> None:
        self.datasets = list(datasets)
        for dataset in self.datasets:
            if not isinstance(dataset, IterableDataset):
                kind = type(dataset).__name__
                raise TypeError(f"ChainDataset joins streams; for a {kind}, use ConcatDataset")

    def __iter__(self) -> Iterator[Sample]:
        return itertools.chain.from_iterable(self.datasets)


class ConcatDataset(Dataset[Sample]):
    """The samples of one data set after those of another."""

    def __init__(self, datasets: Iterable[Dataset[Sample]]) -> None:
        self.datasets = list(datasets)
        if not self.datasets:
            raise ValueError("ConcatDataset needs at least one data set")
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: int) -> Sample:
        if not -len(self) <= idx < len(self):
            raise IndexError(f"index {idx} is out of range for {len(self)} samples")
        idx %= len(self)
        part = bisect.bisect(self.cumulative_sizes, idx)
        return self.datasets[part][idx - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class Subset(Dataset[Sample]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset[Sample], indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: int) -> Sample:
        return self.dataset[self.indices[idx]]

    def __len__(self) -> int:
        return len(self.indices)


def random_split(
    dataset: Dataset[Sample], lengths: Sequence[float], generator: None = None
) -> list[Subset[Sample]]:
    """Deals the samples into parts of the given sizes, or fractions. `oarlock.seed` repeats it."""
    if generator is not None:
        raise NotImplementedError("random_split takes no generator; call oarlock.seed before it")
    sizes = _sizes_of_parts(lengths, len(dataset))
    order = iter(_ops.randperm(len(dataset)).numpy().tolist())
    return [Subset(dataset, list(itertools.islice(order, size))) for size in sizes]


def _sizes_of_parts(lengths: Sequence[float], total: int) -> list[int]:
    if all(length >= 0 for length in lengths):
        if all(isinstance(each, numbers.Integral) for each in lengths) and sum(lengths) == total:
            return [int(length) for length in lengths]
        if math.isclose(sum(lengths), 1):
            sizes = [int(total * fraction) for fraction in lengths]
            each, extra = divmod(total - sum(sizes), len(sizes))
            sizes = [size + each + (part < extra) for part, size in enumerate(sizes)]
            if 0 in sizes:
                warnings.warn(f"random_split: a part is empty; the sizes are {sizes}", stacklevel=3)
            return sizes
    raise ValueError(
        f"random_split: expected sizes that sum to {total} or fractions that sum to 1, "
        f"got {list(lengths)}"
    )


def _check_one_length(name: str, lengths: list[int]) -> None:
    if len(set(lengths)) != 1:
        raise ValueError(f"{name} needs one or more parts of equal length, got lengths {lengths}")
