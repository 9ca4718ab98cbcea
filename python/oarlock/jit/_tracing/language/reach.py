"""What code may reach, for code that runs at a moment which the trace does not know."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable
from traceback import walk_stack
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._rewrite.source import instructions
from oarlock.jit._rewrite.usage import Usage, with_nested
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import Contents, is_user_function
from oarlock.jit._tracing.values.symbolic import options_of

_WRAPPED = {
    MethodType: ("__func__", "__self__"),
    BuiltinMethodType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.cached_property: ("func",),
}
_BY_ANY_NAME = frozenset({"vars", "__dict__"})
_BY_A_VARIABLE_NAME = frozenset({"getattr", "setattr", "delattr"})
_ITEM_STORES = frozenset({"STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE"})
# Python calls special methods without naming them, but these only to make or drop an object.
_NOT_IMPLIED = frozenset({"__init__", "__new__", "__post_init__", "__init_subclass__", "__del__"})


def live_values(tracer: Tracer) -> tuple[list[object], list[object]]:
    """What the trace has stored outside or has in plain variables, and what it has in cells."""
    held = tracer.heap.journal.held_by_changed()
    in_cells: list[object] = []
    for frame, _ in walk_stack(sys._getframe()):
        code = frame.f_code
        for name, value in frame.f_locals.items() if is_rewritten_code(code) else ():
            if name not in code.co_freevars:
                (in_cells if name in code.co_cellvars else held).append(value)
    return held, in_cells


def plain_contents(value: object) -> Contents:
    contents = None if objects.is_array(value) else objects.contents_of(value)
    return contents or Contents(None, {})


def parts_of(contents: Contents) -> Iterable[tuple[Any, object]]:
    """Each with its name, or with None if it is an item or a key."""
    items = ((None, item) for item in contents._replace(fields={}).values())
    return *contents.fields.items(), *items


class Reach:
    """All that some code may use, going by the names in it and in what it may call."""

    def __init__(self, tracer: Tracer, roots: Iterable[object], names: Iterable[str]) -> None:
        self._tracer = tracer
        self.names, self.stored = set(names), set[str]()
        self.variables: dict[int, bool] = {}  # By the id of each: whether it is assigned.
        self.loaded_cells: set[int] = set()
        self.stores_items = False
        self.values: dict[int, Any] = {id(root): root for root in roots}
        size = None
        while size != (size := (len(self.values), len(self.names), len(self.stored))):
            for value in list(self.values.values()):
                found = (each for each in self._step(value) if type(each) not in objects.PRIMITIVES)
                self.values |= {id(each): each for part in found for each in options_of(part)}

    def _step(self, value: Any) -> list[object]:
        cls = type(value)
        if is_user_function(value):
            return self._enter(value)
        if cls is FunctionType:
            return [vars(value).get("__wrapped__")]
        if issubclass(cls, ModuleType):
            return [vars(value).get(name) for name in self.names]
        if cls in _WRAPPED and not objects.is_constant(value):
            self.names |= {value.__name__} if cls is BuiltinMethodType else set()
            return [getattr(value, part) for part in _WRAPPED[cls]]
        contents = plain_contents(value)
        if not self.names.isdisjoint(_BY_ANY_NAME):
            self.names |= contents.fields.keys()
            self.stored |= contents.fields.keys()
        cls = value if issubclass(cls, type) else cls
        entries = (
            entry
            for base in filter(objects.is_written_in_python, cls.__mro__)
            for name, entry in vars(base).items()
            if name in self.names or (_is_implied(name) and is_user_function(entry))
        )
        parts = (part for name, part in parts_of(contents) if name is None or name in self.names)
        return [cls, *parts, *entries]

    def _enter(self, function: FunctionType) -> list[object]:
        code, scope = function.__code__, function.__globals__
        usage = Usage(code)
        self.names |= {*usage.attributes, *usage.globals.loaded}
        self.stored |= usage.stored_attributes
        if not _BY_A_VARIABLE_NAME.isdisjoint(usage.globals.loaded):
            self._note_reflection(usage)
        operations = {op for part in with_nested(code) for op, _ in instructions(part)}
        self.stores_items |= not _ITEM_STORES.isdisjoint(operations)
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        self.loaded_cells |= {id(cells[name]) for name in cells.keys() & usage.cells.loaded}
        bindings = {
            name: self._tracer.heap.binding(scope, name)
            for name in (*usage.globals.loaded, *usage.globals.stored)
        }
        for name, holder in (*cells.items(), *bindings.items()):
            is_assigned = name in usage.cells.stored or name in usage.globals.stored
            self.variables[id(holder)] = is_assigned or self.variables.get(id(holder), False)
        return [
            *(objects.cell_value(cells[name]) for name in cells.keys() & usage.cells.loaded),
            *map(scope.get, bindings),
            function.__defaults__,
            function.__kwdefaults__,
        ]

    def _note_reflection(self, usage: Usage) -> None:
        """A name may come from any string that the code reaches."""
        for value in self.values.values():
            parts = parts_of(plain_contents(value))
            self.names |= {part for _, part in parts if type(part) is str}
        if "setattr" in usage.globals.loaded or "delattr" in usage.globals.loaded:
            self.stored |= self.names


def _is_implied(name: str) -> bool:
    return name.startswith("__") and name not in _NOT_IMPLIED
