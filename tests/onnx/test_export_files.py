"""What an exported file holds, and how it is written."""

import os

import numpy as np
import onnx
import pytest

import oarlock
from oarlock import jit, nn
from oarlock.onnx._export import OPSETS, writing
from tests.onnx.exporting import Exported, noise, spec

SPEC = [jit.InputSpec([None, 32], "float32", "features")]


class Scorer(nn.Layer):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(32, 32), nn.Dropout(), nn.LayerNorm(32))
        self.head = nn.Linear(32, 32)
        self.head.weight = self.body[0].weight

    def forward(self, x):
        hidden = oarlock.tanh(self.body(x))
        return {"scores": self.head(hidden), "rows": x.shape[0], "nothing": None}


def scores_of(layer, x):
    return layer.eval()(oarlock.to_tensor(x))["scores"].numpy()


def test_names_are_those_of_the_layers_variables_and_results(tmp_path):
    layer = Scorer()
    graph = onnx.load(Exported(layer, tmp_path, SPEC).file).graph
    assert layer.training
    weights = {each.name for each in graph.initializer if each.dims}
    assert weights == set(layer.state_dict()) - {"head.weight"}
    nodes = [node.name for node in graph.node]
    assert nodes[:4] == ["body.0/MatMul", "body.0/Add", "body.2/LayerNormalization", "hidden/Tanh"]
    assert [each.name for each in graph.output] == ["scores", "rows"]
    for each in (graph.input[0], graph.output[0]):
        sizes = each.type.tensor_type.shape.dim
        assert [size.dim_param or size.dim_value for size in sizes] == ["features_0", 32]


@pytest.mark.parametrize("opset", [OPSETS[0], OPSETS[-1]])
def test_the_opset_is_the_one_asked_for(opset, tmp_path):
    layer, x = Scorer(), noise(3, 32)
    model = Exported(layer, tmp_path, SPEC, opset_version=opset)
    assert onnx.load(model.file).opset_import[0].version == opset
    np.testing.assert_allclose(model(x)[0], scores_of(layer, x), atol=1e-5)


def test_an_opset_that_lacks_a_node_is_refused(tmp_path):
    with pytest.raises(jit.ConversionError, match="BitwiseAnd of a later opset than 17"):
        oarlock.onnx.export(lambda x: x & 1, tmp_path / "model", [spec(2, dtype="int32")], 17)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("model", SPEC, 9), ValueError, "opset_version must be from 14 to 23, got 9"),
        (("model", None), ValueError, "give input_spec"),
        (("folder/", SPEC), ValueError, "the path must be like"),
    ],
)
def test_bad_arguments(arguments, error, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        oarlock.onnx.export(Scorer(), *arguments)
    assert not list(tmp_path.iterdir())


def test_weights_that_do_not_fit_go_beside_the_model(tmp_path, monkeypatch):
    x = noise(2, 32)
    with monkeypatch.context() as patch:
        patch.setattr(writing, "LARGEST_FILE", 4096)
        for layer in Scorer(), Scorer():
            model = Exported(layer, tmp_path, SPEC)
            assert model.file.stat().st_size < 4096 and len(list(tmp_path.iterdir())) == 2
            np.testing.assert_allclose(model(x)[0], scores_of(layer, x), atol=1e-5)
    assert [Exported(Scorer(), tmp_path, SPEC).file] == list(tmp_path.iterdir())


@pytest.mark.parametrize("limit", [4096, writing.LARGEST_FILE])
def test_a_failed_write_leaves_the_old_model_whole(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "LARGEST_FILE", limit)
    file = Exported(Scorer(), tmp_path, SPEC).file
    before, files, replace = onnx.load(file), set(tmp_path.iterdir()), os.replace

    def fail_at_the_model(source, target):
        if target == file:
            raise OSError("no space left")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_at_the_model)
    with pytest.raises(OSError, match="no space left"):
        oarlock.onnx.export(Scorer(), tmp_path / "model", SPEC)
    assert onnx.load(file) == before and set(tmp_path.iterdir()) == files


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_weights_stay_narrow(dtype, tmp_path):
    class Narrow(nn.Layer):
        def __init__(self):
            super().__init__()
            self.inner = nn.Linear(32, 32).astype(dtype)

        def forward(self, x):
            return self.inner(x.astype(dtype)).tanh().astype("float32")

    model = Exported(Narrow(), tmp_path, SPEC)
    assert model.file.stat().st_size < 32 * 32 * 4
    model.check(noise(3, 32), tolerance=2e-2)


def test_an_imported_model_exports_again(tmp_path):
    def function(x):
        while x.abs().max() > 0.5:
            x = x.reshape([x.shape[0], 4, -1]).flip([1]).flatten(1) / 2
        return x

    imported = oarlock.onnx.load(Exported(function, tmp_path, SPEC).file)
    Exported(imported, tmp_path, SPEC).check(noise(3, 32))


@pytest.mark.parametrize("dtype", ["int8", "bfloat16"])
def test_quantized_weights_stay_small(dtype, tmp_path):
    layer = nn.Sequential(nn.Embedding(64, 64), nn.Linear(64, 64))
    oarlock.quantization.quantize_weights(layer, dtype)
    model = Exported(layer, tmp_path, [spec(None, dtype="int64")])
    assert model.file.stat().st_size < 2 * 64 * 64 * 3
    model.check([1, 5, 63])


def test_a_quantized_weight_is_read_but_never_written(tmp_path):
    layer = oarlock.quantization.quantize_weights(nn.Linear(32, 4), "int8")

    def read(x):
        return x @ (layer.weight if x.sum() > 0 else -layer.weight)

    def write(x):
        layer.weight[0].zero_()
        return layer(x)

    Exported(read, tmp_path, SPEC).check(noise(3, 32))
    with pytest.raises(jit.ConversionError, match="writes to a parameter"):
        Exported(write, tmp_path, SPEC)


def test_a_layer_on_an_npu_exports(tmp_path):
    layer, x = Scorer(), noise(3, 32)
    expected = scores_of(layer, x)
    with oarlock.device_guard("npu"):
        model = Exported(layer.to("npu"), tmp_path, SPEC)
    np.testing.assert_allclose(model(x)[0], expected, atol=1e-5)


def test_branches_nest_as_deep_as_a_file_can(tmp_path):
    def halved(x, times):
        return halved(x / 2, times - 1) if times and x.max() > 0 else x

    Exported(halved, tmp_path, [*SPEC, 30])(noise(1, 32))
    with pytest.raises(jit.ConversionError, match="nests at most 30"):
        Exported(halved, tmp_path, [*SPEC, 31])
