"""The table of the operators that have a converter. The modules of `operators/` fill it.

A converter takes the node's inputs by position, with None for an absent one, and its attributes by
keyword. An attribute that later opsets made an input arrives as that input. A converter may also
ask for `version`, the operator's, and `output_count`. It gives a value or a list of them, or None
to have the operator expanded as ONNX defines it.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from oarlock.onnx._import.values import Datum

F = TypeVar("F", bound=Callable[..., Any])
Subgraph = Callable[[list[Datum]], list[Datum]]  # The value of an attribute that is a graph.


@dataclass(frozen=True)
class Converter:
    function: Callable[..., Any]
    parameters: Mapping[str, inspect.Parameter]
    only: Mapping[str, Collection[object]]  # For some attributes, the values that it takes.
    ignores: Collection[str]  # Attributes that change nothing for the types that we have.
    since: int  # The oldest version of the operator that it takes.


CONVERTERS: dict[str, Converter] = {}


def converts(
    name: str,
    *,
    only: Mapping[str, Collection[object]] | None = None,
    ignores: Collection[str] = (),
    since: int = 1,
) -> Callable[[F], F]:
    def register(function: F) -> F:
        parameters = inspect.signature(function).parameters
        CONVERTERS[name] = Converter(function, parameters, only or {}, ignores, since)
        return function

    return register
