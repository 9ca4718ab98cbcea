"""Copies a model's program into the one that `to_static` or `jit.save` is tracing."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock import _C
from oarlock._device import Place
from oarlock.jit._errors import refusal
from oarlock.jit._ir import Block, Node, Operand, Value
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.patterns import TensorPattern
from oarlock.jit._tracing.values.symbolic import Choice, Run, Scope, Symbol, untraced
from oarlock.onnx._import.kinds import SequenceKind, TensorKind
from oarlock.onnx._import.program import Port, Program, operands_on

_RANDOM = frozenset(n for n in _C.tracing.op_names() if _C.tracing.op_schema(n)["random"])
_HIGHEST_RANK = 8  # Of an output whose rank only a run knows.


def trace(program: Program, arguments: Sequence[object], place: Place) -> list[object]:
    tracer = current()
    renamed = dict(zip(program.main.params, map(tracer.operand, arguments), strict=True))
    operand = operands_on(place, renamed.__getitem__)

    def operands(given: list[Operand]) -> list[Operand]:
        with untraced():
            return list(map(operand, given))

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

    add_nodes(program.main)
    pairs = zip(program.outputs, operands(program.main.results), strict=True)
    return [_stand_in(port, result, place) for port, result in pairs]


def _stand_in(port: Port, result: Operand, place: Place) -> object:
    tracer, kind = current(), port.kind
    if isinstance(kind, TensorKind):
        assert isinstance(result, Symbol)
        if kind.shape is not None:
            return runs.decode(result, TensorPattern(kind.shape, kind.dtype, place))
        ranks = list(range(_HIGHEST_RANK + 1))
        (selector,) = tracer.emit("list.get", [ranks, *tracer.emit("tensor.rank", [result])])
        patterns = [TensorPattern((None,) * rank, kind.dtype, place) for rank in ranks]
        return Choice(selector, tuple(runs.decode(result, pattern) for pattern in patterns))
    if isinstance(kind, SequenceKind):
        if kind.item is None:
            return []
        if kind.item.shape is not None and isinstance(result, Symbol):
            return [Run(result, TensorPattern(kind.item.shape, kind.dtype, place))]
    raise refusal(
        f"the model's output {port.name!r} is optional, or a sequence whose items' rank is not "
        "known. Call the model outside the converted function"
    )
