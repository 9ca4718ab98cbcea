"""The contexts of `decimal`, which its arithmetic reads and sets flags in, unseen."""

from __future__ import annotations

import decimal
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from oarlock.jit._errors import ConversionError, refusal


def settings_of(context: decimal.Context | None) -> object:
    """All of a context, or of the thread's, that can change a result."""
    context = context or decimal.getcontext()
    limits = context.prec, context.Emin, context.Emax, context.clamp
    return limits, context.rounding, context.capitals, tuple(context.traps.values())


def flags_of(context: decimal.Context | None) -> frozenset[Any]:
    flags = (context or decimal.getcontext()).flags
    return frozenset(flag for flag, is_set in flags.items() if is_set)


def flag_names(flags: frozenset[Any]) -> str:
    return ", ".join(sorted(flag.__name__ for flag in flags))


def set_flags(context: decimal.Context | None, flags: frozenset[Any]) -> None:
    (context or decimal.getcontext()).flags.update(dict.fromkeys(flags, True))


def refuse_context(name: str) -> ConversionError:
    return refusal(f"conversion cannot follow this decimal context's {name}. Use that outside")


class _Followed(NamedTuple):
    context: decimal.Context
    first_flags: frozenset[Any]


def _take_flags(context: decimal.Context) -> frozenset[Any]:
    flags = flags_of(context)
    context.clear_flags()
    return flags


class Contexts:
    """The flags of those followed are kept clear, to see which ones each part of a trace sets."""

    def __init__(self) -> None:
        self.of_the_thread = decimal.getcontext()
        self.followed: dict[decimal.Context | None, _Followed] = {}  # None is the thread's.
        self.own: set[decimal.Context] = set()  # The trace's, whose flags are the same in each run.
        self.shown: set[decimal.Context] = set()  # Those whose flags traced code may hold.
        # The key in `followed` of the context whose first flags each of `own` has copied, if any.
        self.sources: dict[decimal.Context, decimal.Context | None] = {}
        self._taken: dict[decimal.Context, frozenset[Any]] = {}  # What every run has set by now.
        self._unsure: set[decimal.Context] = set()  # Those of which a tensor decides a flag.

    def own_flags(self) -> dict[decimal.Context, object]:
        return {context: dict(context.flags) for context in self.own}

    def leave_path(self, before: dict[decimal.Context, object]) -> None:
        """What a path does to flags is not undone for the others."""
        changed = {each for each, flags in self.own_flags().items() if flags != before.get(each)}
        self.own -= changed
        if not self.shown.isdisjoint(changed.intersection(before)):
            raise refuse_context("flags")

    def follow(self, given: decimal.Context | None) -> None:
        context = given or self.of_the_thread
        is_known = any(context is each.context for each in self.followed.values())
        self.followed[given] = _Followed(context, frozenset() if is_known else _take_flags(context))

    def first_flags(self, given: decimal.Context | None) -> frozenset[Any]:
        context = given or self.of_the_thread
        return next(each.first_flags for each in self.followed.values() if each.context is context)

    def note_copy(self, original: decimal.Context, copy: decimal.Context) -> None:
        """Give `copy` the flags that it has in the eager call, if those are known."""
        given = None if original is self.of_the_thread else original
        if original in self.own:
            self.own.add(copy)
            if original in self.sources:
                self.sources[copy] = self.sources[original]
        elif given in self.followed and original not in self._unsure:
            set_flags(copy, self.first_flags(given).union(self._taken.get(original, ())))
            self.own.add(copy)
            self.sources[copy] = given

    def take_effects(self, *, in_every_run: bool) -> list[Callable[[], None]]:
        """What a run must call for the flags that were set since the last time."""
        effects: list[Callable[[], None]] = []
        for given, (context, _) in self.followed.items():
            if flags := _take_flags(context):
                effects.append(functools.partial(set_flags, given, flags))
                self._taken[context] = flags.union(self._taken.get(context, ()))
                if not in_every_run:
                    self._unsure.add(context)
        return effects

    def restore(self) -> None:
        for context, _ in self.followed.values():
            context.clear_flags()
        for context, flags in self.followed.values():
            set_flags(context, flags)
