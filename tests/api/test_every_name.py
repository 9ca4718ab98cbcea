"""Every public function, Tensor member and layer gives the same eagerly, converted and saved."""

import copy
import inspect

import numpy as np
import pytest

import oarlock as ol
from oarlock import _C, jit, nn
from tests.api import surface
from tests.api.calls import CALLS, Call, call
from tests.api.layers import LAYERS
from tests.ops import table

# The exceptions. Each is checked too, so that a name leaves its list when it starts to work.
NOT_CONVERTED = """__array__ __dlpack__ __init__ create_parameter from_dlpack get_rng_state is_leaf
    load record_stream register_hook save set_num_threads set_rng_state strides summary
    to_dlpack""".split()
NEEDS_SIZES = """gather_nd scatter_nd scatter_nd_add sparse_coo_tensor squeeze tolist unbind
    unstack""".split()
NOT_SAVED = """backward clear_grad clear_gradient dtype grad numpy place retain_grads seed
    set_device set_value""".split()


def public_callables():
    for path, value in surface.exports():
        home, _, name = path.rpartition(".")
        if home in ("oarlock", "oarlock.nn.functional") and inspect.isroutine(value):
            yield f"{home.rpartition('.')[2]}.{name}", value
        elif home == "oarlock.sparse":
            yield f"sparse.{name}", value
        elif home == "oarlock.nn" and inspect.isclass(value) and issubclass(value, nn.Layer):
            yield f"nn.{name}", value
    for name, member in surface.members(ol.Tensor).items():
        if inspect.isdatadescriptor(member) and not name.startswith("_"):
            yield f"Tensor.{name}", lambda x, name=name: getattr(x, name)
        elif inspect.isroutine(member):
            yield f"Tensor.{name}", member


PUBLIC = dict(public_callables())


def op_call(op):
    """The op's first plain case that has a matrix or more and no empty tensor, if there is one."""

    def interest(case):
        arrays = [leaf for leaf in table.leaves(case.args) if isinstance(leaf, np.ndarray)]
        return all(array.size for array in arrays), any(array.ndim > 1 for array in arrays)

    names = (op.__qualname__, op.__qualname__.removesuffix("_"))
    cases = [case for case in table.CASES if case.op in names and case.call is None]
    if not cases:
        return None
    best = max(cases, key=interest)
    dtypes = table.dtypes_of(best)
    dtype = "float32" if "float32" in dtypes else dtypes[-1]
    args, kwargs = table.map_leaves(
        lambda leaf: table.as_reference_input(leaf, dtype), (best.args, best.kwargs)
    )
    return call(*args, **kwargs)


def call_of(path):
    value, name = PUBLIC[path], path.partition(".")[2]
    if inspect.isclass(value):
        return call(*LAYERS[name][1]) if name in LAYERS else None
    if isinstance(value, _C.Op) and not path.startswith("sparse."):
        in_place_call = CALLS.get(name) if name.endswith("_") else None
        return in_place_call or op_call(value) or CALLS.get(name)
    return CALLS.get(path) or CALLS.get(name)


def as_function(target, given: Call):
    """A function of one list, which has a tensor for each of the call's arrays."""

    def fill(tree, tensors):
        if isinstance(tree, np.ndarray):
            return tensors.pop(0).clone()  # Some calls write to it.
        return type(tree)([fill(x, tensors) for x in tree]) if type(tree) in (list, tuple) else tree

    def function(tensors):
        rest = list(tensors)
        args = fill(given.args, rest)
        kwargs = {key: fill(value, rest) for key, value in given.kwargs.items()}
        return given.through(target, *args) if given.through else target(*args, **kwargs)

    return function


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
    arrays = [a for a in table.leaves((given.args, given.kwargs)) if isinstance(a, np.ndarray)]
    tensors = [ol.to_tensor(a, "float32" if a.dtype.kind == "f" else None) for a in arrays]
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

    if name in NEEDS_SIZES:
        with pytest.raises(jit.ConversionError):
            converted(unknown)
    else:
        assert_same(converted(unknown), expected)

    spec = fixed if name in NEEDS_SIZES else unknown
    if name in NOT_SAVED:
        with pytest.raises((jit.ConversionError, ValueError), match=r"saved?"):
            jit.save(target, "program", spec)
        return
    jit.save(target, "program", spec)
    if isinstance(target, nn.Layer):
        target.eval()
        expected = outcome(target, *inputs)
    assert_same(outcome(jit.load("program"), *(inputs if tensors else [])), expected)
