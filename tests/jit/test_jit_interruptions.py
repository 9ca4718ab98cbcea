"""Ctrl-C and fork, in the middle of a conversion."""

import os
import signal
import sys
import threading
import types

import pytest
from agreement import const

import oarlock as ol
from oarlock import jit


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_converts():
    state, reached, forked = types.SimpleNamespace(last=None), threading.Event(), threading.Event()

    @jit.not_to_static
    def pause():
        reached.set()
        forked.wait()

    @jit.to_static
    def f(x, pauses):
        state.last = x * 2
        if pauses:
            pause()

    thread = threading.Thread(target=f, args=(const(1), True))
    thread.start()
    assert reached.wait(60)
    if (child := os.fork()) == 0:
        is_right = False
        try:
            signal.alarm(60)
            was_untouched = state.last is None
            f(const(4), False)
            is_right = was_untouched and state.last.item() == 8
        finally:
            os._exit(not is_right)
    forked.set()
    thread.join()
    assert (os.waitpid(child, 0)[1], state.last.item()) == (0, 2)


def interrupted_at(count, function, *args):
    """Whether there was a `count`th call of a Python function to raise KeyboardInterrupt from."""

    def interrupt(*_):
        nonlocal count
        count -= 1
        if count == 0:
            raise KeyboardInterrupt

    previous = sys.gettrace()
    sys.settrace(interrupt)
    try:
        function(*args)
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(previous)
    return count <= 0


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_anywhere_leaves_no_placeholder_and_no_lock():
    def f(x, state):
        with ol.no_grad():
            state.last = x * 2
            if x > 0:
                state.log.append(x * 3)

    jit.to_static(f)(const(1), types.SimpleNamespace(last=None, log=[]))
    count = 1
    while True:
        converted, state = jit.to_static(f), types.SimpleNamespace(last=None, log=[])
        if not interrupted_at(count, converted, const(1), state):
            break
        assert state.last is None or state.last.item() == 2
        assert [entry.item() for entry in state.log] in ([], [3])
        assert ol.is_grad_enabled()
        assert not jit.in_to_static_mode()
        if count % 100 == 1:
            thread = threading.Thread(target=converted, args=(const(5), state), daemon=True)
            thread.start()
            thread.join(60)
            assert state.last.item() == 10
        count += 20
    assert count > 500
