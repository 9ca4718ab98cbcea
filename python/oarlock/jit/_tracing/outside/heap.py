"""The Python objects that a trace handles: which are older than it, and what a path may change."""

from __future__ import annotations

import collections
import contextlib
import gc
import weakref
from collections.abc import Container, Iterable, Iterator
from types import CellType, CodeType, FrameType, FunctionType, GeneratorType
from typing import NamedTuple

from oarlock.jit._errors import current_location, refusal
from oarlock.jit._ir import Location
from oarlock.jit._tracing.outside.journal import Clock, Held, Journal, Snapshot
from oarlock.jit._tracing.outside.orders import Orders
from oarlock.jit._tracing.outside.unseen import ErrorLinks, Remembered, Unseen
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Binding, Contents, contents_of
from oarlock.jit._tracing.values.symbolic import Choice, Number, Run

_TRANSPARENT_MODULES = frozenset({"builtins", "itertools", "functools", "contextlib"})


class Shortcuts(NamedTuple):
    """What a trace takes for granted. If one proves wrong, it is made again without that one."""

    copies: bool = True  # A copy can stand for a list or a dict.
    announcements: bool = True  # No Python object changes unannounced.
    joins: bool = True  # It makes no difference which of the containers that paths make are one.
    strings: bool = True  # Python does not look into a string that tensors put together.
    caches: bool = True  # Code that is not rewritten adds no tensor to a cache.
    finalizers: bool = True  # The call makes no object whose `__del__` needs following.
    moments: bool = True  # It makes no difference when such a `__del__` runs.
    keys: bool = True  # No operator method or generator compares tensors as keys, unseen.
    updates: bool = True  # Paths can join what `+=` with a Choice does to a container in place.
    orders: bool = True  # An object's attributes are in the same order after every run.
    # Equal numbers or strings can stand for one another, but for those with these `likeness_of`.
    except_by_identity: frozenset[object] = frozenset()


def likeness_of(value: object) -> object:
    return value.kind if type(value) is Number else objects.spelling(value)


class _Frozen(NamedTuple):
    held: Held
    location: Location | None


class _Sharer(NamedTuple):
    value: object
    sources: set[int]


