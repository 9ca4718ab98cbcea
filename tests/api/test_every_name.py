"""Every public function, Tensor member and layer gives the same eagerly, converted and saved."""

import copy
import inspect

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from tests.api.layers import LAYERS
from tests.api.names import PUBLIC, arrays_of, as_function, call_of
from tests.ops import table

# The exceptions. Each is checked too, so that a name leaves its list when it starts to work.
NOT_CONVERTED = """__array__ __dlpack__ __init__ create_parameter from_dlpack get_rng_state is_leaf
    load record_stream register_hook save set_num_threads set_rng_state strides summary
    to_dlpack cast_ data_ptr equal_ flatten_ get_strides grad_fn gradient greater_equal_
    greater_than_ inplace_version less_ less_equal_ less_than_ name not_equal_ offset reshape_
    resize_ set_ squeeze_ stride t_ transpose_ unsqueeze_ flops set_default_dtype
    set_flags""".split()
NEEDS_SIZES = """corrcoef cov Tensor.multi_dot gather_nd scatter_nd scatter_nd_add
    sparse_coo_tensor squeeze tolist unbind unstack""".split()
NOT_SAVED = """backward clear_grad clear_gradient dtype grad numpy place retain_grads seed
    device grad_ manual_seed set_device set_value""".split()


def outcome(function, *inputs):
    ol.seed(0)
    return table.leaves(function(*inputs))


def assert_same(found, expected):
    assert len(found) == len(expected)
    for one, wanted in zip(found, expected, strict=True):
        if isinstance(wanted, ol.Tensor):
            np.testing.assert_allclose(one.numpy(), wanted.numpy(), 1e-5, 1e-6, strict=True)
        else:
            np.testing.assert_equal(one, wanted)


def test_every_public_name_has_a_case():
    assert len(PUBLIC) > 500
    assert [path for path in PUBLIC if call_of(path) is None] == []


@pytest.mark.parametrize("path", PUBLIC)
def test_every_way_to_run_agrees(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ol.save(ol.ones([2]), "stored")
    given, name = call_of(path), path.partition(".")[2]
    tensors = [ol.to_tensor(array) for array in arrays_of(given)]
    fixed = [jit.InputSpec(each.shape, each.dtype) for each in tensors]
    unknown = [jit.InputSpec([None] * each.ndim, each.dtype) for each in tensors]
    if inspect.isclass(PUBLIC[path]):
        target, inputs = LAYERS[name][0](), tensors
    else:
        target, inputs = as_function(PUBLIC[path], given), [tensors]
        fixed, unknown = [fixed], [unknown]

    def converted(spec):
        return outcome(jit.to_static(copy.deepcopy(target), input_spec=spec), *inputs)

    expected = outcome(copy.deepcopy(target), *inputs)
    if name in NOT_CONVERTED:
        with pytest.raises(jit.ConversionError):
            converted(fixed)
        return
    assert_same(converted(fixed), expected)

    needs_sizes = name in NEEDS_SIZES or path in NEEDS_SIZES
    if needs_sizes:
        with pytest.raises(jit.ConversionError):
            converted(unknown)
    else:
        assert_same(converted(unknown), expected)

    spec = fixed if needs_sizes else unknown
    if name in NOT_SAVED:
        with pytest.raises((jit.ConversionError, ValueError), match=r"saved?"):
            jit.save(target, "program", spec)
        return
    jit.save(target, "program", spec)
    if isinstance(target, nn.Layer):
        target.eval()
        expected = outcome(target, *inputs)
    assert_same(outcome(jit.load("program"), *(inputs if tensors else [])), expected)
