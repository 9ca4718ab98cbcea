"""Joining the job, and groups of its ranks."""

from __future__ import annotations

import datetime
import math
import operator
import os
from collections.abc import Sequence

from oarlock import _C, _ranks, npu
from oarlock._device import get_device, set_device
from oarlock._functions.auto_cast import auto_cast
from oarlock._tensor import Tensor
from oarlock.distributed._team import Team
from oarlock.distributed._watchdog import Watchdog

__pure__ = ["Group", "ParallelEnv", "get_rank", "get_world_size", "group_or_world"]

TIMEOUT_VARIABLE = "OARLOCK_DISTRIBUTED_TIMEOUT"
_USUAL_TIMEOUT = 1800
_ALONE = -1  # To the ops, the id of any group of one.

Timeout = float | datetime.timedelta


class Group:
    """Some of the job's ranks, from `new_group` or `init_parallel_env`."""

    def __init__(self, id: int, ranks: Sequence[int]) -> None:
        self._id, self._ranks = id, tuple(ranks)

    @property
    def id(self) -> int:
        return self._id

    @property
    def ranks(self) -> list[int]:
        """Its members, by their ranks in the job."""
        return list(self._ranks)

    @property
    def nranks(self) -> int:
        return len(self._ranks)

    @property
    def rank(self) -> int:
        """This process's place in it, or -1."""
        return self.get_group_rank(_ranks.rank())

    @property
    def world_size(self) -> int:
        """`nranks`, or -1 if this process is not in it."""
        return self.nranks if self.is_member() else -1

    def is_member(self) -> bool:
        return _ranks.rank() in self._ranks

    def get_group_rank(self, rank: int) -> int:
        """The place in it of one of the job's ranks, or -1."""
        return self._ranks.index(rank) if rank in self._ranks else -1

    def get_global_rank(self, rank: int) -> int:
        """The job's rank that has this place in it."""
        return self._ranks[rank]

    def _id_for_ops(self) -> int:
        return _ALONE if self.nranks == 1 else self._id

    def __repr__(self) -> str:
        return f"Group(id={self._id}, ranks={self.ranks})"


class ParallelEnv:
    """This process's place in the job."""

    @property
    def rank(self) -> int:
        return _ranks.rank()

    @property
    def world_size(self) -> int:
        return _ranks.world_size()

    @property
    def device_id(self) -> int:
        """The index of its NPU, which is its place among the ranks of its host."""
        return _ranks.local_rank()

    local_rank = rank
    nranks = world_size
    dev_id = device_id


_WORLD = Group(_ranks.WORLD, range(_ranks.world_size()))
_groups: list[Group] = []
_teams: dict[int, Team] = {}  # By the ids of the groups that have this rank and others.


def init_parallel_env(nccl_config: None = None, *, timeout: Timeout | None = None) -> Group:
    """Waits for every rank, makes this one's NPU current, and returns the group of them all.

    A rank that keeps another waiting for `timeout` seconds ends the job. The default is
    $OARLOCK_DISTRIBUTED_TIMEOUT, or else 1800. A lone rank needs no MPI. Later calls do nothing.
    """
    _refuse_nccl(nccl_config)
    limit = seconds(
        os.environ.get(TIMEOUT_VARIABLE, _USUAL_TIMEOUT) if timeout is None else timeout
    )
    if is_initialized():
        return _WORLD
    if _WORLD.nranks > 1:
        watchdog = Watchdog(limit)
        _teams[_WORLD.id] = Team(watchdog, "group 0", _WORLD.ranks, watchdog.world, limit)
        _C.distributed.set_collective_runner(_run)
        os.environ.setdefault("HCCL_EXEC_TIMEOUT", str(math.ceil(limit)))
        _choose_npu()
    _groups.append(_WORLD)
    return _WORLD


def _choose_npu() -> None:
    """Unless the program has chosen another than the first."""
    if 0 < _ranks.local_rank() < npu.device_count() and npu.current_device() == 0:
        npu.set_device(_ranks.local_rank())
        if get_device() == "npu:0":
            set_device(f"npu:{_ranks.local_rank()}")


def _run(name: str, group: int, input: Tensor, output: Tensor, reduction: str, root: int) -> None:
    if group not in _teams:
        raise ValueError(f"{name}: this rank is in no group with the id {group}")
    with auto_cast(enable=False):
        _teams[group].run(name, input, output, reduction, root)


def is_initialized() -> bool:
    """Whether `init_parallel_env` has been called."""
    return bool(_groups)


def get_rank(group: Group | None = None) -> int:
    """This process's place in the job or in `group`, or -1 if it is not in that."""
    return group_or_world(group).rank


def get_world_size(group: Group | None = None) -> int:
    """How many ranks the job or `group` has, or -1 if this process is not in that."""
    return group_or_world(group).world_size


def new_group(
    ranks: Sequence[int] | None = None,
    backend: str | None = None,
    timeout: Timeout | None = None,
    nccl_comm_init_option: int = 0,
    nccl_config: None = None,
) -> Group:
    """A group of `ranks`, in ascending order. Every rank of the job makes the same call.

    `timeout` replaces the job's for its collectives. Each tensor's device decides the backend.
    """
    _refuse_nccl(nccl_config or nccl_comm_init_option or None)
    if backend not in (None, "mpi", "gloo", "hccl", "xccl"):
        raise ValueError(f"there is no backend {backend!r}: CPUs use MPI, and NPUs use HCCL")
    members = _WORLD.ranks if ranks is None else sorted(map(operator.index, ranks))
    if not members or len(set(members) & set(_WORLD.ranks)) < len(members):
        raise ValueError(f"expected distinct ranks from 0 to {_WORLD.nranks - 1}, got {members}")
    limit = None if timeout is None else seconds(timeout)
    if _WORLD.nranks == 1:
        init_parallel_env()
    group = Group(len(_groups), members)
    if _WORLD.nranks > 1 and (team := team_of(_WORLD).subset(f"group {group.id}", members, limit)):
        _teams[group.id] = team
    _groups.append(group)
    return group


def group_or_world(group: Group | None) -> Group:
    if group is not None and not isinstance(group, Group):
        raise TypeError(f"group must be a Group from new_group, got {type(group).__name__}")
    return _WORLD if group is None else group


def team_of(group: Group) -> Team:
    if not is_initialized():
        raise RuntimeError("call distributed.init_parallel_env() first")
    if not group.is_member():
        raise ValueError(f"rank {_ranks.rank()} is not in {group}")
    return _teams[group.id]


def seconds(timeout: Timeout | str) -> float:
    try:
        count = (
            timeout.total_seconds() if isinstance(timeout, datetime.timedelta) else float(timeout)
        )
    except (TypeError, ValueError):
        count = math.nan
    if not 0 < count < 2**31:
        raise ValueError(f"a timeout must be a positive number of seconds, got {timeout!r}")
    return count


def _refuse_nccl(setting: object) -> None:
    if setting is not None:
        raise NotImplementedError("there is no NCCL to configure: CPUs use MPI, and NPUs use HCCL")
