"""Each function, Tensor member and layer against Paddle's: shapes, dtypes, values and gradients."""

import inspect
import re
from pathlib import Path

import numpy as np
import paddle
import pytest

import oarlock
from oarlock import _C
from tests.api import names
from tests.api.calls import CALLS, call
from tests.api.layers import LAYERS
from tests.peer import outcomes
from tests.peer.known import DIFFERENT, NOT_COMPARED, OTHER_CALLS, UNWRITTEN

# A method that is the function itself on both sides is compared once.
SHARED = {
    (value, theirs): path
    for path, value in reversed(names.PUBLIC.items())
    if (theirs := outcomes.in_paddle(path)) is not None
    and {path, path.partition(".")[2]}.isdisjoint(NOT_COMPARED)
}.values()
LAYER_PATHS = [path for path in SHARED if inspect.isclass(names.PUBLIC[path])]


def for_name(table, name):
    """An in-place form shares the entry of its op."""
    return table.get(name) or table.get(name.removesuffix("_"))


def is_ordinary(given):
    """Infinities and long sums are where Paddle goes wrong. tests/ops holds those to NumPy."""
    return all(each.size <= 1000 and np.isfinite(each).all() for each in names.arrays_of(given))


def pairs_of_calls(path):
    """Each call that the tables have for a name, as written for oarlock and for Paddle."""
    value, name = names.PUBLIC[path], path.partition(".")[2]
    if other := OTHER_CALLS.get(path) or for_name(OTHER_CALLS, name):
        return [(other, other)]
    ours = names.call_of(path)
    for key in (path, name):
        if CALLS.get(key) is ours:
            return [(ours, outcomes.PADDLE_CALLS[key])]
    assert isinstance(value, _C.Op)
    found = list(names.op_calls(value))
    return [(each, each) for each in list(filter(is_ordinary, found)) or found]


def compare(ours, arrays, run_paddle, parameters=()):
    """What differs. Of a random result, only the shape and the dtype can."""
    expected = outcomes.apart(run_paddle)
    found, again = (outcomes.run(oarlock, ours, arrays, parameters, seed) for seed in (0, 1))
    is_random = "value" in outcomes.differences(found, again, is_random=False)
    return outcomes.differences(found, expected, is_random)


def compare_functions(ours, theirs, arrays):
    return compare(ours, arrays, lambda: outcomes.run(paddle, theirs, arrays))


def allowed(path):
    name = path.partition(".")[2]
    return {"value"} if name in UNWRITTEN else set((for_name(DIFFERENT, name) or "").split())


@pytest.mark.parametrize("path", [path for path in SHARED if path not in LAYER_PATHS])
def test_function(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Some calls write files.
    refusals, compared = [], 0
    for ours, theirs in pairs_of_calls(path):
        our_function = names.as_function(names.PUBLIC[path], ours)
        their_function = names.as_function(outcomes.in_paddle(path), theirs)
        arrays = names.arrays_of(ours)
        try:
            # An in-place form shares the cases of its op, and not all of those fit in place.
            our_function([oarlock.to_tensor(each) for each in arrays])
        except (TypeError, ValueError):
            continue
        try:
            assert compare_functions(our_function, their_function, arrays) <= allowed(path), ours
            compared += 1
        except outcomes.PaddleFailed as error:
            refusals.append(error)
    assert compared, refusals


@pytest.mark.parametrize("mode", ["train", "eval"])
@pytest.mark.parametrize("path", LAYER_PATHS)
def test_layer(path, mode):
    name = path.partition(".")[2]
    make, inputs = LAYERS[name]
    oarlock.seed(0)
    ours, arrays = make(), names.arrays_of(call(*inputs))
    state = {key: value.numpy() for key, value in ours.state_dict().items()}
    trained = [key for key, value in ours.state_dict().items() if not value.stop_gradient]

    def prepared(layer):
        assert set(layer.state_dict()) == set(state)
        layer.set_state_dict(state)
        getattr(layer, mode)()
        return lambda tensors: layer(*tensors), [layer.state_dict()[key] for key in trained]

    def run_paddle():
        function, parameters = prepared(outcomes.PADDLE_LAYERS[name][0]())
        return outcomes.run(paddle, function, arrays, parameters)

    function, parameters = prepared(ours)
    assert compare(function, arrays, run_paddle, parameters) <= allowed(path)


def test_a_wrong_value_dtype_or_gradient_is_seen():
    def differences(function):
        return compare_functions(function, lambda tensors: tensors[0] * 2, [np.ones(3, "float32")])

    assert differences(lambda tensors: tensors[0] * 2) == set()
    assert differences(lambda tensors: tensors[0] * 2.01) == {"value"}
    assert differences(lambda tensors: tensors[0].astype("float64") * 2) == {"dtype"}
    assert differences(lambda tensors: tensors[0][None] * 2) == {"shape"}
    assert differences(lambda tensors: tensors[0] + 1) == {"gradient"}
    assert differences(lambda tensors: tensors[0].detach() * 2) == {"gradient"}


def test_the_manual_names_each_difference():
    page = Path("docs/differences-from-paddle.md").read_text().partition("## Not supported")[0]
    assert [name for name in DIFFERENT if not re.search(rf"\b{name.strip('_')}_?\b", page)] == []
