"""`oarlock-gen build`: a user's YAML and kernels become a Python package, without Bazel.

It needs the installed oarlock wheel and a C++20 compiler. `build_library` does the same from
Python, for a package's own build.
"""

import argparse
import importlib.util
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import generate, names
from .emit.files import NOTICE
from .findings import quote
from .load import KINDS

__all__ = ["BuildError", "build_library"]

StrPath = str | os.PathLike[str]

_PARTS = {
    "forward": ["forward_api", "forward_formulas", "forward_table", "npu_kernels"],
    "backward": [
        "backward_api_base",
        "backward_api",
        "backward_formulas",
        "backward_npu_kernels",
        "dygraph_functions",
        "dygraph_grad_functions",
        "recording_table",
    ],
}
# Sources from the wheel, by which loading knows a library that was built against other headers.
_STAMPS = {"forward": ["build_stamp.cc"], "backward": ["build_stamp.cc", "needs_tape_stamp.cc"]}
_PYTHON_PARTS = ["bindings", "package", "stubs"]
_CXXFLAGS = ["-std=c++20", "-O2", "-fPIC", "-fno-plt", "-fno-semantic-interposition"]
# As in cc/kernels/cpu/simd/variants.bzl, which says why.
_LOOP_FLAGS = ["-O2", "-ffp-contract=off", "-fno-math-errno", "-fwrapv"]
_ON_ARM = platform.machine() == "aarch64"
_INSTRUCTION_SETS = [["-mavx2", "-mfma", "-DOARLOCK_COMPILING_AVX2"], []]
if _ON_ARM:
    _INSTRUCTION_SETS = [["-Wno-psabi"]]  # xsimd draws notes on how GCC 10 passes arguments.
# The headers need C++20 and _Float16, which C++ has on Arm only from GCC 13.
_OLDEST_GCC = 13 if _ON_ARM else 12
_LDFLAGS = ["-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic-functions", "-Wl,-rpath,$ORIGIN"]
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([^'\n]+)")


class BuildError(Exception):
    """The library was not built, and an earlier build of it is untouched."""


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
) -> Path:
    """Builds the package `name` in the folder `out`, and returns the package's own folder.

    The compiler is `$CXX`, or else g++. Its messages, and findings in the YAML, go to standard
    error.
    """
    given = (ops, backward, fused_ops, fused_backward, sparse_ops, sparse_backward)
    definitions = dict(zip(KINDS, given, strict=True))
    sources = {"forward": forward_sources, "backward": backward_sources}
    package = Path(out, name)
    _check_request(name, package, [*given, *sources.values()])
    oarlock = _installed_oarlock()
    _check_compiler()
    try:
        package.parent.mkdir(parents=True, exist_ok=True)
        # Beside the package, so that finished files can be renamed into it.
        with tempfile.TemporaryDirectory(prefix=f".{name}-", dir=package.parent) as folder:
            scratch = Path(folder)
            _generate(name, definitions, oarlock, scratch)
            objects = _compile(sources, cxxflags, oarlock, scratch)
            _link(name, objects, ldflags, oarlock, scratch / "package")
            package.mkdir(exist_ok=True)
            for file in (scratch / "package").iterdir():
                file.replace(package / file.name)
    except OSError as error:
        raise BuildError(f"cannot write {error.filename or package}: {error.strerror}") from error
    return package


def _check_request(name: str, package: Path, file_lists: Sequence[Sequence[StrPath]]) -> None:
    problem = names.problem(name, function=True)
    if names.python_name(name) != name or name in sys.stdlib_module_names:
        problem = "is a name that Python uses"
    elif name in ("oarlock", "oarlock_codegen"):
        problem = "is a name that oarlock uses"
    if problem:
        raise BuildError(f"the library's name, {quote(name)}, {problem}")
    for files in file_lists:
        if isinstance(files, str | os.PathLike):
            raise TypeError(f"expected a list of files, got {files!r}")
        for file in files:
            if not os.path.isfile(file):
                raise BuildError(f"there is no file {os.fspath(file)}")
    for own in (package / "__init__.py", package / "_ops.py", package / "_ops.pyi"):
        if own.is_file() and NOTICE.encode() not in own.read_bytes():
            raise BuildError(f"{own} was not generated; choose another name or output folder")


def _installed_oarlock() -> Path:
    spec = importlib.util.find_spec("oarlock")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    if folder is None or not (folder / "include").is_dir():
        raise BuildError(
            f"this needs the oarlock wheel, which is not installed for {sys.executable}. "
            "In a Bazel build, use the op_library macro instead."
        )
    return folder


def _check_compiler() -> None:
    """An old compiler's own messages run to pages, and do not name the cause."""
    listing = _run_compiler(["-dM", "-E", "-x", "c++", os.devnull]).stdout
    gcc = re.search(r"^#define __GNUC__ (\d+)$", listing, re.MULTILINE)
    if gcc and "__clang__" not in listing and int(gcc[1]) < _OLDEST_GCC:
        raise BuildError(
            f"the compiler is GCC {gcc[1]}, and oarlock's headers need {_OLDEST_GCC} or newer. "
            "Set CXX to one, such as that of conda-forge's package gxx."
        )


def _generate(
    name: str, definitions: Mapping[str, Sequence[StrPath]], oarlock: Path, scratch: Path
) -> None:
    def builtin(*kinds: str) -> list[StrPath]:
        return [file for kind in kinds for file in sorted((oarlock / "share" / kind).glob("*"))]

    inputs = {
        **definitions,
        "builtin_ops": builtin("ops", "fused_ops"),
        "builtin_sparse_ops": builtin("sparse_ops"),
    }
    parser = argparse.ArgumentParser(prog="oarlock-gen")
    generate.add_generate_arguments(parser)
    command = ["--strict", "--library", name]
    for kind, files in inputs.items():
        command += [f"--{kind.replace('_', '-')}={os.fspath(file)}" for file in files]

    # Headers are included as "NAME/api.h", from either half's folder.
    runs = {scratch / half / name: parts for half, parts in _PARTS.items()}
    for folder, parts in {**runs, scratch / "package": _PYTHON_PARTS}.items():
        args = parser.parse_args([*command, "--parts", ",".join(parts), f"--out={folder}"])
        if generate.run(args) != 0:
            raise BuildError("the definitions were refused")


def _compile(
    sources: Mapping[str, Sequence[StrPath]], flags: Sequence[str], oarlock: Path, scratch: Path
) -> dict[str, list[Path]]:
    commands: list[list[StrPath]] = []
    objects: dict[str, list[Path]] = {half: [] for half in sources}
    includes: list[StrPath] = ["-isystem", oarlock / "include"]
    includes += ["-isystem", oarlock / "share" / "include"]
    for half, files in sources.items():
        # Forward code cannot see the backward headers.
        includes += ["-iquote", scratch / half]
        # One unit for all that was generated: reading the headers takes most of the time.
        unit = scratch / half / "generated.cc"
        (loops,) = unit.parent.glob("*/*formula_loops.cc")
        generated = sorted(set(unit.parent.glob("*/*.cc")) - {loops})
        unit.write_text("".join(f'#include "{f.relative_to(unit.parent)}"\n' for f in generated))
        stamps = [oarlock / "share" / stamp for stamp in _STAMPS[half]]
        units: list[tuple[StrPath, list[str]]] = [(file, []) for file in (unit, *stamps, *files)]
        units += [(loops, _LOOP_FLAGS + instructions) for instructions in _INSTRUCTION_SETS]
        for index, (file, own_flags) in enumerate(units):
            objects[half].append(scratch / half / f"{index}.o")
            # The "." keeps a name that starts with a dash from being read as an option.
            paths: list[StrPath] = ["-c", os.path.join(".", file), "-o", objects[half][-1]]
            commands.append([*_CXXFLAGS, *includes, *flags, *own_flags, *paths])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(_run_compiler, commands))
    if any(result.returncode != 0 for result in results):
        raise BuildError("the C++ did not compile")
    return objects


