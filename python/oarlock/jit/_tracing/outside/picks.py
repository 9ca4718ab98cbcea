"""Assumes only the part of a container or an array that traced code picks from it.

A container stays unread while the code does no more than index it, ask for its length or a member,
append to it, or pass it to a function that does no more: `_rewrite/partial_use.py` finds those
places. Each function here either records the one part, or has the whole container read. A *glance*
reads all of it and leaves it unread, so that a callback is free to change it afterwards.
"""

from __future__ import annotations

import collections
import enum
import functools
import gc
import itertools
import math
import operator
from collections.abc import Iterable
from types import BuiltinMethodType
from typing import Any

import numpy as np

from oarlock import _C
from oarlock._tensor.from_data import to_tensor
from oarlock.jit._rewrite.function import is_rewritten, rewrite
from oarlock.jit._tracing.outside.likeness import array_fingerprint
from oarlock.jit._tracing.outside.reads import Reads
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import Choice

# Like ops, they neither change their first argument, nor keep it, nor return it.
_CONSUMERS = frozenset(
    map(
        id,
        (
            *(sum, any, all, sorted, list, tuple, set, frozenset, dict, bool, print, to_tensor),
            *(operator.contains, math.fsum, math.prod),
            *(np.array, np.asarray, np.sum, np.mean, np.median, np.std, np.min, np.max),
        ),
    )
)


_PLAIN_OPERANDS = frozenset(
    {int, list, dict, collections.Counter, collections.OrderedDict, collections.defaultdict}
)
_STEPPERS = frozenset(map(id, (zip, enumerate, reversed)))  # Their overrides use `stepwise`.
_VIEWS = {
    type(getattr(cls(), name)()): name
    for cls in (dict, collections.OrderedDict)
    for name in ("keys", "values", "items")
}


def unread_in(reads: Reads, value: Any) -> list[Any]:
    """The unread containers that `value` is, may be, or is a view of."""
    options = value.alternatives if type(value) is Choice else (value,)
    containers = (dict_of(option) if type(option) in _VIEWS else option for option in options)
    return [container for container in containers if id(container) in reads.unread]


def dict_of(view: object) -> Any:
    return gc.get_referents(view)[0]


def glance(reads: Reads, value: object) -> None:
    for container in unread_in(reads, value):
        reads.glance(container)


def stepwise(reads: Reads, value: object, items: Any) -> Any:
    """`items`, which come from `value`. That is then in use only until the last one is taken."""

    def step(item: object = None) -> object:
        glance(reads, value)
        return item

    step()
    return itertools.chain(map(step, items), iter(step, None)) if unread_in(reads, value) else items


def whole(reads: Reads, values: Iterable[object]) -> None:
    for value in values:
        for container in unread_in(reads, value):
            reads.whole(container)


def item(reads: Reads, value: object, key: Any, *, lazily: bool) -> None:
    """Before `value[key]`. With `lazily`, the item is itself only picked from."""
    for container in unread_in(reads, value):
        cls, is_intact = type(container), reads.is_intact(container)
        if cls is list and _is_first_position(reads, container, key):
            reads.part(container, key, lazily=lazily)
        elif (
            cls is list
            and is_intact
            and type(key) is slice
            and _is_plain_index(key)
            and key.step != 0
        ):
            length(reads, container)
            for index in range(len(container))[key]:
                reads.part(container, index)
        elif (
            issubclass(cls, dict)
            and _is_plain_key(key)
            and (key in container or cls is not collections.defaultdict)
        ):
            reads.part(container, key, lazily=lazily)
        elif cls is np.ndarray and _is_plain_index(key) and _can_index(container, key):
            reads.answer(container, functools.partial(_array_part, key), f"[{key}]")
        elif cls is list:
            reads.glance(container)
        else:
            reads.whole(container)


def assignment(reads: Reads, value: object, key: Any, item: object) -> None:
    """Before `value[key] = item`."""
    for container in unread_in(reads, value):
        if isinstance(container, dict) and _is_plain_key(key):
            member(reads, container, key)  # A new key goes to the end.
            reads.storing_item(container, key, item)
        elif type(container) is list and _is_first_position(reads, container, key):
            reads.answer(container, len, "'s length")
            reads.storing_item(container, key % len(container), item)
        else:
            reads.whole(container)


def length(reads: Reads, value: object) -> None:
    for container in unread_in(reads, value):
        if reads.is_intact(container):
            reads.answer(container, len, "'s length")
        else:
            reads.glance(container)


def truth(reads: Reads, value: object) -> None:
    if objects.is_array(value):
        reads.whole(value)
    else:
        length(reads, value)


