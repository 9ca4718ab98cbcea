"""An NPU does not survive a fork, so the copies of the process get its tensors on the CPU."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from oarlock._device import set_device
from oarlock._tensor import Tensor
from oarlock.jit._check.reach import Holder


class Moved(NamedTuple):
    tensor: Tensor
    data: Tensor
    grad: Tensor | None
    kept: tuple[Tensor | None, ...]  # A copy of the process could not free their memory.


def copies_for_the_cpu(holders: Collection[Holder]) -> list[Moved]:
    """In the original process."""
    moved = []
    for tensor in (holder.value for holder in holders):
        if isinstance(tensor, Tensor) and not tensor.place.is_cpu_place():
            grad = tensor.grad if tensor.is_leaf else None
            on_cpu = None if grad is None else grad.detach().cpu()
            moved.append(Moved(tensor, tensor.detach().cpu(), on_cpu, (tensor.detach(), grad)))
    return moved


def move_to_the_cpu(moved: list[Moved], holders: Collection[Holder]) -> None:
    """In a copy. Each tensor stays the same object."""
    set_device("cpu")
    for tensor, data, grad, _ in moved:
        stop_gradient = tensor.stop_gradient
        tensor.detach_().grad = None
        tensor._rebind(data)
        tensor.stop_gradient, tensor.grad = stop_gradient, grad
    for holder in holders:
        holder.before = holder.now()
