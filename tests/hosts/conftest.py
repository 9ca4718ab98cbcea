import os

import pytest

from tests.hosts.machines import CHECKOUT, Machine, User

BUILT = CHECKOUT / os.environ["BUILT_PYTHON_FOLDER"]


@pytest.fixture(scope="session")
def cpu():
    return os.environ["BUILT_FOR"]


@pytest.fixture(scope="session")
def machine(cpu):
    return Machine(cpu)


@pytest.fixture(scope="session")
def package():
    """The linked files, laid out as in the wheel."""
    assert (BUILT / "oarlock/bin/oarlock-run").exists(), "use .ci/run, which builds it first"
    return BUILT / "oarlock"


@pytest.fixture(scope="session")
def binaries(package):
    return [*package.rglob("*.so"), package / "bin/oarlock-run"]


@pytest.fixture(scope="session")
def wheel():
    (file,) = BUILT.glob("wheel/dist/*.whl")
    return file


@pytest.fixture(scope="session")
def user(machine, wheel, tmp_path_factory):
    return User(machine, wheel, tmp_path_factory.mktemp("user"))
