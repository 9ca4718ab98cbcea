"""Each run takes the locks, and meets the threads, that the eager call does."""

import contextlib
import functools
import itertools
import sys
import threading
import time
import types
import weakref

import pytest
from agreement import agree, agree_when_saved, const, var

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


def runs_eagerly(reason):
    return pytest.warns(jit.ConversionWarning, match=f"runs eagerly, because .*{reason}")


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
    state, seen = types.SimpleNamespace(value=None), []
    lock = threading.Semaphore()
    lock._cond.notify = lambda *_: seen.append(state.value)  # Each release calls it.

    @jit.to_static
    def f(x):
        with lock:
            state.value = x

    f(const([1]))
    f(const([2]))
    assert seen[-1].item() == 2


@pytest.mark.parametrize("is_weak", [False, True])
def test_what_a_run_drops_may_take_a_lock_that_it_kept(is_weak):
    lock, seen = threading.Lock(), []

    def look():
        seen.append(lock.locked())

    class Plain:
        pass

    class Witness:
        def __del__(self):
            look()

    @jit.to_static
    def f(state, x):
        with lock:
            state.last = x
        state.value = None

    for _ in range(3):
        state = types.SimpleNamespace(last=None, value=Plain() if is_weak else Witness())
        if is_weak:
            weakref.finalize(state.value, look)
        f(state, const([1]))
    assert seen[-2:] == [False, False]


@pytest.mark.parametrize("has_acted", [False, True])
def test_a_run_does_not_wait_for_a_lock_while_it_keeps_another(has_acted):
    first, second, state = threading.Lock(), threading.Lock(), types.SimpleNamespace(last=None)
    total = const([0])

    @jit.to_static
    def f(x):
        with first:
            state.last = x
            if has_acted:
                total.add_(x)
        with second:
            return x * 2

    f(const([1]))
    with second:
        result = in_a_thread(f, const([2]))
        assert result(0.02) == "waiting"
        assert first.acquire(timeout=PATIENCE)
    first.release()
    assert (result().item(), state.last.item(), total.item()) == (4, 2, 3 * has_acted)
    assert is_free(first) and is_free(second)


def test_a_hook_may_have_the_function_traced_again_under_its_lock():
    lock, tables = threading.Lock(), [[2], []]
    weight = ol.ones([1])
    weight.stop_gradient = False
    weight.register_hook(lambda _: tables[1].append(1))

    @jit.to_static
    def f(x):
        with lock:
            (weight * tables[0][0]).backward()
        return x * len([tables])

    assert [in_a_thread(f, const([3]))().item() for _ in range(2)] == [3, 3]
    assert (tables[1], lock.locked()) == ([1, 1], False)


@pytest.mark.parametrize("is_warm", [False, True])
def test_ctrl_c_leaves_no_lock_held(is_warm):
    first, second, state = threading.Lock(), threading.Lock(), types.SimpleNamespace(last=None)

    def f(x):
        with first:
            state.last = x
        with second:
            return x * 2

    def is_interrupted(converted, after):
        events = itertools.count()

        def interrupt(frame, event, _):  # Python handles signals at these two.
            is_near = frame.f_code.co_filename.endswith(("locks.py", "threading_functions.py"))
            is_near |= frame.f_code.co_name == "eagerly"
            is_near &= frame.f_code.co_name != "<genexpr>"  # Closing one would swallow it.
            if event in ("call", "c_return") and is_near and next(events) == after:
                raise KeyboardInterrupt

        x = const([1])
        try:
            sys.setprofile(interrupt)
            converted(x)
        except KeyboardInterrupt:
            return True
        finally:
            sys.setprofile(None)
        return False

    warm = jit.to_static(f)
    for _ in range(2):
        warm(const([1]))
    after = 0
    while is_interrupted(warm if is_warm else jit.to_static(f), after):
        assert not (first.locked() or second.locked()), after
        after += 1
    assert after > 10


