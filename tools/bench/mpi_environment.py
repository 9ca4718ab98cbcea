"""Finds the mpich wheel where Bazel installs it, which is no prefix that mpi4py looks in."""

import os
import sys
from pathlib import Path


def mpi_environment() -> dict[str, str]:
    """This process's environment, for a job whose ranks meet through shared memory alone."""
    prefix = next(folder for folder in map(Path, sys.path) if (folder / "lib/libmpi.so").exists())
    return {
        **os.environ,
        "MPI4PY_LIBMPI": str(prefix / "lib"),
        "PATH": os.pathsep.join([str(prefix / "bin"), *os.get_exec_path()]),
        "UCX_TLS": "sm,self",
    }
