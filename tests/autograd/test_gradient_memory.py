"""Gradients are never summed into memory that something else can see."""

import numpy as np
import pytest
from gradient_tools import assert_values, leaf

import oarlock
from oarlock.autograd import PyLayer


def through_a_layer(x, make_gradient):
    class Supplied(PyLayer):
        @staticmethod
        def forward(ctx, x):
            return x + 0

        @staticmethod
        def backward(ctx, out_grad):
            return make_gradient()

    return Supplied.apply(x)


def through_a_hook(x, make_gradient):
    out = x + 0
    out.register_hook(lambda _: make_gradient())
    return out


SHARED = {
    "import": oarlock.from_dlpack,
    "view of an import": lambda array: oarlock.from_dlpack(array.reshape(1, 2))[0],
    "import of an export": lambda array: oarlock.from_dlpack(oarlock.from_dlpack(array)),
}


@pytest.mark.parametrize("share", SHARED.values(), ids=SHARED)
@pytest.mark.parametrize("route", [through_a_layer, through_a_hook])
@pytest.mark.parametrize("paths", [1, 3])
def test_a_gradient_in_borrowed_memory_is_only_read(share, route, paths):
    array, x = np.array([2.0, 5.0]), leaf([0.0, 0.0])
    for _ in range(2):
        oarlock.autograd.backward([route(x, lambda: share(array)) for _ in range(paths)])
    assert_values(x.grad, [4.0 * paths, 10.0 * paths])
    assert array.tolist() == [2.0, 5.0]


def test_what_grad_returns_and_what_a_hook_gets_may_be_written():
    array, x = np.array([2.0, 5.0]), leaf([0.0, 0.0])
    oarlock.grad(through_a_layer(x, lambda: oarlock.from_dlpack(array)), x)[0].zero_()
    x.register_hook(lambda gradient: gradient.scale_(3.0))
    through_a_layer(x, lambda: oarlock.from_dlpack(array)).backward()
    assert_values(x.grad, [6.0, 15.0])
    assert array.tolist() == [2.0, 5.0]


@pytest.mark.parametrize("share", [np.from_dlpack, lambda g: g[:], lambda g: g.detach()])
def test_what_shares_the_memory_of_grad_keeps_its_values(share):
    x = leaf([0.0, 0.0])
    x.backward()
    handle, shared = x.grad, share(x.grad)
    x.backward()
    assert shared.tolist() == [1.0, 1.0]
    assert handle.tolist() == x.grad.tolist() == [2.0, 2.0]


@pytest.mark.parametrize("convert", [oarlock.from_dlpack, oarlock.to_tensor])
def test_a_tensor_assigned_to_grad_keeps_its_values(convert):
    array, x, y = np.array([2.0, 5.0]), leaf([0.0, 0.0]), leaf([0.0, 0.0])
    x.grad = y.grad = given = convert(array)
    (x + y * 2).backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([3.0, 6.0], [4.0, 7.0])
    assert given.tolist() == array.tolist() == [2.0, 5.0]


def test_a_grad_that_the_tape_saved_keeps_its_values():
    x, weight = leaf([1.0]), leaf([1.0])
    (x * 3).backward()
    weighted = weight * x.grad
    x.backward()
    weighted.backward()
    assert_values(weight.grad, [3.0])


def test_a_pass_may_start_from_a_grad_that_it_changes():
    early, middle, late = leaf([1.0]), leaf([1.0]), leaf([1.0])
    (middle * 3).backward()
    oarlock.autograd.backward([early, middle, late], [middle.grad] * 3)
    assert [x.grad.item() for x in (early, middle, late)] == [3.0, 6.0, 3.0]


def test_a_grad_that_nothing_shares_keeps_its_memory():
    x = leaf([0.0, 0.0])
    x.backward()
    memory = x.grad._storage_identity
    x.backward()
    assert x.grad._storage_identity == memory
