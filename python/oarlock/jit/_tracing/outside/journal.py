"""Finds the changes that traced code makes to Python objects, by comparing before with after.

Comparing catches every way of changing an object, in Python or in C, with or without source. To
compare every object at every branch would take quadratic time, so code announces what it may
change, and only that is compared. Everything is compared once at the end: a change that nobody
announced voids the trace, which is then made again with every comparison.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from types import CellType
from typing import NamedTuple

from oarlock.jit._tracing.outside.unseen import Remembered
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import VALUE, Binding, Contents, contents_of, same_contents
from oarlock.jit._tracing.values.symbolic import MISSING


class Clock:
    """Orders the events of a trace."""

    def __init__(self) -> None:
        self.tick: Callable[[], int] = itertools.count(1).__next__
        self.loop_start: int | None = None  # Of the outermost loop of the program being traced.

    def earliest(self) -> int:
        """A tick before all that a run can do after this point, which a loop leads back from."""
        return self.tick() if self.loop_start is None else self.loop_start


class Held(NamedTuple):
    """A mutable object, with its contents at some moment."""

    holder: object
    contents: Contents

    @staticmethod
    def now(holder: object) -> Held:
        contents = contents_of(holder)
        assert contents is not None
        return Held(holder, contents)

    def changed_to(self) -> Contents | None:
        if type(self.holder) is CellType:  # Most holders are, and few have changed.
            if objects.cell_value(self.holder) is self.contents.fields.get(VALUE, MISSING):
                return None
        now = contents_of(self.holder)
        return None if now is None or same_contents(self.contents, now) else now


class Snapshot:
    """The contents of some mutable objects at one moment."""

    def __init__(self, taken_at: int = 0) -> None:
        self.taken_at = taken_at
        self.holders: dict[int, Held] = {}
        self.seen: dict[int, object] = {}  # Every object met, mutable or not.
        self.lent: set[int] = set()  # The iterators among them that may be advanced after all.
        self.is_branch = False  # Whether its paths are traced once each, and at most one runs.
        self.unseen: dict[int, Remembered] = {}

    def changes(self) -> dict[int, Contents]:
        now = ((key, held.changed_to()) for key, held in self.holders.items())
        return {key: contents for key, contents in now if contents is not None}

    def restore(self) -> None:
        for key in self.changes():
            objects.write(*self.holders[key])
        self.put_back_unseen()

    def put_back_unseen(self) -> str | None:
        """Returns the problem with one that had changed."""
        problems = [each.unseen.problem for each in self.unseen.values() if each.put_back()]
        return problems[0] if problems else None


class _Stored(NamedTuple):
    value: object
    since: int


Walk = Callable[[Iterable[object], dict[int, _Stored]], Iterable[tuple[object, Contents | None]]]


class Journal:
    """Follows outside objects, and those of the trace's own that were stored in them."""

    def __init__(self, clock: Clock, walk: Walk, *, compares_all: bool) -> None:
        self.outside = Snapshot()  # With the contents that each had when it was first reached.
        self.open: list[Snapshot] = []  # One for each branch or loop being traced.
        self.changed: dict[int, Contents] = {}  # The outside objects that differ, once settled.
        self.ever_changed: dict[int, int] = {}  # With those changed back, and the first tick.
        self.changed_since: int | None = None  # No outside object had changed before this tick.
        self.missed_a_change = False
        self._clock, self._walk, self._compares_all = clock, walk, compares_all
        self._settled: dict[int, Held] = {}
        self._settled_at = 0
        self._announced: dict[int, int] = {}  # Each with the tick of its announcement.
        self._variables: dict[int, None] = {}  # Python assigns these without a word.
        self._standing: dict[int, None] = {}  # Code that may run at any time changes these.
        self.is_standing = False  # See for_good.
        self._stored: dict[int, _Stored] = {}

    def follow(self, holder: object, contents: Contents) -> None:
        self._settled[id(holder)] = Held(holder, contents)
        if type(holder) in (CellType, Binding):
            self._variables[id(holder)] = None

    def will_change(self, holder: object) -> None:
        key = id(holder)
        held = self._settled.get(key)
        if held is None or key in self._variables or key in self._standing:
            return
        if self.is_standing:
            self._standing[key] = None
        elif key not in self._announced:
            self.missed_a_change |= not self._compares_all and held.changed_to() is not None
            self._announced[key] = self._clock.tick()
        elif key not in self.ever_changed and held.changed_to() is not None:
            self._note_change(key, self._announced[key])  # The next change may undo this one.

    @contextlib.contextmanager
    def for_good(self) -> Iterator[None]:
        """What is announced in here may change at any time from now on."""
        outer, self.is_standing = self.is_standing, True
        try:
            yield
        finally:
            self.is_standing = outer

    def held_by_changed(self) -> list[object]:
        """What the outside objects that have changed now hold. It settles first."""
        self.settle()
        return [value for after in self.changed.values() for value in after.values()]

    def may_differ(self) -> list[object]:
        """The outside objects that may have changed. Unlike `settle`, it keeps nothing of them."""
        keys = {*self.changed, *self._announced, *self._variables, *self._standing}
        return [self._settled[key].holder for key in keys & self.outside.holders.keys()]

    def notice_variables(self) -> None:
        """Keep `changed_since` right for assignments, which are not announced."""
        if self.changed_since is None:
            for key in self._variables:
                if self._settled[key].changed_to() is not None:
                    self._note_change(key, self._clock.tick())

    def _note_change(self, key: int, tick: int) -> None:
        self.ever_changed.setdefault(key, tick)
        if key in self.outside.holders:
            self.changed_since = min(tick, self.changed_since or tick)

    def settle(self) -> None:
        """Find the changes since the last time, and give the open snapshots what they replaced."""
        announced, self._announced = self._announced, {}
        now = self._clock.tick()
        for key in list(
            self._settled if self._compares_all else announced | self._variables | self._standing
        ):
            held = self._settled[key]
            if (contents := held.changed_to()) is None:
                continue
            self._note_change(
                key, now if key in self._variables else announced.get(key, self._settled_at)
            )
            for snapshot in self.open:
                if key in self.outside.holders or self.was_stored_before(held.holder, snapshot):
                    snapshot.holders.setdefault(key, held)
            self._settled[key] = Held(held.holder, contents)
            if key in self.outside.holders:
                self.changed[key] = contents
                if same_contents(self.outside.holders[key].contents, contents):
                    del self.changed[key]
            old = set(map(id, held.contents.values()))
            self._store([value for value in contents.values() if id(value) not in old], now)
        self._settled_at = now

    def _store(self, values: list[object], tick: int) -> None:
        for value, contents in self._walk(values, self._stored):
            self._stored[id(value)] = _Stored(value, tick)
            if contents is not None and type(value) is not tuple:
                self.follow(value, contents)

    def was_stored_before(self, value: object, snapshot: Snapshot) -> bool:
        stored = self._stored.get(id(value))
        return stored is not None and stored.since < snapshot.taken_at

    def write(self, holder: object, contents: Contents) -> None:
        self.will_change(holder)  # This must not wipe out a change that nobody announced.
        objects.write(holder, contents)

    def start_over(self, first: Held, now: Contents) -> None:
        """Give an outside object these contents, and take it to have begun with the `first`."""
        self.settle()
        objects.write(first.holder, now)
        self.outside.holders[id(first.holder)] = first
        self.follow(first.holder, now)
        if id(first.holder) in self.changed:
            self.changed[id(first.holder)] = now

    def roll_back(self, snapshot: Snapshot) -> dict[int, Contents]:
        """Put back what changed since an open snapshot, and return what it had become."""
        self.settle()
        snapshot.lent.clear()
        changes = snapshot.changes()
        for key in changes:
            self.write(*snapshot.holders[key])
        return changes

    def close(self) -> None:
        """Look for changes that were not announced."""
        self.settle()
        self.missed_a_change |= any(held.changed_to() for held in self._settled.values())
