"""Loading and starting MPI."""

from __future__ import annotations

import ctypes
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from oarlock import _ranks

INSTALL = "They are the extra oarlock[distributed]: pip install mpi4py mpich"


def load() -> Any:
    """mpi4py's module `MPI`. Importing it here does not start MPI."""
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=False)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError(f"several ranks need mpi4py and an MPI ({error}). {INSTALL}") from error
    return MPI


def start(mpi: ModuleType) -> None:
    """Waits for every rank. mpi4py's own call would hold the GIL, so that nothing could time it."""
    provided = ctypes.c_int()
    library = ctypes.CDLL(mpi.__file__)
    if code := library.MPI_Init_thread(None, None, mpi.THREAD_MULTIPLE, ctypes.byref(provided)):
        raise RuntimeError(f"MPI_Init_thread failed with code {code}")
    mpi.COMM_WORLD.Set_errhandler(mpi.ERRORS_RETURN)


def unlink_shared_memory() -> None:
    """Once no other rank will map it. MPICH would leave it behind unless the job ended well."""
    maps = Path("/proc/self/maps").read_text(errors="replace")
    for file in re.findall(r"/dev/shm/mpich_shm_\w+$", maps, re.MULTILINE):
        Path(file).unlink(missing_ok=True)


def check(mpi: ModuleType) -> None:
    world = mpi.COMM_WORLD
    if (world.rank, world.size) != (_ranks.rank(), _ranks.world_size()):
        unlink_shared_memory()
        raise RuntimeError(
            f"the launcher made this rank {_ranks.rank()} of {_ranks.world_size()}, but to "
            f"{mpi.get_vendor()[0]} it is rank {world.rank} of {world.size}. Set MPI4PY_LIBMPI to "
            "the library of the launcher's own MPI, or give srun the --mpi that this one needs"
        )
    if mpi.Query_thread() < mpi.THREAD_MULTIPLE:
        raise RuntimeError("oarlock needs an MPI that was started with MPI_THREAD_MULTIPLE")
