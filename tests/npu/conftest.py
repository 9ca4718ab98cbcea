import os
import subprocess
import sys
import textwrap

import pytest

from oarlock import npu
from tests.npu.simulator import Simulator


@pytest.fixture
def simulator():
    if "OARLOCK_NPU_SIMULATOR" not in os.environ:
        pytest.skip("simulator only")
    return Simulator()


@pytest.fixture(autouse=True)
def strict_device():
    """Fails a test that falls back unasked, misuses the driver or leaves a guard's state behind."""
    assert npu.is_available(), npu.driver_info()
    rejections = Simulator().count("rejections") if npu.is_simulated() else None
    npu.set_cpu_fallback("error")
    yield
    npu.set_cpu_fallback("warn")
    assert npu.current_stream() == npu.default_stream(0)
    assert rejections is None or Simulator().count("rejections") == rejections


@pytest.fixture
def run_script():
    """Runs Python code in a new process, expects it to exit cleanly, and returns its output."""

    def run(code, **environment):
        result = subprocess.run(
            [
                sys.executable,
                "-c",
                "import oarlock\nfrom oarlock import npu\n" + textwrap.dedent(code),
            ],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run
