"""Compares programs whose convolutions are fused with the separate ops in double precision."""

import numpy as np

import oarlock
from oarlock import jit
from oarlock.profiler import _spans

# Of the largest magnitude in a result. The manual states both.
DIRECT_TOLERANCE = 3e-6
WINOGRAD_TOLERANCE = 2e-5


def run_and_list_ops(function, *inputs):
    """What the call returns, and the names of the ops and fused groups that it ran."""
    _spans.start_recording(waits_for_devices=False)
    try:
        with oarlock.no_grad():
            result = function(*inputs)
    finally:
        spans = _spans.stop_recording(with_shapes=False, with_memory=False)
    return result, [span.name for span in spans]


def assert_close(actual, expected, tolerance=DIRECT_TOLERANCE):
    """Infinities and NaNs must be in the same places."""
    assert (actual.shape, actual.dtype) == (expected.shape, oarlock.float32)
    assert actual.is_contiguous() == expected.is_contiguous()
    wanted = expected.numpy()
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    np.testing.assert_allclose(actual.numpy(), wanted, rtol=0, atol=tolerance * largest)


def check(function, *inputs, tolerance=DIRECT_TOLERANCE):
    """Returns the names of what the converted function ran."""
    converted = jit.to_static(function)
    run_and_list_ops(converted, *inputs)
    before = [x.numpy() for x in inputs]
    actual, ops = run_and_list_ops(converted, *inputs)
    for x, old in zip(inputs, before, strict=True):
        np.testing.assert_array_equal(x.numpy(), old)
    expected = function(*[x.astype("float64") for x in inputs])
    if isinstance(actual, oarlock.Tensor):
        actual, expected = [actual], [expected]
    for got, wanted in zip(actual, expected, strict=True):
        assert_close(got, wanted, tolerance)
    return ops


def check_fused(function, *inputs, tolerance=DIRECT_TOLERANCE):
    """As `check`, for a function that must run as one network and nothing else."""
    assert check(function, *inputs, tolerance=tolerance) == ["fused.convolutions"]
