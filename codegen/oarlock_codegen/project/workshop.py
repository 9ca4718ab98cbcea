"""Generates, compiles and links a library in a folder of its own, with the installed wheel."""

import argparse
import importlib.util
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .. import generate
from ..emit import BACKWARD_CC_PARTS, FORWARD_CC_PARTS, PYTHON_PARTS, emit
from ..emit.files import Options
from ..model import Library
from ..output import write_files
from . import compiler
from .request import HALVES, BuildError, Request, StrPath
from .steps import Steps, Work

_PARTS = {"forward": FORWARD_CC_PARTS, "backward": BACKWARD_CC_PARTS}
# Sources from the wheel, by which loading knows a library that was built against other headers.
_STAMPS = {"forward": ["build_stamp.cc"], "backward": ["build_stamp.cc", "needs_tape_stamp.cc"]}
_CXXFLAGS = ["-std=c++20", "-O2", "-fPIC", "-fno-plt", "-fno-semantic-interposition"]
# As in tools/precompiled/precompiled.bzl, which says why.
_LOOP_FLAGS = ["-O2", "-ffp-contract=off", "-fno-math-errno", "-fwrapv"]
_INSTRUCTION_SETS = [["-mavx2", "-mfma", "-DOARLOCK_COMPILING_AVX2"], []]
if compiler.ON_ARM:
    _INSTRUCTION_SETS = [["-Wno-psabi"]]  # xsimd draws notes on how GCC 10 passes arguments.
LDFLAGS = ["-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic-functions", "-Wl,-rpath,$ORIGIN"]


class Unit(NamedTuple):
    half: str
    source: StrPath
    object: Path
    arguments: list[StrPath]  # The compiler's, with both of those.


