"""Layers that pad the spatial axes."""

from collections.abc import Sequence
from typing import ClassVar, TypeAlias

from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._basic import StandardLayer

__pure__ = True

Padding: TypeAlias = int | Sequence[int] | Tensor


class _Pad(StandardLayer):
    _FORMATS: ClassVar[tuple[str, str]]  # With the channels first, which is the default, and last.

    def __init__(
        self,
        padding: Padding,
        mode: str = "constant",
        value: float = 0.0,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.data_format = data_format or self._FORMATS[0]
        if self.data_format not in self._FORMATS:
            raise ValueError(f"data_format must be one of {self._FORMATS}, got {data_format!r}")
        if mode not in ("constant", "reflect", "replicate", "circular"):
            raise ValueError(f"mode must be constant, reflect, replicate or circular, got {mode!r}")
        count = 2 * (len(self.data_format) - 2)
        self.padding = [padding] * count if isinstance(padding, int) else [int(n) for n in padding]
        if len(self.padding) != count:
            raise ValueError(f"padding must be one number or {count}, got {self.padding}")
        self.mode = mode
        self.value = value

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim != len(self.data_format):
            raise ValueError(f"{type(self).__name__} takes {self.data_format}, got shape {x.shape}")
        return functional.pad(x, self.padding, self.mode, self.value, self.data_format)


class Pad1D(_Pad):
    """Pads by [left, right], or by one number on every side. See `functional.pad`."""

    _FORMATS = ("NCL", "NLC")


class Pad2D(_Pad):
    """`Pad1D` for images: [left, right, top, bottom]."""

    _FORMATS = ("NCHW", "NHWC")


class Pad3D(_Pad):
    """`Pad1D` for volumes: [left, right, top, bottom, front, back]."""

    _FORMATS = ("NCDHW", "NDHWC")


class _ConstantPad(_Pad):
    def __init__(
        self,
        padding: Padding,
        value: float,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(padding, "constant", value, data_format, name)


class _OneModePad(_Pad):
    _MODE: ClassVar[str]

    def __init__(
        self, padding: Padding, data_format: str | None = None, name: str | None = None
    ) -> None:
        super().__init__(padding, self._MODE, 0.0, data_format, name)


class ConstantPad1D(_ConstantPad, Pad1D):
    """`Pad1D` with `value`."""


class ConstantPad2D(_ConstantPad, Pad2D):
    """`Pad2D` with `value`."""


class ConstantPad3D(_ConstantPad, Pad3D):
    """`Pad3D` with `value`."""


class ZeroPad1D(_OneModePad, Pad1D):
    """`Pad1D` with zeros."""

    _MODE = "constant"


class ZeroPad2D(_OneModePad, Pad2D):
    """`Pad2D` with zeros."""

    _MODE = "constant"


class ZeroPad3D(_OneModePad, Pad3D):
    """`Pad3D` with zeros."""

    _MODE = "constant"


class ReflectionPad1D(_OneModePad, Pad1D):
    """`Pad1D` with a mirror image, without repeating the edge."""

    _MODE = "reflect"


class ReflectionPad2D(_OneModePad, Pad2D):
    """`Pad2D` with a mirror image, without repeating the edge."""

    _MODE = "reflect"


class ReflectionPad3D(_OneModePad, Pad3D):
    """`Pad3D` with a mirror image, without repeating the edge."""

    _MODE = "reflect"


class ReplicationPad1D(_OneModePad, Pad1D):
    """`Pad1D` with copies of the edge."""

    _MODE = "replicate"


class ReplicationPad2D(_OneModePad, Pad2D):
    """`Pad2D` with copies of the edge."""

    _MODE = "replicate"


class ReplicationPad3D(_OneModePad, Pad3D):
    """`Pad3D` with copies of the edge."""

    _MODE = "replicate"


class CircularPad1D(_OneModePad, Pad1D):
    """`Pad1D` with elements from the other end."""

    _MODE = "circular"


class CircularPad2D(_OneModePad, Pad2D):
    """`Pad2D` with elements from the other end."""

    _MODE = "circular"


class CircularPad3D(_OneModePad, Pad3D):
    """`Pad3D` with elements from the other end."""

    _MODE = "circular"
