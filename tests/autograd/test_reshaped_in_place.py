"""The tape, when a tensor changes its shape or dtype in place and nothing records it."""

import pytest

import oarlock as ol
import oarlock.nn.functional as F


def image():
    return ol.ones([1, 1, 4, 4], requires_grad=True)


@pytest.mark.parametrize("shape", [[1, 1, 64, 64], [1, 1, 2, 2], [16]])
@pytest.mark.parametrize("use", [ol.mean, lambda x: F.avg_pool2d(x, 2).sum()])
def test_a_leaf_that_was_resized_refuses_the_gradient_of_its_old_shape(use, shape):
    x = image()
    loss = use(x)
    with ol.no_grad():
        x.resize_(shape)
    with pytest.raises(RuntimeError, match="another shape after it was used"):
        loss.backward()
    assert x.grad is None


def test_a_leaf_that_was_resized_keeps_its_hooks_and_takes_new_gradients():
    x = image()
    handle = x.register_hook(lambda grad: grad * 3)
    with ol.no_grad():
        x.resize_([2])
    x.sum().backward()
    assert x.is_leaf
    assert x.grad.tolist() == [3, 3]
    handle.remove()
    x.sum().backward()
    assert x.grad.tolist() == [4, 4]


def test_a_result_that_was_resized_unrecorded_refuses_a_gradient():
    y = image() * 2
    with ol.no_grad():
        y.resize_([1, 1, 2, 2])
    with pytest.raises(NotImplementedError, match="another shape in place under no_grad"):
        F.avg_pool2d(y, 2).sum().backward()


def test_a_result_that_was_resized_goes_on_retaining_its_gradient():
    x = ol.ones([4], requires_grad=True)
    y = x * 2
    y.retain_grads()
    y.resize_([2]).sum().backward()
    assert y.grad.tolist() == [1, 1]
    assert x.grad.tolist() == [2, 2, 0, 0]


def test_the_gradient_of_a_leaf_follows_its_dtype():
    x = ol.ones([2], requires_grad=True)
    x.sum().backward()
    with ol.no_grad():
        x.cast_("float64")
    assert x.grad.dtype is ol.float64
    x.sum().backward()
    assert x.grad.tolist() == [2, 2]