@pytest.mark.parametrize("make", LOCKS[:3])
def test_a_path_may_leave_a_generator_inside_a_lock(make):
    lock = make()

    def pieces(x):
        with lock:
            yield x * 2
            yield x * 3

    def f(x):
        if x.sum() > 0:
            rest = pieces(x)
            x = next(rest)
        return x

    def asks(x):
        if x.sum() > 0:
            rest = pieces(x)
            x = next(rest)
        if lock.acquire(blocking=False):
            lock.release()
            return x * 5
        return x

    converted = agree(f)
    assert is_free(lock)
    with lock:
        assert in_a_thread(converted, var([-1, 0]))().tolist() == [-1, 0]
        result = in_a_thread(converted, var([1, 2]))
        assert result(0.02) == "waiting"
    assert result().tolist() == [2, 4]
    with runs_eagerly("whether a generator holds"):
        assert jit.to_static(asks)(const([1])).item() == asks(const([1])).item()
    assert is_free(lock)


def test_a_path_may_leave_a_generator_inside_a_condition(tmp_path):
    condition = threading.Condition()

    def pieces(x):
        with condition:
            yield x * 2
            condition.notify()

    def f(x):
        if x.sum() > 0:
            rest = pieces(x)
            x = next(rest)
        return x

    with runs_eagerly("whether a generator holds"):
        agree(f)
    agree_when_saved(f, tmp_path)
    assert is_free(condition)


def test_a_thread_that_a_barrier_lets_go_sees_the_changes_so_far():
    state, seen = types.SimpleNamespace(y=None), []
    barrier = threading.Barrier(1, lambda: seen.append(state.y.item()))

    @jit.to_static
    def f(x):
        state.y = x * 2
        barrier.wait()

    with runs_eagerly("waits at a barrier"):
        for value in (1, 2):
            f(const([value]))
    assert seen == [2, 4]


def test_a_thread_that_an_event_wakes_sees_the_changes_so_far():
    state, done, read = types.SimpleNamespace(y=None), threading.Event(), threading.Event()

    @jit.to_static
    def produce(x):
        state.y = x * 2
        done.set()
        read.wait()

    def consume():
        done.wait(PATIENCE)
        found = state.y
        read.set()
        return found.item()

    with runs_eagerly("sets an event"):
        for value in (1, 2, 3):
            done.clear()
            read.clear()
            consumed = in_a_thread(consume)
            produce(const([value]))
            assert consumed() == value * 2


def test_a_thread_sees_what_changed_under_a_lock_while_the_call_waits_for_it():
    lock, items, go = threading.Lock(), [], threading.Event()

    @jit.to_static
    def produce(x):
        with lock:
            items.append(x * 2)
        go.wait()

    def consume():
        deadline = time.monotonic() + PATIENCE
        while not items and time.monotonic() < deadline:
            time.sleep(0.001)
        found = [item.item() for item in items]
        go.set()
        return found

    go.set()
    with runs_eagerly("waits for an event"):
        produce(const([1]))
    go.clear()
    items.clear()
    consumed = in_a_thread(consume)
    produce(const([2]))
    assert consumed() == [4]


class Total:
    def __init__(self):
        self.lock, self.sum = threading.Lock(), const([0])

    def __iadd__(self, x):
        with self.lock:
            self.sum.add_(x)
        return self


def add_by_operator(total, x):
    total += x


def without_source(text):
    namespace = {}
    exec(text, namespace)
    return namespace["f"]


@pytest.mark.parametrize(
    "add",
    [add_by_operator, without_source("def f(total, x):\n with total.lock: total.sum.add_(x)")],
)
def test_code_that_is_not_rewritten_takes_its_lock_at_each_call(add):
    total, converted = Total(), jit.to_static(add)
    with runs_eagerly("not rewritten may use a lock"):
        converted(total, const([1]))
    with total.lock:
        result = in_a_thread(converted, total, const([2]))
        assert (result(0.02), total.sum.item()) == ("waiting", 1)
    assert (result(), total.sum.item()) == (None, 3)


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


def test_a_call_may_wait_for_a_python_object_to_change():
    condition, state = threading.Condition(), types.SimpleNamespace(is_ready=True)

    def f(x):
        with condition:
            condition.wait_for(lambda: state.is_ready)
        return x

    converted = agree(f)
    state.is_ready = False

    def make_ready():
        with condition:
            state.is_ready = True
            condition.notify()

    with condition, runs_eagerly("cannot wait for another thread"):
        made_ready = in_a_thread(make_ready)
        assert converted(const([1])).item() == 1
    assert made_ready() is None
    assert is_free(condition)
