import random

import numpy as np
import pytest
from gradient_tools import assert_values, finite_differences, leaf

import oarlock
from oarlock import grad


@pytest.mark.parametrize(
    "write",
    [
        lambda t: t.add_(1),
        lambda t: t[0].zero_(),
        lambda t: t.reshape([2, 1]).scale_(2.0),
        lambda t: t.detach().fill_(0),
        lambda t: t.detach().set_value([0.0, 0.0]),
        oarlock.no_grad(lambda t: t.__setitem__(1, 5.0)),
    ],
)
@pytest.mark.parametrize("saved", ["input", "output"])
def test_overwriting_a_saved_tensor_is_detected(write, saved):
    hidden = leaf([1.0, 2.0]) * 1
    out = hidden.sin() if saved == "input" else hidden.exp()
    write(hidden if saved == "input" else out)
    with pytest.raises(RuntimeError, match=r"backward of (sin|exp): .*overwritten in place"):
        out.backward()


def test_an_optimizer_step_before_backward_is_detected():
    weight = leaf([1.0])
    weight.grad = oarlock.ones_like(weight)
    stale = weight * weight
    oarlock.optimizer.SGD(0.1, [weight]).step()
    with pytest.raises(RuntimeError, match="overwritten in place"):
        stale.backward()


def test_an_in_place_op_keeps_the_old_values_that_its_gradient_needs():
    x = leaf([2.0, 3.0])
    y = x * 1
    assert y.multiply_(y) is y
    y.backward()
    assert_values(x.grad, [4.0, 6.0])


def test_an_in_place_op_without_a_gradient_cuts_the_past_off():
    x = leaf([1.5, 2.5])
    y = x * 1
    y[0].floor_divide_(1)
    (y * 3).backward()
    assert_values(x.grad, [0.0, 3.0])


def test_a_plain_buffer_gains_a_history_through_a_view():
    x, buffer = leaf([1.0, 2.0]), oarlock.zeros([3, 2], "float64")
    column = buffer[:, 1]
    buffer[0] = x
    buffer[2].add_(x * x)
    assert not column.stop_gradient
    column.sum().backward()
    assert_values(x.grad, [0.0, 5.0])


@pytest.mark.parametrize("target", [lambda x: x, lambda x: x[0], lambda x: x.reshape([2, 1])[1]])
def test_a_leaf_is_written_only_under_no_grad(target):
    x = leaf([1.0, 2.0])
    with pytest.raises(ValueError, match=r"add_: cannot write in place to a .*leaf"):
        target(x).add_(1)
    assert_values(x, [1.0, 2.0])
    with oarlock.no_grad():
        target(x).add_(1)
    assert x.is_leaf
    assert x.sum().item() > 3


def test_a_view_cut_off_from_its_base_cannot_be_written():
    base = leaf([1.0, 2.0]) * 1
    with oarlock.no_grad():
        unrecorded = base[0]
    stopped = base[1]
    stopped.stop_gradient = True
    for view in (unrecorded, stopped, unrecorded.reshape([1])):
        with pytest.raises(ValueError, match="cut off from its base"):
            view.scale_(2.0)
    base.scale_(2.0)
    assert unrecorded.stop_gradient
    assert stopped.stop_gradient


def test_an_expanded_view_of_a_rewritten_base_is_an_error():
    base = leaf([1.0, 2.0]) * 1
    wide = base.expand([3, 2])
    base.scale_(2.0)
    with pytest.raises(NotImplementedError, match="expand it again"):
        wide.sum().backward()


def test_a_failed_write_leaves_the_history_alone():
    x = leaf([1.0, 2.0])
    y = x * 3
    with pytest.raises(ValueError):
        y.add_(leaf([1.0, 2.0, 3.0]))
    y.backward()
    assert_values(x.grad, [3.0, 3.0])


def test_a_base_that_is_itself_strided():
    x = leaf([1.0, 2.0, 3.0])
    base = oarlock.ones([4, 6], "float64")[1:, ::2].t().detach()
    base[1].multiply_(x)
    (base * oarlock.arange(9.0).reshape([3, 3])).sum().backward()
    assert_values(x.grad, [3.0, 4.0, 5.0])


VIEWS = [
    lambda t: t,
    lambda t: t[1:] if t.shape[0] > 1 else t,
    lambda t: t[..., ::2],
    lambda t: t[-1] if t.ndim > 1 else t,
    lambda t: t.transpose(list(range(t.ndim))[::-1]),
    lambda t: t.unsqueeze(0),
    lambda t: t.flatten(),  # A copy if the strides do not allow a view.
    lambda t: t.unbind(-1)[0] if t.ndim > 1 else t,
    lambda t: t.diagonal() if t.ndim > 1 else t,
]
WRITES = [
    lambda t, s: t.add_(s * s),
    lambda t, s: t.multiply_(s),
    lambda t, s: t.multiply_(t),
    lambda t, s: t.copy_(s),
    lambda t, s: t.fill_(0.5),
    lambda t, s: t.sin_(),
    lambda t, s: t.scale_(-0.7, 0.1),
]


def random_program(seed, x):
    """Views of views, and writes through them, with every view read at the end."""
    choose = random.Random(seed).choice
    tensors = [x * 1, oarlock.full_like(x, 0.3)]
    for _ in range(12):
        tensors.append(choose(VIEWS)(choose(tensors)))
        if choose([True, False]):
            choose(WRITES)(choose(tensors), choose(tensors).mean())
    return sum((t.clone().sin() * (1 + i)).sum() for i, t in enumerate(tensors)) + (x**3).sum()


@pytest.mark.parametrize("seed", range(60))
def test_random_writes_through_views_match_finite_differences_to_second_order(seed):
    point, direction = np.random.default_rng(seed).uniform(-1, 1, (2, 3, 4))

    def slope_at(array, create_graph=False):
        x = leaf(array)
        return x, grad(random_program(seed, x), x, create_graph=create_graph)[0]

    expected = finite_differences(
        lambda a: random_program(seed, oarlock.to_tensor(a)).item(), point
    )
    np.testing.assert_allclose(slope_at(point)[1].numpy(), expected, rtol=1e-5, atol=1e-5)

    x, slope = slope_at(point, create_graph=True)
    (curvature,) = grad(slope, x, oarlock.to_tensor(direction))
    ahead, behind = (slope_at(point + sign * 1e-6 * direction)[1].numpy() for sign in (1, -1))
    np.testing.assert_allclose(curvature.numpy(), (ahead - behind) / 2e-6, rtol=1e-5, atol=1e-5)
