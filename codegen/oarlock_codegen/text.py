"""Pieces of a YAML scalar that remember where in their file they stand."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[,(){}\[\]]')
_PROPERTIES = re.compile(r"(?:[&!]\S*\s*)+")  # An anchor or a tag.
_WORD = re.compile(r"[^\s,]+")


@dataclass(frozen=True)
class Document:
    path: str
    content: str

    @cached_property
    def lines(self) -> list[str]:
        return self.content.split("\n")


class Origin(NamedTuple):
    """A whole scalar, and the line and column (from 0) and the YAML style it is written in."""

    document: Document
    line: int
    column: int
    value: str = ""
    style: str = ""


class Text(NamedTuple):
    value: str
    origin: Origin
    offset: int = 0

    def part(self, start: int, end: int | None = None) -> "Text":
        """A slice, without the white space around it."""
        piece = self.value[start:end]
        bare = piece.lstrip()
        return Text(bare.rstrip(), self.origin, self.offset + start + len(piece) - len(bare))

    def group(self, match: re.Match[str], group: int | str) -> "Text":
        return Text(match[group], self.origin, self.offset + match.start(group))

    def words(self) -> list["Text"]:
        """What stands between commas and white space."""
        return [self.group(match, 0) for match in _WORD.finditer(self.value)]

    def split(self) -> list["Text"]:
        """What stands between the commas outside brackets and strings. One may trail."""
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
        positions = _positions(self.origin)
        return positions[min(self.offset, len(positions) - 1)]


@lru_cache(maxsize=16)
def _positions(origin: Origin) -> list[tuple[int, int]]:
    """Where each character of a scalar stands. Only findings need this.

    YAML folds lines and undoes escapes, so the value is matched back to the source by its visible
    characters. The list stops short where an escape spelt one in another way.
    """
    document, line, column, value, style = origin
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
    return Text(value, Origin(Document("<text>", value), 0, 0, value))
