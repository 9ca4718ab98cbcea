"""From samples to a batch of arrays, and from that to tensors."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from oarlock import _ops
from oarlock._device import PlaceLike
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor


def collate(samples: Sequence[Any]) -> Any:
    """Stacks each field of the samples. Text stays a list."""
    first = samples[0]
    if isinstance(first, str | bytes):
        return list(samples)
    if isinstance(first, Tensor):
        return _ops.stack(samples)
    if isinstance(first, np.ndarray | np.generic | numbers.Number):
        if len(shapes := {getattr(sample, "shape", ()) for sample in samples}) > 1:
            raise ValueError(
                f"a field has the shapes {sorted(shapes)} in one batch; pad it in a collate_fn"
            )
        return np.array(samples)
    if isinstance(first, Mapping):
        if any(sample.keys() != first.keys() for sample in samples):
            raise ValueError("the samples of a batch have different keys")
        return {key: collate([sample[key] for sample in samples]) for key in first}
    if isinstance(first, Sequence):
        if len(lengths := set(map(len, samples))) > 1:
            raise ValueError(
                f"the samples of a batch have {sorted(lengths)} fields; pad them in a collate_fn"
            )
        return [collate(field) for field in zip(*samples, strict=True)]
    raise TypeError(f"cannot batch a {type(first).__name__}; pass a collate_fn that does")


def as_tensors(batch: Any, place: PlaceLike) -> Any:
    """Puts the batch's arrays and tensors on `place`, with no history. Its tuples become lists."""
    if isinstance(batch, Tensor):
        tensor = batch.detach().to(place)
        tensor.stop_gradient = True
        return tensor
    if isinstance(batch, np.ndarray):
        return batch if batch.dtype.kind in "OSU" else to_tensor(batch, place=place)
    if isinstance(batch, Mapping):
        return {key: as_tensors(value, place) for key, value in batch.items()}
    if isinstance(batch, list | tuple):
        return [as_tensors(item, place) for item in batch]
    return batch
