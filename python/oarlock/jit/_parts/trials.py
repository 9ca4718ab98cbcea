"""One call of a composite, without data, as the steps that it takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from oarlock import _C
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.jit._parts.unknowns import ERRORS, Filled, NoPartsError


class NoCompositeError(NoPartsError):
    pass


@dataclass(frozen=True)
class Made:
    """A parameter, or a tensor that a part made. They are numbered in order."""

    index: int


@dataclass(frozen=True)
class Slot:
    """A number that may differ between trials."""

    index: int
    cls: type


@dataclass(frozen=True)
class Constant:
    """A tensor that the composite filled by itself."""

    index: int
    dtype: DType
    number: Slot | None  # If it is 0-d.
    elements: object  # If it is not.


class Part(NamedTuple):
    kind: str
    arguments: list[Any]
    outputs: list[Any]


class Trial:
    def __init__(self, kind: str, call: Filled) -> None:
        try:
            parts, results = _C.graph.parts_of(kind, call.arguments)
        except ERRORS:
            raise NoPartsError("its steps or sizes depend on the elements of a tensor") from None
        if any(name == kind for name, _, _ in parts):
            raise NoCompositeError("it has a kernel of its own")
        parameters = call.parameters
        self.parameter_count = len(parameters)
        self.integers = {i for i, each in enumerate(parameters) if isinstance(each, int)}
        self.sizes: list[Sequence[int]] = []  # Of each Made. An int counts as its own size.
        self.numbers: list[float] = []
        self.constants: list[Tensor] = []
        self._known: dict[int, Made | Constant] = {}
        for each in parameters:
            if isinstance(each, int):
                self.sizes.append([each])
            else:
                self._made(each)
        self.calls = []
        for name, given, made in parts:
            described = map_leaves(self._described, given)
            self.calls.append(Part(name, described, map_leaves(self._made, made)))
        self.results: list[object] = map_leaves(self._described, results)

    def took_the_steps_of(self, other: Trial) -> bool:
        return (self.calls, self.results) == (other.calls, other.results)

    def _made(self, tensor: Tensor | None) -> object:
        if tensor is not None and tensor._identity not in self._known:
            self._known[tensor._identity] = Made(len(self.sizes))
            self.sizes.append(tensor.shape)
        return None if tensor is None else self._known[tensor._identity]

    def _described(self, argument: object) -> object:
        if isinstance(argument, Tensor):
            if argument._identity not in self._known:
                self._known[argument._identity] = self._constant(argument)
            return self._known[argument._identity]
        is_number = isinstance(argument, int | float) and not isinstance(argument, bool)
        return self._slot(argument) if is_number else argument

    def _slot(self, number: Any) -> Slot:
        self.numbers.append(number)
        return Slot(len(self.numbers) - 1, type(number))

    def _constant(self, tensor: Tensor) -> Constant:
        try:
            array = tensor.numpy()
        except ERRORS:
            raise NoPartsError("it makes a tensor without an op") from None
        self.constants.append(tensor)
        number = None if array.ndim else self._slot(array.item())
        elements = (array.shape, array.tobytes()) if array.ndim else None
        return Constant(len(self.constants) - 1, tensor.dtype, number, elements)
