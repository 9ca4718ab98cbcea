"""Measures a case in a process for each library, which take turns."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tools.bench.cases import Case, Measure
from tools.bench.frameworks import Array

Samples = dict[str, list[float]]  # By library.

# A sample of these takes a new process. Memory hardly varies.
_MOST_ROUNDS = {
    Measure.FIRST_CALL: 3,
    Measure.IMPORT: 3,
    Measure.PEAK_MEMORY: 1,
    Measure.ADDED_MEMORY: 1,
}
_FIRST_TENSOR = {
    "oarlock": "x.to_tensor([1.0])",
    "torch": "x.tensor([1.0])",
    "paddle": "x.to_tensor([1.0])",
    "jax": "x.numpy.array([1.0])",
}
_THREAD_SETTINGS = ("OARLOCK", "OMP", "OPENBLAS", "MKL")


class BenchError(Exception):
    """The benchmark cannot give an honest figure."""


def check_agreement(case: Case, results: Mapping[str, Array]) -> None:
    """Raises unless every result is the first, within the case's tolerance if it holds floats."""
    (first, expected), *others = results.items()
    for name, result in others:
        if result.shape != expected.shape or result.dtype != expected.dtype:
            raise BenchError(
                f"{case.name}: {name} gives {result.dtype}{result.shape} "
                f"but {first} gives {expected.dtype}{expected.shape}"
            )
        if math.isinf(case.tolerance):
            continue
        if expected.dtype.kind == "f":
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            agree = np.allclose(result, expected, 0, case.tolerance * largest, equal_nan=True)
        else:
            agree = np.array_equal(result, expected)
        if not agree:
            raise BenchError(f"{case.name}: {name} and {first} give different numbers")


class Process:
    """A worker. It is paused between requests, so that its idle threads cannot slow another."""

    def __init__(self, library: str, environment: Mapping[str, str], log: Path) -> None:
        self.library, self.log = library, log
        with log.open("w") as errors:
            self.child = subprocess.Popen(
                [sys.executable, "-m", "tools.bench.worker", library],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                text=True,
            )

    def ask(self, *request: object) -> Any:
        assert self.child.stdin is not None and self.child.stdout is not None
        self.child.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=self.child.stdin, flush=True)
        reply = self.child.stdout.readline()
        if not reply:
            raise BenchError(f"{self.library} stopped:\n{self.log.read_text()[-3000:]}")
        self.child.send_signal(signal.SIGSTOP)
        return json.loads(reply)

    def close(self) -> None:
        self.child.kill()
        self.child.communicate()


class Bench:
    def __init__(self, libraries: Sequence[str], threads: int, rounds: int, scratch: Path) -> None:
        self.libraries, self.rounds, self.scratch = libraries, rounds, scratch
        self.environment = {
            **os.environ,
            **{f"{prefix}_NUM_THREADS": str(threads) for prefix in _THREAD_SETTINGS},
            "TORCHINDUCTOR_COMPILE_THREADS": "1",  # Or it leaves helper processes running.
        }
        # Every library gets bytecode, as pip would give it, though its folder may be read-only.
        self.environment.setdefault("PYTHONPYCACHEPREFIX", str(scratch / "bytecode"))
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.warm: dict[str, Process] = {}

    def close(self) -> None:
        for process in self.warm.values():
            process.close()

    def versions(self) -> dict[str, str]:
        return {name: self._warm_process(name).ask("version") for name in self.libraries}

    def measure(self, case: Case) -> Samples:
        libraries = [name for name in self.libraries if name in case.libraries]
        samples: Samples = {name: [] for name in libraries}
        if case.measure is Measure.STEADY:
            for name in libraries:
                self._warm_process(name).ask("prepare", case.name, self._result_path(name))
                self._sample(case, name)  # Settles how many calls make a sample.
        elif case.measure is not Measure.IMPORT:
            for name in libraries:
                self._sample(case, name)  # Fills the caches on disk, of bytecode and of kernels.
        for turn in range(min(self.rounds, _MOST_ROUNDS.get(case.measure, self.rounds))):
            start = turn % len(libraries)
            for name in libraries[start:] + libraries[:start]:
                samples[name].append(self._sample(case, name))
        if case.build is not None:
            check_agreement(case, {name: np.load(self._result_path(name)) for name in libraries})
        return samples

    def _sample(self, case: Case, library: str) -> float:
        if case.measure is Measure.STEADY:
            return float(self._warm_process(library).ask("sample", case.sample_seconds))
        if case.measure is Measure.IMPORT:
            command = [sys.executable, "-c", f"import {library} as x; {_FIRST_TENSOR[library]}"]
            start = time.perf_counter()
            result = subprocess.run(command, env=self.environment, capture_output=True, text=True)
            if result.returncode != 0:
                raise BenchError(f"{library} cannot be imported:\n{result.stderr[-3000:]}")
            return time.perf_counter() - start
        process = Process(library, self.environment, self.scratch / "fresh.log")
        try:
            first_call = process.ask("prepare", case.name, self._result_path(library))
            return float(
                process.ask(case.measure.name.lower()) if case.measure.is_memory else first_call
            )
        finally:
            process.close()

    def _warm_process(self, library: str) -> Process:
        if library not in self.warm:
            self.warm[library] = Process(library, self.environment, self.scratch / f"{library}.log")
        return self.warm[library]

    def _result_path(self, library: str) -> str:
        return str(self.scratch / f"{library}.npy")
