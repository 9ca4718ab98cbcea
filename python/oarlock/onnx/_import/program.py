"""A converted model: compiled for a device when it is called, or copied into a trace."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, NoReturn, Self

from oarlock import _C
from oarlock._device import Place
from oarlock._tensor import Tensor
from oarlock.jit import _ir
from oarlock.jit._ir import Block, Node, Operand, Value
from oarlock.onnx._import.blocks import Device
from oarlock.onnx._import.kinds import Kind, TensorKind


class Port(NamedTuple):
    """An input or an output."""

    name: str
    kind: Kind


class Program:
    """Its block takes the inputs and then the weights, as that of converted code does."""

    def __init__(
        self, main: Block, inputs: list[Port], outputs: list[Port], weights: dict[Value, TensorKind]
    ) -> None:
        used: set[Value] = set()
        _drop_unused(main, used)
        self.weights = {value: kind for value, kind in weights.items() if value in used}
        main.params += self.weights
        self.main, self.inputs, self.outputs = main, inputs, outputs
        self._compiled: dict[Place, _ir.Program] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> NoReturn:
        raise TypeError("an ONNX model cannot be pickled. Use jit.save, or save its state_dict()")

    def compiled(self, place: Place) -> _ir.Program:
        if place not in self._compiled:
            models = [
                _C.tracing.placeholder(kind.shape, kind.dtype, place)
                if isinstance(kind, TensorKind) and kind.shape is not None
                else None
                for kind in (*(port.kind for port in self.inputs), *self.weights.values())
            ]
            self._compiled[place] = _ir.compile_program(self.on(place), models)
        return self._compiled[place]

    def on(self, place: Place) -> Block:
        """Its block, with its constants on a device."""
        moved: dict[int, Tensor] = {}

        def operand(given: Operand) -> Operand:
            if isinstance(given, list):
                return list(map(operand, given))
            if isinstance(given, Tensor) and given.place != place:
                if id(given) not in moved:
                    moved[id(given)] = given.to(place)
                return moved[id(given)]
            return place if given is Device.HOME else given

        def copied(block: Block) -> Block:
            nodes = [
                Node(
                    node.kind,
                    list(map(operand, node.inputs)),
                    node.outputs,
                    list(map(copied, node.blocks)),
                    node.location,
                )
                for node in block.nodes
            ]
            return Block(block.params, nodes, list(map(operand, block.results)))

        return copied(self.main)


def _drop_unused(block: Block, used: set[Value]) -> None:
    """Most of what goes is tensor arithmetic on shapes, whose numbers were used in its place."""
    _use(block.results, used)
    kept = []
    for node in reversed(block.nodes):
        if node.kind == "raise" or not used.isdisjoint(node.outputs):
            for nested in node.blocks:
                _drop_unused(nested, used)
            _use(node.inputs, used)
            kept.append(node)
    block.nodes = kept[::-1]


def _use(operands: Iterable[object], used: set[Value]) -> None:
    for operand in operands:
        if isinstance(operand, Value):
            used.add(operand)
        elif isinstance(operand, list):
            _use(operand, used)
