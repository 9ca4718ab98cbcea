"""One library's process. It answers each line of JSON, [method, arguments...], with another."""

import ctypes
import json
import os
import signal
import sys
import time
import timeit
from pathlib import Path

import numpy as np

from tools.bench import frameworks
from tools.bench.cases import BY_NAME
from tools.bench.frameworks import Work

_PR_SET_PDEATHSIG = 1


def memory(field: str) -> int:
    """In bytes. VmRSS is what is resident now, and VmHWM the most that has been."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


class Worker:
    def __init__(self, name: str) -> None:
        self.library = frameworks.load(name)
        self.imported_memory = memory("VmRSS")
        self.work: Work | None = None
        self.call_seconds = 0.0

    def version(self) -> str:
        return self.library.version

    def prepare(self, case: str, result_path: str) -> float:
        """Saves the result of the third call, and returns the time of the first."""
        build = BY_NAME[case].build
        assert build is not None
        self.work = None  # Frees the last case's tensors first.
        self.work = build(self.library)
        first_seconds = timeit.timeit(self.work, number=1)
        self.call_seconds = timeit.timeit(self.work, number=1)
        result = self.work()
        first_output = result[0] if isinstance(result, list | tuple) else result
        np.save(result_path, self.library.array(first_output))
        return first_seconds

    def sample(self, seconds: float) -> float:
        """The mean time of a call, over about this long."""
        assert self.work is not None
        # The other libraries have had the caches, and this one's threads have been asleep.
        warm_until = time.perf_counter() + seconds / 4
        while time.perf_counter() + self.call_seconds < warm_until:
            self.work()
        calls = max(1, round(seconds / self.call_seconds))
        self.call_seconds = timeit.timeit(self.work, number=calls) / calls
        return self.call_seconds

    def peak_memory(self) -> int:
        return memory("VmHWM")

    def added_memory(self) -> int:
        return self.peak_memory() - self.imported_memory


def main() -> None:
    # A worker is paused between its turns, so it would not notice its parent going.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Libraries print as they please.
    worker = Worker(sys.argv[1])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), file=replies, flush=True)


if __name__ == "__main__":
    main()
