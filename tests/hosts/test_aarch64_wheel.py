"""The tests of other folders, on the aarch64 wheel under the emulator."""

import re

import pytest

from tests.hosts.machines import CHECKOUT


def test_it_reports_neon(user):
    assert re.search(r"SIMD: +neon", user.python("-m", "oarlock"))


@pytest.mark.parametrize(
    ("folder", "npus"), [("kernels", 1), ("python", 2), ("npu", 4), ("ops", 1)]
)
def test_folder(user, folder, npus):
    files = sorted((CHECKOUT / "tests" / folder).glob("test_*.py"))
    files = [file for file in files if file.name != "test_instruction_sets.py"]  # It is about AVX2.
    user.python("tools/rules/pytest_main.py", *files, OARLOCK_NPU_SIMULATOR=str(npus))
