"""Accounts for code that runs without being rewritten, and so does not report what it reads.

The scan assumes that such code reads every attribute that it names, on every object that it can
reach. That is more than it really reads, which costs checks but never a wrong result.
"""

from __future__ import annotations

import builtins
import collections
import contextlib
import decimal
import functools
import gc
import os
import random
import sys
from collections.abc import Collection, Iterable
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

from oarlock import _C
from oarlock.jit._converted import BoundConverted
from oarlock.jit._errors import MeetsThreadsError, current_location, refusal
from oarlock.jit._rewrite.function import is_rewritten, usage_of
from oarlock.jit._rewrite.usage import with_nested
from oarlock.jit._tracing.native import policy
from oarlock.jit._tracing.native.identities import Identities
from oarlock.jit._tracing.native.policy import Verdict
from oarlock.jit._tracing.outside.decimals import refuse_flags
from oarlock.jit._tracing.outside.likeness import LAYER_BOOKKEEPING
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.identity import loosen_keys_of, note_keys_of
from oarlock.jit._tracing.program.locks import is_for_threads
from oarlock.jit._tracing.program.tracer import ExposedCache, Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.symbolic import MISSING, Choice, Number, Run, Text

# Python calls these by itself. Other special methods are converted where they are used.
_NEVER_CONVERTED = frozenset({"__hash__", "__index__", "__missing__", "__getattribute__"})
_OPERATORS = (
    frozenset(
        f"__{side}{name}__"
        for name in "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()
        for side in ("", "r", "i")
    )
    | {f"__{n}__" for n in "lt le gt ge neg pos invert".split()}
    | _NEVER_CONVERTED
)
LRU_CACHE = type(functools.cache(id))
_LIFECYCLE = frozenset({"__init__", "__new__", "__post_init__", "__del__", "__init_subclass__"})
_WRAPPERS = {
    MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    functools.cached_property: ("func",),
    slice: ("start", "stop", "step"),
}


@objects.cached_by_class
def _special_methods(cls: type) -> frozenset[str]:
    return frozenset(
        name
        for base in cls.__mro__
        if objects.is_user_class(base)
        for name, entry in vars(base).items()
        if name.startswith("__") and type(entry) is FunctionType and name not in _LIFECYCLE
    )


def scan_operators(tracer: Tracer, instance: object) -> None:
    """Account for the operators of a user's class, which any expression may run."""
    names = _special_methods(type(instance)) & _OPERATORS
    if names:
        tracer.has_operator_methods = True
        names |= {"__eq__"} if "__hash__" in names else set()  # Dicts and sets call both.
        with tracer.heap.journal.for_good():
            Scan(tracer, names=names, special_methods=False).add([instance])


def table_of(cached: Any) -> dict[object, object]:
    """The entries of a cache, which has no way to ask for one without computing it."""
    tables = [each for each in gc.get_referents(cached) if type(each) is dict]
    return next(table for table in reversed(tables) if table is not vars(cached))


def held_by(cached: Any) -> list[object]:
    """A bounded cache refers to its results itself, and its table holds links."""
    table = table_of(cached)
    found = [*gc.get_referents(cached), *table.values()]
    return [each for each in found if each is not table and each is not vars(cached)]


def assume_everything(tracer: Tracer, values: Iterable[object], but: Collection[str] = ()) -> bool:
    """Assume all the data that can be reached from `values`, for code that may read any of it.

    Returns whether it met a class or a function of the user's, whose code a library might run.
    """
    pending, met = list(values), {}
    classes: set[type] = set()
    meets_function = False
    while pending:
        value = pending.pop()
        if id(value) in met or objects.is_constant(value) or objects.is_tensor(value):
            continue
        met[id(value)] = value
        cls = type(value)
        if cls in (Choice, Run):
            value.refuse()  # type: ignore[attr-defined]
        meets_function |= (cls in _WRAPPERS and cls is not slice) or cls is FunctionType
        if cls not in classes and objects.is_user_class(cls):
            classes.add(cls)
            pending += [tracer.reads.class_attribute(cls, name) for name in _class_data(cls)]
        if tracer.lifetimes is not None:
            tracer.lifetimes.note_handed_out(value)
        tracer.reads.items(value)
        loosen_keys_of(tracer, value)
        tracer.reads.fields(value, but)
        contents = objects.contents_of(value)
        pending += _library_state(tracer, value) if contents is None else contents.values()
    return meets_function or bool(classes)


