"""Makes, after each run, the Python objects that the traced call made."""

from __future__ import annotations

import decimal
import functools
from collections.abc import Callable, Iterable, Sequence
from types import MethodType
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from oarlock.jit._errors import ConversionError, eagerly, refusal
from oarlock.jit._ir import Location, Operand
from oarlock.jit._tracing.outside.decimals import refuse_flags
from oarlock.jit._tracing.outside.journal import Held
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import Binding, Contents
from oarlock.jit._tracing.values.symbolic import (
    Choice,
    Field,
    Number,
    Run,
    Symbol,
    Text,
    Unusable,
    describe,
    number_kind,
)


def format_parts(parts: Sequence[Field]) -> str:
    convert: dict[str, Callable[[object], object]] = {"r": repr, "s": str, "a": ascii}
    return "".join(
        eagerly(format, eagerly(convert[conversion], value) if conversion else value, spec)
        for value, conversion, spec in parts
    )


class Materials:
    """What one run has to build from."""

    __slots__ = ("built", "outside", "results")

    def __init__(self, results: Sequence[Any], outside: Sequence[object]) -> None:
        self.results = results
        self.outside = outside
        self.built: dict[int, object] = {}


Builder = Callable[[Materials], Any]


class _Planned(NamedTuple):
    value: object  # It is held so that its id stays its own.
    builder: Builder


