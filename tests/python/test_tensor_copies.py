"""A tensor's class and attributes, in its copies."""

import copy
import pickle
from pathlib import Path

import pytest

import oarlock as ol
from oarlock import nn

each_way = pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))],
    ids=["copy", "deepcopy", "pickle"],
)


class Length(ol.Tensor):
    __slots__ = ("unit",)

    def __init__(self, metres, unit):
        super().__init__(ol.to_tensor(metres, stop_gradient=False))
        self.unit = unit


class Gate(nn.Parameter):
    def __init__(self, size):
        super().__init__(ol.ones([size]), trainable=False, name="gate")


class Cached(ol.Tensor):
    def __getstate__(self):
        return self.key

    def __setstate__(self, key):
        self.key, self.cache = key, "rebuilt"


@each_way
def test_a_subclass_keeps_its_slots_and_attributes(duplicate):
    original = Length([2.0], "km")
    original.notes = ["measured"]
    twin = duplicate(original)
    assert (type(twin), twin.unit, twin.notes) == (Length, "km", ["measured"])
    assert (twin.tolist(), twin.stop_gradient) == ([2], False)
    assert (twin.notes is original.notes) == (duplicate is copy.copy)


@each_way
def test_a_subclass_of_parameter_may_have_a_constructor_of_its_own(duplicate):
    original = Gate(2)
    twin = duplicate(original)
    assert (type(twin), twin.name, twin.trainable, twin.tolist()) == (Gate, "gate", False, [1, 1])
    assert (twin._storage_identity == original._storage_identity) == (duplicate is copy.copy)


@each_way
def test_a_subclass_may_choose_its_state(duplicate):
    original = Cached(ol.ones([1]))
    original.key, original.cache = "k", lambda: None
    assert vars(duplicate(original)) == {"key": "k", "cache": "rebuilt"}


@each_way
@pytest.mark.parametrize("sparse", [False, True])
def test_a_plain_tensor_keeps_attributes_that_lead_back_to_it(duplicate, sparse):
    original = ol.eye(2).to_sparse_coo(2) if sparse else ol.eye(2)
    original.owner = {"tensor": original}
    twin = duplicate(original)
    assert twin.owner["tensor"] is (original if duplicate is copy.copy else twin)


def test_a_stored_pickle_of_format_2_opens():
    x = pickle.loads((Path(__file__).parent / "data" / "tensor_v2.pickle").read_bytes())
    assert (type(x), x.name, x.unit, x.trainable) == (nn.Parameter, "length", "km", True)
    assert (x.dtype, x.tolist()) == (ol.float32, [[1, 2], [3, 4.5]])
