"""Packs files into a wheel, with the platform tag that auditwheel finds them to deserve.

make_wheel.py PYPROJECT MANIFEST FOLDER CPU PUBLIC_HEADER_PATTERN...

Each line of the manifest has a path in the wheel, a tab, and the file to put there. A path may
start with DIST_INFO or DATA, which stand for the folders that are named after the version. In a
file whose name ends in .in, @VERSION@ becomes the version.
"""

import base64
import fnmatch
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from project import Project, read_project

PYTHON_TAG = "cp{0}{1}-cp{0}{1}".format(*sys.version_info) + sys.abiflags
INCLUDE = "oarlock/include/"
FIXED_TIME = (1980, 1, 1, 0, 0, 0)


def read_members(project: Project, manifest: Path) -> dict[str, bytes]:
    folders = {"DIST_INFO": project.dist_info, "DATA": f"{project.stem}.data"}
    members = {}
    for line in sorted(manifest.read_text().splitlines()):
        name, source = line.split("\t")
        top, _, rest = name.partition("/")
        data = Path(source).read_bytes()
        if source.endswith(".in"):
            data = data.replace(b"@VERSION@", project.version.encode())
        members[f"{folders.get(top, top)}/{rest}"] = data
    return members


def without_private_headers(
    members: Mapping[str, bytes], public: Sequence[str]
) -> dict[str, bytes]:
    pending = [name for pattern in public for name in fnmatch.filter(members, INCLUDE + pattern)]
    reached = set()
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            included = re.findall(r'^#include "(.+)"', members[name].decode(), re.MULTILINE)
            pending += [INCLUDE + path for path in included]
    return {n: data for n, data in members.items() if n in reached or not n.startswith(INCLUDE)}


def write_wheel(
    project: Project, members: Mapping[str, bytes], platform: str, folder: Path, compression: int
) -> Path:
    tag = f"{PYTHON_TAG}-{platform}"
    info = f"Wheel-Version: 1.0\nGenerator: oarlock\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        **members,
        f"{project.dist_info}/METADATA": project.metadata.encode(),
        f"{project.dist_info}/WHEEL": info.encode(),
        f"{project.dist_info}/entry_points.txt": project.entry_points.encode(),
    }
    record = f"{project.dist_info}/RECORD"
    rows = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()

    path = folder / f"{project.stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, FIXED_TIME)
            is_program = data.startswith((b"\x7fELF", b"#!"))
            entry.external_attr = (0o100755 if is_program else 0o100644) << 16
            archive.writestr(entry, data, compression)
    return path


def audited_platform(project: Project, members: Mapping[str, bytes], cpu: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        draft = write_wheel(project, members, f"linux_{cpu}", Path(folder), zipfile.ZIP_STORED)
        command = [sys.executable, "-m", "auditwheel", "show", "--json", str(draft)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stdout + result.stderr)
    return str(json.loads(result.stdout)["overall_tag"])


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def main() -> None:
    pyproject, manifest, folder = map(Path, sys.argv[1:4])
    cpu, *public_headers = sys.argv[4:]
    project = read_project(pyproject)
    members = without_private_headers(read_members(project, manifest), public_headers)
    platform = audited_platform(project, members, cpu)
    write_wheel(project, members, platform, folder, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
