"""The outside names that a function uses, read from its bytecode, so that no source is needed."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from types import CodeType

from oarlock.jit._rewrite.source import instructions, nested_code

_LOADS = frozenset(
    {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"}
    # In the body of a class: the first in Python 3.11, and the others from 3.12.
    | {"LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF", "LOAD_FROM_DICT_OR_GLOBALS"}
)
_STORES = frozenset({"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF", "DELETE_DEREF"})


class Variables:
    def __init__(self) -> None:
        self.loaded: dict[str, None] = {}  # In order.
        self.stored: set[str] = set()


class Usage:
    """What a function and the functions inside it use."""

    def __init__(self, code: CodeType) -> None:
        self.globals = Variables()
        self.cells = Variables()
        self.attributes: set[str] = set()  # With string constants, which getattr may be given.
        self.stored_attributes: set[str] = set()
        self.imports: list[str] = []
        self.handler_ids: set[int] = set()  # Of the code objects that have a try or a with.
        for part in with_nested(code):
            for op, name in instructions(part):
                if isinstance(name, str):
                    self._note(op, name)
                elif op == "PUSH_EXC_INFO":
                    self.handler_ids.add(id(part))

    def _note(self, op: str, name: str) -> None:
        variables = self.cells if op.endswith("DEREF") else self.globals
        if op in _LOADS:
            variables.loaded[name] = None
        elif op in _STORES:
            variables.stored.add(name)
        elif op == "IMPORT_NAME":
            self.imports.append(name)
        elif op.endswith(("ATTR", "CONST")) or op == "IMPORT_FROM":
            self.attributes.add(name)
            if op in ("STORE_ATTR", "DELETE_ATTR"):
                self.stored_attributes.add(name)


def assigned_on_self(code: CodeType) -> Iterator[str]:
    for (_, owner), (op, name) in itertools.pairwise(instructions(code)):
        if isinstance(owner, tuple) and owner:  # From Python 3.13, one may load two variables.
            owner = owner[-1]
        if op == "STORE_ATTR" and owner == "self":
            yield str(name)


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for nested in nested_code(code):
        yield from with_nested(nested)
