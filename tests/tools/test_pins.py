"""Pinned versions, with the real pip and an index of made-up packages."""

import shutil
import sys
import zipfile
from pathlib import Path

import pip
import pytest

from tools.bootstrap import cache
from tools.deps import add

FILES = ["MODULE.bazel", "tools/deps/repositories.bzl"]


def write_wheel(folder, name, version, *needs):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        wheel.writestr(
            f"{info}/METADATA", "\n".join(fields + [f"Requires-Dist: {n}" for n in needs])
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    write_wheel(tmp_path, "Boat", "1.0", "oar_blade")
    write_wheel(tmp_path, "oar_blade", "1.0")
    write_wheel(tmp_path, "oar_blade", "2.0")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("OARLOCK_CACHE", str(tmp_path / "cache"))
    runner = [sys.executable, Path(pip.__file__).with_name("__pip-runner__.py")]
    monkeypatch.setattr(cache, "pip_command", lambda command: [*runner, command, "--quiet"])
    for folder in ("tools/deps", "tools/bootstrap"):
        (tmp_path / folder).mkdir(parents=True)
    for file in FILES:
        shutil.copyfile(file, tmp_path / file)
    monkeypatch.setattr(cache, "PINS", tmp_path / "tools/bootstrap/pins.txt")
    cache.PINS.write_text("# Pins.\n")
    return tmp_path


def test_a_folder_is_installed_again_only_if_a_pin_of_its_own_changes(checkout):
    def install(pins):
        cache.PINS.write_text(f"boat==1.0\n{pins}\n")
        return cache.pip("boat", ["Boat"])

    first, second = install("oar-blade==1.0"), install("oar-blade==2.0")
    assert cache.installed_versions(first) == {"boat": "1.0", "oar-blade": "1.0"}
    assert cache.installed_versions(second) == {"boat": "1.0", "oar-blade": "2.0"}
    assert install("oar-blade==1.0\nsail==3") == first


def test_a_package_with_no_pin_is_refused(checkout):
    with pytest.raises(cache.SetupError, match=r"pins\.txt has no version of Boat"):
        cache.pip("boat", ["Boat"])


def test_adding_a_package_pins_what_it_needs_and_declares_it_once(checkout):
    add.add(checkout, "boat", ["Boat"])
    assert cache.PINS.read_text() == "# Pins.\nboat==1.0\noar-blade==2.0\n"
    add.add(checkout, "boat", ["Boat", "oar_blade==1.0"])
    assert cache.pins() == {"boat": "1.0", "oar-blade": "1.0"}
    lines = ['    "pypi_boat",\n', '    "pypi_boat": ["Boat", "oar_blade"],\n']
    for file, line in zip(FILES, lines, strict=True):
        assert (checkout / file).read_text().replace(line, "", 1) == Path(file).read_text()
        assert line in (checkout / file).read_text()


def test_a_version_that_is_not_there_changes_nothing(checkout):
    with pytest.raises(SystemExit, match="Nothing was changed"):
        add.add(checkout, "boat", ["Boat==9"])
    assert cache.pins() == {}
    assert "pypi_boat" not in (checkout / "MODULE.bazel").read_text()
