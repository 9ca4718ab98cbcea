"""Data sets, samplers and the loader, with and without workers."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import oarlock as ol
from oarlock import io

each_worker_count = pytest.mark.parametrize("workers", [0, 2])


@pytest.fixture(autouse=True)
def no_process_is_left():
    yield
    assert multiprocessing.active_children() == []


class Computed(io.Dataset):
    def __init__(self, count, sample=lambda i: i):
        self.count, self.sample = count, sample

    def __getitem__(self, index):
        return self.sample(index)

    def __len__(self):
        return self.count


class Stream(io.IterableDataset):
    def __init__(self, count):
        self.count = count

    def __iter__(self):
        info = io.get_worker_info()
        return iter(range(self.count)[info.id :: info.num_workers] if info else range(self.count))


def lists(loader):
    return [batch.tolist() for batch in loader]


@each_worker_count
def test_every_kind_of_field_is_batched(workers):
    def sample(i):
        return np.full(2, i, "float32"), {"id": i, "text": str(i)}, ol.full([], i / 2), 0.5

    loader = io.DataLoader(Computed(3, sample), batch_size=2, num_workers=workers)
    (array, mapping, tensor, real), last = loader()
    assert (array.tolist(), array.dtype) == ([[0, 0], [1, 1]], ol.float32)
    assert (mapping["id"].tolist(), mapping["text"]) == ([0, 1], ["0", "1"])
    assert (tensor.tolist(), real.dtype, last[0].shape, len(loader)) == (
        [0, 0.5],
        ol.float64,
        [1, 2],
        2,
    )


def test_workers_keep_the_order_and_numpy_repeats_a_shuffle():
    def slow_at_first(i):
        time.sleep(0.05 * (i == 0))
        return i

    loader = io.DataLoader(Computed(9, slow_at_first), batch_size=2, drop_last=True, num_workers=3)
    assert lists(loader) == [[0, 1], [2, 3], [4, 5], [6, 7]]
    np.random.seed(0)
    shuffled = io.DataLoader(Computed(10), batch_size=10, shuffle=True)
    assert lists(shuffled) == [[2, 8, 4, 9, 1, 6, 7, 3, 0, 5]] != lists(shuffled)


@pytest.mark.parametrize(
    ("workers", "expected"), [(0, [[0, 1], [2, 3], [4]]), (2, [[0, 2], [1, 3], [4]])]
)
def test_a_stream_starts_again_in_each_epoch(workers, expected):
    loader = io.DataLoader(Stream(5), batch_size=2, num_workers=workers, persistent_workers=True)
    assert next(iter(loader)).tolist() == expected[0]
    assert lists(loader) == lists(loader) == expected


@each_worker_count
def test_samples_may_be_left_unbatched_or_batched_by_the_user(workers):
    rows = Computed(2, lambda i: np.arange(i + 1))
    assert lists(io.DataLoader(rows, batch_size=None, num_workers=workers)) == [[0], [0, 1]]
    joined = io.DataLoader(rows, batch_sampler=[[1, 0]], collate_fn=np.hstack, num_workers=workers)
    assert lists(joined) == [[0, 1, 0]]
    with pytest.raises(ValueError, match=r"shapes \[\(1,\), \(2,\)\]"):
        list(io.DataLoader(rows, batch_size=2, num_workers=workers))


def test_each_worker_and_epoch_has_its_own_seed():
    draws = Computed(2, lambda _: np.array([random.random(), np.random.rand(), ol.rand([]).item()]))
    loader = io.DataLoader(draws, num_workers=2)
    np.random.seed(1)
    first = lists(loader) + lists(loader)
    assert len(np.unique(first)) == 12
    np.random.seed(1)
    assert lists(loader) == first[:2]


def test_workers_make_batches_ahead_but_only_so_many():
    made = multiprocessing.Semaphore(0)
    data = Computed(99, lambda _: made.release() or np.zeros(1 << 18))
    batches = iter(io.DataLoader(data, num_workers=2, prefetch_factor=3))
    next(batches)
    assert all(made.acquire(timeout=60) for _ in range(7))
    assert not made.acquire(timeout=0.1)


def test_persistent_workers_are_started_once():
    data = Computed(4, lambda _: np.array([os.getpid(), data.starts]))
    data.starts = 0

    def start(_):
        io.get_worker_info().dataset.starts += 1

    loader = io.DataLoader(data, num_workers=2, worker_init_fn=start, persistent_workers=True)
    next(iter(loader))
    seen = {tuple(row) for (row,) in lists(loader) + lists(loader)}
    assert [starts for _, starts in seen] == [1, 1]


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(first + second)


def fail(error):
    raise error


@pytest.mark.parametrize(
    ("trouble", "error", "message"),
    [
        (lambda: {}["absent"], KeyError, r"(?s)worker 1:.*test_data_loading\.py"),
        (lambda: fail(Unpicklable("a", "b")), RuntimeError, "Unpicklable: ab"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), RuntimeError, "worker 1 .* signal 9"),
        (lambda: os._exit(3), RuntimeError, "worker 1 .* exit status 3"),
        (lambda: time.sleep(600), TimeoutError, r"no batch in 0\.5 s"),
    ],
)
def test_trouble_in_a_worker_reaches_the_caller(trouble, error, message):
    data = Computed(8, lambda i: trouble() if i == 3 else i)
    timeout = 0.5 if error is TimeoutError else 0
    with pytest.raises(error, match=message):
        list(io.DataLoader(data, num_workers=2, timeout=timeout, persistent_workers=True))


STUCK_SCRIPT = """
import os, signal, time
from oarlock import io

