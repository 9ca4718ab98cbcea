"""`oarlock-gen build`: a user's YAML and kernels become a Python package, without Bazel.

It needs the installed oarlock wheel and a C++20 compiler. `build_library` does the same from
Python, for a package's own build.
"""

import argparse
import filecmp
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .emit.files import NOTICE
from .load import KINDS
from .output import write_files
from .project.request import BuildError, Request, StrPath, from_arguments
from .project.workshop import Unit, Workshop, workshop

__all__ = ["BuildError", "build_library"]

_COMPILE_COMMANDS = "compile_commands.json"


def build_library(
    name: str,
    out: StrPath,
    *,
    ops: Sequence[StrPath] = (),
    backward: Sequence[StrPath] = (),
    fused_ops: Sequence[StrPath] = (),
    fused_backward: Sequence[StrPath] = (),
    sparse_ops: Sequence[StrPath] = (),
    sparse_backward: Sequence[StrPath] = (),
    forward_sources: Sequence[StrPath] = (),
    backward_sources: Sequence[StrPath] = (),
    cxxflags: Sequence[str] = (),
    ldflags: Sequence[str] = (),
    build_dir: StrPath | None = None,
) -> Path:
    """Builds the package `name` in the folder `out`, and returns the package's own folder.

    The compiler is `$CXX`, or else g++. Its messages, and findings in the YAML, go to standard
    error. With a `build_dir`, compile_commands.json is written there, and the next build repeats
    only the steps that a change has touched.
    """
    given = (ops, backward, fused_ops, fused_backward, sparse_ops, sparse_backward)
    definitions = dict(zip(KINDS, given, strict=True))
    sources = {"forward": forward_sources, "backward": backward_sources}
    return _build(Request(name, definitions, sources, cxxflags, ldflags), out, build_dir)


def _build(request: Request, out: StrPath, build_dir: StrPath | None) -> Path:
    request.check()
    package = Path(out, request.name)
    for own in (package / "__init__.py", package / "_ops.py", package / "_ops.pyi"):
        if own.is_file() and NOTICE.encode() not in own.read_bytes():
            raise BuildError(f"{own} was not generated; choose another name or output folder")
    try:
        package.parent.mkdir(parents=True, exist_ok=True)
        with workshop(request, out if build_dir is None else build_dir) as shop:
            shop.generate()
            units = [*shop.written_units(), *shop.generated_units()]  # Likely failures come first.
            shop.compile(units)
            shop.link(units)
            if build_dir is not None:
                _write_compile_commands(shop, units, Path(build_dir, _COMPILE_COMMANDS))
            _install(shop.package, package)
            if build_dir is not None:
                shop.steps.keep()
    except OSError as error:
        raise BuildError(f"cannot write {error.filename or package}: {error.strerror}") from error
    return package


def _install(built: Path, package: Path) -> None:
    """By renaming, since a process may have the earlier libraries loaded."""
    _, changed, new = filecmp.cmpfiles(built, package, os.listdir(built), shallow=False)
    with tempfile.TemporaryDirectory(prefix=f".{package.name}-", dir=package.parent) as folder:
        staged = [Path(shutil.copy(built / name, folder)) for name in (*changed, *new)]
        package.mkdir(exist_ok=True)
        for file in staged:
            file.replace(package / file.name)


def _write_compile_commands(shop: Workshop, units: Sequence[Unit], path: Path) -> None:
    """The entries of other libraries and other tools stay."""
    kept_form = shop.steps.kept_form
    own_folder = kept_form(f"{shop.steps.folder}/")
    try:
        earlier = json.loads(path.read_bytes()) if path.exists() else []
        entries = [each for each in earlier if not each.get("output", "").startswith(own_folder)]
    except (ValueError, TypeError, AttributeError):
        print(f"oarlock-gen: warning: {path} is no list of commands, and is left", file=sys.stderr)
        return
    entries += [
        {
            "directory": os.getcwd(),
            "file": kept_form(os.path.abspath(unit.source)),
            "arguments": [*shop.compiler.command, *map(kept_form, unit.arguments)],
            "output": kept_form(unit.object),
        }
        for unit in units
    ]
    write_files(str(path.parent), {path.name: json.dumps(entries, indent=1) + "\n"})


def run(args: argparse.Namespace) -> None:
    print(f"built {_build(from_arguments(args), args.out, args.build_dir or args.out)}")
