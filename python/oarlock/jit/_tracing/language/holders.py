"""What the eager call surely holds at this point of a trace, and in which order it would let go."""

from __future__ import annotations

import collections
import dis
import functools
import gc
import inspect
import sys
from collections.abc import Iterable, Iterator
from traceback import walk_tb
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, GeneratorType, MethodType
from typing import Any, NamedTuple

from oarlock.jit._errors import is_user_module
from oarlock.jit._rewrite.function import is_rewritten_code
from oarlock.jit._rewrite.usage import with_nested
from oarlock.jit._tracing.language.calls import call
from oarlock.jit._tracing.language.loops import collect, unroll
from oarlock.jit._tracing.outside.heap import Heap, referents
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import Choice, Number, Run

_PLAIN_CALLS = ("call", "call_for_picking", "call_for_returning", "_call_function", "eagerly")
_OVER_A_SEQUENCE = ("list_iterator", "list_reverseiterator", "tuple_iterator", "reversed")
_UNPACKING_CALL = dis.opmap["CALL_FUNCTION_EX"]


class Root(NamedTuple):
    value: object
    is_local: bool = False  # Whether it goes with a frame that returns. An argument may not.


class Place(NamedTuple):
    """When an object would go, if the roots let go one by one."""

    position: int
    root: int  # The one that it would go with.
    is_local: bool


def is_users(frame: FrameType) -> bool:
    return _is_users_module(frame.f_globals.get("__name__")) or is_rewritten_code(frame.f_code)


@functools.cache
def _is_users_module(name: object) -> bool:
    is_generated = str(name).startswith("namedtuple_")  # The tracer's own tuples run such code too.
    return is_user_module(name) and not is_generated


def traced_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From that one outwards."""
    while frame is not None and frame.f_globals.get("__name__") != "oarlock.jit._tracing.frames":
        yield frame
        frame = frame.f_back


def refresh(innermost: FrameType) -> None:
    """Before Python 3.13, a frame keeps the copy of its variables that it last gave."""
    for frame in traced_frames(innermost) if sys.version_info < (3, 13) else ():
        if is_users(frame) or frame.f_code is unroll.__code__:
            _ = frame.f_locals


def given_to_a_built_in(frame: FrameType) -> list[object]:
    """If `frame` is the tracer's call of one."""
    if frame.f_code is not call.__code__:
        return []
    function, args = frame.f_locals["function"], frame.f_locals["args"]
    return [function.__self__, *args] if type(function) is BuiltinFunctionType else []


class Holders:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._originals: dict[tuple[str, str, int], CodeType] = {}
        self.visits = 0

    def note_entry(self, code: CodeType) -> None:
        """Rewriting turns variables into cells, which a frame lets go of in another order."""
        self._originals |= {_origin(part): part for part in with_nested(code)}

    def in_frames(self, innermost: FrameType, *, is_returning: bool) -> list[Root]:
        roots = [Root(sys.exception())]
        for frame in traced_frames(innermost):
            if frame is innermost and is_returning:
                roots += self._going_with(frame)
            elif is_users(frame):
                roots += map(Root, self._variables(frame).values())
            elif frame.f_code is unroll.__code__:
                roots += _held_by_a_loop(frame.f_locals)
            elif frame.f_code is call.__code__:
                roots += map(Root, given_to_a_built_in(frame))
        return roots

    def _original(self, frame: FrameType) -> CodeType:
        return self._originals.get(_origin(frame.f_code), frame.f_code)

    def _variables(self, frame: FrameType) -> dict[str, object]:
        """In the order in which the eager call's frame lets go of them."""
        code, values = self._original(frame), frame.f_locals
        names = dict.fromkeys([*code.co_varnames, *code.co_cellvars, *code.co_freevars])
        return {
            name: values[name]
            for name in (reversed(names) if sys.version_info >= (3, 14) else names)
            if name in values and not name.endswith("__")  # Rewriting adds those.
        }

    def _going_with(self, frame: FrameType) -> list[Root]:
        code = self._original(frame)
        starred = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]
        shared = {*code.co_freevars, *(() if _owns_its_arguments(frame) else arguments)}
        return [Root(value, name not in shared) for name, value in self._variables(frame).items()]

    def outside(self) -> Iterator[Root]:
        for holder in self._heap.journal.may_differ():
            if not objects.is_array(holder) and (contents := objects.contents_of(holder)):
                yield from map(Root, contents.values())

    def places(self, roots: list[Root]) -> dict[int, Place | None]:
        """By the id of each object that they lead to. One in a cycle has none."""
        counts, parts = collections.Counter[int](), dict[int, list[object]]()
        roots = [root for root in roots if self._may_hold(root.value)]
        pending = [root.value for root in roots]
        while pending:
            counts[id(value := pending.pop())] += 1
            if id(value) not in parts:
                parts[id(value)] = list(filter(self._may_hold, self._parts_of(value)))
                pending += parts[id(value)]
        places: dict[int, Place | None] = dict.fromkeys(parts)
        position = 0
        for index, root in enumerate(roots):
            pending = [root.value]
            while pending:
                counts[key := id(pending.pop())] -= 1
                if counts[key] == 0:
                    places[key] = Place(position := position + 1, index, root.is_local)
                    pending += reversed(parts[key])
        return places

    def _may_hold(self, value: object) -> bool:
        self.visits += 1
        cls = type(value)
        if cls in objects.PRIMITIVES or cls in (Choice, Number, Run) or objects.is_tensor(value):
            return False
        return not (self._heap.is_outside(value) or objects.is_constant(value))

    def _parts_of(self, value: Any) -> Iterable[object]:
        """The collector visits them in the order in which their holder lets go of them."""
        if issubclass(type(value), BaseException):
            frames = [frame for frame, _ in walk_tb(value.__traceback__) if is_users(frame)]
            return [part for frame in frames[::-1] for part in self._variables(frame).values()]
        if objects.layout_of(type(value)) is not None:
            return gc.get_referents(value)
        parts = referents(value)
        if not _is_an_iterator(value) or type(value).__name__ in _OVER_A_SEQUENCE:
            return parts
        # Any other may have kept an item, as `zip` does, only because the tracer has that too.
        tables = [part for part in parts if type(part) is dict]
        parts = [each for part in parts for each in (part if type(part) is tuple else [part])]
        sources = list(filter(_is_an_iterator, parts))
        if type(value) is not GeneratorType:
            return [*tables, *sources]
        frame = value.gi_frame
        variables = self._variables(frame) if frame is not None and is_users(frame) else {}
        return [*variables.values(), *sources]


def _is_an_iterator(value: object) -> bool:
    return hasattr(type(value), "__next__")


def _owns_its_arguments(frame: FrameType) -> bool:
    """A plain call of a Python function hands them over. Any other keeps them until it ends."""
    function, caller = None, frame.f_back
    while caller is not None and not is_users(caller):
        if caller.f_code.co_name not in _PLAIN_CALLS:
            return False
        function, caller = caller.f_locals.get("function"), caller.f_back
    is_plain = caller is not None and caller.f_code.co_code[caller.f_lasti] != _UNPACKING_CALL
    return is_plain and type(function) in (FunctionType, MethodType)


def _held_by_a_loop(variables: dict[str, Any]) -> Iterator[Root]:
    """A comprehension's variable has become an argument, but keeps its item until the next."""
    yield Root(variables["items"])
    if getattr(variables["body"], "__code__", None) in collect.__code__.co_consts:
        yield Root(variables.get("item"))


def _origin(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno
