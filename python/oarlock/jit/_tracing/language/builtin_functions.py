"""Built-in and library functions that must understand values known only at run time."""

from __future__ import annotations

import abc
import functools
import itertools
import operator
import os
from types import UnionType
from typing import Any

from oarlock.jit._errors import eagerly, raise_if_ours, refusal
from oarlock.jit._tracing.language.attributes import (
    get_attribute,
    prepare_assignment,
    set_attribute,
)
from oarlock.jit._tracing.language.calls import (
    METHOD_OVERRIDES,
    call,
    call_native,
    override,
    user_method,
    with_alternatives,
)
from oarlock.jit._tracing.language.loops import any_or_all, collect, for_
from oarlock.jit._tracing.language.numbers import compute
from oarlock.jit._tracing.language.operands import left_operand
from oarlock.jit._tracing.language.protocols import (
    Indexed,
    as_index,
    is_stand_in,
    is_symbolic,
    iterable,
    length,
    steps_of,
    stepwise,
    truth,
)
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.paths.branches import branch, split, split_within
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.identity import (
    assume_result,
    class_of,
    hashes_by_identity,
    note_as_key,
    note_id,
    note_keys_of,
    note_operands,
    pin,
    pin_key,
    unless_joined,
)
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import (
    MISSING,
    Number,
    Ranked,
    Run,
    describe,
    has_runs,
    options_of,
)


def _native(function: object, *args: object, **kwargs: object) -> Any:
    return call_native(current(), function, args, kwargs)


@override(bool)
def _bool(_: object, value: object = False, /) -> object:
    return truth(value)


@override(operator.index)
def _index(_: object, value: object, /) -> object:
    return as_index(value)


@override(len)
def _len(_: object, value: object, /) -> object:
    return length(value)


@override(type)
def _type(_: object, *args: Any) -> object:
    if len(args) != 1:
        raise refusal("a class cannot be defined while converting. Define it outside the function")
    return (
        class_of(current(), args[0])
        if is_stand_in(args[0]) or is_tensor(args[0])
        else type(args[0])
    )


@override(isinstance, issubclass)
def _is_of_class(function: Any, value: Any, classes: Any, /) -> object:
    tracer = current()
    if function is isinstance and is_stand_in(value):
        function, value = issubclass, value.__class__
    listed = _listed(classes)
    if all(type(cls) is type for cls in listed):
        answer = eagerly(function, value, classes)
    else:
        answer = _ask_metaclasses(tracer, function, value, listed)
    if is_tensor(value) and not answer and any(cls.__module__ != "builtins" for cls in listed):
        unless_joined(tracer, value, lambda other: isinstance(other, classes))
    return answer


def _listed(classes: Any) -> list[Any]:
    parts = classes.__args__ if type(classes) is UnionType else classes
    return [cls for part in parts for cls in _listed(part)] if type(parts) is tuple else [classes]


def _ask_metaclasses(tracer: Tracer, function: Any, value: Any, classes: list[Any]) -> object:
    """They may run the user's code, look at attributes, or know classes that were registered."""

    def ask(cls: Any) -> object:
        name = "__instancecheck__" if function is isinstance else "__subclasscheck__"
        if (method := user_method(tracer, cls, name)) is not None and type(value) is not cls:
            return truth(call(method, cls, value))
        if getattr(cls, "_is_runtime_protocol", False) and function is isinstance:
            tracer.reads.fields(value)
        elif isinstance(cls, abc.ABCMeta) and objects.is_user_class(cls):
            subject = type(value) if function is isinstance else value
            if not eagerly(issubclass, subject, cls):
                assume_result(
                    tracer, lambda: issubclass(subject, cls), f"what {cls.__name__} registers"
                )
        return eagerly(function, value, cls)

    return any_or_all(classes, True, ask)


@override(id, hash)
def _identity(function: Any, value: Any, /) -> object:
    tracer = current()
    if function is hash and not hashes_by_identity(value):
        pin_key(tracer, value)
        return _native(hash, value)
    if is_stand_in(value):
        raise refusal(
            f"the id of {describe(value)} differs from call to call. Compare with == or is"
        )
    if is_tensor(value):
        unless_joined(tracer, value, tracer.heap.is_outside)  # Anything may know the id of one.
        note_id(tracer, value)
    tracer.heap.note_identified(value)
    pin(tracer, value)
    return function(tracer.reads.stands_for.get(id(value), value))


