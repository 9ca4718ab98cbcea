"""Which tensors a placeholder may be, when it comes out of a branch, a loop or a growing list."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator
from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._ir import Block, Node, Value
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor


class Flows:
    """Of a trace that has ended."""

    def __init__(self, tracer: Tracer) -> None:
        self.tensors: dict[Any, Tensor] = tracer.tensors()
        self._symbols = {id(tensor): symbol for symbol, tensor in self.tensors.items()}
        self._stands_for = tracer.reads.stands_for
        # For each value that only passes others on, by its id: those, and its place in the program.
        self._sources: dict[int, list[object]] = collections.defaultdict(list)
        self._order: dict[int, int] = {}
        # The same number for those that take their sources in step: all the first, or the second.
        self._steps: dict[int, int] = {}
        self._note_block(tracer.main)

    def candidates(self, tensor: Tensor) -> Iterator[Tensor]:
        pending, met = list(self._sources.get(id(self._operand(tensor)), ())), set()
        while pending:
            for origin in _leaves([pending.pop()]):
                if id(origin) not in met:
                    met.add(id(origin))
                    pending += self._sources.get(id(origin), ())
                    found = origin if is_tensor(origin) else self.tensors.get(origin)
                    if found is not None:
                        yield found

    def may_be_one(self, first: Tensor, second: Tensor) -> bool:
        """Whether the eager call may have one tensor, where the trace has these two."""
        pending, met = [(self._operand(first), self._operand(second))], set()
        while pending and first is not second:
            later, earlier = sorted(pending.pop(), key=lambda each: -self._order.get(id(each), 0))
            if (id(later), id(earlier)) in met:
                continue
            met.add((id(later), id(earlier)))
            if self._real(later) is self._real(earlier):
                return True
            sources = self._sources.get(id(later), [])
            is_in_step = self._steps.get(id(later), -1) == self._steps.get(id(earlier))
            others = self._sources[id(earlier)] if is_in_step else [earlier] * len(sources)
            for ours, theirs in zip(sources, others, strict=True):
                pending += [(a, b) for a in _leaves([ours]) for b in _leaves([theirs])]
        return False

    def _operand(self, tensor: Tensor) -> object:
        return self._symbols.get(id(tensor), tensor)

    def _real(self, operand: Any) -> object:
        value = operand if is_tensor(operand) else self.tensors.get(operand, operand)
        return self._stands_for.get(id(value), value)

    def _note_block(self, block: Block) -> None:
        for node in block.nodes:
            if node.blocks:
                self._note_blocks_of(node)
            elif node.kind.startswith("list."):
                for output in node.outputs:
                    self._note(output, node.inputs)

    def _note_blocks_of(self, node: Node) -> None:
        given = [inner.results for inner in node.blocks]
        if node.kind == "while":  # The condition comes first.
            given = [given[0][1:], node.inputs[1:]]
        for inner in node.blocks:
            self._note_in_step(inner.params, given)
            self._note_block(inner)
        self._note_in_step(node.outputs, given)

    def _note_in_step(self, targets: list[Value], given: list[list[object]]) -> None:
        step = len(self._order)
        for target, *sources in zip(targets, *given, strict=False):
            self._note(target, sources)
            self._steps[id(target)] = step

    def _note(self, target: Value, sources: list[object]) -> None:
        self._sources[id(target)] += sources
        self._order[id(target)] = len(self._order) + 1


def _leaves(operands: Iterable[Any]) -> Iterator[Any]:
    for operand in operands:
        if type(operand) in (list, tuple):
            yield from _leaves(operand)
        elif is_tensor(operand) or isinstance(operand, Value):
            yield operand
