"""Finds the changes that traced code makes to Python objects, by comparing before with after.

Comparing catches every way of changing an object, in Python or in C, with or without source.
"""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType

from oarlock.jit._errors import current_location, refusal
from oarlock.jit._ir import Location
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Binding, Contents, contents_of, same_contents
from oarlock.jit._tracing.values.symbolic import Choice

_TRANSPARENT_MODULES = frozenset({"builtins", "itertools", "functools", "contextlib"})


class Snapshot:
    """The contents of some mutable objects at one moment."""

    def __init__(self) -> None:
        self.holders: dict[int, tuple[object, Contents]] = {}
        self.seen: dict[int, object] = {}  # Every object met, mutable or not.
        self.lent: set[int] = set()  # The iterators among them that may be advanced after all.

    def changes(self) -> dict[int, Contents]:
        found = {}
        for key, (holder, before) in self.holders.items():
            now = contents_of(holder)
            if now is not None and not same_contents(before, now):
                found[key] = now
        return found

    def roll_back(self) -> dict[int, Contents]:
        """Put back what changed, and return what it had become."""
        changes = self.changes()
        for key in changes:
            objects.write(*self.holders[key])
        return changes


class Heap:
    def __init__(self, may_copy: bool) -> None:
        self.may_copy = may_copy  # Whether to assume that a copy can stand for a list or dict.
        self.copy_was_noticed = False  # If so the trace is void, and must be made without copies.
        self._copied = Snapshot()
        self._originals: set[int] = set()
        # The objects that are older than the trace, with their contents when first reached.
        self.outside = Snapshot()
        self.open: list[Snapshot] = []  # One for each branch or loop being traced.
        self._bindings: dict[tuple[int, str], Binding] = {}
        self._spoiled: dict[int, object] = {}
        self._frozen: list[tuple[object, Contents, Location | None]] = []

    def note_outside(self, value: object) -> None:
        self.outside.seen[id(value)] = value

    def is_outside(self, value: object) -> bool:
        return id(value) in self.outside.seen

    def watch(self, holder: object) -> Contents:
        """Follow an outside object, from before any change to it. Returns its first contents."""
        if id(holder) not in self.outside.holders:
            contents = contents_of(holder)
            assert contents is not None
            self.note_outside(holder)
            for snapshot in (self.outside, *self.open):
                snapshot.holders[id(holder)] = holder, contents
        return self.outside.holders[id(holder)][1]

    def first_contents(self, holder: object) -> Contents | None:
        entry = self.outside.holders.get(id(holder))
        return None if entry is None else entry[1]

    def binding(self, owner: dict[str, object] | type, name: str) -> Binding:
        return self._bindings.setdefault((id(owner), name), Binding(owner, name))

    def snapshot(self, roots: Iterable[object]) -> Snapshot:
        """Everything that code holding only `roots` could change."""
        snapshot = Snapshot()
        pending = list(roots)
        for key, (holder, first) in self.outside.holders.items():
            now = contents_of(holder)
            assert now is not None
            snapshot.holders[key] = holder, now
            if not same_contents(first, now):
                old = set(map(id, first.values()))
                pending += [value for value in now.values() if id(value) not in old]
        for value, contents in self.walk(pending):
            snapshot.seen[id(value)] = value
            if contents is not None and type(value) is not tuple:
                snapshot.holders[id(value)] = value, contents
        return snapshot

    def walk(self, roots: Iterable[object]) -> Iterator[tuple[object, Contents | None]]:
        """The objects made by the trace that can be reached from `roots`."""
        pending, met = list(roots), {}
        while pending:
            value = pending.pop()
            if id(value) in met or self.is_outside(value) or objects.is_constant(value):
                continue
            met[id(value)] = value
            contents = contents_of(value)
            yield value, contents
            pending += _referents(value) if contents is None else contents.values()

    def check_iterator(self, value: object) -> None:
        """An iterator cannot be rolled back, so only the path that made it may advance it."""
        if not hasattr(type(value), "__next__") or objects.layout_of(type(value)) is not None:
            return
        if self.is_outside(value):
            raise refusal(
                "this iterator was made outside the converted function, and a program cannot "
                "advance it. Take its items outside and pass them in"
            )
        if not self._may_advance(value):
            raise refusal(
                "whether this iterator advances depends on a tensor. Make a list of it first"
            )

    def _may_advance(self, iterator: object) -> bool:
        if id(iterator) in self._spoiled:
            return False
        return (
            not self.open
            or id(iterator) not in self.open[-1].seen
            or id(iterator) in self.open[-1].lent
        )

    def free_iterators(self, values: Iterable[object]) -> list[object]:
        """Those of `values` that are iterators which the present path may advance."""
        return [v for v in values if hasattr(type(v), "__next__") and self._may_advance(v)]

    @contextlib.contextmanager
    def lending(self, iterator: object) -> Iterator[None]:
        """Let the branch being traced, and no other code after it, advance `iterator`."""
        snapshot = self.open[-1]
        snapshot.lent = {id(value) for value, _ in self.walk([iterator])}
        try:
            yield
        finally:
            snapshot.lent = set()
            self.spoil(iterator)

    def spoil(self, iterator: object) -> None:
        """Note that how far `iterator`, and those it draws from, have got depends on a tensor."""
        self._spoiled |= {id(value): value for value, _ in self.walk([iterator])}

    def freeze(self, holder: object) -> None:
        """Note that `holder` stands for, or was copied to, an object that would miss a change."""
        contents = contents_of(holder)
        if contents is not None:
            self._frozen.append((holder, contents, current_location()))

    def note_copy(self, original: object, copy: object) -> None:
        self._originals.add(id(original))
        for holder in (original, copy):
            contents = contents_of(holder)
            assert contents is not None
            self._copied.holders.setdefault(id(holder), (holder, contents))

    def note_identity_matters(self, value: object, *, of_copies: bool) -> None:
        self.copy_was_noticed |= id(value) in (
            self._copied.holders if of_copies else self._originals
        )

    def check_frozen(self) -> None:
        self.copy_was_noticed |= bool(self._copied.changes())
        for holder, contents, location in self._frozen:
            now = contents_of(holder)
            if now is not None and not same_contents(contents, now):
                raise refusal(
                    f"a {type(holder).__name__} is shared here in a way that depends on a tensor, "
                    "and is changed later. Change a copy of it instead",
                    location,
                )


def _referents(value: object) -> list[object]:
    if type(value) is Choice:
        return list(value.alternatives)
    if type(value) is FunctionType:
        return [*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__]
    cls = type(value)
    if issubclass(cls, BaseException | CodeType | FrameType):
        return []
    is_wrapper = cls.__module__ in _TRANSPARENT_MODULES or hasattr(cls, "_holds_traced_values")
    return gc.get_referents(value) if is_wrapper else []
