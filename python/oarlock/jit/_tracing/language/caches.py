"""`functools.cache` and `lru_cache`, whose entries are outside state like any other."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from oarlock import _C
from oarlock.jit._errors import refusal
from oarlock.jit._ir import Block, Node
from oarlock.jit._rewrite.function import is_rewritten
from oarlock.jit._tracing.language.calls import call_native, call_wrapped, override_all
from oarlock.jit._tracing.language.identity import assume_result, pin_key
from oarlock.jit._tracing.native import policy
from oarlock.jit._tracing.native.scan import LRU_CACHE, look_into, table_of
from oarlock.jit._tracing.paths.branches import region, trace_path
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.callbacks import call_later
from oarlock.jit._tracing.program.tracer import Tracer, current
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
    twin(*args, **kwargs)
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
    has_effects = bool(path.changes) or any(map(_has_effects, _nodes_of(trial)))
    is_timeless = not has_effects and not _reads_outside_tensors(trial)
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


def _reads_outside_tensors(trial: Scope) -> bool:
    pending: list[Any] = [node.inputs for node in _nodes_of(trial) if node.kind != "tensor.literal"]
    while pending:
        operand = pending.pop()
        if type(operand) is list:
            pending += operand
        elif objects.is_tensor(operand) or (type(operand) is Symbol and operand.serial == 0):
            return True
    return False
