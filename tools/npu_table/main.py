"""Writes the table of ops in docs/npu.md, from the `npu` keys in cc/ops."""

import os
import re
from collections import defaultdict
from pathlib import Path

from oarlock_codegen.findings import Findings
from oarlock_codegen.load import KINDS, InputFile, load
from oarlock_codegen.model import Library, Op
from oarlock_codegen.npu import DTYPES, GROUPS, NpuKernel

PAGE = "docs/npu.md"
_TABLE = re.compile(r"(?<=<!-- written by //tools/npu_table -->\n)(?:\|.*\n)*")
_GROUP_NAMES = {"floats": "floats", "integer": "integers"}


def load_library(checkout: Path) -> Library:
    paths = [(kind, path) for kind in KINDS for path in (checkout / "cc/ops" / kind).glob("*.yaml")]
    findings = Findings(strict=True)
    library = load([InputFile(kind, str(p), p.read_bytes()) for kind, p in paths], findings)
    if findings.failed:
        raise SystemExit("\n".join(map(str, findings.in_order())))
    return library


def _in_words(dtypes: tuple[str, ...]) -> str:
    if dtypes == DTYPES:
        return "all"
    groups = [group for group in _GROUP_NAMES if set(GROUPS[group]) <= set(dtypes)]
    others = [dtype for dtype in dtypes if not any(dtype in GROUPS[group] for group in groups)]
    return ", ".join([*map(_GROUP_NAMES.__getitem__, groups), *others])


def table(library: Library) -> str:
    # Ops that share a kernel share its key.
    kernels = {op.kernel.call.func: op.npu for op in library.ops if op.kernel and op.npu}

    def kernel_of(op: Op) -> NpuKernel | None:
        is_dense = op.key == op.name
        return kernels.get(op.kernel.call.func) if op.kernel and is_dense else None

    rows = defaultdict(list)
    for op in sorted(library.forward_ops, key=lambda op: op.name):
        if kernel := kernel_of(op):
            gradient = library.gradient(op)
            falls_back = gradient and gradient.op.kernel and not kernel_of(gradient.op)
            rows[kernel.dtypes_taken].append(
                f"`{op.name}`" + " (but not its gradient)" * bool(falls_back)
            )
    lines = ["| Types | Ops |", "| --- | --- |"]
    for dtypes in sorted(rows, key=lambda dtypes: (-len(rows[dtypes]), dtypes)):
        lines.append(f"| {_in_words(dtypes)} | {', '.join(rows[dtypes])} |")
    return "".join(f"{line}\n" for line in lines)


def current_page(checkout: Path) -> str:
    """The page, with its table up to date."""
    text, count = _TABLE.subn(table(load_library(checkout)), (checkout / PAGE).read_text())
    if count != 1:
        raise SystemExit(f"{PAGE} must mark one place for the table")
    return text


if __name__ == "__main__":
    root = Path(os.environ.get("BUILD_WORKSPACE_DIRECTORY", "."))
    (root / PAGE).write_text(current_page(root))
