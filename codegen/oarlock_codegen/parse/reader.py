"""Reads a YAML file into a tree of located text, within fixed limits.

The tree is built from PyYAML's events. Its own composer would drop repeated keys, and would
recurse and expand aliases without bound.
"""

import codecs
import re
from typing import Any, NamedTuple, NoReturn

import yaml

from ..findings import Findings, quote
from ..text import Document, Text, new_text

MAX_BYTES = 16 << 20
MAX_NODES = 300_000
MAX_DEPTH = 16
MAX_SCALAR = 64 << 10
MAX_ALIASED = 16 << 20

_NODE_COST = 16  # What a node counts towards MAX_ALIASED, beside its characters.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|seq|map|bool|int|float|null|merge)")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# YAML 1.1 would end a comment at the first three, where no editor ends the line.
_REPLACED = {0x85: " ", 0x2028: " ", 0x2029: " ", 0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}


class Sequence(NamedTuple):
    start: Text
    items: list["Node"]


class Mapping(NamedTuple):
    """Values and key positions by key. A key whose value is null has only a position."""

    start: Text
    values: dict[str, "Node"]
    keys: dict[str, Text]
    repeated: list[tuple[Text, "Node"]]


Node = Text | Sequence | Mapping


class _Unreadable(Exception):
    """The fault has been reported, and the rest of the file cannot be trusted."""


def start_of(node: Node) -> Text:
    return node if isinstance(node, Text) else node.start


def is_null(node: Node) -> bool:
    return isinstance(node, Text) and node.value in _NULLS and not node.event.style


def plain(node: Node | None) -> object:
    """The node without its positions, for comparing."""
    if isinstance(node, Sequence):
        return [plain(item) for item in node.items]
    if isinstance(node, Mapping):
        return {key: plain(value) for key, value in node.values.items()}
    return None if node is None or is_null(node) else node.value


def read(path: str, data: bytes, findings: Findings) -> list[Node] | None:
    """The root of each YAML document in the file, or None if it cannot be read."""
    if len(data) > MAX_BYTES:
        at = Document(path, "").at(0, 0)
        findings.error(at, f"the file is larger than the limit of {MAX_BYTES >> 20} MiB")
        return None
    document = Document(path, decode(data))
    try:
        return _Composer(document, findings).roots()
    except _Unreadable:
        return None


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 become U+FFFD, which is allowed in comments alone."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = "utf-8"
    content = data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if not content.isascii():
        # Files that were joined have a byte order mark each.
        content = content.removeprefix("\ufeff").replace("\n\ufeff", "\n").translate(_REPLACED)
    return content.removesuffix("\x1a")


class _Composer:
    def __init__(self, document: Document, findings: Findings) -> None:
        self._document = document
        self._findings = findings
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._nodes = 0
        self._size = 0
        self._aliased = 0
        self._next: Any = None

    def roots(self) -> list[Node]:
        content = self._document.content
        if match := _FORBIDDEN.search(content):
            line = content.count("\n", 0, match.start())
            column = match.start() - content.rfind("\n", 0, match.start()) - 1
            hint = "; save the file as UTF-8" * (match[0] == "\0")
            self._stop(line, column, f"YAML does not allow U+{ord(match[0]):04X}{hint}")
        self._next = _LOADER(content).get_event
        roots = []
        try:
            while type(event := self._next()) is not yaml.StreamEndEvent:
                if type(event) is yaml.DocumentStartEvent:
                    roots.append(self._node(self._next(), 1))
        except yaml.MarkedYAMLError as error:
            self._syntax_error(error)
        return roots

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> NoReturn:
        mark = error.problem_mark
        line, column = (mark.line, mark.column) if mark else (0, 0)
        message = f"invalid YAML: {error.problem}"
        if error.context and error.context_mark and error.context_mark.line != line:
            message += f" ({error.context}, from line {error.context_mark.line + 1})"
        source = "".join(self._document.lines[line : line + 1])
        if "\t" in source[: column + 1]:
            message += "; indent with spaces, not tabs"
        elif "mapping values" in message:
            message += "; check the indentation, and quote text that holds ': '"
        self._stop(line, column, message)

    def _stop(self, line: int, column: int, message: str) -> NoReturn:
        self._findings.error(self._document.at(line, column), message)
        raise _Unreadable

    def _refuse(self, event: Any, message: str) -> NoReturn:
        self._stop(event.start_mark.line, event.start_mark.column, message)

    def _node(self, event: Any, depth: int) -> Node:
        self._nodes += 1
        kind = type(event)
        if kind is yaml.ScalarEvent and not (event.anchor or event.tag):
            value = event.value
            if len(value) <= MAX_SCALAR and value.isascii() and self._nodes <= MAX_NODES:
                self._size += len(value) + _NODE_COST
                return new_text((value, self._document, event, 0))
        if self._nodes > MAX_NODES:
            self._refuse(event, f"there are more keys and values than the limit of {MAX_NODES}")
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            self._refuse(event, f"the tag {quote(event.tag)} has no meaning here")
        size_before = self._size
        node: Node
        if kind is yaml.ScalarEvent:
            node = self._scalar(event)
        else:
            if depth > MAX_DEPTH:
                self._refuse(event, f"nesting is deeper than the limit of {MAX_DEPTH}")
            start = new_text(("", self._document, event, 0))
            is_list = kind is yaml.SequenceStartEvent
            node = self._sequence(start, depth) if is_list else self._mapping(start, depth)
        self._size += _NODE_COST
        if event.anchor:
            self._anchors[event.anchor] = (node, self._size - size_before)
        return node

    def _scalar(self, event: Any) -> Text:
        text = Text(event.value, self._document, event, 0)
        self._size += len(text.value)
        if len(text.value) > MAX_SCALAR:
            self._refuse(event, f"a value is past the limit of {MAX_SCALAR} characters")
        if "\ufffd" in text.value:
            at = text.part(text.value.index("\ufffd"))
            self._findings.error(at, "this text is not UTF-8; save the file as UTF-8")
        return text

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            self._refuse(event, f"the alias {quote(event.anchor)} names no finished anchor")
        node, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            self._refuse(event, f"aliases expand past the limit of {MAX_ALIASED >> 20} MiB")
        return node

    def _sequence(self, start: Text, depth: int) -> Sequence:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._node(event, depth + 1))
        return Sequence(start, items)

    def _mapping(self, start: Text, depth: int) -> Mapping:
        mapping = Mapping(start, {}, {}, [])
        _, values, keys, repeated = mapping
        merged: list[Node] = []
        read_node, next_event = self._node, self._next
        while type(event := next_event()) is not yaml.MappingEndEvent:
            key = read_node(event, depth + 1)
            value = read_node(next_event(), depth + 1)
            if not isinstance(key, Text):
                self._findings.error(key.start, "a key must be plain text")
            elif (name := key.value) == "<<":
                merged += value.items if isinstance(value, Sequence) else [value]
            elif name in keys:
                repeated.append((key, value))
            else:
                keys[name] = key
                if not is_null(value):
                    values[name] = value
        for other in merged:
            self._merge(mapping, other)
        return mapping

    def _merge(self, mapping: Mapping, other: Node) -> None:
        if not isinstance(other, Mapping):
            self._findings.error(start_of(other), "'<<' takes a mapping, or a list of mappings")
            return
        mapping.repeated.extend(other.repeated)
        for name, key in other.keys.items():
            if name not in mapping.keys:
                mapping.keys[name] = key
                if name in other.values:
                    mapping.values[name] = other.values[name]
