"""Errors and warnings about definitions, gathered so that one run reports them all."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from .text import Text

JSON_VERSION = 1
MAX_FINDINGS = 10_000
TYPO_LIKENESS = 0.75  # From this likeness on, a name is taken to be a slip for another.

# A search for a near miss reads every name, so a file full of faults would be quadratic.
_MAX_NAMES_SEARCHED = 200_000
_UNCHANGED = nullcontext()
_MAX_QUOTED = 80
_MAX_SOURCE = 160
_MAX_JSON_SOURCE = 4096


class Finding(NamedTuple):
    file: str
    line: int
    column: int
    severity: str
    message: str
    suggestion: str | None
    source: str

    def as_json(self) -> dict[str, str | int | None]:
        return {**self._asdict(), "source": self.source[:_MAX_JSON_SOURCE]}

    def __str__(self) -> str:
        hint = f"; did you mean '{self.suggestion}'?" if self.suggestion else ""
        head = f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}{hint}"
        if not self.source.strip():
            return _printable(head)
        start = max(0, self.column - _MAX_SOURCE)
        shown = _printable(self.source[start : self.column + _MAX_SOURCE].replace("\t", " "))
        indent = sum(map(_width, shown[: self.column - 1 - start]))
        return f"{_printable(head)}\n  {shown}\n  {' ' * indent}^"


class Findings:
    def __init__(self, strict: bool = False) -> None:
        self._strict = strict
        self._found: list[Finding] = []
        self._names_searched = 0
        self._harmless = False
        self.muted: set[str] = set()  # Words whose fault has been reported already.
        self.errors = 0  # Not counting warnings that `strict` makes errors.

    def error(self, at: Text, message: str, near: Iterable[str] = ()) -> None:
        """Reports what makes the output ill defined. `near` holds what `at` may have meant."""
        self.errors += not self._harmless
        self._add(at, "warning" if self._harmless else "error", message, near)

    def warning(self, at: Text, message: str, near: Iterable[str] = ()) -> None:
        self._add(at, "warning", message, near)

    def harmless(self, condition: bool = True) -> AbstractContextManager[None]:
        """Makes errors warnings, in a part of an entry that the output does not depend on."""
        return self._as_warnings() if condition else _UNCHANGED

    @contextmanager
    def _as_warnings(self) -> Iterator[None]:
        before, self._harmless = self._harmless, True
        try:
            yield
        finally:
            self._harmless = before

    def __len__(self) -> int:
        return len(self._found)

    @property
    def failed(self) -> bool:
        return bool(self._found if self._strict else self.errors)

    def in_order(self) -> list[Finding]:
        """By file and place. An anchor's fault is reported once, however often it is used."""
        found = sorted(dict.fromkeys(self._found), key=lambda f: (f.file, f.line, f.column))
        return [f._replace(severity="error") for f in found] if self._strict else found

    def _add(self, at: Text, severity: str, message: str, near: Iterable[str]) -> None:
        if at.value in self.muted or len(self._found) > MAX_FINDINGS:
            return
        if len(self._found) == MAX_FINDINGS:
            message, near = (
                f"there are more than {MAX_FINDINGS} findings; the rest are not shown",
                (),
            )
        document = at.document
        line, column = at.position()
        source = document.lines[line - 1] if line <= len(document.lines) else ""
        suggestion = None
        if self._names_searched < _MAX_NAMES_SEARCHED and (names := list(near)):
            self._names_searched += len(names)
            suggestion = nearest(at.value, names)
        self._found.append(
            Finding(document.path, line, column, severity, message, suggestion, source)
        )


def nearest(word: str, names: Iterable[str], likeness: float | None = None) -> str | None:
    wanted = word[:_MAX_QUOTED].lower()
    # One slip costs a short word more of its likeness.
    likeness = likeness or (0.65 if len(wanted) < 8 else TYPO_LIKENESS)
    letters = dict.fromkeys(map(ord, wanted))
    by_lower = {}
    for name in names:
        # difflib is slow, so it sees only names that have enough of the word's letters.
        lower = name.lower()
        shared = min(len(lower) - len(lower.translate(letters)), len(wanted))
        if name != word and 2 * shared >= likeness * (len(lower) + len(wanted)):
            by_lower[lower] = name
    if not by_lower:
        return None
    import difflib  # Kept off the start-up path.

    matches = difflib.get_close_matches(wanted, by_lower, n=1, cutoff=likeness)
    return by_lower[matches[0]] if matches else None


def quote(text: Text | str) -> str:
    value = " ".join((text if isinstance(text, str) else text.value).split())
    return f"'{value}'" if len(value) <= _MAX_QUOTED else f"'{value[:_MAX_QUOTED]}...'"


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


def _width(char: str) -> int:
    if unicodedata.combining(char):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
