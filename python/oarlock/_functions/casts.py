"""The methods of Tensor that are named after the dtype that they convert to."""

from collections.abc import Callable

from oarlock._dtype import DType
from oarlock._functions.manipulation import astype
from oarlock._tensor import Tensor

__pure__ = True


def method(dtype: DType) -> Callable[[Tensor], Tensor]:
    def convert(x: Tensor, /) -> Tensor:
        return astype(x, dtype)

    convert.__doc__ = f"This tensor as {dtype.name}; itself if it is so already."
    return convert


def type_as(x: Tensor, other: Tensor) -> Tensor:
    """This tensor in the dtype of `other`; itself if it is so already."""
    return astype(x, other.dtype)
