"""Each way to install oarlock from source, into a new virtual environment."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pip
import pytest

from tests.downstream.environment import Environment
from tests.trials.neighbours import USE_OARLOCK, script_with_neighbours
from tools.bootstrap import cache


def install(folder, source, cwd=None):
    environment = Environment(folder)
    environment.install(source, cwd=cwd)
    environment.run("python", "-c", USE_OARLOCK)
    return environment


@pytest.fixture(scope="module")
def user(clone, tmp_path_factory):
    return install(tmp_path_factory.mktemp("user"), ".", cwd=clone)


def test_pip_install_dot_brings_three_more_packages(user):
    installed = {folder.name.split("-")[0].lower() for folder in user.site.glob("*.dist-info")}
    assert installed == {"numpy", "oarlock", "pyyaml"}


def test_every_package_that_the_build_installs_is_pinned():
    folders = [Path(entry) for entry in sys.path if Path(entry, cache.COMPLETE).exists()]
    installed = {pair for folder in folders for pair in cache.installed_versions(folder).items()}
    assert {"iniconfig", "paddlepaddle", "sympy"} <= dict(installed).keys()
    unpinned = dict(installed - cache.pins().items())
    # Only PyTorch's build for CUDA has these, and it names their versions itself.
    assert [name for name in unpinned if not name.startswith(("cuda-", "nvidia-", "triton"))] == []


def test_pip_install_from_git(clone, tmp_path):
    install(tmp_path, f"git+{clone.as_uri()}")


def test_pip_install_from_the_sdist(clone, tmp_path):
    hook = f"import backend; backend.build_sdist({str(tmp_path)!r})"
    environment = {"PYTHONPATH": "python/wheel"}
    subprocess.run([sys.executable, "-B", "-c", hook], cwd=clone, env=environment, check=True)
    (sdist,) = tmp_path.glob("oarlock-*.tar.gz")
    install(tmp_path / "environment", sdist)


@pytest.mark.parametrize("oarlock_first", [True, False])
def test_it_shares_a_process_with_numpy_pytorch_and_paddle(user, oarlock_first, tmp_path):
    sites = [Path(importlib.util.find_spec(name).origin).parents[1] for name in ("torch", "paddle")]
    variables = {"PYTHONPATH": ":".join(map(str, sites)), "HOME": str(tmp_path)}
    user.run("python", "-c", script_with_neighbours(oarlock_first), compiler=True, **variables)


def test_a_users_package_builds_its_operators_in_its_own_setup_py(user, clone, tmp_path):
    example = shutil.copytree(clone / "examples/custom_op_wheel", tmp_path / "example")
    user.lend(pip)  # setuptools comes with it.
    user.install("--no-build-isolation", ".", cwd=example)
    assert (user.site / "snake_ops" / "libsnake_ops_forward.so").exists()
    assert "curvature: [ 4." in user.run("python", "demo.py", cwd=example).stdout
