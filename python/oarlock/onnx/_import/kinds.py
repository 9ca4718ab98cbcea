"""What is known at load of a value of the model, and the ways in which loading can fail."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from oarlock._dtype import DType


class UnsupportedError(Exception):
    """The model may be valid, but we cannot run it. The message names the thing, as a noun."""


class ShapeError(ValueError):
    """An op would fail if a run came to it."""


Shape: TypeAlias = tuple[int | None, ...]

HIGHEST_RANK = 8  # Of a tensor whose rank only a run knows.
ANY_SHAPES: tuple[Shape, ...] = tuple((None,) * rank for rank in range(HIGHEST_RANK + 1))


@dataclass(frozen=True)
class TensorKind:
    dtype: DType
    shape: Shape | None  # None if even the rank varies.
    alternatives: tuple[Shape, ...] = ()  # If so, its shape for each rank, unless it may have any.

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return self.alternatives if self.shape is None else (self.shape,)


@dataclass(frozen=True)
class SequenceKind:
    dtype: DType
    item: TensorKind | None  # None if it is certainly empty.


@dataclass(frozen=True)
class OptionalKind:
    element: TensorKind | SequenceKind


Kind: TypeAlias = TensorKind | SequenceKind | OptionalKind


def either_tensor(a: TensorKind, b: TensorKind) -> TensorKind:
    if a.dtype is not b.dtype:
        raise ValueError(f"a value is either {a.dtype.name} or {b.dtype.name}")
    by_rank: dict[int, Shape] = {}
    for shape in (*a.shapes, *b.shapes):
        pairs = zip(shape, by_rank.get(len(shape), shape), strict=True)
        by_rank[len(shape)] = tuple(size if size == other else None for size, other in pairs)
    if not (a.shapes and b.shapes) or (len(by_rank) > 1 and max(by_rank) > HIGHEST_RANK):
        return TensorKind(a.dtype, None)
    shapes = tuple(by_rank[rank] for rank in sorted(by_rank))
    return TensorKind(a.dtype, None, shapes) if shapes[1:] else TensorKind(a.dtype, shapes[0])


def either(a: Kind, b: Kind) -> Kind:
    """The narrowest kind that covers both."""
    if isinstance(a, OptionalKind) or isinstance(b, OptionalKind):
        element = either(element_of(a), element_of(b))
        return OptionalKind(element_of(element))
    if isinstance(a, TensorKind) and isinstance(b, TensorKind):
        return either_tensor(a, b)
    if isinstance(a, SequenceKind) and isinstance(b, SequenceKind) and a.dtype is b.dtype:
        both = a.item and b.item and either_tensor(a.item, b.item)
        return SequenceKind(a.dtype, both or a.item or b.item)
    raise ValueError(f"a value is either {described(a)} or {described(b)}")


def element_of(kind: Kind) -> TensorKind | SequenceKind:
    return kind.element if isinstance(kind, OptionalKind) else kind


def described(kind: Kind) -> str:
    if isinstance(kind, OptionalKind):
        return f"None or {described(kind.element)}"
    if isinstance(kind, SequenceKind):
        return f"a list of {described(kind.item) if kind.item else kind.dtype.name}"
    return kind.dtype.name + ("" if kind.shape is None else str(list(kind.shape)))
