"""`functools.cache` and `lru_cache`, whose entries are outside state like any other."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from oarlock import _C
from oarlock.jit._errors import ConversionError, eagerly, refusal
from oarlock.jit._ir import Block, Node
from oarlock.jit._rewrite.function import is_rewritten
from oarlock.jit._tracing.language.calls import call_native, call_wrapped, override_all
from oarlock.jit._tracing.native import policy
from oarlock.jit._tracing.native.scan import LRU_CACHE, held_by, look_into, table_of
from oarlock.jit._tracing.paths.branches import region, trace_path
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.callbacks import call_later
from oarlock.jit._tracing.program.identity import assume_result, pin_key
from oarlock.jit._tracing.program.tracer import ExposedCache, Tracer, current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import (
    MISSING,
    Choice,
    Number,
    Run,
    Scope,
    Symbol,
    untraced,
)


def _key_of(cached: Any, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    twin = functools.lru_cache(None, cached.cache_parameters()["typed"])(lambda *_, **__: None)
    eagerly(twin, *args, **kwargs)
    return next(iter(table_of(twin)))


@override_all(LRU_CACHE)
def _cached(cached: Any, /, *args: object, **kwargs: object) -> object:
    tracer, function = current(), cached.__wrapped__
    if policy.is_pure_builtin(function):
        return call_native(tracer, function, args, kwargs)
    limit, table = cached.cache_parameters()["maxsize"], table_of(cached)
    given = [*args, *kwargs.values()]
    is_local = objects.is_user_function(function) and is_rewritten(function)
    has_key = not is_local and _are_known(tracer, given)
    if has_key:
        look_into(tracer, [value for value in given if not callable(value)])
        pin_key(tracer, tuple(given))
    key = _key_of(cached, args, kwargs) if has_key else MISSING

    def body() -> object:
        return call_wrapped(tracer, function, *args, **kwargs)

    def look_up() -> object:
        return cached(*args, **kwargs) if key in table else MISSING

    name = getattr(function, "__name__", type(function).__name__)
    if key in table:
        return assume_result(tracer, look_up, f"the cached result of {name}")
    if limit == 0:
        return body()

    # Trace the function on the side, to learn whether it matters when it runs.
    trial = Scope(tracer.scope)
    with region(tracer, [body]) as before:
        path = trace_path(tracer, before, trial, body)
    if path is None:
        return body()
    nodes = [node for node in _nodes_of(trial) if node not in tracer.lock_nodes]
    has_effects = bool(path.changes) or any(map(_has_effects, nodes))
    is_timeless = not has_effects and not _reads_outside_tensors(nodes)
    if has_key and is_timeless and (limit is None or len(table) < limit):
        with untraced():
            cached(*args, **kwargs)
        return assume_result(tracer, look_up, f"the cached result of {name}")
    pattern = None if path.changes else runs.common_pattern([path.result])
    if pattern not in (None, str) and not (is_local or tracer.embeds_state):
        (result,) = call_later(tracer, cached, args, kwargs, outputs=1, only_reads=True)
        return runs.decode(result, pattern)
    if has_effects:
        raise refusal(
            f"{name} is cached, and draws random numbers or changes something only when the cache "
            "misses. Call it once before the converted function"
        )
    return body()


def refill(tracer: Tracer) -> bool:
    """Replace the stand-ins that code which is not rewritten has left in caches by real values.

    Returns whether there were any. The trace is then void, and the next finds the values.
    """
    spoilt = [
        (cache, found) for cache in tracer.caches.values() if (found := _stand_ins(tracer, cache))
    ]
    if not spoilt:
        return False
    tracer.heap.journal.settle()
    changed_since = tracer.heap.journal.changed_since or sys.maxsize
    misses = []
    for cache, found in spoilt:
        function = cache.cached.__wrapped__
        # The values are computed from the state in which the call began.
        is_late = changed_since < max(map(tracer.serial_of, found))
        if is_late or is_rewritten(function) or not tracer.shortcuts.caches:
            raise _refuse_filling(cache)
        for key in _new_keys(cache):
            call = _call_for(cache.cached, key)
            misses.append(_Miss(cache, key, call, _places_in(call())))
    drop_stand_ins(tracer)
    tracer.heap.outside.restore()
    for cache, key, call, places in misses:
        _cached(cache.cached, *call.args, **call.keywords)
        if key not in table_of(cache.cached):
            raise _refuse_filling(cache)
        if _places_in(call()) != places:  # The miss was under another default device.
            del table_of(cache.cached)[key]
            raise _refuse_filling(cache)
    tracer.caches.clear()
    return True


def drop_stand_ins(tracer: Tracer) -> None:
    for cache in tracer.caches.values():
        for key in _new_keys(cache) if _stand_ins(tracer, cache) else ():
            del table_of(cache.cached)[key]  # A bounded cache allows for links without an entry.


class _Miss(NamedTuple):
    cache: ExposedCache
    key: object
    call: functools.partial[object]
    places: list[object]


def _new_keys(cache: ExposedCache) -> list[object]:
    return [key for key in table_of(cache.cached) if key not in cache.first_keys]


def _stand_ins(tracer: Tracer, cache: ExposedCache) -> list[object]:
    """Those that the cache's new entries may hold."""
    held: Iterator[tuple[Any, object]] = tracer.heap.walk(
        held_by(cache.cached) if _new_keys(cache) else ()
    )
    return [
        value
        for value, _ in held
        if type(value) is Number or (objects.is_tensor(value) and value._is_placeholder)
    ]


