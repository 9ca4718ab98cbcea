"""Reads and writes of attributes, which is how traced code reaches most outside state."""

from __future__ import annotations

import collections
import functools
import inspect
import operator
from types import (
    CellType,
    DynamicClassAttribute,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._rewrite.usage import assigned_on_self
from oarlock.jit._state import State
from oarlock.jit._tracing.language import decimal_functions, numpy_functions, numpy_values, serving
from oarlock.jit._tracing.language.calls import (
    call,
    call_pure,
    check_lasting_change,
    override,
    override_methods,
    user_method,
)
from oarlock.jit._tracing.language.protocols import is_stand_in
from oarlock.jit._tracing.language.strings import joined_later
from oarlock.jit._tracing.outside.checks import Load, Test
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.paths.branches import branch, split
from oarlock.jit._tracing.program.callbacks import call_later
from oarlock.jit._tracing.program.identity import class_of, unless_joined
from oarlock.jit._tracing.program.tracer import Tracer, current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import (
    MISSING,
    NEEDS_NUMBER,
    Choice,
    Field,
    Formatting,
    Number,
    Run,
    Text,
    Unusable,
    untraced,
)
from oarlock.optimizer import Optimizer
from oarlock.optimizer.lr import LRScheduler

# A placeholder cannot answer these, and a program does not keep them.
_UNKNOWN_OF_TENSORS = frozenset({"is_leaf", "strides", "is_contiguous", "_version", "_identity"})
_GRADIENT_FLAGS = frozenset({"stop_gradient", "trainable", "requires_grad"})
_GRAD = ("grad", "grad_")
# What a built-in container or an array keeps besides its items.
_SETTINGS = frozenset({"maxlen", "default_factory", "strides", "base"})


def get_attribute(owner: Any, name: str, lazily: bool = False) -> Any:
    """`getattr(owner, name)`. `lazily` means that the result is only picked from."""
    if type(owner) not in (Choice, Unusable):
        return _get(current(), owner, name, lazily)
    return split(lambda option: _get(current(), option, name, lazily), owner)


def _get(tracer: Tracer, owner: Any, name: str, lazily: bool) -> object:
    reads, cls = tracer.reads, type(owner)
    if cls in objects.PRIMITIVES or cls is Run:
        return eagerly(getattr, owner, name)
    if name == "__class__" and (is_stand_in(owner) or objects.is_tensor(owner)):
        return class_of(tracer, owner)
    if is_stand_in(owner):
        return _stand_in_attribute(owner, name)
    if objects.is_tensor(owner):
        return _tensor_attribute(tracer, owner, name)
    if tracer.lifetimes is not None:
        tracer.lifetimes.note_read(owner, name)
    if name == "value" and issubclass(cls, State):
        return serving.read_state(tracer, owner)
    if name == "__dict__" and objects.layout_of(cls) is None:
        raise refusal("conversion cannot follow these attributes by name. Use them directly")
    if issubclass(cls, ModuleType):
        if name not in vars(owner) and objects.is_user_function(vars(owner).get("__getattr__")):
            reads.variable(vars(owner), name)
            return call(reads.variable(vars(owner), "__getattr__"), name)
        getattr(owner, name, None)  # It may be imported only now.
        reads.variable(vars(owner), name, lazily)
        return eagerly(getattr, owner, name)
    if issubclass(cls, type):
        return _class_attribute(tracer, owner, name, lazily)
    if cls is FunctionType and id(owner) in reads.steps and not hasattr(cls, name):
        reads.variable(_attributes_of(tracer, owner), name, lazily)
        return eagerly(getattr, owner, name)
    if (found := decimal_functions.attribute(tracer, owner, name)) is not MISSING:
        return found
    if cls is super:
        return _inherited(tracer, owner, name)
    entry = reads.class_attribute(cls, name, lazily)
    if isinstance(entry, property | DynamicClassAttribute) and _is_followed(entry.fget):
        return call(entry.fget, owner)
    if type(entry) is functools.singledispatchmethod:
        return functools.partial(_dispatch_method, entry, owner)
    if type(entry) is functools.partialmethod and type(entry.func) is FunctionType:
        function, args, keywords = (
            get_attribute(entry, part) for part in ("func", "args", "keywords")
        )
        return functools.partial(function, owner, *args, **keywords)
    is_users = False
    if name == "__dict__":
        tracer.heap.orders.check_known([owner])
        if not tracer.heap.is_outside(owner):  # A copy of the dict would not be the object's.
            tracer.heap.note_identified(getattr(owner, name, None))
        reads.fields(owner)
    elif objects.layout_of(cls) is not None:
        reads.field(owner, name, lazily=lazily)
    elif is_users := _is_the_users(tracer, owner, name):
        reads.variable(vars(owner), name, lazily)
    getter = user_method(tracer, entry, "__get__")
    if getter is not None or type(entry) is functools.cached_property:
        is_shadowed = name in getattr(owner, "__dict__", ()) and not hasattr(type(entry), "__set__")
        if not is_shadowed:
            return (
                _cached(owner, name, entry) if getter is None else call(getter, entry, owner, cls)
            )
    fallback = user_method(tracer, owner, "__getattr__")
    try:
        value = eagerly(getattr if fallback is None else object.__getattribute__, owner, name)
    except AttributeError:
        if objects.layout_of(cls) is None and fallback is None and not is_users:
            reads.opaque_attribute(owner, name, MISSING)
        if fallback is None:
            raise
        return call(fallback, owner, name)
    if objects.is_array(owner) and tracer.heap.is_outside(owner):
        if name in ("ctypes", "data"):
            raise refusal(f"conversion cannot see when an array's {name} changes. Read it outside")
        if name == "flags":
            reads.opaque_attribute(owner, "flags.num", value.num)
    if name == "flags" and objects.is_array(owner) and tracer.heap.predates_the_path(owner):
        tracer.heap.note_outside(value)  # To change them is to change the array.
    if type(entry) in (GetSetDescriptorType, MemberDescriptorType) and name in _SETTINGS:
        reads.opaque_attribute(owner, name, value)
    elif cls is CellType or (objects.contents_of(owner) is None and not is_users):
        is_data = not callable(value) or objects.is_user_function(value)
        if is_data and cls.__module__.startswith("oarlock.optimizer"):
            raise refusal(f"{name} changes as the optimizer steps. Read it outside, and pass it in")
        if is_data or _is_held(owner, name, value):
            reads.opaque_attribute(owner, name, value)
    return value


def _is_the_users(tracer: Tracer, owner: object, name: str) -> bool:
    """Whether it is an attribute that the user keeps on an outside optimizer or scheduler.

    Such a one is followed as a global variable is.
    """
    cls = type(owner)
    if not issubclass(cls, Optimizer | LRScheduler) or id(owner) not in tracer.reads.steps:
        return False
    return name not in _our_names(cls) and not hasattr(type(class_entry(cls, name)), "__get__")


@objects.cached_by_class
def _our_names(cls: type) -> frozenset[str]:
    """The attributes that oarlock's own part of a class defines or assigns."""
    ours = [vars(base) for base in cls.__mro__ if not objects.is_user_class(base)]
    methods = (entry for each in ours for entry in each.values() if type(entry) is FunctionType)
    assigned = (assigned_on_self(inspect.unwrap(method).__code__) for method in methods)
    return frozenset[str]().union(*ours, *assigned)


@override_methods((object,), "__getattribute__")
def _explicitly(method: Any, /, *args: Any, **kwargs: Any) -> object:
    """No check would cover what it reads of an opaque object."""
    tracer, owner = current(), method.__self__
    cls, own = type(owner), vars(method.__objclass__)["__getattribute__"]
    is_plain = class_entry(cls, "__getattribute__") is own and not hasattr(cls, "__getattr__")
    if is_plain and [type(each) for each in args] == [str] and not kwargs:
        return get_attribute(owner, *args)
    value = call_pure(tracer, method, args, kwargs)
    if objects.layout_of(cls) is None:
        tracer.reads.opaque_attribute(owner, args[0], value)
    return value


def _is_held(owner: object, name: str, value: object) -> bool:
    """Whether a callable is one that `owner` keeps, such as a scheduler, and not its method."""
    if name in getattr(owner, "__dict__", ()):
        return True
    return not inspect.isroutine(value) and not objects.is_constant(value)


def _is_followed(function: object) -> bool:
    """Whether calling it runs the user's code, as a decorator or a cache around that does.

    The getter of a quantized weight runs ops, and is followed too.
    """
    if getattr(function, "__module__", None) == "oarlock.quantization._layers":
        return True
    return callable(function) and objects.is_user_function(inspect.unwrap(function))


def _stand_in_attribute(value: Any, name: str) -> object:
    if numpy_values.is_numpy(value):
        return numpy_functions.attribute(value, name)
    if not hasattr(value.__class__, name):
        raise AttributeError(f"{value.__class__.__name__!r} object has no attribute {name!r}")
    if type(value) is not Number:
        value.refuse()
    if name in ("real", "numerator"):
        return +value
    if name == "is_integer":
        return functools.partial(operator.eq, value % 1, 0)
    raise refusal(NEEDS_NUMBER)


def _class_attribute(tracer: Tracer, owner: type, name: str, lazily: bool) -> object:
    entry, meta = tracer.reads.class_attribute(owner, name, lazily), type(owner)
    if objects.is_user_class(meta):
        of_meta = tracer.reads.class_attribute(meta, name, lazily)
        if type(of_meta) is property and _is_followed(of_meta.fget):
            return call(of_meta.fget, owner)
        fallback = user_method(tracer, owner, "__getattr__")
        if entry is MISSING and of_meta is MISSING and fallback is not None:
            return call(fallback, owner, name)
    if (getter := user_method(tracer, entry, "__get__")) is not None:
        return call(getter, entry, None, owner)
    return eagerly(getattr, owner, name)


def _dispatch_method(entry: Any, owner: object, /, *args: object, **kwargs: object) -> object:
    """A call of a `singledispatchmethod`."""
    overload = call(entry.dispatcher.dispatch, get_attribute(args[0], "__class__"))
    return call(overload.__get__(owner, type(owner)), *args, **kwargs)


override(_dispatch_method)(operator.call)


def _attributes_of(tracer: Tracer, function: FunctionType) -> dict[str, object]:
    """Like a module's, which needs it to be this very function at every call."""
    tracer.reads.checks.expect(tracer.reads.steps[id(function)], Test.EQUAL, function)
    return vars(function)


def _cached(owner: object, name: str, entry: Any) -> object:
    value = call(entry.func, owner)
    heap = current().heap
    heap.will_change(owner)
    heap.orders.note_added(owner, name, is_older=heap.predates_the_path(owner))
    vars(owner)[name] = value
    return value


def _inherited(tracer: Tracer, proxy: Any, name: str) -> object:
    bases = proxy.__self_class__.__mro__
    for base in bases[bases.index(proxy.__thisclass__) + 1 :]:
        entry = tracer.reads.class_attribute(base, name)
        if name in vars(base):
            if type(entry) is property:
                return call(entry.fget, proxy.__self__)
            break
    return eagerly(getattr, proxy, name)


def _tensor_attribute(tracer: Tracer, tensor: Tensor, name: str) -> object:
    if name in _UNKNOWN_OF_TENSORS:
        raise refusal(
            f"Tensor.{name} is not known while converting. Read it outside, and pass it in"
        )
    if name in _GRAD:
        (grad,) = call_later(tracer, getattr, (tensor, name), {}, outputs=1)
        is_none = tracer.emit_number("is", bool, grad, None)
        return branch(
            is_none, lambda: None, lambda: tracer.placeholder(tensor._static_shape, tensor, grad)
        )
    entry = class_entry(type(tensor), name)
    is_default = type(entry) in objects.PRIMITIVES  # A tensor may have its own.
    if entry is MISSING or is_default or _is_overridden(Tensor, name):
        unless_joined(
            tracer,
            tensor,
            lambda other: name in vars(other) or class_entry(type(other), name) is not entry,
        )
    if objects.is_user_class(type(tensor)):
        tracer.reads.class_attribute(type(tensor), name)
        if type(entry) is property and _is_followed(entry.fget):
            return call(entry.fget, tensor)
    if entry is vars(Tensor)["name"] and name not in vars(tensor):
        return _default_name(tracer, tensor)
    if name in vars(tensor) or is_default or not hasattr(type(tensor), name):
        tracer.reads.opaque_attribute(tensor, name, vars(tensor).get(name, entry))
    return eagerly(getattr, tensor, name)


def _default_name(tracer: Tracer, tensor: Tensor) -> object:
    """It comes of the tensor's identity, so each run spells it, unless Python looks into it."""
    unless_joined(tracer, tensor, tracer.heap.is_outside)
    step = tracer.reads.steps.get(id(tensor))
    text = Text([Field(Formatting(getattr, (tensor, "name"), {}))])
    if not tracer.embeds_state and (later := joined_later([text])) is not None:
        if step is not None:
            tracer.reads.reach(False, Load.CALL, step, _is_named)
        return later
    if step is None:
        return eagerly(getattr, tensor, "name")  # This refuses.
    with untraced():
        real: Any = tracer.reads.stands_for.get(id(tensor), tensor)
        name = real.name
    tracer.reads.opaque_attribute(tensor, "name", name)
    return name


def _is_named(tensor: Tensor) -> bool:
    return "name" in vars(tensor)


def _is_overridden(cls: type, name: str) -> bool:
    subclasses: list[type] = cls.__subclasses__()
    return any(name in vars(each) or _is_overridden(each, name) for each in subclasses)


def set_attribute(owner: Any, name: str, value: object = MISSING) -> None:
    """`setattr(owner, name, value)`, or `delattr` without a value."""
    split(lambda option: _set(current(), option, name, value), owner)


def _set(tracer: Tracer, owner: Any, name: str, value: object) -> None:
    given = () if value is MISSING else (value,)
    if objects.is_tensor(owner) and name in _GRAD:
        call_later(tracer, setattr, (owner, name, None if value is MISSING else value), {})
        return
    if name == "value" and issubclass(type(owner), State) and given:
        split(functools.partial(serving.assign_state, tracer, owner), value)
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
    if _is_a_scheduler_setting(tracer, owner, name) and type(value) in objects.PRIMITIVES:
        call_later(tracer, _assign, (owner, name, value), {})
        return
    prepare_assignment(tracer, owner, name, value)
    if objects.is_tensor(owner) and given:
        split(functools.partial(eagerly, setattr, owner, name), value)
    elif given:
        eagerly(setattr, owner, name, value)
    else:
        eagerly(delattr, owner, name)


def _is_a_scheduler_setting(tracer: Tracer, owner: object, name: str) -> bool:
    """Whether it is a plain value that oarlock keeps on an outside scheduler."""
    cls = type(owner)
    if not issubclass(cls, LRScheduler) or id(owner) not in tracer.reads.steps:
        return False
    return name in _our_names(cls) and type(vars(owner).get(name, MISSING)) in objects.PRIMITIVES


def _assign(owner: object, name: str, value: object) -> None:
    """A run makes its checks again after this, as it does not after a call of `setattr`."""
    setattr(owner, name, value)


def prepare_assignment(tracer: Tracer, owner: Any, name: str, value: object) -> None:
    """Make sure that the heap will see an assignment to `owner`, or refuse it."""
    heap, cls = tracer.heap, type(owner)
    if tracer.lifetimes is not None:
        tracer.lifetimes.note_access(owner, name, value, is_write=True)

    def note(holder: object, field: str) -> None:
        tracer.reads.assigning(holder, field)
        tracer.reads.storing(holder, field, value)

    is_setting = name == "default_factory" and issubclass(cls, collections.defaultdict)
    if name == "__class__" or is_setting or cls is collections.OrderedDict:  # The heap sees none.
        if cls is collections.OrderedDict or getattr(owner, name) is not value:
            check_lasting_change(tracer, owner, f"set {name} on")
    if issubclass(cls, type | ModuleType):
        namespace = owner if issubclass(cls, type) else vars(owner)
        note(heap.binding(namespace, name), objects.VALUE)
    elif cls is FunctionType and id(owner) in tracer.reads.steps and not hasattr(cls, name):
        note(heap.binding(_attributes_of(tracer, owner), name), objects.VALUE)
    elif _is_the_users(tracer, owner, name):
        note(heap.binding(vars(owner), name), objects.VALUE)
    elif (layout := objects.layout_of(cls)) is not None:
        heap.will_change(owner)
        if value is MISSING:
            heap.orders.matter |= heap.is_outside(owner)  # Another like it may have another order.
        elif layout.has_dict and name not in objects.instance_dict(owner):
            heap.orders.note_added(owner, name, is_older=heap.predates_the_path(owner))
        if heap.first_contents(owner) is not None:
            note(owner, name)
            if any(map(objects.is_layer_class, cls.__mro__)):
                tracer.reads.field(owner, "_sub_layers")  # A Layer also files its sublayers there.
    elif not (objects.is_tensor(owner) and name in _GRADIENT_FLAGS):
        if heap.predates_the_path(owner) or objects.is_tensor(owner) or objects.is_constant(owner):
            raise refusal(
                f"a program cannot set {name} on this {cls.__name__}. Set it outside the "
                "converted function, or keep the value in a plain object"
            )
