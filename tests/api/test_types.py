import ast
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import oarlock
from oarlock import _ops
from oarlock._generated.tensor import TensorOps

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a module where oarlock is found as an installed package is: on the path, by py.typed."""
    folder = tmp_path_factory.mktemp("user")
    for script in HERE.glob("*_typed.py"):
        shutil.copy(script, folder)
    site = str(Path(oarlock.__file__).parent.parent)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(folder), site, *sys.path[1:]])}

    def run_module(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run_module


def test_a_user_s_script_has_no_any_and_runs(run):
    checked = run("mypy", "--strict", "--disallow-any-expr", "well_typed.py")
    assert checked.returncode == 0, checked.stdout
    ran = run("well_typed")
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("script", ["numpy_typed", "elements_typed"])
def test_numpy_s_values_and_python_s_numbers_are_accepted(run, script):
    checked = run("mypy", "--strict", f"{script}.py")
    assert checked.returncode == 0, checked.stdout
    ran = run(script)
    assert ran.returncode == 0, ran.stderr


def test_wrong_calls_are_rejected(run):
    output = run("mypy", "--strict", "ill_typed.py").stdout
    lines = (HERE / "ill_typed.py").read_text().splitlines()
    marked = {number for number, line in enumerate(lines, 1) if line.endswith("# rejected")}
    assert set(map(int, re.findall(r"ill_typed.py:(\d+): error", output))) == marked, output


def ops_with_other_keywords():
    """For each op whose stub has an overload for each spelling: its path, itself and the first."""
    package = Path(oarlock.__file__).parent
    functions = ast.parse((package / "_ops.pyi").read_text()).body
    methods = ast.parse((package / "_generated/tensor.pyi").read_text()).body[-1].body
    for home, path, nodes in [
        (_ops, "oarlock._ops", functions),
        (TensorOps, "oarlock._generated.tensor.TensorOps", methods),
    ]:
        overloads = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.decorator_list]
        for name, first in {node.name: node for node in reversed(overloads)}.items():
            yield f"{path}.{name}", getattr(home, name), first


def test_the_first_overload_is_the_signature():
    found = list(ops_with_other_keywords())
    assert found
    for path, op, stub in found:
        bare = ast.parse(f"def f{inspect.signature(op)}: ...").body[0]
        for parameter in stub.args.args + stub.args.kwonlyargs:
            parameter.annotation = None
        if "It also takes" in op.__doc__:  # The signature ends in the keywords of its overloads.
            del bare.args.kwonlyargs[len(stub.args.kwonlyargs) :]
            del bare.args.kw_defaults[len(stub.args.kwonlyargs) :]
        assert ast.unparse(stub.args) == ast.unparse(bare.args), path


def test_the_stubs_match_the_extension(run, tmp_path):
    modules = ["oarlock._C", "oarlock._ops", "oarlock._generated.tensor"]
    allowlist = HERE.absolute() / "stubtest_allowlist.txt"
    # stubtest merges overloads into one signature, so it cannot follow two names for a parameter.
    overloaded = tmp_path / "overloaded.txt"
    overloaded.write_text("".join(f"({path})?\n" for path, _, _ in ops_with_other_keywords()))
    allowed = [f"--allowlist={allowlist}", f"--allowlist={overloaded}"]
    result = run("mypy.stubtest", "--concise", *allowed, *modules)
    assert result.returncode == 0, result.stdout + result.stderr
