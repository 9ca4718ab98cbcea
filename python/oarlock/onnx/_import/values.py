"""The model's values while it is converted, and the ops on them.

An op is done at load if its inputs are constants. Small integer tensors also keep their elements
as numbers, so that arithmetic on shapes becomes arithmetic on sizes, most of it done at load.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from oarlock import _C, _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.jit._ir import UNKNOWN_NUMBERS, Operand, Value
from oarlock.onnx._import import elements
from oarlock.onnx._import.blocks import Device, Int, Number, Scalar, Symbolic, emit
from oarlock.onnx._import.kinds import (
    Kind,
    OptionalKind,
    SequenceKind,
    ShapeError,
    TensorKind,
    UnsupportedError,
)

# Folding an op on constants may give this many elements, or as many as an input has.
_LARGEST_FOLDED = 4096
_FULL_NAMES = {name.removeprefix("oarlock."): name for name in _C.tracing.op_names()}
_schema = functools.cache(_C.tracing.op_schema)


class VagueError(UnsupportedError):
    """The rank of `array` is needed, or else the length of that vector, and only a run knows it."""

    def __init__(self, array: Array) -> None:
        what = "rank" if array.kind.shape is None else "length"
        super().__init__(f"a value whose {what} is known only at run time")
        self.array = array


@dataclass(eq=False)
class Weight:
    """An initializer that becomes a member of the layer."""

    name: str
    tensor: Tensor
    is_trained: bool = True


def _operator(name: str, reflected: bool = False) -> Callable[[Array, Array | Scalar], Array]:
    return lambda self, other: op(name, other, self) if reflected else op(name, self, other)


class Array(Symbolic):
    """A tensor. The operand of a constant is its value, on the CPU."""

    def __init__(self, operand: Operand, kind: TensorKind, weight: Weight | None = None) -> None:
        self.operand, self.kind, self.weight = operand, kind, weight
        self.elements: elements.Elements | None = None
        self.made_by: tuple[object, ...] = ()  # An op's name, and then its arguments.
        self.is_fresh = False  # Whether its memory is certainly no input's, weight's or constant's.

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__ = _operator("divide")
    __lt__, __gt__ = _operator("less_than"), _operator("greater_than")

    @property
    def dtype(self) -> DType:
        return self.kind.dtype

    @property
    def shape(self) -> tuple[int | None, ...]:
        if self.kind.shape is None:
            raise VagueError(self)
        return self.kind.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def constant(self) -> Tensor | None:
        return self.operand if isinstance(self.operand, Tensor) else None

    def axis(self, axis: int, added: int = 0) -> int:
        """Counted from the first, in a tensor with `added` more axes."""
        rank = self.rank + added
        if not -rank <= axis < rank:
            raise ShapeError(f"axis {axis} is out of range for {rank} dimensions")
        return axis % rank

    def size(self, axis: int) -> Int:
        if (size := self.shape[self.axis(axis)]) is not None:
            return size
        return Number(emit("tensor.dim", [self, axis])[0], is_size=True)

    def sizes(self) -> list[Int]:
        return [self.size(axis) for axis in range(self.rank)]

    def numbers(self) -> list[Any]:
        """Its elements, for an op's setting. A weight gives the values that it has in the file."""
        stored = self.weight.tensor if self.weight else self.constant
        if stored is not None:
            return list(_ops.flatten(stored).tolist())
        if self.elements is not None:
            return list(self.elements.flat)
        if None in self.shape:
            raise VagueError(self)
        count = math.prod(size or 0 for size in self.shape)
        if count > _LARGEST_FOLDED:
            raise UnsupportedError(f"a list of over {_LARGEST_FOLDED} sizes or axes")
        if count == 1:
            return [self.number()]
        flat = self.reshape([count])
        return [flat.at(0, position).number() for position in range(count)]

    def number(self) -> Any:
        if self.weight or self.constant is not None or self.elements is not None:
            if len(numbers := self.numbers()) != 1:
                raise ShapeError(f"expected one number, got {len(numbers)}")
            return numbers[0]
        kind = float if self.dtype.is_floating else bool if self.dtype is DType.bool else int
        return Number(emit("tensor.item", [self])[0], kind)

    def owned(self) -> Array:
        """Fit to be given to the caller, whose writes must not change a weight or a constant."""
        return self if self.is_fresh else op("clone", self, gives=self.kind)

    def cast(self, dtype: DType) -> Array:
        return self if dtype is self.dtype else op("cast", self, dtype)

    def reshape(self, sizes: Sequence[Int]) -> Array:
        return op("reshape", self, sizes)

    def transpose(self, order: Sequence[int]) -> Array:
        return self if list(order) == list(range(self.rank)) else op("transpose", self, order)

    def moved(self, source: int, target: int) -> Array:
        order = list(range(self.rank))
        order.insert(self.axis(target), order.pop(self.axis(source)))
        return self.transpose(order)

    def unsqueeze(self, *axes: int) -> Array:
        return op("unsqueeze", self, axes) if axes else self

    def at(self, axis: int, position: Int) -> Array:
        return op("subscript", self, ":," * self.axis(axis) + "#", [position])

    def between(self, axis: int, start: Int, stop: Int) -> Array:
        return op("subscript", self, ":," * self.axis(axis) + "#:#", [start, stop])

    def take(self, axis: int, positions: Array) -> Array:
        """The axes of `positions` take the place of `axis`."""
        axis = self.axis(axis)
        return op("index", self, [positions], [axis], axis)

    def along(self, axis: int, rank: int) -> Array:
        """With axes added at its end, so that it broadcasts from `axis` of `rank` axes."""
        return self.unsqueeze(*range(self.rank, rank - axis))


