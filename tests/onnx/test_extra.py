import subprocess
import sys

import pytest

from oarlock.onnx._extra import require_onnx


def test_the_module_loads_at_first_use_and_onnx_later_still():
    script = """import sys, oarlock
assert "oarlock.onnx" not in sys.modules
assert oarlock.onnx.__name__ == "oarlock.onnx" and "onnx" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_without_the_package_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ModuleNotFoundError, match=r"the extra oarlock\[onnx\]: pip install onnx"):
        require_onnx()
