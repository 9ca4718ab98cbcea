"""Declares @pypi_NAME, and pins its packages and all that they need.

For example: tools/bazel run //tools/deps:add -- onnx onnx onnxruntime==1.24.1

A package with no version gets the newest that agrees with the other pins. One that is pinned
already keeps its pin, unless another version is given.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tools.bootstrap import cache


def resolve(requirements: Sequence[str], pins: Mapping[str, str]) -> dict[str, str]:
    """The version of everything that pip would install."""
    with tempfile.NamedTemporaryFile("w") as constraints:
        constraints.write(_lines(pins))
        constraints.flush()
        options = ["--dry-run", "--ignore-installed", "--report=-", "-c", constraints.name]
        command = [*cache.pip_command("install"), *options, *requirements]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit("pip found no versions that agree with the pins. Nothing was changed.")
    found = [entry["metadata"] for entry in json.loads(done.stdout)["install"]]
    return {cache.normal_name(each["name"]): each["version"].partition("+")[0] for each in found}


def add(checkout: Path, name: str, requirements: Sequence[str]) -> None:
    packages = [requirement.partition("==")[0] for requirement in requirements]
    chosen = {cache.normal_name(each.partition("==")[0]) for each in requirements if "==" in each}
    kept = {package: version for package, version in cache.pins().items() if package not in chosen}
    pins = kept | resolve(requirements, kept)

    file = checkout / "tools/bootstrap/pins.txt"
    file.write_text(file.read_text().partition("\n")[0] + "\n" + _lines(pins))
    key = f'    "pypi_{name}"'
    _put_in_order(checkout / "tools/deps/repositories.bzl", key, f": {json.dumps(packages)},")
    _put_in_order(checkout / "MODULE.bazel", key, ",")


def _lines(pins: Mapping[str, str]) -> str:
    return "".join(f"{package}=={version}\n" for package, version in sorted(pins.items()))


def _put_in_order(file: Path, key: str, rest: str) -> None:
    """Adds or replaces a line in the file's first run of lines that start with "pypi_."""

    def with_line(run: re.Match[str]) -> str:
        others = [line for line in run[0].splitlines() if not line.startswith(key)]
        return "\n".join(sorted([*others, key + rest])) + "\n"

    file.write_text(re.sub(r'(?m)(^    "pypi_.*\n)+', with_line, file.read_text(), count=1))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="add", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name")
    parser.add_argument("packages", nargs="+", metavar="PACKAGE[==VERSION]")
    options = parser.parse_args()
    if not re.fullmatch(r"\w+", options.name, re.ASCII):
        parser.error(f"{options.name!r} cannot be part of a repository's name")
    for package in options.packages:
        if not re.fullmatch(r"\w[\w.-]*(==[\w.]+)?", package, re.ASCII):
            parser.error(f"{package!r} is not PACKAGE or PACKAGE==VERSION")
    add(Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]), options.name, options.packages)
    print(f'Put "@pypi_{options.name}" in the `deps` of what imports it.')


if __name__ == "__main__":
    main()
