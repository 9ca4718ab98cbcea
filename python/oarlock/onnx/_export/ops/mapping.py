"""What the tables of ops share.

A mapping takes a term that describes the op's first output, and then the op's arguments. It gives a
term, a list of terms for an output that is a list, or a tuple with one for each output. Results are
cast to their dtypes afterwards. An output that cannot be exported may be an UnsupportedError.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from oarlock import _C
from oarlock._dtype import DType
from oarlock.onnx._export.graph import Term

Table: TypeAlias = dict[str, Callable[..., Any]]
F = TypeVar("F", bound=Callable[..., Any])

schema_of = functools.cache(_C.tracing.op_schema)
_VARYING: dict[Callable[..., Any], tuple[str, ...]] = {}


class NoShortcutError(Exception):
    """The call has no mapping, so it is exported through its parts if it has any."""


def is_op(name: str) -> bool:
    try:
        schema_of(name)
    except ValueError:
        return False
    return True


def built_in(name: str) -> str:
    """The name of one of oarlock's own ops in a program."""
    return f"oarlock.{name}" if is_op(f"oarlock.{name}") else name


def varying(*names: str) -> Callable[[F], F]:
    """Says which attributes a mapping takes as terms too. It gets the others as constants."""

    def mark(mapping: F) -> F:
        _VARYING[mapping] = names
        return mapping

    return mark


def may_vary(mapping: Callable[..., Any], name: str) -> bool:
    return name in _VARYING.get(mapping, ())


def stand_in(value: Any, *, is_number: bool) -> Any:
    """What a shape rule takes for it."""
    if not isinstance(value, Term):
        return value
    if is_number:
        return _C.tracing.UnknownNumber(value.dtype)
    return _C.tracing.placeholder(value.known, value.dtype, "cpu")


def widened(x: Term) -> Term:
    """In a dtype that runtimes compute with."""
    if x.dtype is DType.bfloat16:
        return x.cast(DType.float32)
    return x.cast(DType.int32) if not x.dtype.is_floating and x.dtype.itemsize < 4 else x


def precise(x: Term) -> Term:
    """In the dtype in which oarlock works out several steps."""
    return x.cast(DType.float32) if x.dtype is DType.float16 else widened(x)


def axes_of(x: Term, axes: Sequence[int]) -> list[int]:
    """Counted from the start. None stands for all."""
    return sorted(axis % x.rank for axis in axes) if axes and x.rank else list(range(x.rank))


def moved(x: Term, axes: Sequence[int], *, to_front: bool) -> Term:
    others = [axis for axis in range(x.rank) if axis not in axes]
    return x.transpose([*axes, *others] if to_front else [*others, *axes])
