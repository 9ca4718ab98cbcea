"""Calls that a program makes back into Python, such as `backward`, which may run the user's hooks.

A run makes its changes to Python objects at its end. So for each such call it makes the changes so
far, calls, and takes them back. What the call wrote stays, unless the rest of the program counts
on the old value: then the run is refused. Where the checks cannot tell, `retracing` decides.
"""

from __future__ import annotations

import functools
import operator
import sys
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from oarlock import _C
from oarlock._functions.auto_cast import Casting
from oarlock.jit._errors import ConversionError, current_location, quote
from oarlock.jit._ir import Location, Node
from oarlock.jit._tracing.outside.checks import pack
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.outside.uses import Uses
from oarlock.jit._tracing.program.changes import Change, Progress, Reordering, lend, plan_changes
from oarlock.jit._tracing.program.locks import Locks
from oarlock.jit._tracing.program.output import Refusing, call_with
from oarlock.jit._tracing.program.rebuild import Builder, Materials, Plan
from oarlock.jit._tracing.program.shortcuts import shortcut_for
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import contents_of, is_tensor
from oarlock.jit._tracing.values.symbolic import Choice, Field, Number, Symbol, Text, describe

Args = tuple[Any, ...]
Kwargs = dict[str, Any]

_form_of = operator.attrgetter("_static_shape", "dtype")

# These touch only tensors, the generator or the optimizer, and run none of the user's code.
_INERT = frozenset(
    "getattr setattr seed set_value clear_grad clear_gradients retain_grads set_lr".split()
)

# The user's code that these run may keep an object, and count on its being the function's own.
_KEEP_OBJECTS = frozenset({"apply", "backward", "grad", "step"})


class Judge(Protocol):
    """See `retracing`, which builds on this module."""

    @property
    def record(self) -> Callable[[Args, Kwargs], object]: ...
    def changes_nothing(self, call: Call, point: int | None) -> bool: ...


class Assumptions:
    """A trace's checks, to be made again after a callback."""

    def __init__(self, uses: Uses, wanted: tuple[int, ...], judge: Judge | None) -> None:
        self.uses, self.judge = uses, judge
        self._wanted = wanted
        self._all = pack(uses.lasting_steps(), wanted)
        self._after: dict[int, _Remaining] = {}

    def hold(self, call: Call) -> bool:
        found = _C.jit.run_checks(self._all, call.args, call.kwargs)
        return not isinstance(found, int) and all(map(operator.is_, found, call.found))

    def broken(self, call: Call, tick: int) -> str | None:
        """The name of something that has changed, and that the trace used after `tick`."""
        if tick not in self._after:
            if self.hold(call):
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


class _Changed(NamedTuple):
    name: str
    callback: _Callback


class Call:
    """One call of a converted function. A program with callbacks takes it as its last input."""

    __slots__ = (
        "args",
        "assumptions",
        "changed",
        "found",
        "has_called_back",
        "held_locks",
        "kwargs",
        "made",
        "outside",
        "progress",
        "record",
        "retained",
        "tensors",
    )

    def __init__(
        self, assumptions: Assumptions, args: Args, kwargs: Kwargs, found: Args, outside: Args
    ) -> None:
        self.assumptions, self.args, self.kwargs = assumptions, args, kwargs
        self.found, self.outside = found, outside
        self.has_called_back = False
        self.held_locks: Locks | None = None
        self.changed: _Changed | None = None  # The latest change that the judge has allowed.

    def locks(self) -> Locks:
        self.held_locks = self.held_locks or Locks()
        return self.held_locks

    def calls_back(self) -> None:
        """Sets up the rest, which a run that stays in C++ does without."""
        if self.has_called_back:
            return
        self.has_called_back = True
        self.progress = Progress(self.assumptions.uses)
        self.retained: list[Held] = []  # What was built for a callback, which has kept it.
        self.tensors = {each._identity: weakref.ref(each) for each in self.found if is_tensor(each)}
        self.made: list[weakref.ref[Any]] = []  # Those of them that the run made.
        if (judge := self.assumptions.judge) is not None:
            self.record = judge.record(self.args, self.kwargs)

    def judge_changes(self, point: int) -> None:
        """Once a hook has changed what the trace uses, even a change back may matter."""
        if self.changed is not None:
            judge = self.assumptions.judge
            if not (judge and judge.changes_nothing(self, point)):
                raise self.changed.callback.refusal(f"changed {self.changed.name}")

    def with_known_tensors(self, value: Any) -> Any:
        """A program makes a new object for a tensor whenever it hands it over. This undoes that."""
        if type(value) in (list, tuple):
            return list(map(self.with_known_tensors, value))
        if not is_tensor(value):
            return value
        known = self.tensors.get(value._identity)
        if known is None or (tensor := known()) is None:
            self.tensors[value._identity] = weakref.ref(tensor := value)
            self.made.append(weakref.ref(tensor))
        return tensor

    def forms_of_made(self) -> list[tuple[Any, object]]:
        """Each tensor that the run has made and that Python still holds, with its form."""
        alive = [tensor for known in self.made if (tensor := known()) is not None]
        self.made = list(map(weakref.ref, alive))
        return [(tensor, _form_of(tensor)) for tensor in alive]


