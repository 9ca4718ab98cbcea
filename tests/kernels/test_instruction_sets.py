"""The choice of instruction set and thread count, and that wide code stays behind that choice."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def archives(isa):
    return list(Path("cc").rglob(f"lib*loops_{isa}*.a"))


@pytest.mark.parametrize(("isa", "number", "fewest"), [("avx2", 1, 4), ("avx512", 2, 2)])
def test_wide_objects_share_no_function_with_other_code(isa, number, fewest):
    assert len(archives(isa)) >= fewest
    lines = output_of("nm", "--demangle", "--defined-only", *archives(isa)).splitlines()
    functions = [line for line in lines if line[16:19] in (" T ", " W ")]
    assert functions
    assert [name for name in functions if f"(oarlock::cpu::Isa){number}" not in name] == []


@pytest.mark.parametrize(
    ("narrow", "wide", "register"), [("baseline", "avx2", "%ymm"), ("avx2", "avx512", "%zmm")]
)
def test_objects_use_no_wider_register(narrow, wide, register):
    assert register in output_of("objdump", "-d", *archives(wide))
    assert register not in output_of("objdump", "-d", *archives(narrow))


def run_python(code, **settings):
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    return output_of(sys.executable, "-c", code, env=environment | settings).strip()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 1),
        ({"OMP_NUM_THREADS": "5,2"}, 5),
        ({"OARLOCK_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, 3),
        ({"OARLOCK_NUM_THREADS": "many", "OMP_NUM_THREADS": "0", "MKL_NUM_THREADS": "4"}, 4),
    ],
)
def test_thread_count_follows_settings_then_affinity(settings, expected):
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "import oarlock; print(oarlock.get_num_threads())"
    )
    assert run_python(code, **settings) == str(expected)


def test_an_unknown_simd_level_is_named():
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run_python("import oarlock; oarlock.ones([2]) + 1", OARLOCK_SIMD="avx9")
    assert 'OARLOCK_SIMD must be "avx512", "avx2" or "baseline", got "avx9"' in failure.value.stderr


def test_the_wide_product_shares_no_function_with_other_code():
    archive = next(Path("cc").rglob("libwide_gemm*.a"))
    lines = output_of("nm", "--demangle", "--defined-only", archive).splitlines()
    functions = [line[19:].partition("(")[0] for line in lines if line[16:19] in (" T ", " W ")]
    assert functions == ["oarlock::cpu::wide_gemm"]


def test_a_named_level_is_a_ceiling():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = "avx2" if {"avx2", "fma"} <= flags else "baseline"
    widest = "avx512" if "avx512f" in flags else avx2
    code = "from oarlock import _C; print(_C.simd_level())"
    levels = [run_python(code, OARLOCK_SIMD=level) for level in ("", "avx512", "avx2", "baseline")]
    assert levels == [widest, widest, avx2, "baseline"]
