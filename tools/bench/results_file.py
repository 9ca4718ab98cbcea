"""The file of `--json`: every sample of every row that has been measured."""

import json
import math
from pathlib import Path

from tools.bench.frameworks import NAMES
from tools.bench.measure import Samples

_VERSION = 1


def write(path: Path, results: dict[str, Samples], threads: int) -> None:
    """Replaces the file in one step, so that an interruption loses no earlier row."""
    unfinished = path.with_name(path.name + ".partial")
    try:
        stored = {"version": _VERSION, "threads": threads, "samples": results}
        unfinished.write_text(json.dumps(stored))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def read(path: Path, threads: int) -> dict[str, Samples]:
    """Raises ValueError for a file whose rows cannot stand beside new ones."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            raise ValueError(f"it has version {stored['version']!r}, not {_VERSION}")
        # The key is optional in version 1.
        if stored.get("threads", threads) != threads:
            raise ValueError(f"it was measured with --threads {stored['threads']}")
        results: dict[str, Samples] = dict(stored["samples"].items())
        for case, samples in results.items():
            if not _usable(samples):
                raise ValueError(f"it has no usable samples for {case!r}")
    except (KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise ValueError("it was not written by this program") from None
    return results


def _usable(samples: Samples) -> bool:
    return "oarlock" in samples and all(
        name in NAMES and values and all(math.isfinite(value) and value > 0 for value in values)
        for name, values in samples.items()
    )