class Items(Symbolic):
    """A sequence of tensors."""

    def __init__(self, operand: Operand, kind: SequenceKind) -> None:
        self.operand, self.kind = operand, kind


class Maybe(Symbolic):
    """An optional, which the program holds as None or as its element."""

    def __init__(self, operand: Operand, kind: OptionalKind) -> None:
        self.operand, self.kind = operand, kind


Datum: TypeAlias = Array | Items | Maybe


def datum(operand: Operand, kind: Kind) -> Datum:
    if isinstance(kind, TensorKind):
        return Array(operand, kind)
    return Items(operand, kind) if isinstance(kind, SequenceKind) else Maybe(operand, kind)


def kind_of(tensor: Tensor) -> TensorKind:
    return TensorKind(tensor.dtype, tuple(tensor._static_shape))


def constant(value: Any, dtype: DType | None = None) -> Array:
    tensor = value if isinstance(value, Tensor) else to_tensor(value, dtype, "cpu")
    result = Array(tensor, kind_of(tensor))
    if tensor.dtype in (DType.int64, DType.bool) and tensor.size <= elements.MOST:
        result.elements = tensor.numpy().astype(object)
    return result


def full(sizes: Sequence[Int], value: Scalar, dtype: DType) -> Array:
    return op("full", sizes, value, dtype, Device.HOME)


def arange(count: Int, dtype: DType = DType.int64) -> Array:
    return op("arange", 0, count, 1, dtype, Device.HOME)


def scalar(number: Scalar, dtype: DType = DType.int64) -> Array:
    result = full([], number, dtype)
    if isinstance(number, Number) and not dtype.is_floating:
        result.elements = elements.of_one(number)
    return result


def vector(numbers: Sequence[Int]) -> Array:
    if any(isinstance(number, Number) for number in numbers):
        return op("stack", list(map(scalar, numbers)))
    return constant(np.array(numbers, np.int64))


def op(name: str, *arguments: object, gives: TensorKind | None = None) -> Array:
    """The first output of one of oarlock's ops. `gives` is for when its shape rule cannot tell."""
    if gives is None:
        return outputs_of(name, *arguments)[0]
    full_name = _FULL_NAMES[name]
    return Array(emit(full_name, arguments, len(_schema(full_name)["outputs"]))[0], gives)


def outputs_of(name: str, *arguments: object) -> list[Array]:
    """Those of a list are given one by one."""
    full_name = _FULL_NAMES[name]
    schema, arrays = _schema(full_name), list(_within(arguments, Array))
    models = _inferred(full_name, arguments)
    tensors = models[0] if isinstance(models[0], list) else models
    is_constant = all(array.constant is not None for array in arrays)
    if is_constant and not schema["random"] and not list(_within(arguments, Number)):
        most = max([_LARGEST_FOLDED, *(_count(array.shape) for array in arrays)])
        if all(None in m._static_shape or _count(m._static_shape) <= most for m in tensors):
            with contextlib.suppress(ValueError, IndexError, ArithmeticError):  # A run's error.
                return list(map(constant, evaluated(name, *arguments)))
    values: list[Value] = emit(full_name, arguments, len(models))
    if tensors is not models:
        values = emit("list.unpack", values, len(tensors))
    results = [Array(value, kind_of(model)) for value, model in zip(values, tensors, strict=True)]
    for result in results:
        result.made_by = (name, *arguments)
        result.is_fresh = schema["outputs"][0]["views"] is None or arrays[0].is_fresh
    if len(results) == 1 and arrays and all(array.elements is not None for array in arrays):
        return [_with_elements(results[0], name, arguments)]
    return results


def evaluated(name: str, *arguments: object) -> list[Tensor]:
    """What an op gives for constants."""
    given = _mapped(arguments, lambda each: each.operand if isinstance(each, Array) else each)
    results = getattr(_ops, name)(*given)
    return [results] if isinstance(results, Tensor) else list(results)


def _with_elements(result: Array, name: str, arguments: tuple[object, ...]) -> Array:
    shape = result.shape
    if result.dtype not in (DType.int64, DType.bool) or None in shape:
        return result
    if not 0 < _count(shape) <= elements.MOST:
        return result
    given = _mapped(arguments, lambda each: each.elements if isinstance(each, Array) else each)
    result.elements = elements.after(name, given)
    if result.elements is None or any(isinstance(each, Number) for each in result.elements.flat):
        return result
    return constant(result.elements.astype(result.dtype.name))


def _inferred(name: str, arguments: tuple[object, ...]) -> list[Any]:
    def stand_in(value: object) -> object:
        if isinstance(value, Array):
            return _C.tracing.placeholder(value.shape, value.dtype, "cpu")
        return UNKNOWN_NUMBERS[value.kind] if isinstance(value, Number) else value

    try:
        return list(_C.tracing.infer(name, tuple(_mapped(arguments, stand_in))))
    except _C.tracing.UnknownValueError as error:
        raise UnsupportedError(f"a setting that is known only at run time ({error})") from None
    except TypeError as error:
        raise UnsupportedError(f"these types ({error})") from None
    except (ValueError, IndexError, ArithmeticError) as error:
        raise ShapeError(str(error)) from None


def _count(shape: Sequence[int | None]) -> int:
    return math.prod(size or 0 for size in shape)


def _within(arguments: Sequence[object], cls: type[Symbolic]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, list | tuple):
            yield from _within(argument, cls)
        elif isinstance(argument, cls):
            yield argument


def _mapped(arguments: Sequence[object], function: Callable[[object], object]) -> list[Any]:
    return [
        _mapped(each, function)
        if isinstance(each, list | tuple)
        else function("cpu" if each is Device.HOME else each)
        for each in arguments
    ]
