"""Pieces of a YAML scalar that remember where in their file they stand."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import yaml

_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[,(){}\[\]]')
_PROPERTIES = re.compile(r"(?:[&!]\S*\s*)+")  # An anchor or a tag.
_WORD = re.compile(r"[^\s,]+")


class Document:
    def __init__(self, path: str, content: str) -> None:
        self.path = path
        self.content = content

    @cached_property
    def lines(self) -> list[str]:
        return self.content.split("\n")

    def at(self, line: int, column: int, value: str = "") -> "Text":
        """A place, counted from 0."""
        mark: Any = yaml.Mark(self.path, 0, line, column, None, 0)
        return Text(value, self, yaml.ScalarEvent(None, None, (True, False), value, mark), 0)


class Text(NamedTuple):
    """`value` starts at `offset` in the scalar that the YAML parser gave as `event`."""

    value: str
    document: Document
    event: Any
    offset: int

    def inner(self, value: str, offset: int) -> "Text":
        return new_text((value, self.document, self.event, self.offset + offset))

    def part(self, start: int, end: int | None = None) -> "Text":
        """A slice, without the white space around it."""
        piece = self.value[start:end]
        bare = piece.lstrip()
        return self.inner(bare.rstrip(), start + len(piece) - len(bare))

    def stripped(self) -> "Text":
        return self if self.value.strip() == self.value else self.part(0)

    def group(self, match: re.Match[str], group: int | str) -> "Text":
        return self.inner(match[group], match.start(group))

    def words(self) -> list["Text"]:
        """What stands between commas and white space."""
        return [self.group(match, 0) for match in _WORD.finditer(self.value)]

    def split(self) -> list["Text"]:
        """What stands between the commas outside brackets and strings. One may trail."""
        if "," not in self.value:
            return [self.stripped()] if self.value.strip() else []
        pieces = []
        start = depth = 0
        for match in _STRUCTURE.finditer(self.value):
            mark = match[0]
            if mark == ",":
                if depth <= 0:
                    pieces.append(self.part(start, match.start()))
                    start = match.end()
            elif mark[0] != '"':
                depth += 1 if mark in "({[" else -1
        last = self.part(start)
        return [*pieces, last] if last.value else pieces

    def position(self) -> tuple[int, int]:
        """The line and column, from 1."""
        positions = _positions(self.document, self.event)
        return positions[min(self.offset, len(positions) - 1)]


# Text(...) without its Python-level __new__, since a run makes tens of thousands.
new_text: Callable[[tuple[str, Document, Any, int]], Text] = partial(tuple.__new__, Text)


@lru_cache(maxsize=16)
def _positions(document: Document, event: Any) -> list[tuple[int, int]]:
    """Where each character of a scalar stands. Only findings need this.

    YAML folds lines and undoes escapes, so the value is matched back to the source by its visible
    characters. The list stops short where an escape spelt one in another way.
    """
    line, column = event.start_mark.line, event.start_mark.column
    value, style = (event.value, event.style) if type(event) is yaml.ScalarEvent else ("", "")
    lines = document.lines
    found = (line + 1, column + 1)
    positions: list[tuple[int, int]] = []
    if line < len(lines) and (properties := _PROPERTIES.match(lines[line], column)):
        column = properties.end()
    if style in ("|", ">"):
        line, column = line + 1, 0
    for char in value:
        if not char.isspace():
            while line < len(lines) and (index := lines[line].find(char, column)) < 0:
                if style == '"' and "\\" in lines[line][column:-1]:
                    return [*positions, found]
                line, column = line + 1, 0
            if line >= len(lines):
                break
            found, column = (line + 1, index + 1), index + 1
        positions.append(found)
    return [*positions, found]


def loose(value: str) -> Text:
    """Text that comes from no file."""
    return Document("<text>", value).at(0, 0, value)
