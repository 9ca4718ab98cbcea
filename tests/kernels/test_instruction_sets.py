"""The choice of instruction set and thread count, and that AVX2 code stays behind that choice."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def archives(isa):
    return list(Path("cc").rglob(f"lib*loops_{isa}*.a"))


def test_avx2_objects_share_no_function_with_other_code():
    assert len(archives("avx2")) >= 4
    lines = output_of("nm", "--demangle", "--defined-only", *archives("avx2")).splitlines()
    functions = [line for line in lines if line[16:19] in (" T ", " W ")]
    assert functions
    assert [name for name in functions if "(oarlock::cpu::Isa)1" not in name] == []


def test_baseline_objects_use_no_wide_register():
    assert "%ymm" in output_of("objdump", "-d", *archives("avx2"))
    assert "%ymm" not in output_of("objdump", "-d", *archives("baseline"))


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
    assert 'OARLOCK_SIMD must be "avx2" or "baseline", got "avx9"' in failure.value.stderr


def test_the_wide_product_shares_no_function_with_other_code():
    archive = next(Path("cc").rglob("libwide_gemm*.a"))
    lines = output_of("nm", "--demangle", "--defined-only", archive).splitlines()
    functions = [line[19:].partition("(")[0] for line in lines if line[16:19] in (" T ", " W ")]
    assert functions == ["oarlock::cpu::wide_gemm"]
