"""Layers that normalise, move or drop channels."""

from typing import ClassVar, overload

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._op_types import DTypeLike, PlaceLike
from oarlock._tensor import Tensor
from oarlock.nn._basic import StandardLayer, positive_size, probability
from oarlock.nn._parameter import OptionalAttr
from oarlock.nn.initializer import Constant

__pure__ = True


class GroupNorm(StandardLayer):
    """`functional.group_norm`. Without `affine` it has no weight or bias."""

    @overload
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        *,
        affine: bool = True,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        *,
        eps: float,
        affine: bool = True,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None: ...
    @also_named({"eps": "epsilon"})  # type: ignore[misc]
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        *,
        affine: bool = True,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(name, dtype)
        self.num_groups = positive_size("num_groups", num_groups)
        self.num_channels = positive_size("num_channels", num_channels)
        if num_channels % num_groups:
            raise ValueError(f"num_groups ({num_groups}) must divide {num_channels}")
        self.epsilon = epsilon
        self.data_format = data_format
        if not affine:
            weight_attr = bias_attr = False
        self.weight = self._optional_parameter([num_channels], weight_attr, False, Constant(1.0))
        self.bias = self._optional_parameter([num_channels], bias_attr, is_bias=True)
        if device is not None:
            self.to(device)

    def forward(self, input: Tensor) -> Tensor:
        return _ops.group_norm(
            input, self.num_groups, self.epsilon, self.weight, self.bias, self.data_format
        )


class _InstanceNorm(StandardLayer):
    _RANKS: ClassVar[tuple[int, ...]]
    _DEFAULT_FORMAT: ClassVar[str]

    def __init__(
        self,
        num_features: int,
        epsilon: float = 1e-5,
        momentum: float = 0.9,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.num_features = positive_size("num_features", num_features)
        self.epsilon = epsilon
        self.data_format = data_format or self._DEFAULT_FORMAT
        self.scale = self._optional_parameter([num_features], weight_attr, False, Constant(1.0))
        self.bias = self._optional_parameter([num_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._RANKS:
            ranks = " or ".join(map(str, self._RANKS))
            raise ValueError(f"{type(self).__name__} takes {ranks} axes, got shape {input.shape}")
        return _ops.instance_norm(
            input, weight=self.scale, bias=self.bias, eps=self.epsilon, data_format=self.data_format
        )


class InstanceNorm1D(_InstanceNorm):
    """Normalises each channel of each sample of [N, C, L], in training and in `eval` alike.

    Its weight is called `scale`. It keeps no running statistics, so `momentum` changes nothing.
    """

    _RANKS = (2, 3)
    _DEFAULT_FORMAT = "NCL"


class InstanceNorm2D(_InstanceNorm):
    """`InstanceNorm1D` for [N, C, H, W]."""

    _RANKS = (4,)
    _DEFAULT_FORMAT = "NCHW"


class InstanceNorm3D(_InstanceNorm):
    """`InstanceNorm1D` for [N, C, D, H, W]."""

    _RANKS = (5,)
    _DEFAULT_FORMAT = "NCDHW"


class LocalResponseNorm(StandardLayer):
    """`functional.local_response_norm`."""

    def __init__(
        self,
        size: int,
        alpha: float = 1e-4,
        beta: float = 0.75,
        k: float = 1.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.size = size
        self.alpha = alpha
        self.beta = beta
        self.k = k
        self.data_format = data_format

    def forward(self, input: Tensor) -> Tensor:
        return _ops.local_response_norm(
            input, self.size, self.alpha, self.beta, self.k, self.data_format
        )


class PixelShuffle(StandardLayer):
    """`functional.pixel_shuffle`."""

    def __init__(
        self, upscale_factor: int, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(name)
        self.upscale_factor = upscale_factor
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return _ops.pixel_shuffle(x, self.upscale_factor, self.data_format)


class PixelUnshuffle(StandardLayer):
    """`functional.pixel_unshuffle`."""

    def __init__(
        self, downscale_factor: int, data_format: str = "NCHW", name: str | None = None
    ) -> None:
        super().__init__(name)
        self.downscale_factor = downscale_factor
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return _ops.pixel_unshuffle(x, self.downscale_factor, self.data_format)


class ChannelShuffle(StandardLayer):
    """`functional.channel_shuffle`."""

    def __init__(self, groups: int, data_format: str = "NCHW", name: str | None = None) -> None:
        super().__init__(name)
        self.groups = groups
        self.data_format = data_format

    def forward(self, x: Tensor) -> Tensor:
        return _ops.channel_shuffle(x, self.groups, self.data_format)


class Dropout3D(StandardLayer):
    """In training, zeroes each whole channel of a volume with probability `p`."""

    def __init__(self, p: float = 0.5, data_format: str = "NCDHW", name: str | None = None) -> None:
        super().__init__(name)
        self.p = probability("p", p)
        self.data_format = data_format

    def forward(self, input: Tensor) -> Tensor:
        return _ops.dropout3d(input, self.p, self.training, self.data_format)
