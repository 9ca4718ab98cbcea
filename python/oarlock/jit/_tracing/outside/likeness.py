"""What the checks assume of a value that is older than the trace, by its kind.

A value is assumed to be *like* the one traced, not the same object: a tensor keeps its shape and
becomes an input, a container keeps its structure, an object keeps the attributes that were read.
"""

from __future__ import annotations

import array
import collections
import decimal
import enum
import functools
import operator
import threading
from collections.abc import Callable, Collection, Hashable
from types import BuiltinMethodType, CellType, FunctionType, MappingProxyType, MethodType
from typing import Any

import numpy as np

from oarlock import _C
from oarlock.jit._converted import BoundConverted
from oarlock.jit._rewrite.last_use import FOR_GOOD
from oarlock.jit._tracing.outside.checks import Checks, Load, Test, show
from oarlock.jit._tracing.outside.decimals import Contexts, flag_names, flags_of, settings_of
from oarlock.jit._tracing.outside.heap import Heap
from oarlock.jit._tracing.outside.journal import Clock
from oarlock.jit._tracing.outside.uses import ALL_FIELDS, Part, Uses
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import VALUE, Binding, layout_of
from oarlock.jit._tracing.values.symbolic import MISSING
from oarlock.optimizer import Optimizer

_PARTS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    BoundConverted: ("_cache", "_bound"),
    slice: ("start", "stop", "step"),
}
_OPAQUE_PARTS: dict[type, tuple[str, ...]] = {
    BuiltinMethodType: ("__self__",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.cached_property: ("func",),
}
SETTINGS = {collections.deque: "maxlen", collections.defaultdict: "default_factory"}
_VIEWS = (MappingProxyType, *map(type, ({}.keys(), {}.values(), {}.items())), array.array)
LAYER_BOOKKEEPING = ("_full_name", "_persistable_buffers", "_dtype")  # No forward reads these.

_PICKABLE = (
    list,
    dict,
    collections.Counter,
    collections.OrderedDict,
    collections.defaultdict,
    set,
    frozenset,
    np.ndarray,
)
_LONG_TUPLE = 16  # Above this, one of plain values is checked in a single step, mostly by identity.

_array_form = operator.attrgetter("shape", "strides", "flags.writeable", "dtype.str", "dtype.names")


def array_fingerprint(data: Any) -> object:
    if isinstance(data, bytearray):
        return bytes(data)
    return data.shape, data.dtype.str, data.tobytes()


def _numpy_settings() -> object:
    return *np.geterr().values(), *np.get_printoptions().values()


def _flags_in_words(context: decimal.Context | None) -> str:
    return flag_names(flags_of(context))


class Likeness:
    def __init__(self, heap: Heap, clock: Clock, on_instance: Callable[[object], None]) -> None:
        self.checks = Checks()
        self.steps: dict[int, int] = {}  # From an object's id to the step that loads it.
        self.tuple_steps: dict[int, list[int]] = collections.defaultdict(list)  # One for each way.
        self.stands_for: dict[int, object] = {}  # From a placeholder's id to its argument.
        self.uses = Uses(self.checks)
        self.unread: set[int] = set()  # The ids of the containers that were at most picked from.
        self.decimals = Contexts(heap.open)
        self._heap, self._tick = heap, clock.tick
        self._on_instance = on_instance
        self._first_numpy_settings = _numpy_settings()
        self._loaded: dict[tuple[int, int, object], int] = {}
        self._all_fields: set[tuple[int, tuple[str, ...]]] = set()
        self.glanced: set[int] = set()  # The ids of those that were read whole, and let go.
        self._flag_questions: dict[decimal.Context | None, Callable[[], str]] = {}

    def root(self, value: object) -> None:
        """Reach a value that will be this very object at every call."""
        if objects.is_constant(value):
            self._note_settings(value)
        else:
            self.reach(value, Load.CONSTANT, 0, value, lazily=id(value) in self.steps)

    def _note_settings(self, value: object) -> None:
        """The arithmetic of NumPy and of `decimal` runs unseen, and reads the thread's settings."""
        cls = value if issubclass(type(value), type) else type(value)
        if value is np or issubclass(cls, (np.ndarray, np.generic, np.ufunc)):  # type: ignore[arg-type]
            self._keeps_giving(_numpy_settings, self._first_numpy_settings, "NumPy's settings")
        if not issubclass(cls, (decimal.Decimal, decimal.Context)):  # type: ignore[arg-type]
            return
        for given in (None, value if isinstance(value, decimal.Context) else None):
            is_own = given in self.decimals.flags and given is not self.decimals.of_the_thread
            if given not in self.decimals.followed and not is_own:
                self.decimals.follow(given)
                first = settings_of(given or self.decimals.of_the_thread)
                ask = functools.partial(settings_of, given)
                self._keeps_giving(ask, first, "decimal's context")

    def decimal_flags(self) -> None:
        """Assume the flags that the outside contexts began with, since any other may copy them."""
        for given in self.decimals.followed:
            ask = self._flag_questions.setdefault(given, functools.partial(_flags_in_words, given))
            first = flag_names(self.decimals.first_flags(given))
            self._use(ask, "flags", self._keeps_giving(ask, first, "decimal's flags"))

    def result_of(self, function: Callable[[], object], name: str) -> None:
        """Assume that `function`, which must be cheap and harmless, keeps giving its result."""
        self._keeps_giving(function, function(), name)

    def _keeps_giving(self, function: Callable[[], object], result: object, name: str) -> int:
        source = self._load(Load.CONSTANT, 0, function)
        if (Load.CALL, source, None) not in self._loaded:
            step = self.checks.add(Load.CALL, source, operator.call, Test.EQUAL, result)
            self._loaded[Load.CALL, source, None] = step
            self.checks.names[step] = name
        return self._loaded[Load.CALL, source, None]

    def reach(self, value: Any, load: Load, source: int, key: object, lazily: bool = False) -> int:
        """Assume that a load gives a value like `value`. `lazily` leaves a container unread."""
        address = load, source, id(key) if load == Load.CONSTANT else key
        step = self._loaded.get(address)
        if step is None:
            step = self._loaded[address] = len(self.checks.steps)
            self._check(value, load, source, key)
            self._note_settings(value)
        if not (lazily and type(value) in _PICKABLE):
            self.whole(value)
        return step

    def part(self, container: Any, key: Any, *, lazily: bool = False, always: bool = False) -> None:
        """Assume one item of an unread list or dict, unless the trace has replaced it."""
        first, is_list = self.first_item(container, key), type(container) is list
        load, step = Load.INDEX if is_list else Load.ITEM, None
        if always or objects.same(first, item_of(container, key)):
            step = self.reach(first, load, self.steps[id(container)], key, lazily)
        self._use_items(container, (load, key), step)

    def first_item(self, container: object, key: object) -> object:
        return item_of(self._heap.watch(container).items, key)

    def answer(self, container: object, question: Callable[[Any], object], words: str) -> None:
        """Assume `question(container)` of an unread container. `words` follow its name."""
        source = self.steps[id(container)]
        address = Load.CALL, source, words
        if address not in self._loaded:
            is_changeable = isinstance(container, list | dict)
            first = self._heap.watch(container).items if is_changeable else container
            step = self.checks.add(Load.CALL, source, question, Test.EQUAL, question(first))
            self._loaded[address] = step
            self.checks.names[step] = self.checks.name(source) + words
            if objects.is_array(container):
                self.checks.opaque.add(step)
        self._use_items(container, address, self._loaded[address])

    def is_intact(self, container: Any) -> bool:
        """Whether an unread container has not been appended to."""
        return type(container) is not list or len(container) == self.first_length(container)

    def first_length(self, container: object) -> int:
        return len(self._heap.watch(container).items)

    def _use(self, holder: object, name: Hashable, step: int | None = None) -> None:
        part = Part(id(holder), name)
        self.uses.note(part, FOR_GOOD if self._heap.journal.is_standing else self._tick())
        if step is not None:
            self.uses.parts[step] = part

    def _use_items(self, container: object, name: Hashable, step: int | None = None) -> None:
        self._use(container, name, step)
        tick = self.uses.last_tick[Part(id(container), name)]
        self.uses.read[id(container)] = max(tick, self.uses.read.get(id(container), 0))

    def _load(self, load: Load, source: int, key: object) -> int:
        """A step that only leads to others."""
        address = ~load, source, id(key) if load == Load.CONSTANT else key
        if address not in self._loaded:
            self._loaded[address] = self.checks.add(load, source, key)
        return self._loaded[address]

    def _check(self, value: Any, load: Load, source: int, key: object) -> None:
        add, cls = self.checks.add, type(value)
        if cls not in objects.PRIMITIVES and objects.is_spelt(value):
            # A run sets flags in the very context that was traced.
            step = add(load, source, key, *((Test.EQUAL, value) if cls is decimal.Context else ()))
            add(Load.CALL, step, objects.spelling, Test.EQUAL, objects.spelling(value))
        elif objects.is_constant(value):
            step = add(load, source, key, Test.EQUAL, value)
            if self._heap.keeps_identity(value):
                add(Load.CALL, step, id, Test.EQUAL, id(value))
            if issubclass(cls, enum.Enum) and objects.is_user_class(cls):
                self._on_instance(value)
        elif id(value) in self.steps:
            add(load, source, key, Test.ALIAS, self.steps[id(value)])
        elif parts := _PARTS.get(BoundConverted if issubclass(cls, BoundConverted) else cls):
            step = add(load, source, key, cls=cls)
            if cls is not MethodType:
                self._remember(value, step)
            for part in parts:
                self.reach(getattr(value, part), Load.ATTRIBUTE, step, part)
        elif objects.is_tensor(value):
            real = self.stands_for.get(id(value), value)
            step = add(load, source, key, Test.TENSOR, _C.jit.tensor_pattern(value), type(real))
            self.steps[id(real)] = self._remember(value, step)
            self.checks.tensors[step] = show(value)
            if objects.is_user_class(cls):
                self._on_instance(value)
        elif objects.is_array(value):
            step = self._remember(value, add(load, source, key, cls=cls))
            if not issubclass(cls, bytearray):
                add(Load.CALL, step, _array_form, Test.EQUAL, _array_form(value))
            self._heap.watch(value)
            self.unread.add(id(value))
            if hasattr(value, "__dict__"):
                self.reach(vars(value), Load.ATTRIBUTE, step, "__dict__")
            if getattr(value, "dtype", None) == "object":
                self.whole(value)
        elif cls is FunctionType:
            self._remember(value, add(load, source, key, cls=cls))
        elif (layout := layout_of(cls)) is None:
            self._opaque(value, self._remember(value, add(load, source, key, Test.EQUAL, value)))
        elif (
            cls is tuple
            and len(value) > _LONG_TUPLE
            and objects.PRIMITIVES.issuperset(map(type, value))
        ):
            self.tuple_steps[id(value)].append(add(load, source, key, Test.EQUAL, value))
            self._heap.note_outside(value)
        elif layout.is_frozen and issubclass(cls, tuple):
            step = add(load, source, key, cls=cls)
            self.tuple_steps[id(value)].append(step)
            self._heap.note_outside(value)
            self._sequence(list(tuple.__iter__(value)), step)
        else:
            step = self._remember(value, add(load, source, key, cls=cls))
            self._heap.watch(value)
            if layout.container is not None:
                self.unread.add(id(value))
            for base, setting in SETTINGS.items():
                if issubclass(cls, base):
                    self.reach(getattr(value, setting), Load.ATTRIBUTE, step, setting)
            if objects.is_layer_class(cls):
                # oarlock's own layers run as they are, so they do not report what they read.
                self.fields(value, but=LAYER_BOOKKEEPING)
            elif objects.is_user_class(cls):
                self._on_instance(value)

    def _opaque(self, value: Any, step: int) -> None:
        """Follow what can be seen of an object that is held to its identity."""
        cls = type(value)
        if objects.is_user_class(cls):
            self._on_instance(value)
        for part in _OPAQUE_PARTS.get(cls, ()):
            self.root(getattr(value, part))
        if issubclass(cls, Optimizer):  # Its scheduler is outside, by whatever way it is reached.
            self.root(vars(value).get("_learning_rate"))
        if issubclass(cls, threading.Condition):
            self.root(vars(value).get("_lock"))
        if issubclass(cls, _VIEWS):
            copy: Any = dict if cls is MappingProxyType else tuple
            self.reach(copy(value), Load.CALL, step, copy)

    def _remember(self, value: object, step: int) -> int:
        self._heap.note_outside(value)
        self.steps[id(value)] = step
        return step

    def _sequence(self, items: list[object], step: int) -> None:
        self.checks.expect(step, Test.LENGTH, len(items))
        for index, item in enumerate(items):
            self.reach(item, Load.INDEX, step, index)

    def items(self, container: object) -> None:
        """Assume all that a container held at first, for code that may also change it."""
        self.whole(container)
        self._heap.will_change(container)

    def whole(self, container: Any) -> None:
        """The same, for code that announces its changes."""
        if id(container) not in self.unread:
            return
        self.unread.remove(id(container))
        first, step = self._heap.watch(container), self.steps[id(container)]
        self.uses.held.add(step)
        self.uses.read[id(container)] = FOR_GOOD
        layout = layout_of(type(container))
        if layout is None:
            self.checks.add(
                Load.CALL, step, array_fingerprint, Test.EQUAL, array_fingerprint(container)
            )
            for item in container.flat if getattr(container, "dtype", None) == "object" else ():
                self.root(item)
        elif layout.container is list:
            self._sequence(first.items, step)
        elif type(first.items) is dict:
            self.checks.expect(step, Test.KEYS, tuple(first.items))
            for key, item in first.items.items():
                self.root(key)
                self.reach(item, Load.ITEM, step, key)
        else:
            self._sequence(first.items, self.checks.add(Load.CALL, step, tuple))

    def glance(self, container: Any) -> None:
        """Like `whole`, for code that has done with the container by now and has not changed it."""
        if id(container) not in self.unread or not isinstance(container, list | dict):
            return self.whole(container)
        if id(container) not in self.glanced:
            self.glanced.add(id(container))
            first, source = self._heap.watch(container).items, self.steps[id(container)]
            is_list = type(container) is list
            form: Any = len if is_list else tuple
            steps = [self.checks.add(Load.CALL, source, form, Test.EQUAL, form(first))]
            words = "the length of" if is_list else "the keys of"
            self.checks.names[steps[0]] = f"{words} {self.checks.name(source)}"
            for key, item in enumerate(first) if is_list else first.items():
                self.root(key)
                steps.append(self.reach(item, Load.INDEX if is_list else Load.ITEM, source, key))
            for step in steps:
                self.uses.parts.setdefault(step, Part(id(container), ALL_FIELDS))
        return self._use_items(container, ALL_FIELDS)

    def field(self, holder: Any, name: str, *, always: bool = False, lazily: bool = False) -> None:
        """Assume a field's first value, unless the trace has since replaced it with its own."""
        if type(holder) is Binding or id(holder) in self.steps:
            self._use(holder, name)
            self._assume_field(holder, name, always, lazily)

    def _assume_field(self, holder: Any, name: str, always: bool, lazily: bool = False) -> None:
        first, layout = self._heap.first_contents(holder), layout_of(type(holder))
        now = field_value(holder, name)
        value = now if first is None else first.fields.get(name, MISSING)
        if value is not now and not always:
            return
        if type(holder) is Binding:
            self._binding(holder, value, lazily)
        elif type(holder) is CellType:
            step = self.reach(value, Load.CELL, self.steps[id(holder)], None, lazily)
            self.uses.parts[step] = Part(id(holder), name)
        elif layout is not None and name in layout.slots:
            step = self.reach(value, Load.ATTRIBUTE, self.steps[id(holder)], name, lazily)
            self.uses.parts[step] = Part(id(holder), name)
        elif layout is not None and layout.has_dict:
            step = self.reach(value, Load.ITEM, self._attributes(holder), name, lazily)
            self.uses.parts[step] = Part(id(holder), name)

    def _attributes(self, holder: object) -> int:
        step = self._load(Load.ATTRIBUTE, self.steps[id(holder)], "__dict__")
        self.uses.parts[step] = Part(id(holder), ALL_FIELDS)
        return step

    def _binding(self, binding: Binding, value: object, lazily: bool) -> None:
        owner = self._load(Load.CONSTANT, 0, binding.owner)
        if isinstance(binding.owner, dict):
            step = self.reach(value, Load.ITEM, owner, binding.name, lazily)
            self.uses.parts[step] = Part(id(binding), VALUE)
            module = binding.owner.get("__name__")
            self.checks.names[step] = f"{module}.{binding.name}" if module else binding.name
        elif value is not MISSING:
            self.reach(value, Load.CLASS_ENTRY, owner, binding.name, lazily)

    def fields(self, instance: object, but: Collection[str] = ()) -> None:
        """Assume every attribute of an object, and that it gains none."""
        first, layout = self._heap.first_contents(instance), layout_of(type(instance))
        if first is None or layout is None:
            return
        self._use(instance, ALL_FIELDS)
        if not but:  # Only a layer's forward leaves any out, and that changes none.
            self._heap.will_change(instance)
        if (id(instance), tuple(but)) in self._all_fields:
            return
        self._all_fields.add((id(instance), tuple(but)))
        if layout.has_dict:
            names = tuple(name for name in first.fields if name not in layout.slots)
            self.checks.expect(self._attributes(instance), Test.KEYS, names)
        for name in [*first.fields, *layout.slots]:
            if name not in but:
                self._assume_field(instance, name, always=True)


def item_of(container: Any, key: Any) -> object:
    return container[key] if type(container) is list else container.get(key, MISSING)


def field_value(holder: Any, name: str) -> object:
    layout = layout_of(type(holder))
    if layout is not None and layout.has_dict and name not in layout.slots:
        return objects.instance_dict(holder).get(name, MISSING)
    contents = objects.contents_of(holder)
    return MISSING if contents is None else contents.fields.get(name, MISSING)
