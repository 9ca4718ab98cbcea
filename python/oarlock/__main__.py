"""`python -m oarlock` describes this installation."""

import platform
from pathlib import Path

import oarlock
from oarlock import _C, npu


def _report() -> str:
    rows = {
        "oarlock": f"{oarlock.__version__} in {Path(oarlock.__file__).parent}",
        "Python": platform.python_version(),
        "SIMD": _C.simd_level(),
        "BLAS": _C.blas_description(),
        "threads": _C.num_threads(),
    }
    lines = [f"{name + ':':<9}{value}" for name, value in rows.items()]
    return "\n".join([*lines, str(npu.driver_info())])


if __name__ == "__main__":
    print(_report())
