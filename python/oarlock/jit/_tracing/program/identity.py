"""Questions about what a value is, as against what it holds: its class and its identity."""

from __future__ import annotations

import collections
import contextlib
import dis
import gc
import inspect
import operator
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, MappingView
from types import FrameType, MappingProxyType
from typing import Any, NamedTuple, TypeVar

from oarlock._tensor import Tensor
from oarlock.jit._errors import ConversionError, current_location, eagerly, refusal
from oarlock.jit._ir import Location
from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._tracing.outside.checks import Load
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.flows import Flows
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor, layout_of
from oarlock.jit._tracing.values.symbolic import Choice

T = TypeVar("T")

_KEYED = (dict, set, frozenset)
_FILLING = ("BUILD_MAP", "MAP_ADD", "BUILD_SET", "SET_ADD")
_HOLDING = (list, tuple, collections.deque, MappingView, MappingProxyType)
_ON_SETS = frozenset(map(id, (set, frozenset, operator.eq, operator.ne)))
_ANYWHERE = None  # The place of the keys that may meet any other.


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
    if type(value) is str:
        tracer.heap.orders.check_not_shown(value)
        for address in re.findall(r" at (0x[0-9a-f]+)", value):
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
        _note_own_keys(tracer, [key], container)
        for part in key if type(key) is tuple else (key,):
            if layout_of(type(part)) is not None and hashes_by_identity(part):
                tracer.heap.note_identified(part)


def note_keys_of(tracer: Tracer, value: T) -> T:
    """`value`, which may be a dict or a set that has just been made or added to."""
    if issubclass(type(value), _KEYED):
        _note_own_keys(tracer, _keys_of(value), value)
    return value


def note_loose_keys(tracer: Tracer, keys: Iterable[object]) -> None:
    """They may be compared by identity, unseen, with the keys of any dict or set."""
    _note_keys(tracer, keys, _ANYWHERE)


def note_id(tracer: Tracer, tensor: Tensor) -> None:
    """Its id may be compared with that of any other."""
    _note_keys(tracer, [tensor], id)


def loosen_keys_of(tracer: Tracer, value: object) -> None:
    """Before code that is not rewritten gets `value`, which may be a dict or a set."""
    _hand_over(tracer, value, tracer.meeting)


def note_operands(tracer: Tracer, place: Hashable, *operands: object) -> None:
    """Before an operator, which may compare the sets that its operands are, hold or stand for.

    Their members meet those of all other operands that are given with the same `place`.
    """
    questions = _questions_so_far(tracer)
    if not (questions and questions.containers):  # No list of sets has a picked tensor yet.
        operands = tuple(each for each in operands if not issubclass(type(each), list | tuple))
    _hand_over_all(tracer, operands, place)


def note_meeting(tracer: Tracer, values: Iterable[object]) -> None:
    """The keys of the dicts and sets among them may be compared with one another."""
    _hand_over_all(tracer, values, object())


@contextlib.contextmanager
def meeting(tracer: Tracer, function: object, values: Iterable[object]) -> Iterator[None]:
    """Around a built-in call. One of the sets' own compares nothing but what it is given."""
    owner = getattr(function, "__self__", None)
    is_closed = type(owner) in (set, frozenset) or id(function) in _ON_SETS
    outer, tracer.meeting = tracer.meeting, object() if is_closed else _ANYWHERE
    try:
        if is_closed:
            _hand_over_all(tracer, values, tracer.meeting)
        yield
    finally:
        tracer.meeting = outer
    if is_closed:
        note_keys_of(tracer, owner)


def note_hash(tracer: Tracer, tensor: Tensor, frame: FrameType) -> None:
    """The tracer's own code notes its keys, as does `keyed` for a display in rewritten code."""
    code = frame.f_code
    caller = frame.f_back if code is eagerly.__code__ and frame.f_back else frame
    module = str(caller.f_globals.get("__name__"))
    is_display = dis.opname[code.co_code[frame.f_lasti]] in _FILLING
    if module == "oarlock.jit._tracing.native.watch":
        _note_keys(tracer, [tensor], tracer.meeting)
    elif not (module.startswith("oarlock.jit.") or (is_display and is_rewritten_code(code))):
        note_loose_keys(tracer, [tensor])


