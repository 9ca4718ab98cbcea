"""Checks the layout of every source file in the checkout or, with --fix, mends it."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# The arguments of each run of a tool: to check, and to fix.
RUNS = {
    "buildifier": ([["--mode=check"]], [["--mode=fix"]]),
    "clang-format": ([["--dry-run", "--Werror"]], [["-i"]]),
    "ruff": (
        [["check", "--no-cache", "--output-format=concise"], ["format", "--no-cache", "--check"]],
        [["check", "--no-cache", "--fix-only"], ["format", "--no-cache"]],
    ),
}
PATTERNS = {
    "buildifier": ["*.bazel", "*.bzl", "WORKSPACE"],
    "clang-format": ["*.c", "*.cc", "*.h"],
    "ruff": ["*.py", "*.pyi", "tools/bazel"],
}


def source_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        # os.walk does not follow links, so it stays out of Bazel's output.
        subfolders[:] = [
            name
            for name in subfolders
            if (name == ".ci" or not name.startswith("."))
            and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        yield from (Path(folder, name).relative_to(root) for name in names)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true")
    for tool in RUNS:
        parser.add_argument(f"--{tool}", dest=tool, type=os.path.abspath, metavar="PROGRAM")
    options = vars(parser.parse_args())
    root = Path("MODULE.bazel").resolve(strict=True).parent
    sources = sorted(source_files(root))

    failed = False
    for tool, (checks, fixes) in RUNS.items():
        if not options[tool]:
            continue
        files = [file for file in sources if any(map(file.match, PATTERNS[tool]))]
        if not files:
            sys.exit(f"{root} has no files for {tool}")
        for arguments in fixes if options["fix"] else checks:
            done = subprocess.run([options[tool], *arguments, *files], cwd=root, check=False)
            failed |= done.returncode != 0
    if failed and not options["fix"]:
        print("`tools/bazel run //tools/lint:format` mends most of these.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
