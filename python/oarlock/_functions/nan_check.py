"""The search for the first op that makes a NaN or an infinity. python/ext/observers.cc looks."""

import os
import sys
from dataclasses import dataclass
from types import FrameType

from oarlock import _C
from oarlock._functions.op_names import shown_name

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


@dataclass(frozen=True)
class Checker:
    raises: bool = True  # Otherwise it prints, and goes on.
    checked: frozenset[str] = frozenset()  # If there are any, only these ops count.
    skipped: frozenset[str] = frozenset()
    frames: int = 1  # How many of the user's lines to show.

    def user_line(self) -> str:
        lines: list[str] = []
        frame: FrameType | None = sys._getframe()
        while frame is not None and len(lines) < self.frames:
            code = frame.f_code
            if not code.co_filename.startswith(_PACKAGE):
                lines.append(f'File "{code.co_filename}", line {frame.f_lineno}, in {code.co_name}')
            frame = frame.f_back
        return "\n  ".join(reversed(lines))

    def report(
        self,
        op: str,
        phase: _C.observers.Phase,
        origin: str,
        result: str,
        made: _C.observers.Faults,
        given: _C.observers.Faults,
    ) -> None:
        name = shown_name(op)
        if name in self.skipped or (self.checked and name not in self.checked):
            return
        is_backward = phase is _C.observers.Phase.BACKWARD
        text = f"{'backward of ' * is_backward}{name} gave {_count(made)} in {result}"
        if given.nans or given.infinities:
            text += f"; it was given {_count(given)}"
        if is_backward and not origin:
            text += "; turn the check on before the forward pass to see the op's line"
        if self.frames and (line := origin or self.user_line()):
            text += f"\n  {line}"
        self.complain(text)

    def complain(self, text: str) -> None:
        if self.raises:
            raise RuntimeError(text)
        print(text)


def _count(faults: _C.observers.Faults) -> str:
    counts = {"NaN": faults.nans, "infinite": faults.infinities}
    return " and ".join(f"{count} {kind}" for kind, count in counts.items() if count)
