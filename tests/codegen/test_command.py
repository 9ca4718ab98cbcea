"""`oarlock-gen`, as its users run it."""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oarlock_codegen.cli import main
from tests.codegen.specs import BACKWARD, OPS, entry

INPUTS = ["--ops", "ops.yaml", "--backward", "backward.yaml"]
GENERATE = ["generate", "--out", "out", *INPUTS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Relative paths start here, as they start at the user's folder under `bazel run`."""
    monkeypatch.setenv("BUILD_WORKING_DIRECTORY", str(tmp_path))
    (tmp_path / "ops.yaml").write_text(OPS)
    (tmp_path / "backward.yaml").write_text(BACKWARD)
    return tmp_path


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def python(*arguments, **variables):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_each_family_gets_three_apis(folder):
    assert main(GENERATE) == 0
    assert set(contents(folder / "out")) >= {
        f"{family}{api}.{suffix}"
        for family in ("", "fused_", "sparse_")
        for api in ("api", "backward_api", "backward_api_base")
        for suffix in ("h", "cc")
    }


def test_output_does_not_depend_on_the_hash_seed_or_on_paths(folder):
    inputs = [
        argument
        for path in sorted(Path(__file__).parent.glob("sample/*.yaml"))
        for argument in (f"--{path.stem.replace('_', '-')}", str(path.absolute()))
    ]
    for seed in "12":
        python("-m", "oarlock_codegen", "generate", "--out", seed, *inputs, PYTHONHASHSEED=seed)
    assert contents(folder / "1") == contents(folder / "2")
    assert not any(b"sample/" in data for data in contents(folder / "1").values())


def test_it_imports_neither_numpy_nor_the_extension():
    script = f"import sys, oarlock_codegen.cli as c; c.main({GENERATE}); print(*sys.modules)"
    modules = python("-c", script).stdout.split()
    assert "oarlock_codegen.emit.stubs" in modules
    assert not {"numpy", "oarlock"} & set(modules)


def test_a_caller_keeps_its_garbage_collection():
    frozen = gc.get_freeze_count()
    assert main(GENERATE) == 0
    assert gc.isenabled()
    assert gc.get_freeze_count() == frozen


def test_a_backward_edit_rewrites_only_the_files_that_change(folder):
    main(GENERATE)
    for path in (folder / "out").iterdir():
        os.utime(path, (0, 0))
    (folder / "backward.yaml").write_text(BACKWARD.replace("func : blend_grad", "func : other"))
    main(GENERATE)
    written = {path.name for path in (folder / "out").glob("*.*") if path.stat().st_mtime}
    assert written == {"backward_api_base.cc", "backward_kernel_table.cc"}


def test_an_error_writes_nothing(folder, capsys):
    (folder / "ops.yaml").write_text(OPS + entry(args="(flaot a)"))
    assert main(GENERATE) == 1
    assert not (folder / "out").exists()
    assert capsys.readouterr().err.startswith("ops.yaml:26:11: error: unknown type 'flaot'")


def test_a_failed_write_changes_nothing(folder, capsys):
    (folder / "out/backward_api.h").mkdir(parents=True)
    assert main(GENERATE) == 2
    assert contents(folder / "out") == {}
    assert "cannot write" in capsys.readouterr().err


def test_strict_makes_a_warning_fail(capsys):
    assert main(["check", "--ops", "ops.yaml"]) == 0
    assert ": warning: " in capsys.readouterr().err
    assert main(["check", "--strict", "--ops", "ops.yaml"]) == 1
    assert ": error: " in capsys.readouterr().err


def test_forward_parts_need_no_backward_file(folder):
    command = ["generate", "--strict", "--out", "out", "--ops", "ops.yaml"]
    assert main([*command, "--parts", "forward_table"]) == 0
    assert set(contents(folder / "out")) == {"forward_table.h", "forward_table.cc"}


def test_json_findings_keep_their_format(folder, capsys):
    (folder / "ops.yaml").write_text(entry(args="(flaot a)"))
    assert main(["check", "--format", "json", "--ops", "ops.yaml"]) == 1
    assert json.loads(capsys.readouterr().out) == {
        "version": 1,
        "findings": [
            {
                "file": "ops.yaml",
                "line": 2,
                "column": 11,
                "severity": "error",
                "message": "unknown type 'flaot' of 'a'",
                "suggestion": "float",
                "source": "  args : (flaot a)",
            }
        ],
    }


def test_paddles_flags_are_aliases(folder):
    main(GENERATE)
    aliases = ["--api_yaml_path", "ops.yaml", "ops.yaml", "--backward_yaml_path", "backward.yaml"]
    assert main(["generate", "--out", "other", *aliases]) == 0
    assert contents(folder / "other") == contents(folder / "out")


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        (["quarter"], {"quarter", "halve"}),
        (["halve_,blend"], {"halve", "blend", "blend_grad"}),
        (["halve", "blend_grad"], {"halve", "blend_grad"}),
        (["list.txt"], {"blend", "blend_grad"}),
    ],
)
def test_only_ops_keeps_what_they_need(folder, choice, kept):
    (folder / "list.txt").write_text("\ufeff# not halve\r\nblend  # nor quarter\r\n")
    assert main([*GENERATE, "--only-ops", *choice]) == 0
    headers = (folder / "out/api.h").read_text() + (folder / "out/backward_api.h").read_text()
    ops = ("blend", "blend_grad", "halve", "quarter")
    assert {name for name in ops if f" {name}(" in headers} == kept


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only-ops", "halv"], "'halv' (did you mean 'halve'?)"),
        (["--only-ops", "no/list.txt"], "cannot read no/list.txt"),
        (["--ops", "missing.yaml"], "cannot read missing.yaml"),
        (["--ops", "."], "cannot read ."),
        (["--out", "ops.yaml"], "cannot write"),
        (["--parts", "forward_ap"], "did you mean 'forward_api'?"),
        (["--shards", "0"], "from 1 to"),
        (["--shards", "0000000010000"], "from 1 to"),
        (["--library", "class"], "C++ keyword"),
        (["--include-prefix", 'a"b'], "#include"),
        (["--builtin-ops", "ops.yaml"], "--library"),
    ],
)
def test_bad_usage(folder, capsys, arguments, words):
    with pytest.raises(SystemExit) as stop:
        sys.exit(main([*GENERATE, *arguments]))
    assert stop.value.code == 2
    assert words in capsys.readouterr().err
    assert not (folder / "out").exists()


