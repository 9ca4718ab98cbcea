"""`python -m oarlock --check-npu`, whose cases are also the first test of every kernel."""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from oarlock import npu
from oarlock.npu._cases import CASES
from oarlock.npu._check import Verdict, check, report
from tools.npu_table.main import load_library


@pytest.fixture(autouse=True)
def falling_back_allowed(strict_device):
    npu.set_cpu_fallback("warn")


@functools.cache
def declared_dtypes():
    """For each op that has an NPU kernel or whose gradient has, the dtypes of its own."""
    library = load_library(Path())
    # Ops that share a kernel share its key.
    kernels = {op.kernel.call.func: op.npu for op in library.ops if op.kernel and op.npu}
    declared = {}
    for op in library.forward_ops:
        gradient = library.gradient(op)
        if op.key == op.name and op.kernel and op.kernel.call.func in kernels:
            declared[op.name] = kernels[op.kernel.call.func].dtypes_taken
        elif gradient and gradient.op.npu:
            declared[op.name] = ()
    return declared


def cases_of(op):
    return [case for case in CASES if case.op == op]


def test_every_op_with_an_npu_kernel_has_a_case():
    assert len(declared_dtypes()) > 100
    assert sorted(set(declared_dtypes()) - {case.op for case in CASES}) == []


@pytest.mark.parametrize("op", sorted({case.op for case in CASES}))
def test_an_op_matches_the_cpu_and_stays_on_the_device_in_its_dtypes(op):
    for case in cases_of(op):
        outcomes = list(check([case]))
        assert Verdict.PASSED in {each.verdict for each in outcomes}, report(outcomes)
        for each in outcomes:
            assert each.verdict is not Verdict.FAILED, each
            if each.dtype in declared_dtypes().get(op, ()):
                assert each.verdict is Verdict.PASSED, each


def run_command(**environment):
    command = [sys.executable, "-m", "oarlock", "--check-npu"]
    environment = {**os.environ, **environment}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize("chip", ["910", "310P", "950"])
def test_no_chip_fails_and_the_report_says_what_fell_back(chip):
    result = run_command(OARLOCK_NPU_SIMULATOR_CHIP=chip)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert re.search(rf"^oarlock: .*^chip: +Ascend{chip}.* 0 failed$", result.stdout, re.M | re.S)
    lacks_bfloat16 = re.search(r"has no bfloat16.*\n  bfloat16: abs ", result.stdout)
    assert bool(lacks_bfloat16) == (chip != "950")


def test_the_command_fails_without_a_device():
    result = run_command(OARLOCK_NPU_SIMULATOR="0", ASCEND_RT_VISIBLE_DEVICES="")
    assert (result.returncode, result.stderr) == (1, "")
    assert "NPU: " in result.stdout


def test_an_error_is_reported_and_the_rest_goes_on(simulator):
    simulator.fail("aclnnTanhBackward", code=561002)
    text = report(list(check(cases_of("tanh"))))
    assert re.search(r"1 failed\nfailed: DriverError: .*561002.*\n  float32: tanh", text)


@pytest.mark.usefixtures("simulator")
def test_wrong_values_are_found_and_a_fault_ends_the_run(run_script):
    output = run_script("""
        import os
        from unittest import mock
        from oarlock import _ops
        from oarlock.npu._cases import Case, Data
        from oarlock.npu._check import check
        from tests.npu.simulator import Simulator
        exp = _ops.exp
        with mock.patch.object(_ops, "exp", lambda x: exp(x) * (1 if x.place == "cpu" else 1.001)):
            print(next(check([Case("exp", Data(3))])).reason)
        Simulator().fault_next_task(507035)
        for each in check([Case("exp", Data(3))] * 2):
            print(each.reason.split(":")[0], flush=True)
        os._exit(0)
    """)
    assert re.fullmatch(r"result 0 has \d of 3 elements wrong, .*\nDeviceFaultError\n", output)
