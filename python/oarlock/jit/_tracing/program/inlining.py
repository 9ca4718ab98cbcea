"""Copies a program that was built without tracing, as an ONNX model's is, into the trace."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock import _C
from oarlock._device import Place
from oarlock._dtype import DType
from oarlock.jit._ir import Block, Node, Operand, Value
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.patterns import TensorPattern
from oarlock.jit._tracing.values.symbolic import Choice, Run, Scope, Symbol

Shape = tuple[int | None, ...]

_RANDOM = frozenset(name for name in _C.tracing.op_names() if _C.tracing.op_schema(name)["random"])


def inline(main: Block, arguments: Sequence[object]) -> list[Operand]:
    """Gives its results. It must write to no tensor."""
    tracer = current()
    renamed = dict(zip(main.params, map(tracer.operand, arguments), strict=True))

    def operands(given: list[Operand]) -> list[Operand]:
        return list(map(operand, given))

    def operand(given: Operand) -> Operand:
        if isinstance(given, list):
            return operands(given)
        return renamed[given] if isinstance(given, Value) else given

    def defined(values: list[Value]) -> list[Value]:
        symbols: list[Value] = [tracer.symbol() for _ in values]
        renamed.update(zip(values, symbols, strict=True))
        return symbols

    def add_nodes(block: Block) -> None:
        for node in block.nodes:
            inputs, blocks = operands(node.inputs), list(map(nested, node.blocks))
            copy = Node(node.kind, inputs, defined(node.outputs), blocks, node.location)
            tracer.add_node(copy)
            if node.kind in _RANDOM:
                tracer.effect_nodes.add(copy)
                tracer.note_act()

    def nested(block: Block) -> Block:
        scope = Scope(tracer.scope)
        with tracer.inside(scope):
            scope.params = defined(block.params)
            add_nodes(block)
            scope.results = operands(block.results)
        return scope

    add_nodes(main)
    return operands(main.results)


def check_size(tensor: object, axis: int, size: int, message: str) -> None:
    """Has a run raise ValueError if the tensor has another size there."""
    given, found, differs = Value(), Value(), Value()
    fails = Block(nodes=[Node("raise", ["ValueError", message], [])])
    nodes = [
        Node("tensor.dim", [given, axis], [found]),
        Node("num.ne", [found, size], [differs]),
        Node("if", [differs], [], [fails, Block()]),
    ]
    inline(Block([given], nodes), [tensor])


def as_tensor(result: Operand, shapes: Sequence[Shape], dtype: DType, place: Place) -> object:
    """It has one of `shapes`, which differ in rank. Each use of it is traced for each."""
    assert isinstance(result, Symbol)
    tensors = [runs.decode(result, TensorPattern(shape, dtype, place)) for shape in shapes]
    if len(tensors) == 1:
        return tensors[0]
    tracer, positions = current(), {len(shape): index for index, shape in enumerate(shapes)}
    table = [positions.get(rank) for rank in range(max(positions) + 1)]
    (selector,) = tracer.emit("list.get", [table, *tracer.emit("tensor.rank", [result])])
    return Choice(selector, tuple(tensors))


def as_list(result: Operand, shape: Shape, dtype: DType, place: Place) -> object:
    (symbol,) = current().emit("list.concat", [result, []])  # It may be a list of operands.
    return [Run(symbol, TensorPattern(shape, dtype, place))]
