"""Finds the line at which the eager call and the program part ways.

The program is run with a probe after each op, which notes the tensors that it makes. The eager call
is then followed line by line, up to the first variable that gets a tensor which the program never
made. If there is none, the line is the one that last changed the thing that differs.
"""

from __future__ import annotations

import dataclasses
import sys
import zlib
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._check.observation import tensor_fact
from oarlock.jit._errors import is_user_module
from oarlock.jit._ir import Block, Location, Node


def _digest(tensor: Tensor) -> int:
    fact = tensor_fact(tensor)
    return zlib.crc32(fact.numbers.tobytes(), zlib.crc32(fact.text.encode()))


def _tensors_in(values: Collection[object]) -> list[Tensor]:
    """Those among `values`, or in a list or tuple among them."""
    items = [item for value in values if type(value) in (list, tuple) for item in value]  # type: ignore[attr-defined]
    return [value for value in (*values, *items) if isinstance(value, Tensor)]


def with_probes(block: Block, made: set[int]) -> Block:
    """A copy of `block` that adds the digest of each tensor that it makes to `made`."""

    def probe(*values: object) -> None:
        made.update(map(_digest, _tensors_in(values)))

    nodes = []
    for node in block.nodes:
        nodes.append(dataclasses.replace(node, blocks=[with_probes(b, made) for b in node.blocks]))
        if node.outputs and not node.blocks and not node.kind.startswith("list."):
            nodes.append(Node("python.call", [probe, *node.outputs], []))
    return Block(block.params, nodes, block.results)


class Follower:
    """Follows the user's lines. `watch` reads the thing that differs."""

    def __init__(self, older: Collection[int], watch: Callable[[], object] = lambda: None) -> None:
        self.first_lines: dict[int, Location] = {}  # Of each digest, in the order of their making.
        self.last_change: Location | None = None
        self.last_line: Location | None = None
        self._older, self._watch, self._watched = older, watch, watch()
        self._seen: dict[int, Tensor] = {}
        self._lines: list[Location] = []  # The one being run in each of the user's frames.

    def run(self, call: Callable[[], object]) -> object:
        sys.settrace(self._on_call)
        try:
            return call()
        finally:
            sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        if not is_user_module(frame.f_globals.get("__name__")):
            return None
        here = Location(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
        self._note(frame.f_locals.values(), self._lines[-1] if self._lines else here)
        self._lines.append(here)
        return self._on_step

    def _on_step(self, frame: FrameType, event: str, result: object) -> Any:
        self.last_line = self._lines.pop()
        self._note([*frame.f_locals.values(), result], self.last_line)
        if event != "return":
            self._lines.append(dataclasses.replace(self.last_line, line=frame.f_lineno))
        return self._on_step

    def _note(self, values: Collection[object], line: Location) -> None:
        for tensor in _tensors_in(values):
            if id(tensor) not in self._older and id(tensor) not in self._seen:
                self._seen[id(tensor)] = tensor
                self.first_lines.setdefault(_digest(tensor), line)
        watched = self._watch()
        if watched != self._watched:
            self._watched, self.last_change = watched, line
