"""Repeats, in a run, the trace's changes to the Python objects that are older than it."""

from __future__ import annotations

from typing import Any

from oarlock.jit._errors import refusal
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.program.rebuild import Materials, Plan
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Contents
from oarlock.jit._tracing.values.symbolic import MISSING, describe


class Progress:
    """What the calls back into Python have left so far in one run, by the key of each Change."""

    __slots__ = ("overwritten", "positions")

    def __init__(self) -> None:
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
        if not objects.same_items(before.items, after.items):
            kept = len(before.items)
            self.extends = type(holder) is list and objects.same_items(
                before.items, after.items[:kept]
            )
            self.items = plan.items(after.items[kept:] if self.extends else after.items)

    def apply(self, materials: Materials, progress: Progress | None = None) -> None:
        holder = self.target(materials)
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


def _place(holder: list[Any], items: list[object], positions: list[int]) -> None:
    """Append the new items. The others may have changed since a callback saw them."""
    for position, item in zip(positions, items, strict=False):
        holder[position] = item
    for item in items[len(positions) :]:
        positions.append(len(holder))
        holder.append(item)


def plan_changes(plan: Plan) -> list[Change]:
    """The changes that the trace has made so far."""
    journal = plan.tracer.heap.journal
    journal.settle()
    return [
        Change(plan, journal.outside.holders[key], after)
        for key, after in list(journal.changed.items())
    ]
