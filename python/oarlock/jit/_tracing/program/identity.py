"""Questions about what a value is, as against what it holds: its class and its identity."""

from __future__ import annotations

import collections
import dis
import gc
import operator
import re
from collections.abc import Callable, Iterable, Iterator, MappingView, MutableMapping
from types import FrameType
from typing import Any, NamedTuple, TypeVar

from oarlock._tensor import Tensor
from oarlock.jit._errors import ConversionError, current_location, eagerly, refusal
from oarlock.jit._ir import Block, Location, Value
from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._tracing.outside.checks import Load
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import Choice

T = TypeVar("T")

_KEYED = (dict, set, frozenset)
_FILLING = ("BUILD_MAP", "MAP_ADD", "BUILD_SET", "SET_ADD")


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


def pin_addresses(tracer: Tracer, value: Any) -> Any:
    """`value`, which may be text in which Python's default `repr` shows outside objects."""
    for address in re.findall(r" at (0x[0-9a-f]+)", value) if type(value) is str else ():
        pin(tracer, tracer.heap.outside.seen.get(int(address, 16)))
    return value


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
    if isinstance(container, _KEYED):
        _note_keys(tracer, [key], container)


def note_keys_of(tracer: Tracer, value: T) -> T:
    """`value`, which may be a dict or a set that has just been made or added to."""
    if issubclass(type(value), _KEYED):
        _note_keys(tracer, _keys_of(value), value)
    return value


def note_loose_keys(tracer: Tracer, keys: Iterable[object]) -> None:
    """They may be compared by identity, unseen, with the keys of any dict or set."""
    _note_keys(tracer, keys, None)


def loosen_keys_of(tracer: Tracer, value: object) -> None:
    """Before code that is not rewritten gets `value`, which may be a dict or a set."""
    if issubclass(type(value), _KEYED):
        note_loose_keys(tracer, _keys_of(value))
        if (questions := _questions_so_far(tracer)) is not None:
            questions.known.discard(id(value))


def loosen_keys_within(tracer: Tracer, *operands: object) -> None:
    """Before an operator, which may compare the sets that its operands are, hold or stand for."""
    questions = _questions_so_far(tracer)
    pending: list[Any] = list(operands) if questions and questions.containers else []
    met = set()
    while pending:
        if id(value := pending.pop()) not in met:
            met.add(id(value))
            loosen_keys_of(tracer, value)
            if issubclass(type(value), list | tuple | collections.deque | MappingView):
                pending += gc.get_referents(value)
            elif issubclass(type(value), dict):
                pending += dict.values(value)
            elif type(value) is Choice:
                pending += value.alternatives


def note_hash(tracer: Tracer, tensor: Tensor, frame: FrameType) -> None:
    """The tracer's own code notes its keys, as does `keyed` for a display in rewritten code."""
    code = frame.f_code
    caller = frame.f_back if code is eagerly.__code__ and frame.f_back else frame
    module = str(caller.f_globals.get("__name__"))
    is_ours = module.startswith("oarlock.jit.") and not module.endswith(".native.watch")
    is_display = dis.opname[code.co_code[frame.f_lasti]] in _FILLING
    if not (is_ours or (is_display and is_rewritten_code(code))):
        note_loose_keys(tracer, [tensor])


def _note_keys(tracer: Tracer, keys: Iterable[object], container: object) -> None:
    """A dict or a set finds a tensor by its identity, so no two that meet may prove to be one."""
    if tensors := list(_tensors_in(keys)):
        questions, location = _questions(tracer), current_location()
        is_own_set = type(container) is set and not tracer.heap.is_outside(container)
        owner = container if is_own_set or isinstance(container, dict) else None
        if container is not None and id(container) not in questions.known:
            questions.known.add(id(container))
            questions.containers[id(container)] = container
            tensors += _tensors_in(_keys_of(container))
        for tensor in tensors:
            questions.keys[id(owner)].setdefault(id(tensor), _Key(tensor, location))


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
    tensor: Tensor | None  # None for each one of the trace.
    differs: Callable[[Any], bool]
    location: Location | None


def unless_joined(tracer: Tracer, tensor: Tensor | None, differs: Callable[[Any], bool]) -> None:
    """Refuse, in the end, if `tensor` may at run time be another for which `differs` holds.

    What comes out of a branch, a loop or a growing list is a new, plain placeholder, though the
    eager call has one of the tensors that went in. Which can is known only once all is traced.
    """
    if tensor is None or not tracer.heap.is_outside(tensor):
        _questions(tracer).asked.append(_Question(tensor, differs, current_location()))


def _questions_so_far(tracer: Tracer) -> _Questions | None:
    return next((each for each in tracer.final_checks if type(each) is _Questions), None)


def _questions(tracer: Tracer) -> _Questions:
    if (questions := _questions_so_far(tracer)) is None:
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
        # By the id of their dict or set, or that of None if they are loose, and then by their own.
        self.keys: dict[int, dict[int, _Key]] = collections.defaultdict(dict)
        self.containers: dict[int, object] = {}  # Those that were given a tensor as a key.
        self.known: set[int] = set()  # Those of them that have gained no key unseen.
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
            asked = tensors.values() if question.tensor is None else [question.tensor]
            if any(question.differs(other) for each in asked for other in candidates(each)):
                raise _refusal(question.location)
        if self.keys:
            self._check_keys(candidates)

    def _check_keys(self, candidates: Callable[[Tensor], Iterator[Tensor]]) -> None:
        outside = self._tracer.heap.outside.holders.values()
        for container in (*self.containers.values(), *(held.holder for held in outside)):
            note_keys_of(self._tracer, container)
            if isinstance(container, set) and self._tracer.scanned_code:
                # An operator method may have compared it with another.
                self.keys[id(None)] |= self.keys.get(id(container), {})

        def claim(keys: Iterable[_Key], claims: MutableMapping[int, _Key]) -> None:
            for key in keys:
                for tensor in (key.tensor, *candidates(key.tensor)):
                    real = self._tracer.reads.stands_for.get(id(tensor), tensor)
                    if (other := claims.setdefault(id(real), key)).tensor is not key.tensor:
                        raise _refusal(key.location or other.location)

        loose: dict[int, _Key] = {}
        claim(self.keys.pop(id(None), {}).values(), loose)
        for keys in self.keys.values():
            claim(keys.values(), collections.ChainMap({}, loose))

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