def _hand_over(tracer: Tracer, value: object, place: Hashable) -> None:
    if issubclass(type(value), _KEYED):
        _note_keys(tracer, _keys_of(value), place)
        if (questions := _questions_so_far(tracer)) is not None:
            questions.known.discard(id(value))


def _hand_over_all(tracer: Tracer, values: Iterable[object], place: Hashable) -> None:
    pending: list[Any] = list(values)
    met = set()
    while pending:
        if id(value := pending.pop()) not in met:
            met.add(id(value))
            _hand_over(tracer, value, place)
            if issubclass(type(value), _HOLDING):
                pending += gc.get_referents(value)
            elif issubclass(type(value), dict):
                pending += dict.values(value)
            elif type(value) is Choice:
                pending += value.alternatives


def _note_own_keys(tracer: Tracer, keys: Iterable[object], container: object) -> None:
    if tensors := list(_tensors_in(keys)):
        questions = _questions(tracer)
        if id(container) not in questions.known:
            questions.known.add(id(container))
            questions.containers[id(container)] = container
            tensors += _tensors_in(_keys_of(container))
        _note_keys(tracer, tensors, id(container))


def _note_keys(tracer: Tracer, keys: Iterable[object], place: Hashable) -> None:
    """A dict or a set finds a tensor by its identity, so no two that meet may prove to be one."""
    if tensors := list(_tensors_in(keys)):
        met, location = _questions(tracer).keys[place], current_location()
        for tensor in tensors:
            met.setdefault(id(tensor), _Key(tensor, location))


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


_Claims = dict[int, list[_Key]]  # The keys, by the id of each tensor that they may be.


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
        # By the place where they meet, such as the id of their dict, and then by their own.
        self.keys: dict[Hashable, dict[int, _Key]] = collections.defaultdict(dict)
        self.containers: dict[int, object] = {}  # Those that were given a tensor as a key.
        self.known: set[int] = set()  # Those of them that have gained no key unseen.

    def __call__(self) -> None:
        flows = Flows(self._tracer)
        for question in self.asked:
            asked = flows.tensors.values() if question.tensor is None else [question.tensor]
            if any(question.differs(other) for each in asked for other in flows.candidates(each)):
                raise _refusal(question.location)
        if self.keys:
            self._check_keys(flows)

    def _check_keys(self, flows: Flows) -> None:
        tracer = self._tracer
        outside = (held.holder for held in tracer.heap.outside.holders.values())
        for container in (*self.containers.values(), *outside):
            note_keys_of(tracer, container)

        def claim(keys: Iterable[_Key], earlier: _Claims) -> tuple[_Claims, list[_Key]]:
            """With the first two that may be one tensor, if any."""
            claims = collections.defaultdict[int, list[_Key]](list)
            for key in keys:
                for tensor in (key.tensor, *flows.candidates(key.tensor)):
                    real = id(tracer.reads.stands_for.get(id(tensor), tensor))
                    for other in (*earlier.get(real, ()), *claims[real]):
                        if flows.may_be_one(key.tensor, other.tensor):
                            return claims, [key, other]
                    claims[real].append(key)
            return claims, []

        everywhere = {key: each for keys in self.keys.values() for key, each in keys.items()}
        loose, pair = claim(self.keys.pop(_ANYWHERE, {}).values(), {})
        for keys in self.keys.values():
            pair = pair or claim(keys.values(), loose)[1]
        if pair:
            raise _refusal(pair[0].location or pair[1].location)
        # No scan comes just before such code, to see what it gets.
        if tracer.has_operator_methods or any(
            code.co_flags & inspect.CO_GENERATOR for code in tracer.scanned_code
        ):
            tracer.keys_may_meet_unseen = bool(claim(everywhere.values(), {})[1])
