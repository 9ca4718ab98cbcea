"""Times the whole generator beside `yaml.FullLoader`, and on ten times the entries.

python codegen/tools/benchmark.py PADDLE/paddle/phi/ops/yaml
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corpus
import yaml

_COPIES = 10
_OP_NAME = re.compile(
    r"^((?:- (?:backward_)?op|  backward|  forward|  invoke) *: *)(?=\w)", re.MULTILINE
)


def load_seconds(paths: list[Path]) -> float:
    """Only the load: the peer pays for no interpreter start or import."""
    start = time.perf_counter()
    for path in paths:
        yaml.load(path.read_text(encoding="utf-8"), yaml.FullLoader)
    return time.perf_counter() - start


def generate(folder: Path, environment: dict[str, str]) -> tuple[float, float]:
    """The seconds and peak MiB of one process that writes every file into an empty folder."""
    with tempfile.TemporaryDirectory() as out:
        command = corpus.generate_command(folder, Path(out))
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"the generator refused {folder}; run oarlock-gen check on it")
    return seconds, usage.ru_maxrss / 1024


def write_copies(paths: list[Path], folder: Path) -> None:
    for path in paths:
        text = path.read_text(encoding="utf-8")
        copies = (_OP_NAME.sub(rf"\1copy{index}_", text) for index in range(_COPIES))
        (folder / path.name).write_text("\n".join(copies), encoding="utf-8")


def describe(label: str, seconds: list[float], rest: str = "") -> float:
    median = statistics.median(seconds)
    print(f"{label:30} {median:6.2f} s ({min(seconds):.2f} to {max(seconds):.2f}){rest}")
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    paths = [path for group in corpus.files_by_flag(args.folder).values() for path in group]
    with tempfile.TemporaryDirectory() as larger:
        write_copies(paths, Path(larger))
        # As in an installed wheel, the generator's modules have been compiled before.
        environment = {**corpus.ENVIRONMENT, "PYTHONPYCACHEPREFIX": f"{larger}/bytecode"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        generate(args.folder, environment)
        rounds = [
            (
                load_seconds(paths),
                *generate(args.folder, environment),
                *generate(Path(larger), environment),
            )
            for _ in range(args.rounds)
        ]
    loads, times, peaks, large_times, large_peaks = (
        list(each) for each in zip(*rounds, strict=True)
    )
    load = describe("yaml.FullLoader", loads)
    once = describe("oarlock-gen", times, f", {max(peaks):.0f} MiB")
    large = describe(
        f"oarlock-gen, {_COPIES}x the entries", large_times, f", {max(large_peaks):.0f} MiB"
    )
    print(f"oarlock-gen takes {once / load:.2f} of the load's time")
    growth = f"{large / once:.1f}x the time and {max(large_peaks) / max(peaks):.1f}x the memory"
    print(f"{_COPIES}x the entries take {growth}")


if __name__ == "__main__":
    main()
