"""Questions about what a value is, as against what it holds: its class and its identity."""

from __future__ import annotations

import collections
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from oarlock._tensor import Tensor
from oarlock.jit._errors import ConversionError, current_location, refusal
from oarlock.jit._ir import Block, Location, Value
from oarlock.jit._tracing.outside.checks import Load
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor

T = TypeVar("T")

_KEYED = (dict, set, frozenset)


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
    """Before `key` is looked up in `container`, or stored in it."""
    if isinstance(container, _KEYED) and any(True for _ in _tensors_in([key])):
        note_as_keys(tracer, [key])
        # Code that is not rewritten may have filled it.
        if id(container) not in (met := _questions(tracer).containers):
            met[id(container)] = container


def note_keys_of(tracer: Tracer, value: T) -> T:
    """`value`, which may be a dict or a set that has just been made or added to."""
    if issubclass(type(value), _KEYED):
        note_as_keys(tracer, _keys_of(value))
    return value


def note_as_keys(tracer: Tracer, keys: Iterable[object]) -> None:
    """A dict or a set finds a tensor by its identity.

    Operators such as `&` compare sets unseen, so no two keys in the whole trace may turn out to be
    one tensor.
    """
    for tensor in _tensors_in(keys):
        if id(tensor) not in (known := _questions(tracer).keys):
            known[id(tensor)] = _Key(tensor, current_location())


def _keys_of(container: Any) -> Iterable[object]:
    base: Any = next(base for base in _KEYED if issubclass(type(container), base))
    keys: Iterable[object] = base.__iter__(container)
    return keys


def _tensors_in(keys: Iterable[Any]) -> Iterator[Tensor]:
    for key in keys:
        if is_tensor(key):
            yield key
        elif issubclass(type(key), tuple | frozenset):
            yield from _tensors_in(key)


class _Key(NamedTuple):
    tensor: Tensor
    location: Location | None


class _Question(NamedTuple):
    tensor: Tensor
    differs: Callable[[Any], bool]
    location: Location | None


def unless_joined(tracer: Tracer, tensor: Tensor, differs: Callable[[Any], bool]) -> None:
    """Refuse, in the end, if `tensor` may at run time be another for which `differs` holds.

    What comes out of a branch, a loop or a growing list is a new, plain placeholder, though the
    eager call has one of the tensors that went in. Which can is known only once all is traced.
    """
    if not tracer.heap.is_outside(tensor):
        _questions(tracer).asked.append(_Question(tensor, differs, current_location()))


def _questions(tracer: Tracer) -> _Questions:
    questions = next((each for each in tracer.final_checks if type(each) is _Questions), None)
    if questions is None:
        tracer.final_checks.append(questions := _Questions(tracer))
    return questions


def _refusal(location: Location | None) -> ConversionError:
    return refusal(
        "a condition, a loop or an index decides which tensor this is, so its class, attributes "
        "and identity are not known. Ask before that choice",
        location,
    )


class _Questions:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self.asked: list[_Question] = []
        self.keys: dict[int, _Key] = {}
        self.containers: dict[int, object] = {}  # Those that were given a tensor as a key.
        self._flows: dict[Value, list[object]] = collections.defaultdict(list)

    def __call__(self) -> None:
        self._note_flows(self._tracer.main)
        tensors: dict[Any, Tensor] = self._tracer.tensors()
        symbols = {id(tensor): symbol for symbol, tensor in tensors.items()}

        def candidates(tensor: Tensor) -> Iterator[Tensor]:
            for origin in self._origins(symbols.get(id(tensor))):
                if (found := origin if is_tensor(origin) else tensors.get(origin)) is not None:
                    yield found

        for question in self.asked:
            if any(map(question.differs, candidates(question.tensor))):
                raise _refusal(question.location)
        if self.keys:
            self._check_keys(candidates)

    def _check_keys(self, candidates: Callable[[Tensor], Iterator[Tensor]]) -> None:
        outside = self._tracer.heap.outside.holders.values()
        for container in (*self.containers.values(), *(held.holder for held in outside)):
            if issubclass(type(container), _KEYED):
                for tensor in _tensors_in(_keys_of(container)):
                    self.keys.setdefault(id(tensor), _Key(tensor, None))
        claimed = dict(self.keys)
        for key in self.keys.values():
            for candidate in candidates(key.tensor):
                if (other := claimed.setdefault(id(candidate), key)) is not key:
                    raise _refusal(key.location or other.location)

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
