"""Branches and loops. Besides their own results, they pass on the buffers that they write."""

from __future__ import annotations

import collections
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oarlock._dtype import DType
from oarlock.jit._errors import ConversionError
from oarlock.jit._ir import UNDEFINED, Block, Type
from oarlock.onnx._export.graph import Body, Term, UnsupportedError
from oarlock.onnx._export.memory import Buffer, Changes, Held, sources_of
from oarlock.onnx._export.values import Context

# Translates a block, given its parameters and a bool that is no constant there. None if it raises.
Run = Callable[[Block, Sequence[object], Term], list[object] | None]
Refuse = Callable[[Exception], ConversionError]


class _Arm(NamedTuple):
    body: Body
    results: list[object]
    changes: Changes
    terms: list[Term]  # What the subgraph returns, so far.


class Control(NamedTuple):
    context: Context
    run: Run
    refuse: Refuse

    def truth(self, value: object) -> Term:
        return self.context.number(value).cast(DType.bool)

    def branch(self, test: object, blocks: Sequence[Block], types: Sequence[Type]) -> list[object]:
        graph, memory = self.context
        condition, before, start = self.truth(test), memory.changes, memory.next_serial()
        arms = []
        for block in blocks:
            body, memory.changes = Body(), dict(before)
            with graph.inside(body):
                results = self.run(block, [], condition)
            arms.append(_Arm(body, results or [UNDEFINED] * len(types), memory.changes, []))

        models: list[Term] = []
        joins = [self._join(arms, index, each, models) for index, each in enumerate(types)]
        changed = [b for arm in arms for b in _changed(before, arm.changes) if b.serial < start]
        stale = [b for b in changed if any(arm.changes.get(b, b.first) is None for arm in arms)]
        written = [buffer for buffer in dict.fromkeys(changed) if buffer not in stale]
        models += [buffer.first for buffer in written]
        for arm in arms:
            memory.changes = arm.changes
            graph.finish(arm.body, [*arm.terms, *map(memory.contents, written)], models)
        then, otherwise = (arm.body for arm in arms)
        outputs = iter(
            graph.ops("If", [condition], models, then_branch=then, else_branch=otherwise)
        )
        values = [join(outputs.__next__) for join in joins]
        memory.changes = before | dict.fromkeys(stale) | dict(zip(written, outputs, strict=True))
        return values

    def _join(
        self, arms: Sequence[_Arm], index: int, type_: Type, models: list[Term]
    ) -> Callable[[Callable[[], Term]], object]:
        """Adds a result to each arm. What it returns makes the value from the node's outputs."""
        graph, memory = self.context
        first, second = (arm.results[index] for arm in arms)
        if first is second and not isinstance(first, list):
            return lambda _: first
        try:
            own, parts, terms = self.context.models(type_), [], []
            for arm in arms:
                memory.changes = arm.changes
                with graph.inside(arm.body):
                    parts.append(self.context.flatten(arm.results[index], type_))
                    terms.append(list(map(memory.read, parts[-1])))
        except (UnsupportedError, ConversionError) as error:
            refusal = self.refuse(error)
            return lambda _: refusal
        models += own
        for arm, more in zip(arms, terms, strict=True):
            arm.terms.extend(more)

        def joined(next_output: Callable[[], Term]) -> object:
            helds = [
                memory.perhaps(
                    next_output(),
                    sources_of(pair),
                    is_contiguous=all(held.is_contiguous for held in pair),
                )
                for pair in zip(*parts, strict=True)
            ]
            return self.context.unflatten(iter(helds), type_)

        return joined

    def loop(self, inputs: Sequence[object], block: Block, types: Sequence[Type]) -> list[object]:
        return _Loop(self, inputs[1:], block, types).translate(self.truth(inputs[0]))


def _changed(before: Changes, after: Changes) -> list[Buffer]:
    return [
        buffer for buffer, term in after.items() if term is not before.get(buffer, buffer.first)
    ]


