import gc
import weakref

import numpy as np
import pytest
from gradient_tools import assert_values, leaf

import oarlock
from oarlock.autograd import PyLayer


def py_layer(forward, backward):
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Custom", (PyLayer,), methods).apply


class Exp(PyLayer):
    @staticmethod
    def forward(ctx, x, *, rate=1.0):
        assert not oarlock.is_grad_enabled()
        out = (x * rate).exp()
        ctx.save_for_backward(out)
        ctx.rate = rate
        return out

    @staticmethod
    def backward(ctx, out_grad):
        (out,) = ctx.saved_tensor()
        return out_grad * out * ctx.rate


def test_first_and_second_order():
    x = leaf([0.0, 1.0])
    (first,) = oarlock.grad(Exp.apply(x, rate=2.0), x, create_graph=True)
    first.backward()
    assert_values(first, 2 * np.exp([0.0, 2.0]))
    assert_values(x.grad, 4 * np.exp([0.0, 2.0]))


def test_nothing_is_recorded_without_a_gradient():
    assert Exp.apply(oarlock.ones([2])).stop_gradient
    with oarlock.no_grad():
        assert Exp.apply(leaf(1.0)).stop_gradient


def test_a_saved_tensor_is_checked_and_freed():
    out = Exp.apply(leaf([1.0]))
    out.backward()
    with pytest.raises(RuntimeError, match=r"backward of Exp.*retain_graph"):
        out.backward()
    out = Exp.apply(leaf([1.0]))
    out.add_(1)
    with pytest.raises(RuntimeError, match=r"backward of Exp.*overwritten"):
        out.backward()


@pytest.mark.parametrize("materialize", [True, False])
def test_several_inputs_and_outputs(materialize):
    seen = []

    def forward(ctx, pair, label):
        ctx.set_materialize_grads(materialize)
        constant = pair[0] * 0
        ctx.mark_non_differentiable(constant)
        return pair[0] + pair[1], label, constant

    def backward(ctx, total_grad, constant_grad):
        seen.append(None if constant_grad is None else constant_grad.tolist())
        return [total_grad.scale_(2.0), None]

    x, y, weights = leaf([1.0]), leaf([2.0]), oarlock.ones([1], "float64")
    total, label, constant = py_layer(forward, backward)([x, y], "text")
    assert (label, constant.stop_gradient) == ("text", True)
    total.backward(weights)
    assert_values(x.grad, [2.0])
    assert_values(weights, [1.0])
    assert y.grad is None
    assert seen == [[0.0] if materialize else None]


def test_an_input_returned_unchanged_keeps_its_own_history():
    reverse = py_layer(lambda ctx, x: x, lambda ctx, g: -g)
    x = leaf([1.0])
    hidden = x * 2
    out = reverse(hidden)
    (out * 10 + hidden).backward(retain_graph=True)
    assert_values(x.grad, [-18.0])
    with pytest.raises(ValueError, match="PyLayer"):
        out.scale_(2.0)
    hidden.scale_(2.0)
    with pytest.raises(NotImplementedError, match="PyLayer"):
        out.backward()


def test_an_input_overwritten_and_returned_is_an_in_place_op():
    double = py_layer(lambda ctx, x: x.scale_(2.0), lambda ctx, g: g * 2)
    x = leaf([1.0, 1.0])
    hidden = x * 1
    part = hidden[:1]
    assert double(part) is part
    hidden.backward()
    assert_values(x.grad, [2.0, 1.0])


def test_an_input_overwritten_and_not_returned_is_an_error():
    with pytest.raises(ValueError, match="must also return"):
        py_layer(lambda ctx, x: x.scale_(2.0) * 1, lambda ctx, g: g)(leaf([1.0]) * 1)


def test_backward_inside_backward():
    weight = leaf([3.0])

    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x * weight

    def recompute(ctx, out_grad):
        x = ctx.saved_tensor()[0].detach()
        x.stop_gradient = False
        with oarlock.enable_grad():
            (x * x * weight).backward(out_grad)
        return x.grad

    x = leaf([2.0])
    py_layer(forward, recompute)(x).backward()
    assert_values(x.grad, [12.0])
    assert_values(weight.grad, [4.0])


@pytest.mark.parametrize(
    ("backward", "error", "message"),
    [
        (lambda ctx, g: (g, g), ValueError, "backward of Custom: expected 1 gradients.*got 2"),
        (lambda ctx, g: g.sum(), ValueError, r"backward of Custom: got the gradient float64\[\]"),
        (lambda ctx, g: 1.0, TypeError, "Tensor or None, got float"),
        (lambda ctx, g: {}["key"], KeyError, "key"),
    ],
)
def test_a_faulty_backward_is_explained(backward, error, message):
    out = py_layer(lambda ctx, x: x * 2, backward)(leaf([1.0, 2.0]))
    with pytest.raises(error, match=message):
        out.backward()


def test_a_faulty_forward_is_explained_and_restores_the_mode():
    with pytest.raises(TypeError, match="must return a Tensor"):
        py_layer(lambda ctx, x: 3, None)(leaf(1.0))
    with pytest.raises(TypeError, match="save_for_backward takes tensors"):
        py_layer(lambda ctx, x: ctx.save_for_backward(3), None)(leaf(1.0))
    assert oarlock.is_grad_enabled()


def test_the_context_goes_with_the_output():
    contexts = []

    def forward(ctx, x):
        contexts.append(weakref.ref(ctx))
        ctx.out = x * 2
        return ctx.out

    out = py_layer(forward, None)(leaf(1.0))
    assert contexts[0]() is not None
    del out
    gc.collect()
    assert contexts[0]() is None
