"""Until when the trace may have used each global or nonlocal, which Python reads unseen."""

from __future__ import annotations

import collections
import sys
import traceback
from types import FunctionType

from oarlock.jit._rewrite.function import rewrite
from oarlock.jit._rewrite.last_use import FOR_GOOD
from oarlock.jit._tracing.outside.journal import Clock
from oarlock.jit._tracing.outside.uses import Part, Uses
from oarlock.jit._tracing.values.objects import VALUE


class _Code:
    """What the functions with one code object name, and when they last ran."""

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.variables: set[tuple[str, int]] = set()  # Each name with the id of a holder.
        self.entered_at = 0
        self.resumed_at: dict[str, int] = {}  # After a callback, with the name still to come.


class Variables:
    def __init__(self, clock: Clock, uses: Uses) -> None:
        self._clock, self._uses = clock, uses
        self._codes: dict[int, _Code] = {}

    def note_entry(self, function: FunctionType, *, is_rewritten: bool) -> None:
        code = self._codes.setdefault(id(function.__code__), _Code(function))
        code.entered_at = max(code.entered_at, self._clock.tick() if is_rewritten else FOR_GOOD)

    def note_variable(self, function: FunctionType, name: str, holder: object) -> None:
        self._codes[id(function.__code__)].variables.add((name, id(holder)))

    def note_callback(self) -> None:
        """The functions that are running go on afterwards, to the names in their later lines."""
        lines: dict[str, list[int]] = collections.defaultdict(list)
        depths = collections.Counter[int]()
        for frame, line in traceback.walk_stack(sys._getframe(1)):
            lines[frame.f_code.co_filename].append(line or 0)
            depths[id(frame.f_code)] += 1
        for code in self._codes.values():
            rewritten = rewrite(code.function) if code.entered_at != FOR_GOOD else None
            if rewritten is None or not (depth := depths[id(rewritten.code)]):
                continue
            # Its blocks have frames of their own, of which the innermost has got furthest.
            own = [n for n in lines[rewritten.code.co_filename] if n in rewritten.lines]
            reached = max(own, default=0) if depth == 1 else 0
            for name, last in rewritten.last_lines.items():
                if last >= reached:
                    code.resumed_at[name] = self._clock.tick()

    def named_since(self, tick: int) -> set[int]:
        """The ids of the variables of the functions that have run since then."""
        codes = (code for code in self._codes.values() if code.entered_at > tick)
        return {holder for code in codes for _, holder in code.variables}

    def settle(self) -> None:
        for code in self._codes.values():
            rewritten = rewrite(code.function) if code.entered_at != FOR_GOOD else None
            last_lines = {} if rewritten is None else rewritten.last_lines
            for name, holder in code.variables:
                tick = max(code.entered_at, code.resumed_at.get(name, 0))
                if last_lines.get(name, FOR_GOOD) == FOR_GOOD:
                    tick = FOR_GOOD
                self._uses.note(Part(holder, VALUE), tick)
