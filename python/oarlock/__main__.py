"""`python -m oarlock` describes this installation, and can check an NPU against the CPU."""

import argparse
import platform
import sys
from pathlib import Path

import oarlock
from oarlock import _C, npu
from oarlock._functions.installation import PACKAGE
from oarlock.npu import _cases, _check

_FOLDERS = {
    "--include-dir": Path(oarlock.get_include()),
    "--lib-dir": PACKAGE / "lib",
    "--cmake-dir": PACKAGE / "lib/cmake/oarlock",
    "--pkgconfig-dir": PACKAGE / "lib/pkgconfig",
}


def _report() -> str:
    rows = {
        "oarlock": f"{oarlock.__version__} in {PACKAGE}",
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
    choices = parser.add_mutually_exclusive_group()
    choices.add_argument(
        "--check-npu",
        action="store_true",
        help="run each op that has an NPU kernel, in each dtype, on the NPU and on the CPU",
    )
    for option, folder in _FOLDERS.items():
        meaning = f"print only the path of {folder.relative_to(PACKAGE.parent)}"
        choices.add_argument(
            option, action="store_const", const=folder, dest="folder", help=meaning
        )
    options = parser.parse_args()
    print(options.folder or _report())
    if options.check_npu and not _check_npu():
        sys.exit(1)
