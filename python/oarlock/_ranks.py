"""This process's place in a job, as its launcher gave it. Nothing here needs MPI."""

import functools
import os
from typing import NamedTuple

__pure__ = ["rank", "world_size"]

WORLD = 0  # The id of the group of all ranks.


class _Variables(NamedTuple):
    rank: str
    world_size: str
    local_rank: str


# Slurm's come last, since mpirun may run inside one of its jobs.
_LAUNCHERS = [
    _Variables("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    _Variables("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    _Variables("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"),
]


class _Position(NamedTuple):
    rank: int
    world_size: int
    local_rank: int


@functools.cache
def _position() -> _Position:
    for names in _LAUNCHERS:
        if names.rank in os.environ and names.world_size in os.environ:
            own = os.environ[names.rank]
            local = os.environ.get(names.local_rank) or os.environ.get("SLURM_LOCALID", own)
            return _Position(int(own), int(os.environ[names.world_size]), int(local))
    return _Position(rank=0, world_size=1, local_rank=0)


def rank() -> int:
    return _position().rank


def world_size() -> int:
    return _position().world_size


def local_rank() -> int:
    """Its place among the ranks of its host."""
    return _position().local_rank
