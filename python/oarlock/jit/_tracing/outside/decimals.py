"""The contexts of `decimal`, which its arithmetic reads and sets flags in, unseen."""

from __future__ import annotations

import decimal
import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from oarlock.jit._errors import ConversionError, refusal
from oarlock.jit._tracing.outside.journal import Held, Snapshot
from oarlock.jit._tracing.values.objects import Binding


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


def clear_flags(context: decimal.Context | None) -> None:
    (context or decimal.getcontext()).clear_flags()


def refuse_flags() -> ConversionError:
    return refusal(
        "conversion cannot follow this use of a decimal context's flags. Look a flag up by its "
        "signal, in the context of a with statement or one that the call makes"
    )


class Flags(dict[Any, Any]):
    """A context's flags as the eager call has them. It holds those that the context does not.

    Each is a variable, which paths roll back and join as they do any other.
    """

    def __init__(self, context: decimal.Context, *, is_followed: bool) -> None:
        self.context, self.is_followed = context, is_followed
        signals: list[Any] = list(context.flags)
        self.variables = [Binding(self, signal) for signal in signals]

    def get(self, signal: Any, _: object = None, /) -> Any:
        return self.context.flags[signal] or super().get(signal, False)

    def __setitem__(self, signal: Any, is_set: object) -> None:
        if not self.is_followed:
            self.context.flags[signal] = is_set is True
        if is_set is False or self.context.flags[signal]:
            self.pop(signal, None)
        else:
            super().__setitem__(signal, is_set)

    def spelt_out(self) -> dict[Any, Any]:
        return {signal: self.get(signal) for signal in self.context.flags}


class _Followed(NamedTuple):
    context: decimal.Context
    first_flags: frozenset[Any]


class Contexts:
    """Those from outside are followed: their flags are kept clear, to see which ones are set."""

    def __init__(self, open_snapshots: list[Snapshot]) -> None:
        self.of_the_thread = decimal.getcontext()
        self.followed: dict[decimal.Context | None, _Followed] = {}  # None is the thread's.
        self.flags: dict[decimal.Context, Flags] = {}  # Of the contexts whose flags are known.
        self._open = open_snapshots
        self._of_ended_paths: list[Flags] = []

    def variables(self) -> list[Binding]:
        return [variable for flags in self.flags.values() for variable in flags.variables]

    def behind(self, value: object) -> Flags | None:
        """If `value` is the `flags` of a context."""
        return next((each for each in self.flags.values() if each.context.flags is value), None)

    def note_made(self, context: decimal.Context, original: decimal.Context | None = None) -> None:
        if original is None or original in self.flags:
            self.flags[context] = flags = Flags(context, is_followed=False)
            for signal, is_set in self.flags[original].spelt_out().items() if original else ():
                flags[signal] = is_set

    def leave_path(self, older: set[decimal.Context]) -> None:
        """A join takes two contexts that look alike for one, so none may hide a flag."""
        made = [f for f in self.flags.values() if not (f.is_followed or f.context in older)]
        self._of_ended_paths += made
        for flags in self._of_ended_paths if any(made) else ():
            self.flags.pop(flags.context, None)

    def follow(self, given: decimal.Context | None) -> None:
        context, first = given or self.of_the_thread, frozenset[Any]()
        if context not in self.flags:
            first, flags = flags_of(context), Flags(context, is_followed=True)
            context.clear_flags()
            flags.update(dict.fromkeys(first, True))
            self.flags[context] = flags
            for snapshot, variable in itertools.product(self._open, flags.variables):
                snapshot.holders[id(variable)] = Held.now(variable)
        self.followed[given] = _Followed(context, first)

    def first_flags(self, given: decimal.Context | None) -> frozenset[Any]:
        context = given or self.of_the_thread
        return next(each.first_flags for each in self.followed.values() if each.context is context)

    def take_effects(self) -> list[Callable[[], None]]:
        """What a run must call for the flags that were set since the last time."""
        effects: list[Callable[[], None]] = []
        for given, (context, _) in self.followed.items():
            if flags := flags_of(context):
                context.clear_flags()
                self.flags[context].update(dict.fromkeys(flags, True))
                effects.append(functools.partial(set_flags, given, flags))
        return effects

    def restore(self) -> None:
        for context, _ in self.followed.values():
            context.clear_flags()
        for context, flags in self.followed.values():
            set_flags(context, flags)
