"""The program under construction, and the meaning of each tensor that the trace handles."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from oarlock import _C
from oarlock._functions.auto_cast import AutoCastRules
from oarlock._tensor import Tensor
from oarlock.jit._errors import ConversionError, current_location, refusal
from oarlock.jit._ir import Location, Node, Operand
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.outside.heap import Heap, Shortcuts
from oarlock.jit._tracing.outside.journal import Clock
from oarlock.jit._tracing.outside.reads import Reads
from oarlock.jit._tracing.program.lifetimes import Lifetimes, MortalsHooks
from oarlock.jit._tracing.program.output import Output
from oarlock.jit._tracing.program.points import Points
from oarlock.jit._tracing.program.sites import Catcher, Site
from oarlock.jit._tracing.values.objects import PRIMITIVES, is_tensor
from oarlock.jit._tracing.values.symbolic import (
    OUTSIDE_ITS_TRACE,
    Choice,
    Number,
    Run,
    Scope,
    Symbol,
    has_runs,
)

_MAY_GIVE_AN_OPERAND = ("num.float", "num.max", "num.min")


class Modes(NamedTuple):
    """The thread's state that changes what an op does."""

    grad_enabled: bool
    device: object
    auto_cast: AutoCastRules | None

    @staticmethod
    def now() -> Modes:
        return Modes(
            _C.autograd.is_grad_enabled(), _C.default_device(), _C.precision.auto_cast_rules()
        )

    def restore(self) -> None:
        _C.autograd.set_grad_enabled(self.grad_enabled)
        _C.set_default_device(self.device)  # type: ignore[arg-type]
        _C.precision.set_auto_cast_rules(self.auto_cast)

    def assign(self) -> None:
        """As `set_grad_enabled` and `set_device` do."""
        _C.guards.GRADIENTS.set(self.grad_enabled)
        _C.guards.DEFAULT_DEVICE.set(self.device)
        _C.guards.AUTO_CAST.set(self.auto_cast)


@dataclass(eq=False)
class OpenGuard:
    """A `with` statement of one of oarlock's guards that is around the code being traced."""

    restores: dict[str, Any]  # The fields of Modes that it puts back, with their values.


class Handler(NamedTuple):
    """A `try` statement that is around the code being traced."""

    caught: Callable[[], Any]
    location: Location | None


@dataclass(eq=False)
class Cleanup:
    """A finally clause or an `__exit__` that is to come, with what is around its statement."""

    # It traces the cleanup for an error, and gives whether that is suppressed. None if it cannot.
    run: Callable[[Exception], object] | None
    location: Location | None
    handlers: list[Handler]
    guards: list[OpenGuard]
    generators: Collection[int] = ()  # The ids of the frames of those that it is inside.
    code: object = None  # The clause, or the manager.


class ExposedCache(NamedTuple):
    """A `functools` cache that code which is not rewritten may call."""

    cached: Any
    first_keys: set[object]
    location: Location | None


class _Adopted(NamedTuple):
    tensor: Tensor
    symbol: Symbol


