import numpy as np
import pytest

import oarlock
from oarlock.autograd import hessian, jacobian


def leaf(values):
    return oarlock.to_tensor(values, "float64", stop_gradient=False)


def lists(blocks):
    return [lists(block) for block in blocks] if isinstance(blocks, tuple) else blocks.tolist()


def test_blocks_go_by_output_and_then_by_input():
    x, scale = leaf([1, 2]), leaf(3)
    y, z = x * x * scale, x.sum()
    assert lists(jacobian([y, z], [x, scale])) == [[[[6, 0], [0, 12]], [1, 4]], [[1, 1], 0]]
    assert lists(jacobian(y, (scale,))) == lists(jacobian([y], scale)) == [[1, 4]]
    assert lists(hessian(y.sum(), [x, scale])) == [[[[6, 0], [0, 6]], [2, 4]], [[2, 4], 0]]
    assert x.grad is None


def test_a_batch_axis_appears_once():
    x, matrix = leaf([[1, 2], [3, 4]]), np.arange(6.0).reshape(2, 3)
    assert jacobian(x @ leaf(matrix), x, 0).tolist() == [matrix.T.tolist()] * 2
    y = x[:, :1] ** 2 * x[:, 1:]
    assert jacobian(y[:, 0], x, 0).tolist() == [[4, 1], [24, 9]]
    assert hessian(y, x, 0).tolist() == [[[4, 2], [2, 0]], [[8, 6], [6, 0]]]


def test_results_can_be_differentiated():
    x = leaf([1, 2])
    hessian((x**4).sum(), x).sum().backward()
    assert x.grad.tolist() == [24, 48]


def test_linear_and_empty_outputs():
    x = leaf([1, 2])
    assert hessian(x.sum(), x).tolist() == [[0, 0], [0, 0]]
    assert jacobian(x[:0], x).shape == [0, 2]


def test_they_convert():
    def function(x, w):
        y = (x * w).tanh()
        (by_x, _), _ = jacobian([y, y * y], [x, w], 0)
        return (
            by_x * by_x.shape[2],
            jacobian(y[0], x),
            hessian(y.sum(1), x, 0),
            hessian(y.sum(), [w])[0][0],
        )

    converted = oarlock.jit.to_static(function)
    for start in (0.1, 0.5):
        x, w = leaf([[start, 1, 2], [0, 1, -1]]), leaf([[1], [start]])
        for found, expected in zip(converted(x, w), function(x, w), strict=True):
            np.testing.assert_allclose(found.numpy(), expected.numpy(), strict=True)
            slopes = (
                oarlock.grad(each.sum(), w, retain_graph=True)[0].numpy()
                for each in (found, expected)
            )
            np.testing.assert_allclose(*slopes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: jacobian(x * 2, x, 1), "None or 0"),
        (lambda x: jacobian(x[:1], x, 0), "one batch axis"),
        (lambda x: jacobian(x * 2, x.detach()), "stop_gradient=False"),
        (lambda x: hessian(x * x, x), "one number"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call(leaf([1, 2]))
