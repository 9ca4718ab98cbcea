import shutil
import subprocess
import sys
import sysconfig

import pytest

from tools.bootstrap import cache, launcher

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
    monkeypatch.setattr(cache, "_pip", lambda command: ["false"])
    with pytest.raises(cache.SetupError, match="could not install numpy from PyPI"):
        cache.pip("numpy", ["numpy==2.0"])
    monkeypatch.setattr(cache, "_pip", lambda command: ["true"])
    assert (cache.pip("numpy", ["numpy==2.0"]) / cache.COMPLETE).exists()


def test_the_cache_folder_follows_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("OARLOCK_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert cache.root() == tmp_path / ".cache" / "oarlock"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    assert cache.root() == tmp_path / "other" / "oarlock"


def test_everything_that_is_missing_is_named_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
    with pytest.raises(SystemExit, match=r"(?s)g\+\+.*Python\.h.*python3-dev"):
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
