"""The order of an object's attributes, where paths differ in it or one is deleted.

The trace logs each attribute that it adds, in a list that paths join as any other. A run ends by
moving those attributes to the end in turn.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable
from types import SimpleNamespace

from oarlock.jit._errors import refusal


class Orders:
    def __init__(self, *, are_followed: bool) -> None:
        self.are_followed = are_followed
        self.matter = False  # If so, and they are not followed, the trace is void.
        self.log: list[int] = []  # Positions in `added`.
        self.added: list[tuple[list[object], str]] = []  # An object with its copies, and a name.
        self._groups: dict[int, list[list[object]]] = collections.defaultdict(list)
        self._unknown: dict[int, object] = {}

    def note_added(self, owner: object, name: str, *, is_older: bool) -> None:
        if self.are_followed and (is_older or id(owner) in self._groups):
            self.log.append(len(self.added))
            self.added.append((group := [owner], name))
            self._groups[id(owner)].append(group)

    def note_unknown(self, holder: object) -> None:
        self.matter = True
        self._unknown[id(holder)] = holder

    def is_unknown(self, holder: object) -> bool:
        return id(holder) in self._unknown

    def check_known(self, holders: Iterable[object]) -> None:
        """For code that may look at the order."""
        if self._unknown and any(map(self.is_unknown, holders)):
            raise refusal(
                "the order of this object's attributes depends on a tensor. Give each a value, "
                "such as None, beforehand, and delete none"
            )

    def check_not_shown(self, text: str) -> None:
        """The `repr` of a namespace lists its attributes."""
        for holder in self._unknown.values():
            name = "namespace" if type(holder) is SimpleNamespace else type(holder).__name__
            if isinstance(holder, SimpleNamespace) and f"{name}(" in text:
                self.check_known([holder] if all(f"{key}=" in text for key in vars(holder)) else [])

    def note_copy(self, sources: Iterable[object], copy: object) -> None:
        for source in sources:
            if self.is_unknown(source):
                self.note_unknown(copy)
            for group in self._groups.get(id(source), ()):
                group.append(copy)
                self._groups[id(copy)].append(group)
