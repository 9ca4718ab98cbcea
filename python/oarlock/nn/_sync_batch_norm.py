"""Batch normalisation over the samples of every rank."""

from oarlock import _ops, _ranks
from oarlock._dtype import DType
from oarlock._functions.auto_cast import auto_cast
from oarlock._tensor import Tensor
from oarlock.nn._layer import Layer
from oarlock.nn._norms import _BatchNorm
from oarlock.nn._parameter import OptionalAttr
from oarlock.nn.functional._layout import is_channels_last

__pure__ = True


class SyncBatchNorm(_BatchNorm):
    """Batch normalisation, for 2 to 5 axes, by the statistics of all the ranks' samples together.

    In training, every rank must call it, though their batches may differ in size.
    """

    _RANKS = (2, 3, 4, 5)
    _DEFAULT_FORMAT = "NCHW"

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: OptionalAttr = None,
        bias_attr: OptionalAttr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__(
            num_features, momentum, epsilon, weight_attr, bias_attr, data_format, None, name
        )

    def forward(self, x: Tensor) -> Tensor:
        use_batch = self.training if self.use_global_stats is None else not self.use_global_stats
        if not use_batch or _ranks.world_size() == 1 or x.ndim not in self._RANKS:
            return super().forward(x)
        channel_axis = x.ndim - 1 if is_channels_last("SyncBatchNorm", self.data_format) else 1
        if not x.dtype.is_floating:
            raise TypeError(f"SyncBatchNorm takes floating-point numbers, got {x.dtype.name}")
        if x._static_shape[channel_axis] not in (None, self.num_features):
            raise ValueError(f"expected {self.num_features} channels, got shape {x.shape}")
        with auto_cast(enable=False):
            wide = x if x.dtype is DType.float64 else x.astype(DType.float32)
            return self._normalized(wide, channel_axis).astype(x.dtype)

    def _normalized(self, x: Tensor, channel_axis: int) -> Tensor:
        others = [axis for axis in range(x.ndim) if axis != channel_axis]
        per_channel = [-1 if axis == channel_axis else 1 for axis in range(x.ndim)]
        own_count = _ops.ones_like(_ops.narrow(x, channel_axis, 0, 1)).sum(others)
        totals = _ops.sum_over_ranks(_ops.concat([x.sum(others), own_count]), _ranks.WORLD)
        count = totals[-1].detach()
        mean = totals[:-1] / count
        centred = x - mean.reshape(per_channel)
        squares = _ops.sum_over_ranks(centred.square().sum(others), _ranks.WORLD)
        self._track(self._mean, mean)
        self._track(self._variance, squares / (count - 1).clip(1))
        scale = (squares / count + self.epsilon).rsqrt()
        if self.weight is not None:
            scale = scale * self.weight
        out = centred * scale.reshape(per_channel)
        return out if self.bias is None else out + self.bias.reshape(per_channel)

    def _track(self, running: Tensor, batch: Tensor) -> None:
        _ops.copy_(running, self.momentum * running + (1 - self.momentum) * batch.detach())

    @classmethod
    def convert_sync_batchnorm(cls, layer: Layer) -> Layer:
        """Replaces each `BatchNorm1D`, `2D` and `3D` in `layer`, or that itself, and returns it.

        The new layers have the old ones' own parameters and statistics. A layer that has another
        `forward`, as `BatchNorm` does, stays.
        """
        if type(layer).forward is _BatchNorm.forward:
            converted = Layer.__new__(cls)
            vars(converted).update(vars(layer))
            vars(converted).pop("forward", None)  # A converted one is bound to the old layer.
            return converted
        for name, child in list(layer._sub_layers.items()):
            if (converted_child := cls.convert_sync_batchnorm(child)) is not child:
                setattr(layer, name, converted_child)
        return layer
