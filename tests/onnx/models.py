"""Small models for the tests of `load`, written in ONNX's own text."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy

import oarlock as ol

RUNNER = Path(ol.__file__).parent / "bin" / "oarlock-run"


def parsed(text, opset=21, weights=()):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]>'
    model = onnx.parser.parse_model(f"{header}\n{text}")
    stored = [onnx.numpy_helper.from_array(array, name) for name, array in dict(weights).items()]
    model.graph.initializer.extend(stored)
    return model


def written(model, folder):
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return path


def loaded(model, folder, device=None):
    return ol.onnx.load(written(model, folder), device)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype("float32")


def as_list(results):
    return list(results) if isinstance(results, tuple) else [results]


def from_runtime(path, arrays):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    names = [each.name for each in session.get_inputs()]
    return session.run(None, dict(zip(names, arrays, strict=True)))


def from_runner(program, inputs):
    given, wanted = program.with_name("in.safetensors"), program.with_name("out.safetensors")
    safetensors.numpy.save_file(inputs, given)
    subprocess.run([RUNNER, program, "--input", given, "--output", wanted], check=True)
    return safetensors.numpy.load_file(wanted)


def check_against_runtime(model, folder, *calls, tolerance=1e-5):
    """Each call is a list of arrays."""
    layer = loaded(model, folder)
    for arrays in calls:
        found = as_list(layer(*map(ol.to_tensor, arrays)))
        for one, wanted in zip(found, from_runtime(folder / "model.onnx", arrays), strict=True):
            np.testing.assert_allclose(one.numpy(), wanted, tolerance, tolerance, strict=True)
    return layer
