"""What a value of the program is while it is translated, and how one passes through a subgraph.

| In the program | Here |
| --- | --- |
| a tensor | a Held |
| a number | itself, or a 0-d Term of bool, int64 or float64 |
| a list | a list of values, or a Growing if only a run knows its length |
| what cannot be exported | the refusal, which is raised if an output needs the value |
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from oarlock._dtype import DType
from oarlock.jit._errors import ConversionError
from oarlock.jit._ir import NUMBER_DTYPES, UNDEFINED, Type
from oarlock.onnx._export.graph import Graph, Term, UnsupportedError, element_type
from oarlock.onnx._export.memory import Held, Memory, sources_of

Kind = Type.Kind


@dataclass
class Growing:
    """A list, as one sequence for each tensor and number in an item."""

    item: Type
    columns: list[Held]


class Context(NamedTuple):
    graph: Graph
    memory: Memory

    def number(self, value: Any) -> Term:
        """Of a number, or a tensor of one element."""
        if isinstance(value, Held):
            term = self.memory.read(value)
            dtype = DType.float64 if term.dtype.is_floating else DType.int64
            term = term.reshape([]) if term.rank else term
            return term if term.dtype is DType.bool else term.cast(dtype)
        if isinstance(value, Term):
            return value.sized(())
        if type(value) not in NUMBER_DTYPES:
            raise UnsupportedError(f"it takes {value!r} as a number")
        return self.graph.constant(value, NUMBER_DTYPES[type(value)])

    def models(self, type_: Type) -> list[Term]:
        """Describes the terms that hold a value of this type."""
        if type_.kind == Kind.NOTHING:
            return []
        if type_.kind == Kind.LIST and not type_.may_be_none:
            models = [model for item in type_.items for model in self.models(item)]
            if not type_.any_length:
                return models
            if not any(m.is_sequence for m in models) and (models or _is_absent(type_.items[0])):
                return [self.graph.model(m.dtype, m.sizes, is_sequence=True) for m in models]
        elif type_.dtype is not None and not type_.may_be_none:
            if type_.kind == Kind.NUMBER:
                return [self.graph.model(type_.dtype, ())]
            if type_.sizes is not None:
                sizes = tuple(size if isinstance(size, int) else None for size in type_.sizes)
                return [self.graph.model(type_.dtype, sizes)]
        raise UnsupportedError(
            "it gives a value that ONNX has no one type for. On every path, give a tensor of one "
            "dtype and rank, a number of one type, or a list of those"
        )

    def flatten(self, value: Any, type_: Type) -> list[Held]:
        """One for each of the type's models."""
        if isinstance(value, ConversionError):
            raise value
        if value is UNDEFINED or type_.kind == Kind.NOTHING:
            return [self.memory.new(self._filler(model)) for model in self.models(type_)]
        if type_.kind != Kind.LIST:
            return [value if isinstance(value, Held) else self.memory.new(self.number(value))]
        if not type_.any_length:
            pairs = zip(value, type_.items, strict=True)
            return [held for item, each in pairs for held in self.flatten(item, each)]
        if isinstance(value, Growing):
            return value.columns
        if not value:
            return self.flatten(UNDEFINED, type_)
        rows = [self.flatten(item, type_.items[0]) for item in value]
        columns = []
        for model, items in zip(self.models(type_), zip(*rows, strict=True), strict=True):
            terms = list(map(self.memory.read, items))
            (sequence,) = self.graph.ops("SequenceConstruct", terms, [model])
            columns.append(self.memory.perhaps(sequence, sources_of(items)))
        return columns

    def _filler(self, model: Term) -> Term:
        """For a variable that has no value on this path."""
        if model.is_sequence:
            return self.graph.ops("SequenceEmpty", [], [model], dtype=element_type(model.dtype))[0]
        zero = self.graph.constant(0, model.dtype)
        return zero.expand([1 if n is None else n for n in model.known]) if model.rank else zero

    def unflatten(self, parts: Iterator[Held], type_: Type) -> object:
        if type_.kind == Kind.NOTHING:
            return None if type_.may_be_none else UNDEFINED
        if type_.kind == Kind.NUMBER:
            return next(parts).buffer.first
        if type_.kind == Kind.TENSOR:
            return next(parts)
        if not type_.any_length:
            return [self.unflatten(parts, item) for item in type_.items]
        columns = [next(parts) for _ in self.models(type_)]
        return Growing(type_.items[0], columns) if columns else []


def _is_absent(item: Type) -> bool:
    """Whether a list of such items is always empty."""
    return item.kind == Kind.NOTHING and not item.may_be_none
