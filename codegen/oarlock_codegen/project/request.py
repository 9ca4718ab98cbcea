"""What to build, as the command line and pyproject.toml give it."""

import argparse
import glob
import os
import shlex
import sys
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .. import names
from ..findings import nearest, quote
from ..load import KINDS

StrPath = str | os.PathLike[str]

HALVES = ("forward", "backward")
_FILE_OPTIONS = {
    **{kind: f"YAML files of {kind.replace('_', ' ')}" for kind in KINDS},
    "forward_sources": "C++ files with the forward kernels and shape rules",
    "backward_sources": "C++ files with the gradient kernels and rules",
}
_FLAG_OPTIONS = {"cxxflags": "compiler", "ldflags": "linker"}
_TABLE = "[tool.oarlock] in pyproject.toml"


class BuildError(Exception):
    """The library was not built, and an earlier build of it is untouched."""


class BadUsage(BuildError):
    pass


@dataclass(frozen=True)
class Request:
    name: str
    definitions: Mapping[str, Sequence[StrPath]]  # By their kinds.
    sources: Mapping[str, Sequence[StrPath]]  # By their halves.
    cxxflags: Sequence[str]
    ldflags: Sequence[str]

    def check(self) -> None:
        check_name(self.name)
        for files in (*self.definitions.values(), *self.sources.values()):
            if isinstance(files, str | os.PathLike):
                raise TypeError(f"expected a list of files, got {files!r}")
            for file in files:
                if not os.path.isfile(file):
                    raise BuildError(f"there is no file {os.fspath(file)}")


def check_name(name: str) -> None:
    problem = names.problem(name, function=True)
    if names.python_name(name) != name or name in sys.stdlib_module_names:
        problem = "is a name that Python uses"
    elif name in ("oarlock", "oarlock_codegen"):
        problem = "is a name that oarlock uses"
    if problem:
        raise BuildError(f"the library's name, {quote(name)}, {problem}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--library",
        metavar="NAME",
        help=f"the Python package and C++ namespace; without it, options are added to {_TABLE}",
    )
    parser.add_argument(
        "--out", default=".", metavar="DIR", help="the folder to hold the package (default: .)"
    )
    parser.add_argument(
        "--build-dir",
        metavar="DIR",
        help="the folder for compile_commands.json and for what builds reuse (default: --out)",
    )
    for name, help in _FILE_OPTIONS.items():
        flag = f"--{_dashed(name)}"
        parser.add_argument(flag, nargs="*", action="extend", default=[], metavar="FILE", help=help)
    for name, tool in _FLAG_OPTIONS.items():
        help = f"options for the {tool}, as in --{name}='-a -b'"
        parser.add_argument(f"--{name}", type=shlex.split, default=[], metavar="TEXT", help=help)


def from_arguments(args: argparse.Namespace) -> Request:
    table = _read_table() if args.library is None else {"library": args.library}

    def files(option: str) -> list[str]:
        return [*_matches(table.get(_dashed(option), [])), *getattr(args, option)]

    definitions = {kind: files(kind) for kind in KINDS}
    if not any(definitions.values()):
        raise BadUsage("no definitions were given; use --ops")
    return Request(
        table["library"],
        definitions,
        {half: files(f"{half}_sources") for half in HALVES},
        [*table.get("cxxflags", []), *args.cxxflags],
        [*table.get("ldflags", []), *args.ldflags],
    )


def _dashed(option: str) -> str:
    return option.replace("_", "-")


def _matches(patterns: Iterable[str]) -> list[str]:
    """A name with no wildcard stays, to be reported if there is no such file."""
    return [
        file
        for pattern in patterns
        for file in (sorted(glob.glob(pattern, recursive=True)) if "*" in pattern else [pattern])
    ]


def _read_table() -> dict[str, Any]:
    try:
        with open("pyproject.toml", encoding="utf-8-sig") as file:
            tools = tomllib.loads(file.read()).get("tool")
    except FileNotFoundError:
        tools = None
    except (OSError, ValueError) as error:
        raise BadUsage(f"cannot read pyproject.toml: {error}") from error
    table = tools.get("oarlock") if isinstance(tools, dict) else None
    if not isinstance(table, dict) or not isinstance(table.get("library"), str):
        raise BadUsage(f"name the library with --library, or as `library` under {_TABLE}")
    lists = [_dashed(option) for option in (*_FILE_OPTIONS, *_FLAG_OPTIONS)]
    for key in sorted(table.keys() - {"library"}):
        if key not in lists:
            hint = f"; did you mean '{near}'?" if (near := nearest(key, lists)) else ""
            raise BadUsage(f"{_TABLE} has the unknown key {quote(key)}{hint}")
        if not isinstance(table[key], list) or not all(isinstance(v, str) for v in table[key]):
            raise BadUsage(f"'{key}' of {_TABLE} must be a list of strings")
    return table
