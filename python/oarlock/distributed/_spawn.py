"""`spawn`, which runs a function as the ranks of a job."""

from __future__ import annotations

import multiprocessing.spawn
import pickle
import queue
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from oarlock import _ranks, npu
from oarlock._device import get_device
from oarlock._functions.threads import get_num_threads
from oarlock.distributed import _keeper
from oarlock.distributed._groups import Timeout, seconds
from oarlock.distributed._job import Job, Layout

_CALL = "call.pickle"
_RANK_PROGRAM = f"import sys, {__name__} as spawning; spawning.run_rank(sys.argv[1])"


class MultiprocessContext:
    """The job that `spawn` started. `return_queues` get what `func` returns on each rank."""

    def __init__(self, job: Job, folder: tempfile.TemporaryDirectory[str], ranks: int) -> None:
        self.return_queues: list[queue.SimpleQueue[Any]] = [
            queue.SimpleQueue() for _ in range(ranks)
        ]
        self._job, self._folder = job, folder
        self._error: Exception | None = None
        self._has_ended = threading.Event()

    def _run(self) -> None:
        try:
            with self._folder as folder:
                if failure := self._job.run():
                    raise RuntimeError(f"the job failed, because {failure.cause}")
                for rank, results in enumerate(self.return_queues):
                    file = Path(folder, str(rank))  # There is none if the rank called sys.exit.
                    results.put(pickle.loads(file.read_bytes()) if file.exists() else None)
        except Exception as error:
            self._error = error
        finally:
            self._has_ended.set()

    def join(self, timeout: float | None = None) -> bool:
        """Waits for the job, and says whether it has ended. Raises RuntimeError if it failed."""
        try:
            has_ended = self._has_ended.wait(timeout)
        except KeyboardInterrupt:
            self._job.interrupt(signal.SIGINT)
            self._has_ended.wait()
            raise
        if self._error:
            raise self._error
        return has_ended


def spawn(
    func: Callable[..., object],
    args: Iterable[Any] = (),
    nprocs: int = -1,
    join: bool = True,
    daemon: bool = False,
    *,
    start_method: str = "spawn",
    backend: str = "auto",
    timeout: Timeout | None = None,
    **options: object,
) -> MultiprocessContext:
    """Calls `func(*args)` in `nprocs` new processes, a job's ranks. Pickle must take both.

    By default there is one for each NPU if that is the default device, and else for each core. A
    `daemon` job ends with this process. `timeout` is the default for `init_parallel_env`.
    """
    if options:
        raise ValueError(
            f"spawn: {', '.join(options)} is not supported. For hosts and devices, use "
            "python -m oarlock.distributed.launch"
        )
    if start_method != "spawn" or backend not in ("auto", "mpi", "gloo", "hccl", "xccl"):
        raise ValueError("spawn: ranks are always new processes, which use MPI and HCCL")
    if _keeper.is_kept() or _ranks.world_size() > 1:
        raise RuntimeError(
            'a rank cannot call spawn. Put the call under `if __name__ == "__main__":`, '
            "and run the script without a launcher"
        )
    if nprocs == -1:
        nprocs = get_num_threads() if get_device() == "cpu" else npu.device_count()
    layout = Layout(ranks_per_host=nprocs)
    limit = None if timeout is None else seconds(timeout)
    # What multiprocessing tells its own children, so that they can import the main module.
    preparation = multiprocessing.spawn.get_preparation_data("rank")
    del preparation["authkey"], preparation["start_method"]
    call = pickle.dumps(preparation) + pickle.dumps((func, tuple(args)))
    folder = tempfile.TemporaryDirectory(prefix="oarlock-spawn-")
    Path(folder.name, _CALL).write_bytes(call)
    job = Job([sys.executable, "-c", _RANK_PROGRAM, folder.name], layout, timeout=limit)
    context = MultiprocessContext(job, folder, nprocs)
    threading.Thread(target=context._run, name="oarlock job", daemon=daemon).start()
    if join:
        context.join()
    return context


def run_rank(folder: str) -> None:
    with Path(folder, _CALL).open("rb") as call:
        multiprocessing.spawn.prepare(pickle.load(call))
        function, args = pickle.load(call)
    Path(folder, str(_ranks.rank())).write_bytes(pickle.dumps(function(*args)))
