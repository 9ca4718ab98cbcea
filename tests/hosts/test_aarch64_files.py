"""What the files for aarch64 hold."""

import re
import subprocess

from tools.bootstrap import toolchain


def output_of(tool, *arguments):
    command = [toolchain.program("aarch64", tool), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_kernels_use_neon(package):
    code = output_of("objdump", "-d", package / "lib/liboarlock_forward.so")
    gemm = [function for function in code.split("\n\n") if "multiply_rows" in function[:200]]
    assert any(re.search(r"fmla\s+v\d+\.4s", function) for function in gemm)


def test_it_can_load_with_pages_of_64_kib(binaries):
    for file in binaries:
        alignments = re.findall(r"(?m)^ +LOAD .* (0x\w+)$", output_of("readelf", "-lW", file))
        assert set(alignments) == {"0x10000"}, file


def test_it_needs_none_of_the_loaders_reserve_for_thread_locals(binaries):
    for file in binaries:
        assert "R_AARCH64_TLS_TPREL" not in output_of("readelf", "-rW", file), file
