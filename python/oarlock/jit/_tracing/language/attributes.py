"""Reads and writes of attributes, which is how traced code reaches most outside state."""

from __future__ import annotations

import functools
from types import FunctionType, ModuleType
from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._errors import refusal
from oarlock.jit._tracing.language.calls import call, user_method
from oarlock.jit._tracing.outside.checks import Test
from oarlock.jit._tracing.paths.branches import branch, split
from oarlock.jit._tracing.program.rebuild import call_later
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import MISSING, Number, Run, Text

# A placeholder cannot answer these, and a program does not keep them.
_UNKNOWN_OF_TENSORS = frozenset({"is_leaf", "strides", "is_contiguous", "_version", "_identity"})


def get_attribute(owner: Any, name: str, lazily: bool = False) -> Any:
    """`getattr(owner, name)`. `lazily` means that the result is only appended to."""
    return split(lambda option: _get(current(), option, name, lazily), owner)


def _get(tracer: Tracer, owner: Any, name: str, lazily: bool) -> object:
    reads, cls = tracer.reads, type(owner)
    if cls in objects.PRIMITIVES or cls in (Number, Run, Text):
        return getattr(owner, name)
    if objects.is_tensor(owner):
        return _tensor_attribute(tracer, owner, name)
    if name == "__dict__" and objects.layout_of(cls) is None:
        raise refusal("conversion cannot follow these attributes by name. Use them directly")
    if issubclass(cls, ModuleType):
        getattr(owner, name, None)  # It may be imported only now.
        reads.variable(vars(owner), name, lazily)
        return getattr(owner, name)
    if issubclass(cls, type):
        reads.class_attribute(owner, name, lazily)
        if objects.is_user_class(cls):
            reads.class_attribute(cls, name, lazily)
        return getattr(owner, name)
    if cls is FunctionType and id(owner) in reads.steps and not hasattr(cls, name):
        reads.variable(_attributes_of(tracer, owner), name, lazily)
        return getattr(owner, name)
    if cls is super:
        return _inherited(tracer, owner, name)
    entry = reads.class_attribute(cls, name, lazily)
    if type(entry) is property and objects.is_user_function(entry.fget):
        return call(entry.fget, owner)
    if name == "__dict__":
        reads.fields(owner)
    elif objects.layout_of(cls) is not None:
        reads.field(owner, name, lazily=lazily)
    getter = user_method(tracer, entry, "__get__")
    if getter is not None or type(entry) is functools.cached_property:
        is_shadowed = name in getattr(owner, "__dict__", ()) and not hasattr(type(entry), "__set__")
        if not is_shadowed:
            return (
                _cached(owner, name, entry) if getter is None else call(getter, entry, owner, cls)
            )
    fallback = user_method(tracer, owner, "__getattr__")
    try:
        value = getattr(owner, name) if fallback is None else object.__getattribute__(owner, name)
    except AttributeError:
        if objects.layout_of(cls) is None and fallback is None:
            reads.opaque_attribute(owner, name, MISSING)
        if fallback is None:
            raise
        return call(fallback, owner, name)
    if objects.contents_of(owner) is None and (
        not callable(value) or objects.is_user_function(value)
    ):
        if cls.__module__.startswith("oarlock.optimizer"):
            raise refusal(f"{name} changes as the optimizer steps. Read it outside, and pass it in")
        reads.opaque_attribute(owner, name, value)
    return value


def _attributes_of(tracer: Tracer, function: FunctionType) -> dict[str, object]:
    """Like a module's, which needs it to be this very function at every call."""
    tracer.reads.checks.expect(tracer.reads.steps[id(function)], Test.EQUAL, function)
    return vars(function)


def _cached(owner: object, name: str, entry: Any) -> object:
    value = vars(owner)[name] = call(entry.func, owner)
    return value


def _inherited(tracer: Tracer, proxy: Any, name: str) -> object:
    bases = proxy.__self_class__.__mro__
    for base in bases[bases.index(proxy.__thisclass__) + 1 :]:
        entry = tracer.reads.class_attribute(base, name)
        if name in vars(base):
            if type(entry) is property:
                return call(entry.fget, proxy.__self__)
            break
    return getattr(proxy, name)


def _tensor_attribute(tracer: Tracer, tensor: Tensor, name: str) -> object:
    if name in _UNKNOWN_OF_TENSORS:
        raise refusal(
            f"Tensor.{name} is not known while converting. Read it outside, and pass it in"
        )
    if name == "grad":
        (grad,) = call_later(tracer, getattr, (tensor, name), {}, outputs=1)
        is_none = tracer.emit_number("is", bool, grad, None)
        return branch(
            is_none, lambda: None, lambda: tracer.placeholder(tensor._static_shape, tensor, grad)
        )
    if objects.is_user_class(type(tensor)):
        tracer.reads.class_attribute(type(tensor), name)
    if name in vars(tensor) or not hasattr(type(tensor), name):
        tracer.reads.opaque_attribute(tensor, name, vars(tensor).get(name, MISSING))
    return getattr(tensor, name)


def set_attribute(owner: Any, name: str, value: object = MISSING) -> None:
    """`setattr(owner, name, value)`, or `delattr` without a value."""
    split(lambda option: _set(current(), option, name, value), owner)


def _set(tracer: Tracer, owner: Any, name: str, value: object) -> None:
    given = () if value is MISSING else (value,)
    if objects.is_tensor(owner) and name == "grad":
        call_later(tracer, setattr, (owner, name, None if value is MISSING else value), {})
        return
    if not issubclass(type(owner), type | ModuleType):
        method = user_method(tracer, owner, "__setattr__" if given else "__delattr__")
        if method is not None:
            call(method, owner, name, *given)
            return
        entry = tracer.reads.class_attribute(type(owner), name)
        if type(entry) is property and objects.is_user_function(
            entry.fset if given else entry.fdel
        ):
            call(entry.fset if given else entry.fdel, owner, *given)
            return
        if (method := user_method(tracer, entry, "__set__" if given else "__delete__")) is not None:
            call(method, entry, owner, *given)
            return
    prepare_assignment(tracer, owner, name)
    if objects.is_tensor(owner) and given:
        split(functools.partial(setattr, owner, name), value)
    elif given:
        setattr(owner, name, value)
    else:
        delattr(owner, name)


def prepare_assignment(tracer: Tracer, owner: Any, name: str) -> None:
    """Make sure that the heap will see an assignment to `owner`, or refuse it."""
    heap, cls = tracer.heap, type(owner)
    if issubclass(cls, type | ModuleType):
        namespace = owner if issubclass(cls, type) else vars(owner)
        tracer.reads.assigning(heap.binding(namespace, name), objects.VALUE)
    elif cls is FunctionType and id(owner) in tracer.reads.steps and not hasattr(cls, name):
        tracer.reads.assigning(heap.binding(_attributes_of(tracer, owner), name), objects.VALUE)
    elif objects.layout_of(cls) is not None:
        if heap.first_contents(owner) is not None:
            tracer.reads.assigning(owner, name)
            if any(map(objects.is_layer_class, cls.__mro__)):
                tracer.reads.field(owner, "_sub_layers")  # A Layer also files its sublayers there.
    elif not (objects.is_tensor(owner) and name in ("stop_gradient", "trainable")):
        is_older = heap.is_outside(owner) or (heap.open and id(owner) in heap.open[-1].seen)
        if is_older or objects.is_tensor(owner) or objects.is_constant(owner):
            raise refusal(
                f"a program cannot set {name} on this {cls.__name__}. Set it outside the "
                "converted function, or keep the value in a plain object"
            )
