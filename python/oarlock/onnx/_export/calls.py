"""The program's ops: through a table, a formula or their parts, with their views and writes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from oarlock import _C
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.jit._ir import Block
from oarlock.jit._parts import NoCompositeError, NoPartsError, parts_of
from oarlock.onnx._export import ops
from oarlock.onnx._export.graph import NO_MAPPING, Term, UnsupportedError
from oarlock.onnx._export.memory import Held, sources_of
from oarlock.onnx._export.ops.mapping import NoShortcutError, is_op, schema_of, stand_in
from oarlock.onnx._export.values import Context, Growing

_NUMBER_TYPES = ("BOOL", "INT", "FLOAT", "SCALAR")
_NUMBER_LIST_TYPES = ("INT_LIST", "SCALAR_LIST")
# Each gives a view of a contiguous tensor, and may give a copy of any other.
_VIEWS_IF_CONTIGUOUS = frozenset({"reshape", "flatten", "as_contiguous"})
_KEEP_CONTIGUOUS = frozenset({"squeeze", "unsqueeze"})


def has_effects(kind: str) -> bool:
    if not is_op(kind):
        return False
    schema = schema_of(kind)
    return schema["side_effects"] or any(out["writes"] is not None for out in schema["outputs"])


@dataclass
class Calls:
    context: Context
    run_parts: Callable[[Block, Sequence[object]], list[object]]
    _parts: dict[str, Block] = field(default_factory=dict)  # Layers repeat their calls.

    def call(self, kind: str, given: list[Any]) -> list[object]:
        schema = schema_of(kind)
        if any(None not in (out["writes"], out["views"]) for out in schema["outputs"]):
            raise UnsupportedError("it lays a tensor out anew. Use the form without an underscore")
        given = given + [None] * (len(schema["arguments"]) - len(given))
        arguments = list(map(self._normalized, given, schema["arguments"]))
        self._promote(kind, arguments)
        try:
            terms = map_leaves(self._read, arguments)
            results = ops.apply(kind, terms, self.context.graph)
        except NoShortcutError:
            outputs = self._through_parts(kind, arguments)
            if kind == "oarlock.widened_weight":
                return [self.context.memory.widened_weight(self._read(outputs[0]))]
            return outputs
        return [
            self._placed(kind, index, result, arguments, terms)
            for index, result in enumerate(results)
        ]

    def _read(self, value: object) -> Any:
        if isinstance(value, Growing):
            (value,) = value.columns
        return self.context.memory.read(value) if isinstance(value, Held) else value

    def _normalized(self, value: Any, declared: Any) -> object:
        """Numbers as numbers, also where a tensor was given for them, and lists as lists."""
        if declared["type"] == "PLACE":
            return "cpu"
        if value is None:
            return declared["default"]
        if declared["type"] in _NUMBER_TYPES:
            return self._number(value)
        if declared["type"] not in _NUMBER_LIST_TYPES:
            return value
        if isinstance(value, Growing):
            raise UnsupportedError(f"only a run knows the length of {declared['name']}")
        if isinstance(value, Held) and (vector := self.context.memory.read(value)).rank == 1:
            entries = [vector.gather(index).sized(()) for index in range(vector.known[0] or 0)]
            value = list(map(self.context.memory.new, entries))
        entries = list(map(self._number, value if isinstance(value, list) else [value]))
        is_whole = declared["type"] == "INT_LIST"
        return [e.cast(DType.int64) if is_whole and isinstance(e, Term) else e for e in entries]

    def _number(self, value: object) -> Any:
        return self.context.number(value) if isinstance(value, Held) else value

    def _promote(self, kind: str, arguments: list[Any]) -> None:
        """Makes a tensor of each number that stands for one."""
        graph, memory = self.context
        places = [i for i, each in enumerate(schema_of(kind)["arguments"]) if each["promoted"]]
        tensors = [arguments[i] for i in places if isinstance(arguments[i], Held)]
        partner = memory.read(tensors[0]).dtype if tensors else DType.bool
        for place in places:
            number = arguments[place]
            if number is not None and not isinstance(number, Held):
                dtype = _C.graph.number_dtype(kind, stand_in(number, is_number=True), partner)
                arguments[place] = memory.new(graph.term(number, dtype).sized(()))

    def _placed(
        self, kind: str, index: int, result: Any, arguments: list[Any], terms: list[Any]
    ) -> object:
        """Output `index`, in the memory that the op's entry gives it."""
        memory, output = self.context.memory, schema_of(kind)["outputs"][index]
        if output["writes"] is not None:
            memory.write(arguments[output["writes"]], result)
            return arguments[output["writes"]]
        if kind == "assign":  # Among a composite's parts, it may stand for a strided result.
            return Held(memory.new(result).buffer, is_contiguous=arguments[0].is_contiguous)
        if output["views"] is None:
            return map_leaves(lambda t: memory.new(t) if isinstance(t, Term) else t, result)
        parent: Held = arguments[output["views"]]
        if kind == "copy_to" or (kind in _VIEWS_IF_CONTIGUOUS and not parent.is_contiguous):
            return memory.perhaps(result, sources_of([parent]))

        def take(item: int | None, whole: Term) -> Any:
            others = [whole if i == output["views"] else each for i, each in enumerate(terms)]
            again = ops.apply(kind, others, whole.graph)[index]
            return again if item is None else again[item]

        def view(item: int | None, taken: Term) -> Held:
            is_contiguous = parent.is_contiguous and _stays_contiguous(kind, arguments)
            retake = functools.partial(take, item)
            return memory.view(parent, retake, taken, is_contiguous=is_contiguous)

        if isinstance(result, list):
            return [view(item, taken) for item, taken in enumerate(result)]
        return view(None, result)

    def _through_parts(self, kind: str, arguments: list[Any]) -> list[object]:
        parameters: list[object] = []

        def model_of(value: object) -> object:
            if isinstance(value, Growing):
                raise UnsupportedError("only a run knows the length of its list")
            if isinstance(value, Held | Term):
                parameters.append(value)
            return stand_in(self._read(value), is_number=not isinstance(value, Held))

        models = map_leaves(model_of, arguments)
        key = repr([kind, map_leaves(_described, models)])
        try:
            block = self._parts[key] = self._parts.get(key) or parts_of(kind, models)
        except NoCompositeError:
            is_random = schema_of(kind)["random"]
            why = "it draws random numbers" if is_random else NO_MAPPING
            raise UnsupportedError(why) from None
        except NoPartsError as error:
            raise UnsupportedError(str(error)) from None
        return self.run_parts(block, parameters)


def _described(model: object) -> object:
    if isinstance(model, Tensor):
        return model.dtype, model._static_shape
    return model.dtype if isinstance(model, _C.tracing.UnknownNumber) else model


def _stays_contiguous(kind: str, arguments: list[Any]) -> bool:
    if kind != "subscript":
        return kind in _VIEWS_IF_CONTIGUOUS | _KEEP_CONTIGUOUS
    items = [item for item in arguments[1].split(",") if item != "None"]
    while items and items[-1] in (":", "..."):
        items.pop()
    # Indices, then at most one slice without a step.
    return all(item == "#" for item in items[:-1]) and all(i.count(":") < 2 for i in items[-1:])
