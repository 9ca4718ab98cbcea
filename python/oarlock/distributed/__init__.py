"""Data-parallel training on several processes, over MPI and, between NPUs, HCCL."""

from oarlock import _left_out
from oarlock.distributed._collectives import (
    ReduceOp,
    all_gather,
    all_reduce,
    barrier,
    broadcast,
    reduce_scatter,
)
from oarlock.distributed._data_parallel import DataParallel
from oarlock.distributed._groups import (
    ParallelEnv,
    get_rank,
    get_world_size,
    init_parallel_env,
    is_initialized,
    new_group,
)
from oarlock.distributed._spawn import spawn

__all__ = [
    "DataParallel",
    "ParallelEnv",
    "ReduceOp",
    "all_gather",
    "all_reduce",
    "barrier",
    "broadcast",
    "get_rank",
    "get_world_size",
    "init_parallel_env",
    "is_initialized",
    "new_group",
    "reduce_scatter",
    "spawn",
]

_left_out.explain_misses(__name__)
