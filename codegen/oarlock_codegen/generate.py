"""`oarlock-gen generate`, and `check`, which is the same without the writing."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Sequence

from . import names
from .emit import FORWARD_PARTS, PARTS, emit
from .emit.files import BUILTIN_PREFIX, Options
from .findings import JSON_VERSION, Findings, nearest, quote
from .load import KINDS, InputFile, load
from .model import Library, Op
from .output import write_files
from .parse import reader
from .selection import UnknownOps, select

MAX_SHARDS = 256

_ALIASES = {"ops": ["--api_yaml_path"], "backward": ["--backward_yaml_path"]}
_BUILTIN_KINDS = ("ops", "sparse_ops")


class UsageError(Exception):
    pass


def add_generate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--shards", type=_shards, default=1, metavar="N", help="files for each large source"
    )
    parser.add_argument(
        "--include-prefix",
        type=_include_prefix,
        metavar="PATH",
        help=f"how generated headers are included (default: {BUILTIN_PREFIX}, or the library)",
    )
    add_check_arguments(parser)
    parser.set_defaults(writes=True)


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(writes=False)

    def add_files(*flags: str, dest: str, help: str) -> None:
        parser.add_argument(
            *flags, dest=dest, nargs="*", action="extend", default=[], metavar="FILE", help=help
        )

    for kind, (family, is_backward) in KINDS.items():
        what = f"{family.value} {'backward' if is_backward else 'forward'} entries"
        add_files(f"--{kind.replace('_', '-')}", *_ALIASES.get(kind, []), dest=kind, help=what)
    parser.add_argument("--strict", action="store_true", help="make warnings errors")
    parser.add_argument(
        "--format",
        choices=("text", "json"),
        default="text",
        help="findings as text on standard error, or as JSON on standard output",
    )
    parser.add_argument(
        "--only-ops",
        nargs="+",
        action="extend",
        metavar="NAMES|FILE",
        help="only these ops and what they need",
    )
    parser.add_argument(
        "--parts", type=_parts, default=PARTS, metavar="P,...", help=f"of: {', '.join(PARTS)}"
    )
    parser.add_argument(
        "--library", type=_library, default="oarlock", metavar="NAME", help="your C++ namespace"
    )
    for kind in _BUILTIN_KINDS:
        what = f"oarlock's own {kind.replace('_', ' ')}, for a library to invoke"
        add_files(f"--builtin-{kind.replace('_', '-')}", dest=f"builtin_{kind}", help=what)


def _shards(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,32}", text) and 1 <= int(text) <= MAX_SHARDS):
        raise argparse.ArgumentTypeError(f"{quote(text)} is not a number from 1 to {MAX_SHARDS}")
    return int(text)


def _include_prefix(text: str) -> str:
    if not text.isprintable() or re.search(r'["\\]|\?\?', text):
        raise argparse.ArgumentTypeError(f"{quote(text)} cannot stand in an #include")
    return text.rstrip("/")


def _parts(text: str) -> tuple[str, ...]:
    parts = tuple(dict.fromkeys(part.strip() for part in text.split(",")))
    for part in parts:
        if part not in PARTS:
            near = nearest(part, PARTS)
            hint = f"did you mean '{near}'?" if near else f"the parts are {', '.join(PARTS)}"
            raise argparse.ArgumentTypeError(f"there is no part {quote(part)}; {hint}")
    return parts


def _library(text: str) -> str:
    problem = None if text == "oarlock" else names.problem(text, function=True)
    if text == "std":
        problem = "is the standard library's namespace"
    if problem or names.python_name(text) != text:
        raise argparse.ArgumentTypeError(f"{quote(text)} {problem or 'is a Python keyword'}")
    return text


def run(args: argparse.Namespace) -> int:
    # Nearly all that a run makes lives to its end, so collecting it would only cost time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _run(args)
    except UsageError as error:
        print(f"oarlock-gen: error: {error}", file=sys.stderr)
        return 2
    finally:
        if collecting:
            gc.enable()


def checked_library(args: argparse.Namespace) -> Library | None:
    """Reports the findings, and gives None if they refuse the definitions."""
    files = [file for kind in KINDS for file in _read_all(kind, getattr(args, kind))]
    if not files:
        raise UsageError("no definitions were given; pass files with --ops, --backward, ...")
    has_backward = any(KINDS[file.kind][1] for file in files)
    forward_only = not has_backward and set(args.parts) <= set(FORWARD_PARTS)
    findings = Findings(args.strict)
    library = load(files, findings, args.library, _builtins(args), forward_only)
    _report(findings, args.format)
    return None if findings.failed else library


def _run(args: argparse.Namespace) -> int:
    library = checked_library(args)
    if library is None:
        return 1
    if args.only_ops:
        library = _selected(library, args.only_ops)
    if args.writes:
        _generate(library, args)
    return 0


def _generate(library: Library, args: argparse.Namespace) -> None:
    prefix = args.include_prefix
    if prefix is None:
        prefix = BUILTIN_PREFIX if library.is_builtin else library.name
    files = emit(library, Options(prefix, args.shards), args.parts)
    try:
        write_files(_resolved(args.out), files)
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or args.out}: {error.strerror}") from error


def working_directory() -> str:
    """`bazel run` starts programs elsewhere, and says where the user stands."""
    return os.environ.get("BUILD_WORKING_DIRECTORY", ".")


def _resolved(path: str) -> str:
    return os.path.join(working_directory(), path)


def _read(path: str) -> bytes:
    try:
        with open(_resolved(path), "rb") as file:
            return file.read(reader.MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error


def _read_all(kind: str, paths: Sequence[str]) -> list[InputFile]:
    """A file that is named twice, as overlapping globs do, is read once."""
    unique: dict[str, str] = {}
    for path in paths:
        unique.setdefault(os.path.realpath(_resolved(path)), path)
    return [InputFile(kind, path, _read(path)) for path in unique.values()]


def _builtins(args: argparse.Namespace) -> tuple[Op, ...]:
    files = [
        f for kind in _BUILTIN_KINDS for f in _read_all(kind, getattr(args, f"builtin_{kind}"))
    ]
    if files and args.library == "oarlock":
        raise UsageError("--builtin-ops is for a library of your own; name it with --library")
    findings = Findings()
    library = load(files, findings, forward_only=True)
    if findings.failed:
        first = next(each for each in findings.in_order() if each.severity == "error")
        raise UsageError(f"these are not oarlock's definitions: {first}")
    return library.ops


def _selected(library: Library, choices: Sequence[str]) -> Library:
    wanted = []
    for choice in choices:
        is_op = choice in library.by_key
        is_file = not is_op and ("/" in choice or os.path.isfile(_resolved(choice)))
        text = reader.decode(_read(choice)) if is_file else choice
        wanted += re.findall(r"[^\s,]+", re.sub(r"#.*", "", text))
    try:
        return select(library, wanted)
    except UnknownOps as error:
        raise UsageError(f"--only-ops names no op or file: {error}") from error


def _report(findings: Findings, format_: str) -> None:
    found = findings.in_order()
    if format_ == "json":
        import json  # Kept off the start-up path.

        print(json.dumps({"version": JSON_VERSION, "findings": [each.as_json() for each in found]}))
    else:
        sys.stderr.write("".join(f"{each}\n" for each in found))
