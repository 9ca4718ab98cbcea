"""The order of an object's attributes, where paths differ in it or one is deleted.

The trace logs each attribute that it adds, in a list that paths join as any other. A run ends by
moving those attributes to the end in turn.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable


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

    def note_copy(self, sources: Iterable[object], copy: object) -> None:
        for source in sources:
            if self.is_unknown(source):
                self.note_unknown(copy)
            for group in self._groups.get(id(source), ()):
                group.append(copy)
                self._groups[id(copy)].append(group)
