import pytest

import oarlock


@pytest.fixture(params=["cpu", "npu"])
def device(request):
    """Makes each device the default in turn. Most operators reach the NPU by falling back."""
    previous = oarlock.npu.set_cpu_fallback("allow")
    with oarlock.device_guard(request.param):
        yield request.param
    oarlock.npu.set_cpu_fallback(previous)