@dataclass
class _Rounds:
    """What a round must assume of those before it. The body is translated until this holds."""

    sources: list[set[int]]  # Of each carried term.
    written: dict[Buffer, None] = field(default_factory=dict)
    stale: dict[Buffer, None] = field(default_factory=dict)

    def extent(self) -> int:
        return len(self.written) + len(self.stale) + sum(map(len, self.sources))


class _Loop:
    def __init__(
        self, control: Control, initial: Sequence[object], block: Block, types: Sequence[Type]
    ) -> None:
        self._control, self._block, self._types = control, block, types
        self._context = context = control.context
        self._refusals: dict[int, ConversionError] = {}  # Of the values that cannot be carried.
        self._models: list[Term] = []
        self._initial: list[Term] = []
        sources = []
        for index, (value, type_) in enumerate(zip(initial, types, strict=True)):
            try:
                models, helds = context.models(type_), context.flatten(value, type_)
                self._initial += list(map(context.memory.read, helds))
            except (UnsupportedError, ConversionError) as error:
                self._refusals[index] = control.refuse(error)
            else:
                self._models += models
                sources += [sources_of([held]) for held in helds]
        self._rounds = _Rounds(sources)
        self._before, self._start = context.memory.changes, context.memory.next_serial()
        self._shared: dict[frozenset[int], int] = {}  # A source for results that may overlap.

    def translate(self, condition: Term) -> list[object]:
        graph, memory = self._context
        while (body := self._try_body()) is None:
            pass
        memory.changes = self._before
        inputs = [None, condition, *self._initial, *map(memory.contents, self._rounds.written)]
        return self._enter(graph.ops("Loop", inputs, body.inputs[2:], body=body))

    def _enter(self, terms: Sequence[Term]) -> list[object]:
        """The carried values, and the state of memory, where `terms` hold them."""
        memory, rounds = self._context.memory, self._rounds
        written = zip(rounds.written, terms[len(self._models) :], strict=True)
        memory.changes = self._before | dict(written) | rounds.stale
        helds = iter([memory.perhaps(t, s) for t, s in zip(terms, rounds.sources, strict=False)])
        return [
            self._refusals.get(index) or self._context.unflatten(helds, type_)
            for index, type_ in enumerate(self._types)
        ]

    def _try_body(self) -> Body | None:
        graph, memory = self._context
        body = graph.loop_body([*self._models, *(buffer.first for buffer in self._rounds.written)])
        _, going, *carried = body.inputs
        with graph.inside(body):
            parameters = self._enter(carried)
            entered = dict(memory.changes)
            results = self._control.run(self._block, parameters, going)
            again, *values = results or [False, *[UNDEFINED] * len(parameters)]
            if isinstance(again, ConversionError):
                raise again
            helds = [
                held
                for index, pair in enumerate(zip(values, self._types, strict=True))
                if index not in self._refusals
                for held in self._context.flatten(*pair)
            ]
            if self._learn(_changed(entered, memory.changes), helds):
                return None
            terms = [self._control.truth(again), *map(memory.read, helds)]
            terms += map(memory.contents, self._rounds.written)
        graph.finish(body, terms, body.inputs[1:])
        return body

    def _learn(self, changed: Sequence[Buffer], results: Sequence[Held]) -> bool:
        """Whether the round did anything that it did not assume of the others."""
        memory, rounds = self._context.memory, self._rounds
        extent = rounds.extent()
        for buffer in changed:
            if buffer.serial < self._start:
                (rounds.stale if memory.changes[buffer] is None else rounds.written)[buffer] = None
        # What a round makes is other memory than what the next one makes at the same node.
        owners = collections.defaultdict(set)
        for index, held in enumerate(results):
            for source in held.buffer.sources:
                if source < self._start or source in self._shared.values():
                    rounds.sources[index].add(source)
                else:
                    owners[source].add(index)
        for group in map(frozenset, owners.values()):
            if len(group) > 1:
                shared = self._shared.setdefault(group, memory.next_serial())
                for index in group:
                    rounds.sources[index].add(shared)
        return rounds.extent() > extent
