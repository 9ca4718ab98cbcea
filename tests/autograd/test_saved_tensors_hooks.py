import gc
import weakref

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit
from oarlock.autograd import PyLayer, saved_tensors_hooks


def leaf():
    return ol.to_tensor([1.0, 2.0], stop_gradient=False)


def through_numpy():
    return saved_tensors_hooks(lambda x: x.numpy(), ol.to_tensor)


class Cube(PyLayer):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x * x

    @staticmethod
    def backward(context, grad):
        return 3 * context.saved_tensor()[0] ** 2 * grad


@pytest.mark.parametrize("cube", [lambda x: x**3, jit.to_static(lambda x: x**3), Cube.apply])
def test_gradients_use_what_is_unpacked(cube):
    x = leaf()
    with saved_tensors_hooks(lambda x: x.tolist(), lambda kept: ol.to_tensor(kept).clip(min=3)):
        y = cube(x)
    assert ol.grad(y, x)[0].tolist() == [27, 27]
    assert ol.grad(cube(x), x)[0].tolist() == [3, 12]


def test_higher_orders_pass_through_inputs_and_outputs():
    x = leaf()
    with through_numpy():
        (first,) = ol.grad((x * x).exp(), x, create_graph=True)
    (second,) = ol.grad(first, x)
    np.testing.assert_allclose(second.numpy(), [6 * np.e, 18 * np.e**4], rtol=1e-6)


def test_the_memory_is_given_up_and_so_is_what_was_packed():
    packed, x = [], ol.ones([1 << 16])
    x.stop_gradient = False

    def pack(tensor):
        packed.append(weakref.ref(array := tensor.numpy().copy()))
        return array

    before = ol._C.host_memory_stats()["in_use"]
    with saved_tensors_hooks(pack, ol.to_tensor):
        total = x.exp().sum()
    assert ol._C.host_memory_stats()["in_use"] == before
    total.backward(retain_graph=True)
    assert packed[0]() is not None
    total.backward()
    gc.collect()
    assert packed[0]() is None
    with pytest.raises(RuntimeError, match="freed by an earlier"):
        total.backward()


def test_a_write_to_a_tensor_that_the_hook_kept_is_noticed():
    with saved_tensors_hooks(lambda x: x, lambda x: x):
        y = leaf().exp()
    y.detach().fill_(0)
    with pytest.raises(RuntimeError, match="overwritten"):
        y.backward()


def test_faults_of_the_hooks_reach_the_caller():
    with pytest.raises(ZeroDivisionError), saved_tensors_hooks(lambda x: 1 / 0, print):
        leaf().exp()
    with saved_tensors_hooks(lambda x: x, lambda x: x[:1]):
        y = leaf().exp()
    with pytest.raises(TypeError, match=r"must return a strided float32\[2\].*got .*\[1\]"):
        y.backward()


def test_converted_code_cannot_enter_the_guard():
    decorated = through_numpy()(lambda x: x.exp())

    def entering(x):
        with through_numpy():
            return x.exp()

    for function in (decorated, entering):
        with pytest.raises(jit.ConversionError):
            jit.to_static(function)(leaf())


@pytest.mark.parametrize("successes", [0, 1])
def test_a_write_in_place_is_recorded_though_its_pack_hook_fails(successes):
    x = leaf()
    y = x * 1
    answers = iter([None] * successes)
    with pytest.raises(StopIteration), saved_tensors_hooks(lambda _: next(answers), ol.to_tensor):
        y.multiply_(x)
    y.sum().backward()
    assert y.tolist() == [1, 4]
    assert x.grad.tolist() == [2, 4]
