"""Both examples' operators, one built by Bazel and one by `oarlock-gen build`, behave as ours."""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import lasso_ops
import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file

import oarlock

X = np.array([[-2.0, -0.25, 0.3], [0.75, 1.0, 3.0]])


@pytest.fixture(params=["bazel", "wheel"])
def example(request, monkeypatch):
    """The op, its in-place form, and NumPy's value and slope for an attribute of 0.5."""
    if request.param == "bazel":
        module, name = lasso_ops, "soft_threshold"
        value = np.sign(X) * np.maximum(np.abs(X) - 0.5, 0)
        slope = 1.0 * (np.abs(X) > 0.5)
    else:
        monkeypatch.syspath_prepend(request.getfixturevalue("built_example"))
        module, name = importlib.import_module("snake_ops"), "snake"
        value = X + 2 * np.sin(X / 2) ** 2
        slope = 1 + np.sin(X)
    return SimpleNamespace(
        module=module,
        name=name,
        op=getattr(module, name),
        op_=getattr(module, name + "_"),
        value=value,
        slope=slope,
        forward_library=Path(module.__file__).with_name(f"lib{module.__name__}_forward.so"),
    )


def leaf(values=X):
    return oarlock.to_tensor(values, stop_gradient=False)


def save_doubled(example, path):
    function = oarlock.jit.to_static(lambda x: example.op(x, 0.5) * 2)
    oarlock.jit.save(function, str(path), [oarlock.jit.InputSpec([None, 3], "float64", "x")])


def test_value_and_gradient_of_a_strided_input(example):
    x = leaf(X.T)
    y = example.op(x.transpose([1, 0]), 0.5)
    y.sum().backward()
    assert_allclose(y.numpy(), example.value)
    assert_allclose(x.grad.numpy(), example.slope.T)


def test_the_in_place_form_is_differentiated(example):
    x = leaf()
    y = x * 1
    assert example.op_(y, 0.5) is y
    y.sum().backward()
    assert_allclose(y.numpy(), example.value)
    assert_allclose(x.grad.numpy(), example.slope)


def test_it_shares_the_state_of_the_guards(example):
    with oarlock.no_grad():
        assert example.op(leaf()).stop_gradient


def test_errors_name_the_op(example):
    with pytest.raises(TypeError, match=f"^{example.name}: .*int64"):
        example.op(oarlock.to_tensor([1, 2]))


@pytest.mark.filterwarnings("ignore:.*CPU")
def test_it_runs_on_the_simulated_device_of_its_input(example):
    y = example.op(leaf().to("npu:1"), 0.5)
    assert (str(y.place), oarlock.npu.current_device()) == ("npu:1", 0)
    assert_allclose(y.numpy(), example.value)


def test_it_converts_to_a_static_program(example):
    @oarlock.jit.to_static
    def function(x):
        return example.op(x, 0.5) + (1 if oarlock.jit.in_to_static_mode() else 0)

    function(leaf(X * 0))
    x = leaf()
    y = function(x)
    y.sum().backward()
    assert_allclose(y.numpy(), example.value + 1)
    assert_allclose(x.grad.numpy(), example.slope)


def test_it_saves_and_loads(example, tmp_path):
    save_doubled(example, tmp_path / "model")
    loaded = oarlock.jit.load(str(tmp_path / "model"))
    assert_allclose(loaded(leaf()).numpy(), example.value * 2)


def test_oarlock_run_needs_only_its_forward_library(example, user, tmp_path):
    save_doubled(example, tmp_path / "model")
    save_file({"x": X}, tmp_path / "x.safetensors")
    library = tmp_path / example.forward_library.name
    library.write_bytes(example.forward_library.read_bytes())
    command = ["oarlock-run", "model", "--input", "x.safetensors", "--output", "y.safetensors"]

    without = user.run(*command, cwd=tmp_path, check=False)
    assert without.returncode == 1
    assert example.name in without.stderr

    loaded = user.run(*command, "--load", library.name, cwd=tmp_path, LD_DEBUG="files").stderr
    (y,) = load_file(tmp_path / "y.safetensors").values()
    assert_allclose(y, example.value * 2)
    assert "liboarlock_forward.so" in loaded
    assert "_backward.so" not in loaded


def test_the_c_interface_loads_it(example, user, tmp_path):
    save_doubled(example, tmp_path / "model")
    script = """
import ctypes, os, sys
c, program = ctypes.CDLL(sys.argv[1]), ctypes.byref(ctypes.c_void_p())
print(c.oarlock_program_load(b"model", None, program))
print(c.oarlock_load_ops(os.fsencode(sys.argv[2])), c.oarlock_program_load(b"model", None, program))
"""
    library = tmp_path / example.forward_library.name
    library.write_bytes(example.forward_library.read_bytes())
    interface = user.site / "oarlock/lib/liboarlock_c.so"
    assert user.run("python", "-c", script, interface, library, cwd=tmp_path).stdout == "2\n0 0\n"


def test_it_is_typed(example, user, tmp_path):
    call = f"{example.module.__name__}.{example.name}"
    lines = [f"import oarlock, {example.module.__name__}", "x = oarlock.ones([2])"]
    lines += [f"y: oarlock.Tensor = {call}_({call}(x), 0.5)", f"{call}(x, 'half')"]
    (tmp_path / "script.py").write_text("\n".join(lines))
    options = ["--strict", "--disallow-any-expr", "--follow-imports=silent", "--no-error-summary"]
    options += [f"--python-executable={user.python}", f"--cache-dir={user.folder / 'mypy'}"]
    # mypy also asks that interpreter for its path, which must not inherit ours.
    check = "import os, mypy.main; del os.environ['PYTHONPATH']; mypy.main.main()"
    result = subprocess.run(
        [sys.executable, "-c", check, *options, "script.py"],
        cwd=tmp_path,
        env={**os.environ, "MYPYPATH": str(Path(example.module.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    (finding,) = result.stdout.splitlines()
    assert finding.startswith("script.py:4: error: Argument 2")


def test_the_bazel_demo():
    demo = [sys.executable, os.environ["BAZEL_EXAMPLE_DEMO"]]
    output = subprocess.run(demo, capture_output=True, text=True, check=True).stdout
    assert "[-1.5, 0.0, 0.0, 1.5]" in output
    assert "[1.0, 0.0, 0.0, 1.0]" in output


def test_the_wheel_demo_finds_the_second_derivative(user, built_example):
    curvature = (4 * np.cos(4 * np.array([0, 0.5, 1], "float32"))).round(3)
    assert f"curvature: {curvature}" in user.run("python", "demo.py", cwd=built_example).stdout
