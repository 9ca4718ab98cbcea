"""The default dtype, and the options for printing."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from oarlock._tensor import printing


@pytest.fixture(params=["float16", "bfloat16", "float64"])
def dtype(request):
    ol.set_default_dtype(request.param)
    yield ol.DType[request.param]
    ol.set_default_dtype(ol.float32)


def floating():
    return [
        ol.to_tensor([0.1, 2]),
        ol.full([2], 0.1),
        ol.zeros([2]),
        ol.ones([2], None),
        ol.eye(2),
        ol.arange(0.1, 2),
        ol.linspace(0, 1, 4),
        ol.logspace(0, 1, 4),
        ol.rand([2]),
        ol.randn([2]),
        ol.uniform([2]),
        ol.normal(shape=[2]),
    ]


def others():
    return [
        ol.to_tensor(np.ones(2, "float32")),
        ol.zeros([2], "float32"),
        ol.zeros_like(ol.zeros([2], "float32")),
        ol.arange(2) / 2,
        ol.arange(2),
        ol.randint(0, 2),
        ol.full([2], True),
    ]


@pytest.mark.parametrize("convert", [lambda f: f, jit.to_static], ids=["eager", "converted"])
def test_factories_and_floats_follow_the_default_dtype(dtype, convert):
    made = convert(floating)()
    assert [each.dtype for each in made] == [dtype] * len(made)
    assert made[0][0].item() == made[1][0].item() == ol.to_tensor(0.1, dtype).item()
    expected = [ol.float32] * 4 + [ol.int64] * 2 + [ol.bool]
    assert [each.dtype for each in convert(others)()] == expected


def test_new_layers_and_other_threads_follow_it(dtype):
    layers = nn.Sequential(nn.Linear(2, 2), nn.LayerNorm(2), nn.GroupNorm(1, 2), nn.LSTM(2, 2))
    assert {each.dtype for each in layers.parameters()} == {dtype}
    assert nn.Layer(dtype="float32").create_parameter([1]).dtype is ol.float32
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(ol.ones, [1]).result().dtype is dtype


def test_a_converted_function_follows_it_and_a_saved_one_does_not(dtype, tmp_path):
    def third():
        return ol.ones([1]) / 3

    converted, expected = jit.to_static(third), third()
    assert converted().dtype is dtype and ol.get_default_dtype() == dtype.name
    jit.save(third, tmp_path / "third", [])
    ol.set_default_dtype("float32")
    assert converted().dtype is ol.float32
    loaded = jit.load(tmp_path / "third")()
    assert (loaded.dtype, loaded.item()) == (dtype, expected.item())


def test_the_default_dtype_is_floating():
    with pytest.raises(TypeError, match="floating"):
        ol.set_default_dtype("int32")


def test_print_options_change_tensors_and_not_arrays(monkeypatch):
    def elements(values):
        return repr(ol.to_tensor(values)).partition("\n")[2].strip().removesuffix(")")

    monkeypatch.setattr(printing, "_options", dict(printing._options))
    ol.set_printoptions(2, threshold=4, edgeitems=1)
    assert (elements([1 / 3]), elements(range(5))) == ("[0.33]", "[0, ..., 4]")
    ol.set_printoptions(sci_mode=True)
    assert elements([1 / 3]) == "[3.33e-01]"
    ol.set_printoptions(sci_mode=False, linewidth=20)
    assert (elements([1e-9]), elements([1000] * 4).count("\n")) == ("[0.]", 1)
    assert str(np.array([1 / 3])) == "[0.33333333]"
    with pytest.raises(ValueError, match="precision"):
        ol.set_printoptions(precision=-1)