class Plan:
    """Turns traced values into builders, and collects what those need of a run."""

    def __init__(self, tracer: Tracer, location: Location | None, *, copies: bool = False) -> None:
        """With `copies`, objects from outside the trace are built anew too, as they are now."""
        self.operands: list[Operand] = []
        self.tracer, self.location, self._copies = tracer, location, copies
        self.made: dict[int, Held] = {}  # The mutable objects that it builds, by their key.
        self._builders: dict[int, _Planned] = {}
        self._shared_sources: set[int] = set()

    def builder(self, value: object) -> Builder:
        if id(value) not in self._builders:
            key = len(self._builders)
            # Until it is done, a reference to the value can only come from inside it.
            self._builders[id(value)] = _Planned(value, lambda materials: materials.built[key])
            self._builders[id(value)] = _Planned(value, self._plan(value, key))
        return self._builders[id(value)].builder

    def is_result(self, value: object) -> bool:
        """Whether the program returns `value` itself."""
        is_traced = number_kind(value) in (bool, int, float) and type(value) is Number
        is_traced = is_traced or objects.is_tensor(value)
        return is_traced and id(value) not in self.tracer.reads.steps

    def _result(self, value: object) -> Builder:
        index = len(self.operands)
        self.operands.append(self.tracer.operand(value))
        return lambda materials: materials.results[index]

    def _plan(self, value: Any, key: int) -> Builder:
        cls, step = type(value), self.tracer.reads.steps.get(id(value))
        if cls is decimal.Context and (flags := self.tracer.reads.decimals.flags.get(value)):
            if not flags.is_followed:
                raise refuse_flags()
        if objects.is_constant(value) or cls is Binding:
            return lambda _: value
        if step is not None and not self._copies:
            index = self.tracer.outside_steps.setdefault(step, len(self.tracer.outside_steps))
            return lambda materials: materials.outside[index]
        if cls is Number and value.kind is not value.python_kind:
            number, kind = self._result(value), value.kind
            return lambda materials: kind(number(materials))
        if cls is Array:
            tensor = self.builder(value.tensor)
            return lambda materials: materials.built.setdefault(key, tensor(materials).numpy())
        if cls in (Number, Symbol) or objects.is_tensor(value):
            return self._result(value)
        if cls is Choice:
            selector, options = (
                self._result(value.selector),
                list(map(self.builder, value.alternatives)),
            )
            return lambda materials: options[selector(materials)](materials)
        if cls is Unusable and value.kind is not ConversionError:
            return functools.partial(_raise, value)
        if cls is Text:
            parts = self.builder(value.parts)
            return lambda materials: format_parts(parts(materials))
        if cls is slice or cls is MethodType:
            names = ("start", "stop", "step") if cls is slice else ("__func__", "__self__")
            arguments = self.builder(tuple(getattr(value, name) for name in names))
            return lambda materials: cls(*arguments(materials))
        if cls is np.ndarray and value.dtype != object:
            make = self._view(value) or functools.partial(_copy_of, value.copy())
            return lambda materials: materials.built.setdefault(key, make(materials))
        contents = objects.contents_of(value)
        if cls is not Unusable and contents is not None and objects.layout_of(cls) is not None:
            self.tracer.heap.note_identity_matters(value, of_copies=False)
            if not self._copies and cls is not tuple:  # Each use of a tuple gets its own.
                self.tracer.heap.check_apart(value, self._shared_sources)
            self.tracer.reads.items(value)
            self.tracer.reads.fields(value)
            if self.tracer.finalized is not None:
                self.tracer.finalized.note_built(value)
            if step is None and not isinstance(value, tuple | frozenset):
                self.made[key] = Held(value, contents)
            return self._container(value, contents, key)
        if step is not None:
            return lambda _: value  # The checks hold an opaque object to its identity.
        raise refusal(
            value.message
            if cls is Unusable
            else f"{describe(value)} that is made while converting cannot be returned or stored "
            "outside. Use tensors, numbers, strings, containers and plain objects",
            self.location,
        )

    def _view(self, array: Any) -> Builder | None:
        """For an array that shares its memory with one from outside."""
        outside: Iterable[Any] = (held.holder for held in self.tracer.heap.outside.holders.values())
        for base in () if array.base is None or self._copies else outside:
            if type(base) is np.ndarray and base.flags.forc and _lies_in(array, base):
                offset, build = array.ctypes.data - base.ctypes.data, self.builder(base)
                shape, dtype, strides = array.shape, array.dtype, array.strides
                return lambda materials: np.ndarray(shape, dtype, build(materials), offset, strides)
        return None

    def _container(self, value: object, contents: Contents, key: int) -> Builder:
        # An empty one keeps no traced value alive, but a finalizer would miss its attributes.
        model = value if hasattr(type(value), "__del__") else objects.make_like(value)
        items = self.items(contents.items)
        fields = [(name, self.builder(field)) for name, field in contents.fields.items()]
        cls, is_frozen = type(value), isinstance(value, tuple | frozenset)
        if type(value) is tuple:
            return lambda materials: tuple(items(materials))

        def build(materials: Materials) -> object:
            if key not in materials.built:
                made = objects.make_like(model, items(materials) if is_frozen else (), cls)
                materials.built[key] = made
                if contents_have_items and not is_frozen:
                    objects.set_items(made, items(materials))
                for name, field in fields:
                    objects.set_field(made, name, field(materials))
            return materials.built[key]

        contents_have_items = bool(contents.items)
        return build

    def items(self, items: Any) -> Builder:
        if type(items) is dict:
            pairs = [(self.builder(key), self.builder(item)) for key, item in items.items()]
            return lambda materials: {key(materials): item(materials) for key, item in pairs}
        parts = [
            (self.builder(item.symbol if item.picked is None else item.picked), item.pattern)
            if type(item) is Run
            else (self.builder(item), None)
            for item in items or ()
        ]

        def build(materials: Materials) -> list[object]:
            made = []
            for part, pattern in parts:
                if pattern is None:
                    made.append(part(materials))
                else:
                    made += [runs.finished(item, pattern) for item in part(materials)]
            return made

        return build


def _copy_of(array: Any, _: Materials) -> object:
    return array.copy()


def _lies_in(array: Any, base: Any) -> bool:
    (start, end), (first, last) = byte_bounds(array), byte_bounds(base)
    return first <= start and end <= last


def _raise(unusable: Unusable, materials: Materials) -> None:
    raise unusable.kind(unusable.message)
