"""Sequences and optionals."""

from __future__ import annotations

import functools

from oarlock._dtype import DType
from oarlock.jit._ir import Value
from oarlock.onnx._import.blocks import Int, Number, compute, emit
from oarlock.onnx._import.control import Round, branch, loop
from oarlock.onnx._import.kinds import (
    Kind,
    OptionalKind,
    SequenceKind,
    ShapeError,
    TensorKind,
    either_tensor,
    element_of,
)
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, Datum, Items, Maybe, datum, op, scalar


def _item(items: Items) -> Array:
    """Any one of them, for its kind."""
    if items.kind.item is None:
        raise ShapeError("the sequence is empty")
    return Array(None, items.kind.item)


def _length(items: Items) -> Int:
    if items.kind.item is None:
        return 0
    return Number(emit("list.len", [items])[0], is_size=True)


@converts("SequenceEmpty")
def empty(*, dtype: DType | None = None) -> Items:
    return Items([], SequenceKind(dtype or DType.float32, None))


@converts("SequenceConstruct")
def construct(*tensors: Array) -> Items:
    item = functools.reduce(either_tensor, [tensor.kind for tensor in tensors])
    return Items(
        emit("list.make", [tensor.owned() for tensor in tensors])[0], SequenceKind(item.dtype, item)
    )


@converts("SequenceLength")
def length(items: Items) -> Array:
    return scalar(_length(items))


@converts("SequenceAt")
def item_at(items: Items, position: Array) -> Array:
    return Array(emit("list.get", [items, position.number()])[0], _item(items).kind)


@converts("SequenceInsert")
def insert(items: Items, tensor: Array, position: Array | None = None) -> Items:
    item = either_tensor(
        items.kind.item or TensorKind(items.kind.dtype, tensor.kind.shape), tensor.kind
    )
    kind, tensor = SequenceKind(item.dtype, item), tensor.owned()
    if position is None:
        return Items(emit("list.append", [items, tensor])[0], kind)
    place = position.number()
    (head,) = emit("list.slice", [items, None, place, None])
    (tail,) = emit("list.slice", [items, place, None, None])
    return Items(emit("list.concat", [emit("list.append", [head, tensor])[0], tail])[0], kind)


@converts("SequenceErase")
def erase(items: Items, position: Array | None = None) -> Items:
    rest, _ = emit("list.pop", [items, position.number() if position else -1], 2)
    return Items(rest, items.kind)


@converts("ConcatFromSequence")
def joined(items: Items, *, axis: int, new_axis: int) -> Array:
    item = _item(items)
    axis, shape = item.axis(axis, added=int(bool(new_axis))), item.shape
    shape = (*shape[:axis], None, *shape[axis if new_axis else axis + 1 :])
    return op("stack" if new_axis else "concat", items, axis, gives=TensorKind(item.dtype, shape))


@converts("SplitToSequence")
def split_to_sequence(x: Array, split: Array | None = None, *, axis: int, keepdims: int) -> Items:
    size = x.size(axis)
    if split is not None and split.rank:
        shape = tuple(None if each == x.axis(axis) else old for each, old in enumerate(x.shape))
        sizes = split if split.shape[0] is None else split.numbers()
        parts = op("split", x.owned(), sizes, axis, gives=TensorKind(x.dtype, shape))
        return Items(parts.operand, SequenceKind(x.dtype, parts.kind))
    step = split.number() if split else 1

    def one_more(index: Number, states: list[Datum]) -> Round:
        (items,) = states
        assert isinstance(items, Items)
        if split is not None:
            part = x.between(axis, index * step, (index + 1) * step)
        else:
            part = x.at(axis, index).unsqueeze(*[x.axis(axis)] if keepdims else [])
        return Round([insert(items, part)], [])

    (items,) = loop((size + step - 1) // step, True, [empty(dtype=x.dtype)], one_more).states
    assert isinstance(items, Items)
    return items


@converts("Optional")
def optional(element: Array | Items | None = None, *, type: Kind | None = None) -> Maybe:
    if element is not None:
        element = element.owned() if isinstance(element, Array) else element
        return Maybe(element.operand, OptionalKind(element.kind))
    if type is None:
        raise ValueError("it has neither an input nor a type")
    return Maybe(None, OptionalKind(element_of(type)))


def _is_present(value: Datum | None) -> Int:
    if not isinstance(value, Maybe) or not isinstance(value.operand, Value):
        return value is not None and value.operand is not None
    present: Int = compute("not", Number(emit("is", [value, None])[0], bool))
    return present


@converts("OptionalHasElement")
def has_element(value: Datum | None = None) -> Array:
    return scalar(_is_present(value), DType.bool)


@converts("OptionalGetElement")
def get_element(value: Datum) -> Datum:
    def fail() -> list[Datum]:
        raise ShapeError("the optional is empty")

    return branch(_is_present(value), lambda: [datum(value.operand, element_of(value.kind))], fail)[
        0
    ]
