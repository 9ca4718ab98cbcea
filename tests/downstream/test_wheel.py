import base64
import csv
import email
import hashlib
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

# Prints the files of oarlock's that the process has mapped, after some work.
MAPPED_FILES = """
import oarlock
x = oarlock.ones([64, 64])
x.stop_gradient = False
(x @ x).to("npu").sum().backward()
assert x.grad.numpy().min() == 128
print(*{line.split(maxsplit=5)[-1] for line in open("/proc/self/maps") if ".so" in line}, sep="")
"""


@pytest.fixture(scope="module")
def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {re.sub(r"^oarlock-[\d.]+", "", n): archive.read(n) for n in archive.namelist()}


def test_it_is_at_most_25_megabytes(wheel):
    assert wheel.stat().st_size <= 25_000_000


def test_auditwheel_agrees_with_its_tag(wheel, members):
    command = [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    tag = email.message_from_bytes(members["dist-info/WHEEL"])["Tag"]
    assert wheel.stem.endswith(tag)
    assert tag.endswith(report["overall_tag"])
    assert report["overall_tag"].startswith("manylinux_")
    assert not report["external_libs"]


def test_it_needs_three_packages(members):
    needs = email.message_from_bytes(members["dist-info/METADATA"]).get_all("Requires-Dist")
    always = [need for need in needs if "; extra == " not in need]
    assert [re.match(r"\w+", need)[0] for need in always] == ["numpy", "PyYAML"]
    assert 'onnx>=1.24; extra == "onnx"' in needs


def test_it_holds_libraries_headers_programs_and_licences(members):
    libraries = ["liboarlock_forward", "liboarlock_backward", "liboarlock_npu_sim"]
    assert members.keys() >= {
        *(f"oarlock/lib/{library}.so" for library in libraries),
        "oarlock/bin/oarlock-run",
        "oarlock/include/cc/core/tensor.h",
        "oarlock/include/cc/ops/api.h",
        "oarlock/include/cc/ops/backward_api.h",
        "oarlock/py.typed",
        "dist-info/licenses/LICENSE",
    }
    licensed = {name.split("/")[2] for name in members if name.startswith("dist-info/licenses/")}
    assert licensed >= {"dlpack", "nlohmann_json", "openblas", "pybind11", "xsimd"}


def test_it_holds_every_header_that_a_release_has_held(members):
    released = Path("tests/downstream/released_headers.txt").read_text().split()
    assert [name for name in released if f"oarlock/include/{name}" not in members] == []


def test_its_headers_include_only_what_it_holds_and_the_standard_library(members):
    headers = {name: data.decode() for name, data in members.items() if name.endswith(".h")}
    for name, text in headers.items():
        for included in re.findall(r'#include "(.+)"', text):
            assert f"oarlock/include/{included}" in headers, name
        for included in re.findall(
            r"#include <((?:xsimd|nlohmann|dlpack|pybind11|cblas).*)>", text
        ):
            folders = ("oarlock/include", "oarlock/share/include")
            assert any(f"{folder}/{included}" in members for folder in folders), name


def test_its_record_is_right(wheel):
    with zipfile.ZipFile(wheel) as archive:
        record = archive.namelist()[-1]
        *rows, last = csv.reader(archive.read(record).decode().splitlines())
        assert [row[0] for row in [*rows, last]] == archive.namelist()
        for name, digest, size in rows:
            data = archive.read(name)
            expected = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()
            assert (digest, size) == ("sha256=" + expected.rstrip("="), str(len(data)))


def test_it_loads_only_its_own_copies_of_its_libraries(user):
    output = user.run("python", "-c", MAPPED_FILES, OARLOCK_NPU_SIMULATOR="1").stdout
    ours = [
        path for path in output.split("\n") if re.search(r"/lib(oarlock_|scipy_openblas\.)", path)
    ]
    assert len(ours) == 4
    assert all(path.startswith(str(user.site)) for path in ours)


def test_its_run_paths_are_relative(user):
    package = user.site / "oarlock"
    for file in [*package.rglob("*.so"), package / "bin" / "oarlock-run"]:
        dynamic = subprocess.run(["readelf", "-d", file], capture_output=True, text=True).stdout
        assert "NEEDED" in dynamic
        for paths in re.findall(r"Library r\w*path: \[(.*)\]", dynamic):
            assert all(path.startswith("$ORIGIN") for path in paths.split(":")), file


def test_python_m_oarlock_describes_the_installation(user, wheel, tmp_path):
    report = user.run("python", "-m", "oarlock", ASCEND_HOME_PATH=str(tmp_path)).stdout
    assert re.search(rf"oarlock: +{wheel.name.split('-')[1]} in {user.site}", report)
    assert re.search(
        r"SIMD: +(avx512|avx2|baseline|neon)\nBLAS: +.*OpenBLAS.*\nthreads: +[1-9]", report
    )
    assert re.search(r"CANN.*not found", report)
    assert str(tmp_path) in report
    assert "simulat" in user.run("python", "-m", "oarlock", OARLOCK_NPU_SIMULATOR="2").stdout


def test_the_npu_is_checked_with_no_checkout(user):
    report = user.run("python", "-m", "oarlock", "--check-npu", OARLOCK_NPU_SIMULATOR="1").stdout
    assert re.search(r"chip: +Ascend.*\n\d{4} calls of \d+ ops: .* 0 failed", report)


def test_the_generator_accepts_the_definitions_that_ship_with_it(user):
    files = sorted((user.site / "oarlock" / "share" / "ops").iterdir())
    result = user.run("oarlock-gen", "check", "--strict", "--parts=forward_api", "--ops", *files)
    assert result.stderr == ""
