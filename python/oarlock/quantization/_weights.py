"""Finds a model's weights and all who hold them, and rounds each weight once."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeVar

from oarlock import _ops
from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn import Embedding, Layer, Linear, Parameter
from oarlock.quantization._layers import Quantized, Slot, quantized_class

L = TypeVar("L", bound=Layer)

_LARGEST_INT8 = 127


@dataclass(frozen=True)
class _Rounded:
    """A row for each output of a linear layer, or each id of an embedding."""

    rows: Tensor
    scale: Tensor | None


def quantize_weights(layer: L, dtype: DTypeLike) -> L:
    """Stores the weights of its `Linear` and `Embedding` layers as "bfloat16" or "int8", in place.

    Activations keep their dtype. The weights are frozen, and gradients pass through them to
    whatever else is trained. Each `weight` can still be read, as a copy in its former dtype, and
    tied weights stay tied. It returns `layer`, and changes nothing if it raises.
    """
    if not isinstance(layer, Layer):
        raise TypeError(f"quantize_weights takes a Layer, got {type(layer).__name__}")
    narrow = as_dtype(dtype)
    if narrow not in (DType.bfloat16, DType.int8):
        raise ValueError(f'weights can be stored as "bfloat16" or "int8", got {narrow.name}')
    layers = dict(layer.named_sublayers(include_self=True))
    if not any(isinstance(each, Linear | Embedding) for each in layers.values()):
        warnings.warn(
            f"{type(layer).__name__} has no Linear or Embedding to quantize", stacklevel=2
        )

    rounded: dict[Hashable, _Rounded] = {}
    with no_grad():
        for path, each in layers.items():
            name = f"{path}.weight".lstrip(".")
            if isinstance(each, Linear | Embedding) and _needs_rounding(each, name, narrow):
                rows = _as_rows(each.weight, transposed=isinstance(each, Linear))
                if _identity(rows) not in rounded:
                    rounded[_identity(rows)] = _round(rows, name, narrow)
    changes = [_Change(each, narrow, rounded) for each in layers.values()]
    for change in changes:
        change.apply()
    return layer


def _needs_rounding(layer: Linear | Embedding, name: str, dtype: DType) -> bool:
    if isinstance(layer, Quantized) and (slot := layer._slots.get("weight")):
        if slot.dtype != dtype.name:
            raise ValueError(f"{name} is stored as {slot.dtype} already")
        return False
    weight = vars(layer).get("weight")
    if not isinstance(weight, Parameter):
        raise ValueError(f"{name} is not a parameter; remove its weight_norm or spectral_norm")
    if weight._initializer is not None:
        raise ValueError(f"{name} has no values yet; initialize or load it first")
    if weight.ndim != 2 or weight.size == 0 or not weight.dtype.is_floating:
        raise ValueError(f"{name} must be a matrix of floats, got {weight.dtype} {weight.shape}")
    if isinstance(layer, Embedding) and layer.max_norm is not None:
        raise ValueError(f"{name} cannot be frozen, since max_norm writes to it")
    return True


def _as_rows(weight: Tensor, transposed: bool) -> Tensor:
    return weight.detach().t() if transposed else weight.detach()


def _identity(rows: Tensor) -> Hashable:
    """Two parameters are tied if they are the same elements, also if one is a transposed view."""
    return str(rows.place), rows.data_ptr(), rows.dtype, tuple(rows.shape), tuple(rows.strides)


def _round(rows: Tensor, name: str, dtype: DType) -> _Rounded:
    if dtype == DType.bfloat16:
        return _Rounded(_ops.cast(rows, dtype).contiguous(), None)
    wide = rows.astype("float32")
    scale = wide.abs().max(1, keepdim=True) / _LARGEST_INT8
    if not scale.isfinite().all():
        raise ValueError(f"{name} has an infinity or a NaN, which int8 cannot hold")
    steps = (wide / _ops.masked_fill(scale, scale == 0, 1.0)).round_()
    return _Rounded(steps.clip_(-_LARGEST_INT8, _LARGEST_INT8).astype(dtype).contiguous(), scale)


class _Change:
    """What happens to one layer, of any class, that may hold some of the rounded weights."""

    def __init__(self, layer: Layer, dtype: DType, rounded: dict[Hashable, _Rounded]) -> None:
        self.layer = layer
        self.slots: list[Slot] = []
        self.buffers: dict[str, Tensor] = {}
        for name, weight in vars(layer).items():
            if not isinstance(weight, Parameter) or weight.ndim != 2 or weight._initializer:
                continue
            usual = isinstance(layer, Linear)
            for transposed in (usual, not usual):
                if found := rounded.get(_identity(_as_rows(weight, transposed))):
                    self._add(Slot(name, dtype.name, transposed=transposed), found)
                    self.activations = weight.dtype
                    break
        self.new_class = quantized_class(type(layer), self.slots) if self.slots else type(layer)

    def _add(self, slot: Slot, rounded: _Rounded) -> None:
        self.slots.append(slot)
        for name, tensor in ((slot.rows_name, rounded.rows), (slot.scale_name, rounded.scale)):
            if tensor is None:
                continue
            if hasattr(self.layer, name):
                raise ValueError(f"{type(self.layer).__name__} already has an attribute {name!r}")
            self.buffers[name] = tensor

    def apply(self) -> None:
        for slot in self.slots:
            delattr(self.layer, slot.name)
            self.layer._dtype = self.activations
        for name, tensor in self.buffers.items():
            self.layer.register_buffer(name, tensor)
        self.layer.__class__ = self.new_class
