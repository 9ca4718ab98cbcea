"""Which of the containers that a loop carries are one object, in each round.

A merge makes a new container for each place that holds one, though two places may hold the same.
Where that matters, each container that goes into the merge gets a number. The later place then
holds a Choice: the first of the earlier containers that has its number, or else its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.symbolic import Choice, Number, Symbol

NO_NUMBER = -1


class Identity(NamedTuple):
    """Which container a path has in some place."""

    number: int | Number
    candidates: frozenset[int]  # The numbers that it can be.


class FirstMatch(NamedTuple):
    """The selector of such a Choice, on one path."""

    own: Identity
    earlier: list[Identity]

    def position(self) -> object:
        position: Any = len(self.earlier)
        for index, other in reversed(list(enumerate(self.earlier))):
            if not other.candidates.isdisjoint(self.own.candidates):
                position += (index - position) * (other.number == self.own.number)
        return position


class Joined(NamedTuple):
    container: object
    position: int  # In the merge's signature.
    identities: list[Identity]  # On each path.


class Sharing:
    def __init__(self, absent: object) -> None:
        self._identities = {id(absent): Identity(NO_NUMBER, frozenset())}
        self._joined: list[Joined] = []

    def of(self, containers: Sequence[object]) -> list[Identity]:
        for container in containers:
            number = len(self._identities)
            self._identities.setdefault(id(container), Identity(number, frozenset([number])))
        return [self._identities[id(container)] for container in containers]

    def note_picked(self, copy: object, number: Symbol, among: list[Identity]) -> None:
        """`copy` stands for one of the alternatives of a Choice, on a single path."""
        candidates = frozenset[int]().union(*(identity.candidates for identity in among))
        self._identities[id(copy)] = Identity(Number(number, int), candidates)

    def add(self, joined: Joined) -> list[Joined]:
        """Returns the earlier ones that it may be."""
        earlier = [
            other
            for other in self._joined
            if any(
                ours.candidates & theirs.candidates
                for ours, theirs in zip(joined.identities, other.identities, strict=True)
            )
        ]
        self._joined.append(joined)
        return earlier


def flattened(choice: Choice) -> Choice:
    """The same, with no Choice among its alternatives."""
    if Choice not in map(type, choice.alternatives):
        return choice
    options: list[object] = []
    positions: list[object] = []
    for option in choice.alternatives:
        inner = flattened(option) if type(option) is Choice else None
        selector: Any = 0 if inner is None else Number(inner.selector, int)
        positions.append(selector + len(options))
        options += [option] if inner is None else inner.alternatives
    return Choice(current().emit("list.get", [positions, choice.selector])[0], tuple(options))
