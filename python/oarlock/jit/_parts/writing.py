"""Writes the block that takes the steps of several trials."""

from __future__ import annotations

import functools
from typing import Any

from oarlock.jit._ir import Block, Node, Operand, Value
from oarlock.jit._parts.fitting import Column, Rule, fit
from oarlock.jit._parts.trials import Constant, Made, Slot, Trial
from oarlock.jit._parts.unknowns import NoPartsError, Place


def block_of(trials: list[Trial]) -> Block:
    return _Writer(trials).block


class Guards:
    """Nodes that raise unless the sizes of a block's parameters are such as it was written for."""

    def __init__(self, block: Block) -> None:
        self._parameters = block.params
        self.nodes: list[Node] = []

    def _number(self, place: Place) -> Value:
        value = self._parameters[place.parameter]
        return value if place.axis is None else _add(self.nodes, "tensor.dim", value, place.axis)

    def _require(self, condition: Value, what: str) -> None:
        failure = Node("raise", ["ValueError", f"this op was converted for {what}"], [])
        self.nodes.append(Node("if", [condition], [], [Block(), Block(nodes=[failure])]))

    def require_equal(self, a: Place, b: Place) -> None:
        self._require(_add(self.nodes, "num.eq", self._number(a), self._number(b)), "equal sizes")

    def require_positive(self, places: list[Place]) -> None:
        smaller = functools.partial(_add, self.nodes, "num.min")
        self._require(functools.reduce(smaller, map(self._number, places)), "sizes above 0")


def _add(nodes: list[Node], kind: str, *inputs: Operand) -> Value:
    nodes.append(Node(kind, list(inputs), [Value()]))
    return nodes[-1].outputs[0]


class _Writer:
    def __init__(self, trials: list[Trial]) -> None:
        self._trials, first = trials, trials[0]
        self.block = Block([Value() for _ in range(first.parameter_count)])
        self._values = list(self.block.params)  # By the index of a Made.
        self._literals: dict[int, Value] = {}
        for call in first.calls:
            outputs = [Value() for _ in call.outputs]
            self.block.nodes.append(Node(call.kind, self._operand(call.arguments), outputs))
            for value, made in zip(outputs, call.outputs, strict=True):
                self._define(value, made)
        self.block.results = self._operand(first.results)

    def _add(self, kind: str, *inputs: Operand) -> Value:
        return _add(self.block.nodes, kind, *inputs)

    def _define(self, value: Value, made: object) -> None:
        if isinstance(made, list):
            items = [Value() for _ in made]
            self.block.nodes.append(Node("list.unpack", [value], items))
            for item, each in zip(items, made, strict=True):
                self._define(item, each)
        elif isinstance(made, Made) and made.index == len(self._values):
            self._values.append(value)

    def _operand(self, argument: object) -> Any:
        if isinstance(argument, list):
            return list(map(self._operand, argument))
        if isinstance(argument, Made):
            return self._values[argument.index]
        if isinstance(argument, Constant):
            if argument.index not in self._literals:
                self._literals[argument.index] = self._constant(argument)
            return self._literals[argument.index]
        return self._number(argument) if isinstance(argument, Slot) else argument

    def _constant(self, constant: Constant) -> Value:
        number = constant.number and self._number(constant.number)
        if isinstance(number, Value):
            return self._add("tensor.from", number, constant.dtype, None)
        return self._add("tensor.literal", self._trials[0].constants[constant.index])

    def _number(self, slot: Slot) -> object:
        numbers = [trial.numbers[slot.index] for trial in self._trials]
        if len(set(map(repr, numbers))) == 1:
            return numbers[0]
        places: dict[Column, tuple[int, int]] = {}  # Where to read each size that varies.
        for index in range(len(self._values)):
            for axis, column in enumerate(
                zip(*(t.sizes[index] for t in self._trials), strict=True)
            ):
                if len(set(column)) > 1:
                    places.setdefault(column, (index, axis))
        rule = fit(numbers, list(places))
        if rule is None:
            raise NoPartsError("it computes a number from sizes that only a run knows")
        number = self._apply(rule, [self._size(*places[column]) for column in rule.sizes])
        return self._add("num.float", number) if isinstance(numbers[0], float) else number

    def _size(self, index: int, axis: int) -> Value:
        value = self._values[index]
        return value if index in self._trials[0].integers else self._add("tensor.dim", value, axis)

    def _apply(self, rule: Rule, sizes: list[Value]) -> Value:
        number = sizes[0]
        for size in sizes[1:]:
            number = self._add(f"num.{rule.combine.__name__}", number, size)
        steps = ("num.mul", rule.factor, 1), ("num.add", rule.term, 0)
        for kind, operand, neutral in (*steps, ("num.floordiv", rule.divisor, 1)):
            if operand != neutral:
                number = self._add(kind, number, operand)
        return number
