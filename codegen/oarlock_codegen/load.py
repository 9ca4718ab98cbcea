"""From files to a Library."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .findings import Findings
from .model import Family, Library, Op
from .parse import reader
from .parse.entries import Entry, read_entry
from .parse.link import link

# Each kind of input, by the name of its flag: its family, and whether it holds backward entries.
KINDS = {
    "ops": (Family.DENSE, False),
    "backward": (Family.DENSE, True),
    "fused_ops": (Family.FUSED, False),
    "fused_backward": (Family.FUSED, True),
    "sparse_ops": (Family.SPARSE, False),
    "sparse_backward": (Family.SPARSE, True),
}


class InputFile(NamedTuple):
    kind: str
    path: str
    data: bytes


def load(
    files: Iterable[InputFile],
    findings: Findings,
    name: str = "oarlock",
    builtins: Sequence[Op] = (),
    forward_only: bool = False,
) -> Library:
    """The library is whole only if `findings` has no errors."""
    entries: list[Entry] = []
    complete = True
    for file in files:
        roots = reader.read(file.path, file.data, findings)
        complete &= roots is not None
        for root in roots or ():
            entries += _entries(root, *KINDS[file.kind], findings)
    # With a file missing, every name that it declares would be reported wherever it is used.
    return link(entries if complete else (), name, builtins, forward_only, findings)


def _entries(
    root: reader.Node, family: Family, is_backward: bool, findings: Findings
) -> Iterator[Entry]:
    if isinstance(root, reader.Sequence):
        for node in root.items:
            if entry := read_entry(node, family, is_backward, findings):
                yield entry
    elif not reader.is_null(root):
        key = "backward_op" if is_backward else "op"
        findings.error(reader.start_of(root), f"expected a list of entries, each '- {key} : NAME'")
