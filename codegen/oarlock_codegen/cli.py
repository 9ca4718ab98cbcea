"""The `oarlock-gen` command. It exits 0 on success, 1 for bad definitions and 2 for bad usage."""

import argparse
import contextlib
import gc
import importlib
import sys
from collections.abc import Sequence

from . import generate

# Each is a module with a `run`, and is imported only if it is asked for.
_OTHER_COMMANDS = {
    "new": "start a project of your own operators",
    "skeleton": "write the rules and kernels that your definitions still lack",
    "build": "compile your own operators into a Python module",
    "schema": "print a JSON Schema of the definitions, for editors",
}


def main(argv: Sequence[str] | None = None) -> int:
    is_program = argv is None
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="oarlock-gen", description="Generates C++ and Python APIs from operators in YAML."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    generate.add_generate_arguments(
        commands.add_parser("generate", help="check definitions and write the code")
    )
    generate.add_check_arguments(
        commands.add_parser("check", help="check definitions and write nothing")
    )
    for name, purpose in _OTHER_COMMANDS.items():
        own_parser = commands.add_parser(name, help=purpose, description=purpose)
        if name in argv[:1]:
            return _run_other(name, own_parser, argv[1:])
    args = parser.parse_args(argv)
    if not is_program:
        return generate.run(args)
    gc.disable()
    status = generate.run(args)
    gc.freeze()  # Spares the collection at exit.
    return status


def _run_other(name: str, parser: argparse.ArgumentParser, argv: Sequence[str]) -> int:
    from .project import request

    if name == "new":
        parser.add_argument("name", metavar="NAME", help="the folder, package and C++ namespace")
        parser.add_argument("--out", default=".", metavar="DIR", help="where (default: .)")
    elif name != "schema":
        request.add_arguments(parser)
    args = parser.parse_args(argv)
    try:
        with contextlib.chdir(generate.working_directory()):
            importlib.import_module(f".{name}", __package__).run(args)
    except request.BuildError as error:
        print(f"oarlock-gen: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, request.BadUsage) else 1
    return 0
