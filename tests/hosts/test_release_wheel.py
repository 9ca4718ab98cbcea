"""What holds for both release wheels."""

import json
import re
import subprocess
import sys

import pytest

from examples import digits


def test_auditwheel_accepts_it_for_glibc_2_28(wheel, cpu):
    command = [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert wheel.stem.endswith(report["overall_tag"])
    assert int(re.fullmatch(rf"manylinux_2_(\d+)_{cpu}", report["overall_tag"])[1]) <= 28
    assert not report["external_libs"]


def test_it_trains_on_digits_on_the_cpu_and_the_simulated_npu(user):
    command = ["examples/digits.py", "--device=npu", "--epochs=2"]
    output = user.python(*command, OARLOCK_NPU_SIMULATOR="1")
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", output)]
    assert losses == [pytest.approx(digits.run("cpu", 2, False).loss, rel=1e-3)] * 3
