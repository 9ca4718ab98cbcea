"""The PEP 517 build back end, through which `pip install .` drives Bazel."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from project import read_project

Settings = Mapping[str, object] | None

PYPROJECT = Path("pyproject.toml")
SOURCE_FOLDERS = [".ci", "cc", "codegen", "docs", "examples", "python", "tests", "tools"]
SOURCE_FILES = [".bazel*", ".clang-format", "*.bazel", "*.md", "*.toml", "LICENSE", "WORKSPACE"]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    # pip isolates the build through PYTHONPATH, which would hide pip itself from the set-up.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # With an output folder of its own and no server, the build leaves only the caches behind.
    with tempfile.TemporaryDirectory(prefix="oarlock-build-") as scratch:
        startup = ["--batch", f"--output_base={scratch}/output"]
        build = ["build", "--nokeep_going", "--experimental_convenience_symlinks=ignore"]
        command = [sys.executable, "tools/bazel", *startup, *build, "//python:wheel"]
        if subprocess.run(command, env=environment, check=False).returncode != 0:
            sys.exit("oarlock: the build failed; the cause is above")
        (wheel,) = Path(scratch).glob("output/execroot/*/bazel-out/*/bin/python/wheel/dist/*.whl")
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    """Lets pip resolve the dependencies before the long build instead of after it."""
    project = read_project(PYPROJECT)
    folder = Path(metadata_directory, project.dist_info)
    folder.mkdir(exist_ok=True)
    (folder / "METADATA").write_text(project.metadata, encoding="utf-8")
    (folder / "entry_points.txt").write_text(project.entry_points, encoding="utf-8")
    return folder.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    project = read_project(PYPROJECT)
    name = f"{project.stem}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:

        def add(path: str, data: bytes, mode: int) -> None:
            entry = tarfile.TarInfo(f"{project.stem}/{path}")
            entry.size, entry.mode = len(data), mode
            archive.addfile(entry, io.BytesIO(data))

        add("PKG-INFO", project.metadata.encode(), 0o644)
        for file in sorted(_source_files()):
            add(str(file), file.read_bytes(), 0o755 if os.access(file, os.X_OK) else 0o644)
    return name


def _source_files() -> Iterator[Path]:
    for pattern in SOURCE_FILES:
        yield from Path().glob(pattern)
    for top in SOURCE_FOLDERS:
        # os.walk does not follow links, so it stays out of Bazel's output.
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [each for each in subfolders if not each.startswith((".", "__"))]
            yield from filter(Path.is_file, (Path(folder, name) for name in names))