def _class_data(cls: type) -> list[str]:
    """The names of the plain values that instances find in their classes."""
    return [
        name
        for base in cls.__mro__
        if objects.is_written_in_python(base)
        for name, entry in vars(base).items()
        if type(entry) in (*objects.PRIMITIVES, list, tuple, dict) and not name.startswith("__")
    ]


def _library_state(tracer: Tracer, value: object) -> list[object]:
    """Assume the attributes of an outside object that the heap cannot watch, and return them."""
    package = type(value).__module__.partition(".")[0]
    if (callable(value) and package in ("builtins", "typing")) or package in (
        "oarlock",
        "threading",
        "os",
        "logging",
    ):
        return []
    if id(value) not in tracer.reads.steps or not type(value).__dictoffset__:
        return []
    names = [*filter(str.isidentifier, objects.instance_dict(value)), *_class_data(type(value))]
    names += ["args", "__notes__"] if isinstance(value, BaseException) else []
    state = {name: getattr(value, name, MISSING) for name in names}
    for name, each in state.items():
        tracer.reads.opaque_attribute(value, name, each)
    return list(state.values())


def check_use(tracer: Tracer, value: object) -> None:
    """Refuse to let code that is not rewritten look into `value`, if that cannot be followed."""
    tracer.heap.check_iterator(value)
    if (flags := tracer.reads.decimals.behind(value)) is not None:
        if flags or flags.is_followed:
            raise refuse_flags()
        tracer.reads.decimal_flags()
    if value is os.environ:
        tracer.reads.root(vars(value)["_data"])
    elif tracer.heap.is_outside(value) and objects.contents_of(value) is None:
        policy.check_opaque(value)


def use_natively(tracer: Tracer, value: Any) -> None:
    """Account for a length, truth, index or iteration that no method of the user's answers."""
    check_use(tracer, value)
    cls = type(value)
    layout = objects.layout_of(cls)
    if issubclass(cls, collections.defaultdict) and tracer.heap.is_outside(value):
        tracer.reads.opaque_attribute(value, "default_factory", value.default_factory)
        Scan(tracer).add([value.default_factory])
    elif any(map(objects.is_layer_class, cls.__mro__)):
        tracer.reads.fields(value, LAYER_BOOKKEEPING)
    elif layout is not None and layout.container is None:
        # A mixin from the standard library may answer, or ask what it holds, as a ChainMap does.
        contents = objects.contents_of(value)
        is_holder = contents is not None and not objects.is_user_class(cls)
        look_into(tracer, [value, *(contents.values() if contents and is_holder else ())])
    elif layout is None and not objects.is_array(value):
        assume_everything(tracer, [value])


def look_into(tracer: Tracer, values: list[object]) -> None:
    """Account for built-in code that is given `values`, and may read or call whatever they hold."""
    for value in values:
        check_use(tracer, value)
    assume_everything(tracer, values)
    Scan(tracer, names=["__call__"] if any(map(callable, values)) else []).add(values)


class _Owner(NamedTuple):
    """Something whose attributes the scanned code may read."""

    value: object
    names_read: set[str]


