import shutil
from pathlib import Path

import numpy
import pytest
import yaml

from tests.downstream.environment import Environment


@pytest.fixture(scope="session")
def wheel():
    (file,) = Path("python/wheel/dist").resolve().glob("*.whl")
    return file


@pytest.fixture(scope="session")
def user(wheel, tmp_path_factory):
    """An environment with the wheel, and with nothing else but the three packages that it needs."""
    environment = Environment(tmp_path_factory.mktemp("user") / "environment")
    environment.lend(numpy, yaml)
    environment.install("--no-index", wheel)
    return environment


@pytest.fixture(scope="session")
def build_snake(user):
    """Runs the example's `oarlock-gen build` command in a folder."""

    def build(folder, *options, **keywords):
        command = "build --library snake_ops --ops ops.yaml --backward backward.yaml"
        command += " --forward-sources snake.cc --backward-sources snake_grad.cc"
        keywords = {"compiler": True, "check": False, **keywords}
        return user.run("oarlock-gen", *command.split(), *options, cwd=folder, **keywords)

    return build


@pytest.fixture(scope="session")
def built_example(build_snake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "my example"
    shutil.copytree("examples/custom_op_wheel", folder, copy_function=shutil.copyfile)
    result = build_snake(folder)
    assert result.returncode == 0, result.stderr
    return folder
