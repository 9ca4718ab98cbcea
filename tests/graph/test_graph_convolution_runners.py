"""Fused convolutions without Python."""

import subprocess
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import oarlock
from oarlock import jit, nn
from tests.graph.building import noise
from tests.graph.convolving import run_and_list_ops

PACKAGE = Path(oarlock.__file__).parent


def test_the_runner_gives_the_bits_of_the_fused_network(tmp_path):
    model = nn.Sequential(nn.Conv2D(16, 20, 3), nn.BatchNorm2D(20), nn.ReLU(), nn.MaxPool2D(2))
    model.eval()
    jit.save(model, tmp_path / "model", [jit.InputSpec([None, 16, None, None], name="x")])
    x = noise(2, 16, 18, 21)
    expected, ops = run_and_list_ops(jit.load(tmp_path / "model"), x)
    assert ops == ["fused.convolutions"]

    save_file({"x": x.numpy()}, tmp_path / "in")
    files = [tmp_path / "model", "--input", tmp_path / "in", "--output", tmp_path / "out"]
    subprocess.run([PACKAGE / "bin" / "oarlock-run", *files], check=True)
    np.testing.assert_array_equal(load_file(tmp_path / "out")["output"], expected.numpy())


def test_a_runner_with_no_convolution_has_none_of_their_kernels():
    namespace = b"3cpu13channels_last"  # As it is mangled.
    assert namespace in (PACKAGE / "lib" / "liboarlock_forward.so").read_bytes()
    symbols = Path("tests/graph/digits_runner").read_bytes()
    assert b"5graph16fuse_elementwise" in symbols and namespace not in symbols
