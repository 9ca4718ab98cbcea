"""The x86-64 wheel, with the oldest libraries that its tag allows, and with this machine's."""

import os
import re
import subprocess
import sys

import pytest

from tests.hosts.machines import CHECKOUT
from tests.trials.neighbours import script_with_neighbours
from tools.bootstrap import cache

LIBRARIES_IN_USE = """
import oarlock, os
try:
    oarlock.ones([2]) + oarlock.ones([3])
except ValueError as error:
    print(error)
print(os.confstr("CS_GNU_LIBC_VERSION"), open("/proc/self/maps").read())
"""


def test_it_runs_and_throws_with_glibc_2_28_and_the_libstdcxx_of_gcc_7(user):
    output = user.python("-c", LIBRARIES_IN_USE)
    assert "[2] and [3]" in output
    assert "glibc 2.28" in output
    assert {word.rpartition("/")[2] for word in output.split() if "libstdc++" in word} == {
        "libstdc++.so.6.0.24"
    }


@pytest.mark.parametrize("oarlock_first", [True, False])
def test_it_shares_a_process_with_numpy_pytorch_and_paddle(user, oarlock_first, tmp_path):
    sites = [cache.pip("torch", ["torch", "typing_extensions"])]
    sites.append(cache.pip("paddle", ["paddlepaddle", "numpy"]))
    variables = {"PYTHONPATH": ":".join(map(str, sites)), "PATH": os.environ["PATH"]}
    command = [user.folder / "bin/python", "-c", script_with_neighbours(oarlock_first)]
    subprocess.run(command, env={**variables, "HOME": tmp_path}, check=True)


def test_the_first_command_of_the_readme_needs_only_python_on_path(tmp_path):
    """The compiler that it fetches is the wheel's, so little is left to compile."""
    (tmp_path / "python3").symlink_to(sys.executable)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CC", "PYTHON", "RUNF"))}
    command = [CHECKOUT / "tools/bazel", "run", "//examples:digits"]
    environment = inherited | {"PATH": tmp_path}
    done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "there is no g++ on PATH, so the build uses GCC" in done.stderr
    assert len(re.findall(r"held-out accuracy 9[5-9]", done.stdout)) == 2
