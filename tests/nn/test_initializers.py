import numpy as np
import pytest

import oarlock
from oarlock import nn
from oarlock.nn import initializer


def drawn(init, shape):
    return oarlock.create_parameter(shape, "float64", default_initializer=init).numpy()


@pytest.mark.parametrize("shape", [[5, 3], [3, 5], [3, 2, 2, 2]])
def test_orthogonal(shape):
    matrix = drawn(initializer.Orthogonal(-2.0), shape).reshape(shape[0], -1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2)


def test_orthogonal_favours_no_sign():
    oarlock.seed(0)
    assert 10 < sum(drawn(initializer.Orthogonal(), [2, 2])[0, 0] > 0 for _ in range(40)) < 30


def test_dirac_passes_on_the_channels_of_each_group():
    conv = nn.Conv2D(4, 6, 3, padding=1, groups=2, weight_attr=initializer.Dirac(2))
    x = oarlock.arange(24, dtype="float32").reshape([1, 4, 2, 3])
    expected = np.zeros([1, 6, 2, 3])
    expected[:, [0, 1, 3, 4]] = x.numpy()
    np.testing.assert_array_equal(conv(x).numpy(), expected)


@pytest.mark.parametrize("tent", [[0.25, 0.75, 0.75, 0.25], [0.5, 1, 0.5]])
def test_bilinear(tent):
    weight = drawn(initializer.Bilinear(), [2, 1, len(tent), len(tent)])
    assert weight.tolist() == [[np.outer(tent, tent).tolist()]] * 2


def test_kaiming_by_fan_out():
    oarlock.seed(0)
    weight = drawn(initializer.KaimingNormal(nonlinearity="selu", mode="fan_out"), [25, 400])
    assert weight.std() == pytest.approx(0.75 / 20, rel=0.03)


def test_the_global_initializer_comes_after_an_attribute_and_before_a_layer_s_default():
    initializer.set_global_initializer(initializer.Constant(2), initializer.Constant(3))
    try:
        norm, linear = nn.LayerNorm(1), nn.Linear(1, 1, initializer.Constant(5))
    finally:
        initializer.set_global_initializer(None)
    layers = nn.Sequential(norm, linear, nn.LayerNorm(1))
    assert [parameter.item() for parameter in layers.parameters()] == [2, 3, 5, 3, 1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: drawn(initializer.Orthogonal(), [3]), "at least 2 axes"),
        (lambda: drawn(initializer.Dirac(2), [3, 1, 1]), "multiple of 2"),
        (lambda: drawn(initializer.Bilinear(), [1, 1, 2, 3]), "last two equal"),
        (lambda: initializer.KaimingUniform(3, mode="fan_out"), "fan_in cannot"),
        (lambda: initializer.KaimingUniform(mode="mean"), "mode must be"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_converted_function_sets_the_global_initializer_at_each_call():
    twos = initializer.Constant(2)

    @oarlock.jit.to_static
    def function(x):
        initializer.set_global_initializer(twos)
        return x

    for _ in range(2):
        try:
            function(oarlock.ones([1]))
            assert nn.Linear(1, 1).weight.item() == 2
        finally:
            initializer.set_global_initializer(None)
