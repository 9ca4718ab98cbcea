"""Joins the states in which several paths end into one state that stands for them all.

What is the same on every path stays as it is. Tensors and numbers that differ become values of
the program, containers are joined item by item, and whatever else differs becomes a Choice.
"""

from __future__ import annotations

import collections
import functools
import operator
from collections.abc import Hashable, Sequence
from types import CellType, CodeType, FunctionType, GeneratorType, MethodType
from typing import Any, NamedTuple

import numpy as np

from oarlock.jit._errors import ConversionError, refusal
from oarlock.jit._ir import Node, Operand
from oarlock.jit._tracing.outside.journal import Held, Snapshot
from oarlock.jit._tracing.outside.likeness import SETTINGS, item_of
from oarlock.jit._tracing.paths import kinds, sharing
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Binding, Contents, is_tensor, layout_of
from oarlock.jit._tracing.values.symbolic import (
    MISSING,
    Choice,
    Number,
    Run,
    Scope,
    Symbol,
    Unusable,
    describe,
    number_kind,
    refusing,
)

ABSENT: Any = type("Absent", (), {})()  # On this path, nothing will read the value.

UNASSIGNED = Unusable(
    UnboundLocalError, "a variable is used, but the path that the tensors chose did not assign it"
)

_LOST_FACTORY = refusing(
    "this defaultdict's factory holds a value from one round of a loop whose length depends on a "
    "tensor, so it cannot be used after that round. Make the factory outside the loop"
)

_MAX_ALTERNATIVES = 8192


class Path(NamedTuple):
    """How one way through a branch or a loop's body ended."""

    scope: Scope
    result: object
    changes: dict[int, Contents]
    dead: frozenset[int] = frozenset()  # The ids of the variables that nothing will read.


class _Renumbered(NamedTuple):
    selector: Symbol
    table: list[int]


class _Joined(NamedTuple):
    position: int  # In the signature.
    value: object


