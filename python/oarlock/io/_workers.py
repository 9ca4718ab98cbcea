"""Forked processes that make batches. Each answers its tasks in order, over a pipe of its own."""

import contextlib
import multiprocessing
import os
import pickle
import queue
import random
import signal
import threading
import time
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np

from oarlock._device import set_device
from oarlock._functions.random import seed
from oarlock._functions.threads import set_num_threads

_SECONDS_TO_EXIT = 1.0  # For an idle worker to flush its output, before it is killed.
_SECONDS_BETWEEN_PARENT_CHECKS = 0.25
_SECONDS_TO_LEAVE_FINALIZER = 0.05


class Signal(Enum):
    EXHAUSTED = "the worker's stream has ended"
    STOP = "the worker is to exit"


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    dataset: Any  # The worker's own copy.
    seed: int


@dataclass(frozen=True)
class _Failure:
    error: BaseException


_this_worker: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a loader's worker, its `id`, `num_workers`, `dataset` and `seed`. Elsewhere None."""
    return _this_worker


def _failure(error: BaseException, worker: int) -> bytes:
    """Pickles the error. One that would not survive that is replaced by a RuntimeError."""
    note = f"In DataLoader worker {worker}:\n{''.join(traceback.format_exception(error))}"
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(note.rstrip())
    return pickle.dumps(_Failure(error))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_PARENT_CHECKS)
    os._exit(1)


def _send_all(replies: queue.SimpleQueue[bytes], pipe: Connection) -> None:
    with contextlib.suppress(OSError):
        while True:
            pipe.send_bytes(replies.get())


def _work(
    info: WorkerInfo,
    fetch: Callable[[Any], object],
    start: Callable[[int], object] | None,
    pipe: Connection,
    parent: int,
) -> None:
    global _this_worker
    _this_worker = info
    # Ctrl-C reaches the whole process group. The parent hears it, and stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    # A thread sends, so that the next batch is made while a large one waits to be read.
    replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_send_all, args=[replies, pipe], daemon=True).start()

    set_device("cpu")
    set_num_threads(1)
    random.seed(info.seed)
    seed(info.seed)
    np.random.seed(np.random.SeedSequence(info.seed).generate_state(4))
    while (task := pipe.recv()) is not Signal.STOP:
        try:
            if start:
                start(info.id)
                start = None
            replies.put(pickle.dumps(fetch(task), pickle.HIGHEST_PROTOCOL))
        except BaseException as error:
            replies.put(_failure(error, info.id))


@dataclass
class _Worker:
    id: int
    process: BaseProcess
    pipe: Connection
    unanswered: int = 0


def _stop(workers: list[_Worker], owner: int) -> None:
    if os.getpid() != owner:  # A later fork has a copy of the pool.
        return
    try:
        idle = [worker for worker in workers if not worker.unanswered]
        for worker in idle:
            with contextlib.suppress(OSError):
                worker.pipe.send(Signal.STOP)
        for worker in idle:
            worker.process.join(_SECONDS_TO_EXIT)
    finally:
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.join()
            worker.pipe.close()


class Pool:
    """Its workers end when it is closed or collected, or when this process ends."""

    def __init__(
        self,
        count: int,
        dataset: object,
        fetch: Callable[[Any], object],
        start: Callable[[int], object] | None,
    ) -> None:
        self._workers: list[_Worker] = []
        self.close = weakref.finalize(self, _stop, self._workers, os.getpid())
        # Forking lets a data set hold what cannot be pickled, and shares its memory.
        context = multiprocessing.get_context("fork")
        first_seed = int(np.random.randint(2**63 - 1))
        try:
            for number in range(count):
                ours, theirs = context.Pipe()
                info = WorkerInfo(number, count, dataset, first_seed + number)
                arguments = (info, fetch, start, theirs, os.getpid())
                process = context.Process(target=_work, args=arguments, daemon=True)
                with theirs:
                    process.start()
                    self._workers.append(_Worker(number, process, ours))
        except BaseException:
            self.close()
            raise

    def close_in_finalizer(self) -> None:
        """Python discards what a finalizer raises, so a Ctrl-C during the wait is sent again."""
        try:
            self.close()
        except KeyboardInterrupt:
            interrupt = (threading.get_ident(), signal.SIGINT)
            threading.Timer(_SECONDS_TO_LEAVE_FINALIZER, signal.pthread_kill, interrupt).start()

    def run(self, tasks: Iterator[object], ahead: int, timeout: float | None) -> Iterator[Any]:
        """The answers in order. Workers take turns, and each has `ahead` tasks in hand."""
        for worker in self._workers:
            while worker.unanswered:  # Left by an epoch that was broken off.
                self._read(worker, timeout)
        turns: deque[_Worker] = deque()

        def assign(worker: _Worker) -> None:
            if (task := next(tasks, Signal.STOP)) is not Signal.STOP:
                worker.unanswered += 1
                turns.append(worker)
                with contextlib.suppress(ConnectionError):  # Reading reports its death.
                    worker.pipe.send(task)

        for worker in self._workers * ahead:
            assign(worker)
        while turns:
            worker = turns.popleft()
            answer = pickle.loads(self._read(worker, timeout))
            if isinstance(answer, _Failure):
                raise answer.error
            if answer is not Signal.EXHAUSTED:
                assign(worker)
                yield answer

    def _read(self, worker: _Worker, timeout: float | None) -> bytes:
        ready = wait([worker.pipe, *(each.process.sentinel for each in self._workers)], timeout)
        if not ready:
            raise TimeoutError(f"DataLoader worker {worker.id} gave no batch in {timeout} s")
        if worker.pipe not in ready:
            raise _death_of(next(w for w in self._workers if w.process.sentinel in ready))
        try:
            reply = worker.pipe.recv_bytes()
        except (EOFError, OSError):
            raise _death_of(worker) from None
        worker.unanswered -= 1
        return reply


def _death_of(worker: _Worker) -> RuntimeError:
    worker.process.join(_SECONDS_TO_EXIT)
    status = worker.process.exitcode
    cause = f"signal {-status}, {signal.strsignal(-status)}" if status and status < 0 else None
    return RuntimeError(
        f"DataLoader worker {worker.id} (process {worker.process.pid}) ended unexpectedly, with "
        f"{cause or f'exit status {status}'}. With num_workers=0 the data set runs in this process."
    )
