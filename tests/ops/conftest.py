import warnings

import pytest

import oarlock
from tests.ops.table import drops_out


@pytest.fixture(params=["cpu", "npu"])
def device(request):
    """Makes each device the default in turn. float64 reaches the NPU by falling back."""
    case = request.node.callspec.params.get("case")
    if request.param == "npu" and case and drops_out(case):
        pytest.skip("tests/npu has the device's dropout")
    with oarlock.device_guard(request.param), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*falls back to the CPU")
        yield request.param
