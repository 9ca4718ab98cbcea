"""The names by which traced code comes to outside values: arguments, variables and attributes."""

from __future__ import annotations

import collections
import enum
import functools
import operator
from collections.abc import Callable, Iterable
from types import CellType, FunctionType

from oarlock.jit._rewrite.function import partly_used_by, usage_of
from oarlock.jit._tracing.outside.checks import Load, Test
from oarlock.jit._tracing.outside.heap import Heap
from oarlock.jit._tracing.outside.journal import Clock
from oarlock.jit._tracing.outside.likeness import Likeness, field_value
from oarlock.jit._tracing.outside.variables import Variables
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import VALUE, Binding
from oarlock.jit._tracing.values.symbolic import MISSING

_getter = functools.lru_cache(maxsize=256)(operator.attrgetter)


def class_entry(cls: type, name: str) -> object:
    for base in cls.__mro__:
        if name in vars(base):
            return vars(base)[name]
    return MISSING


class Reads(Likeness):
    def __init__(self, heap: Heap, clock: Clock, on_instance: Callable[[object], None]) -> None:
        super().__init__(heap, clock, on_instance)
        self._earliest = clock.earliest
        self.variables = Variables(clock, self.uses)
        self.handler_ids: set[int] = set()  # Of the code entered that has a try or a with.
        self._entered: set[int] = set()
        self._assigned: dict[tuple[int, str], object] = {}
        self.stored_at: dict[tuple[int, str], list[int]] = collections.defaultdict(list)  # Ticks.
        self._assigned_names: set[str] = set()  # Of the globals and class attributes among them.

    def arguments(
        self, args: tuple[object, ...], kwargs: dict[str, object], names: list[str]
    ) -> None:
        checks = self.checks
        positional = checks.add(Load.ARGS, 0, None, Test.LENGTH, len(args))
        keywords = checks.add(Load.KWARGS, 0, None, Test.KEYS, tuple(kwargs))
        checks.names |= {positional: "args", keywords: "kwargs"}
        checks.add_modes()
        for index, value in enumerate(args):
            if index < len(names):
                checks.names[len(checks.steps)] = names[index]
            self.reach(value, Load.INDEX, positional, index, lazily=True)
        for name, value in kwargs.items():
            checks.names[len(checks.steps)] = name
            self.reach(value, Load.ITEM, keywords, name, lazily=True)

    def variable(self, namespace: dict[str, object], name: str, lazily: bool = False) -> object:
        """Read a global variable."""
        self.field(self._heap.binding(namespace, name), VALUE, lazily=lazily)
        return namespace.get(name, MISSING)

    def class_attribute(self, cls: type, name: str, lazily: bool = False) -> object:
        """Read what `cls` or its bases define under `name`, without applying a descriptor."""
        found = class_entry(cls, name)
        if not cls.__flags__ & objects.HEAP_TYPE:
            return found
        for base in cls.__mro__ if name in self._assigned_names else ():
            binding = self._heap.binding(base, name)
            if self._heap.first_contents(binding) is not None:
                self.field(binding, VALUE, lazily=lazily)
                return found
        self.reach(found, Load.CLASS_ENTRY, self._load(Load.CONSTANT, 0, cls), name, lazily)
        return found

    def opaque_attribute(self, owner: object, name: str, value: object) -> None:
        """Assume an attribute, or that it is MISSING, of an object that the heap does not watch."""
        is_member = isinstance(owner, enum.Enum)
        source = self._load(Load.CONSTANT, 0, owner) if is_member else self.steps.get(id(owner))
        if source is not None:
            step = self.reach(value, Load.CALL, source, _getter(name))
            self.checks.names[step] = f"{type(owner).__name__}.{name}"

    def tensor_attributes(self, tensor: object, names: Iterable[str]) -> list[object]:
        """Assume which attributes a tensor has of its own, and the values of those in `names`."""
        if id(tensor) not in self.steps:
            return []
        own = vars(tensor)
        step = self._load(Load.ATTRIBUTE, self.steps[id(tensor)], "__dict__")
        self.checks.expect(step, Test.KEYS, tuple(own))
        found = {name: own[name] for name in names if name in own}
        for name, value in found.items():
            self.reach(value, Load.ITEM, step, name)
        return list(found.values())

    def assigning(self, holder: object, name: str) -> None:
        """Call before a field of an outside object is assigned."""
        self._heap.watch(holder)
        self._heap.will_change(holder)
        self._use(holder, name)
        self._assigned[id(holder), name] = holder
        if type(holder) is Binding:
            self._assigned_names.add(holder.name)

    def may_assign(self, variable: object) -> bool:
        return (id(variable), VALUE) in self._assigned

    def storing(self, holder: object, name: str, value: object) -> None:
        """To assign what was there leaves no change to repeat, so it must always be there."""
        self.stored_at[id(holder), name].append(self._earliest())
        self._assume_if_unchanged(holder, name, value)

    def _assume_if_unchanged(self, holder: object, name: str, value: object) -> None:
        first = self._heap.first_contents(holder)
        if first is not None and objects.same(first.fields.get(name, MISSING), value):
            self._assume_field(holder, name, always=True, lazily=True)

    def storing_item(self, container: object, key: object, item: object) -> None:
        """The same, for an unread list or dict. Another path may leave its item as it is."""
        if self._heap.open or objects.same(self.first_item(container, key), item):
            self.part(container, key, always=True)

    def enter(self, function: FunctionType, *, is_rewritten: bool = False) -> None:
        """Assume what a call of `function` reads by name: its code, defaults, globals and cells."""
        self.variables.note_entry(function, is_rewritten=is_rewritten)
        if id(function) in self._entered:
            return
        usage, step = usage_of(function), self.steps.get(id(function))
        partly_used = partly_used_by(function)
        self.handler_ids |= usage.handler_ids
        for name in usage.globals.stored:
            self.assigning(self._heap.binding(function.__globals__, name), VALUE)
        for name in usage.globals.loaded:
            self.variable(function.__globals__, name, name in partly_used)
        for name in (*usage.globals.stored, *usage.globals.loaded):
            self.variables.note_variable(
                function, name, self._heap.binding(function.__globals__, name)
            )
        if step is None:
            return
        self._entered.add(id(function))
        self.checks.add(Load.ATTRIBUTE, step, "__code__", Test.EQUAL, function.__code__)
        self.checks.add(Load.ATTRIBUTE, step, "__globals__", Test.EQUAL, function.__globals__)
        for part in ("__defaults__", "__kwdefaults__"):
            if getattr(function, part):
                self.reach(getattr(function, part), Load.ATTRIBUTE, step, part)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for index, (name, cell) in enumerate(cells):
            self._cell(cell, self._load(Load.ATTRIBUTE, step, "__closure__"), index, name)
            self.variables.note_variable(function, name, cell)
            if name in usage.cells.stored:
                self.assigning(cell, VALUE)
            if name in usage.cells.loaded:
                self.field(cell, VALUE, lazily=name in partly_used)

    def _cell(self, cell: CellType, closure: int, index: int, name: str) -> None:
        if id(cell) in self.steps:
            self.checks.add(Load.INDEX, closure, index, Test.ALIAS, self.steps[id(cell)])
        else:
            step = self._remember(cell, self.checks.add(Load.INDEX, closure, index, cls=CellType))
            self.checks.names[step] = name

    def settle_assignments(self) -> None:
        """For those that code which is not rewritten has made."""
        for (_, name), holder in self._assigned.items():
            self._assume_if_unchanged(holder, name, field_value(holder, name))
