"""Walks a program, and adds to the graph what each of its nodes does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._errors import ConversionError, refusal
from oarlock.jit._input_spec import map_leaves
from oarlock.jit._ir import Block, Inferred, Location, Node, Operand, Type, Value
from oarlock.onnx._export import numbers
from oarlock.onnx._export.calls import Calls, has_effects
from oarlock.onnx._export.control import Control
from oarlock.onnx._export.graph import NO_MAPPING, Graph, Term, UnsupportedError
from oarlock.onnx._export.lists import Lists
from oarlock.onnx._export.memory import Held, Memory
from oarlock.onnx._export.names import Names
from oarlock.onnx._export.values import Context, Growing

_KEPT_STATE = "an ONNX model keeps nothing from one call to the next. Take and return the tensor"
_NEVER = {
    "python.call": "an ONNX model cannot call back into Python",
    "emit": "an ONNX model hands out nothing before it ends. Return the values instead",
    "state.get": _KEPT_STATE,
    "state.set": _KEPT_STATE,
}
_PASSES_ON_REFUSALS = frozenset(
    {"raise", "defined", "list.make", "list.append", "tensor.set_stop_gradient"}
)
_MEASURES: dict[str, Callable[..., object]] = {
    "dim": Term.size,
    "numel": Term.count,
    "rank": lambda x: x.rank,
    "shape": lambda x: x.sizes_of(range(x.rank)),
}


class Translation:
    def __init__(self, graph: Graph, inferred: Inferred, names: Names) -> None:
        self.graph, self._types, self._names = graph, inferred.types, names
        self.memory = Memory(has_writes=bool(inferred.written))
        self.context = Context(graph, self.memory)
        # True, and computed from every check so far. A check fails the run while it computes it.
        self.checks = self.memory.new(graph.constant(True, DType.bool)).buffer
        self._calls = Calls(self.context, self._run_parts)
        self._values: dict[Value, object] = {}
        self._weights: dict[int, Held] = {}
        self._location: Location | None = None
        self._varying: Term | None = None  # A bool that no runtime can fold in this subgraph.

    def run(
        self, block: Block, parameters: Sequence[object], varying: Term | None = None
    ) -> list[object] | None:
        """The block's results, or None if it always raises."""
        outer = self._location, self._varying
        self._varying = varying
        self._values.update(zip(block.params, parameters, strict=True))
        try:
            for node in block.nodes:
                self._location = node.location or self._location
                self.graph.prefix = self._names.prefix_for(node)
                self._run_node(node)
                if node.kind == "raise":
                    return None
            return list(map(self._operand, block.results))
        finally:
            self._location, self._varying = outer

    def _run_parts(self, block: Block, parameters: Sequence[object]) -> list[object]:
        self._values.update(zip(block.params, parameters, strict=True))
        for node in block.nodes:
            if node.blocks:
                self._run_node(node)
                continue
            try:
                inputs = list(map(self._operand, node.inputs))
                map_leaves(_raise_if_refused, inputs)
                outputs = self._outputs_of(node, inputs)
            except UnsupportedError as error:
                raise UnsupportedError(f"it calls {_title(node)}, and {error}") from None
            self._values.update(zip(node.outputs, outputs, strict=True))
        return list(map(self._operand, block.results))

    def _run_node(self, node: Node) -> None:
        """What cannot be exported is refused only once an output or an effect needs it."""
        location = self._location

        def refuse(error: Exception) -> ConversionError:
            if isinstance(error, ConversionError):
                return error
            return refusal(f"{_title(node)} cannot be exported to ONNX: {error}", location)

        outputs: Sequence[object]
        try:
            inputs = list(map(self._operand, node.inputs))
            if node.kind not in _PASSES_ON_REFUSALS:
                map_leaves(_raise_if_refused, inputs[:1] if node.blocks else inputs)
            if node.blocks:
                outputs = self._control(node, inputs, Control(self.context, self.run, refuse))
            else:
                outputs = self._outputs_of(node, inputs)
        except (UnsupportedError, ConversionError) as error:
            refused = refuse(error)
            if node.blocks or node.kind in _NEVER or has_effects(node.kind):
                raise refused from None
            outputs = [refused] * len(node.outputs)
        for value, output in zip(node.outputs, outputs, strict=True):
            self._values[value] = refuse(output) if isinstance(output, UnsupportedError) else output

    def _operand(self, operand: Operand) -> Any:
        if isinstance(operand, Value):
            return self._values[operand]
        if isinstance(operand, list | tuple):
            return list(map(self._operand, operand))
        if not isinstance(operand, Tensor):
            return operand
        if operand.is_sparse():
            raise UnsupportedError("it takes a sparse tensor")
        if operand._identity not in self._weights:
            term = self.graph.initializer(operand, self._names.of_weight(operand))
            self._weights[operand._identity] = self.memory.weight(term)
        return self._weights[operand._identity]

    def _types_of(self, node: Node) -> list[Type]:
        """None are known of the nodes that a composite is made of, and none are needed."""
        return [self._types[output] for output in node.outputs if output in self._types]

    def _control(self, node: Node, inputs: list[object], control: Control) -> list[object]:
        if node.kind == "if":
            return control.branch(inputs[0], node.blocks, self._types_of(node))
        return control.loop(inputs, node.blocks[0], self._types_of(node))

    def _outputs_of(self, node: Node, inputs: list[Any]) -> Sequence[object]:
        family, _, name = node.kind.partition(".")
        if node.kind in _NEVER:
            raise UnsupportedError(_NEVER[node.kind])
        if family == "list":
            method: Callable[..., list[object]] = getattr(
                Lists(self.context, self._types_of(node)), name
            )
            try:
                return method(*inputs)
            except IndexError as error:
                raise UnsupportedError(f"it always fails: {error}") from None
        if family == "num":
            return [self._number(name, inputs, self._types_of(node))]
        if family == "tensor":
            return [] if name == "set_stop_gradient" else [self._of_tensor(name, *inputs)]
        if node.kind == "raise":
            assert self._varying is not None, "tracing raises what every run would"
            self._require(self._varying & ~self._varying, _message(inputs))
            return []
        if node.kind == "is":
            return [_is_same(*inputs)]
        return inputs[:1] if node.kind == "defined" else self._calls.call(node.kind, inputs)

    def _require(self, condition: Term, message: str) -> None:
        """ONNX has no assertion. An index out of range fails, and runtimes name the node."""
        graph, prefix = self.graph, self.graph.prefix
        index = (~(condition & self.memory.contents(self.checks))).cast(DType.int64)
        graph.prefix = f"{prefix}{message:.200}/"
        self.memory.changes[self.checks] = (
            graph.constant([True], DType.bool).gather(index).sized(())
        )
        graph.prefix = prefix

    def _number(self, name: str, inputs: list[Any], types: list[Type]) -> Term:
        if types and types[0].kind != Type.Kind.NUMBER:
            raise UnsupportedError("its operands are not all numbers")
        terms = list(map(self.context.number, inputs))
        if name in numbers.DIVISIONS and isinstance(inputs[1], Term):
            self._require(terms[1].cast(DType.bool), "ZeroDivisionError")
            # So that the check comes first, since dividing integers by zero may crash a runtime.
            terms[1] = self.memory.contents(self.checks).where(terms[1], 1)
        return numbers.compute(name, terms, types[0].dtype if types else None).sized(())

    def _of_tensor(self, name: str, tensor: Any, *others: Any) -> object:
        if name == "from" and not isinstance(tensor, Held):
            number = self.context.number(tensor)
            default = DType.float32 if number.dtype.is_floating else number.dtype
            return self.memory.new(number.cast(others[0] or default))
        if name == "from":
            return tensor
        if name == "item":
            return self.context.number(tensor)
        term = self.memory.read(tensor)
        if name == "detach":
            return self.memory.view(tensor, lambda t: t, term, is_contiguous=tensor.is_contiguous)
        if name == "literal":
            return self.memory.new(term)
        if name not in _MEASURES or any(isinstance(each, Term) for each in others):
            raise UnsupportedError(NO_MAPPING)
        return _MEASURES[name](term, *others)


def _title(node: Node) -> str:
    titles = {"if": "this branch", "while": "this loop", "python.call": "this call"}
    return titles.get(node.kind) or node.kind.removeprefix("oarlock.").removeprefix("num.")


def _raise_if_refused(value: object) -> None:
    if isinstance(value, ConversionError | UnsupportedError):
        raise value


def _message(inputs: list[object]) -> str:
    exception, *parts = inputs
    text = "".join(str(part) if isinstance(part, str | int | float) else "?" for part in parts)
    return f"{getattr(exception, '__name__', exception)}: {text}".removesuffix(": ")


def _is_same(a: Any, b: Any) -> bool:
    are_tensors = isinstance(a, Held) and isinstance(b, Held)
    if are_tensors and a is not b and not (a.buffer.is_certain and b.buffer.is_certain):
        raise UnsupportedError("only a run knows whether the two are one tensor")
    return a is b and not isinstance(a, Term | Growing)
