"""Views, and ops that only rearrange elements."""

from __future__ import annotations

import itertools
from typing import Any

from oarlock._dtype import DType
from oarlock.onnx._export.graph import END, Number, Size, Term, choose
from oarlock.onnx._export.ops.mapping import Table, axes_of, moved, varying, widened

TAKE_SEQUENCES = frozenset({"concat", "stack"})


def _settled(out: Term, axis: int, size: Size) -> Size:
    known = out.known[axis]
    return size if known is None else known


@varying("shape")
def _reshape(out: Term, x: Term, shape: list[Size]) -> Term:
    sizes = [_settled(out, axis, size) for axis, size in enumerate(shape)]
    for axis, size in enumerate(sizes[: x.rank]):
        if size == 0 and out.known[axis] is None:
            sizes[axis] = choose(x.count() > 0, x.size(axis), 0)
    return x.reshape(sizes)


def _flatten(_: Term, x: Term, start: int, stop: int) -> Term:
    start, stop = (axis % max(x.rank, 1) for axis in (start, stop))
    merged = range(start, min(stop + 1, x.rank))
    return x.reshape(
        [*x.sizes_of(range(start)), x.count(merged), *x.sizes_of(range(stop + 1, x.rank))]
    )


def _squeeze(_: Term, x: Term, axes: list[int]) -> Term:
    dropped = [axis for axis in axes_of(x, axes) if x.known[axis] == 1]
    return x.op("Squeeze", dropped) if dropped else x


def _unsqueeze(_: Term, x: Term, axes: list[int]) -> Term:
    is_new = [False] * x.rank
    for axis in axes:
        is_new.insert(axis % (len(is_new) + 1), True)
    return x.unsqueeze(*itertools.compress(itertools.count(), is_new))


@varying("shape")
def _expand(_: Term, x: Term, shape: list[Any]) -> Term:
    x = widened(x) if x.dtype is DType.bfloat16 else x
    return x.expand([abs(size) for size in shape])  # To ONNX, it is 1 that keeps a size.


def _at_least(size: Size, least: int) -> Size:
    return choose(size > least, size, least)


@varying("offset")
def _diagonal(_: Term, x: Term, offset: Size, axis1: int, axis2: int) -> Term:
    planes = moved(x, [axis1 % x.rank, axis2 % x.rank], to_front=False)
    *others, rows, columns = planes.sizes_of(range(x.rank))
    top, left = _at_least(-offset, 0), _at_least(offset, 0)
    length = _at_least(choose(rows - top < columns - left, rows - top, columns - left), 0)
    places = x.graph.range(length) * (columns + 1) + (top * columns + left)
    return planes.reshape([*others, rows * columns]).gather(places, -1)


@varying("numbers")
def _subscript(_: Term, x: Term, key: str, numbers: list[Size]) -> Term:
    items, rest = key.split(",") if key else [], iter(numbers)
    skipped = x.rank - sum(item not in ("None", "...") for item in items)
    slices: list[tuple[Size, Size, int, Size]] = []  # In the order of Slice's inputs.
    indices: dict[int, Size] = {}
    added: list[int] = []
    axis = 0
    for item in items:
        if item == "None":
            added.append(axis - len(indices) + len(added))
            continue
        if item == "#":
            indices[axis] = next(rest)
        elif "#" in item:
            start, stop, step = (next(rest) if part else None for part in f"{item}:".split(":")[:3])
            slices.append((_or(start, 0), _or(stop, END), axis, _or(step, 1)))
        axis += skipped if item == "..." else 1
    x = x.op("Slice", *map(list, zip(*slices, strict=True))) if slices else x
    for axis, index in reversed(indices.items()):
        x = x.gather(index, axis)
    return x.unsqueeze(*added)


def _or(size: Size | None, default: int) -> Size:
    return default if size is None else size


def _pieces(x: Term, sizes: list[Size], axis: int) -> list[Term]:
    return x.graph.ops("Split", [x, sizes], [x.graph.model(x.dtype)] * len(sizes), axis=axis)


