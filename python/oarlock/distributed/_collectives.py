"""The collectives. Each is an op, so converted code keeps them in order.

Every rank of the group makes the same call, with tensors of one shape, dtype and kind of device. A
rank outside the group does nothing. No gradient flows through them.
"""

from __future__ import annotations

import enum

from oarlock import _ops, npu
from oarlock._tensor import Tensor
from oarlock.distributed._groups import Group, group_or_world
from oarlock.jit import in_to_static_mode

__pure__ = ["ReduceOp", "Task"]


class ReduceOp(enum.IntEnum):
    """How the ranks' elements are combined."""

    SUM = 0
    MAX = 1
    MIN = 2
    PROD = 3
    AVG = 4


class Task:
    """What a collective returns. On the CPU it is done, and on an NPU it is queued."""

    def __init__(self, event: npu.Event | None = None) -> None:
        self._event = event

    def wait(self) -> bool:
        """Makes the current stream's later work see the result."""
        if self._event is not None:
            self._event.wait(npu.current_stream(self._event.device))
        return True

    def is_completed(self) -> bool:
        """Whether the device has finished it. With `sync_op` it is always true."""
        return self._event is None or self._event.query()


_IN_ORDER = Task()


def all_reduce(
    tensor: Tensor, op: int = ReduceOp.SUM, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Replaces `tensor` by the reduction of every rank's."""
    group = group_or_world(group)
    if group.is_member():
        _ops.all_reduce_(_data_of(tensor), _name_of(op), group._id_for_ops())
    return _task(tensor, sync_op)


def broadcast(tensor: Tensor, src: int, group: Group | None = None, sync_op: bool = True) -> Task:
    """Replaces `tensor` by that of the job's rank `src`."""
    group = group_or_world(group)
    root = group.get_group_rank(src)
    if root < 0:
        raise ValueError(f"broadcast: src must be one of the ranks {group.ranks}, got {src!r}")
    if group.is_member():
        _ops.broadcast_(_data_of(tensor), root, group._id_for_ops())
    return _task(tensor, sync_op)


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Group | None = None, sync_op: bool = True
) -> Task:
    """Appends each rank's `tensor` to an empty list, or writes it to its item of a full one."""
    group = group_or_world(group)
    if not isinstance(tensor_list, list):
        raise TypeError(f"all_gather: expected a list, got {type(tensor_list).__name__}")
    if len(tensor_list) > 0:
        _check_shares("all_gather", tensor_list, tensor, group)
    if group.is_member():
        gathered = _ops.all_gather(_data_of(tensor), group.nranks, group._id_for_ops())
        if len(tensor_list) == 0:
            tensor_list.extend([gathered[place].detach() for place in range(group.nranks)])
        else:
            for place in range(group.nranks):
                _ops.copy_(_data_of(tensor_list[place]), gathered[place])
    return _task(tensor, sync_op)


def reduce_scatter(
    tensor: Tensor,
    tensor_list: list[Tensor],
    op: int = ReduceOp.SUM,
    group: Group | None = None,
    sync_op: bool = True,
) -> Task:
    """Writes to the i-th rank's `tensor` the reduction of every rank's i-th item."""
    group = group_or_world(group)
    _check_shares("reduce_scatter", tensor_list, tensor, group)
    if group.is_member():
        whole = _ops.stack([_data_of(each) for each in tensor_list])
        _ops.copy_(_data_of(tensor), _ops.reduce_scatter(whole, _name_of(op), group._id_for_ops()))
    return _task(tensor, sync_op)


def barrier(group: Group | None = None) -> None:
    """Waits until every rank has called it, and has finished its device's current stream."""
    group = group_or_world(group)
    if group.is_member():
        _ops.barrier(_ops.zeros([1]), group._id_for_ops())


def _data_of(tensor: Tensor) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"a collective takes a Tensor, got {type(tensor).__name__}")
    return tensor.detach()


def _name_of(op: int) -> str:
    return ReduceOp(op).name.lower()


def _check_shares(function: str, shares: list[Tensor], tensor: Tensor, group: Group) -> None:
    if len(shares) != group.nranks:
        raise ValueError(f"{function}: got {len(shares)} tensors for {group.nranks} ranks")
    for share in shares:
        if _data_of(share).dtype != _data_of(tensor).dtype or share.shape != tensor.shape:
            raise ValueError(f"{function}: each item must have the shape and dtype of `tensor`")


def _task(tensor: Tensor, sync_op: bool) -> Task:
    if sync_op or in_to_static_mode() or tensor.place.type == "cpu":
        return _IN_ORDER  # Converted code stays on one stream.
    return Task(npu.current_stream(tensor.place).record_event())
