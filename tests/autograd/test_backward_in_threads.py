import threading

import numpy as np
from gradient_tools import assert_values, leaf

import oarlock


def test_threads_accumulate_into_one_leaf():
    x = leaf(np.ones(1 << 16), "float32")  # Large enough for kernels to release the GIL.

    def work():
        for _ in range(50):
            (x * 2).backward()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_values(x.grad, np.full(1 << 16, 400.0))


def test_a_million_ops_run_backward_and_are_destroyed_on_a_small_stack():
    gradients = []

    def work():
        x = y = leaf(1.0)
        for _ in range(1_000_000):
            y = -y
        y.backward()
        del y
        gradients.append(x.grad.item())

    previous = threading.stack_size(256 * 1024)
    try:
        thread = threading.Thread(target=work)
        thread.start()
    finally:
        threading.stack_size(previous)
    thread.join()
    assert gradients == [1.0]


def test_a_tape_built_by_several_threads_runs_in_order():
    x, calls = leaf([1.0]), []
    hidden = x
    for _ in range(10):
        hidden = hidden * 1
    hidden.register_hook(lambda g: calls.append(g.item()))
    branches = []
    for factor in (2, 3):  # Each new thread starts to number its nodes from zero.
        thread = threading.Thread(target=lambda n: branches.append(hidden * n), args=[factor])
        thread.start()
        thread.join()
    oarlock.autograd.backward(branches)
    assert calls == [5.0]