def test_some_of_the_ops_declare_no_table_of_kernels(folder):
    main(GENERATE)
    assert (
        '{"halve", "halve", "const Tensor& x, int times, Tensor* out"'
        in (folder / "out/kernel_table.cc").read_text()
    )
    main([*GENERATE, "--only-ops", "halve"])
    assert "declare_kernels" not in (folder / "out/kernel_table.cc").read_text()


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("[tool.other]", "name the library with --library"),
        ("[tool.oarlock", "cannot read pyproject.toml"),
        ("[tool.oarlock]\nlibrary = 'mine'", "no definitions"),
        ("[tool.oarlock]\nlibrary = 'mine'\nops = 'ops.yaml'", "'ops' of [tool.oarlock]"),
        ("[tool.oarlock]\nlibrary = 'mine'\nforward_sources = []", "mean 'forward-sources'"),
    ],
)
def test_a_bad_project_file(folder, capsys, table, words):
    (folder / "pyproject.toml").write_text(table)
    assert main(["build"]) == 2
    assert words in capsys.readouterr().err


def test_a_new_project_replaces_nothing(folder, capsys):
    assert main(["new", "mine"]) == 0
    (folder / "mine/ops.yaml").write_text("edited")
    assert main(["new", "mine"]) == 1
    assert "exists already" in capsys.readouterr().err
    assert (folder / "mine/ops.yaml").read_text() == "edited"
