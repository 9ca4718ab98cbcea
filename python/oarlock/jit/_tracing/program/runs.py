"""Lists whose length depends on a tensor.

Such a list is still a real list, so its aliases keep working. It holds a `Run` in place of the
items that only the program will know, and the program keeps those in a list of its own.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from oarlock.jit._errors import refusal
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.patterns import GroupPattern, Pattern, TensorPattern
from oarlock.jit._tracing.values.symbolic import (
    Choice,
    Number,
    Run,
    Symbol,
    Unusable,
    describe,
    has_runs,
    number_kind,
)


def widen(shapes: Iterable[Sequence[int | None]]) -> tuple[int | None, ...]:
    """The shape that all of these fit. They have one rank."""
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True))


def _pattern(item: Any) -> Pattern | None:
    cls: Any = type(item)
    if cls is Run:
        pattern: Pattern = item.pattern
        return pattern if item.picked is None else None
    if cls is Choice:
        return common_pattern(item.alternatives)
    if objects.is_tensor(item):
        is_dense = item._layout == "strided"
        return TensorPattern(item._static_shape, item.dtype, item.place) if is_dense else None
    if cls is Unusable:
        return None
    if cls is dict or cls is list or issubclass(cls, tuple):
        values = list(item.values() if cls is dict else item)
        parts = [None if type(part) is Run else _pattern(part) for part in values]
        if all(part is not None for part in parts):
            return GroupPattern(
                cls, tuple(item) if cls is dict else None, tuple(filter(None, parts))
            )
    return cls if cls in (str, type(None)) else number_kind(item)


def _unify(a: Pattern | None, b: Pattern | None) -> Pattern | None:
    if isinstance(a, TensorPattern) and isinstance(b, TensorPattern):
        if len(a.shape) == len(b.shape) and (a.dtype, a.place) == (b.dtype, b.place):
            return a._replace(shape=widen([a.shape, b.shape]))
    elif isinstance(a, GroupPattern) and isinstance(b, GroupPattern):
        if (a.cls, a.keys) == (b.cls, b.keys) and len(a.parts) == len(b.parts):
            parts = tuple(filter(None, map(_unify, a.parts, b.parts)))
            return a._replace(parts=parts) if len(parts) == len(a.parts) else None
    elif a is b:
        return a
    return None


def common_pattern(items: Sequence[object]) -> Pattern | None:
    """The pattern that all of `items` fit, if there is one. There is at least one item."""
    pattern = _pattern(items[0])
    for item in items[1:]:
        pattern = _unify(pattern, _pattern(item))
    return pattern


def required_pattern(items: Sequence[object]) -> Pattern:
    pattern = common_pattern(items)
    if pattern is None:
        kinds = dict.fromkeys(describe(item) for item in items if type(item) is not Run)
        raise refusal(
            "the length of a list depends on a tensor here, so its items must be alike: tensors of "
            "one rank and dtype, numbers of one type, strings, or tuples, lists or dicts of those. "
            f"It is given {' and '.join(kinds) or 'items that differ'}"
        )
    return pattern


def encode(items: Iterable[Any]) -> list[object]:
    """`items` in the form that the program holds them, ready to be an operand."""
    encoded: list[object] = []
    for item in items:
        cls: Any = type(item)
        if cls is Choice:
            (item,) = current().emit("list.get", [encode(item.alternatives), item.selector])
        if cls is dict or cls is list:
            current().reads.whole(item)
            current().heap.freeze(item)
        if cls is dict or issubclass(cls, list | tuple):
            item = encode(item.values() if cls is dict else item)
        encoded.append(item)
    return encoded


def decode(symbol: Symbol, pattern: Pattern) -> object:
    """The item that `symbol` holds, as traced code sees it."""
    tracer = current()
    if isinstance(pattern, TensorPattern):
        return tracer.placeholder(pattern.shape, pattern, symbol)
    if isinstance(pattern, GroupPattern):
        parts = tracer.emit("list.unpack", [symbol], len(pattern.parts))
        group = pattern.assemble(map(decode, parts, pattern.parts))
        tracer.heap.freeze(group)
        return group
    if pattern is str:
        raise refusal(
            "which string this is depends on a tensor. Return the list and read it outside"
        )
    return None if pattern is type(None) else Number(symbol, pattern)


def finished(value: Any, pattern: Pattern) -> object:
    """An item that the program returned, as the caller sees it."""
    if isinstance(pattern, GroupPattern):
        return pattern.assemble(map(finished, value, pattern.parts))
    return (
        pattern(value) if isinstance(pattern, type) and issubclass(pattern, np.generic) else value
    )


def length(sequence: Sequence[Any]) -> Any:
    runs = [item for item in sequence if type(item) is Run]
    return sum(map(_count, runs), len(sequence) - len(runs))


def _count(run: Run) -> Number:
    if run.picked is None:
        return current().emit_number("list.len", int, run.symbol)
    options: Any = run.picked.alternatives
    return current().emit_number("list.get", int, list(map(length, options)), run.symbol)


def _edited(kind: str, sequence: Sequence[object], pattern: Pattern, *inputs: object) -> Run:
    symbol = current().emit(kind, [encode(sequence), *inputs])[0]
    symbol.filler = []
    return Run(symbol, pattern)


def _fixed_position(sequence: Sequence[object], index: Any) -> bool:
    """Whether `index` reaches its item without crossing a run."""
    if type(index) is not int or not -len(sequence) <= index < len(sequence):
        return False
    return Run not in map(type, sequence[: index + 1] if index >= 0 else sequence[index:])


def get_item(sequence: Sequence[Any], index: Any) -> object:
    if _fixed_position(sequence, index):
        return sequence[index]
    if not sequence:  # Only a slice of it comes here.
        return sequence[:]
    pattern = required_pattern(sequence)
    if type(index) is slice:
        cls = type(sequence)
        if index.step is None and len(sequence) > 1 and has_runs(sequence):
            sequence, index = _between(sequence, pattern, index), slice(None)
        run = _edited("list.slice", sequence, pattern, index.start, index.stop, index.step)
        return (run,) if issubclass(cls, tuple) else [run]
    return decode(_item_at(sequence, index), pattern)


def _pieces_of(sequence: Sequence[object]) -> list[list[object]]:
    """The lists that the program holds for it. To join them for a read would copy them all."""
    pieces: list[list[object]] = []
    for is_run, group in itertools.groupby(encode(sequence), lambda item: type(item) is Run):
        items = list(group)
        pieces += [[run] for run in items] if is_run else [items]
    return pieces


def _between(sequence: Sequence[object], pattern: Pattern, index: slice) -> list[object]:
    """The runs that make up a slice without a step."""
    tracer, total = current(), length(sequence)
    given = (index.start, 0), (index.stop, total)
    bounds = [default if at is None else at + total * (at < 0) for at, default in given]
    parts: list[object] = []
    for piece in _pieces_of(sequence):
        start, stop = (tracer.emit_number("num.max", int, bound, 0) for bound in bounds)
        parts.append(Run(tracer.emit("list.slice", [piece, start, stop, None])[0], pattern))
        bounds = [bound - length(piece) for bound in bounds]
    return parts


def _item_at(sequence: Sequence[object], index: Any) -> Symbol:
    tracer, pieces = current(), _pieces_of(sequence)
    if len(pieces) == 1:
        return tracer.emit("list.get", [pieces[0], index])[0]
    *sizes, _ = lengths = list(map(length, pieces))
    total = sum(lengths)
    # An index before the start stays as it is, and so is before the start of the first piece too.
    position = index + total * ((index < 0) & (index >= -total))
    which, start, end = 0, 0, 0
    for size in sizes:
        end += size
        is_beyond = position >= end
        which, start = which + is_beyond, start + size * is_beyond
    (piece,) = tracer.emit("list.get", [pieces, which])
    return tracer.emit("list.get", [piece, position - start])[0]


def set_item(sequence: list[Any], index: Any, item: object) -> None:
    if _fixed_position(sequence, index):
        sequence[index] = item
    elif type(index) is slice:
        Run.refuse()
    else:
        pattern = required_pattern([*sequence, item])
        sequence[:] = [_edited("list.set", sequence, pattern, index, *encode([item]))]


def pop(sequence: list[Any], index: Any = -1) -> object:
    if _fixed_position(sequence, index):
        return sequence.pop(index)
    pattern = required_pattern(sequence)
    rest, item = current().emit("list.pop", [encode(sequence), index], 2)
    rest.filler = []
    sequence[:] = [Run(rest, pattern)]
    return decode(item, pattern)