@varying("sections")
def _split(_: Term, x: Term, sections: list[Any], axis: int) -> list[Term]:
    rest = x.size(axis) - sum(sections) - 1  # If one of them is -1.
    return _pieces(x, [choose(size < 0, rest, size) for size in sections], axis)


def _joined(op: str) -> Any:
    def join(_: Term, x: Any, axis: int) -> Term:
        if isinstance(x, list):
            terms = x if op == "concat" else [each.unsqueeze(axis) for each in x]
            return terms[0].graph.concat(terms, axis)  # type: ignore[no-any-return]
        sizes = list(x.known)
        if op == "concat":
            del sizes[axis]
        sizes.insert(axis % (len(sizes) + 1), None)
        joined: Term = x.op("ConcatFromSequence", axis=axis, new_axis=int(op == "stack"))
        return joined.sized(sizes)

    return join


@varying("repeat_times")
def _tile(out: Term, x: Term, times: list[Size]) -> Term:
    x = widened(x).unsqueeze(*range(out.rank - x.rank))
    return x.op("Tile", [1] * (out.rank - len(times)) + times) if out.rank else x


def _flip(_: Term, x: Term, axis: list[int]) -> Term:
    count = len(axis) if x.rank else 0
    return x.op("Slice", [-1] * count, [-END] * count, axis, [-1] * count) if count else x


def _wrapped(x: Term, axis: int, start: Size, count: Size) -> Term:
    return x.gather((x.graph.range(count) + start) % _at_least(x.size(axis), 1), axis)


@varying("shifts")
def _roll(out: Term, x: Term, shifts: list[Size], axes: list[int]) -> Term:
    if not (axes and x.rank):
        return _roll(out, x.reshape([x.count()]), shifts, [0]).reshape(x.shape())
    for shift, axis in zip(shifts, axes, strict=True):
        x = _wrapped(x, axis, -shift, x.size(axis)).sized(x.sizes)
    return x


@varying("paddings", "value")
def _pad(_: Term, x: Term, paddings: list[Size], mode: str, value: Number) -> Term:
    before, after = paddings[::2], paddings[1::2]
    if mode == "circular":
        for axis, size in enumerate(x.sizes_of(range(x.rank))):
            if before[axis] != 0 or after[axis] != 0:
                x = _wrapped(x, axis, -before[axis], size + before[axis] + after[axis])
        return x
    filler = widened(x.graph.term(value, x.dtype)) if mode == "constant" else None
    mode = "edge" if mode == "replicate" else mode
    return widened(x).op("Pad", before + after, filler, mode=mode) if x.rank else x


def _triangle(op_type: str) -> Any:
    @varying("diagonal")
    def keep(_: Term, x: Term, diagonal: Size) -> Term:
        rows, columns = (x.graph.range(size) for size in x.sizes_of([-2, -1]))
        offsets = columns - rows.unsqueeze(1)
        return offsets.op(op_type, diagonal, dtype=DType.bool).where(widened(x), 0)

    return keep


TABLE: Table = {
    "reshape": _reshape,
    "flatten": _flatten,
    "squeeze": _squeeze,
    "unsqueeze": _unsqueeze,
    "transpose": lambda _, x, perm: x.transpose([axis % x.rank for axis in perm]),
    "expand": _expand,
    "diagonal": _diagonal,
    "subscript": _subscript,
    "split": _split,
    "chunk": lambda _, x, count, axis: _pieces(x, [x.size(axis) // count] * count, axis),
    "unbind": lambda _, x, axis: [x.gather(index, axis) for index in range(x.known[axis])],
    "concat": _joined("concat"),
    "stack": _joined("stack"),
    "tile": _tile,
    "flip": _flip,
    "roll": _roll,
    "pad": _pad,
    "tril": _triangle("LessOrEqual"),
    "triu": _triangle("GreaterOrEqual"),
}