@override(range)
def _range(_: object, *args: object) -> object:
    bounds = list(map(as_index, args))
    if Number not in map(type, bounds) or len(bounds) > 3:
        return eagerly(range, *bounds)
    start, stop, step = [0, *bounds, 1] if len(bounds) == 1 else [*bounds, 1][:3]
    branch(step == 0, lambda: eagerly(range, 0, 0, 0), lambda: None)
    return Indexed.of_range(start, stop, step).standing_for(range)


@override(enumerate)
def _enumerate(_: object, iterable_: object, start: Any = 0) -> object:
    items, start = stepwise(iterable_, iterable(iterable_)), as_index(start)
    if type(items) is not Indexed:
        if type(start) is int:
            return eagerly(enumerate, items, start)
        return ((start + i, x) for i, x in enumerate(steps_of(items)))
    return Indexed(
        items.length, lambda position: (start + position, items.get(position))
    ).standing_for(enumerate)


@override(zip)
def _zip(_: object, *sources: object, strict: bool = False) -> object:
    iterables = list(map(iterable, sources))
    if Indexed not in map(type, iterables):
        return eagerly(zip, *map(stepwise, sources, iterables), strict=strict)
    picks.whole(current().reads, sources)
    parts = list(map(Indexed.of, iterables))
    lengths = [compute("max", int, part.length(), 0) for part in parts if part.length is not None]

    def mismatch() -> None:
        raise ValueError("zip() arguments differ in length")

    if strict and len(lengths) < len(parts):
        raise refusal("a strict zip of an endless iterator always ends in an error. Drop strict")
    count = shortest = functools.reduce(functools.partial(compute, "min", int), lengths)
    if strict:
        # Lengths that differ are found by one more round, as the eager call finds them.
        longest = functools.reduce(functools.partial(compute, "max", int), lengths)
        count = compute("min", int, longest, compute("add", int, shortest, 1))

    def get(position: Any) -> object:
        if strict:
            branch(position < shortest, lambda: None, mismatch)
        return tuple(part.get(position) for part in parts)

    return Indexed(lambda: count, get).standing_for(zip)


@override(reversed)
def _reversed(_: object, sequence: Any, /) -> object:
    if type(sequence) is list and not has_runs(sequence):
        return stepwise(sequence, reversed(sequence))
    picks.whole(current().reads, [sequence])
    if (
        type(sequence) is Indexed
        or has_runs(sequence)
        or is_tensor(sequence)
        or type(sequence) is Array
    ):
        items = iterable(sequence)
        if type(items) is not Indexed:
            return reversed(eagerly(list, items))
        count = length(items)
        return Indexed(
            lambda: count, lambda position: items.get(count - 1 - position)
        ).standing_for(reversed)
    is_plain = isinstance(sequence, list | tuple) or objects.is_layer_class(type(sequence))
    return eagerly(reversed, sequence) if is_plain else _native(reversed, sequence)


@override(list, tuple)
def _sequence(cls: Any, source: Any = (), /) -> object:
    items = source if has_runs(source) else iterable(source)
    return eagerly(cls, collect(items, lambda item: [item]) if type(items) is Indexed else items)


@override(dict)
def _dict(_: object, source: Any = (), /, **kwargs: object) -> Any:
    if hasattr(type(source), "keys") and not isinstance(source, dict):
        return _native(dict, source, **kwargs)
    items = source if isinstance(source, dict) else map(_checked, steps_of(iterable(source)))
    return note_keys_of(current(), eagerly(dict, items, **kwargs))


@override(iter)
def _iter(_: object, *args: Any) -> object:
    if len(args) == 2 and callable(args[0]):
        return iter(functools.partial(call, args[0]), args[1])
    return eagerly(iter, *map(iterable, args[:1]), *args[1:])


@override(next)
def _next(_: object, iterator: Any, /, *default: object) -> object:
    return eagerly(
        next,
        iterable(iterator) if user_method(current(), iterator, "__next__") else _checked(iterator),
        *default,
    )


def _checked(iterator: Any) -> Any:
    current().heap.check_iterator(iterator)
    return iterator


@override(any, all)
def _any_or_all(function: object, source: object, /) -> object:
    return any_or_all(source, function is any)


@override(sum)
def _sum(_: object, source: object, /, start: Any = 0) -> object:
    items = iterable(source)
    if type(items) is not Indexed and current().has_operator_methods:
        items = list(steps_of(items))
    is_of_objects = type(items) is list and any(
        objects.is_user_class(type(option)) for item in items for option in options_of(item)
    )
    if type(items) is not Indexed and not is_of_objects:
        return eagerly(sum, items, start)

    def add(item: object) -> None:
        nonlocal start
        start = eagerly(operator.add, left_operand(start), item)

    for_(items, add, lambda: None)
    return start