class Merge:
    def __init__(
        self,
        tracer: Tracer,
        before: Snapshot,
        start: int,
        paths: Sequence[Path],
        *,
        loops: bool,
        within: Merge | None = None,
    ) -> None:
        """`start` is the tracer's tick when the paths began.

        A value made on a path can be passed out of a branch whenever it is needed, but not out of
        a loop. With `loops`, everything that a path made is therefore replaced. A merge
        `within` another joins the alternatives of a Choice for it.
        """
        self._tracer, self._before, self._start, self._loops = tracer, before, start, loops
        self._scopes = [path.scope for path in paths]
        self._paths: Sequence[Path] = within._paths if within else paths
        self.symbols: list[Symbol] = []
        self.signature: list[object] = []  # Equal for two merges if their symbols mean the same.
        self._sources: list[Sequence[object]] = []  # What each symbol holds on each path.
        self._joined: dict[tuple[int, ...], _Joined] = {}
        self._copies: dict[int, list[object]] = collections.defaultdict(list)
        self._inner: list[Merge] = []  # Of the alternatives of a Choice. Their copies are joined.
        self._is_inner = within is not None
        self._sharing: sharing.Sharing = within._sharing if within else sharing.Sharing(ABSENT)
        self._kept: list[object] = []
        self._writes: list[Held] = []
        self.result = self._join([path.result for path in paths])
        changed = {key for path in paths for key in path.changes}
        for key in filter(changed.__contains__, list(before.holders)):
            holder, first = before.holders[key]
            states = [ABSENT if key in p.dead else p.changes.get(key, first) for p in paths]
            if any(state is not ABSENT for state in states):
                self.signature.append(key)
                self._writes.append(Held(holder, self._join_contents(holder, states)))

    def operands(self, index: int, scope: Scope) -> list[Operand]:
        """What path `index`, which ends in `scope`, gives for each symbol."""
        with self._tracer.inside(scope):
            return [
                self._operand(sources[index], symbol)
                for symbol, sources in zip(self.symbols, self._sources, strict=True)
            ]

    def _operand(self, source: Any, symbol: Symbol) -> Operand:
        if source is ABSENT:
            return symbol.filler
        if type(source) is sharing.FirstMatch:
            return self._tracer.operand(source.position())
        if type(source) is not _Renumbered:
            return self._tracer.operand(runs.encode(source) if type(source) is list else source)
        if source.table == list(range(len(source.table))):
            return self._tracer.operand(source.selector)
        (renumbered,) = self._tracer.emit("list.get", [source.table, source.selector])
        self._tracer.safe_nodes.add(self._tracer.scope.nodes[-1])
        return renumbered

    def apply(self) -> None:
        """Put the joined state in place."""
        heap = self._tracer.heap
        for holder, contents in self._writes:
            heap.journal.write(holder, contents)
        kept = {id(value): value for value, _ in heap.walk(self._kept)} if self._copies else {}
        for key, copies in self._copies.items():
            sharers = [*copies, kept[key]] if key in kept else copies
            if len(sharers) > 1:
                heap.note_sharers(key, sharers)
            elif heap.shared_sources(copies[0]):  # It stands for one that was shared already.
                heap.freeze(copies[0])

    def _slot(self, sources: Sequence[object], form: object, **options: Operand) -> Symbol:
        self.symbols.append(self._tracer.symbol(**options))
        self._sources.append(sources)
        self.signature.append(form)
        return self.symbols[-1]

    def _is_old(self, value: object) -> bool:
        if type(value) in (Number, Choice, Run) or is_tensor(value):
            return self._tracer.serial_of(value) < self._start
        return self._tracer.heap.is_older(value, self._before)

    def _join(self, values: Sequence[Any]) -> object:
        present = [value for value in values if value is not ABSENT]
        first = present[0]
        same = operator.is_ if self._tracer.heap.keeps_identity(first) else objects.same
        if all(same(first, value) for value in present):
            if objects.is_constant(first):
                self.signature.append(objects.constant_key(first))
                return first
            if self._is_old(first):
                self.signature.append(id(first))
                return first
            if not self._loops:
                self._kept.append(first)
                return first
        key = tuple(map(id, values))
        if key in self._joined:
            self.signature.append(("again", self._joined[key].position))
            return self._joined[key].value
        position = len(self.signature)
        found = {None if type(value) is Choice else self._kind(value) for value in present}
        kind = found.pop() if len(found) == 1 else None
        joined = (
            self._join_choice(values)
            if kind is None
            else self._join_alike(kind, values, present, key)
        )
        self._joined[key] = _Joined(position, joined)
        return joined

    def _kind(self, value: Any) -> kinds.Kind:
        cls: Any = type(value)
        if is_tensor(value) and value._layout == "strided":
            return kinds.Tensors(value.ndim, value.dtype, str(value.place))
        if self._tracer.heap.keeps_identity(value) and (cls is not Number or self._is_old(value)):
            return kinds.Only(id(value))
        if (number := number_kind(value)) is not None:
            return kinds.Numbers(number)
        if objects.is_constant(value):
            return kinds.Only(objects.constant_key(value))
        if cls is Unusable:
            return kinds.Only(value)
        if self._is_old(value) and not self._can_copy(value):
            return kinds.Only(id(value))
        layout = layout_of(cls)
        if not (self._loops or self._tracer.shortcuts.joins or (layout and layout.is_frozen)):
            return kinds.Only(id(value))
        if layout is None or layout.container in (set, frozenset):
            return kinds.Lost(cls) if self._loops else kinds.Only(id(value))
        contents = objects.contents_of(value)
        assert contents is not None
        if type(contents.items) is dict:
            items: tuple[object, ...] | None = tuple(map(objects.constant_key, contents.items))
        elif self._loops and cls in (list, tuple) and _can_grow(contents.items):
            items = None
        else:
            items = tuple(type(item) is Run for item in contents.items or ())
        return kinds.Containers(cls, items, tuple(contents.fields), self._setting_of(value))

    def _can_copy(self, old: object) -> bool:
        """Whether a copy can stand for an object that is older than the paths.

        A loop that replaces a list in each round would otherwise carry a Choice of the first list
        and the later ones, and its body would hold whatever uses them twice.
        """
        heap, layout = self._tracer.heap, layout_of(type(old))
        if layout is not None and layout.is_frozen:
            return True
        return (
            self._loops and heap.may_copy and type(old) in (list, dict) and not heap.is_outside(old)
        )

    def _join_alike(
        self, kind: kinds.Kind, values: Sequence[Any], present: list[Any], key: tuple[int, ...]
    ) -> object:
        first = present[0]
        self.signature.append(kind)
        match kind:
            case kinds.Tensors():
                shape = runs.widen(value._static_shape for value in present)
                return self._tracer.placeholder(shape, first, self._slot(values, shape))
            case kinds.Numbers():
                return Number(self._slot(values, None), kind.cls)
            case kinds.Lost():
                problem = (
                    f"{describe(first)} that was made in a loop whose length depends on a tensor "
                    "cannot be used after that round. Make it outside the loop"
                )
                return Unusable(ConversionError, problem)
            case kinds.Containers():
                return self._join_containers(values, present, key)
        return first

    def _join_containers(
        self, values: Sequence[Any], present: list[Any], key: tuple[int, ...]
    ) -> object:
        states = [ABSENT if value is ABSENT else objects.contents_of(value) for value in values]
        if isinstance(present[0], tuple):
            return objects.make_like(present[0], self._join_contents(present[0], states).items)
        joined = objects.make_like(present[0])
        if self._setting_of(present[0]) is _LOST_FACTORY:
            joined.default_factory = _LOST_FACTORY
        result = joined if self._tracer.shortcuts.joins else self._or_earlier(joined, values)
        self._joined[key] = _Joined(len(self.signature), result)  # It may contain itself.
        objects.write(joined, self._join_contents(joined, states))
        sources = {id(value): value for value in present}
        self._tracer.heap.orders.note_copy(sources.values(), joined)
        if self._tracer.finalized is not None:
            self._tracer.finalized.note_copy(sources.values(), joined)
        copied_before = (
            original
            for merge in self._inner
            for original, copies in merge._copies.items()
            if any(id(copy) in sources for copy in copies)
        )
        for original in {*sources, *copied_before} if self._tracer.shortcuts.joins else ():
            self._copies[original].append(joined)
        for source in sources.values():
            heap = self._tracer.heap
            heap.note_joined(source, joined)
            if self._is_old(source) or heap.is_copied(source):
                heap.note_copy(source, joined)
        return result

    def _or_earlier(self, joined: object, values: Sequence[Any]) -> object:
        own = self._sharing.of(values)
        if self._is_inner:
            numbers = [identity.number for identity in own]
            self._sharing.note_picked(joined, self._slot(numbers, None), own)
            return joined
        if not (earlier := self._sharing.add(sharing.Joined(joined, len(self.signature), own))):
            return joined
        matches = [
            sharing.FirstMatch(identity, [other.identities[index] for other in earlier])
            for index, identity in enumerate(own)
        ]
        selector = self._slot(matches, [other.position for other in earlier], filler=0)
        return Choice(selector, (*(other.container for other in earlier), joined))

    def _join_choice(self, values: Sequence[Any]) -> object:
        numbers: dict[Hashable, int] = {}  # Of the alternatives, by kind and place among its kind.
        groups: list[list[object]] = []  # What each alternative is on each path.
        selectors: list[object] = []
        for index, value in enumerate(values):
            if value is ABSENT:
                selectors.append(ABSENT)
                continue
            is_choice = type(value) is Choice
            if is_choice and self._loops:
                with self._tracer.inside(self._scopes[index]):
                    value = sharing.flattened(value)
            options = self._alternatives(value, self._scopes[index]) if is_choice else [value]
            placed: dict[int, int] = {}
            taken = collections.Counter[Hashable]()
            for option in options:
                if type(option) is GeneratorType:
                    self._tracer.operators.allow_dropping(option, self._paths)
                if id(option) not in placed:
                    kind = self._kind(option)
                    taken[kind] += 1  # Alternatives of one path must stay apart.
                    number = placed[id(option)] = numbers.setdefault(
                        (kind, taken[kind]), len(groups)
                    )
                    if number == len(groups):
                        groups.append([ABSENT] * len(values))
                    groups[number][index] = option
            table = [placed[id(option)] for option in options]
            selectors.append(_Renumbered(value.selector, table) if is_choice else table[0])
        if len(groups) > _MAX_ALTERNATIVES:
            raise refusal(
                f"tensors choose among over {_MAX_ALTERNATIVES} forms of one value, and each use "
                "would be traced for each form. Keep the choices in numbers, tensors or a list"
            )
        selector = self._slot(selectors, ("choice", len(groups)), filler=0)
        return Choice(selector, tuple(map(self._join, groups)))

    def _alternatives(self, choice: Choice, scope: Scope) -> list[object]:
        """In a loop, those of one kind become one, or else each round might add another."""
        options = list(choice.alternatives)
        found = list(map(self._kind, options)) if self._loops else []
        for kind, count in collections.Counter(found).items():
            if count > 1:
                paths = [
                    Path(scope, o if k == kind else ABSENT, {})
                    for o, k in zip(options, found, strict=True)
                ]
                merged = self._by_selector(choice.selector, paths, scope)
                options = [merged if k == kind else o for o, k in zip(options, found, strict=True)]
        return options

    def _by_selector(self, selector: Symbol, paths: list[Path], scope: Scope) -> object:
        """Join values that all exist in `scope`, of which `selector` picks one."""
        tracer = self._tracer
        with tracer.inside(scope):
            merge = Merge(tracer, self._before, self._start, paths, loops=True, within=self)
            rows = [merge.operands(index, scope) for index in range(len(paths))]
            for symbol, column in zip(merge.symbols, zip(*rows, strict=True), strict=True):
                node = Node("list.get", [list(column), tracer.operand(selector)], [symbol])
                tracer.safe_nodes.add(tracer.add_node(node))
        merge.apply()
        self._inner.append(merge)
        return merge.result

    def _join_contents(self, holder: object, states: Sequence[Any]) -> Contents:
        present: list[Contents] = [state for state in states if state is not ABSENT]
        fields = {}
        for name in dict.fromkeys(name for state in present for name in state.fields):
            values = [s if s is ABSENT else s.fields.get(name, MISSING) for s in states]
            fields[name] = self._join_field(holder, name, values)
        if type(holder) is not CellType and len({tuple(state.fields) for state in present}) > 1:
            self._tracer.heap.orders.note_unknown(holder)
            if (held := self._before.holders.get(id(holder))) is not None:
                # A run moves attributes on from where they were before the paths.
                fields = {
                    name: fields[name] for name in held.contents.fields | fields if name in fields
                }
        if present[0].items is None:
            return Contents(None, fields)
        items = [state if state is ABSENT else state.items for state in states]
        return Contents(self._join_items(holder, items), fields)

    def _join_field(self, holder: object, name: str, values: list[Any]) -> object:
        self.signature.append(name)
        first = self._tracer.heap.first_contents(holder)
        if first is not None:
            original = first.fields.get(name, MISSING)
            untouched = [objects.same(value, original) for value in values if value is not ABSENT]
            if all(untouched):
                return original
            if any(untouched):
                self._tracer.reads.field(holder, name, always=True)
        if any(value is MISSING for value in values):
            if type(holder) is not CellType or first is not None:
                name = holder.name if type(holder) is Binding else name
                raise refusal(
                    f"whether {name or 'a nonlocal variable'} exists would depend on a tensor. "
                    "Give it a value, such as None, beforehand"
                )
            values = [UNASSIGNED if value is MISSING else value for value in values]
        return self._join(values)

    def _join_items(self, holder: object, states: Sequence[Any]) -> object:
        present = [items for items in states if items is not ABSENT]
        if type(present[0]) is dict:
            keys = list(present[0])
            if not all(_same_keys(keys, list(items)) for items in present):
                raise refusal(
                    "the keys of a dict would depend on a tensor. Put each key in beforehand, "
                    "with None for instance"
                )
            return {key: self._join_at(holder, key, states) for key in keys}
        if isinstance(holder, set | np.ndarray | bytearray) and not objects.holds_objects(holder):
            if not all(objects.same_items(present[0], items) for items in present):
                raise refusal(
                    f"the contents of {describe(holder)} would depend on a tensor. Use a list or "
                    "a tensor"
                )
            self.signature.append(tuple(map(objects.constant_key, present[0])))
            return present[0]
        shared = _shared_prefix(present)
        tails = [item for items in present for item in items[shared:]]
        if len({len(items) for items in present}) == 1 and Run not in map(type, tails):
            shared, tails = len(present[0]), []
        elif not isinstance(holder, list | tuple):
            raise refusal(f"the length of {describe(holder)} would depend on a tensor. Use a list")
        first = self._tracer.heap.first_contents(holder)
        unread = 0 if first is None else _shared_prefix([first.items, *present])
        if first is not None and shared < len(first.items):
            self._tracer.reads.whole(holder)  # The run takes in its first items.
        self.signature.append(shared)
        joined = present[0][:unread]
        joined += [self._join_at(holder, index, states) for index in range(unread, shared)]
        if tails:
            rests = [s if s is ABSENT else s[shared:] for s in states]
            is_picked = self._picks([*joined, *tails], tails)
            joined.append(self._picked_run(rests) if is_picked else self._run(rests, tails))
        return joined

    def _picks(self, items: list[object], tails: list[object]) -> bool:
        """Whether to keep each path's own last items, as `+=` with a Choice may need."""
        if self._loops or self._tracer.shortcuts.updates:
            return False
        is_in_a_loop = self._tracer.clock.loop_start is not None  # It can carry only a pattern.
        return runs.common_pattern(tails if is_in_a_loop else items) is None

    def _picked_run(self, tails: list[Any]) -> Run:
        selectors = [tail if tail is ABSENT else index for index, tail in enumerate(tails)]
        options = tuple(() if tail is ABSENT else tuple(tail) for tail in tails)
        picked = Choice(self._slot(selectors, None, filler=0), options)
        self._kept.append(picked)
        return Run(picked.selector, object, picked)

    def _join_at(self, holder: object, key: Any, states: Sequence[Any]) -> object:
        values = [state if state is ABSENT else state[key] for state in states]
        first = self._tracer.heap.first_contents(holder)
        if first is not None and (type(first.items) is dict or key < len(first.items)):
            original = item_of(first.items, key)
            if all(value is original or value is ABSENT for value in values):
                self.signature.append(None)
                return original  # The trace may never have read it.
        run = next((value for value in values if type(value) is Run), None)
        if run is None:
            return self._join(values)
        if self._is_old(run) or not self._loops:
            self.signature.append(id(run))
            self._kept.append(run)
            return run
        return self._run([value if value is ABSENT else [value] for value in values], [run])

    def _run(self, tails: list[Any], items: list[object]) -> Run:
        pattern = runs.required_pattern(items)
        return Run(self._slot(tails, pattern, filler=[]), pattern)

    def _setting_of(self, container: object) -> Hashable:
        """Each path may make a factory of its own, which does the same as the others."""
        is_lost = False

        def key(value: Any) -> Hashable:
            if type(value) is FunctionType and value is not _LOST_FACTORY:
                code = value.__code__
                parts = code.co_consts, value.__closure__, value.__defaults__
                return code.co_code, code.co_names, id(value.__globals__), key(parts)
            if type(value) is CellType and not self._is_old(value):
                return identity(objects.cell_value(value))
            if type(value) is functools.partial:
                return key((value.func, value.args, *value.keywords.items()))
            if type(value) is MethodType:
                return key((value.__func__, value.__self__))
            return tuple(map(key, value)) if type(value) is tuple else identity(value)

        def identity(value: object) -> Hashable:
            nonlocal is_lost
            lasts = objects.is_constant(value) or type(value) is CodeType or self._is_old(value)
            is_lost |= value is _LOST_FACTORY or (self._loops and not lasts)
            return objects.constant_key(value)

        names = (name for base, name in SETTINGS.items() if issubclass(type(container), base))
        setting = tuple(key(getattr(container, name)) for name in names)
        return _LOST_FACTORY if is_lost else setting


def _same_keys(a: Sequence[Any], b: Sequence[Any]) -> bool:
    """Unlike ==, it tells 1 from True."""
    return len(a) == len(b) and all(map(_same_key, a, b))


def _same_key(a: Any, b: Any) -> bool:
    if type(a) is not type(b) or type(a) in objects.PRIMITIVES or is_tensor(a):
        return objects.same(a, b)
    return _same_keys(a, b) if isinstance(a, tuple) else a is b or bool(a == b)


def _shared_prefix(sequences: Sequence[Sequence[object]]) -> int:
    for index, column in enumerate(zip(*sequences, strict=False)):
        if not all(objects.same(column[0], item) for item in column):
            return index
    return min(map(len, sequences))


def _can_grow(items: list[object]) -> bool:
    return not items or runs.common_pattern(items) is not None
