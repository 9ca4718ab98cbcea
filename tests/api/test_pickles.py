"""What release 0.1.0 pickled still loads and works. The sample is never rewritten."""

import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import oarlock as ol
from oarlock import _ops

WRAPPED = ("copy_", "embedding", "put_along_axis", "put_along_axis_", "silu")


@pytest.fixture(scope="module")
def sample():
    return pickle.loads((Path(__file__).parent / "data" / "objects_0.1.0.pickle").read_bytes())


def assert_close(found, expected, name):
    np.testing.assert_allclose(found.numpy(), expected.numpy(), 1e-5, 1e-6, err_msg=name)


def test_layers_compute_what_they_did(sample):
    assert len(sample["layers"]) == 50
    for name, stored in sample["layers"].items():
        assert_close(stored["layer"](*stored["inputs"]), stored["output"], name)


def test_functions_and_methods_are_the_public_ones(sample):
    assert len(sample["functions"]) > 400
    for path, function in sample["functions"].items():
        public = pkgutil.resolve_name(path)
        # An op that has since been wrapped is still that op.
        assert function is (
            getattr(_ops, public.__name__) if public.__name__ in WRAPPED else public
        ), path


def test_training_goes_on_where_it_stopped(sample):
    assert len(sample["training"]) == 6
    for stored in sample["training"]:
        stored["scheduler"].step()
        stored["layer"](ol.ones([1, 2])).square().sum().backward()
        stored["optimizer"].step()
        assert_close(stored["layer"].weight, stored["next_weight"], repr(stored["optimizer"]))


def test_initializers_draw_what_they_did(sample):
    assert len(sample["initializers"]) == 9
    for stored in sample["initializers"]:
        ol.seed(1)
        assert_close(ol.nn.Linear(2, 2, stored["attr"]).weight, stored["weight"], repr(stored))


def test_plain_values_and_sparse_tensors(sample):
    values = sample["values"]
    assert (values["place"], values["dtype"]) == (ol.CPUPlace(), ol.bfloat16)
    assert values["spec"] == ol.jit.InputSpec([None, 2], "int64", "ids")
    assert values["coo"].is_sparse_coo()
    assert values["csr"].is_sparse_csr()
    assert (
        values["coo"].to_dense().tolist() == values["csr"].to_dense().tolist() == [[1, 0], [0, 1]]
    )
