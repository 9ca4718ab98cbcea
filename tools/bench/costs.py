"""Measures what has no peer: guards, the generator, a user's op, and memory over a long run."""

import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import lasso_ops

import oarlock
from oarlock.nn.functional import leaky_relu
from tools.bench import conversion, frameworks
from tools.bench.cases import SMALL
from tools.bench.report import duration
from tools.bench.worker import memory
from tools.bench.workloads import perceptron_step

Row = tuple[str, str]

_YAML_KINDS = ("ops", "backward", "fused_ops", "fused_backward", "sparse_ops", "sparse_backward")
_STEPS = 100_000


def _median_seconds(work: Callable[[], object], calls: int) -> float:
    return median(timeit.repeat(work, number=calls, repeat=9)) / calls


def _median_ratio(work: Callable[[], object], other: Callable[[], object], calls: int) -> str:
    # Short turns, since the difference is smaller than the drift between two rows of the table.
    ratios = [
        timeit.timeit(work, number=calls) / timeit.timeit(other, number=calls) for _ in range(101)
    ]
    return f"{median(ratios):.2f}"


def _guard_cost(expression: str, **names: object) -> str:
    # As a statement: calling a function around it would count for much in so short a time.
    timer = timeit.Timer(f"with {expression}: pass", globals={"ol": oarlock, **names})
    return duration(median(timer.repeat(9, 10_000)) / 10_000)


def _guards() -> Iterator[Row]:
    output = subprocess.run(
        ["tools/bench/guard_cost"], check=True, stdout=subprocess.PIPE, text=True
    )
    for line in output.stdout.splitlines():
        name, _, seconds = line.rpartition(" ")
        yield f"C++ guard, {name}", duration(float(seconds))
    stream = oarlock.npu.Stream(0)
    for name, expression in {
        "no_grad": "ol.no_grad()",
        "the switch": "ol.jit.enable_to_static_guard(False)",
        "the CPU": "ol.device_guard('cpu')",
        "the current simulated NPU": "ol.npu.device(0)",
        "another simulated NPU": "ol.npu.device(1)",
        "a simulated stream": "ol.npu.stream(stream)",
    }.items():
        yield f"Python guard, {name}", _guard_cost(expression, stream=stream)


def _generator() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "oarlock_codegen", "generate", "--strict"]
        for kind in _YAML_KINDS:
            command += [
                f"--{kind.replace('_', '-')}",
                *map(str, Path("cc/ops", kind).glob("*.yaml")),
            ]

        def generate() -> None:
            subprocess.run([*command, "--out", tempfile.mkdtemp(dir=scratch)], check=True)

        yield "generator, our YAML, whole process", duration(_median_seconds(generate, 1))


def _users_op() -> Iterator[Row]:
    for name, stop_gradient in (("", True), (", recorded", False)):
        x = oarlock.to_tensor([0.25] * 16, stop_gradient=stop_gradient)
        # Both take a tensor and a number, and at this size the call is nearly all of the cost.
        theirs, ours = partial(lasso_ops.soft_threshold, x, 0.5), partial(leaky_relu, x, 0.5)
        yield f"a user's op over a built-in one{name}", _median_ratio(theirs, ours, 10_000)


def _conversion() -> Iterator[Row]:
    library = frameworks.load("oarlock")
    eager, converted = (perceptron_step(*SMALL, converted=flag)(library) for flag in (False, True))
    yield "small MLP step, converted over eager", _median_ratio(converted, eager, 100)


def _memory_growth() -> Iterator[Row]:
    for name, converted in (("eager", False), ("converted", True)):
        step = perceptron_step(*SMALL, converted=converted)(frameworks.load("oarlock"))
        timeit.timeit(step, number=1000)
        before = memory("VmRSS")
        timeit.timeit(step, number=_STEPS)
        growth = (memory("VmRSS") - before) // 1024
        yield f"resident memory gained in {_STEPS:,} small MLP steps, {name}", f"{growth} KiB"


def main() -> None:
    os.environ["OARLOCK_NPU_SIMULATOR"] = "2"
    print("| Measure | Figure |\n| --- | ---: |")
    for rows in (
        _guards(),
        _generator(),
        _users_op(),
        conversion.rows(),
        _conversion(),
        _memory_growth(),
    ):
        for name, figure in rows:
            print(f"| {name} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
