import pytest

import oarlock
from oarlock.testing import gradcheck


def point():
    return oarlock.linspace(0.5, 2, 50)


class Cube(oarlock.autograd.PyLayer):
    """Its gradient is right, but is not itself recorded against x."""

    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, grad):
        return 3 * ctx.saved_tensor()[0].detach() ** 2 * grad


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_right_gradients_pass(dtype):
    def function(x, power, pair):
        return {"a": x.sin() * pair[0], "b": [x**power + pair[1], x.argmax()]}

    x = point()
    gradcheck(function, [x, 3, (point(), point() + 1)], dtype=dtype)
    assert (x.dtype, x.stop_gradient) == (oarlock.float32, True)


def test_one_wrong_element_is_noticed():
    with pytest.raises(AssertionError, match="order 1 for input 1 is wrong"):
        gradcheck(lambda y, x: y + oarlock.concat([x[:-1], x[-1:].detach()]), [point(), point()])


def test_the_second_order_is_checked_unless_one_is_asked_for():
    gradcheck(Cube.apply, point(), order=1)
    with pytest.raises(AssertionError, match="order 2 for input 0 is wrong"):
        gradcheck(Cube.apply, point())


def test_only_inputs_that_want_a_gradient_are_checked_if_there_are_any():
    x, y = point(), point()
    x.stop_gradient = False
    gradcheck(lambda x, y: x * y.detach(), [x, y])
    y.stop_gradient = False
    with pytest.raises(AssertionError, match="input 1"):
        gradcheck(lambda x, y: x * y.detach(), [x, y])


def test_each_call_draws_the_same_numbers_even_under_no_grad():
    with oarlock.no_grad():
        gradcheck(lambda x: oarlock.nn.functional.dropout(x.exp()), point())


def test_the_tolerance_has_its_effect():
    def slightly_off(x):
        return x + 1e-4 * x.detach()

    gradcheck(slightly_off, point(), tolerance=1000)
    with pytest.raises(AssertionError, match="order 1"):
        gradcheck(slightly_off, point())


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([oarlock.arange(3)], {}, "no float tensor"),
        (point(), {"dtype": "float16"}, "float64 or float32"),
        (point(), {"order": 0}, "must be positive"),
    ],
)
def test_bad_arguments(inputs, options, message):
    with pytest.raises(ValueError, match=message):
        gradcheck(oarlock.abs, inputs, **options)
