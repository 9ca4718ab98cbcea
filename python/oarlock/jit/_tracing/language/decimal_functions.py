"""Makes the contexts of `decimal`, and reads and writes their flags, which a tensor may decide."""

from __future__ import annotations

import decimal
import functools
import operator
from typing import Any

from oarlock.jit._errors import eagerly
from oarlock.jit._tracing.language.calls import call_native, override
from oarlock.jit._tracing.outside.decimals import Flags, clear_flags, refuse_flags
from oarlock.jit._tracing.paths.branches import split
from oarlock.jit._tracing.program.callbacks import call_with_copies
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values.symbolic import MISSING


def attribute(tracer: Tracer, owner: Any, name: str) -> object:
    """MISSING for one that has nothing to do with flags."""
    contexts = tracer.reads.decimals
    if type(owner) is decimal.Context:
        if name in ("flags", "clear_flags") and owner not in contexts.flags:
            raise refuse_flags()
        if name in _METHODS:
            return functools.partial(_METHODS[name], owner)
    elif (flags := contexts.behind(owner)) is not None and (flags or flags.is_followed):
        if name in ("copy", "get", "items", "keys", "values"):
            return functools.partial(_ask, flags, name)
    return MISSING


def access(tracer: Tracer, flags: Flags, signal: object, *is_set: object) -> object:
    """`flags[signal]`, or an assignment to it."""

    def by_signal(signal: Any) -> object:
        eagerly(operator.getitem, flags.context.flags, signal)
        if not is_set:
            tracer.reads.decimal_flags()
            return flags.get(signal)
        if flags.is_followed:
            raise refuse_flags()
        flags[signal] = eagerly(bool, *is_set)
        return None

    return split(by_signal, signal)


def _ask(flags: Flags, method: str, *args: object) -> object:
    current().reads.decimal_flags()
    return eagerly(getattr(flags.spelt_out(), method), *args)


def _clear_flags(context: decimal.Context) -> None:
    tracer = current()
    contexts = tracer.reads.decimals
    tracer.notice_decimal_flags()
    if contexts.flags[context].is_followed and not tracer.embeds_state:
        tracer.note_act()
        given = None if context is contexts.of_the_thread else context
        call_with_copies(tracer, clear_flags, (given,), {}, None)
    context.clear_flags()
    contexts.flags[context].clear()


def _copy(context: decimal.Context) -> object:
    current().reads.decimals.note_made(made := context.copy(), context)
    return made


_METHODS = {"clear_flags": _clear_flags, "copy": _copy}
override(_ask, *_METHODS.values())(operator.call)


@override(decimal.Context)
def _new_context(cls: type, *args: object, **kwargs: object) -> object:
    current().reads.decimals.note_made(context := call_native(current(), cls, args, kwargs))
    return context


@override(decimal.getcontext)
def _present_context(_: object) -> object:
    reads = current().reads
    reads.root(decimal.Decimal)  # From here on, the thread's context is followed.
    if decimal.getcontext() is reads.decimals.of_the_thread:
        reads.result_of(decimal.getcontext, "decimal's context")
    return decimal.getcontext()


@override(decimal.localcontext)
def _local_context(function: object, *args: Any, **kwargs: Any) -> object:
    tracer = current()
    manager = call_native(tracer, function, args, kwargs)
    original = (args[0] if args else kwargs.get("ctx")) or decimal.getcontext()
    tracer.reads.root(decimal.Decimal)
    with manager as made:
        tracer.reads.decimals.note_made(made, None if "flags" in kwargs else original)
    return manager
