"""Lists the built-in ops that saved programs need, for the oarlock_runner macro."""

import argparse
import json
import sys
from pathlib import Path

from oarlock_codegen.findings import Findings
from oarlock_codegen.load import InputFile, load

KINDS = ("ops", "fused_ops", "sparse_ops")
FORMAT_VERSION = 2


def ops_of(path: Path) -> set[str]:
    try:
        program = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        sys.exit(f"{path} is not the JSON file of a saved program: {error}")
    match program:
        case {"format": "oarlock.program", "version": int(version)} if version > FORMAT_VERSION:
            sys.exit(f"{path} has format version {version}; upgrade oarlock to build for it")
        case {"format": "oarlock.program", "ops": list(ops)}:
            return {str(op) for op in ops}
    sys.exit(f"{path} is not a program saved by oarlock")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--allow-others", action="store_true", help="skip ops not built in")
    for kind in KINDS:
        parser.add_argument("--" + kind.replace("_", "-"), nargs="*", type=Path, default=[])
    args = parser.parse_args()

    files = [InputFile(k, str(path), path.read_bytes()) for k in KINDS for path in getattr(args, k)]
    library = load(files, Findings(), forward_only=True)
    builtin = {library.table_name(f): f.key for op in library.ops for f in op.functions}
    needed = {op for path in args.programs for op in ops_of(path)}
    if needed - builtin.keys() and not args.allow_others:
        others = sorted(needed - builtin.keys())
        sys.exit(f"the ops {others} are not built in; name their library in op_libraries")
    args.out.write_text("".join(f"{builtin[op]}\n" for op in sorted(needed & builtin.keys())))


if __name__ == "__main__":
    main()
