"""Normalisation layers."""

import math
from collections.abc import Sequence
from typing import ClassVar

from oarlock import _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DTypeLike
from oarlock._tensor import Tensor
from oarlock.nn import functional
from oarlock.nn._activations import activation_named
from oarlock.nn._basic import StandardLayer, positive_size, probability
from oarlock.nn._parameter import OptionalAttr, ParamAttr
from oarlock.nn.initializer import Constant, Normal

__pure__ = True


class LayerNorm(StandardLayer):
    """Gives the last axes, of shape `normalized_shape`, mean `bias` and deviation `weight`."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        epsilon: float = 1e-5,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        name: str | None = None,
        *,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: PlaceLike | None = None,
        dtype: DTypeLike | None = None,
        eps: float | None = None,
    ) -> None:
        super().__init__(name, dtype)
        weight_attr = weight_attr if elementwise_affine else False
        bias_attr = bias_attr if elementwise_affine and bias else False
        sizes = normalized_shape if isinstance(normalized_shape, Sequence) else [normalized_shape]
        self.normalized_shape = shape = [positive_size("normalized_shape", size) for size in sizes]
        self.epsilon = epsilon if eps is None else eps
        self.weight = self._optional_parameter(shape, weight_attr, False, Constant(1.0))
        self.bias = self._optional_parameter(shape, bias_attr, is_bias=True)
        if device is not None:
            self.to(device)

    def forward(self, input: Tensor) -> Tensor:
        return _ops.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.epsilon)


class _BatchNorm(StandardLayer):
    _RANKS: ClassVar[tuple[int, ...]]
    _DEFAULT_FORMAT: ClassVar[str]
    _mean: Tensor
    _variance: Tensor

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str | None = None,
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        self.num_features = positive_size("num_features", num_features)
        self.momentum = probability("momentum", momentum)
        self.epsilon = epsilon
        self.data_format = data_format or self._DEFAULT_FORMAT
        self.use_global_stats = use_global_stats
        self.weight = self._optional_parameter([num_features], weight_attr, False, Constant(1.0))
        self.bias = self._optional_parameter([num_features], bias_attr, is_bias=True)
        self.register_buffer("_mean", _ops.full([num_features], 0.0, self._dtype))
        self.register_buffer("_variance", _ops.full([num_features], 1.0, self._dtype))

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._RANKS:
            ranks = " or ".join(map(str, self._RANKS))
            raise ValueError(f"{type(self).__name__} takes {ranks} axes, got shape {input.shape}")
        return functional.batch_norm(
            input,
            self._mean,
            self._variance,
            self.weight,
            self.bias,
            self.training,
            self.momentum,
            self.epsilon,
            self.data_format,
            self.use_global_stats,
        )


class BatchNorm1D(_BatchNorm):
    """Normalises each channel of [N, C] or [N, C, L] over the batch; in `eval`, by running means.

    `momentum` is the share of the old running mean that a step keeps.
    """

    _RANKS = (2, 3)
    _DEFAULT_FORMAT = "NCL"


class BatchNorm2D(_BatchNorm):
    """`BatchNorm1D` for [N, C, H, W]."""

    _RANKS = (4,)
    _DEFAULT_FORMAT = "NCHW"


class BatchNorm3D(_BatchNorm):
    """`BatchNorm1D` for [N, C, D, H, W]."""

    _RANKS = (5,)
    _DEFAULT_FORMAT = "NCDHW"


class BatchNorm(_BatchNorm):
    """Paddle's older batch normalisation, for 2 to 5 axes, and then the activation `act`.

    `is_test` starts it in `eval` mode. `trainable_statistics` uses and tracks the batch's
    statistics in that mode too, and `use_global_stats` never does. The arguments from `in_place`
    to `do_model_average_for_mean_and_var` cannot change a result.
    """

    _RANKS = (2, 3, 4, 5)
    _STAYS_WIDE = True
    _DEFAULT_FORMAT = "NCHW"

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        dtype: DTypeLike = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        fixed = True if use_global_stats else False if trainable_statistics else None
        super().__init__(num_channels, momentum, epsilon, param_attr, bias_attr, data_layout, fixed)
        if act is not None:
            activation_named(act)
        self.act = act
        self.training = not is_test
        self.to(dtype=dtype)

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        return output if self.act is None else activation_named(self.act)(output)


class SpectralNorm(StandardLayer):
    """Divides a weight by an estimate of its greatest singular value, with axis `dim` as its rows.

    Every call starts from the same `weight_u` and `weight_v`. `nn.utils.spectral_norm` keeps what
    it has found.
    """

    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self.weight_shape = [positive_size("weight_shape", size) for size in weight_shape]
        if not -len(weight_shape) <= dim < len(weight_shape):
            raise ValueError(f"dim {dim} is not an axis of the shape {self.weight_shape}")
        if power_iters < 0:
            raise ValueError(f"power_iters must not be negative, got {power_iters}")
        self.dim = dim
        self.power_iters = power_iters
        self.eps = eps
        rows = self.weight_shape[dim]
        frozen = ParamAttr(initializer=Normal(), trainable=False)
        self.weight_u = self.create_parameter([rows], frozen)
        self.weight_v = self.create_parameter([math.prod(self.weight_shape) // rows], frozen)

    def forward(self, x: Tensor) -> Tensor:
        matrix = _ops.reshape(_ops.moveaxis(x, self.dim, 0), [self.weight_u.shape[0], -1])
        constant = matrix.detach()
        u: Tensor = self.weight_u
        v: Tensor = self.weight_v
        for _ in range(self.power_iters):
            v = _ops.normalize(u @ constant, 2, 0, self.eps)
            u = _ops.normalize(constant @ v, 2, 0, self.eps)
        return x / (u @ matrix @ v)
