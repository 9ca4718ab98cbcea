"""Repeats, in a run, the trace's changes to the Python objects that are older than it."""

from __future__ import annotations

from typing import Any

from oarlock.jit._errors import refusal
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.outside.likeness import field_value, item_of
from oarlock.jit._tracing.outside.uses import Uses
from oarlock.jit._tracing.program.rebuild import Builder, Materials, Plan
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Binding, Contents
from oarlock.jit._tracing.values.symbolic import MISSING, describe


class Progress:
    """What the calls back into Python have left so far in one run, by the key of each Change."""

    __slots__ = ("overwritten", "positions", "uses")

    def __init__(self, uses: Uses) -> None:
        self.uses = uses
        self.positions: dict[int, list[int]] = {}  # Of the items already appended to a list.
        self.overwritten: set[tuple[int, str]] = set()  # The fields that a callback assigned last.


class Change:
    """How one object differs from what it was when the call began."""

    def __init__(self, plan: Plan, first: Held, after: Contents) -> None:
        holder, before = first
        if objects.is_array(holder):
            raise refusal(
                f"this function writes to {describe(holder)} from outside, which a program cannot "
                "do. Keep that state in a tensor",
                plan.location,
            )
        self.key = id(holder)
        self.target = plan.builder(holder)
        self.fields = {
            name: plan.builder(after.fields.get(name, MISSING))
            for name in objects.changed_fields(before, after)
        }
        self.items, self.extends = None, False
        self.updates: dict[Any, Builder] = {}  # For a container of which the rest is unread.
        if objects.same_items(before.items, after.items):
            return
        kept, is_list = len(before.items), type(holder) is list
        if self.key in plan.tracer.reads.unread:
            self.updates = {
                key: plan.builder(after.items[key])
                for key in (range(kept) if is_list else after.items)
                if not objects.same(item_of(before.items, key), after.items[key])
            }
            self.extends = is_list and len(after.items) > kept
        else:
            self.extends = is_list and objects.same_items(before.items, after.items[:kept])
        if self.extends or not self.updates:
            self.items = plan.items(after.items[kept:] if self.extends else after.items)

    def replaced(self, materials: Materials) -> list[object]:
        """What `apply` would drop."""
        holder = self.target(materials)
        if self.items is not None and not self.extends:
            return [objects.contents_of(holder)]
        items = (item_of(holder, key) for key in self.updates)
        return [*items, *(field_value(holder, name) for name in self.fields)]

    def apply(self, materials: Materials, progress: Progress | None = None) -> Any:
        """Returns the object."""
        holder = self.target(materials)
        for key, item in self.updates.items():
            holder[key] = item(materials)
        if self.items is not None:
            items = self.items(materials)
            if not self.extends:
                objects.set_items(holder, items)
            elif progress is None or self.key not in progress.positions:
                holder.extend(items)
            else:
                _place(holder, items, progress.positions[self.key])
        for name, field in self.fields.items():
            if progress is None or (self.key, name) not in progress.overwritten:
                objects.set_field(holder, name, field(materials))
        return holder


class Reordering:
    """Puts the attributes of the objects that outlast a run in order. It comes after the rest."""

    def __init__(self, plan: Plan) -> None:
        orders, steps = plan.tracer.heap.orders, plan.tracer.reads.steps
        keys = {id(held.holder): key for key, held in plan.made.items()}

        def finder(owner: object) -> Builder:
            key = keys.get(id(owner), -1)
            return plan.builder(owner) if id(owner) in steps else lambda made: made.built.get(key)

        self._added = [(list(map(finder, owners)), name) for owners, name in orders.added]
        owners = {id(owner): owner for group, _ in orders.added for owner in group}
        self._outside = [finder(owner) for key, owner in owners.items() if key in steps]
        self._log = plan.items(orders.log)

    def present(self, materials: Materials) -> list[tuple[object, list[str]]]:
        """The order of each outside object that it may change."""
        holders = [find(materials) for find in self._outside]
        return [(holder, list(objects.instance_dict(holder))) for holder in holders]

    def apply(self, materials: Materials, _: Progress | None = None) -> None:
        for position in self._log(materials):
            finders, name = self._added[position]
            for find in finders:
                objects.move_to_end(find(materials), name)


def _place(holder: list[Any], items: list[object], positions: list[int]) -> None:
    """Append the new items. The others may have changed since a callback saw them."""
    for position, item in zip(positions, items, strict=False):
        holder[position] = item
    for item in items[len(positions) :]:
        positions.append(len(holder))
        holder.append(item)


def lend(change: Change, materials: Materials, progress: Progress, tick: int) -> _Appended | _Lent:
    """Make a change for a callback to see. `take_back` then names any part that it cannot."""
    is_free = change.key in progress.positions or not progress.uses.items_are_used(change.key, tick)
    only_appends = change.extends and not (change.fields or change.updates) and is_free
    return (_Appended if only_appends else _Lent)(change, materials, progress)


class _Appended:
    """Items at the end of a list that the trace reads no more. They stay, as do the callback's."""

    def __init__(self, change: Change, materials: Materials, progress: Progress) -> None:
        self._positions = progress.positions.setdefault(change.key, [])
        self._list = change.apply(materials, progress)
        self._items = list(map(self._list.__getitem__, self._positions))

    def take_back(self, tick: int) -> str | None:
        for position, item in zip(self._positions, self._items, strict=True):
            if position >= len(self._list) or self._list[position] is not item:
                return "the items of a list"
        return None


class _Lent:
    """A change that is in place for the time of a callback."""

    def __init__(self, change: Change, materials: Materials, progress: Progress) -> None:
        self._change, self._progress = change, progress
        self._holder = change.target(materials)
        self._before = self._contents()
        change.apply(materials, progress)
        self._given = self._contents()

    def _contents(self) -> Contents:
        contents = objects.contents_of(self._holder)
        assert contents is not None
        return contents

    def take_back(self, tick: int) -> str | None:
        holder, change, now = self._holder, self._change, self._contents()
        if change.items is not None or change.updates:
            if not objects.same_items(self._given.items, now.items):
                return f"the items of {describe(holder)}"
            objects.set_items(holder, self._before.items)
        for name in change.fields:
            if objects.same(self._given.fields.get(name, MISSING), now.fields.get(name, MISSING)):
                objects.set_field(holder, name, self._before.fields.get(name, MISSING))
            elif self._progress.uses.field_is_used(change.key, name, tick):
                return holder.name if type(holder) is Binding else name or "a nonlocal variable"
            else:
                self._progress.overwritten.add((change.key, name))
        return None


def plan_changes(plan: Plan, read_since: int | None = None) -> list[Change]:
    """The changes that the trace has made so far, or those that it may have read since a tick."""
    journal, uses = plan.tracer.heap.journal, plan.tracer.reads.uses
    journal.settle()
    changed = [(journal.outside.holders[key], after) for key, after in journal.changed.items()]
    return [
        Change(plan, first, after)
        for first, after in changed
        if read_since is None or uses.may_have_read(first.holder, read_since)
    ]
