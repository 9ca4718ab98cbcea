"""Generates code from a folder of Paddle's YAML, and checks that every file compiles alone.

python codegen/tools/compile_corpus.py PADDLE/paddle/phi/ops/yaml
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus

_FLAGS = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-fmax-errors=10"]
_FLAGS += ["-Wno-missing-field-initializers", "-Wno-attributes"]


def compiles(path: Path, include_root: str) -> bool:
    command = [os.environ.get("CXX", "g++"), *_FLAGS, "-iquote", include_root]
    command += ["-iquote", str(corpus.ROOT), "-x", "c++", "-"]
    run = subprocess.run(command, input=f'#include "{path}"\n', capture_output=True, text=True)
    print(f"{'FAILED' if run.returncode else 'ok':6} {path.name}\n{run.stderr}", end="", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "cc/ops"
        command = corpus.generate_command(parser.parse_args().folder, out)
        run = subprocess.run(command, env=corpus.ENVIRONMENT, capture_output=True, text=True)
        if run.returncode:
            sys.exit(run.stderr)
        print("\n".join(line for line in run.stderr.splitlines() if "is left out" in line))
        paths = sorted([*out.glob("*.h"), *out.glob("*.cc")])
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = list(pool.map(lambda path: compiles(path, scratch), paths))
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
