"""Shapes, apart from any tensor."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import SupportsIndex

__all__ = ["Size", "broadcast_shape", "broadcast_shapes"]
__pure__ = ["Size"]

_UNKNOWN = -1


class Size(list[int]):
    """A list of sizes that also equals a tuple of them. A tensor's `shape` is a plain list."""

    def __init__(self, sizes: Iterable[SupportsIndex] = (), /) -> None:
        super().__init__(map(operator.index, sizes))

    def numel(self) -> int:
        """The product of the sizes."""
        return math.prod(self)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"oarlock.Size({list(self)})"


def broadcast_shape(x_shape: Sequence[int], y_shape: Sequence[int]) -> list[int]:
    """The shape that tensors of these two broadcast to. -1 stands for a size that is not known."""
    rank = max(len(x_shape), len(y_shape))
    first, second = ([1] * (rank - len(each)) + list(each) for each in (x_shape, y_shape))
    shape = []
    for a, b in zip(first, second, strict=True):
        if a == b or b == 1 or (b == _UNKNOWN and a != 1):
            shape.append(a)
        elif a == 1 or a == _UNKNOWN:
            shape.append(b)
        else:
            raise ValueError(f"broadcast_shape: the sizes {a} and {b} do not broadcast")
    return shape


def broadcast_shapes(*shapes: Sequence[int]) -> list[int]:
    """`broadcast_shape` of any number of shapes."""
    result: list[int] = []
    for shape in shapes:
        result = broadcast_shape(result, shape)
    return result
