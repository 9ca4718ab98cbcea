import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])

# What `bazel run` set for this process is not for the programs that it starts.
for name in list(os.environ):
    if name.startswith(("PYTHON", "RUNFILES_", "BUILD_")):
        del os.environ[name]


def git(folder, *arguments):
    identity = ["-c", "user.name=trial", "-c", "user.email=trial@example.invalid"]
    command = ["git", "-C", folder, *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The checkout as it is now, committed to a new repository. Trials must leave it clean."""
    folder = tmp_path_factory.mktemp("clone") / "oarlock"
    listing = git(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listing.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Snapshot")
    yield folder
    assert git(folder, "status", "--porcelain") == ""


@pytest.fixture(scope="module")
def bazel(clone, tmp_path_factory):
    """Runs tools/bazel in the clone, with a new output folder and the user's disk cache."""
    startup = [clone / "tools/bazel", f"--output_base={tmp_path_factory.mktemp('output')}"]

    def run(*arguments, check=True, python=sys.executable):
        command = [python, *startup, *arguments]
        result = subprocess.run(command, cwd=clone, capture_output=True, text=True)
        assert result.returncode == 0 or not check, result.stderr[-3000:]
        return result

    yield run
    run("clean", "--expunge")


@pytest.fixture
def edit(clone):
    """Changes the first `old` in a file of the clone to `new`, until the test ends."""

    def replace(name, old, new):
        text = (clone / name).read_text()
        assert old in text
        (clone / name).write_text(text.replace(old, new, 1))

    yield replace
    git(clone, "checkout", ".")