class Heap:
    def __init__(self, clock: Clock, shortcuts: Shortcuts) -> None:
        self.may_copy = shortcuts.copies
        self.copy_was_noticed = False  # If so the trace is void, and must be made without copies.
        self.sharing_was_noticed = False  # The same, keeping track of which are one object.
        self.journal = Journal(clock, self.walk, compares_all=not shortcuts.announcements)
        self.orders = Orders(are_followed=not shortcuts.orders)
        self.by_identity = shortcuts.except_by_identity
        self.identities_asked: set[object] = set()  # In the same form.
        self.outside, self.open = self.journal.outside, self.journal.open
        self.will_change = self.journal.will_change
        self._clock = clock
        self._copied = Snapshot()
        self._originals: set[int] = set()
        self._bindings: dict[tuple[int, str], Binding] = {}
        self._spoiled: dict[int, object] = {}
        self._claimed_at: dict[int, Location | None] = {}
        self._used: dict[int, object] = {}  # Iterators. To hold a generator would delay its end.
        self._used_generators = weakref.WeakSet[object]()
        self._frozen: list[_Frozen] = []
        self._identified: dict[int, object] = {}
        self._sharers: dict[int, _Sharer] = {}

    def note_outside(self, value: object) -> None:
        self.outside.seen[id(value)] = value

    def is_outside(self, value: object) -> bool:
        return id(value) in self.outside.seen

    def watch(self, holder: object) -> Contents:
        """Follow an outside object, from before any change to it. Returns its first contents."""
        if id(holder) not in self.outside.holders:
            self.note_outside(holder)
            self.outside.holders[id(holder)] = held = Held.now(holder)
            self.journal.follow(*held)
        return self.outside.holders[id(holder)].contents

    def first_contents(self, holder: object) -> Contents | None:
        held = self.outside.holders.get(id(holder))
        return None if held is None else held.contents

    def binding(self, owner: dict[str, object] | type, name: str) -> Binding:
        key = id(owner), name
        return self._bindings.get(key) or self._bindings.setdefault(key, Binding(owner, name))

    def variables(self) -> dict[int, object]:
        """The outside ones that the trace has met, by id."""
        cells = (value for value in self.outside.seen.values() if type(value) is CellType)
        return {id(each): each for each in (*self._bindings.values(), *cells)}

    def snapshot(self, roots: Iterable[object]) -> Snapshot:
        """What code that holds `roots` could change. While it is open, the journal adds to it."""
        self.journal.settle()
        snapshot = Snapshot(self._clock.tick())
        for value, contents in self.walk([*roots, self.orders.log]):
            snapshot.seen[id(value)] = value
            if contents is not None and type(value) is not tuple:
                snapshot.holders[id(value)] = Held(value, contents)
        return snapshot

    @contextlib.contextmanager
    def trying(self, roots: Iterable[object]) -> Iterator[None]:
        """Afterwards, undo what code that holds `roots` has changed."""
        self.open.append(before := self.snapshot(roots))
        try:
            yield
        finally:
            self.journal.roll_back(before)
            before.put_back_unseen()
            self.open.pop()

    def will_change_unseen(self, value: object, unseen: Unseen) -> None:
        for snapshot in self.open:
            if self.is_older(value, snapshot):
                snapshot.unseen.setdefault(id(value), Remembered(unseen, unseen.read()))

    def will_change_error(self, error: BaseException) -> None:
        self.will_change_unseen(error, ErrorLinks(error))

    def has_a_new_cause(self, error: BaseException) -> bool:
        """Whether a path that is being traced has given it one."""
        first = next((s.unseen[id(error)] for s in self.open if id(error) in s.unseen), None)
        return first is not None and first.state[0] is not error.__cause__

    def keeps_identity(self, value: object) -> bool:
        """Whether it is a number or a string for which an equal one cannot stand."""
        is_plain = type(value) is Number or type(value) in objects.PRIMITIVES
        return bool(self.by_identity) and is_plain and likeness_of(value) in self.by_identity

    def is_older(self, value: object, snapshot: Snapshot) -> bool:
        """Whether an object that is no tensor or stand-in was there when `snapshot` was taken."""
        return (
            id(value) in snapshot.seen
            or self.is_outside(value)
            or self.journal.was_stored_before(value, snapshot)
        )

    def predates_the_path(self, value: object) -> bool:
        """Whether it is from outside, or older than the branch or the loop that is being traced."""
        return self.is_older(value, self.open[-1]) if self.open else self.is_outside(value)

    def walk(
        self, roots: Iterable[object], known: Container[int] = ()
    ) -> Iterator[tuple[object, Contents | None]]:
        """The objects made by the trace that can be reached from `roots`, but for the `known`."""
        pending, met, outside = list(roots), {}, self.outside.seen
        while pending:
            value = pending.pop()
            key = id(value)
            if type(value) in objects.PRIMITIVES or key in met or key in outside or key in known:
                continue
            met[key] = value
            if type(value) is Number or objects.is_tensor(value):
                yield value, None
            elif not objects.is_constant(value):
                contents = contents_of(value)
                yield value, contents
                pending += referents(value) if contents is None else contents.values()
                if issubclass(type(value), collections.defaultdict):
                    pending.append(value.default_factory)  # type: ignore[attr-defined]

    def check_iterator(self, value: object) -> None:
        """An iterator cannot be rolled back, so only one path may ever advance it."""
        if not hasattr(type(value), "__next__") or objects.layout_of(type(value)) is not None:
            return
        if self.is_outside(value):
            raise refusal(
                "this iterator was made outside the converted function, and a program cannot "
                "advance it. Take its items outside and pass them in"
            )
        sources = _drawn_from(value)
        if not self._may_advance(value) and self._may_claim(sources):
            self.open[-1].lent |= sources.keys()
            self._spoiled |= sources
            self._claimed_at |= dict.fromkeys(sources, current_location())
        lent = self.open[-1].lent if self.open else ()
        if not self._may_advance(value) or any(
            key in self._spoiled and key not in lent for key in sources
        ):
            raise refusal(
                "whether this iterator advances depends on a tensor. Make a list of it first",
                self._claimed_at.get(id(value)),
            )
        generators = [each for each in sources.values() if type(each) is GeneratorType]
        self._used_generators.update(generators)
        self._used |= {} if generators else sources

    def _may_advance(self, iterator: object) -> bool:
        if self.open and id(iterator) in self.open[-1].lent:
            return True
        is_older = bool(self.open) and self.is_older(iterator, self.open[-1])
        return not is_older and id(iterator) not in self._spoiled

    def _may_claim(self, iterators: dict[int, object]) -> bool:
        """Whether this path is the first to use them, so that nothing is in the midst of one."""
        return not any(
            key in self._spoiled
            or key in self._used
            or (type(each) is GeneratorType and each in self._used_generators)
            or any(self.is_older(each, outer) and not outer.is_branch for outer in self.open)
            for key, each in iterators.items()
        )

    def free_iterators(self, values: Iterable[object]) -> list[object]:
        """Those of `values` that are iterators which the present path may advance."""
        return [v for v in values if hasattr(type(v), "__next__") and self._may_advance(v)]

    @contextlib.contextmanager
    def lending(self, iterator: object) -> Iterator[None]:
        """Let the branch being traced, and no other code after it, advance `iterator`."""
        snapshot = self.open[-1]
        lent = {id(value): value for value, _ in self.walk([iterator])}
        snapshot.lent = set(lent)
        try:
            yield
        finally:
            snapshot.lent = set()
            self._spoiled |= lent  # An iterator that has ended has let go of those it drew from.
            self.spoil(iterator)

    def spoil(self, iterator: object) -> None:
        """Note that how far `iterator`, and those it draws from, have got depends on a tensor."""
        self._spoiled |= {id(value): value for value, _ in self.walk([iterator])}

    def freeze(self, holder: object) -> None:
        """Note that `holder` stands for, or was copied to, an object that would miss a change."""
        contents = contents_of(holder)
        if contents is not None:
            self._frozen.append(_Frozen(Held(holder, contents), current_location()))

    def note_sharers(self, source: int, sharers: Iterable[object]) -> None:
        """On some path these are one object, whose id is `source`."""
        for sharer in sharers:
            self.freeze(sharer)
            self.shared_sources(sharer).add(source)

    def shared_sources(self, value: object) -> set[int]:
        """Two values that have one of these in common may be one object in the eager call."""
        return self._sharers.setdefault(id(value), _Sharer(value, set())).sources

    def check_apart(self, value: object, others: set[int]) -> None:
        """Where aliases matter. `others` has the shared sources of other values, and gains its."""
        sources = self.shared_sources(value)
        if not sources.isdisjoint(others):
            self.sharing_was_noticed = True
            raise refusal(
                f"whether two values are the same {type(value).__name__} depends on a tensor. "
                "Give one of them a copy"
            )
        others |= sources

    def note_identified(self, value: object) -> None:
        """Code has taken something of its identity, such as its id, which a copy would lack."""
        if not (self.is_outside(value) or objects.is_constant(value)):
            self._identified[id(value)] = value
            self.sharing_was_noticed |= bool(self.shared_sources(value))

    def note_joined(self, source: object, joined: object) -> None:
        self.shared_sources(joined).update(self.shared_sources(source))
        self.sharing_was_noticed |= id(source) in self._identified

    def note_copy(self, original: object, copy: object) -> None:
        self._originals.add(id(original))
        for holder in (original, copy):
            self._copied.holders.setdefault(id(holder), Held.now(holder))

    def is_copied(self, value: object) -> bool:
        """Whether it is a copy, or has one."""
        return id(value) in self._copied.holders

    def note_identity_matters(self, value: object, *, of_copies: bool) -> None:
        self.copy_was_noticed |= id(value) in (
            self._copied.holders if of_copies else self._originals
        )

    def check_frozen(self) -> None:
        self.copy_was_noticed |= bool(self._copied.changes())
        for held, location in self._frozen:
            if held.changed_to() is not None:
                self.sharing_was_noticed |= bool(self.shared_sources(held.holder))
                raise refusal(
                    f"a {type(held.holder).__name__} is shared here in a way that depends on a "
                    "tensor, and is changed later. Change a copy of it instead",
                    location,
                )


def _drawn_from(iterator: object) -> dict[int, object]:
    """It, and the built-in iterators that it holds, as `zip` does."""
    pending, found = [iterator], dict[int, object]()
    while pending:
        value = pending.pop()
        if type(value) is tuple:
            pending += value
        elif hasattr(type(value), "__next__") and id(value) not in found:
            if objects.layout_of(type(value)) is None:
                found[id(value)] = value
                pending += gc.get_referents(value)
    return found


def referents(value: object) -> list[object]:
    """What an object that has no `Contents` may hold of the trace's."""
    if type(value) is Choice:
        return [each for each in value.alternatives if type(each) not in objects.PRIMITIVES]
    if type(value) is Run:
        return [value.picked]
    if type(value) is FunctionType:
        return [*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__]
    cls = type(value)
    if issubclass(cls, BaseException | CodeType | FrameType):
        return []
    is_wrapper = cls.__module__ in _TRANSPARENT_MODULES or hasattr(cls, "_holds_traced_values")
    return gc.get_referents(value) if is_wrapper else []
