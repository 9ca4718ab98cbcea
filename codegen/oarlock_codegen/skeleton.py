"""`oarlock-gen skeleton`: writes the functions that a user's entries name and no source defines."""

import argparse
import itertools
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .emit.needed import Needed, needed_functions, probe_file, skeleton_file
from .project import compiler
from .project.request import HALVES, BuildError, StrPath, from_arguments
from .project.workshop import LDFLAGS, Workshop, workshop

_PROBE = "oarlock_needs_"


def run(args: argparse.Namespace) -> None:
    asked = from_arguments(args)
    present = {half: [*filter(os.path.exists, files)] for half, files in asked.sources.items()}
    request = replace(asked, sources=present)
    request.check()
    try:
        with workshop(request, args.build_dir or args.out) as shop:
            library, missing = shop.library, _missing(shop)
        by_half = {
            half: functions
            for half in HALVES
            if (functions := [each for each in missing if HALVES[each.op.is_backward] == half])
        }
        paths = {
            half: _new_path(half, asked.sources[half], functions[0].op.name)
            for half, functions in by_half.items()
        }
        for half, path in paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "x") as file:
                file.write(skeleton_file(library, by_half[half]))
            print(f"wrote {path}:", *(f"  {each.signature}" for each in by_half[half]), sep="\n")
            if path not in map(Path, from_arguments(args).sources[half]):
                print(f"add it to the {half} sources")
    except OSError as error:
        raise BuildError(f"cannot write {error.filename}: {error.strerror}") from error
    if not missing:
        print("nothing is missing")


def _missing(shop: Workshop) -> list[Needed]:
    """The linker is asked, since only it knows what the sources and oarlock itself define."""
    functions = needed_functions(shop.library)
    shop.generate()  # The sources may include the generated headers.
    source = shop.steps.folder / "probe.cc"
    source.write_text(probe_file(shop.library, functions, _PROBE))
    units = [shop.unit("forward", source, ["-fdata-sections"]), *shop.written_units()]
    shop.compile(units)
    files = [*(unit.object for unit in units), *map(shop.oarlock_library, HALVES)]
    output = source.with_suffix(".so")
    result = shop.compiler.run([*LDFLAGS, *files, *shop.request.ldflags, "-o", output])
    if result.returncode != 0 and not compiler.undefined_symbols(result.stderr):
        sys.stderr.write(result.stderr)
        raise BuildError("the sources did not link")
    undefined = {int(index) for index in re.findall(rf"{_PROBE}(\d+)", result.stderr)}
    return [each for index, each in enumerate(functions) if index in undefined]


def _new_path(half: str, sources: Sequence[StrPath], op: str) -> Path:
    """A source that does not exist yet, or else a file named after the op, beside the others."""
    for source in sources:
        if not os.path.exists(source):
            return Path(source)
    folder = Path(sources[-1]).parent if sources else Path(half)
    names = itertools.chain([op], (f"{op}_{number}" for number in itertools.count(2)))
    taken = {os.path.realpath(source) for source in sources}
    paths = (folder / f"{name}.cc" for name in names)
    path = next(path for path in paths if os.path.realpath(path) not in taken)
    if path.exists():
        raise BuildError(f"{path} exists, and is not among the {half} sources. Add it, or move it.")
    return path
