import warnings

import pytest

import oarlock


@pytest.fixture(params=["cpu", "npu"])
def device(request):
    """Makes each device the default in turn. Most operators reach the NPU by falling back."""
    with oarlock.device_guard(request.param), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*falls back to the CPU")
        yield request.param
