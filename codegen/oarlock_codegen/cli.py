"""The `oarlock-gen` command. It exits 0 on success, 1 for bad definitions and 2 for bad usage."""

import argparse
import gc
import sys
from collections.abc import Sequence

from . import generate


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
    builder = commands.add_parser("build", help="compile your own operators into a Python module")
    if "build" in argv[:1]:
        from . import build  # Slow to import.

        build.add_arguments(builder)
        return build.run(parser.parse_args(argv))
    args = parser.parse_args(argv)
    if not is_program:
        return generate.run(args)
    gc.disable()
    status = generate.run(args)
    gc.freeze()  # Spares the collection at exit.
    return status
