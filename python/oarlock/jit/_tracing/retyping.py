"""What `auto_cast` and the default dtype do to an op's arguments, as nodes of the program."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock import _C
from oarlock._dtype import DType
from oarlock.jit._errors import refusal
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import Run

Cast = Callable[[Any, DType], object]


def is_retyping() -> bool:
    precision = _C.precision
    return precision.auto_cast_rules() is not None or precision.default_dtype() is not DType.float32


def retyped(
    name: str, arguments: tuple[Any, ...], stand_ins: list[object], cast: Cast
) -> tuple[Any, ...]:
    changes = _C.precision.retypings(name, tuple(stand_ins))
    return tuple(
        _in_dtype(value, changes[position], cast) if position in changes else value
        for position, value in enumerate(arguments)
    )


def _in_dtype(value: Any, dtype: DType, cast: Cast) -> object:
    if value is None:  # A dtype that was left out.
        return dtype
    if is_tensor(value):
        return cast(value, dtype) if value.dtype.is_floating and value.dtype is not dtype else value
    if type(value) is Run and value.pattern.dtype is not dtype:  # type: ignore[union-attr]
        raise refusal(
            "auto_cast would have to cast a list whose length depends on a tensor. Cast each item "
            "as it is added"
        )
    if issubclass(type(value), list | tuple):
        return [item if item is None else _in_dtype(item, dtype, cast) for item in value]
    return value
