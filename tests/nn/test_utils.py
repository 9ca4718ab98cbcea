import copy
import math
import pickle

import numpy as np
import pytest

import oarlock
from oarlock import nn
from oarlock.nn import utils

WEIGHT = [[3.0, 4.0], [0.0, -2.0]]


def linear():
    return nn.Linear(2, 2, nn.initializer.Assign(WEIGHT), bias_attr=False)


@pytest.mark.parametrize(
    ("dim", "lengths"), [(0, [5, 2]), (1, [3, 20**0.5]), (-1, 29**0.5), (None, 29**0.5)]
)
def test_weight_norm_splits_a_weight_and_joins_it_again(dim, lengths):
    layer = utils.weight_norm(linear(), dim=dim)
    assert list(layer.state_dict()) == ["weight_v", "weight_g"]
    assert layer.weight_g.tolist() == pytest.approx(lengths)
    layer.weight_g.set_value(layer.weight_g * 2)
    layer.weight_v.set_value(layer.weight_v * 7)
    np.testing.assert_allclose(layer(oarlock.eye(2)).numpy(), 2 * np.array(WEIGHT), 1e-6)
    assert list(utils.remove_weight_norm(layer).state_dict()) == ["weight"]
    np.testing.assert_allclose(layer(oarlock.eye(2)).numpy(), 2 * np.array(WEIGHT), 1e-6)


def test_weight_norm_s_gradients():
    layer = utils.weight_norm(linear())
    layer(oarlock.eye(2)).sum().backward()
    assert layer.weight_g.grad.tolist() == pytest.approx([1.4, -1])
    np.testing.assert_allclose(layer.weight_v.grad.numpy(), [[0.16, -0.12], [1, 0]], atol=1e-6)


def test_spectral_norm_estimates_only_in_training():
    oarlock.seed(0)
    layer = utils.spectral_norm(linear(), n_power_iterations=10)
    assert list(layer.state_dict()) == ["weight_orig", "weight_u", "weight_v"]
    first = layer.weight_u.tolist()
    layer.eval()(oarlock.eye(2))
    assert layer.weight_u.tolist() == first
    outputs = [layer.train()(oarlock.eye(2)) for _ in range(2)]
    u, (greatest, _), v = np.linalg.svd(WEIGHT)
    np.testing.assert_allclose(outputs[1].numpy(), WEIGHT / greatest, 1e-5)
    sum(outputs).sum().backward()
    expected = 1 / greatest - np.sum(WEIGHT) / greatest**2 * np.outer(u[:, 0], v[0])
    np.testing.assert_allclose(layer.weight_orig.grad.numpy(), 2 * expected, 1e-4)


@pytest.mark.parametrize("wrap", [utils.weight_norm, utils.spectral_norm])
@pytest.mark.parametrize(
    "change",
    [
        copy.deepcopy,
        lambda layer: pickle.loads(pickle.dumps(layer)),
        lambda layer: layer.to("npu:1").to("cpu"),
        oarlock.jit.to_static,
    ],
    ids=["copy", "pickle", "move", "convert"],
)
def test_a_computed_weight_trains_alike_after(wrap, change):
    def losses(change):
        oarlock.seed(0)
        model = change(nn.Sequential(wrap(linear())))
        sgd = oarlock.optimizer.SGD(0.1, model.parameters())
        for _ in range(3):
            (loss := model(oarlock.ones([1, 2])).square().sum()).backward()
            sgd.step()
            sgd.clear_grad()
            yield loss.item()

    assert list(losses(change)) == pytest.approx(list(losses(lambda layer: layer)), rel=1e-5)


def with_gradients(*grads):
    parameters = [nn.Parameter(oarlock.zeros([len(grad)])) for grad in grads]
    for parameter, grad in zip(parameters, grads, strict=True):
        parameter.grad = oarlock.to_tensor(grad, "float32")
    return parameters


@pytest.mark.parametrize(("order", "norm"), [(2, 13), (1, 19), (math.inf, 12), (0, 2)])
def test_clip_grad_norm(order, norm):
    a, b = with_gradients([3, -4], [12])
    unused = nn.Parameter(oarlock.zeros([1]))
    assert utils.clip_grad_norm_(iter([unused, a, b, a]), 100, order).item() == norm
    assert utils.clip_grad_norm_([a, b], norm / 2, order).item() == norm
    assert a.grad.tolist() + b.grad.tolist() == pytest.approx([1.5, -2, 6])


def test_huge_gradients_are_clipped_and_infinite_ones_reported():
    huge, infinite = with_gradients([3e30, 4e30], [math.inf])
    with pytest.raises(RuntimeError, match="inf"):
        utils.clip_grad_norm_([huge, infinite], 1, error_if_nonfinite=True)
    utils.clip_grad_norm_(huge, 1)
    assert huge.grad.tolist() == pytest.approx([0.6, 0.8])


def test_clip_grad_value():
    (parameter,) = with_gradients([3, -4, 1])
    utils.clip_grad_value_(parameter, 2)
    assert parameter.grad.tolist() == [2, -2, 1]


def test_parameters_go_to_a_vector_and_back():
    layer = nn.Linear(2, 1)
    utils.vector_to_parameters(oarlock.to_tensor([1.0, 2, 3, 4]), layer.parameters())
    assert (layer.weight.tolist(), layer.bias.tolist()) == ([[1], [2]], [3])
    with pytest.raises(ValueError, match="3 elements"):
        utils.vector_to_parameters(oarlock.zeros([2]), layer.parameters())
    vector = utils.parameters_to_vector(layer.parameters())
    assert (vector.tolist(), vector.stop_gradient) == ([1, 2, 3], False)


def test_vectors_convert():
    layer = nn.Linear(2, 1, nn.initializer.Constant(1.0))

    @oarlock.jit.to_static
    def scale(factor):
        vector = utils.parameters_to_vector(layer.parameters())
        utils.vector_to_parameters(vector * factor, layer.parameters())

    for factor in (2.0, 3.0):
        scale(oarlock.to_tensor(factor))
    assert layer.weight.tolist() == [[6], [6]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda layer: utils.weight_norm(layer, "bias"), ValueError, "no parameter 'bias'"),
        (lambda layer: utils.weight_norm(layer, dim=2), ValueError, "not an axis"),
        (lambda layer: utils.spectral_norm(layer, n_power_iterations=0), ValueError, "positive"),
        (utils.remove_weight_norm, ValueError, "no weight_norm"),
        (lambda _: utils.weight_norm(utils.weight_norm(linear())), RuntimeError, "already has"),
    ],
)
def test_misuse_leaves_the_layer_as_it_was(call, error, message):
    layer = linear()
    with pytest.raises(error, match=message):
        call(layer)
    assert list(layer.state_dict()) == ["weight"]
