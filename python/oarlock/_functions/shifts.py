"""The operators `<<` and `>>` of Tensor."""

from oarlock import _ops
from oarlock._tensor import Tensor

__pure__ = True


def left(x: Tensor, y: Tensor | int, /) -> Tensor:
    return _ops.bitwise_left_shift(x, y)


def right(x: Tensor, y: Tensor | int, /) -> Tensor:
    return _ops.bitwise_right_shift(x, y)


def reflected_left(x: Tensor, y: int, /) -> Tensor:
    return _ops.bitwise_left_shift(y, x)


def reflected_right(x: Tensor, y: int, /) -> Tensor:
    return _ops.bitwise_right_shift(y, x)
