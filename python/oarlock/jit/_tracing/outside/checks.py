"""A program's assumptions, as steps that python/ext/jit.cc evaluates before each call."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from oarlock import _C
from oarlock._C.jit import Load as Load
from oarlock._C.jit import Test as Test
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import MISSING, describe


class Step(NamedTuple):
    load: Load
    source: int  # The step whose value it loads from.
    key: Any
    test: Test = Test.ANY
    expected: Any = None
    cls: type | None = None  # Its exact type. Two steps that give one must not load one object.


def pack(steps: Sequence[Step], wanted: Sequence[int]) -> _C.jit.Packed:
    """The form that `run_checks` takes. It returns the values of the `wanted` steps."""
    return _C.jit.pack(list(steps), tuple(wanted))


def _last_value(steps: Sequence[Step], args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
    found = _C.jit.run_checks(pack(steps, [len(steps) - 1]), args, kwargs)
    return MISSING if isinstance(found, int) else found[0]


class Checks:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.names: dict[int, str] = {}  # For the steps whose load does not explain itself.
        self.opaque: set[int] = set()  # The named steps whose values mean nothing to a reader.
        self.tensors: dict[int, str] = {}  # What each tensor step expects, in words.

    def add(
        self,
        load: Load,
        source: int,
        key: object,
        test: Test = Test.ANY,
        expected: object = None,
        cls: type | None = None,
    ) -> int:
        self.steps.append(Step(load, source, key, test, expected, cls))
        return len(self.steps) - 1

    def expect(self, step: int, test: Test, expected: object) -> None:
        """Give a test to a step that has none yet."""
        self.steps[step] = self.steps[step]._replace(test=test, expected=expected)

    def add_modes(self) -> None:
        """Assume the thread's present gradient mode, `auto_cast`, and default device and dtype."""
        self.add(Load.MODES, 0, None, Test.EQUAL, _last_value([Step(Load.MODES, 0, None)], (), {}))

    def explain(self, failed: int, args: tuple[object, ...], kwargs: dict[str, object]) -> str:
        """Why step `failed` does not hold for this call."""
        load, source, key, test, expected, cls = self.steps[failed]
        if load == Load.MODES:
            return "auto_cast, the default dtype, the gradient mode or the default device changed"
        name, before = self.name(failed), self.steps[:failed]
        if test == Test.ALIAS:
            return f"{name} is no longer the same object as {self.name(expected)}"
        if load == Load.CALL and (failed not in self.names or failed in self.opaque):
            return f"{name} changed"
        now = _last_value([*before, Step(load, source, key)], args, kwargs)
        if cls is not None and type(now) is not cls:
            return f"{name} was of type {cls.__name__} and is now {show(now)}"
        if (
            cls
            and _last_value([*before, Step(load, source, key, cls=cls)], args, kwargs) is MISSING
        ):
            return f"{name} is now the same object as another that is used"
        if test == Test.LENGTH:
            return f"the length of {name} was {expected} and is now {len(now)}"
        if test == Test.KEYS:
            return f"the keys of {name} changed"
        was = self.tensors[failed] if test == Test.TENSOR else show(expected)
        return f"{name} was {was} and is now {show(now)}"

    def name(self, step: int) -> str:
        if step in self.names:
            return self.names[step]
        load, source, key = self.steps[step].load, self.steps[step].source, self.steps[step].key
        if load == Load.CONSTANT:
            return str(getattr(key, "__name__", type(key).__name__))
        if key == "__self__" and self.steps[source].load == Load.CONSTANT:
            return "self"
        owner = self.name(source)
        if load == Load.ITEM and owner.endswith("__dict__"):
            return f"{owner.removesuffix('__dict__')}{key}"
        if load in (Load.ITEM, Load.INDEX):
            return f"{owner}[{key!r}]"
        return f"{owner}.{key}" if load in (Load.ATTRIBUTE, Load.CLASS_ENTRY) else owner


def show(value: Any) -> str:
    if is_tensor(value):
        return f"{describe(value)} on {value.place}"
    return "undefined" if value is MISSING else reprlib.repr(value)
