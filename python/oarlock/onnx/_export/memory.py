"""In-place writes, in a format whose values never change.

Each tensor of the program is a view of a buffer. A write gives the buffer a new term, and a view is
taken again when it is read after one. Where only a run knows whether two buffers are the same
memory, a write to one makes the other unreadable.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from oarlock.onnx._export.graph import Term, UnsupportedError
from oarlock.onnx._export.ops.indexing import positions_in, put

_WEIGHTS = -1  # The serial, and the source, of them all.
_STALE = (
    "it reads a tensor after a write to another, and only a run knows whether the two share "
    "memory. Assign a new tensor in place of that write, or clone the tensor first"
)


@dataclass(eq=False)
class Buffer:
    first: Term  # What it holds until it is written.
    serial: int
    sources: frozenset[int]  # The memory that it may be. Buffers with one in common may overlap.
    is_certain: bool  # That it is new memory.


class View(NamedTuple):
    parent: Held
    take: Callable[[Term], Term]  # It makes the view of any term with the parent's sizes.
    taken: Term
    taken_from: Term  # What the buffer held then.


@dataclass(eq=False)
class Held:
    """A tensor of the program. Two are the same object if the program's `is` would say so."""

    buffer: Buffer
    view: View | None = None
    is_contiguous: bool = True  # Known to be.


Changes = dict[Buffer, Term | None]  # None for a buffer that can no longer be read.


class Memory:
    def __init__(self, *, has_writes: bool) -> None:
        self.has_writes = has_writes
        self.changes: Changes = {}  # On the path that is being translated.
        self.next_serial = itertools.count().__next__
        self._holders: dict[int, list[Buffer]] = collections.defaultdict(list)

    def new(self, term: Term) -> Held:
        return Held(self._buffer(term, None))

    def weight(self, term: Term) -> Held:
        """It is older than any branch or loop, wherever it is first used."""
        sources = frozenset([_WEIGHTS] if self.has_writes else ())
        return Held(Buffer(term, _WEIGHTS, sources, is_certain=True))

    def widened_weight(self, term: Term) -> Held:
        """It is computed where it is used, but takes writes no more than a weight does."""
        return self.perhaps(term, [_WEIGHTS], is_contiguous=True)

    def perhaps(self, term: Term, sources: Iterable[int], *, is_contiguous: bool = False) -> Held:
        """A tensor that may be new memory, or any of `sources`."""
        return Held(self._buffer(term, sources), is_contiguous=is_contiguous)

    def _buffer(self, term: Term, others: Iterable[int] | None) -> Buffer:
        serial = self.next_serial()
        sources = frozenset([serial, *(others or ())] if self.has_writes else ())
        buffer = Buffer(term, serial, sources, is_certain=others is None)
        for source in sources:
            self._holders[source].append(buffer)
        return buffer

    def view(
        self, parent: Held, take: Callable[[Term], Term], taken: Term, *, is_contiguous: bool
    ) -> Held:
        view = View(parent, take, taken, self.contents(parent.buffer))
        return Held(parent.buffer, view, is_contiguous)

    def contents(self, buffer: Buffer) -> Term:
        term = self.changes.get(buffer, buffer.first)
        if term is None:
            raise UnsupportedError(_STALE)
        return term

    def read(self, held: Held) -> Term:
        whole = self.contents(held.buffer)
        if held.view is None:
            return whole
        return held.view.taken if whole is held.view.taken_from else _retaken(held, whole)

    def write(self, held: Held, term: Term) -> None:
        buffer = held.buffer
        if _WEIGHTS in buffer.sources:
            raise UnsupportedError(
                "it writes to a parameter or a buffer, and an ONNX model keeps nothing from one "
                "call to the next. Take that tensor as an input, and return it"
            )
        if held.view is not None:
            whole = self.contents(buffer)
            term = put(whole, _retaken(held, positions_in(whole)), term)
        for source in buffer.sources:
            self.changes.update(dict.fromkeys(self._holders[source]))
        self.changes[buffer] = term.sized(buffer.first.sizes)


def _retaken(held: Held, whole: Term) -> Term:
    takes = []
    while held.view is not None:
        takes.append(held.view.take)
        held = held.view.parent
    for take in reversed(takes):
        whole = take(whole)
    return whole


def sources_of(tensors: Iterable[Held]) -> set[int]:
    return {source for held in tensors for source in held.buffer.sources}
