"""Reads and writes the contents of Python objects, one level deep, running none of their code."""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import operator
from collections.abc import Callable, Iterable
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple, TypeVar

import numpy as np

from oarlock import _C
from oarlock._device import Place
from oarlock._tensor import Tensor
from oarlock.jit._errors import is_user_module
from oarlock.jit._tracing.values import arrays, symbolic
from oarlock.jit._tracing.values.symbolic import MISSING

T = TypeVar("T")

VALUE = ""  # The name of the only field of a cell or a Binding.

PRIMITIVES = frozenset({type(None), bool, int, float, str, bytes})
_SPELT = (complex, range, Place, np.generic, np.dtype)
_SINGLETONS = (type, ModuleType, enum.Enum, _C.Op, type(...), type(MISSING), np.ufunc)
_CONTAINERS = (collections.OrderedDict, dict, list, collections.deque, set, frozenset, tuple)
_MIXINS = (contextlib.AbstractContextManager, contextlib.ContextDecorator)
_PLAIN_MODULES = frozenset(
    {
        "collections",
        "oarlock._ops",  # The named tuples that ops return.
        "collections.abc",
        "typing",
        "abc",
        "argparse",
        symbolic.__name__,
        arrays.__name__,
    }
)
_LAYER_MODULES = ("oarlock.nn", "oarlock.distributed._data_parallel", "oarlock.onnx._import.layer")
_NEVER_CONSTANT = frozenset({list, tuple, dict, CellType, Tensor})  # The commonest, for speed.
_IMMUTABLE_TYPE, HEAP_TYPE = 1 << 8, 1 << 9


class Binding:
    """A global variable, or an attribute of a class."""

    def __init__(self, owner: dict[str, object] | type, name: str) -> None:
        self.owner = owner
        self.name = name

    def get(self) -> object:
        return (self.owner if isinstance(self.owner, dict) else vars(self.owner)).get(
            self.name, MISSING
        )

    def set(self, value: object) -> None:
        if isinstance(self.owner, dict):
            _store(self.owner, self.name, value)
        elif value is not MISSING:
            type.__setattr__(self.owner, self.name, value)
        elif self.name in vars(self.owner):
            type.__delattr__(self.owner, self.name)


class Contents(NamedTuple):
    items: Any  # A dict for a mapping, a list for any other container, else None.
    fields: dict[str, object]

    def values(self) -> list[object]:
        items = self.items or ()
        return [*items, *(items.values() if type(items) is dict else ()), *self.fields.values()]


class Layout(NamedTuple):
    container: Any  # The built-in container that the class derives from, if any.
    has_dict: bool
    slots: dict[str, MemberDescriptorType]

    @property
    def is_frozen(self) -> bool:
        return self.container in (tuple, frozenset) and not self.has_dict


def cached_by_class(function: Callable[[type], T]) -> Callable[[type], T]:
    return functools.lru_cache(maxsize=1024)(function)


def is_tensor(value: object) -> bool:
    return issubclass(type(value), Tensor)


def is_user_class(cls: type) -> bool:
    """A class that `exec` made in a bare namespace claims to be from builtins."""
    module = cls.__module__
    return is_user_module(module) or (module == "builtins" and is_written_in_python(cls))


def is_written_in_python(cls: type) -> bool:
    is_mutable = cls.__flags__ & HEAP_TYPE and not cls.__flags__ & _IMMUTABLE_TYPE
    return bool(is_mutable) and type(vars(cls).get("__new__")) is not BuiltinFunctionType


def is_array(value: object) -> bool:
    return issubclass(type(value), (np.ndarray, bytearray))


def holds_objects(value: Any) -> bool:
    return issubclass(type(value), np.ndarray) and value.dtype == object


def is_layer_class(cls: type) -> bool:
    return str(cls.__module__).startswith(_LAYER_MODULES)


def is_user_function(value: object) -> bool:
    """By where its code lives: `functools.wraps` makes `__module__` lie."""
    return type(value) is FunctionType and is_user_module(value.__globals__.get("__name__"))


def is_spelt(value: object) -> bool:
    """Whether it is immutable, and equal to whatever has its type and its repr."""
    cls = type(value)
    return issubclass(cls, _SPELT) or cls.__module__ in ("fractions", "decimal", "pathlib")


def is_constant(value: object) -> bool:
    """Whether it means the same at every call and on every path, and so can be kept as it is."""
    cls = type(value)
    if cls in _NEVER_CONSTANT:
        return False
    if cls in PRIMITIVES or issubclass(cls, _SINGLETONS) or is_spelt(value):
        return True
    if cls is BuiltinFunctionType:
        return isinstance(getattr(value, "__self__", None), ModuleType | None)
    return type(value) is FunctionType and not value.__closure__ and not is_user_function(value)


def spelling(value: object) -> tuple[type, str]:
    return type(value), repr(value)


def constant_key(value: object) -> object:
    return spelling(value) if type(value) in PRIMITIVES or is_spelt(value) else id(value)


def same(a: object, b: object) -> bool:
    return a is b or (type(a) is type(b) and type(a) in PRIMITIVES and repr(a) == repr(b))


@cached_by_class
def layout_of(cls: type) -> Layout | None:
    """None if instances hold state that cannot be seen, or that is not the user's to roll back."""
    if cls.__module__ == symbolic.__name__ and not issubclass(cls, tuple):
        return None
    slots: dict[str, MemberDescriptorType] = {}
    for base in cls.__mro__:
        if base in (*_CONTAINERS, collections.defaultdict, SimpleNamespace, object, *_MIXINS):
            continue
        is_plain = is_written_in_python(base) and (is_user_class(base) or is_layer_class(base))
        if not is_plain and base.__module__ not in _PLAIN_MODULES:
            return None
        slots |= {k: v for k, v in vars(base).items() if type(v) is MemberDescriptorType}
    container = next((base for base in _CONTAINERS if issubclass(cls, base)), None)
    has_dict = cls.__dictoffset__ != 0 and cls is not collections.OrderedDict
    return None if cls is object else Layout(container, has_dict, slots)


