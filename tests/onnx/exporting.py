"""Exports a function, and holds ONNX Runtime's results to eager's."""

import numpy as np
import onnx
import onnxruntime

import oarlock
from oarlock import jit


class Exported:
    def __init__(self, function, folder, input_spec, **options):
        self.function, self.file = function, folder / "model.onnx"
        oarlock.onnx.export(function, folder / "model", input_spec, **options)
        onnx.checker.check_model(self.file, full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4
        self.session = onnxruntime.InferenceSession(self.file, settings)

    def __call__(self, *inputs):
        names = [each.name for each in self.session.get_inputs()]
        return self.session.run(None, dict(zip(names, map(np.asarray, inputs), strict=True)))

    def check(self, *inputs, tolerance=1e-5):
        got = self(*inputs)
        expected = self.function(*(oarlock.to_tensor(np.asarray(each)) for each in inputs))
        assert_agree(got, flattened(expected), tolerance)


def flattened(result):
    """A list stays one output, as it does if its length varies."""
    return (
        [x for each in result for x in flattened(each)] if isinstance(result, tuple) else [result]
    )


def assert_agree(got, expected, tolerance):
    for result, wanted in zip(got, expected, strict=True):
        if isinstance(wanted, list):
            assert_agree(result, wanted, tolerance)
            continue
        wanted = wanted.numpy() if isinstance(wanted, oarlock.Tensor) else np.asarray(wanted)
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


def spec(*shape, dtype="float32"):
    return jit.InputSpec(shape, dtype)


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype("float32")
