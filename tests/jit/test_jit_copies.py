"""Copies of converted and of loaded layers, and parameters assigned to them."""

import copy
import pickle

import pytest

import oarlock as ol
from oarlock import jit, nn


class Counting(nn.Layer):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(1, 1, nn.initializer.Constant(2.0), bias_attr=False)
        self.register_buffer("calls", ol.zeros([1]))
        self.unsaved = ol.zeros([1])

    def forward(self, x):
        return self.inner(x) + self.calls.add_(10) + self.unsaved.add_(100)


def weight(value):
    return nn.Parameter(ol.full([1, 1], value))


@pytest.fixture
def loaded(tmp_path):
    jit.save(Counting(), tmp_path / "model", [jit.InputSpec([1])])
    return jit.load(tmp_path / "model")


def test_a_loaded_layer_runs_and_trains_what_is_assigned(loaded):
    loaded.inner.weight, loaded.calls = weight(5.0), ol.full([1], 20.0)
    y = loaded(ol.ones([1]))
    y.backward()
    assert (y.item(), loaded.inner.weight.grad.item(), loaded.calls.item()) == (135, 1, 30)
    loaded.inner = nn.Linear(1, 1, nn.initializer.Constant(7.0))
    assert loaded(ol.ones([1])).item() == 247


@pytest.mark.parametrize(
    ("new", "error"),
    [
        (None, TypeError),
        (nn.Parameter(ol.ones([1, 2])), ValueError),
        (nn.Parameter(ol.ones([1, 1], "float64")), ValueError),
    ],
)
def test_a_parameter_that_does_not_fit_the_program(loaded, new, error):
    loaded.inner.weight = new
    with pytest.raises(error, match=r"inner\.weight"):
        loaded(ol.ones([1]))


def test_a_deep_copy_of_a_loaded_layer_shares_nothing(loaded):
    twin = copy.deepcopy(loaded)
    twin.inner.weight.set_value(ol.full([1, 1], 3.0))
    assert [layer(ol.ones([1])).item() for layer in (twin, twin, loaded)] == [113, 223, 112]


def test_a_shallow_copy_of_a_loaded_layer_has_its_own_members(loaded):
    twin = copy.copy(loaded)
    twin.calls = ol.full([1], 50.0)
    assert [layer(ol.ones([1])).item() for layer in (twin, loaded)] == [162, 212]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda layer: pickle.loads(pickle.dumps(layer))]
)
def test_a_copy_of_a_converted_layer_uses_its_own_parameters(duplicate):
    layer = jit.to_static(nn.Linear(1, 1, nn.initializer.Constant(2.0)))
    assert layer(ol.ones([1])).item() == 2
    twin = duplicate(layer)
    twin.weight = weight(5.0)
    assert (twin(ol.ones([1])).item(), layer(ol.ones([1])).item()) == (5, 2)
    assert twin.forward.trace_count == 1
