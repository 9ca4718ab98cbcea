"""A library with no C++: its ops compute, differentiate and fuse from their formulas alone."""

import itertools

import formula_ops as ops
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oarlock
from tests.onnx.exporting import Exported, noise, spec

X = np.linspace(-3, 3, 38)


def leaf(values, dtype="float64"):
    return oarlock.to_tensor(values, dtype, stop_gradient=False)


def slope(y, x, create_graph=True):
    return oarlock.grad(y.sum(), x, create_graph=create_graph, retain_graph=True)[0]


def test_its_gradient_fuses_with_those_of_built_in_ops():
    def chain(x):
        return ops.mix(ops.bell(x + 1, 2.0), ops.offset_cube(x.tanh()), 0.3, True) * x

    x, converted = leaf(X), oarlock.jit.to_static(chain)
    fused, separate = (slope(each(x), x, create_graph=False) for each in (converted, chain))
    assert_allclose(fused.numpy(), separate.numpy(), atol=1e-13)
    assert str(converted.program).count("fused.rows") == 1


def test_one_formula_gives_every_order():
    x, z = leaf(X), X / 2
    y = ops.bell(x, 2.0)
    assert_allclose(slope(y, x, create_graph=False).numpy(), -z / 2 * np.exp(-z * z / 2))
    for order, hermite in enumerate([1, -z, z**2 - 1, 3 * z - z**3, z**4 - 6 * z**2 + 3]):
        assert_allclose(y.numpy(), hermite * np.exp(-z * z / 2) / 2**order, atol=1e-14)
        y = slope(y, x)


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize(("squared", "negated"), list(itertools.product([False, True], repeat=2)))
def test_flags_choose_and_gradients_undo_broadcasting(squared, negated, create_graph):
    a, b, w = X.reshape(2, 19), X[:19], np.array([[0.25], [2.0]])
    x, y, weight = leaf(a), leaf(b), leaf(w)
    sign, share = -1 if negated else 1, w * w if squared else w
    out = ops.mix(x, y, weight, squared, negated)
    assert_allclose(out.numpy(), sign * (a + share * (b - a)))
    expected = [
        np.broadcast_to(1 - share, a.shape),
        np.full(19, share.sum()),
        (b - a).sum(1, keepdims=True) * (2 * w if squared else 1),
    ]
    for tensor, values in zip((x, y, weight), expected, strict=True):
        assert_allclose(slope(out, tensor, create_graph).numpy(), sign * values, strict=True)


def test_a_tensor_is_kept_only_for_the_gradients_that_read_it():
    x = leaf([1.0, 2.0])
    y = x * 1
    ops.mix_(y, oarlock.zeros([2], "float64"), 0.25)
    assert slope(y, x).tolist() == [0.75, 0.75]


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_constant_gradient_has_the_shape_of_its_input(create_graph):
    x = leaf([-2.5, -1.5, 0.5, 1.5, 2.0])
    y = ops.stair(x)
    x.detach().zero_()
    assert y.tolist() == [np.inf, -2, np.inf, 1, np.inf]
    assert slope(y, x, create_graph).tolist() == [0] * 5


def test_a_formula_calls_the_ops_of_its_own_library():
    x = leaf(X)
    assert_allclose(slope(slope(ops.offset_cube(x), x), x).numpy(), 6 * X)


def test_the_shape_rule_says_whether_integers_stay_integers():
    small = oarlock.to_tensor([2, -3], "int8")
    assert ops.bell(small).dtype == oarlock.float32
    assert_array_equal(ops.offset_cube(small, 1).numpy(), np.int8([9, -26]), strict=True)
    with pytest.raises(TypeError, match=r"offset_cube: an integer tensor .* 0.5"):
        ops.offset_cube(small, 0.5)


def test_halves_are_rounded_once():
    x = oarlock.to_tensor(X, "float16")
    expected = ops.bell(x.astype("float32"), 0.7).astype("float16")
    assert_array_equal(ops.bell(x, 0.7).numpy(), expected.numpy(), strict=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_it_fuses_with_built_in_ops_and_gives_the_bits_of_eager(dtype):
    def chain(x):
        return ops.mix(ops.bell(x + 1), ops.offset_cube(x.tanh()), 0.3, True) * 2

    x, converted = oarlock.to_tensor(X, dtype), oarlock.jit.to_static(chain)
    assert_array_equal(converted(x).numpy(), chain(x).numpy(), strict=True)
    assert str(converted.program).count("fused.elementwise") == 1


def test_onnx_export_needs_no_mapping(tmp_path):
    def function(x, y):
        return ops.mix(x, y, 0.25, True), ops.offset_cube(x), ops.stair(x), ops.bell(x, 2.0)

    model = Exported(function, tmp_path, [spec(None, 1), spec(3)])
    model.check(X.reshape(-1, 1).astype("float32"), noise(3))