class Stuck(io.Dataset):
    def __len__(self):
        return 9
    def __getitem__(self, index):
        os.write(1, b"%d\\n" % os.getpid())
        time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
list(io.DataLoader(Stuck(), num_workers=2))
"""


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    "end", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)]
)
def test_no_worker_outlives_its_parent(end):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    script = subprocess.Popen([sys.executable, "-c", STUCK_SCRIPT], process_group=0, **pipes)
    workers = [int(script.stdout.readline()) for _ in range(2)]
    end(script.pid)
    _, errors = script.communicate(timeout=60)  # The workers hold these pipes too.
    assert errors.count(b"Traceback") <= 1
    for _ in range(100):
        time.sleep(0.05 * any(map(is_running, workers)))
    assert not any(map(is_running, workers))


DROPPING_SCRIPT = """
import os, signal, threading, time
from oarlock import io

def interrupt_while_exiting():
    threading.main_thread().join()
    os.kill(os.getppid(), signal.SIGINT)
    time.sleep(600)

def start(worker):
    threading.Thread(target=interrupt_while_exiting).start()

signal.signal(signal.SIGINT, signal.default_int_handler)
next(iter(io.DataLoader([1], num_workers=1, worker_init_fn=start)))
time.sleep(600)
"""


def test_ctrl_c_is_heard_while_a_dropped_iterator_stops_its_workers():
    script = subprocess.run([sys.executable, "-c", DROPPING_SCRIPT], timeout=60)
    assert script.returncode == -signal.SIGINT


def test_data_sets_are_joined_and_cut():
    rows = io.TensorDataset([ol.arange(3), ol.arange(3) * 2])
    assert [int(field) for field in io.ComposeDataset([rows, Computed(3)])[2]] == [2, 4, 2]
    assert list(io.ConcatDataset([Computed(2), Computed(0), Computed(3)])) == [0, 1, 0, 1, 2]
    assert io.ConcatDataset([Computed(2), Computed(3)])[-4] == 1
    assert list(io.ChainDataset([Stream(1), Stream(2)])) == [0, 0, 1]
    for lengths in ([4, 3, 3], [0.35, 0.35, 0.3]):
        parts = io.random_split(Computed(10), lengths)
        assert [len(part) for part in parts] == [4, 3, 3]
        assert sorted(io.ConcatDataset(parts)) == list(range(10))


def test_samplers():
    assert list(io.RandomSampler(range(9), num_samples=2, generator=iter([7, 7, 1]))) == [7, 7]
    assert set(io.RandomSampler(range(2), replacement=True, num_samples=99)) == {0, 1}
    assert sorted(io.SubsetRandomSampler([5, 3, 8])) == [3, 5, 8]
    assert list(io.WeightedRandomSampler([[0, 3.0], [1, 0]], 2)) == [1, 1, 0, 0]
    assert sorted(io.WeightedRandomSampler(ol.to_tensor([1.0, 0, 9]), 2, False)) == [0, 2]
    batches = io.BatchSampler(sampler=io.SequenceSampler(range(5)), batch_size=2)
    assert (list(batches), len(batches)) == ([[0, 1], [2, 3], [4]], 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: io.DataLoader(Stream(1), shuffle=True), "no positions"),
        (lambda: io.DataLoader([1], batch_size=None, shuffle=True), "need a batch_size"),
        (lambda: io.DataLoader([1], batch_sampler=[[0]], batch_size=2), "replaces"),
        (lambda: io.DataLoader([1], batch_size=0), "at least 1"),
        (lambda: list(io.DataLoader([{"a": 1}, {"a": 1, "b": 2}], batch_size=2)), "keys"),
        (lambda: io.BatchSampler(sampler=[1], shuffle=True), "either"),
        (lambda: io.RandomSampler([1], num_samples=2), "without replacement"),
        (lambda: io.WeightedRandomSampler([1, np.nan], 1), "finite"),
        (lambda: io.TensorDataset([ol.ones([1]), ol.ones([2])]), r"lengths \[1, 2\]"),
        (lambda: io.random_split(Computed(3), [4, -1]), "sum to 3"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize(
    ("rank", "batches"), [(0, [[0, 1], [4, 5], [8]]), (1, [[2, 3], [6, 7], [0]])]
)
def test_ranks_take_turns_and_get_equal_shares(rank, batches, drop_last):
    sampler = io.DistributedBatchSampler(range(9), 2, 2, rank, drop_last=drop_last)
    expected = batches[:2] if drop_last else batches
    assert (list(sampler), len(sampler)) == (expected, len(expected))


def test_a_distributed_shuffle_follows_the_epoch_as_in_paddle():
    sampler = io.DistributedBatchSampler(range(9), 9, shuffle=True)
    loader = io.DataLoader(range(9), batch_sampler=sampler)
    first, second = [7, 2, 1, 4, 8, 6, 3, 0, 5], [8, 2, 6, 7, 1, 0, 4, 3, 5]
    assert [batch.tolist() for _ in range(2) for batch in loader] == [first, second]
    sampler.set_epoch(0)
    assert list(sampler) == [first]


def test_a_rank_must_be_one_of_the_replicas():
    with pytest.raises(ValueError, match="rank must be from 0 to 1, got 2"):
        io.DistributedBatchSampler(range(9), 2, 2, 2)
