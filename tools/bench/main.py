"""Measures oarlock beside its peers, after checking that their results agree."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools.bench import report, results_file
from tools.bench.cases import CASES, SWEEP
from tools.bench.frameworks import NAMES
from tools.bench.measure import Bench, BenchError, Samples


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)


def _user_path(text: str) -> Path:
    return Path(os.environ.get("BUILD_WORKING_DIRECTORY", ".")) / text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--list", action="store_true", help="print the names of the rows, and stop")
    parser.add_argument("--sweep", action="store_true", help="time every op beside PyTorch instead")
    parser.add_argument("--peers", nargs="*", choices=NAMES[1:], default=NAMES[1:])
    parser.add_argument("--threads", type=_positive, default=2)
    parser.add_argument("--rounds", type=_positive, default=7, help="samples for each library")
    parser.add_argument("--json", type=_user_path, metavar="FILE", help="write every sample")
    parser.add_argument(
        "--resume", action="store_true", help="keep the rows that --json's file has"
    )
    parser.add_argument("--chart", type=_user_path, metavar="FILE", help="write an SVG chart")
    return parser


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, "an unknown processor")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    table = SWEEP if options.sweep else CASES
    for word in options.words:
        if not any(word in case.name for case in table):
            parser.error(f"no row has {word!r} in its name; see --list")
    for path in (options.json, options.chart):
        if path is not None and (path.is_dir() or not os.access(path.parent, os.W_OK)):
            parser.error(f"cannot write {path}")
    cases = [case for case in table if any(word in case.name for word in options.words or [""])]
    if options.list:
        print("\n".join(case.name for case in cases))
        return 0

    results: dict[str, Samples] = {}
    if options.resume:
        if options.json is None:
            parser.error("--resume needs --json")
        try:
            if options.json.exists():
                results = results_file.read(options.json, options.threads)
        except (OSError, ValueError) as error:
            parser.error(f"cannot resume from {options.json}: {error}")
    cases = [case for case in cases if case.name not in results]
    with tempfile.TemporaryDirectory() as scratch:
        needed = {name for case in cases for name in case.libraries if name in options.peers}
        libraries = [name for name in NAMES if name == "oarlock" or name in needed]
        bench = Bench(libraries, options.threads, options.rounds, Path(scratch))
        try:
            versions = ", ".join(" ".join(pair) for pair in bench.versions().items())
            print(f"{versions}; {options.threads} threads on {_processor()}\n")
            for number, case in enumerate(cases, 1):
                print(f"[{number}/{len(cases)}] {case.name}", file=sys.stderr)
                results[case.name] = bench.measure(case)
                if options.json:
                    results_file.write(options.json, results, options.threads)
        except (BenchError, OSError) as error:
            print(f"bench: {error}", file=sys.stderr)
        except KeyboardInterrupt:
            print("bench: interrupted", file=sys.stderr)
        finally:
            bench.close()

    print(report.table(results))
    if options.chart:
        options.chart.write_text(report.chart(results))
    return 0 if all(case.name in results for case in cases) else 1


if __name__ == "__main__":
    sys.exit(main())