def _places_in(value: Any) -> list[object]:
    if objects.is_tensor(value):
        return [value.place]
    parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return [place for part in parts for place in _places_in(part)]


def _call_for(cached: Any, key: Any) -> functools.partial[object]:
    """The reverse of `_key_of`: positional arguments, a mark, keywords, and perhaps all types."""
    parts = list(key) if type(key) is tuple else [key]
    named: Any = _key_of(cached, (), {"name": None})
    is_typed = cached.cache_parameters()["typed"]
    count = next((index for index, part in enumerate(parts) if part is named[0]), None)
    if count is None:
        return functools.partial(cached, *parts[: len(parts) // 2 if is_typed else None])
    rest = parts[count + 1 :]
    pairs = rest[: (len(rest) - count) // 3 * 2] if is_typed else rest
    return functools.partial(
        cached, *parts[:count], **dict(zip(pairs[::2], pairs[1::2], strict=True))
    )


def _refuse_filling(cache: ExposedCache) -> ConversionError:
    return refusal(
        f"code that is not rewritten fills the cache of {cache.cached.__name__} with tensors that "
        "cannot be computed while converting. Call it once before the converted function",
        cache.location,
    )


def _are_known(tracer: Tracer, values: list[object]) -> bool:
    """Whether they are what the eager call would hash."""
    made = [value for value, _ in tracer.heap.walk(values)]
    return not any(
        type(value) in (Number, Choice, Run) or objects.is_tensor(value) for value in made + values
    )


def _nodes_of(block: Block) -> Iterator[Node]:
    for node in block.nodes:
        yield node
        for inner in node.blocks:
            yield from _nodes_of(inner)


def _has_effects(node: Node) -> bool:
    is_op = node.kind in _C.tracing.op_names()
    return node.kind == "python.call" or (is_op and _C.tracing.op_schema(node.kind)["random"])


def _reads_outside_tensors(nodes: list[Node]) -> bool:
    pending: list[Any] = [node.inputs for node in nodes if node.kind != "tensor.literal"]
    while pending:
        operand = pending.pop()
        if type(operand) is list:
            pending += operand
        elif objects.is_tensor(operand) or (type(operand) is Symbol and operand.serial == 0):
            return True
    return False
