"""The tests of other folders, on the aarch64 wheel under the emulator."""

import re

import pytest

from tests.hosts.machines import CHECKOUT

NOT_EMULATED = {
    "test_instruction_sets.py",  # It is about AVX2.
    "test_op_fuzz.py",  # It relies on a limit on memory, which QEMU does not apply.
}


def test_it_reports_neon(user):
    assert re.search(r"SIMD: +neon", user.python("-m", "oarlock"))


@pytest.mark.parametrize(
    ("folder", "npus"), [("kernels", 1), ("python", 2), ("npu", 4), ("ops", 1)]
)
def test_folder(user, folder, npus):
    files = sorted((CHECKOUT / "tests" / folder).glob("test_*.py"))
    files = [file for file in files if file.name not in NOT_EMULATED]
    user.python("tools/rules/pytest_main.py", *files, OARLOCK_NPU_SIMULATOR=str(npus))
