"""Inspects linked files: forward code must hold no gradient code."""

import re
import subprocess

import pytest

FORWARD_PROGRAM = "tests/layers/forward_only"
BACKWARD_PROGRAM = "tests/layers/with_backward"
FORWARD_LIBRARY = "python/oarlock/lib/liboarlock_forward.so"
BACKWARD_LIBRARY = "python/oarlock/lib/liboarlock_backward.so"
EXTENSION = "python/oarlock/_C.so"

GRADIENT_CODE = {
    "gradient API": r"^oarlock::(sparse::)?\w+_grad_?\(",
    "gradient kernels": r"^oarlock::(cpu|npu)::.*\b\w+_grad[(<]",
    "gradient shape rules": r"GradInferMeta\(",
    "recording functions": r"_ad_func\(",
    "composite rules": r"oarlock::composite::\w+_grad\(",
    "the tape": r"oarlock::autograd::",
}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def symbols(path, *options):
    return output_of("nm", "--demangle", "--format=just-symbols", *options, path).splitlines()


def gradient_code_in(path):
    names = symbols(path)
    assert any(name.startswith("oarlock::") for name in names), f"{path} has no symbols to inspect"
    found = {kind: list(filter(re.compile(p).search, names)) for kind, p in GRADIENT_CODE.items()}
    return {kind: matches[:3] for kind, matches in found.items() if matches}


@pytest.mark.parametrize("path", [FORWARD_PROGRAM, FORWARD_LIBRARY])
def test_forward_code_holds_no_gradient_code(path):
    assert any(name.startswith("oarlock::cpu::relu(") for name in symbols(path))
    assert gradient_code_in(path) == {}


@pytest.mark.parametrize("path", [BACKWARD_PROGRAM, BACKWARD_LIBRARY])
def test_the_same_inspection_finds_every_kind_in_backward_code(path):
    assert gradient_code_in(path).keys() == GRADIENT_CODE.keys()


def test_the_forward_program_has_every_op():
    forward, recording = output_of(BACKWARD_PROGRAM).split()
    assert forward == recording != "0"
    assert output_of(FORWARD_PROGRAM).split() == [forward, "0"]


def test_the_libraries_define_nothing_twice():
    """A second copy of core would have device guards and registries of its own."""
    seen = set()
    for path in (FORWARD_LIBRARY, BACKWARD_LIBRARY, EXTENSION):
        rows = [row.split() for row in output_of("nm", "-D", "--defined-only", path).splitlines()]
        strong = {name for _, kind, name in rows if kind in "BDT" and "oarlock" in name}
        assert strong
        assert not strong & seen
        seen |= strong


def test_thread_local_data_is_small():
    """It comes out of the loader's reserve of about 1,600 bytes, which other libraries share."""
    total = 0
    for path in (FORWARD_LIBRARY, BACKWARD_LIBRARY, EXTENSION):
        rows = [row.split() for row in output_of("readelf", "-lW", path).splitlines()]
        total += sum(int(row[5], 16) for row in rows if row[:1] == ["TLS"])
    assert 0 < total <= 512
