"""The types that generated stubs use, under names that no op can shadow."""

from collections.abc import Sequence
from typing import TypeAlias

from oarlock._device import PlaceLike as PlaceLike
from oarlock._dtype import DTypeLike as DTypeLike
from oarlock._numpy import IntegerArray, NumpyInteger, NumpyReal, RealArray
from oarlock._tensor import Tensor as Tensor

# A tensor of one element may stand for any number.
Bool: TypeAlias = bool | NumpyInteger | Tensor
Int: TypeAlias = int | NumpyInteger | Tensor
Number: TypeAlias = float | NumpyReal | Tensor
Str: TypeAlias = str

Ints: TypeAlias = Int | Sequence[Int] | IntegerArray
Numbers: TypeAlias = Number | Sequence[Number] | RealArray
Strs: TypeAlias = Sequence[str]
Tensors: TypeAlias = Sequence[Tensor]
TensorList: TypeAlias = list[Tensor]

Operand: TypeAlias = Number | RealArray
