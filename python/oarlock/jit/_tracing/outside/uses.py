"""When the trace last used each outside value, which says what a callback is free to change."""

from __future__ import annotations

from collections.abc import Hashable
from types import CellType
from typing import NamedTuple

from oarlock.jit._rewrite.last_use import FOR_GOOD
from oarlock.jit._tracing.outside.checks import Checks, Load, Step, Test
from oarlock.jit._tracing.values.objects import Binding

ALL_FIELDS = object()

_SKIPPED = Step(Load.CONSTANT, 0, None)
FIRST_LOADS = (Load.ARGS, Load.KWARGS, Load.MODES, Load.CONSTANT)  # They have no source.


class Part(NamedTuple):
    holder: int  # Its id.
    name: Hashable  # That of a field, ALL_FIELDS, or what was picked from a container.


class Uses:
    """Python reads a container that code holds unseen, so such a one is in use for good."""

    def __init__(self, checks: Checks) -> None:
        self.checks = checks
        self.last_tick: dict[Part, int] = {}
        self.holder_tick: dict[int, int] = {}  # The last of any of its parts.
        self.parts: dict[int, Part] = {}  # What the steps load that are used at known ticks.
        self.held: set[int] = set()  # The steps of the containers that traced code may hold.
        self.at_the_start: set[int] = set()  # The steps that only say how a call may begin.
        self.read: dict[int, int] = {}  # When anything was last read of each container, by its id.

    def note(self, part: Part, tick: int) -> None:
        self.last_tick[part] = max(tick, self.last_tick.get(part, 0))
        self.holder_tick[part.holder] = max(tick, self.holder_tick.get(part.holder, 0))

    def may_have_read(self, holder: object, since: int) -> bool:
        is_variable = type(holder) in (CellType, Binding)
        return is_variable or id(holder) in self.read or self.holder_tick.get(id(holder), 0) > since

    def field_is_used(self, holder: int, name: Hashable, after: int) -> bool:
        parts = Part(holder, name), Part(holder, ALL_FIELDS)
        return any(self.last_tick.get(part, 0) > after for part in parts)

    def items_are_used(self, container: int, after: int) -> bool:
        return self.read.get(container, 0) > after

    def is_needed(self, step: int, after: int) -> bool:
        part = self.parts.get(step)
        if part is None or step in self.held or self.read.get(part.holder) == FOR_GOOD:
            return True
        return self.field_is_used(*part, after)

    def lasting_steps(self) -> list[Step]:
        steps = enumerate(self.checks.steps)
        return [_SKIPPED if number in self.at_the_start else step for number, step in steps]

    def steps_after(self, tick: int) -> list[Step]:
        """The checks, less those of what is not used after `tick`. Each keeps its number."""
        steps, sources = self.lasting_steps(), set()
        for number in reversed(range(len(steps))):
            step = steps[number]
            if step.load is Load.MODES or not (self.is_needed(number, tick) or number in sources):
                steps[number] = _SKIPPED
                continue
            if not self.is_needed(number, tick):
                steps[number] = step._replace(test=Test.ANY)
            elif step.test is Test.ALIAS:
                sources.add(step.expected)
            if step.load not in FIRST_LOADS:
                sources.add(step.source)
        return steps
