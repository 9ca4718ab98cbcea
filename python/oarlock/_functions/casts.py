"""Conversions of a tensor that are named after what they give, and questions about its dtype."""

from collections.abc import Callable

from oarlock._dtype import DType
from oarlock._functions.manipulation import astype
from oarlock._keywords import also_named
from oarlock._tensor import Tensor
from oarlock._tensor.tensor import NestedList

__all__ = ["is_floating_point", "is_integer", "tolist"]
__pure__ = ["method", "type_as"]


def method(dtype: DType) -> Callable[[Tensor], Tensor]:
    def convert(x: Tensor, /) -> Tensor:
        return astype(x, dtype)

    convert.__doc__ = f"This tensor as {dtype.name}; itself if it is so already."
    return convert


def type_as(x: Tensor, other: Tensor) -> Tensor:
    """This tensor in the dtype of `other`; itself if it is so already."""
    return astype(x, other.dtype)


@also_named({"input": "x"})
def is_floating_point(x: Tensor) -> bool:
    """Whether the dtype of `x` is a floating one."""
    return _checked("is_floating_point", x).is_floating_point()


def is_integer(x: Tensor) -> bool:
    """Whether the dtype of `x` is an integer one, which bool is not."""
    return _checked("is_integer", x).is_integer()


def tolist(x: Tensor) -> NestedList:
    """The elements as nested lists of Python numbers."""
    return _checked("tolist", x).tolist()


def _checked(function: str, x: object) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"{function}: 'x' must be a Tensor, got {type(x).__name__}")
    return x
