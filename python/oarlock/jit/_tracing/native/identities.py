"""Whether code that is not rewritten may ask which object it has, as against what that holds."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping
from types import CodeType
from typing import Any

from oarlock._tensor import Tensor
from oarlock.jit._rewrite.source import instructions
from oarlock.jit._rewrite.usage import with_nested
from oarlock.jit._tracing.outside.reads import class_entry
from oarlock.jit._tracing.program.identity import note_loose_keys, pin, unless_joined
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor

_NO_TENSORS = ("__class__", "NotImplemented")


class Identities:
    """What one scan has found of such questions."""

    def __init__(self) -> None:
        self._compares = self._names_a_subclass = False
        self._attributes: set[str] = set()

    def note_code(self, code: CodeType, attributes: Iterable[str]) -> None:
        # A dataclass's methods ask only of the dataclass, and annotations are given no tensor.
        if "__create_fn__" in code.co_qualname or code.co_name == "__annotate__":
            return
        self._attributes.update(attributes)
        self._compares |= any(
            name == "IS_OP" and before != "LOAD_CONST" and right not in _NO_TENSORS
            for part in with_nested(code)
            for (before, right), (name, _) in itertools.pairwise(instructions(part))
        )

    def named(self, values: list[Any]) -> list[object]:
        """`values`, which the code comes to by name."""
        self._names_a_subclass |= any(
            issubclass(type(each), type) and Tensor in each.__mro__[1:] for each in values
        )
        return values

    def ask_of_operands(self, tracer: Tracer, met: Mapping[int, Any]) -> None:
        """For operator methods, which may be given any tensor."""
        held = {key for key, each in met.items() if is_tensor(each) and self._compares}
        if held or self._names_a_subclass:
            unless_joined(
                tracer,
                None,
                lambda other: (
                    id(other) in held or (self._names_a_subclass and type(other) is not Tensor)
                ),
            )

    def ask(self, tracer: Tracer, met: Mapping[int, Any]) -> None:
        """Ask them of all that the code can reach, which `met` has by id."""
        tensors = list(filter(is_tensor, met.values()))
        for value in met.values() if id(id) in met else ():
            pin(tracer, value)
        if self._compares or id(id) in met:
            note_loose_keys(tracer, tensors)
        names = frozenset(self._attributes)
        asks_class = self._names_a_subclass or id(type) in met or "__class__" in names

        def differs(tensor: Tensor, other: Tensor) -> bool:
            ours, theirs = type(tensor), type(other)
            return (
                (asks_class and theirs is not ours)
                or not names.isdisjoint(vars(other))
                or any(class_entry(theirs, name) is not class_entry(ours, name) for name in names)
            )

        for tensor in tensors:
            unless_joined(tracer, tensor, functools.partial(differs, tensor))