def call_later(
    tracer: Tracer,
    function: Callable[..., object],
    args: Args,
    kwargs: Kwargs,
    location: Location | None = None,
    outputs: int = 0,
    *,
    only_reads: bool = False,
    traced_since: int | None = None,
) -> list[Symbol]:
    """Make the program call `function` at this point, with these arguments as they are now.

    `only_reads` is for a function that is known to change no Python object. If it has been traced
    on the side, `traced_since` is the tick before that, and it is shown only what it read then.
    """
    tracer.note_act()
    name = getattr(function, "__name__", "")
    tracer.called_back_at[name] = tracer.tick()
    is_plain_print = function is print and _is_plain([*args, *kwargs.values()])
    is_plain_print &= not tracer.keeps_a_lock  # The stream may need it.
    is_inert = name in _INERT or (is_plain_print and tracer.output.changes() is None)
    if is_inert or tracer.embeds_state:
        return call_with_copies(tracer, function, args, kwargs, location, outputs)
    return call_with_changes(
        tracer,
        function,
        args,
        kwargs,
        location,
        outputs,
        only_reads=only_reads,
        traced_since=traced_since,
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
    bind = _binder(plan, function, args, kwargs)

    def call(*values: object) -> object:
        return bind(Materials(values, ()))()

    call.__name__ = _name_of(function)
    symbols = [tracer.symbol() for _ in range(outputs)]
    callee = call if tracer.embeds_state else shortcut_for(tracer, function, args, kwargs, call)
    node = Node("python.call", [callee, *plan.operands], list(symbols), location=location)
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
    traced_since: int | None = None,
) -> list[Symbol]:
    """For a function that may look at any object."""
    location = location or current_location()
    plan = Plan(tracer, location)
    bind, changes = _binder(plan, function, args, kwargs), plan_changes(plan, traced_since)
    reordering = Reordering(plan) if tracer.heap.orders.log else None
    tick = None if only_reads else tracer.clock.earliest()
    if not only_reads:
        tracer.reads.variables.note_callback()
    callback = _Callback(_name_of(function), bind, changes, reordering, tick, location)
    if _name_of(function) in _KEEP_OBJECTS:
        tracer.handed_over.append(functools.partial(callback.note_later_uses, plan.made))
    symbols = [tracer.symbol() for _ in range(outputs)]
    callee = shortcut_for(tracer, function, args, kwargs, callback)
    inputs = [callee, tracer.call_parameter(), *plan.operands]
    node = Node("python.call", inputs, list(symbols), location=location)
    tracer.add_node(node, has_made_changes=len(changes) == len(tracer.heap.journal.changed))
    if not only_reads:
        callback.point = tracer.points.reach_callback()
    return symbols


def judge_each_round(tracer: Tracer) -> None:
    """A round begins with what hooks have changed in the one before."""
    for point, body in tracer.points.loops.items():

        def start_round(call: Call, point: int = point) -> None:
            call.judge_changes(point)

        body.nodes.insert(0, Node("python.call", [start_round, tracer.call_parameter()], []))


def _binder(plan: Plan, function: Callable[..., object], args: Args, kwargs: Kwargs) -> Builder:
    """A builder of `function` with its arguments bound."""
    if (rules := _C.precision.auto_cast_rules()) != current().modes.auto_cast:
        function = Casting(rules)(functools.partial(function))
    if (output := plan.tracer.output.changes()) is not None:
        output = output.for_a_run(functools.partial(_usable, plan))
        function, args = functools.partial(call_with, function), (*output, *args)
    positional = list(map(plan.builder, args))
    keywords = {name: plan.builder(value) for name, value in kwargs.items()}

    def bind(materials: Materials) -> object:
        named = keywords and {name: build(materials) for name, build in keywords.items()}
        return functools.partial(function, *[build(materials) for build in positional], **named)

    return bind


