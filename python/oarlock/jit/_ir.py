"""Programs as plain objects: nested blocks of nodes, in which each value is defined once.

docs/deployment.md lists the kinds of node. Nothing is checked until `compile_program`, so a
program can be patched freely while it is built.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

from oarlock import _C
from oarlock._dtype import DType
from oarlock._tensor import Tensor

Program: TypeAlias = _C.graph.Program
Type: TypeAlias = _C.graph.Type

# A Value, UNDEFINED, None, a bool, int, float, str, dtype or place, a Tensor (held by reference),
# or a list or tuple of operands. Other objects are passed along for `raise` and `python.call`.
Operand: TypeAlias = object

# What a variable holds on a path that never assigns it.
UNDEFINED: Final = _C.graph.UNDEFINED

# How a program holds each kind of Python number, and what stands for one that only a run knows.
NUMBER_DTYPES: dict[type, DType] = {bool: DType.bool, int: DType.int64, float: DType.float64}
UNKNOWN_NUMBERS = {kind: _C.tracing.UnknownNumber(dtype) for kind, dtype in NUMBER_DTYPES.items()}


class Value:
    """The output of a node, or the parameter of a block. Its name is only for printing."""

    __slots__ = ("name",)

    def __init__(self, name: str = "") -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"Value({self.name!r})"


@dataclass(frozen=True, slots=True)
class Location:
    file: str
    line: int
    function: str = ""


@dataclass(eq=False, slots=True)
class Block:
    params: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    results: list[Operand] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    inputs: list[Operand]
    outputs: list[Value]
    blocks: list[Block] = field(default_factory=list)
    location: Location | None = None
    record: bool | None = None  # Whether gradients are recorded, if not as the caller has it.


def compile_program(
    main: Block, inputs: Sequence[Tensor | None] = (), *, optimize: bool = True
) -> Program:
    """Checks `main` and makes a program of it, which later changes to the block do not affect.

    Its first inputs are expected to be like `inputs`, which may be placeholders with unknown sizes.
    The passes then know the types of its values. Other inputs work too, with fewer passes.
    """
    return _C.graph.compile(main, Value, optimize, list(inputs))


class Inferred(NamedTuple):
    types: dict[Value, Type]
    written: set[Value]  # Those whose memory a run may write to, through any view.


def infer_types(main: Block, inputs: Sequence[Tensor | None] = ()) -> Inferred:
    """What holds in every run whose inputs are like `inputs`."""
    return Inferred(*_C.graph.infer_types(main, Value, list(inputs)))