class Workshop:
    def __init__(self, request: Request, steps: Steps) -> None:
        self.request = request
        self.steps = steps
        self.package = steps.folder / "package"
        self._oarlock = _installed_oarlock()
        self.compiler = compiler.Compiler()

    @cached_property
    def library(self) -> Library:
        parser = argparse.ArgumentParser(prog="oarlock-gen")
        generate.add_check_arguments(parser)
        try:
            library = generate.checked_library(parser.parse_args(self._check_arguments()))
        except generate.UsageError as error:
            raise BuildError(str(error)) from error
        if library is None:
            raise BuildError("the definitions were refused")
        return library

    def _definitions(self) -> Mapping[str, Sequence[StrPath]]:
        def builtin(*kinds: str) -> list[Path]:
            return [file for k in kinds for file in sorted((self._oarlock / "share" / k).glob("*"))]

        return {
            **self.request.definitions,
            "builtin_ops": builtin("ops", "fused_ops"),
            "builtin_sparse_ops": builtin("sparse_ops"),
        }

    def _check_arguments(self) -> list[str]:
        arguments = ["--strict", "--library", self.request.name]
        for kind, files in self._definitions().items():
            arguments += [f"--{kind.replace('_', '-')}={os.fspath(file)}" for file in files]
        return arguments

    def generate(self) -> None:
        self.steps.run(self._check_arguments(), self._write_generated_files)

    def _write_generated_files(self) -> Work:
        name = self.request.name

        def files_of(parts: Sequence[str], folder: str) -> dict[str, str]:
            emitted = emit(self.library, Options(name), parts)
            return {f"{folder}/{path}": text for path, text in emitted.items()}

        files = files_of(PYTHON_PARTS, self.package.name)
        for half, parts in _PARTS.items():
            # Headers are included as "NAME/api.h", from either half's folder.
            own = files_of(parts, f"{half}/{name}")
            # One unit for all that was generated: reading the headers takes most of the time.
            joined = [p for p in sorted(own) if p.endswith(".cc") and not p.endswith("_loops.cc")]
            lines = [f'#include "{Path(path).relative_to(half)}"\n' for path in joined]
            files |= {**own, f"{half}/generated.cc": "".join(lines)}
        write_files(str(self.steps.folder), files)
        definitions = [file for given in self._definitions().values() for file in given]
        generator = Path(generate.__file__).parent.rglob("*.py")
        return Work([*definitions, *generator], [self.steps.folder / path for path in files])

    def unit(self, half: str, source: StrPath, flags: Sequence[str]) -> Unit:
        includes: list[StrPath] = ["-isystem", self._oarlock / "include"]
        includes += ["-isystem", self._oarlock / "share" / "include"]
        for seen in HALVES[: HALVES.index(half) + 1]:  # Forward code cannot see backward headers.
            includes += ["-iquote", self.steps.folder / seen]
        distinct = zlib.crc32(os.fsencode(" ".join([self.steps.kept_form(source), *flags])))
        built = self.steps.folder / half / f"{Path(source).stem[:64]}-{distinct:08x}.o"
        # The "." keeps a name that starts with a dash from being read as an option.
        paths: list[StrPath] = ["-c", os.path.join(".", source), "-o", built]
        return Unit(half, source, built, [*_CXXFLAGS, *includes, *flags, *paths])

    def written_units(self) -> list[Unit]:
        return [
            self.unit(half, source, self.request.cxxflags)
            for half, sources in self.request.sources.items()
            for source in dict.fromkeys(os.fspath(file) for file in sources)
        ]

    def generated_units(self) -> list[Unit]:
        units, flags = [], self.request.cxxflags
        for half in HALVES:
            folder = self.steps.folder / half
            stamps = [self._oarlock / "share" / stamp for stamp in _STAMPS[half]]
            units += [
                self.unit(half, source, flags) for source in (folder / "generated.cc", *stamps)
            ]
            (loops,) = folder.glob("*/*formula_loops.cc")
            for instructions in _INSTRUCTION_SETS:
                units.append(self.unit(half, loops, [*flags, *_LOOP_FLAGS, *instructions]))
        return units

    def compile(self, units: Sequence[Unit]) -> None:
        """After a failure, the units that have not begun are left."""
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(self._compile, units))

    def _compile(self, unit: Unit) -> None:
        rules = unit.object.with_suffix(".d")
        # -MMD would win over -MD, and leave out oarlock's headers.
        arguments = [word for word in unit.arguments if word != "-MMD"]
        arguments += ["-MD", "-MP", "-MF", rules]

        def action() -> Work:
            result = self.compiler.run(arguments)
            sys.stderr.write(result.stderr)
            if result.returncode != 0:
                raise BuildError("the C++ did not compile")
            read = [unit.source, *compiler.included_headers(rules)]
            return Work([*read, *self._tools(self.request.cxxflags)], [unit.object])

        self.steps.run(self._recipe(arguments), action)

    def oarlock_library(self, half: str) -> Path:
        return self._oarlock / "lib" / f"liboarlock_{half}.so"

    def link(self, units: Sequence[Unit]) -> None:
        below: list[Path] = []
        for half in HALVES:
            below.append(self.oarlock_library(half))
            objects = [unit.object for unit in units if unit.half == half]
            below.append(self._link(half, [*objects, *below]))

    def _link(self, half: str, files: Sequence[Path]) -> Path:
        library = self.package / f"lib{self.request.name}_{half}.so"
        output: list[StrPath] = ["-Wl,--trace", f"-Wl,-soname,{library.name}", "-o", library]
        arguments = [*LDFLAGS, *files, *self.request.ldflags, *output]

        def action() -> Work:
            result = self.compiler.run(arguments)
            sys.stderr.write(result.stderr)
            if missing := compiler.undefined_symbols(result.stderr):
                listing = "".join(f"\n  {symbol}" for symbol in missing)
                raise BuildError(
                    f"no {half} source defines these functions. A kernel or shape rule needs "
                    f"exactly this namespace and these parameters:{listing}\n"
                    "`oarlock-gen skeleton`, with the same options, writes those that are missing."
                )
            if result.returncode != 0:
                raise BuildError(f"the {half} library did not link")
            read: list[StrPath] = [*files, *compiler.linked_files(result.stdout)]
            return Work([*read, *self._tools(self.request.ldflags)], [library])

        self.steps.run(self._recipe(arguments), action)
        return library

    def _recipe(self, arguments: Sequence[StrPath]) -> list[StrPath]:
        return [self.compiler.identity, *self.compiler.programs, *self.compiler.command, *arguments]

    def _tools(self, flags: Sequence[str]) -> list[str]:
        return [*self.compiler.programs, *compiler.files_named_in([*self.compiler.command, *flags])]


@contextmanager
def workshop(request: Request, build_dir: StrPath) -> Iterator[Workshop]:
    """Nothing of it is left afterwards, unless its steps were kept."""
    parent = Path(build_dir).resolve()
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{request.name}-", dir=parent) as folder:
        yield Workshop(request, Steps(Path(folder, "work"), parent / f".{request.name}-build"))


def _installed_oarlock() -> Path:
    spec = importlib.util.find_spec("oarlock")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    if folder is None or not (folder / "include").is_dir():
        raise BuildError(
            f"this needs the oarlock wheel, which is not installed for {sys.executable}. "
            "In a Bazel build, use the op_library macro instead."
        )
    return folder
