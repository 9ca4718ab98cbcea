"""Calls that a program makes back into Python, such as `backward`, which may run the user's hooks.

A run makes its changes to Python objects at its end. So for each such call it makes the changes so
far, calls, and takes them back. What the call wrote stays, unless the rest of the program counts
on the old value: then the run is refused.
"""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from oarlock import _C
from oarlock.jit._errors import ConversionError, current_location, quote
from oarlock.jit._ir import Location, Node
from oarlock.jit._tracing.outside.checks import pack
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.outside.uses import Uses
from oarlock.jit._tracing.program.changes import Change, Progress, plan_changes
from oarlock.jit._tracing.program.rebuild import Builder, Materials, Plan
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Binding, Contents, contents_of
from oarlock.jit._tracing.values.symbolic import MISSING, Choice, Number, Symbol, Text, describe

Args = tuple[Any, ...]
Kwargs = dict[str, Any]

# These touch only tensors, the generator or the optimizer, and run none of the user's code.
_INERT = frozenset(
    "getattr setattr seed set_value clear_grad clear_gradients retain_grads set_lr".split()
)

# The user's code that these run may keep an object, and count on its being the function's own.
_KEEP_OBJECTS = frozenset({"apply", "backward", "grad", "step"})


class Assumptions:
    """A trace's checks, to be made again after a callback."""

    def __init__(self, uses: Uses, wanted: tuple[int, ...]) -> None:
        self.uses = uses
        self._wanted = wanted
        self._all = pack(uses.checks.steps, wanted)
        self._after: dict[int, _Remaining] = {}

    def broken(self, call: Call, tick: int) -> str | None:
        """The name of something that has changed, and that the trace used after `tick`."""
        if tick not in self._after:
            found = _C.jit.run_checks(self._all, call.args, call.kwargs)
            if not isinstance(found, int) and all(map(operator.is_, found, call.found)):
                return None
            wanted = [step for step in self._wanted if self.uses.is_needed(step, tick)]
            self._after[tick] = _Remaining(pack(self.uses.steps_after(tick), wanted), wanted)
        remaining = self._after[tick]
        found = _C.jit.run_checks(remaining.checks, call.args, call.kwargs)
        if isinstance(found, int):
            return self.uses.checks.name(found)
        first = dict(zip(self._wanted, call.found, strict=True))
        for step, value in zip(remaining.wanted, found, strict=True):
            if value is not first[step]:
                return self.uses.checks.name(step)
        return None


class _Remaining(NamedTuple):
    checks: _C.jit.Packed
    wanted: list[int]


class Call:
    """One call of a converted function. A program with callbacks takes it as its last input."""

    __slots__ = ("args", "assumptions", "found", "kwargs", "outside", "progress", "retained")

    def __init__(
        self, assumptions: Assumptions, args: Args, kwargs: Kwargs, found: Args, outside: Args
    ) -> None:
        self.assumptions, self.args, self.kwargs = assumptions, args, kwargs
        self.found, self.outside = found, outside
        self.progress = Progress()
        self.retained: list[Held] = []  # What was built for a callback, which has kept it.


def call_later(
    tracer: Tracer,
    function: Callable[..., object],
    args: Args,
    kwargs: Kwargs,
    location: Location | None = None,
    outputs: int = 0,
    *,
    only_reads: bool = False,
) -> list[Symbol]:
    """Make the program call `function` at this point, with these arguments as they are now.

    `only_reads` is for a function that is known to change no Python object.
    """
    tracer.note_act()
    name = getattr(function, "__name__", "")
    is_inert = name in _INERT or (function is print and _is_plain([*args, *kwargs.values()]))
    if is_inert or tracer.embeds_state:
        return call_with_copies(tracer, function, args, kwargs, location, outputs)
    return call_with_changes(
        tracer, function, args, kwargs, location, outputs, only_reads=only_reads
    )


def call_with_copies(
    tracer: Tracer,
    function: Callable[..., object],
    args: Args,
    kwargs: Kwargs,
    location: Location | None,
    outputs: int = 0,
    *,
    has_made_changes: bool = False,
) -> list[Symbol]:
    """For a function that looks at nothing but its arguments."""
    plan = Plan(tracer, location, copies=True)
    build = plan.builder((args, kwargs))

    def call(*values: object) -> object:
        positional, keywords = build(Materials(values, ()))
        return function(*positional, **keywords)

    call.__name__ = _name_of(function)
    symbols = [tracer.symbol() for _ in range(outputs)]
    node = Node("python.call", [call, *plan.operands], list(symbols), location=location)
    tracer.add_node(node, has_made_changes=has_made_changes)
    return symbols


def call_with_changes(
    tracer: Tracer,
    function: Callable[..., object],
    args: Args,
    kwargs: Kwargs,
    location: Location | None,
    outputs: int = 0,
    *,
    only_reads: bool = False,
) -> list[Symbol]:
    """For a function that may look at any object."""
    location = location or current_location()
    plan = Plan(tracer, location)
    arguments, changes = plan.builder((args, kwargs)), plan_changes(plan)
    tick = None if only_reads else tracer.clock.earliest()
    callback = _Callback(function, arguments, changes, tick, location)
    if _name_of(function) in _KEEP_OBJECTS:
        tracer.handed_over.append(functools.partial(callback.note_later_uses, plan.made))
    symbols = [tracer.symbol() for _ in range(outputs)]
    inputs = [callback, tracer.call_parameter(), *plan.operands]
    node = Node("python.call", inputs, list(symbols), location=location)
    tracer.add_node(node, has_made_changes=True)
    return symbols


def _name_of(function: object) -> str:
    return getattr(function, "__name__", "call").lstrip("_")


def _is_plain(value: Any) -> bool:
    """Whether showing it runs none of the user's code."""
    cls = type(value)
    if cls in (list, tuple):
        return all(map(_is_plain, value))
    if cls is Text or cls is Choice:
        return _is_plain(value.parts if cls is Text else value.alternatives)
    return cls in objects.PRIMITIVES or cls is Number or objects.is_tensor(value)


class _Callback:
    def __init__(
        self,
        function: Callable[..., object],
        arguments: Builder,
        changes: list[Change],
        tick: int | None,
        location: Location | None,
    ) -> None:
        self.__name__ = _name_of(function)
        self._function, self._arguments, self._changes = function, arguments, changes
        self._tick, self._location = tick, location
        self._used_later: list[int] = []

    def note_later_uses(self, made: dict[int, Held], results: set[int]) -> None:
        """It gets copies of the `made` objects. `results` has the ids of those that last."""
        self._used_later = [
            key for key, held in made.items() if id(held.holder) in results or held.changed_to()
        ]

    def __call__(self, call: Call, *values: object) -> object:
        materials = Materials(values, call.outside)
        args, kwargs = self._arguments(materials)
        read = call.assumptions.uses.read
        loans = [
            (
                _Appended
                if change.extends and not change.fields and change.key not in read
                else _Lent
            )(change, materials, call)
            for change in self._changes
        ]
        built = materials.built
        made = {key: Held(x, now) for key, x in built.items() if (now := contents_of(x))}
        counts = {key: sys.getrefcount(built[key]) for key in made}
        result = self._function(*args, **kwargs)
        kept = [key for key, count in counts.items() if sys.getrefcount(built[key]) > count]
        tick = self._tick or 0
        for name in [name for loan in loans for name in loan.take_back(tick)]:
            raise self._refusal(f"changed {name}")
        for held in (*made.values(), *call.retained):
            if held.changed_to() is not None:
                raise self._refusal(f"changed {describe(held.holder)} that the call made")
        for key in kept:
            if key in self._used_later:
                raise self._refusal(f"kept {describe(built[key])} that the call made")
            call.retained.append(made[key])
        if self._tick is not None and (name := call.assumptions.broken(call, tick) or ""):
            raise self._refusal(f"changed {name}")
        return result

    def _refusal(self, deed: str) -> ConversionError:
        where = "" if self._location is None else f"\n{quote(self._location)}"
        return ConversionError(
            f"code that {self.__name__} runs {deed}, which the converted function also "
            "uses, and a program cannot follow that. Write into a tensor in place, or use it "
            f"outside the converted function{where}"
        )


class _Appended:
    """Items at the end of a list that the trace never read. They stay, as do the callback's."""

    def __init__(self, change: Change, materials: Materials, call: Call) -> None:
        self._positions = call.progress.positions.setdefault(change.key, [])
        change.apply(materials, call.progress)
        self._list = change.target(materials)
        self._items = [self._list[position] for position in self._positions]

    def take_back(self, tick: int) -> Iterator[str]:
        for position, item in zip(self._positions, self._items, strict=True):
            if position >= len(self._list) or self._list[position] is not item:
                yield "the items of a list"


class _Lent:
    """A change that is in place for the time of a callback."""

    def __init__(self, change: Change, materials: Materials, call: Call) -> None:
        self._change, self._call = change, call
        self._holder = change.target(materials)
        self._before = self._contents()
        change.apply(materials, call.progress)
        self._given = self._contents()

    def _contents(self) -> Contents:
        contents = contents_of(self._holder)
        assert contents is not None
        return contents

    def take_back(self, tick: int) -> Iterator[str]:
        """Yields the name of each part that cannot be taken back."""
        holder, change, now = self._holder, self._change, self._contents()
        if change.items is not None:
            if objects.same_items(self._given.items, now.items):
                objects.set_items(holder, self._before.items)
            else:
                yield f"the items of {describe(holder)}"
        for name in change.fields:
            if objects.same(self._given.fields.get(name, MISSING), now.fields.get(name, MISSING)):
                objects.set_field(holder, name, self._before.fields.get(name, MISSING))
            elif self._call.assumptions.uses.field_is_used(change.key, name, tick):
                yield holder.name if type(holder) is Binding else name or "a nonlocal variable"
            else:
                self._call.progress.overwritten.add((change.key, name))
