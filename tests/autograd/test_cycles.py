"""Python's collector frees cycles through the tape, and nothing that the tape still needs."""

import gc
import threading
import weakref

import numpy as np
import pytest
from gradient_tools import assert_values, leaf

import oarlock
from oarlock import _C
from oarlock.autograd import PyLayer


class Owner:
    """Has a weight, and a factor that its hook and its layers put on gradients."""

    def __init__(self):
        self.weight = leaf([1.0, 2.0])
        self.factor = 10

    def hook(self, gradient):
        return gradient * self.factor


class Twice(PyLayer):
    @staticmethod
    def forward(ctx, x, owner):
        ctx.owner = owner
        return x + 0, x + 0

    @staticmethod
    def backward(ctx, first, second):
        return (first + second) * ctx.owner.factor


def hook_on_a_leaf(owner, x):
    x.register_hook(owner.hook)
    owner.out = x


def hook_on_a_leaf_that_its_own_tape_uses(owner, x):
    x.register_hook(owner.hook)
    owner.x, owner.square, owner.out = x, x * x, x + 0


def hook_far_down_the_tape(owner, x):
    owner.out = x + 0
    owner.out.register_hook(owner.hook)
    for _ in range(3000):
        owner.out = owner.out + 0


def hook_under_two_branches(owner, x):
    hidden = x + 0
    hidden.register_hook(owner.hook)
    owner.other, owner.out = hidden.exp(), hidden + 0


def hook_on_the_base_of_a_view(owner, x):
    base = x + 0
    base.register_hook(owner.hook)
    base.retain_grads()
    owner.out = base[:]


def hook_on_a_tensor_with_two_objects(owner, x):
    owner.out = x + 0
    owner.same = oarlock.Tensor(owner.out)
    owner.same.register_hook(owner.hook)


def context_of_two_outputs(owner, x):
    owner.other, owner.out = Twice.apply(x, owner)


def context_down_the_tape(owner, x):
    owner.out = Twice.apply(x, owner)[0] + 0


CYCLES = [
    hook_on_a_leaf,
    hook_on_a_leaf_that_its_own_tape_uses,
    hook_far_down_the_tape,
    hook_under_two_branches,
    hook_on_the_base_of_a_view,
    hook_on_a_tensor_with_two_objects,
    context_of_two_outputs,
    context_down_the_tape,
]
# Ways to hold on to the history of a tensor.
SURVIVORS = {
    "the tensor": lambda out: out,
    "a result": lambda out: out * 1,
    "a view": lambda out: out[:],
    "another object": oarlock.Tensor,
}


@pytest.mark.parametrize("build", CYCLES)
def test_a_cycle_is_freed(build):
    owner = Owner()
    build(owner, owner.weight)
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("keep", SURVIVORS.values(), ids=SURVIVORS)
@pytest.mark.parametrize("build", CYCLES)
def test_a_cycle_lasts_as_long_as_its_tape_can_run(build, keep):
    owner, x = Owner(), leaf([1.0, 2.0])
    build(owner, x)
    survivor, alive = keep(owner.out), weakref.ref(owner)
    del owner, x
    for generation in (0, 1, 2):
        gc.collect(generation)
    survivor.backward()
    assert alive().factor == 10
    del survivor
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("build", CYCLES)
def test_a_collection_during_a_pass_spares_what_is_still_to_run(build):
    def collect(gradient):
        gc.collect()

    owner, x = Owner(), leaf([1.0, 2.0])
    build(owner, x)
    out = owner.out * 1
    out.register_hook(collect)
    del owner
    out.backward()
    assert_values(x.grad, [10.0, 10.0])


def test_a_tensor_whose_hook_is_its_own_method_is_freed():
    gc.collect()
    start = _C.host_memory_stats()["in_use"]
    x = leaf(np.ones(1 << 16))
    x.register_hook(x.multiply)
    del x
    gc.collect()
    assert _C.host_memory_stats()["in_use"] == start


def test_a_young_collection_frees_a_young_cycle():
    gc.collect()
    owner = Owner()
    hook_under_two_branches(owner, owner.weight)
    alive = weakref.ref(owner)
    del owner
    gc.collect(0)
    assert alive() is None


@pytest.mark.parametrize("keep", SURVIVORS.values(), ids=SURVIVORS)
@pytest.mark.parametrize("build", CYCLES[2:])
def test_a_finalizer_may_bring_the_tape_back(build, keep):
    rescued = []

    class Rescuer(Owner):
        def __del__(self):
            rescued.append(keep(self.out))
            self.out = None

    owner, x = Rescuer(), leaf([1.0, 2.0])
    build(owner, x)
    del owner
    gc.collect()
    rescued.pop().backward()
    assert_values(x.grad, [10.0, 10.0])


def test_collections_spare_the_hooks_of_a_tensor_that_another_thread_uses():
    def hooked():
        owner, x = Owner(), leaf(np.ones(1 << 16))  # Large enough for kernels to release the GIL.
        hook_on_a_leaf(owner, x)
        return x

    x = hooked()
    thread = threading.Thread(target=lambda: [x.sum().backward() for _ in range(20)])
    thread.start()
    while thread.is_alive():
        gc.collect()
    assert x.grad[0].item() == 200


def test_a_long_cycle_is_freed_on_a_small_stack():
    def work():
        owner = Owner()
        owner.weight.register_hook(owner.hook)
        owner.out = owner.weight
        for _ in range(50_000):
            owner.out = -owner.out
        alive = weakref.ref(owner)
        del owner
        gc.collect()
        left.append(alive())

    left = []
    previous = threading.stack_size(1 << 20)
    try:
        thread = threading.Thread(target=work)
        thread.start()
    finally:
        threading.stack_size(previous)
    thread.join()
    assert left == [None]