class Scan:
    def __init__(
        self,
        tracer: Tracer,
        *,
        names: Iterable[str] = (),
        special_methods: bool = True,
        trusting: bool = False,
    ) -> None:
        """With `trusting`, only the functions that are known to be volatile are refused."""
        self._tracer, self._trusting, self._special_methods = tracer, trusting, special_methods
        self._names = set(names)
        self._stored: set[str] = set()
        self._met: dict[int, object] = {}
        self._owners: list[_Owner] = []
        self._reflects = False  # Whether some of the code finds attributes without naming them.
        self._identities = Identities()

    def add(self, values: Iterable[object]) -> None:
        pending = list(values)
        while pending:
            while pending:
                value = pending.pop()
                if id(value) not in self._met and type(value) not in objects.PRIMITIVES:
                    self._met[id(value)] = value
                    pending += self._visit(value)
            for owner in self._owners:
                for name in sorted(self._names - owner.names_read):
                    pending += self._named(self._attribute(owner.value, name))
                owner.names_read.update(self._names)
        if id(vars) in self._met or not self._names.isdisjoint(("__dict__", "__getstate__")):
            self._tracer.heap.orders.check_known(owner.value for owner in self._owners)
        if self._reflects or not self._names.isdisjoint(("__dict__", "__getattribute__")):
            assume_everything(self._tracer, [owner.value for owner in self._owners])
            for tensor in filter(objects.is_tensor, self._met.values()):
                self._tracer.reads.tensor_attributes(tensor, vars(tensor))
        self._identities.ask(self._tracer, self._met)
        if not self._special_methods:
            self._identities.ask_of_operands(self._tracer, self._met)

    def _named(self, values: list[Any]) -> list[object]:
        """`values`, which the code comes to by name."""
        for value in () if self._trusting else filter(is_for_threads, values):
            if self._tracer.shares_with_threads(value):
                raise refusal(
                    f"code that is not rewritten may use a {type(value).__name__}, which a program "
                    "would not. Use it in a function that has source, and is no operator method",
                    kind=MeetsThreadsError,
                )
        return self._identities.named(values)

    def _visit(self, value: Any) -> list[object]:
        cls = type(value)
        if cls is Choice and not self._special_methods and self._names.isdisjoint(_NEVER_CONVERTED):
            return list(value.alternatives)  # See `language/operands.py`.
        if cls in (Choice, Run):
            value.refuse()
        if cls in (Number, Array, _C.Op) or value is MISSING:
            return []
        if cls in _WRAPPERS:
            return [getattr(value, part) for part in _WRAPPERS[cls]]
        if cls is FunctionType:
            return self._function(value)
        if objects.is_tensor(value):
            if id(value) in self._tracer.reads.steps:
                self._owners.append(_Owner(value, set()))
            return [cls]
        if issubclass(cls, ModuleType):
            self._owners.append(_Owner(value, set()))
            return []
        if issubclass(cls, type):
            return self._class(value)
        self._note_finalizer(cls)
        contents = objects.contents_of(value)
        if contents is None:
            return self._opaque(value)
        self._tracer.reads.items(value)
        # An operator method may never run. See `note_what_it_may_compare`.
        (loosen_keys_of if self._special_methods else note_keys_of)(self._tracer, value)
        found = contents._replace(fields={}).values()
        if cls not in (list, tuple, dict, set):
            self._owners.append(_Owner(value, set()))
            if objects.is_layer_class(cls) and "__call__" in self._names:
                found += contents.fields.values()
            if self._special_methods:
                found += self._methods(cls, _special_methods(cls) - {"__call__"})
        return found

    def _methods(self, cls: type, names: Iterable[str]) -> list[object]:
        return [self._tracer.reads.class_attribute(cls, name) for name in sorted(names)]

    def _class(self, cls: type) -> list[object]:
        self._owners.append(_Owner(cls, set()))
        if not objects.is_user_class(cls):
            self._check(cls)
            return []
        self._note_finalizer(cls)
        return self._methods(cls, _special_methods(cls) | {"__init__", "__post_init__"})

    def _note_finalizer(self, cls: type) -> None:
        finalizer: Any = class_entry(cls, "__del__")
        if objects.is_user_function(finalizer) and cls not in self._tracer.older_instances:
            self._tracer.older_instances[cls] = set(map(id, gc.get_referrers(cls)))
            self._tracer.scanned_finalizers[finalizer.__code__] = finalizer

    def _opaque(self, value: Any) -> list[object]:
        if type(value) is decimal.Context:
            self._owners.append(_Owner(value, set()))
        if objects.is_spelt(value) or type(value) is Text:
            return []
        if issubclass(type(value), BoundConverted):
            self._tracer.reads.root(value._cache.function)
            return [value._cache.function, *value._bound]
        if type(value) is LRU_CACHE and objects.is_user_function(value.__wrapped__):
            self._cache(value)
        wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
        if wrapped is not None and objects.is_user_function(getattr(wrapped, "__func__", wrapped)):
            self._tracer.reads.root(wrapped)
            return [wrapped]
        if callable(value):
            self._check(value)
            self._reflects |= value is vars or value is getattr
        elif not self._trusting or hasattr(type(value), "__next__") or value is os.environ:
            check_use(self._tracer, value)
        self._owners.append(_Owner(value, set()))
        return (
            self._methods(type(value), _special_methods(type(value)))
            if self._special_methods
            else []
        )

    def _cache(self, cached: Any) -> None:
        """Code that is not rewritten takes what a cache holds, and may leave stand-ins in it."""
        if id(cached) not in self._tracer.caches:
            keys = set(table_of(cached))
            self._tracer.caches[id(cached)] = ExposedCache(cached, keys, current_location())
            for value in held_by(cached):
                if objects.is_tensor(value) or objects.contents_of(value) is not None:
                    self._tracer.reads.root(value)

    def _forbid_drawing(self, name: str) -> None:
        """For code that draws from `random`'s own generator, unless it is given a seed."""
        state, location = random.getstate(), current_location()

        def check() -> None:
            if random.getstate() != state:
                random.setstate(state)
                raise policy.refuse_name(name, policy.DRAW_WITH_OPS, location)

        self._tracer.final_checks.append(check)

    def _check(self, function: object) -> None:
        verdict = policy.verdict_on(function)
        is_ours = policy.module_of(function).startswith("oarlock")
        if verdict is Verdict.VOLATILE or (
            verdict is not Verdict.PURE and (is_ours or not self._trusting)
        ):
            raise policy.refuse_call(function)

    def _function(self, function: FunctionType) -> list[object]:
        if is_rewritten(function) or function is self._tracer.operators.call:
            return []
        reads, usage = self._tracer.reads, usage_of(function)
        cells = [objects.cell_value(cell) for cell in function.__closure__ or ()]
        if not objects.is_user_function(function):
            self._check(function)
            self._reflects = True
            if policy.module_of(function).startswith("oarlock.nn"):
                self._names |= usage.attributes
            if policy.public_name(function) == "statistics.samples":
                self._forbid_drawing(function.__qualname__)
            elif policy.names_a_generator(function.__code__, policy.module_of(function)):
                raise policy.refuse_name(function.__qualname__, policy.DRAW_WITH_OPS)
            if not hasattr(function, "__wrapped__"):
                return []
            reads.enter(function)
            return self._wrapped_by(function, cells)
        reads.enter(function)
        self._tracer.scanned_code.update(with_nested(function.__code__))
        self._names |= {"__call__", *usage.attributes}
        self._stored |= usage.stored_attributes
        self._identities.note_code(function.__code__, usage.attributes)
        variables = [
            function.__globals__.get(name, getattr(builtins, name, None))
            for name in usage.globals.loaded
        ]
        modules = [sys.modules.get(name) for name in usage.imports]
        return [
            *self._named(variables + cells),
            *modules,
            function.__defaults__,
            function.__kwdefaults__,
        ]

    def _wrapped_by(self, wrapper: FunctionType, cells: list[object]) -> list[object]:
        """The user's code that a library's decorator keeps."""
        kept = list(cells)
        if type(overloads := vars(wrapper).get("registry")) is MappingProxyType:
            self._tracer.reads.opaque_attribute(wrapper, "registry", overloads)
            kept += overloads.values()
        for manager in cells:
            if isinstance(manager, contextlib.ContextDecorator):
                assume_everything(self._tracer, [manager])
                kept += [manager, vars(manager).get("func")]
        return [
            each
            for each in kept
            if objects.is_user_function(each) or objects.is_user_class(type(each))
        ]

    def _attribute(self, owner: Any, name: str) -> list[object]:
        reads, cls = self._tracer.reads, type(owner)
        if objects.is_tensor(owner):
            return reads.tensor_attributes(owner, [name])
        if cls is decimal.Context:
            if name in ("flags", "clear_flags"):
                if owner not in reads.decimals.flags:
                    raise refuse_flags()
                check_use(self._tracer, owner.flags)
            return []
        if issubclass(cls, ModuleType | type):
            namespace = owner if issubclass(cls, type) else vars(owner)
            if name in self._stored:
                reads.assigning(self._tracer.heap.binding(namespace, name), objects.VALUE)
            if issubclass(cls, ModuleType):
                if getattr(owner, name, MISSING) is MISSING:
                    return []
                return [reads.variable(namespace, name)]
            cls = owner
        # Every base counts, since `super()` reaches them.
        found = [reads.class_attribute(base, name) for base in cls.__mro__ if name in vars(base)]
        if cls is owner:
            return found
        contents = objects.contents_of(owner)
        if contents is not None:
            reads.field(owner, name)
            if name in self._stored:
                self._tracer.heap.will_change(owner)
            return [*found, contents.fields.get(name)]
        if name in self._stored and name in getattr(owner, "__dict__", ()) and not self._trusting:
            raise refusal(f"a program cannot set {name} on this {cls.__name__}. Set it outside")
        if class_entry(cls, name) is MISSING and name in getattr(owner, "__dict__", ()):
            reads.opaque_attribute(owner, name, vars(owner)[name])
            return [vars(owner)[name]]
        return found
