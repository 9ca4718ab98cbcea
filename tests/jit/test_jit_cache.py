import copy
import gc
import inspect
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from agreement import agree, const, var

import oarlock as ol
from oarlock import jit, nn


class Block(nn.Layer):
    def __init__(self, gain=1.0):
        super().__init__()
        self.inner = nn.Sequential(nn.Linear(2, 2), nn.ReLU())
        self.gain = gain

    @property
    def doubled(self):
        return self.gain * 2

    def forward(self, x):
        while x.sum() < 3:
            x = x + 1
        return self.inner(x) * self.doubled


class Decorated(Block):
    @jit.to_static(input_spec=[jit.InputSpec([None, 2])])
    def forward(self, x):
        """Runs it."""
        return super().forward(x)


@jit.to_static
def triple(x):
    return x * 3


def test_a_warm_call_runs_none_of_the_users_python():
    model, x = jit.to_static(Block()), ol.ones([1, 2])
    model(x)
    ran = []
    sys.setprofile(lambda frame, event, _: event == "call" and ran.append(frame.f_code))
    try:
        model(x)
    finally:
        sys.setprofile(None)
    assert ran
    assert [code.co_name for code in ran if code.co_filename == __file__] == []


def test_whole_keys_are_compared():
    arguments = [1, 1.0, True, -1, -2, 0.0, -0.0, "1", (1,), [1], {"a": 1}, {"b": 1}, None]
    arguments += [{"a": 1, "b": 2}, {"b": 2, "a": 1}, float("nan"), range(2), range(3)]
    calls = [(argument,) for argument in arguments]
    agree(lambda value: repr(value), calls * 2, traces=len(arguments))


def test_new_closures_objects_and_tensors_share_a_program():
    f = jit.to_static(lambda step, x: step(x))
    for k in (1, 2, 3):
        bias = const(k)
        assert f(lambda v, bias=bias: v + bias, const(1)).item() == k + 1
    assert f.trace_count == 1


def test_it_says_why_it_traced_again():
    model = jit.to_static(Block())
    model(ol.ones([1, 2]))
    model(ol.ones([3, 2]))
    model.gain = 3.0
    model(ol.ones([3, 2]))
    with ol.no_grad():
        model(ol.ones([3, 2]))
    assert model.forward.trace_reasons == [
        "it was the first call",
        "x was a float32[1, 2] tensor on cpu and is now a float32[3, 2] tensor on cpu",
        "self.gain was 1.0 and is now 3.0",
        "auto_cast, the default dtype, the gradient mode or the default device changed",
    ]


def test_it_is_bounded_and_keeps_what_was_used_last():
    f = jit.to_static(lambda x, k: x * k)
    with pytest.warns(jit.ConversionWarning, match="traced 65 times, last because k was"):
        for k in range(1, 70):
            assert [f(const(1), factor).item() for factor in (k, 0)] == [k, 0]
    assert f.trace_count == 70
    f(const(1), 1)
    assert f.trace_count == 71


def test_threads_share_programs():
    f = jit.to_static(lambda x, k: x * k if x > 0 else x)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda i: f(const(i), i % 3).item(), range(200)))
    assert results == [i * (i % 3) for i in range(200)]
    assert f.trace_count == 3


def test_instances_of_a_converted_method_keep_their_own_state():
    first, second, other = Decorated(), Decorated(), Decorated(gain=2.0)
    count = Decorated.forward.trace_count
    for rows, model in enumerate((first, second, other), 1):
        x = ol.ones([rows, 2])
        assert model(x).tolist() == Block.forward(model, x).tolist()
    assert Decorated.forward.trace_count - count <= 2
    assert first.forward.__name__ == "forward"
    assert str(inspect.signature(first.forward)) == "(x)"
    assert Decorated.forward.__doc__ == "Runs it."


@pytest.mark.parametrize("make", [Decorated, lambda: jit.to_static(Block())])
def test_a_converted_layer_can_be_copied_pickled_and_freed(make):
    model, x = make(), ol.ones([1, 2])
    expected = model(x).tolist()
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin(x).tolist() == expected
        twin.inner[0].bias.set_value([9.0, 9.0])
        assert twin(x).tolist() != expected == model(x).tolist()
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_a_converted_function_inside_another_is_part_of_its_program():
    outer = jit.to_static(lambda x: triple(x) if x.sum() > 0 else x)
    assert [outer(const(k)).item() for k in (2, -2)] == [6, -2]
    assert triple.trace_count == 0
    assert pickle.loads(pickle.dumps(triple)) is triple


def test_input_spec_covers_nested_and_keyword_arguments():
    spec = jit.InputSpec([None], "float64")
    f = jit.to_static(lambda batch, y: batch["x"].sum() + y.sum(), [{"x": spec}, spec])
    assert [f({"x": var([1] * k)}, y=var([1])).item() for k in (1, 2, 3)] == [2, 3, 4]
    assert f.trace_count == 1


def test_there_is_no_program_before_a_call():
    with pytest.raises(RuntimeError, match="no program"):
        jit.to_static(lambda x: x).program  # noqa: B018


def test_a_converted_method_as_an_argument():
    f, x = jit.to_static(lambda step, x: step(x)), ol.ones([1, 2])
    for model in (Decorated(), Decorated()):
        assert f(model.forward, x).tolist() == Block.forward(model, x).tolist()
    assert f.trace_count == 1


def test_the_result_of_the_first_call_is_freed_without_the_collector():
    gc.disable()
    try:
        result = weakref.ref(jit.to_static(lambda x: x * 2)(ol.ones([2])))
        assert result() is None
    finally:
        gc.enable()
