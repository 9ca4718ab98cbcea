"""Each run takes the locks, and meets the threads, that the eager call does."""

import contextlib
import functools
import threading
import types

import pytest
from agreement import agree, agree_when_saved, const

import oarlock as ol
from oarlock import jit

LOCKS = [threading.Lock, threading.RLock, threading.Semaphore, threading.Condition]
PATIENCE = 30  # Seconds. Only a failing test waits for so long.


def in_a_thread(function, *args):
    """Starts it, and returns a function that waits for its result."""
    results = []
    thread = threading.Thread(target=lambda: results.append(function(*args)), daemon=True)
    thread.start()

    def result(timeout=PATIENCE):
        thread.join(timeout)
        return results[0] if results else "waiting"

    return result


def is_free(lock):
    def attempt():
        if is_acquired := lock.acquire(blocking=False):
            lock.release()
        return is_acquired

    return in_a_thread(attempt)()


@pytest.mark.parametrize("make", LOCKS)
def test_a_warm_call_waits_for_a_lock_and_sees_what_changed_meanwhile(make, tmp_path):
    lock, state = make(), types.SimpleNamespace(scale=2)

    def f(x):
        with lock:
            return x * state.scale

    converted = agree(f)
    agree_when_saved(f, tmp_path)
    converted(const([1]))
    with lock:
        result = in_a_thread(converted, const([1]))
        assert result(0.02) == "waiting"
        state.scale = 3
    assert result().item() == 3
    assert is_free(lock)


def test_a_change_that_comes_too_late_is_refused():
    lock, state, started = threading.Lock(), types.SimpleNamespace(scale=2), threading.Event()

    @jit.to_static
    def f(x):
        started.set()
        with lock:
            return x * state.scale

    def attempt():
        with pytest.raises(jit.ConversionError, match=r"changed .*scale"):
            f(const([1]))

    f(const([1]))
    started.clear()
    with lock:
        result = in_a_thread(attempt)
        assert started.wait(PATIENCE)
        state.scale = 3
    assert result() is None
    assert is_free(lock)


@pytest.mark.parametrize("changes_state", [False, True])
def test_a_hook_finds_the_lock_as_in_eager(changes_state):
    lock, log, seen = threading.Lock(), [], []
    weight = ol.ones([1])
    weight.stop_gradient = False
    weight.register_hook(lambda _: seen.append(lock.locked()))

    @jit.to_static
    def f():
        with lock:
            (weight * 2).backward()
            if changes_state:
                log.append(1)
        (weight * 2).backward()

    f()
    f()
    assert (seen, f.trace_count, lock.locked()) == ([True, False] * 2, 1, False)


def test_python_objects_change_while_the_lock_is_held():
    lock, seen = threading.Lock(), []

    class Witness:
        def __del__(self):
            seen.append(lock.locked())

    @jit.to_static
    def f(state):
        with lock:
            state.value = None

    for _ in range(3):
        f(types.SimpleNamespace(value=Witness()))
    assert seen[1:] == [True, True]


def test_a_lock_is_taken_only_on_its_path_and_released_at_an_error():
    lock, total = threading.Lock(), ol.zeros([1], "float64")

    @jit.to_static
    def f(x, index):
        while x.sum() > 0:
            with lock:
                total.add_(x[index])
            x = x - 1

    f(const([2]), ol.to_tensor(0))
    with lock:
        assert in_a_thread(f, const([0]), ol.to_tensor(0))() is None
    with pytest.raises(IndexError):
        f(const([2]), ol.to_tensor(5))
    assert (total.item(), lock.locked()) == (3, False)


def test_a_lock_of_the_callers_may_be_released_for_a_while():
    lock = threading.Lock()

    def f(x):
        lock.release()
        x = x * 2
        lock.acquire()
        return x

    with lock:
        agree(f)
        assert lock.locked()


def test_a_lock_in_an_exit_stack():
    lock = threading.Lock()

    def f(x):
        with contextlib.ExitStack() as stack:
            stack.enter_context(lock)
            return x * 2

    converted = agree(f)
    with lock:
        result = in_a_thread(converted, const([1, 2]))
        assert result(0.02) == "waiting"
    assert result().tolist() == [2, 4]


def test_a_cached_function_may_take_a_lock():
    lock = threading.Lock()

    @functools.cache
    def name_of(number):
        with lock:
            return str(number)

    assert jit.to_static(lambda: name_of(1))() == "1"


def test_each_run_passes_a_barrier():
    rounds = []
    barrier = threading.Barrier(2, lambda: rounds.append(1), PATIENCE)
    f = jit.to_static(lambda: barrier.wait())
    for _ in range(3):
        other = in_a_thread(barrier.wait)
        assert {f(), other()} == {0, 1}
    assert (len(rounds), f.trace_count) == (3, 1)


def test_each_run_notifies_and_waits():
    condition, items, go = threading.Condition(), [], threading.Event()

    @jit.to_static
    def produce(x):
        go.wait()
        with condition:
            items.append(x * 2)
            condition.notify()
            return condition.wait(0)

    def consume():
        with condition:
            go.set()
            return condition.wait(PATIENCE) and items[-1].item()

    for value in (1, 2, 3):
        go.clear()
        consumed = in_a_thread(consume)
        assert produce(const([value])) is False
        assert consumed() == value * 2


def test_waiting_for_a_python_object_to_change_is_refused():
    condition, state = threading.Condition(), types.SimpleNamespace(is_ready=True)

    def f(x):
        with condition:
            condition.wait_for(lambda: state.is_ready)
        return x

    converted = agree(f)
    state.is_ready = False
    with pytest.raises(jit.ConversionError, match="cannot wait for another thread"):
        converted(const([1]))
    assert is_free(condition)
