"""Starts jobs, and makes sure that nothing outlives them."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

from tools.bench.mpi_environment import mpi_environment

RANKS = Path(__file__).with_name("ranks")
EXAMPLE = Path(__file__).parents[2] / "examples/data_parallel.py"
PATIENCE = 120


def launcher(ranks, *arguments):
    return [
        sys.executable,
        "-m",
        "oarlock.distributed.launch",
        "--nproc_per_node",
        ranks,
        *arguments,
    ]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Job:
    """Its processes are known by a variable that they inherit. Leaving it asserts that all end."""

    def __init__(self, command, **variables):
        self._tag = uuid.uuid4().hex
        self.output = ""
        self.process = subprocess.Popen(
            list(map(str, command)),
            env={**mpi_environment(), "TEST_JOB": self._tag, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None:
                wait_until(lambda: not self.processes())
        finally:
            for process in self.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            self.process.stdout.close()
            self.process.wait()
            print(self.output)

    def processes(self):
        found = []
        for variables in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                found += [int(variables.parent.name)] * (
                    self._tag.encode() in variables.read_bytes()
                )
        return found

    def read_until(self, *texts):
        while not all(text in self.output for text in texts):
            line = self.process.stdout.readline()
            assert line, f"it ended without printing {texts}"
            self.output += line

    def finish(self):
        self.process.wait(PATIENCE)  # No job here prints enough to fill the pipe.
        self.output += self.process.stdout.read()
        return self.process.returncode


def run(command, status=0, **variables):
    """The output of a job that must end with `status`."""
    with Job(command, **variables) as job:
        assert job.finish() == status
    return job.output