def instance_dict(value: object) -> dict[str, object]:
    found: dict[str, object] = object.__getattribute__(value, "__dict__")
    return found


def contents_of(value: Any) -> Contents | None:
    cls = type(value)
    if cls is CellType or cls is Binding:
        held = value.get() if cls is Binding else cell_value(value)
        return Contents(None, {} if held is MISSING else {VALUE: held})
    if cls is list or cls is tuple or cls is dict:
        return Contents(value.copy() if cls is dict else list(value), {})
    if is_array(value):
        if holds_objects(value):
            return Contents(list(np.asarray(value).flat), {})
        return Contents([bytes(value) if isinstance(value, bytearray) else value.tobytes()], {})
    layout = layout_of(cls)
    if layout is None:
        return None
    fields = dict(instance_dict(value)) if layout.has_dict else {}
    for name, slot in layout.slots.items():
        try:
            fields[name] = slot.__get__(value)
        except AttributeError:
            continue
    base = layout.container
    if base is None:
        return Contents(None, fields)
    return Contents(
        dict(base.items(value)) if issubclass(base, dict) else list(base.__iter__(value)), fields
    )


def cell_value(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def same_items(a: Any, b: Any) -> bool:
    if a is None or b is None:
        return a is b
    if len(a) != len(b) or not _all_same(a, b):
        return False
    return type(a) is not dict or _all_same(a.values(), b.values())


def _all_same(a: Iterable[object], b: Iterable[object]) -> bool:
    return all(map(operator.is_, a, b)) or all(map(same, a, b))


def changed_fields(a: Contents, b: Contents) -> list[str]:
    return [
        name
        for name in a.fields | b.fields
        if not same(a.fields.get(name, MISSING), b.fields.get(name, MISSING))
    ]


def same_contents(a: Contents, b: Contents) -> bool:
    return same_items(a.items, b.items) and same_items(a.fields, b.fields)


def set_field(holder: Any, name: str, value: object) -> None:
    """Assign a field, or delete it if `value` is MISSING."""
    if type(holder) is Binding:
        holder.set(value)
    elif type(holder) is CellType:
        holder.cell_contents = value
        if value is MISSING:
            del holder.cell_contents
    elif (layout := layout_of(type(holder))) is not None and name in layout.slots:
        layout.slots[name].__set__(holder, value)
        if value is MISSING:
            layout.slots[name].__delete__(holder)
    else:
        _store(instance_dict(holder), name, value)


def _store(mapping: dict[str, object], name: str, value: object) -> None:
    if value is MISSING:
        mapping.pop(name, None)
    else:
        mapping[name] = value


def set_items(holder: Any, items: Any) -> None:
    if holds_objects(holder):
        if (array := np.asarray(holder)).flags.writeable:  # Otherwise it changes with its base.
            array[...] = np.fromiter(items, object).reshape(array.shape)
        return
    if isinstance(holder, np.ndarray):
        holder[...] = np.frombuffer(items[0], holder.dtype).reshape(holder.shape)
        return
    if isinstance(holder, bytearray):
        holder[:] = items[0]
        return
    layout = layout_of(type(holder))
    assert layout is not None
    base = layout.container
    if _has_the_places(base, holder, items):  # A loop over it may be under way.
        for key, item in items.items() if type(items) is dict else enumerate(items):
            base.__setitem__(holder, key, item)
        return
    base.clear(holder)
    if issubclass(base, dict):
        for key, item in items.items():
            base.__setitem__(holder, key, item)
    else:
        (base.update if base is set else base.extend)(holder, items)


def _has_the_places(base: Any, holder: object, items: Any) -> bool:
    if base in (list, set) or base.__len__(holder) != len(items):
        return False
    return base is collections.deque or _all_same(list(base.__iter__(holder)), items)


def write(holder: object, contents: Contents) -> None:
    """Make `holder` hold `contents`, touching only what differs."""
    present = contents_of(holder)
    assert present is not None
    if not same_items(present.items, contents.items):
        set_items(holder, contents.items)
    for name in changed_fields(present, contents):
        set_field(holder, name, contents.fields.get(name, MISSING))
    if len(contents.fields) > 1 and list(present.fields) != list(contents.fields):
        for name in contents.fields:
            move_to_end(holder, name)


def put_in_order(holder: object, names: Iterable[str]) -> None:
    """Put these attributes first."""
    for name in dict.fromkeys([*names, *instance_dict(holder)]):
        move_to_end(holder, name)


def move_to_end(holder: object, name: str) -> None:
    if type(holder).__dictoffset__ and name in (fields := instance_dict(holder)):
        fields[name] = fields.pop(name)


def make_like(model: Any, frozen_items: Iterable[object] = (), cls: type | None = None) -> Any:
    """A new object of `model`'s class, empty unless it is a tuple or a frozenset.

    `cls` is the class that the model had, before `Lifetimes` disarmed it.
    """
    cls = cls or type(model)
    layout = layout_of(cls)
    assert layout is not None
    if layout.container in (tuple, frozenset):
        return layout.container.__new__(cls, frozen_items)
    base: Any = (
        SimpleNamespace if isinstance(model, SimpleNamespace) else layout.container or object
    )
    made = base.__new__(cls)
    if isinstance(model, collections.defaultdict):
        made.default_factory = model.default_factory
    elif isinstance(model, collections.deque):
        collections.deque.__init__(made, (), model.maxlen)
    return made
