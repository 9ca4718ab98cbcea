"""Parts of the standard library that keep the user's functions, and call them later."""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import logging
import operator
import sys
import traceback
from typing import Any

import numpy as np

from oarlock.jit._errors import eagerly, is_user_module, refusal
from oarlock.jit._rewrite.function import is_rewritten
from oarlock.jit._tracing.language.attributes import get_attribute
from oarlock.jit._tracing.language.calls import (
    call,
    call_native,
    call_pure,
    check_lasting_change,
    override,
    override_all,
    override_methods,
)
from oarlock.jit._tracing.language.comparisons import compare
from oarlock.jit._tracing.language.protocols import get_item
from oarlock.jit._tracing.program.identity import assume_result, pin
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values import objects

_GENERIC: Any = functools.singledispatch(id)


@override_all(_GENERIC.dispatch.__code__)
def _dispatch(dispatch: Any, cls: type) -> object:
    tracer, found = current(), eagerly(dispatch, cls)
    if objects.is_user_function(found) and is_rewritten(found):
        return found
    pin(tracer, dispatch)
    return assume_result(tracer, lambda: dispatch(cls), f"the overload for {cls.__name__}")


@override_all(_GENERIC.__code__)
def _dispatched(function: Any, /, *args: object, **kwargs: object) -> object:
    if not args:
        return eagerly(function)
    pin(current(), function)
    return call(_dispatch(function.dispatch, get_attribute(args[0], "__class__")), *args, **kwargs)


@override(contextlib.ContextDecorator._recreate_cm, contextlib.AbstractContextManager.__enter__)
def _itself(_: object, manager: object) -> object:
    return manager


@override(contextlib._GeneratorContextManager._recreate_cm)
def _recreated(_: object, manager: Any) -> object:
    """A `contextmanager` that decorates a function starts its generator anew at each call."""
    parts = (get_attribute(manager, name) for name in ("func", "args", "kwds"))
    function, args, kwargs = parts
    return type(manager)(functools.partial(call, function), args, kwargs)


@override_all(operator.attrgetter)
def _attributes(getter: Any, owner: object, /) -> object:
    _, names = getter.__reduce__()
    found = [functools.reduce(get_attribute, name.split("."), owner) for name in names]
    return found[0] if len(found) == 1 else tuple(found)


@override_all(operator.itemgetter)
def _items(getter: Any, container: object, /) -> object:
    _, keys = getter.__reduce__()
    found = [get_item(container, key) for key in keys]
    return found[0] if len(found) == 1 else tuple(found)


@override_all(operator.methodcaller)
def _method_result(caller: Any, owner: object, /) -> object:
    make, args = caller.__reduce__()
    kwargs = {}
    if type(make) is functools.partial:  # It is pickled so if it has keywords.
        args, kwargs = make.args + args, make.keywords
    name, *given = args
    if current().heap.is_outside(caller):
        for value in (*given, *kwargs.values()):
            current().reads.root(value)
    return call(get_attribute(owner, name), *given, **kwargs)


@override(collections.namedtuple)
def _named_tuple(
    make: Any, /, *args: object, module: str | None = None, **kwargs: object
) -> object:
    """It takes the module of its caller, which here is the tracer."""
    names = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe()))
    module = module or next(filter(is_user_module, names), None)
    return call_native(current(), make, args, kwargs | {"module": module})


@override(copy.copy)
def _copy(function: Any, /, x: object) -> object:
    """A copy has its attributes in the original's order, which a tensor may decide."""
    if type(x) in (dict, set):  # Unlike other library code, it compares their keys with no others.
        return call(get_attribute(x, "copy"))
    made = call_native(tracer := current(), function, (x,), {})
    if made is not x:
        tracer.heap.orders.note_copy([x], made)
    return made


@override(copy.deepcopy)
def _deep_copy(function: Any, /, x: object, memo: Any = None) -> object:
    memo = {} if memo is None else memo
    known = set(memo)
    made = call_native(tracer := current(), function, (x, memo), {})
    for original in memo.get(id(memo), ()):  # It keeps them alive there.
        if id(original) not in known:
            tracer.heap.orders.note_copy([original], memo.get(id(original)))
    return made


@override(logging.getLogger)
def _logger(get: Any, name: str | None = None) -> object:
    """A logger is older than the trace, though the call is the only way that leads to it."""
    logger = eagerly(get, name)
    current().reads.root(logger)
    return logger


@override_methods((BaseException,), "add_note")
def _add_note(method: Any, /, *args: object) -> object:
    tracer, error = current(), method.__self__
    if tracer.heap.is_outside(error):
        check_lasting_change(tracer, error, "add a note to")
    tracer.heap.will_change_error(error)
    return call_pure(tracer, method, args, {})


@override_methods((np.ndarray,), "setflags", "resize")
def _change_form(method: Any, /, *args: object, **kwargs: object) -> object:
    tracer, array = current(), method.__self__
    if args or kwargs != {"write": array.flags.writeable}:
        check_lasting_change(tracer, array, f"call {method.__name__} of")
    try:
        return call_pure(tracer, method, args, kwargs)
    except ValueError as error:
        if "referenced" in str(error):  # The tracer refers to the array as well.
            raise refusal("a program cannot resize an array in place. Use np.resize") from None
        raise


@override(operator.is_, operator.is_not)
def _is(function: object, left: object, right: object, /) -> object:
    return compare(left, "is" if function is operator.is_ else "is not", right)


@override(operator.getitem)
def _getitem(_: object, container: object, key: object, /) -> object:
    return get_item(container, key)


@override(operator.call)
def _call(_: object, function: object, /, *args: object, **kwargs: object) -> object:
    return call(function, *args, **kwargs)