def returned(reads: Reads, result: object) -> None:
    """A `return` leaves containers unread, and most callers may do anything with them."""
    pending: list[Any] = [result]
    met = set()
    while pending:
        value = pending.pop()
        if id(value) in reads.steps:
            reads.whole(value)
        elif (cls := type(value)) in (tuple, list, dict, Choice) and id(value) not in met:
            met.add(id(value))
            pending += (
                value.alternatives if cls is Choice else value.values() if cls is dict else value
            )


def member(reads: Reads, value: object, key: object) -> None:
    """Before `key in value`."""
    for container in unread_in(reads, value):
        if isinstance(container, dict | set | frozenset) and _is_plain_key(key):
            reads.answer(container, operator.methodcaller("__contains__", key), f" having {key!r}")
        else:
            reads.glance(container)


def with_copy(reads: Reads, function: object, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """`args`, with a copy in place of an unread container that the call only goes through."""
    cls = type(args[0]) if args else None
    if not ((cls in (list, dict) or cls in _VIEWS) and unread_in(reads, args[0])):
        return args
    is_extreme = (function is min or function is max) and len(args) == 1
    if not (is_extreme or id(function) in _CONSUMERS or type(function) is _C.Op):
        return args
    glance(reads, args[0])
    copy = getattr(dict_of(args[0]).copy(), _VIEWS[cls])() if cls in _VIEWS else args[0].copy()
    return copy, *args[1:]


def operands(reads: Reads, *values: Any) -> tuple[Any, ...]:
    """For an operator or an f-string. Among built-in types, those only go through a container."""
    if _PLAIN_OPERANDS.issuperset(map(type, values)):
        for value in values:
            glance(reads, value)
        return tuple(value.copy() if id(value) in reads.unread else value for value in values)
    whole(reads, values)
    return values


def after_modulo(reads: Reads, left: object, right: Any) -> Any:
    """The `right` of `left % right`. A string only goes through the containers that it shows."""
    parts = right if type(right) is tuple else (right,)
    if not any(unread_in(reads, part) for part in parts):
        return right
    is_shown = [type(left) is str and type(part) in (list, dict) for part in parts]
    whole(reads, (part for part, shown in zip(parts, is_shown, strict=True) if not shown))
    copies = tuple(operands(reads, part)[0] for part in parts)
    return right if not any(is_shown) else copies if parts is right else copies[0]


def arguments(
    reads: Reads, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], *, lazily: bool
) -> None:
    """Before a call. It reads its arguments whole, unless it is known only to pick from them.

    With `lazily`, its result is only picked from.
    """
    if function is len and len(args) == 1:
        return length(reads, args[0])
    if type(function) is BuiltinMethodType and function.__name__ == "get" and args:
        item(reads, function.__self__, args[0], lazily=lazily)
    if id(function) in _STEPPERS:
        return None
    if not any(unread_in(reads, value) for value in (*args, *kwargs.values())):
        return None
    rewritten = (
        rewrite(function)
        if objects.is_user_function(function) and not is_rewritten(function)
        else None
    )
    if rewritten is None:
        return whole(reads, (*args, *kwargs.values()))
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    given = [*zip(names[: code.co_argcount], args, strict=False), *kwargs.items()]
    kept = rewritten.partly_used.intersection(names)
    whole(reads, args[code.co_argcount :])
    return whole(reads, (value for name, value in given if name not in kept or _is_view(value)))


def _is_first_position(reads: Reads, items: list[object], key: object) -> bool:
    """Whether `key` leads to one that the list had before the trace appended to it."""
    count = reads.first_length(items)
    return type(key) is int and (-count if count == len(items) else 0) <= key < count


def _is_view(value: Any) -> bool:
    options = value.alternatives if type(value) is Choice else (value,)
    return any(type(option) in _VIEWS for option in options)


def _is_plain_key(key: Any) -> bool:
    if type(key) is tuple:
        return all(map(_is_plain_key, key))
    return type(key) in objects.PRIMITIVES or issubclass(type(key), enum.Enum | np.integer)


def _is_plain_index(key: Any) -> bool:
    if type(key) is slice:
        return all(type(part) in (int, type(None)) for part in (key.start, key.stop, key.step))
    if type(key) is tuple:
        return all(map(_is_plain_index, key))
    return key is None or key is ... or type(key) is int or issubclass(type(key), np.integer)


def _can_index(array: Any, key: object) -> bool:
    try:
        array[key]
    except (IndexError, ValueError):
        return False
    return True


def _array_part(key: object, array: Any) -> object:
    return array_fingerprint(array[key])
