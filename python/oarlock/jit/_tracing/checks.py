"""A program's assumptions, as steps that python/ext/jit.cc evaluates before each call."""

from __future__ import annotations

import reprlib
from typing import Any

from oarlock import _C
from oarlock.jit._tracing.objects import is_tensor
from oarlock.jit._tracing.values import MISSING, describe

Step = tuple[int, int, object, int, object]  # Load, source step, key, test, expected.


class Load:
    ARGS, KWARGS, MODES, CONSTANT, SAME, ITEM, INDEX, CELL, ATTRIBUTE, CLASS_ENTRY, CALL = range(11)


class Test:
    ANY, EQUAL, TYPE, LENGTH, KEYS, TENSOR, ALIAS, DISTINCT = range(8)


class Checks:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.names: dict[int, str] = {}  # For the steps whose load does not explain itself.
        self.tensors: dict[int, str] = {}  # What each tensor step expects, in words.

    def add(
        self, load: int, source: int, key: object, test: int = Test.ANY, expected: object = None
    ) -> int:
        self.steps.append((load, source, key, test, expected))
        return len(self.steps) - 1

    def add_modes(self) -> None:
        """Assume the thread's present gradient mode and default device."""
        now = _C.jit.run_checks(((Load.MODES, 0, None, Test.ANY, None),), (0,), (), {})
        assert isinstance(now, tuple)
        self.add(Load.MODES, 0, None, Test.EQUAL, now[0])

    def finish(self) -> tuple[Step, ...]:
        self.add(Load.ARGS, 0, None, Test.DISTINCT)
        return tuple(self.steps)

    def explain(self, failed: int, args: tuple[object, ...], kwargs: dict[str, object]) -> str:
        """Why step `failed` does not hold for this call."""
        load, source, key, test, expected = self.steps[failed]
        if test == Test.DISTINCT:
            return "two tensors or objects that were distinct are now the same one"
        if load == Load.MODES:
            return "the gradient mode or the default device changed"
        name = self._name(failed)
        if test == Test.ALIAS:
            assert isinstance(expected, int)
            return f"{name} is no longer the same object as {self._name(expected)}"
        unchecked = (*self.steps[:failed], (load, source, key, Test.ANY, None))
        found = _C.jit.run_checks(unchecked, (failed,), args, kwargs)
        if isinstance(found, int) or (load == Load.CALL and failed not in self.names):
            return f"{name} changed"
        now: Any = found[0]
        if test == Test.LENGTH:
            return f"the length of {name} was {expected} and is now {len(now)}"
        if test == Test.KEYS:
            return f"the keys of {name} changed"
        if test == Test.TYPE:
            return f"{name} was of type {getattr(expected, '__name__', '')} and is now {show(now)}"
        was = self.tensors[failed] if test == Test.TENSOR else show(expected)
        return f"{name} was {was} and is now {show(now)}"

    def _name(self, step: int) -> str:
        if step in self.names:
            return self.names[step]
        load, source, key, _, _ = self.steps[step]
        if load == Load.CONSTANT:
            return str(getattr(key, "__name__", type(key).__name__))
        if key == "__self__" and self.steps[source][0] == Load.CONSTANT:
            return "self"
        owner = self._name(source)
        if load == Load.ITEM and owner.endswith("__dict__"):
            return f"{owner.removesuffix('__dict__')}{key}"
        if load in (Load.ITEM, Load.INDEX):
            return f"{owner}[{key!r}]"
        return f"{owner}.{key}" if load in (Load.ATTRIBUTE, Load.CLASS_ENTRY) else owner


def show(value: Any) -> str:
    if is_tensor(value):
        return f"{describe(value)} on {value.place}"
    return "undefined" if value is MISSING else reprlib.repr(value)
