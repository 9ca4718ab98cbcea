"""Files that others wrote give ONNX Runtime's results, from Python and from oarlock-run."""

import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

import oarlock as ol
from tests.onnx.models import as_list, from_runner, from_runtime, normal


def check(path, folder, *calls):
    layer = ol.onnx.load(path)
    subprocess.run([sys.executable, "-m", "oarlock.onnx", path, folder / "program"], check=True)
    for arrays in calls:
        with ol.no_grad():
            in_python = as_list(layer(*map(ol.to_tensor, arrays)))
        names = [spec.name for spec in layer.input_spec]
        in_runner = from_runner(folder / "program", dict(zip(names, arrays, strict=True)))
        expected = from_runtime(path, arrays)
        for name, found, wanted in zip(layer.output_names, in_python, expected, strict=True):
            np.testing.assert_allclose(found.numpy(), wanted, 0, 1e-4, strict=True)
            np.testing.assert_allclose(in_runner[name], wanted, 0, 1e-4, strict=True)


def test_minilm(tmp_path):
    def batch(*lengths):
        mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype("int64")
        tokens = np.random.default_rng(0).integers(1000, 30000, mask.shape)
        return [tokens * mask, mask, np.zeros_like(mask)]

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    check(path, tmp_path, batch(9), batch(40, 7, 23))


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    subprocess.run([sys.executable, "-m", "tests.onnx.pytorch_exports", folder], check=True)
    return folder


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
def test_resnet(exporter, exports, tmp_path):
    calls = [normal(1, 3, 224, 224)], [normal(3, 3, 224, 224)]
    check(exports / f"resnet_{exporter}.onnx", tmp_path, *calls)


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
def test_lstm(exporter, exports, tmp_path):
    calls = [normal(1, 5, 16)], [normal(4, 30, 16)]
    check(exports / f"lstm_{exporter}.onnx", tmp_path, *calls)
