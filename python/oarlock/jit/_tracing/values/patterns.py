"""What the items of a list have in common, when only the program knows how many there are."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple


class TensorPattern(NamedTuple):
    shape: tuple[int | None, ...]
    dtype: Any
    place: Any


class GroupPattern(NamedTuple):
    """A tuple, list or dict, which the program holds as a list."""

    cls: type
    keys: tuple[object, ...] | None
    parts: tuple[Pattern, ...]

    def assemble(self, parts: Iterable[object]) -> object:
        if self.keys is not None:
            return dict(zip(self.keys, parts, strict=True))
        return list(parts) if self.cls is list else tuple.__new__(self.cls, parts)


Pattern = TensorPattern | GroupPattern | type  # A type is bool, int, float, str or NoneType.
