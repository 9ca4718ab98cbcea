"""`python -m oarlock` describes this installation, and can check an NPU against the CPU."""

import argparse
import platform
import sys
from pathlib import Path

import oarlock
from oarlock import _C, npu
from oarlock.npu import _cases, _check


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


def _check_npu() -> bool:
    if not npu.is_available():
        return False
    print(f"host:    {platform.platform()}")
    print(f"chip:    {npu.get_device_name()}, the first of {npu.device_count()}", flush=True)
    outcomes = list(_check.check(_cases.CASES))
    print(_check.report(outcomes))
    return all(outcome.verdict is not _check.Verdict.FAILED for outcome in outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m oarlock", description=__doc__)
    parser.add_argument(
        "--check-npu",
        action="store_true",
        help="run each op that has an NPU kernel, in each dtype, on the NPU and on the CPU",
    )
    options = parser.parse_args()
    print(_report())
    if options.check_npu and not _check_npu():
        sys.exit(1)
