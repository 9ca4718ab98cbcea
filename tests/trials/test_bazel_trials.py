"""Properties of the build itself."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import uuid

import pytest

from tools.bootstrap import cache, launcher, stand_ins, toolchain

BACKWARD_SOURCES = "//cc/ops:backward_api_base_sources"


def execution_log(bazel, log, *targets, **options):
    """Builds, and returns the actions that were run and those whose results the cache had."""
    bazel("build", f"--execution_log_json_file={log}", *targets, **options)
    run, cached = set(), set()
    for entry in json.loads("[" + re.sub(r"\n}\s*{", "},{", log.read_text()) + "]"):
        (cached if entry["cacheHit"] else run).add((entry["mnemonic"], entry["targetLabel"]))
    return run, cached


def test_a_backward_yaml_edit_runs_no_forward_action(bazel, edit, clone, tmp_path):
    targets = ["//python:forward", "//python:run", BACKWARD_SOURCES]
    run, cached = execution_log(bazel, tmp_path / "first.json", *targets)
    assert ("CppCompile", "//cc/ops:forward_api") in run | cached

    # No cache has seen this edit, so every action that it affects has to run.
    kernel = f"kernel_{uuid.uuid4().hex}"
    edit("cc/ops/backward/vision.yaml", "func : conv2d_grad", f"func : {kernel}")
    run, _ = execution_log(bazel, tmp_path / "second.json", *targets)
    assert run == {("Genrule", BACKWARD_SOURCES)}
    generated = (clone / "bazel-bin/cc/ops").glob("backward_api_base*.cc")
    assert any(kernel in file.read_text() for file in generated)


def test_another_python_compiles_nothing_below_the_extension(bazel, edit, tmp_path):
    version = next(v for v in reversed(toolchain.PYTHONS) if not sys.version.startswith(v))
    python = toolchain.python(version, platform.machine()) / "bin/python"
    # No cache has seen this edit, so it would be compiled twice if the Python mattered.
    edit("cc/core/dtype.cc", "#include", f"// {uuid.uuid4().hex}\n#include")
    run, _ = execution_log(bazel, tmp_path / "first.json", "//python:backward")
    assert ("CppCompile", "//cc/core:core") in run
    run, cached = execution_log(bazel, tmp_path / "log.json", "//python:backward", python=python)
    assert {mnemonic for mnemonic, _ in run} <= {"Genrule"}
    assert ("Genrule", "//cc/ops:forward_api_sources") in run | cached


@pytest.mark.parametrize(
    ("package", "dependency"),
    [
        ("cc/core", "//cc/npu"),
        ("cc/core", "//cc/ops:forward_api"),
        ("cc/graph", "//cc/autograd"),
        ("cc/graph", "//cc/ops:backward_api"),
        ("cc/infer_meta", "//cc/infer_meta/backward"),
        ("cc/kernels/cpu/forward", "//cc/kernels/cpu/backward"),
        ("cc/npu", "//cc/ops:dygraph_functions"),
    ],
)
def test_a_dependency_against_the_layers_is_refused(bazel, edit, package, dependency):
    rule = f'cc_library(name = "upward", deps = ["{dependency}"])\n'
    edit(f"{package}/BUILD.bazel", "oarlock_library(", rule + "oarlock_library(")
    result = bazel("build", "--nobuild", f"//{package}:upward", check=False)
    assert result.returncode == 1
    assert "is not visible from" in result.stderr


def test_op_library_names_a_missing_kernel(bazel, edit):
    edit("examples/custom_op_bazel/soft_threshold.cc", "void soft_threshold(", "void misspelt(")
    result = bazel("build", "@custom_op_bazel//:lasso_ops_forward", check=False)
    assert result.returncode == 1
    assert "lasso_ops::cpu::soft_threshold(oarlock::Tensor const&, double," in result.stderr


def test_workspace_mode_has_the_same_targets_and_builds(bazel):
    everything = bazel("query", "//...").stdout
    assert bazel("query", "--config=workspace", "//...").stdout == everything
    bazel("build", "--config=workspace", "--nobuild", "//...")
    # Third-party paths differ, so the cache is no help, and building it all would double CI.
    targets = ["//cc/core", "//cc/ops:forward_api_sources", "//tests/tools:bootstrap_test"]
    bazel("test", "--config=workspace", *targets)


def test_the_example_module_runs_as_a_project_of_its_own(clone, tmp_path):
    project = shutil.copytree(clone / "examples/custom_op_bazel", tmp_path / "project")
    head = ["git", "-C", clone, "rev-parse", "HEAD"]
    commit = subprocess.run(head, capture_output=True, text=True, check=True).stdout.strip()
    module, _, _ = (project / "MODULE.bazel").read_text().partition("local_path_override(")
    source = f'module_name = "oarlock", remote = "{clone.as_uri()}", commit = "{commit}"'
    (project / "MODULE.bazel").write_text(f"{module}git_override({source})\n")

    command = [sys.executable, clone / "tools/bazel", "--batch", f"--output_base={tmp_path}/output"]
    result = subprocess.run(
        [*command, "run", "//:demo"], cwd=project, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-3000:]
    assert result.stdout.splitlines() == [
        "soft_threshold(x): [-1.5, 0.0, 0.0, 1.5]",
        "its gradient:      [1.0, 0.0, 0.0, 1.0]",
    ]


def test_a_bazel_of_ones_own_needs_no_wrapper(clone, tmp_path):
    prefix = cache.conda("bazel", [launcher.BAZEL])
    environment = {name: value for name, value in os.environ.items() if name != "OARLOCK_PYTHON"}
    command = [prefix / "bin/bazel-real", "--batch", f"--output_user_root={prefix}/share/bazel"]
    # The stand-ins take the place of the registry, which tests do not reach for.
    command += [f"--output_base={tmp_path}", f"--bazelrc={stand_ins.install()}"]
    command += ["test", f"--disk_cache={cache.root() / 'disk'}", "//tests/layers:all"]
    command += ["--experimental_convenience_symlinks=ignore", *launcher.sandbox_options()]
    environment["JAVA_HOME"] = str(prefix / "lib/jvm")
    subprocess.run(command, cwd=clone, env=environment, check=True)
