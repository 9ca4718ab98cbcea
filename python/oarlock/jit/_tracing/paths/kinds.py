"""Values of one kind can be joined into one value, without a Choice."""

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tensors:
    rank: int
    dtype: object
    place: str


@dataclass(frozen=True, slots=True)
class Numbers:
    cls: type


@dataclass(frozen=True, slots=True)
class Containers:
    cls: type
    # The keys of a dict; whether each item of a sequence is a Run; or None for any length.
    items: tuple[object, ...] | None
    fields: tuple[str, ...]
    setting: Hashable  # A deque's maxlen, or a defaultdict's factory.


@dataclass(frozen=True, slots=True)
class Only:
    """A constant, or an object that nothing else can stand for."""

    key: Hashable


@dataclass(frozen=True, slots=True)
class Lost:
    """Objects that a loop makes and cannot carry to its next round."""

    cls: type


Kind = Tensors | Numbers | Containers | Only | Lost
