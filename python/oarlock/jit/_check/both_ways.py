"""The check of one call."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar

from oarlock import _C
from oarlock.jit._check import observation
from oarlock.jit._check.copies import NotCheckable, in_a_copy
from oarlock.jit._check.locating import Follower, with_probes
from oarlock.jit._check.observation import Fact, Observer, first_difference
from oarlock.jit._check.on_the_cpu import Moved, copies_for_the_cpu, move_to_the_cpu
from oarlock.jit._check.reach import Holder, holders_from, is_plain
from oarlock.jit._errors import ConversionError, ConversionWarning, location_of, quote
from oarlock.jit._ir import Location, compile_program
from oarlock.jit._switch import check_to_static_guard, enable_to_static_guard
from oarlock.jit._tracing.capture import definition_of
from oarlock.jit._tracing.traced_call import TracedCall

T = TypeVar("T")

# It gives the trace for the call as things are now, and the values that its checks found.
LookUp = Callable[[], tuple[TracedCall | None, tuple[object, ...]]]


def check_call(
    function: Callable[..., object],
    args: tuple[object, ...],
    kwargs: dict[str, object],
    trace: TracedCall,
    found: tuple[object, ...],
    look_up: LookUp,
) -> None:
    """Raises ConversionError if `trace.call` would not do what `function` would."""
    name = getattr(function, "__qualname__", type(function).__name__)
    call = _Call(function, args, kwargs, trace, found, look_up)
    try:
        difference = call.difference()
    except NotCheckable as reason:
        where = definition_of(function) or Location("<unknown>", 0)
        warnings.warn_explicit(
            f"{name} was not checked against eager, because {reason}",
            ConversionWarning,
            where.file,
            where.line,
            registry=_warned.setdefault(where.file, {}),
        )
        return
    if difference is not None:
        raise ConversionError(f"{name} does not do the same converted as eagerly: {difference}")


_warned: dict[str, dict[Any, Any]] = {}  # What `warnings` has shown, by file.


class _Call:
    def __init__(
        self,
        function: Callable[..., object],
        args: tuple[object, ...],
        kwargs: dict[str, object],
        trace: TracedCall,
        found: tuple[object, ...],
        look_up: LookUp,
    ) -> None:
        self._function, self._trace, self._found, self._look_up = function, trace, found, look_up
        self._eager = enable_to_static_guard(False)(functools.partial(function, *args, **kwargs))
        self._converted = check_to_static_guard(False)(
            lambda: self._trace.call(function, args, kwargs, self._found)
        )
        self._roots = _named_roots(function, args, kwargs)
        self._moved: list[Moved] | None = None  # None if it is checked where it runs.

    def difference(self) -> str | None:
        _C.random.get_state()  # Its first use draws the seed, which both copies must share.
        holders = holders_from(self._roots)
        moved = copies_for_the_cpu(holders.values())
        self._moved = moved if moved or not _C.default_device().is_cpu_place() else None
        converted = self._in_a_copy(holders, lambda: Observer(holders).observe(self._converted))
        if converted is None:
            return None
        eager = self._in_a_copy(holders, lambda: Observer(holders).observe(self._eager))
        if eager is None:
            raise NotCheckable("it raises ConversionError even when it runs eagerly")
        if self._moved is not None and (error := eager[observation.EXCEPTION].text) != "none":
            raise NotCheckable(f"it raises {error} on the CPU, which stands in for the NPU")
        name = first_difference(eager, converted)
        if name is None:
            return None
        try:
            line = self._line(holders, name, eager.get(name) or converted[name])
        except NotCheckable:
            line = None
        line = line or definition_of(self._function)
        absent = "zero" if name.startswith("the gradient") else "left as it was"
        return "\n".join(
            [
                f"{name} differs. The call was not made",
                f"  eager:     {eager.get(name, absent)!s:.400}",
                f"  converted: {converted.get(name, absent)!s:.400}",
                *([quote(line)] if line else []),
            ]
        )

    def _in_a_copy(self, holders: dict[int, Holder], work: Callable[[], T]) -> T:
        def prepare_and_work() -> T:
            if self._moved is not None:
                move_to_the_cpu(self._moved, holders.values())
                trace, self._found = self._look_up()
                if trace is None:
                    raise NotCheckable(
                        "it is not converted on the CPU, which stands in for the NPU"
                    )
                self._trace = trace
            return work()

        return in_a_copy(prepare_and_work)

    def _line(self, holders: dict[int, Holder], name: str, fact: Fact) -> Location | None:
        made = self._in_a_copy(holders, lambda: self._made(holders))

        def follow_eager() -> Location | None:
            observer = Observer(holders)
            follower = Follower(holders, lambda: _reading(observer, holders, name, fact))
            observer.run(lambda: follower.run(self._eager))
            for digest, line in follower.first_lines.items():
                if made is not None and digest not in made:
                    return line
            raised_at = observer.error and location_of(observer.error)
            return follower.last_change or raised_at or follower.last_line

        return self._in_a_copy(holders, follow_eager)

    def _made(self, holders: dict[int, Holder]) -> set[int] | None:
        """The digests of the tensors that the program makes, and the Python that it calls."""
        if self._trace.block is None:
            return None
        made: set[int] = set()
        self._trace.program = compile_program(with_probes(self._trace.block, made), optimize=False)
        follower = Follower(holders)
        Observer(holders).run(lambda: follower.run(self._converted))
        return made | follower.first_lines.keys()


def _reading(observer: Observer, holders: dict[int, Holder], name: str, fact: Fact) -> object:
    """Something that changes when the thing called `name` does."""
    if name == observation.PRINTED:
        return observer.printed.tell()
    if name == observation.RANDOM:
        return _C.random.get_state()
    if fact.holder is None:
        return None
    holder = holders[fact.holder]
    parts = [held for part, held in holder.now().items() if name.startswith(holder.name + part)]
    return [repr(held) if is_plain(held) else id(held) for held in parts]


def _named_roots(
    function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]
) -> dict[str, object]:
    roots: dict[str, object]
    try:
        roots = dict(inspect.signature(function).bind(*args, **kwargs).arguments)
    except (TypeError, ValueError):
        roots = {"args": args, **kwargs}
    if isinstance(function, MethodType):
        roots = {"self": function.__self__} | roots
    return roots | {"the function": function}