def _usable(plan: Plan, value: object) -> object:
    if objects.is_constant(value) or plan.tracer.heap.is_outside(value):
        return value
    location = plan.location or current_location()
    where = "" if location is None else f"\n{quote(location)}"
    refusing = Refusing(
        "a program cannot redirect output to an object, or format it with a function, that the "
        f"call makes. Make that outside{where}"
    )
    plan.tracer.reads.root(refusing)
    return refusing


def _name_of(function: object) -> str:
    return getattr(function, "__name__", "call").lstrip("_")


def _is_plain(value: Any) -> bool:
    """Whether showing it runs none of the user's code."""
    cls = type(value)
    if cls in (list, tuple, Field):
        return all(map(_is_plain, value))
    if cls is Text or cls is Choice:
        return _is_plain(value.parts if cls is Text else value.alternatives)
    return cls in objects.PRIMITIVES or cls is Number or is_tensor(value)


class _Callback:
    def __init__(
        self,
        name: str,
        bind: Builder,
        changes: list[Change],
        reordering: Reordering | None,
        tick: int | None,
        location: Location | None,
    ) -> None:
        self.__name__, self._bind, self._changes = name, bind, changes
        self._tick, self._location = tick, location
        self.point = 0  # See `points.py`.
        self._reordering = reordering
        self._used_later: list[int] = []

    def note_later_uses(self, made: dict[int, Held], results: set[int]) -> None:
        """It gets copies of the `made` objects. `results` has the ids of those that last."""
        self._used_later = [
            key for key, held in made.items() if id(held.holder) in results or held.changed_to()
        ]

    def make_changes(self, call: Call, *values: object) -> None:
        """For when its shortcut raises: it leaves Python objects as a call that raises does."""
        call.calls_back()
        materials = Materials(call.with_known_tensors(values), call.outside)
        for change in self._changes:
            change.apply(materials, call.progress)
        if self._reordering is not None:
            self._reordering.apply(materials)

    def __call__(self, call: Call, *values: object) -> object:
        call.calls_back()
        materials = Materials(call.with_known_tensors(values), call.outside)
        function = self._bind(materials)
        if call.held_locks is not None:
            function = call.held_locks.lending()(function)
        orders = None if self._reordering is None else self._reordering.present(materials)
        loans = [
            lend(change, materials, call.progress, self._tick or 0) for change in self._changes
        ]
        if self._reordering is not None:
            self._reordering.apply(materials)
        forms = [] if self._tick is None else call.forms_of_made()
        result = self._watching(function, materials.built, call) if materials.built else function()
        if forms and any(_form_of(tensor) != form for tensor, form in forms):
            raise self.refusal("changed the shape or the dtype of a tensor that the call made")
        for loan in loans:
            if (name := loan.take_back(self._tick or 0)) is not None:
                raise self.refusal(f"changed {name}")
        for holder, names in orders or ():
            objects.put_in_order(holder, names)
        for held in call.retained:
            if held.changed_to() is not None:
                raise self.refusal(f"changed {describe(held.holder)} that the call made")
        if self._tick is not None:
            if name := call.assumptions.broken(call, self._tick):
                call.changed = _Changed(name, self)
            call.judge_changes(self.point)
        call.with_known_tensors(result)
        return result

    def _watching(
        self, function: Callable[[], object], built: dict[int, object], call: Call
    ) -> object:
        """Call it, and see what it does with the objects that were built for it."""
        made = {key: Held(each, now) for key, each in built.items() if (now := contents_of(each))}
        counts = {key: sys.getrefcount(built[key]) for key in made}
        result = function()
        for key, held in made.items():
            if held.changed_to() is not None:
                raise self.refusal(f"changed {describe(held.holder)} that the call made")
            if sys.getrefcount(built[key]) > counts[key]:
                if key in self._used_later:
                    raise self.refusal(f"kept {describe(held.holder)} that the call made")
                call.retained.append(held)
        return result

    def refusal(self, deed: str) -> ConversionError:
        where = "" if self._location is None else f"\n{quote(self._location)}"
        return ConversionError(
            f"code that {self.__name__} runs {deed}, which the converted function also "
            "uses, and a program cannot follow that. Write into a tensor in place, or use it "
            f"outside the converted function{where}"
        )
