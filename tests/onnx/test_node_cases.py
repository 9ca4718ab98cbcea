"""ONNX's own cases for each operator: each one passes, or is refused at load."""

import functools
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node

import oarlock as ol
from oarlock import jit


@functools.cache
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some overflow on purpose.
        return node.collect_testcases(None)


def as_array(value):
    is_stored = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_stored else np.asarray(value)


def as_input(value, device):
    if value is None or isinstance(value, list):
        return value and [as_input(item, device) for item in value]
    array = as_array(value)
    dtype = array.dtype.name
    return ol.to_tensor(array.astype("float32") if dtype == "bfloat16" else array, dtype, device)


def check(found, expected, case):
    if isinstance(expected, list | tuple):
        for item, wanted in zip(found, expected, strict=True):
            check(item, wanted, case)
        return
    wanted, rtol = as_array(expected), case.rtol
    assert (found.dtype.name, tuple(found.shape)) == (wanted.dtype.name, wanted.shape)
    if found.dtype is ol.bfloat16:  # ONNX's own runner allows this much.
        found, wanted, rtol = found.astype("float32"), wanted.astype("float32"), 2**-6
    if "bernoulli" in case.name:  # What it expects is just one draw.
        assert set(found.tolist()) <= {0, 1}
    else:
        np.testing.assert_allclose(found.cpu().numpy(), wanted, rtol, case.atol)


def run_all(chosen, folder, device="cpu", prepare=lambda layer: layer):
    """Returns how many passed."""
    passed, wrong = 0, {}
    for case in chosen:
        (folder / "case.onnx").write_bytes(case.model.SerializeToString())
        try:
            layer = prepare(ol.onnx.load(folder / "case.onnx", device))
        except NotImplementedError:
            continue
        for inputs, outputs in case.data_sets:
            found = layer(*(as_input(each, device) for each in inputs))
            try:
                check(found if isinstance(found, tuple) else [found], outputs, case)
            except AssertionError as error:
                wrong[case.name] = error
        passed += 1
    assert not wrong
    return passed


def one_for_each_operator():
    """Of those that take and give tensors alone."""
    return {
        case.model.graph.node[0].op_type: case
        for case in cases()[::-1]
        if len(case.model.graph.node) == 1
        and all(each.type.HasField("tensor_type") for each in case.model.graph.input)
        and not any(each.type.HasField("optional_type") for each in case.model.graph.output)
    }.values()


def test_each_case_passes_or_is_refused(tmp_path):
    assert run_all(cases(), tmp_path) >= 1800


@pytest.mark.filterwarnings("ignore:no npu kernel")
@pytest.mark.skipif(not ol.npu.is_available(), reason="needs an NPU")
def test_each_operator_runs_on_the_npu(tmp_path):
    assert run_all(one_for_each_operator(), tmp_path, "npu") >= 150


def test_each_operator_can_be_saved(tmp_path):
    def saved_and_loaded(layer):
        jit.save(layer, tmp_path / "saved", layer.input_spec)
        return jit.load(tmp_path / "saved")

    assert run_all(one_for_each_operator(), tmp_path, prepare=saved_and_loaded) >= 150
