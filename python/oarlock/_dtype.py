"""Element types."""

import builtins
import enum
import functools
from typing import TypeAlias

from oarlock import _C
from oarlock._numpy import NumpyDType, np

__pure__ = True


class DType(enum.Enum):
    """The type of a tensor's elements, such as `oarlock.float32`."""

    bool = "bool"
    uint8 = "uint8"
    int8 = "int8"
    int16 = "int16"
    int32 = "int32"
    int64 = "int64"
    float16 = "float16"
    bfloat16 = "bfloat16"
    float32 = "float32"
    float64 = "float64"

    @functools.cached_property
    def _traits(self) -> "_C._DTypeTraits":
        return _C.dtype_traits(self)

    @property
    def itemsize(self) -> int:
        """The size of one element, in bytes."""
        return self._traits["size"]

    @property
    def is_floating(self) -> builtins.bool:
        return self._traits["is_floating"]

    def __str__(self) -> str:
        return f"oarlock.{self.name}"

    __repr__ = __str__


DTypeLike: TypeAlias = DType | str | NumpyDType | type[bool | int | float]

_OF_PYTHON_TYPE: dict[type, DType] = {bool: DType.bool, int: DType.int64, float: DType.float32}

# As NumPy reads these words, and so Paddle.
_OF_C_NAME = {
    "int": DType.int64,
    "long": DType.int64,
    "half": DType.float16,
    "float": DType.float64,
    "double": DType.float64,
}


def as_dtype(dtype: DTypeLike) -> DType:
    """The DType that a name, a NumPy dtype, or `bool`, `int` or `float` stands for."""
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, type) and dtype in _OF_PYTHON_TYPE:
        return _OF_PYTHON_TYPE[dtype]
    if not isinstance(dtype, str) and (
        isinstance(dtype, np.dtype) or (isinstance(dtype, type) and issubclass(dtype, np.generic))
    ):
        dtype = np.dtype(dtype).name
    if isinstance(dtype, str) and dtype in DType.__members__:
        return DType[dtype]
    if isinstance(dtype, str) and dtype in _OF_C_NAME:
        return _OF_C_NAME[dtype]
    raise TypeError(f"unknown dtype {dtype!r}; the dtypes are {', '.join(DType.__members__)}")


def numpy_stand_in(dtype: DType) -> DType:
    """NumPy has no bfloat16, but float32 holds each of its values exactly."""
    return DType.float32 if dtype is DType.bfloat16 else dtype


_C.register_dtypes(DType, as_dtype)
