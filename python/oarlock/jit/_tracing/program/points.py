"""Numbers the points at which a run may find that hooks have changed Python objects.

Those are the callbacks and, since a run comes back from them, the start of each pass of a loop.
"""

from __future__ import annotations

from collections.abc import Callable

from oarlock.jit._ir import Block


class Points:
    def __init__(self) -> None:
        self.count = 0
        self.last_callback = 0
        self.loops: dict[int, Block] = {}  # The bodies that call back, by where each starts.
        self.on_reach: Callable[[int], None] | None = None

    def reach(self) -> int:
        self.count += 1
        if self.on_reach is not None:
            self.on_reach(self.count)
        return self.count

    def reach_callback(self) -> int:
        self.last_callback = self.reach()
        return self.last_callback

    def note_loop(self, start: int, body: Block) -> None:
        if self.last_callback > start:
            self.loops[start] = body