@override(min, max)
def _extreme(function: Any, *args: Any, key: Any = None, default: object = MISSING) -> object:
    if not args:
        return eagerly(function)
    beats = operator.lt if function is min else operator.gt
    best: Any = None

    def keep_better(rival: Any, holder: Any) -> object:
        if holder is None:
            return rival
        note_operands(current(), object(), rival.rank, holder.rank)
        wins = eagerly(beats, left_operand(rival.rank), holder.rank)
        return branch(truth(wins), lambda: rival, lambda: holder)

    def consider(item: object) -> None:
        nonlocal best
        best = split(keep_better, Ranked(item if key is None else call(key, item), item), best)

    def result(holder: Any) -> object:
        if holder is None and default is MISSING:
            raise ValueError(f"{function.__name__}() got an empty iterable")
        return default if holder is None else holder.item

    for_(args[0] if len(args) == 1 else args, consider, lambda: None)
    return split(result, best)


@override(getattr)
def _getattr(_: object, owner: object, name: str, /, *default: object) -> object:
    if not isinstance(name, str):
        return eagerly(getattr, owner, name)
    try:
        return get_attribute(owner, name)
    except AttributeError as error:
        raise_if_ours(error)
        if not default:
            raise
        return default[0]


@override(hasattr)
def _hasattr(_: object, owner: object, name: str, /) -> bool:
    if is_tensor(owner) and name == "name":  # Each has one, which may not be known yet.
        return True
    return _getattr(getattr, owner, name, MISSING) is not MISSING


@override(setattr, delattr)
def _setattr(_: object, owner: object, name: str, /, *value: object) -> None:
    set_attribute(owner, name, *value)


@override(object.__setattr__)
def _object_setattr(function: Any, owner: object, name: str, value: object, /) -> None:
    prepare_assignment(current(), owner, name, value)
    eagerly(function, owner, name, value)


@override(vars)
def _vars(_: object, *owner: object) -> object:
    if not owner:
        raise refusal("conversion cannot follow these variables by name. Use them directly")
    if (found := _getattr(getattr, owner[0], "__dict__", MISSING)) is MISSING:
        raise TypeError("vars() argument must have __dict__ attribute")
    return found


@override(os.getenv)
def _getenv(_: object, key: str, default: object = None) -> object:
    return call(os.environ.get, key, default)


@override(itertools.chain, itertools.islice, itertools.zip_longest, itertools.product)
def _over_iterables(function: Any, *args: Any, **kwargs: object) -> object:
    count = 1 if function is itertools.islice else len(args)
    return eagerly(function, *map(iterable, args[:count]), *args[count:], **kwargs)


def _append(method: Any, *args: object) -> object:
    return eagerly(method, *args)


def _as_member(container: object, member: object) -> object:
    note_as_key(current(), member, container)
    return member


def _extend(method: Any, *args: Any, **kwargs: object) -> object:
    def items_of(source: Any) -> object:
        if hasattr(type(source), "keys") or (isinstance(method.__self__, dict)):
            for key in (update := _dict(dict, source)):
                note_as_key(current(), key, method.__self__)
            return update
        if isinstance(method.__self__, set):
            return map(functools.partial(_as_member, method.__self__), steps_of(iterable(source)))
        return iterable(source)

    def extend(*sources: Any) -> object:
        if any(has_runs(source) or type(source) is Indexed for source in sources):
            if not isinstance(method.__self__, list):
                Run.refuse()
            return method(_sequence(list, *sources))
        return eagerly(method, *map(items_of, sources), **kwargs)

    return split(extend, *args)


def _pop(method: Any, *args: Any) -> object:
    container = method.__self__
    if isinstance(container, list) and (has_runs(container) or is_symbolic(args)):
        return split(lambda *index: runs.pop(container, *map(as_index, index)), *args)
    return _by_key(method, *args)


def _by_key(method: Any, *args: Any, **kwargs: object) -> object:
    """A method that looks at its first argument, if any, and stores or returns the rest."""
    if has_runs(method.__self__):
        Run.refuse()
    note_as_key(current(), args[0] if args else None, method.__self__)
    return split_within(lambda key: with_alternatives(method, (*key, *args[1:]), kwargs), args[:1])


METHOD_OVERRIDES.update(
    dict.fromkeys(("append", "appendleft", "copy", "clear"), _append)
    | dict.fromkeys(("extend", "update"), _extend)
    | dict.fromkeys(("get", "setdefault", "insert", "items", "keys", "values", "reverse"), _by_key)
    | {"pop": _pop, "popleft": _by_key, "add": _by_key, "discard": _by_key}
)
