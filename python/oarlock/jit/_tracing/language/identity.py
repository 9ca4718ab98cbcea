"""Questions about what a value is, as against what it holds: its class and its identity."""

from __future__ import annotations

import collections
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from oarlock._tensor import Tensor
from oarlock.jit._errors import current_location, refusal
from oarlock.jit._ir import Block, Location, Value
from oarlock.jit._tracing.outside.checks import Load
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor


def pin(tracer: Tracer, value: object) -> None:
    """Hold an outside object to its identity, where any that is like it would otherwise do."""
    reads = tracer.reads
    real = reads.stands_for.get(id(value), value)
    sources = (
        [reads.steps[id(value)]]
        if id(value) in reads.steps
        else reads.tuple_steps.get(id(value), ())
    )
    for source in sources:
        step = reads.reach(id(real), Load.CALL, source, id)
        reads.checks.names[step] = f"the id of a {type(value).__name__}"


def hashes_by_identity(value: object) -> bool:
    return is_tensor(value) or class_entry(type(value), "__hash__") is vars(object)["__hash__"]


def pin_key(tracer: Tracer, key: object) -> None:
    """Hold to their identity those parts of `key` whose hash comes of it."""
    if isinstance(key, tuple):
        for part in key:
            pin_key(tracer, part)
    elif hashes_by_identity(key):
        pin(tracer, key)


def assume_result(tracer: Tracer, look_up: Callable[[], object], name: str) -> Any:
    """What `look_up` gives now, which is outside state that each call must look up again."""
    reads, value = tracer.reads, look_up()
    reads.root(look_up)
    step = reads.reach(value, Load.CALL, reads.steps[id(look_up)], operator.call)
    reads.checks.names[step] = name
    return value


def class_of(tracer: Tracer, value: Any) -> type:
    """The class that eager's value has, for a tensor or a stand-in."""
    cls: type = value.__class__
    if is_tensor(value):
        unless_joined(tracer, value, lambda other: type(other) is not cls)
    return cls


def note_as_key(tracer: Tracer, key: object, container: Any) -> None:
    """A dict or a set finds a tensor by its identity."""
    if isinstance(container, dict | set | frozenset):
        for part in key if type(key) is tuple else (key,):
            if is_tensor(part) and key not in container:
                held = {
                    id(each)
                    for other in container
                    for each in (other if type(other) is tuple else (other,))
                }
                unless_joined(tracer, part, lambda other, held=held: id(other) in held)  # type: ignore[misc]


def note_as_members(tracer: Tracer, members: Iterable[Any]) -> None:
    """A set keeps a tensor once, however many ways it came."""
    tensors = {id(member): member for member in members if is_tensor(member)}
    for tensor in tensors.values():
        unless_joined(tracer, tensor, lambda other: id(other) in tensors)


class _Question(NamedTuple):
    tensor: Tensor
    differs: Callable[[Any], bool]
    location: Location | None


def unless_joined(tracer: Tracer, tensor: Tensor, differs: Callable[[Any], bool]) -> None:
    """Refuse, in the end, if `tensor` may at run time be another for which `differs` holds.

    What comes out of a branch, a loop or a growing list is a new, plain placeholder, though the
    eager call has one of the tensors that went in. Which can is known only once all is traced.
    """
    if tracer.heap.is_outside(tensor):
        return
    questions = next((each for each in tracer.final_checks if type(each) is _Questions), None)
    if questions is None:
        tracer.final_checks.append(questions := _Questions(tracer))
    questions.asked.append(_Question(tensor, differs, current_location()))


class _Questions:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self.asked: list[_Question] = []
        self._flows: dict[Value, list[object]] = collections.defaultdict(list)

    def __call__(self) -> None:
        self._note_flows(self._tracer.main)
        tensors: dict[Any, Tensor] = self._tracer.tensors()
        symbols = {id(tensor): symbol for symbol, tensor in tensors.items()}
        for question in self.asked:
            for origin in self._origins(symbols.get(id(question.tensor))):
                tensor = origin if is_tensor(origin) else tensors.get(origin)
                if tensor is not None and question.differs(tensor):
                    raise refusal(
                        "a condition, a loop or an index decides which tensor this is, so its "
                        "class, attributes and identity are not known. Ask before that choice",
                        question.location,
                    )

    def _note_flows(self, block: Block) -> None:
        """For each value that only passes others on, note which."""
        for node in block.nodes:
            skipped = 1 if node.kind == "while" else 0  # Its condition.
            for inner in node.blocks:
                self._note_flows(inner)
                given = [inner.results[skipped:], *([node.inputs[1:]] if skipped else [])]
                for targets in (node.outputs, inner.params):
                    for target, *sources in zip(targets, *given, strict=False):
                        self._flows[target] += sources
            if node.kind.startswith("list."):
                for output in node.outputs:
                    self._flows[output] += node.inputs

    def _origins(self, symbol: Value | None) -> Iterator[Any]:
        pending, met = list(self._flows.get(symbol, ()) if symbol else ()), set()
        while pending:
            operand: Any = pending.pop()
            if type(operand) in (list, tuple):
                pending += operand
            elif id(operand) not in met and (is_tensor(operand) or isinstance(operand, Value)):
                met.add(id(operand))
                yield operand
                pending += self._flows.get(operand, ()) if isinstance(operand, Value) else ()