def _link(
    name: str, objects: Mapping[str, list[Path]], flags: Sequence[str], oarlock: Path, folder: Path
) -> None:
    below: list[Path] = []
    for half, files in objects.items():
        library = folder / f"lib{name}_{half}.so"
        below.append(oarlock / "lib" / f"liboarlock_{half}.so")
        output: list[StrPath] = [f"-Wl,-soname,{library.name}", "-o", library]
        result = _run_compiler([*_LDFLAGS, *files, *below, *flags, *output])
        if missing := sorted(set(_UNDEFINED.findall(result.stderr))):
            listing = "".join(f"\n  {symbol}" for symbol in missing)
            raise BuildError(
                f"no {half} source defines these functions. A kernel or shape rule needs exactly "
                f"this namespace and these parameters:{listing}"
            )
        if result.returncode != 0:
            raise BuildError(f"the {half} library did not link")
        below.append(library)


def _run_compiler(arguments: Sequence[StrPath]) -> subprocess.CompletedProcess[str]:
    compiler = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    try:
        result = subprocess.run(
            [*compiler, *arguments],
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},  # The linker's messages are read here.
            check=False,
        )
    except OSError as error:
        reason = f"cannot run {compiler[0]}: {error.strerror}"
        raise BuildError(f"{reason}. Install g++, or set CXX to a C++20 compiler.") from error
    sys.stderr.write(result.stderr)
    return result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_files(name: str, help: str) -> None:
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, nargs="*", action="extend", default=[], metavar="FILE", help=help)

    parser.add_argument(
        "--library", required=True, metavar="NAME", help="the Python package and C++ namespace"
    )
    parser.add_argument(
        "--out", default=".", metavar="DIR", help="the folder to hold the package (default: .)"
    )
    for kind in KINDS:
        add_files(kind, f"YAML files of {kind.replace('_', ' ')}")
    add_files("forward_sources", "C++ files with the forward kernels and shape rules")
    add_files("backward_sources", "C++ files with the gradient kernels and rules")
    for name, tool in (("cxxflags", "compiler"), ("ldflags", "linker")):
        help = f"options for the {tool}, as in --{name}='-a -b'"
        parser.add_argument(f"--{name}", type=shlex.split, default=[], metavar="TEXT", help=help)


def run(args: argparse.Namespace) -> int:
    options = [*KINDS, "forward_sources", "backward_sources", "cxxflags", "ldflags"]
    if not any(getattr(args, kind) for kind in KINDS):
        print("oarlock-gen: error: no definitions were given; use --ops", file=sys.stderr)
        return 2
    try:
        package = build_library(args.library, args.out, **{o: getattr(args, o) for o in options})
    except BuildError as error:
        print(f"oarlock-gen: error: {error}", file=sys.stderr)
        return 1
    print(f"built {package}")
    return 0
