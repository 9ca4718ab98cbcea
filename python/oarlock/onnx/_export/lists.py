"""The program's lists. One whose length or index only a run knows becomes sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from oarlock._dtype import DType
from oarlock.jit._ir import Type
from oarlock.onnx._export.graph import END, Body, Term
from oarlock.onnx._export.memory import Held, sources_of
from oarlock.onnx._export.values import Context, Growing


def _is_settled(items: object, *indices: object) -> bool:
    return isinstance(items, list) and not any(isinstance(i, Term | Held) for i in indices)


def _length(sequence: Term) -> Term:
    return sequence.op("SequenceLength", dtype=DType.int64).sized(())


def _edited(op_type: str, sequence: Term, *inputs: Term) -> Term:
    return sequence.graph.ops(op_type, [sequence, *inputs], [sequence])[0]


def _extended(sequence: Term, source: Term, positions: Term) -> Term:
    def step(turn: Term, grown: Term) -> list[Term]:
        return [_edited("SequenceInsert", grown, source.op("SequenceAt", positions.gather(turn)))]

    return sequence.graph.repeat(positions.size(0), [sequence], step)[0]


class Lists(NamedTuple):
    """A method for each `list.` primitive. `types` are those of its outputs."""

    context: Context
    types: Sequence[Type]

    def _index(self, index: object) -> Term:
        return self.context.number(index).cast(DType.int64)

    def _each_column(self, edit: Callable[..., Term], *lists: object, item: object = None) -> Any:
        """The list whose columns `edit` makes from those of `lists`, and from `item`."""
        context, type_ = self.context, self.types[0]
        given = [context.flatten(each, type_) for each in lists]
        given += [] if item is None else [context.flatten(item, type_.items[0])]
        columns = []
        for model, parts in zip(context.models(type_), zip(*given, strict=True), strict=True):
            sequence, *others = map(context.memory.read, parts)
            if sequence.sizes != model.sizes:  # Its items may be about to differ more.
                (sequence,) = context.graph.ops("Identity", [sequence], [model])
            columns.append(context.memory.perhaps(edit(sequence, *others), sources_of(parts)))
        return context.unflatten(iter(columns), type_)

    def _item(self, items: Any, index: object, type_: Type) -> object:
        graph, memory = context = self.context
        position, parts = self._index(index), []
        if isinstance(items, Growing):
            for model, column in zip(context.models(type_), items.columns, strict=True):
                (term,) = graph.ops("SequenceAt", [memory.read(column), position], [model])
                parts.append(memory.perhaps(term, sources_of([column])))
        else:
            models = context.models(type_)
            rows = [context.flatten(item, type_) for item in items]
            for model, options in zip(models, zip(*rows, strict=True), strict=True):
                term = _selected(list(map(memory.read, options)), position, model)
                parts.append(memory.perhaps(term, sources_of(options)))
        return context.unflatten(iter(parts), type_)

    def make(self, *items: object) -> list[object]:
        return [list(items)]

    def len(self, items: Any) -> list[object]:
        if isinstance(items, list):
            return [len(items)]
        return [_length(self.context.memory.read(items.columns[0]))]

    def get(self, items: Any, index: Any) -> list[object]:
        if _is_settled(items, index):
            return [items[index]]
        return [self._item(items, index, self.types[0])]

    def unpack(self, items: Any) -> list[object]:
        if isinstance(items, list):
            return items
        return [self._item(items, index, type_) for index, type_ in enumerate(self.types)]

    def append(self, items: Any, item: object) -> list[object]:
        if isinstance(items, list):
            return [[*items, item]]
        insert = lambda sequence, term: _edited("SequenceInsert", sequence, term)  # noqa: E731
        return [self._each_column(insert, items, item=item)]

    def concat(self, items: Any, more: Any) -> list[object]:
        if isinstance(more, list):
            for item in more:
                (items,) = self.append(items, item)
            return [items]

        def join(first: Term, second: Term) -> Term:
            return _extended(first, second, first.graph.range(_length(second)))

        return [more if items == [] else self._each_column(join, items, more)]

    def set(self, items: Any, index: Any, item: object) -> list[object]:
        if _is_settled(items, index):
            items = list(items)
            items[index] = item
            return [items]

        def replace(sequence: Term, term: Term) -> Term:
            position = self._index(index)
            position = (position < 0).where(position + _length(sequence), position)
            rest = _edited("SequenceErase", sequence, position)
            return _edited("SequenceInsert", rest, term, position)

        return [self._each_column(replace, items, item=item)]

    def pop(self, items: Any, index: Any) -> list[object]:
        if _is_settled(items, index):
            items = list(items)
            return [items, items.pop(index)]
        rest = self._each_column(lambda s: _edited("SequenceErase", s, self._index(index)), items)
        return [rest, self._item(items, index, self.types[1])]

    def slice(self, items: Any, start: Any, stop: Any, step: Any) -> list[object]:
        if _is_settled(items, start, stop, step):
            return [items[start:stop:step]]
        stride = self._index(1 if step is None else step)
        far = (stride > 0).where(self._index(END), -END)
        first = -far if start is None else self._index(start)
        last = far if stop is None else self._index(stop)

        def pick(empty: Term, source: Term) -> Term:
            every = source.graph.range(_length(source))
            # ONNX would start a backward slice at the first item, where Python starts before it.
            is_before = (stride < 0) & (first < -_length(source))
            bounds = [first], [is_before.where(first * 0, last)], [0], [stride]
            return _extended(empty, source, every.op("Slice", *bounds))

        return [self._each_column(pick, [], items)]


def _selected(options: Sequence[Term], position: Term, model: Term) -> Term:
    graph = model.graph
    if not model.is_sequence:
        every = graph.model(model.dtype, model.sizes, is_sequence=True)
        (sequence,) = graph.ops("SequenceConstruct", options, [every])
        return graph.ops("SequenceAt", [sequence, position], [model])[0]
    chosen = options[-1]  # There are no sequences of sequences.
    for index, option in enumerate(options[:-1]):
        then, otherwise = Body(), Body()
        graph.finish(then, [option], [model])
        graph.finish(otherwise, [chosen], [model])
        is_it = position.equals(index) | position.equals(index - len(options))
        (chosen,) = graph.ops("If", [is_it], [model], then_branch=then, else_branch=otherwise)
    return chosen
