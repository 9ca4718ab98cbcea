"""Typed access to the keys of one YAML mapping, which reports those that are unknown."""

from collections.abc import Collection, Iterable

from ..findings import TYPO_LIKENESS, Findings, nearest, quote
from ..text import Text
from .reader import Mapping, Node, Sequence, plain, start_of

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Fields:
    def __init__(
        self,
        mapping: Mapping,
        where: str,
        known: Collection[str],
        ignored: Collection[str],
        findings: Findings,
    ) -> None:
        self.keys = mapping.keys
        self.values = mapping.values
        self._findings = findings
        for name in mapping.keys:
            if name not in known and name not in ignored:
                key = mapping.keys[name]
                # A near miss was meant to have an effect. Another key may be a newer Paddle's.
                with findings.harmless(nearest(name, known, TYPO_LIKENESS) is None):
                    findings.error(key, f"unknown key {quote(key)} in {where}", [*known, *ignored])
        for key, value in mapping.repeated:
            same = plain(mapping.values.get(key.value)) == plain(value)
            harmless = same or key.value in ignored
            message = f"the key {quote(key)} is given twice in {where}"
            (findings.warning if harmless else findings.error)(key, message)

    def text(self, key: str) -> Text | None:
        return self._text(key, self.values[key]) if key in self.values else None

    def items(self, key: str) -> list[Text]:
        """The pieces of `a, f(b, c)`, or the items of a YAML list."""
        node = self.values.get(key)
        if node is None:
            return []
        if isinstance(node, Sequence):
            return [text for item in node.items if (text := self._text(key, item))]
        text = self._text(key, node)
        return text.split() if text else []

    def words(self, key: str) -> list[Text]:
        node = self.values.get(key)
        items = [node] if isinstance(node, Text) else self.items(key)
        return [word for item in items for word in item.words()]

    def names(self, key: str, allowed: Collection[str], what: str) -> tuple[str, ...]:
        """The names under `key` that are among `allowed`. The others are errors."""
        if key not in self.values:
            return ()
        return self.among(key, self.words(key), allowed, what)

    def hints(self, key: str, allowed: Collection[str], what: str) -> tuple[str, ...]:
        """As `names`, for a key where a name that means nothing can be passed over."""
        if key not in self.values:
            return ()
        words = self.words(key)
        with self._findings.harmless():
            return self.among(key, words, allowed, what)

    def among(
        self, key: str, words: Iterable[Text], allowed: Collection[str], what: str
    ) -> tuple[str, ...]:
        found: dict[str, None] = {}
        for word in words:
            if word.value not in allowed:
                message = f"'{key}' names {quote(word)}, which is not {what}"
                self._findings.error(word, message, allowed)
            elif word.value in found:
                self._findings.warning(word, f"'{key}' names {quote(word)} twice")
            else:
                found[word.value] = None
        return tuple(found)

    def flag(self, key: str, default: bool) -> bool:
        text = self.text(key)
        if text is None:
            return default
        if text.value.lower() not in BOOLEANS:
            self._findings.error(text, f"'{key}' is true or false, not {quote(text)}", BOOLEANS)
        return BOOLEANS.get(text.value.lower(), default)

    def section(
        self, key: str, known: Collection[str], ignored: Collection[str] = ()
    ) -> "Fields | None":
        node = self.values.get(key)
        if isinstance(node, Mapping):
            return Fields(node, f"'{key}'", known, ignored, self._findings)
        if node is not None:
            message = f"'{key}' takes indented keys, such as '{next(iter(known))}'"
            self._findings.error(start_of(node), message)
        return None

    def _text(self, key: str, node: Node) -> Text | None:
        if isinstance(node, Text):
            return node.stripped()
        found = "a list" if isinstance(node, Sequence) else "keys"
        self._findings.error(node.start, f"'{key}' takes text, not {found}")
        return None
