"""Runs every check, printing a line for each step and the end of its output if it fails.

With arguments, runs only the steps whose names start with one of them, and these may be
steps that are too long for every run.
"""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
sys.dont_write_bytecode = True

from tools.bootstrap import toolchain  # noqa: E402

BAZEL = str(ROOT / "tools" / "bazel")
# Checks that are kept outside the repository. They run when they are there.
CONFORMANCE = ROOT.parent / "shared" / "conformance"
SANITIZED = {
    "asan": ["//tests/npu:stress_test"],
    "asan-graph": ["//tests/graph:saved_program_test"],
    "asan-npu": ["//tests/npu:kernels_test"],
    "tsan": ["//tests/npu:stress_test", "//tests/autograd:threads_test"],
}
# What depends most on the interpreter: the extension, the tracer and the layers.
FOR_EACH_PYTHON = ["//tests/python:all", "//tests/jit:all", "//tests/nn:all"]
FOR_EACH_PYTHON += ["//tests/autograd:autograd_test", "//tests/graph:graph_test"]
LINES_SHOWN = 120

Tally = Counter[str]  # By outcome: "passed", "failed" or "skipped".


def execute(*command: str | Path, **variables: str) -> tuple[Tally, str]:
    """Runs a command, and returns its output with a tally of one failure or of none."""
    result = subprocess.run(
        command,
        cwd=ROOT,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        print(*result.stdout.splitlines()[-LINES_SHOWN:], sep="\n")
    return Tally(failed=int(result.returncode != 0)), result.stdout


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def bazel_test(*arguments: str, python: str | Path = sys.executable) -> Tally:
    """Counts the cases in the JUnit report of each test."""
    with tempfile.NamedTemporaryFile("r") as events:
        options = ["--noshow_progress", f"--build_event_json_file={events.name}"]
        tally, _ = execute(python, BAZEL, "test", *options, *arguments)
        results = [json.loads(line).get("testResult", {}) for line in Path(events.name).open()]
    reports = [
        unquote(urlparse(file["uri"]).path)
        for result in results
        for file in result.get("testActionOutput", [])
        if file["name"] == "test.xml"
    ]
    cases = [case for report in reports for case in ElementTree.parse(report).iter("testcase")]
    return tally | Tally(map(outcome, cases))


def bazel_run(target: str, *arguments: str | Path, **variables: str) -> Tally:
    """Takes the counts from the program's closing line."""
    command = [BAZEL, "run", "--noshow_progress", target, "--", *arguments]
    tally, output = execute(*command, **variables)
    closing = output.rstrip().rpartition("\n")[2]
    counts = {word: int(n) for n, word in re.findall(r"(\d+) (passed|failed|skipped)", closing)}
    return tally | Tally(counts or {"failed": 1})


def with_python(version: str) -> Tally:
    prefix = toolchain.python(version, platform.machine())
    return bazel_test(*FOR_EACH_PYTHON, python=prefix / "bin" / "python")


def for_other_host(trial: str, *build: str) -> Tally:
    tally, _ = execute(BAZEL, "build", "--noshow_progress", *build)
    return tally if tally["failed"] else bazel_run(f"//tests/hosts:{trial}")


def steps() -> dict[str, Callable[[], Tally]]:
    found: dict[str, Callable[[], Tally]] = {"tests": partial(bazel_test, "//...")}
    if CONFORMANCE.is_dir():
        python = partial(bazel_run, "//tools:python")
        # The checks inherit the environment in which this interpreter finds the generator.
        generator = shlex.join([sys.executable, "-m", "oarlock_codegen"])
        for check in ("signatures", "bad-specs"):
            script = CONFORMANCE / "check_generator.py"
            found[f"conformance {check}"] = partial(python, script, check, OARLOCK_GEN=generator)
        scripts = [CONFORMANCE / "run_to_static.py", CONFORMANCE / "to_static_cases.py"]
        found["conformance to_static"] = partial(python, *scripts)
    found["real-models"] = partial(
        bazel_test, "//tests/examples:real_models_test", "//tests/onnx:real_models_test"
    )
    found["paddle"] = partial(bazel_test, "//tests/peer:paddle_test")
    found["namespaces"] = partial(bazel_test, "//tests/distributed:namespaces_test")
    found["trials"] = partial(bazel_run, "//tests/trials")
    # Last, because another configuration makes Bazel discard its analysis.
    for config, targets in SANITIZED.items():
        found[config] = partial(bazel_test, f"--config={config}", *targets)
    # GCC's versions differ most in how they take code for one instruction set.
    by_instruction_set = ["//tests/core:tensor_test", "//cc/kernels/cpu/common"]
    found["pinned-compiler"] = partial(bazel_test, "--config=manylinux_x86_64", *by_instruction_set)
    forward = ["--config=manylinux_aarch64", "--config=unoptimized", "//python:run"]
    found["aarch64"] = partial(for_other_host, "aarch64_forward", *forward)
    newest = list(toolchain.PYTHONS)[-1]
    found[f"python{newest}"] = partial(with_python, newest)
    return found


def steps_by_name_only() -> dict[str, Callable[[], Tally]]:
    found: dict[str, Callable[[], Tally]] = {}
    for cpu in ("x86_64", "aarch64"):
        wheel = [f"--config=manylinux_{cpu}", "//python:wheel"]
        found[f"release-{cpu}"] = partial(for_other_host, f"{cpu}_wheel", *wheel)
    # Users' operators, built by the system's compiler against what the pinned one built.
    downstream = ["--config=manylinux_x86_64", "//tests/downstream:all"]
    found["release-x86_64 downstream"] = partial(bazel_test, *downstream)
    for version in list(toolchain.PYTHONS)[1:-1]:
        found[f"python{version}"] = partial(with_python, version)
    return found


def summary(tally: Tally) -> str:
    skipped = f", {tally['skipped']} skipped" if tally["skipped"] else ""
    return f"{tally['passed']} passed, {tally['failed']} failed{skipped}"


def main() -> int:
    total = Tally()
    for name, step in (steps() | (steps_by_name_only() if sys.argv[1:] else {})).items():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            start = time.monotonic()
            tally = step()
            print(f"{name} ({time.monotonic() - start:.0f} s): {summary(tally)}", flush=True)
            total += tally
    print(summary(total))
    return int(total["failed"] > 0 or total["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main())
