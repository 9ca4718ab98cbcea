"""What a trace notes if it makes objects with a `__del__`, to judge those by when it has ended.

A trace keeps such objects, and cannot tell when the eager call drops one. But one that a variable
of the running code leads to is surely alive.
"""

from __future__ import annotations

import collections
import contextlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from traceback import walk_stack
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple, Protocol

from oarlock.jit._errors import ConversionError, FinalizerError, current_location, refusal
from oarlock.jit._ir import Location
from oarlock.jit._rewrite.function import is_rewritten_code, rewrite
from oarlock.jit._tracing.outside.journal import Snapshot
from oarlock.jit._tracing.outside.likeness import field_value
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import MISSING, Scope, options_of

ANY_NAME = "*"
CANNOT_FOLLOW = "belongs to an object that conversion cannot follow"
CONTAINERS = (list, dict, set, collections.deque)


class Access(NamedTuple):
    """A use of an attribute."""

    owner: object
    name: str
    value: object
    is_write: bool
    location: Location | None
    tick: int
    alive: frozenset[int]  # The ids of the instances that were surely alive.


class Instance(NamedTuple):
    value: object
    cls: type
    born: int  # A tick.
    location: Location | None

    def refusal(self, problem: str) -> ConversionError:
        return refuse_finalizer(self.cls, problem, self.location)


class Given(NamedTuple):
    """A container that was made as an argument of a constructor."""

    container: object
    init: CodeType


class MortalsHooks(Protocol):
    """See `language/mortals.py`, which builds on the modules that call these."""

    def follow(self, instance: object) -> None: ...
    def note_entry(self, code: CodeType) -> None: ...
    def note_built(self, value: object) -> None: ...
    def note_copy(self, sources: Iterable[object], copy: object) -> None: ...
    def note_frame(self, frame: FrameType) -> Any: ...
    def reap(self) -> None: ...
    def end_path(self, before: Snapshot, scope: Scope, changes: Any, result: object) -> None: ...
    def abandon_path(self, scope: Scope) -> None: ...
    def end_call(self, result: object) -> None: ...
    def disarm(self) -> None: ...


class Lifetimes:
    def __init__(self, tick: Callable[[], int]) -> None:
        self._tick = tick
        self.instances: dict[int, Instance] = {}
        self.aside: list[Access] | None = None  # Those of a `__del__` that is being tried out.
        self.by_owner: dict[int, list[Access]] = collections.defaultdict(list)
        self.by_container: dict[int, list[Access]] = collections.defaultdict(list)
        self.by_variable: dict[str, list[Access]] = collections.defaultdict(list)  # Of a class.
        self.handed_out: dict[int, object] = {}  # What code that is not rewritten has had.
        self.displays: dict[int, Given] = {}
        # What a merge has made of each object, and what it has made each of.
        self.copies: dict[int, list[object]] = collections.defaultdict(list)
        self.sources: dict[int, list[object]] = {}
        self.on_built: Callable[[object], object] | None = None
        self._outermost: FrameType | None = None  # Held, it keeps its variables when it ends.

    @contextlib.contextmanager
    def on_the_side(self) -> Iterator[list[Access]]:
        outer, self.aside = self.aside, []
        try:
            yield self.aside
        finally:
            self.aside = outer

    def note_instance(self, value: object, location: Location | None) -> None:
        if self._outermost is None:
            frames = [f for f, _ in walk_stack(sys._getframe()) if is_rewritten_code(f.f_code)]
            self._outermost = frames[-1] if frames else None
        self.instances.setdefault(id(value), Instance(value, type(value), self._tick(), location))

    def held_to_the_end(self, function: Any) -> set[int]:
        """The ids of what the variables of the converted function held as it returned."""
        function, frame = getattr(function, "__func__", function), self._outermost
        self._outermost = None  # A generator in one of them ends now.
        rewritten = rewrite(function) if objects.is_user_function(function) else None
        if frame is None or rewritten is None or frame.f_code is not rewritten.code:
            return set()
        return {id(value) for name, value in frame.f_locals.items() if not name.endswith("__")}

    def note_copy(self, sources: Iterable[object], copy: object) -> None:
        self.sources[id(copy)] = list(sources)
        for source in self.sources[id(copy)]:
            self.copies[id(source)].append(copy)
            if id(source) in self.instances:
                self.note_instance(copy, self.instances[id(source)].location)

    def note_read(self, owner: Any, name: str) -> None:
        if name == "__dict__":
            self.note_handed_out(owner)
        elif type(owner) not in (*CONTAINERS, tuple):
            value = MISSING if objects.layout_of(type(owner)) is None else field_value(owner, name)
            if value is MISSING:
                value = inspect.getattr_static(owner, name, None)
            self.note_access(owner, name, value, is_write=False)

    def note_handed_out(self, value: object) -> None:
        if id(value) in self.instances:  # A copy, for one, would share what it holds.
            raise self.instances[id(value)].refusal(CANNOT_FOLLOW)
        self.handed_out[id(value)] = value

    def note_access(self, owner: object, name: str, value: object, *, is_write: bool) -> None:
        alive = frozenset(
            self.instances.keys() & map(id, _in_variables()) if self.instances else ()
        )
        access = Access(owner, name, value, is_write, current_location(), self._tick(), alive)
        if self.aside is not None:
            self.aside.append(access)
            return
        self.by_owner[id(owner)].append(access)
        if is_write and isinstance(owner, type | ModuleType):
            self.by_variable[name].append(access)
        for option in options_of(value):
            if isinstance(option, CONTAINERS):
                self.by_container[id(option)].append(access)

    def note_built(self, value: object) -> None:
        """A run makes one like it, for a call back into Python to look at and then drop."""
        if self.on_built is not None and self.aside is None:
            self.note_access(value, ANY_NAME, None, is_write=False)
            if id(value) in self.instances:
                self.on_built(value)

    def disarm(self) -> None:
        """After the trace, whose objects must go without running the user's code."""
        for value, cls, *_ in self.instances.values():
            disarm(value, cls)


def disarm(value: object, cls: type) -> None:
    try:
        _set_class(value, _Dropped)
    except TypeError:  # It has slots or items.
        bases, namespace = (_Inert, cls), {"__slots__": ()}
        _set_class(value, type.__new__(type(cls), cls.__name__, bases, namespace))


def refuse_finalizer(cls: type, problem: str, location: Location | None = None) -> ConversionError:
    return refusal(
        f"a program cannot run {cls.__name__}.__del__, which {problem}. Use a with statement, or "
        "make the object outside",
        location,
        kind=FinalizerError,
    )


def _in_variables() -> Iterator[object]:
    """The values of the running code's own variables, and their attributes."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        variables = frame.f_locals if is_rewritten_code(frame.f_code) else {}
        for name, value in variables.items():
            if not name.endswith("__"):  # Rewriting adds those.
                yield value
                if (layout := objects.layout_of(type(value))) and layout.has_dict:
                    yield from objects.instance_dict(value).values()
        frame = frame.f_back


_set_class = vars(object)["__class__"].__set__


class _Dropped:
    pass


class _Inert:
    __slots__ = ()

    def __init_subclass__(cls) -> None:
        """This keeps the user's from running."""

    def __del__(self) -> None:
        pass
