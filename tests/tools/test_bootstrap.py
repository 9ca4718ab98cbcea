import platform
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tools.bootstrap import cache, launcher, toolchain

# Fills a folder slowly: it says when it has begun, and finishes when its input closes.
SLOW_SETUP = """
import sys
from tools.bootstrap import cache

def fill(folder):
    (folder / "first half").touch()
    print("filling", flush=True)
    sys.stdin.read()
    (folder / "second half").touch()

print(cache.ensure("tool", ["1.0"], fill))
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OARLOCK_CACHE", str(tmp_path / "a cache"))


def start_slow_setup():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", SLOW_SETUP], text=True, **pipes)


def names_in(folder):
    return {file.name for file in folder.iterdir()} - {cache.COMPLETE}


def test_each_key_is_filled_once():
    filled = []
    folders = [cache.ensure("tool", [version], filled.append) for version in ("1", "2", "1")]
    assert filled == folders[:2]
    assert folders[0] == folders[2] != folders[1]


def test_what_a_killed_setup_left_is_discarded():
    killed = start_slow_setup()
    assert killed.stdout.readline() == "filling\n"
    killed.kill()
    killed.communicate()
    folder = cache.ensure("tool", ["1.0"], lambda folder: (folder / "whole").touch())
    assert names_in(folder) == {"whole"}


def test_a_second_setup_waits_for_the_first_and_uses_its_result():
    first = start_slow_setup()
    assert first.stdout.readline() == "filling\n"
    second = start_slow_setup()
    assert "waiting for another process to set up tool" in second.stderr.readline()
    assert first.communicate()[0] == second.communicate()[0]
    assert names_in(cache.ensure("tool", ["1.0"], pytest.fail)) == {"first half", "second half"}


def test_a_failed_installation_names_the_package_and_is_tried_again(monkeypatch):
    monkeypatch.setattr(cache, "pip_command", lambda command: ["false"])
    with pytest.raises(cache.SetupError, match="could not install numpy from PyPI"):
        cache.pip("numpy", ["numpy"])
    monkeypatch.setattr(cache, "pip_command", lambda command: ["true"])
    assert (cache.pip("numpy", ["numpy"]) / cache.COMPLETE).exists()


def test_the_cache_folder_follows_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("OARLOCK_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert cache.root() == tmp_path / ".cache" / "oarlock"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    assert cache.root() == tmp_path / "other" / "oarlock"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Sets what the launcher finds, and returns the CPUs for which it installs a compiler."""

    def describe(cpu, gcc=None, has_headers=True):
        monkeypatch.setattr(platform, "machine", lambda: cpu)
        monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv("CC", raising=False)
        if has_headers:
            (tmp_path / "Python.h").touch()
        if gcc:
            (tmp_path / "g++").write_text(f"#!/bin/sh\necho {gcc}\n")
            (tmp_path / "g++").chmod(0o755)
        installed = []
        monkeypatch.setattr(toolchain, "gcc", installed.append)
        return installed

    return describe


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        ({"cpu": "x86_64"}, "there is no g++ on PATH"),
        ({"cpu": "x86_64", "gcc": "7.3.0"}, "is older than 12"),
        ({"cpu": "aarch64", "gcc": "12"}, "is older than 13"),
        ({"cpu": "x86_64", "gcc": "12", "has_headers": False}, "this Python has no headers"),
    ],
)
def test_a_compiler_is_fetched_with_the_reason(machine, found, reason, capsys):
    installed = machine(**found)
    assert "--define=toolchain=pinned" in launcher.compiler_options()
    assert installed == [found["cpu"]]
    assert f"{reason}, so the build uses GCC 14" in capsys.readouterr().err


def test_the_compiler_of_ci_gets_no_options(machine):
    installed = machine("x86_64", gcc="12")
    assert launcher.compiler_options() == installed == []


def test_an_arm_machine_uses_its_own_new_compiler_with_the_options_for_arm(machine):
    installed = machine("aarch64", gcc="13")
    assert "--copt=-ftls-model=global-dynamic" in launcher.compiler_options()
    assert installed == []


def test_a_compiler_that_cc_names_is_never_replaced(machine, monkeypatch):
    installed = machine("x86_64", gcc="9")
    monkeypatch.setenv("CC", "g++")
    assert launcher.compiler_options() == ["--per_file_copt=.*@-Wno-error"]
    monkeypatch.setenv("CC", "absent-gcc")
    with pytest.raises(SystemExit, match="the compiler that CC names, absent-gcc, is not there"):
        launcher.main(["build", "//..."])
    assert installed == []


def test_another_processor_is_refused_before_anything_is_installed(machine):
    machine("riscv64")
    with pytest.raises(SystemExit, match="x86-64 or aarch64, and this is Linux on riscv64"):
        launcher.main(["build", "//..."])
    assert not cache.root().exists()


@pytest.mark.parametrize("in_tmp", [None, "cache", "python", "compiler"])
def test_the_sandbox_shows_tmp_only_if_a_tool_is_there(monkeypatch, in_tmp):
    def place(tool):
        return f"/tmp/{tool}" if tool == in_tmp else f"/tmpl/{tool}"

    monkeypatch.setenv("OARLOCK_CACHE", place("cache"))
    monkeypatch.setattr(cache, "base_python", lambda: place("python"))
    monkeypatch.setattr(shutil, "which", lambda name: place("compiler"))
    assert launcher.sandbox_options() == (["--sandbox_add_mount_pair=/tmp"] if in_tmp else [])
