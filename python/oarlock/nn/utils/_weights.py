"""Weights that a hook computes from other parameters before each call of their layer."""

from abc import ABC, abstractmethod
from typing import TypeVar

from oarlock import _ops
from oarlock._ranges import non_negative, positive_int
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn._basic import Linear
from oarlock.nn._layer import Layer
from oarlock.nn._parameter import Parameter
from oarlock.nn.initializer import Normal

L = TypeVar("L", bound=Layer)


class _ComputedWeight(ABC):
    def __init__(self, name: str, axis: int | None) -> None:
        self.name = name
        self.axis = axis

    @abstractmethod
    def weight(self, layer: Layer) -> Tensor: ...

    def refresh(self, layer: Layer, args: object = ()) -> None:
        setattr(layer, self.name, self.weight(layer))

    def part(self, layer: Layer, suffix: str) -> Tensor:
        found: Tensor = getattr(layer, f"{self.name}_{suffix}")
        return found


class _WeightNorm(_ComputedWeight):
    def weight(self, layer: Layer) -> Tensor:
        direction = self.part(layer, "v")
        norms = _norms(direction, self.axis, least=1e-12)
        scale = self.part(layer, "g").reshape(norms.shape) / norms
        return (direction * scale).astype(direction.dtype)


class _SpectralNorm(_ComputedWeight):
    def __init__(self, name: str, axis: int, iterations: int, eps: float) -> None:
        super().__init__(name, axis)
        self.iterations = iterations
        self.eps = eps

    def refresh(self, layer: Layer, args: object = ()) -> None:
        if layer.training:
            with no_grad():
                matrix, u, v = self.matrix(layer), self.part(layer, "u"), self.part(layer, "v")
                for _ in range(self.iterations):
                    _ops.copy_(v, self.unit(u @ matrix))
                    _ops.copy_(u, self.unit(matrix @ v))
        super().refresh(layer)

    def weight(self, layer: Layer) -> Tensor:
        # Copies, since the next call may come before this one's backward pass.
        u, v = self.part(layer, "u").clone(), self.part(layer, "v").clone()
        return self.part(layer, "orig") / (u @ (self.matrix(layer) @ v))

    def matrix(self, layer: Layer) -> Tensor:
        weight = self.part(layer, "orig").moveaxis(self.axis or 0, 0)
        return weight.reshape([weight.shape[0], -1])

    def unit(self, vector: Tensor) -> Tensor:
        return vector / _norms(vector, None, self.eps)


def weight_norm(layer: L, name: str = "weight", dim: int | None = 0) -> L:
    """Replaces a parameter by its direction, `weight_v`, and its length, `weight_g`.

    There is a length for each index of axis `dim`. With None or -1 there is one for the whole.
    """
    weight = _parameter(layer, name, "v", "g")
    axis = None if dim is None or dim == -1 else _axis(dim, weight)
    lengths = _norms(weight.detach(), axis, least=0.0).astype(weight.dtype)
    delattr(layer, name)
    layer.add_parameter(f"{name}_v", _like(weight, weight.detach().clone(), f"{weight.name}_v"))
    lengths = lengths.reshape([] if axis is None else [-1]).clone()
    layer.add_parameter(f"{name}_g", _like(weight, lengths, f"{weight.name}_g"))
    computed = _WeightNorm(name, axis)
    computed.refresh(layer)
    layer.register_forward_pre_hook(computed.refresh)
    return layer


def remove_weight_norm(layer: L, name: str = "weight") -> L:
    """Makes the weight an ordinary parameter again, with its current value."""
    for remover, hook in layer._forward_pre_hooks.items():
        computed = getattr(hook, "__self__", None)
        if isinstance(computed, _WeightNorm) and computed.name == name:
            direction: Parameter = getattr(layer, f"{name}_v")
            weight = _like(direction, computed.weight(layer), direction.name.removesuffix("_v"))
            remover.remove()
            for attribute in (name, f"{name}_v", f"{name}_g"):
                delattr(layer, attribute)
            layer.add_parameter(name, weight)
            return layer
    raise ValueError(f"{type(layer).__name__} has no weight_norm on {name!r}")


def spectral_norm(
    layer: L,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> L:
    """Divides a parameter, which becomes `weight_orig`, by its greatest singular value.

    Each call in training improves the estimate, in the buffers `weight_u` and `weight_v`. The
    matrix's rows are axis `dim`: by default 1 for `Linear` and transposed convolutions, else 0.
    """
    weight = _parameter(layer, name, "orig", "u", "v")
    if dim is None:
        is_transposed = any(cls.__name__.endswith("DTranspose") for cls in type(layer).__mro__)
        dim = 1 if is_transposed or isinstance(layer, Linear) else 0
    iterations = positive_int("n_power_iterations", n_power_iterations)
    computed = _SpectralNorm(name, _axis(dim, weight), iterations, non_negative("eps", eps))
    delattr(layer, name)
    layer.add_parameter(f"{name}_orig", weight)
    for suffix, size in zip("uv", computed.matrix(layer).shape, strict=True):
        vector = _ops.full([size], 0.0, weight.dtype, weight.place)
        Normal()(vector)
        layer.register_buffer(f"{name}_{suffix}", computed.unit(vector).astype(weight.dtype))
    setattr(layer, name, weight.clone())  # There is no estimate to divide by until the first call.
    layer.register_forward_pre_hook(computed.refresh)
    return layer


def _parameter(layer: Layer, name: str, *suffixes: str) -> Parameter:
    """The parameter to replace by attributes with these suffixes."""
    for suffix in suffixes:
        if hasattr(layer, f"{name}_{suffix}"):
            raise RuntimeError(f"{type(layer).__name__} already has '{name}_{suffix}'")
    weight = getattr(layer, name, None)
    if not isinstance(weight, Parameter):
        raise ValueError(f"{type(layer).__name__} has no parameter {name!r}")
    return weight


def _axis(dim: int, weight: Tensor) -> int:
    if not -weight.ndim <= dim < weight.ndim:
        raise ValueError(f"dim {dim} is not an axis of a weight of shape {weight.shape}")
    return dim % weight.ndim


def _like(original: Parameter, data: Tensor, name: str) -> Parameter:
    parameter = Parameter(data, original.trainable, name)
    parameter.learning_rate = original.learning_rate
    parameter.need_clip = original.need_clip
    parameter.regularizer = original.regularizer
    return parameter


def _norms(x: Tensor, axis: int | None, least: float) -> Tensor:
    """The L2 norm over all other axes, which it keeps. float32 for the halves."""
    squares = x.astype(x.dtype._traits["computed_in"]).square()
    if others := [other for other in range(x.ndim) if other != axis]:
        squares = squares.sum(others, keepdim=True)
    return squares.clip(min=least**2).sqrt()
