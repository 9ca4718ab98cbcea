"""The types that generated stubs use, under names that no op can shadow."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oarlock._device import PlaceLike as PlaceLike
from oarlock._dtype import DTypeLike as DTypeLike
from oarlock._tensor import Tensor as Tensor

# A tensor of one element may stand for any number.
Bool: TypeAlias = bool | np.bool_ | Tensor
Int: TypeAlias = int | np.integer | Tensor
Number: TypeAlias = float | np.number | np.bool_ | Tensor
Str: TypeAlias = str

Ints: TypeAlias = Int | Sequence[Int] | NDArray[np.integer]
Numbers: TypeAlias = Sequence[Number]
Strs: TypeAlias = Sequence[str]
Tensors: TypeAlias = Sequence[Tensor]
TensorList: TypeAlias = list[Tensor]

Operand: TypeAlias = Number | NDArray[np.generic]
