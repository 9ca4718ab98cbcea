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

_RANDOM = frozenset(name for name in _C.tracing.op_names() if _C.tracing.op_schema(name)["random"])
_HIGHEST_RANK = 8  # Of a result whose rank only a run knows.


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


def as_tensor(
    result: Operand, shape: tuple[int | None, ...] | None, dtype: DType, place: Place
) -> object:
    """Without a shape, each use of it is traced for each rank."""
    assert isinstance(result, Symbol)
    if shape is not None:
        return runs.decode(result, TensorPattern(shape, dtype, place))
    tracer, ranks = current(), list(range(_HIGHEST_RANK + 1))
    (selector,) = tracer.emit("list.get", [ranks, *tracer.emit("tensor.rank", [result])])
    alternatives = [as_tensor(result, (None,) * rank, dtype, place) for rank in ranks]
    return Choice(selector, tuple(alternatives))


def as_list(result: Operand, shape: tuple[int | None, ...], dtype: DType, place: Place) -> object:
    (symbol,) = current().emit("list.concat", [result, []])  # It may be a list of operands.
    return [Run(symbol, TensorPattern(shape, dtype, place))]
