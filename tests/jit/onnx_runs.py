"""Runs an exported random program in ONNX Runtime, and again in oarlock through `onnx.load`."""

import functools

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors

import oarlock as ol

_FAILED_RUN = (errors.Fail, errors.InvalidArgument, errors.RuntimeException)


def _in_onnx_runtime(file):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(file, settings)
    names = [each.name for each in session.get_inputs()]

    def run(*arguments):
        try:
            return session.run(None, {n: x.numpy() for n, x in zip(names, arguments, strict=True)})
        except _FAILED_RUN as error:
            return error

    return run


def _loaded(file):
    load = functools.cache(ol.onnx.load)

    def run(*arguments):
        try:  # A model that always fails does so as it loads.
            return [each.numpy() for each in load(file)(*arguments)]
        except (IndexError, ValueError) as error:
            return error

    return run


def ways_to_run(file):
    """Each gives a list of arrays, or the error of a failed run."""
    ways = {"onnx.load": _loaded(file)}
    try:
        ways["ONNX Runtime"] = _in_onnx_runtime(file)
    except errors.NotImplemented:  # It has few functions in float64.
        pass
    return ways
