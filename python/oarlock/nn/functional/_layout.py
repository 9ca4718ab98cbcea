"""Between Paddle's data formats and paddings, and those of the ops.

The ops take channels on axis 1, two or three spatial axes and flat lists of padding.
"""

from collections.abc import Sequence
from typing import TypeAlias

from oarlock import _ops
from oarlock._numpy import np
from oarlock._tensor import Tensor

__pure__ = True

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | Sizes | Sequence[Sequence[int]]
OutputSize: TypeAlias = int | Sequence[int | None]

_CHANNELS_FIRST = ("NC", "NCL", "NCHW", "NCDHW")
_CHANNELS_LAST = ("NLC", "NHWC", "NDHWC")


def _listed(sizes: Sizes) -> Sequence[int]:
    return sizes if isinstance(sizes, Sequence) else [sizes]


def is_channels_last(function: str, data_format: str) -> bool:
    if data_format not in _CHANNELS_FIRST + _CHANNELS_LAST:
        choices = ", ".join(_CHANNELS_FIRST + _CHANNELS_LAST)
        raise ValueError(f"{function}: data_format must be one of {choices}, got {data_format!r}")
    return data_format in _CHANNELS_LAST


def to_channels_first(x: Tensor) -> Tensor:
    return _ops.transpose(x, [0, x.ndim - 1, *range(1, x.ndim - 1)])


def to_channels_last(x: Tensor) -> Tensor:
    return _ops.transpose(x, [0, *range(2, x.ndim), 1])


class Layout:
    """Converts a function's input and arguments to those of the op, and its result back."""

    __slots__ = ("function", "last", "spatial")

    def __init__(self, function: str, spatial: int, data_format: str) -> None:
        formats = (_CHANNELS_FIRST[spatial], _CHANNELS_LAST[spatial - 1])
        if data_format not in formats:
            raise ValueError(f"{function}: data_format must be in {formats}, got {data_format!r}")
        self.function, self.spatial, self.last = function, spatial, data_format == formats[1]

    def images(self, x: Tensor) -> Tensor:
        return self.planar("x", to_channels_first(x) if self.last and x.ndim > 2 else x)

    def planar(self, name: str, x: Tensor) -> Tensor:
        if self.spatial > 1:
            return x
        if x.ndim != 3:
            raise ValueError(f"{self.function}: {name} must be 3-d, got the shape {x.shape}")
        return _ops.unsqueeze(x, 2)

    def result(self, out: Tensor) -> Tensor:
        out = out if self.spatial > 1 else _ops.squeeze(out, 2)
        return to_channels_last(out) if self.last else out

    def sizes(self, sizes: Sizes) -> Sizes:
        if self.spatial > 1:
            return sizes
        return [1, *_listed(sizes)]

    def padding(self, padding: Padding) -> tuple[Sizes, bool]:
        """The padding of each side, and whether it is to be computed instead."""
        if isinstance(padding, str):
            if padding.upper() not in ("SAME", "VALID"):
                raise ValueError(f"{self.function}: padding {padding!r} is not SAME or VALID")
            return 0, padding.upper() == "SAME"
        given: Sequence[Sizes] = [padding] if isinstance(padding, int | np.integer) else padding
        sides = [side for each in given for side in _listed(each)]
        if len(sides) == 2 * len(given) == 2 * self.spatial + 4:
            outer = sides[:2] + (sides[-2:] if self.last else sides[2:4])
            if any(outer):
                raise ValueError(f"{self.function}: {padding} pads the batch or the channels")
            sides = sides[2:-2] if self.last else sides[4:]
        if self.spatial > 1:
            return sides, False
        if len(sides) not in (1, 2):
            raise ValueError(f"{self.function}: padding must be one or two numbers, got {padding}")
        return [0, 0, sides[0], sides[-1]], False

    def output_size(self, images: Tensor, size: OutputSize) -> Sizes:
        """None stands for the size of the input."""
        if not isinstance(size, Sequence):
            return self.sizes(size)
        if len(size) != self.spatial:
            raise ValueError(f"{self.function}: expected {self.spatial} output sizes, got {size}")
        own = images.shape[-self.spatial :]
        return self.sizes([own[axis] if n is None else n for axis, n in enumerate(size)])