class Tracer:
    def __init__(
        self,
        operators: ModuleType,
        on_instance: Callable[[object], None],
        *,
        embeds_state: bool,
        shortcuts: Shortcuts,
    ) -> None:
        self.operators = operators  # What rewritten code and stand-ins call. It builds on this.
        self.embeds_state, self.shortcuts = embeds_state, shortcuts
        self.clock = Clock()
        self.tick = self.clock.tick  # It gives symbols their serials, too.
        self.heap = Heap(self.clock, shortcuts)
        self.reads = Reads(self.heap, self.clock, on_instance)
        self.main = self.scope = Scope(None)
        self.input_steps: list[int] = []  # The check that loads each of main's parameters.
        self.input_models: list[Tensor] = []  # What the trace held for each.
        self.outside_steps: dict[int, int] = {}  # Those whose values builders need, numbered.
        self.call_symbol: Symbol | None = None  # The last parameter, if any callback needs it.
        # For each callback, a function to tell which of the trace's objects outlast the call.
        self.handed_over: list[Callable[[set[int]], None]] = []
        self.points = Points()
        self.called_back_at: dict[str, int] = {}  # The last tick, by the name of the function.
        self.modes = Modes.now()
        self.output = Output.now()
        self.callee: object = None  # The function of a `call_for_returning`, until it starts.
        self.refusal: ConversionError | None = None
        self.decided: dict[int, object] = {}  # What each Choice is, on the path being traced.
        self.private_cells: list[list[CellType]] = []  # Of each function that may return early.
        self.handlers: list[Handler] = []
        self.cleanups: list[Cleanup] = []
        self.guards: list[OpenGuard] = []
        # A generator leads to them, but paths do not join them.
        for entries in (self.handlers, self.cleanups, self.guards):
            self.heap.note_outside(entries)
        self.dropped_generators: list[Any] = []  # A tensor may decide when they go.
        self.next_guard: OpenGuard | None = None  # The one that is being entered.
        self.has_handlers = False  # Whether any node is in a try statement with an except clause.
        self.has_cleanups = False
        self.acted_since: int | None = None  # See note_act.
        self.act_count = self.write_count = 0
        self.joins_strings_later = self.updates_by_a_choice = False
        self.safe_nodes: set[Node] = set()  # They cannot raise.
        self.looks_for_nan = False  # If so, any op may raise.
        self.effect_nodes: set[Node] = set()
        self.lock_nodes: set[Node] = set()  # They acquire or release one.
        self.keeps_a_lock = False  # See `locks.py`.
        # For each with statement on a lock, what to do if the path that began it ends inside it.
        self.open_locks: dict[object, Callable[[], None]] = {}
        self.final_checks: list[Callable[[], None]] = []  # They need the whole program.
        self.on_site: Callable[[Site], None] | None = None  # It is told of each node.
        self.scanned_code: set[CodeType] = set()  # Not rewritten, but accounted for.
        self.has_operator_methods = False  # Whether any of that is one.
        self.meeting: Hashable = None  # See identity.meeting.
        self.keys_may_meet_unseen = False
        self.met_a_finalizer = False
        # Each `__del__` whose object code that is not rewritten may make, by its code.
        self.scanned_finalizers: dict[CodeType, FunctionType] = {}
        self.older_instances: dict[type, set[int]] = {}  # The ids of those that its class had then.
        self.drops_finalized = False  # Whether the call may drop an outside object that has one.
        is_judged = shortcuts.moments and not shortcuts.finalizers
        self.lifetimes = Lifetimes(self.tick) if is_judged else None
        self.mortals: MortalsHooks | None = None  # They take its place, if moments matter.
        self.caches: dict[int, ExposedCache] = {}
        self._tensors: dict[int, _Adopted] = {}

    @property
    def finalized(self) -> Lifetimes | MortalsHooks | None:
        """Whichever follows the objects with a `__del__` that the call makes."""
        return self.lifetimes or self.mortals

    def symbol(self, **options: Operand) -> Symbol:
        return Symbol(self.scope, self.tick(), **options)

    @contextlib.contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        self.notice_decimal_flags()
        outer, self.scope = self.scope, scope
        contexts = set(self.reads.decimals.flags)
        try:
            yield
        finally:
            self.notice_decimal_flags()
            self.scope = outer
            self.reads.decimals.leave_path(contexts)

    def notice_decimal_flags(self) -> None:
        """Have a run set those that were set since the last node. A saved one has no context."""
        if self.reads.decimals.followed:
            effects = self.reads.decimals.take_effects()
            for effect in () if self.embeds_state else effects:
                self.scope.nodes.append(Node("python.call", [effect], []))

    def note_act(self) -> None:
        """From here on, a call that fails cannot be made again from its start."""
        self.acted_since = self.acted_since or self.clock.earliest()
        self.act_count += 1

    def shares_with_threads(self, value: object) -> bool:
        """A saved program has no threads to meet, and a `__del__` is traced only on the side."""
        is_aside = self.lifetimes is not None and self.lifetimes.aside is not None
        return self.heap.is_outside(value) and not (self.embeds_state or is_aside)

    def call_parameter(self) -> Symbol:
        self.call_symbol = self.call_symbol or Symbol(self.main, 0)
        return self.call_symbol

    def add_node(self, node: Node, *, has_made_changes: bool = False) -> Node:
        location = node.location or current_location()
        self.heap.journal.notice_variables()
        self.notice_decimal_flags()
        cleanup = self.native_handler()
        if self.cleanups:
            cleanup = self.cleanups[-1].location or location
        self.has_handlers |= bool(self.handlers)
        sets_modes = not self.keeps_modes()
        self.has_cleanups |= cleanup is not None or sets_modes
        node.location = location and Site(
            location.file,
            location.line,
            location.function,
            self.tick(),
            tuple(Catcher(handler.caught(), handler.location) for handler in self.handlers),
            cleanup,
            has_made_changes,
            sets_modes,
        )
        grad_enabled = _C.autograd.is_grad_enabled()
        # The nodes of a block would inherit its mode, and each of them has its own.
        if grad_enabled != self.modes.grad_enabled and not node.blocks:
            node.record = grad_enabled
        self.scope.nodes.append(node)
        if self.on_site is not None and isinstance(node.location, Site):
            self.on_site(node.location)
        return node

    def note_stricter_than_eager(self) -> None:
        """Of the node that was just added."""
        if isinstance((node := self.scope.nodes[-1]).location, Site):
            node.location, self.has_cleanups = replace(node.location, is_stricter=True), True

    @staticmethod
    def modes_outside(guards: Sequence[OpenGuard]) -> Modes:
        """What the modes will be once `guards` have ended."""
        modes = Modes.now()
        for guard in reversed(guards):
            modes = modes._replace(**guard.restores)
        return modes

    def keeps_modes(self) -> bool:
        """Whether an error here would leave them as the call found them."""
        return self.modes_outside(self.guards) == self.modes

    def native_handler(self) -> Location | None:
        """Where code with a try or a with statement is running without having been rewritten."""
        frame, codes = sys._getframe(1), self.reads.handler_ids
        while codes and (caller := frame.f_back) is not None:
            frame, code = caller, caller.f_code
            if id(code) in codes:
                return Location(code.co_filename, frame.f_lineno, code.co_name)
        return None

    def emit(self, kind: str, inputs: Sequence[object], outputs: int = 1) -> list[Symbol]:
        symbols = [self.symbol() for _ in range(outputs)]
        self.add_node(Node(kind, [self.operand(value) for value in inputs], list(symbols)))
        return symbols

    def emit_number(self, kind: str, number_kind: type, *inputs: object) -> Number:
        (symbol,) = self.emit(kind, inputs)
        symbol.is_new_object = kind not in _MAY_GIVE_AN_OPERAND or all(map(is_tensor, inputs))
        return Number(symbol, number_kind)

    def placeholder(self, shape: Sequence[int | None], model: Any, symbol: Symbol) -> Tensor:
        """A new tensor for `symbol`, with the dtype and place of `model`."""
        return self.adopt(_C.tracing.placeholder(shape, model.dtype, model.place), symbol)

    def adopt(self, tensor: Tensor, symbol: Symbol) -> Tensor:
        self._tensors[id(tensor)] = _Adopted(tensor, symbol)
        return tensor

    def tensors(self) -> dict[Symbol, Tensor]:
        """The tensor that traced code holds for each symbol that has one."""
        return {symbol: tensor for tensor, symbol in self._tensors.values()}

    def add_parameter(self, tensor: Tensor) -> Symbol:
        symbol = Symbol(self.main, 0)
        self.main.params.append(symbol)
        self.input_models.append(tensor)
        self.adopt(tensor, symbol)
        return symbol

    def serial_of(self, value: Any) -> int:
        """When a tensor, Number, Choice or Run was made. Inputs were there from the start."""
        if is_tensor(value):
            return self._tensors[id(value)].symbol.serial if id(value) in self._tensors else 0
        symbol: Symbol = value.selector if type(value) is Choice else value.symbol
        return symbol.serial

    def operand(self, value: Any) -> Operand:
        """How the block being traced refers to `value`."""
        cls = type(value)
        if cls in PRIMITIVES:
            return value
        if cls is Symbol:
            return self._visible(value)
        if cls is Number:
            return self._visible(value.symbol)
        if is_tensor(value):
            return self._tensor_operand(value)
        if cls is Choice or cls is Run:
            value.refuse()
        if not issubclass(cls, list | tuple):
            return value
        if not has_runs(value):
            return [self.operand(item) for item in value]
        parts: list[object] = []
        for is_run, group in itertools.groupby(value, lambda item: type(item) is Run):
            items = list(group)
            if is_run and any(run.picked is not None for run in items):
                Run.refuse()
            parts += [run.symbol for run in items] if is_run else [items]
        while len(parts) > 1:
            parts[:2] = self.emit("list.concat", parts[:2])
        return self.operand(parts[0])

    def _tensor_operand(self, tensor: Tensor) -> Operand:
        if id(tensor) in self._tensors:
            return self._visible(self._tensors[id(tensor)].symbol)
        if id(tensor) not in self.reads.steps:
            raise refusal(
                "this tensor comes from somewhere that conversion cannot follow, or is a parameter "
                "made while converting. Make it beforehand, and reach it through an argument, an "
                "attribute or a global"
            )
        if self.embeds_state:
            return tensor
        self.input_steps.append(self.reads.steps[id(tensor)])
        return self.add_parameter(tensor)

    def _visible(self, symbol: Symbol) -> Symbol:
        """`symbol`, passed out of the finished branches that it was defined in."""
        while not self._encloses(symbol.scope):
            arm = symbol.scope
            if arm.arm_of is None or arm.parent is None:
                raise refusal(
                    "this value was made in a loop whose length depends on a tensor, and left it "
                    "by a way that conversion cannot follow. Keep it in a variable or a list"
                )
            if symbol.hoisted is None:
                symbol.hoisted = Symbol(arm.parent, symbol.serial, symbol.filler)
                arm.arm_of.outputs.append(symbol.hoisted)
                for block in arm.arm_of.blocks:
                    block.results.append(symbol if block is arm else symbol.filler)
            symbol = symbol.hoisted
        return symbol

    def _encloses(self, scope: Scope) -> bool:
        around: Scope | None = self.scope
        while around is not None and around is not scope:
            around = around.parent
        # What is traced on the side never runs, so it may use the values of any block.
        return around is not None or bool(self.lifetimes and self.lifetimes.aside is not None)


def current() -> Tracer:
    tracer: Tracer | None = conversion.tracer
    if tracer is None:
        raise ConversionError(OUTSIDE_ITS_TRACE)
    return tracer
