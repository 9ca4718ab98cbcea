"""Ways to give a parameter its first values. Call one on a tensor to fill it in place."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from oarlock import _ops
from oarlock._dtype import DType, as_dtype
from oarlock._numpy import ArrayLike, np
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import no_grad

__all__ = [
    "Assign",
    "Constant",
    "Initializer",
    "KaimingNormal",
    "KaimingUniform",
    "Normal",
    "TruncatedNormal",
    "Uniform",
    "XavierNormal",
    "XavierUniform",
    "calculate_gain",
]


class Initializer(ABC):
    """The base class. A subclass defines `values`."""

    def __call__(self, param: Tensor) -> None:
        # Drawn on the host, so that a seed gives the same model on every device.
        dtype = param.dtype if param.dtype.name == "float64" else as_dtype("float32")
        with no_grad():
            _ops.copy_(param, self.values(param.shape, dtype).to(param.place))

    @abstractmethod
    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        """A tensor of this shape, to be copied to the parameter."""


@dataclass(frozen=True)
class Constant(Initializer):
    """Every element is `value`."""

    value: float = 0.0

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _ops.full(shape, self.value, dtype, "cpu")


@dataclass(frozen=True, eq=False)
class Assign(Initializer):
    """A copy of `value`, which must have the parameter's shape."""

    value: Tensor | ArrayLike

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        given = self.value if isinstance(self.value, Tensor) else np.asarray(self.value)
        if list(given.shape) != list(shape):
            raise ValueError(f"Assign: expected shape {list(shape)}, got {list(given.shape)}")
        return to_tensor(given, dtype=dtype, place="cpu")


@dataclass(frozen=True)
class Uniform(Initializer):
    """Uniform between `low` and `high`."""

    low: float = -1.0
    high: float = 1.0

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _ops.uniform(shape, dtype, self.low, self.high, 0, "cpu")


@dataclass(frozen=True)
class Normal(Initializer):
    """Normally distributed."""

    mean: float = 0.0
    std: float = 1.0

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _ops.gaussian(shape, self.mean, self.std, dtype, "cpu")


@dataclass(frozen=True)
class TruncatedNormal(Initializer):
    """Normally distributed, with values below `a` or above `b` drawn again."""

    mean: float = 0.0
    std: float = 1.0
    a: float = -2.0
    b: float = 2.0

    def __post_init__(self) -> None:
        distribution = NormalDist(self.mean, self.std)
        if not distribution.cdf(self.b) - distribution.cdf(self.a) >= 0.01:
            raise ValueError(f"{self}: less than 1% of the distribution lies between a and b")

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        normal = Normal(self.mean, self.std)
        values = normal.values(shape, dtype)
        while (outside := (values < self.a) | (values > self.b)).any():
            values = _ops.where(outside, normal.values(shape, dtype), values)
        return values


@dataclass(frozen=True)
class _Xavier(Initializer):
    fan_in: float | None = None
    fan_out: float | None = None
    gain: float = 1.0

    def _deviation(self, shape: Sequence[int]) -> float:
        fan_in, fan_out = _fans(shape)
        total = (self.fan_in or fan_in) + (self.fan_out or fan_out)
        return self.gain * math.sqrt(2.0 / total)


class XavierNormal(_Xavier):
    """Normal, with variance `gain**2 * 2 / (fan_in + fan_out)`."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return Normal(0.0, self._deviation(shape)).values(shape, dtype)


class XavierUniform(_Xavier):
    """Uniform, with variance `gain**2 * 2 / (fan_in + fan_out)`."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _uniform_with_deviation(self._deviation(shape)).values(shape, dtype)


@dataclass(frozen=True)
class _Kaiming(Initializer):
    fan_in: float | None = None
    negative_slope: float = 0.0
    nonlinearity: str = "relu"

    def _deviation(self, shape: Sequence[int]) -> float:
        gain = calculate_gain(self.nonlinearity, self.negative_slope)
        return gain / math.sqrt(self.fan_in or _fans(shape)[0])


class KaimingNormal(_Kaiming):
    """Normal, with variance `calculate_gain(nonlinearity)**2 / fan_in`."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return Normal(0.0, self._deviation(shape)).values(shape, dtype)


class KaimingUniform(_Kaiming):
    """Uniform, with variance `calculate_gain(nonlinearity)**2 / fan_in`."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _uniform_with_deviation(self._deviation(shape)).values(shape, dtype)


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The usual factor for the weights before an activation. `param` is a leaky slope."""
    slope = 0.01 if param is None else param
    gains = dict.fromkeys(("linear", "conv1d", "conv2d", "sigmoid"), 1.0)
    gains |= {"tanh": 5 / 3, "relu": math.sqrt(2), "leaky_relu": math.sqrt(2 / (1 + slope**2))}
    if nonlinearity not in gains:
        raise ValueError(f"nonlinearity must be one of {', '.join(gains)}; got {nonlinearity!r}")
    return gains[nonlinearity]


def _uniform_with_deviation(deviation: float) -> Uniform:
    limit = math.sqrt(3.0) * deviation
    return Uniform(-limit, limit)


def _fans(shape: Sequence[int]) -> tuple[int, int]:
    """A matrix is [in, out], and a convolution's weight [out, in, *window]."""
    sizes = [max(size, 1) for size in shape] or [1]
    if len(sizes) <= 2:
        return sizes[0], sizes[-1]
    window = math.prod(sizes[2:])
    return sizes[1] * window, sizes[0] * window
