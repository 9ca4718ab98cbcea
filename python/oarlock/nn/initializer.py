"""Ways to give a parameter its first values. Call one on a tensor to fill it in place."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from oarlock import _ops
from oarlock._dtype import DType, as_dtype
from oarlock._numpy import ArrayLike, np
from oarlock._ranges import one_of, positive_int
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import no_grad

__all__ = [
    "Assign",
    "Bilinear",
    "Constant",
    "Dirac",
    "Initializer",
    "KaimingNormal",
    "KaimingUniform",
    "Normal",
    "Orthogonal",
    "TruncatedNormal",
    "Uniform",
    "XavierNormal",
    "XavierUniform",
    "calculate_gain",
    "set_global_initializer",
]
__pure__ = [name for name in __all__ if name != "set_global_initializer"]


class Initializer(ABC):
    """The base class. A subclass defines `values`."""

    def __call__(self, param: Tensor, block: None = None) -> None:
        if block is not None:
            raise ValueError("an initializer's block is for static graphs; leave it out")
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
    name: str | None = field(default=None, repr=False, compare=False)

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
    name: str | None = field(default=None, repr=False, compare=False)

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _ops.uniform(shape, dtype, self.low, self.high, 0, "cpu")


@dataclass(frozen=True)
class Normal(Initializer):
    """Normally distributed."""

    mean: float = 0.0
    std: float = 1.0
    name: str | None = field(default=None, repr=False, compare=False)

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _ops.gaussian(shape, self.mean, self.std, dtype, "cpu")


@dataclass(frozen=True)
class TruncatedNormal(Initializer):
    """Normally distributed, with values below `a` or above `b` drawn again."""

    mean: float = 0.0
    std: float = 1.0
    a: float = -2.0
    b: float = 2.0
    name: str | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.std > 0:
            raise ValueError(f"{self}: std must be positive")
        low, high = (math.erf((x - self.mean) / self.std / math.sqrt(2)) for x in (self.a, self.b))
        if not (high - low) / 2 >= 0.01:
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
    name: str | None = field(default=None, repr=False, compare=False)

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
    mode: str = "fan_in"

    def __post_init__(self) -> None:
        if one_of("mode", self.mode, "fan_in", "fan_out") == "fan_out" and self.fan_in is not None:
            raise ValueError("fan_in cannot be given with the mode 'fan_out'")

    def _deviation(self, shape: Sequence[int]) -> float:
        gain = calculate_gain(self.nonlinearity, self.negative_slope)
        fan_in, fan_out = _fans(shape)
        return gain / math.sqrt(fan_out if self.mode == "fan_out" else self.fan_in or fan_in)


class KaimingNormal(_Kaiming):
    """Normal, with variance `calculate_gain(nonlinearity)**2` over the fan that `mode` names."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return Normal(0.0, self._deviation(shape)).values(shape, dtype)


class KaimingUniform(_Kaiming):
    """Uniform, with variance `calculate_gain(nonlinearity)**2` over the fan that `mode` names."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        return _uniform_with_deviation(self._deviation(shape)).values(shape, dtype)


@dataclass(frozen=True)
class Orthogonal(Initializer):
    """Random orthonormal rows or columns, times `gain`. The axes after the first count as one."""

    gain: float = 1.0
    name: str | None = field(default=None, repr=False, compare=False)

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"Orthogonal: expected at least 2 axes, got shape {list(shape)}")
        rows, columns = shape[0], math.prod(shape[1:])
        tall = Normal().values([max(rows, columns), min(rows, columns)], dtype)
        q, r = np.linalg.qr(tall.numpy())
        q *= np.copysign(self.gain, r.diagonal())  # QR's own choice of signs is not uniform.
        return to_tensor((q.T if rows < columns else q).reshape(shape), dtype=dtype, place="cpu")


@dataclass(frozen=True)
class Dirac(Initializer):
    """A convolution's weight that passes on as many channels of each group as it can."""

    groups: int = 1
    name: str | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        positive_int("groups", self.groups)

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        if len(shape) not in (3, 4, 5) or shape[0] % self.groups:
            raise ValueError(
                f"Dirac: expected 3 to 5 axes, the first a multiple of {self.groups}, "
                f"got shape {list(shape)}"
            )
        outputs, inputs, *window = shape
        weight = np.zeros(shape, dtype.name)
        identities = np.tile(np.eye(outputs // self.groups, inputs), (self.groups, 1))
        np.moveaxis(weight, (0, 1), (-2, -1))[tuple(size // 2 for size in window)] = identities
        return to_tensor(weight, dtype=dtype, place="cpu")


@dataclass(frozen=True)
class Bilinear(Initializer):
    """A transposed convolution's weight whose every window interpolates, for upsampling."""

    def values(self, shape: Sequence[int], dtype: DType) -> Tensor:
        if len(shape) != 4 or shape[2] != shape[3]:
            raise ValueError(f"Bilinear: expected 4 axes, the last two equal, got {list(shape)}")
        size = shape[3]
        tent = 1 - np.abs(np.arange(size) - (size - 1) / 2) / math.ceil(size / 2)
        return to_tensor(np.outer(tent, tent), dtype=dtype, place="cpu").expand(shape)


_global_weight: Initializer | None = None
_global_bias: Initializer | None = None


def set_global_initializer(
    weight_init: Initializer | None, bias_init: Initializer | None = None
) -> None:
    """Replaces the layers' own defaults, for the whole process. None brings those back.

    An initializer in a `weight_attr` or `bias_attr` still comes first.
    """
    global _global_weight, _global_bias
    for given in (weight_init, bias_init):
        if not isinstance(given, Initializer | None):
            raise TypeError(f"expected an initializer or None, got {given!r}")
    _global_weight, _global_bias = weight_init, bias_init


def _default(layer_default: Initializer | None, is_bias: bool) -> Initializer:
    if is_bias:
        return _global_bias or layer_default or Constant(0.0)
    return _global_weight or layer_default or XavierUniform()


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The usual factor for the weights before an activation. `param` is a leaky slope."""
    slope = 0.01 if param is None else param
    gains = {"linear": 1.0, "sigmoid": 1.0, "selu": 0.75}
    for rank in ("1d", "2d", "3d"):
        names = (f"conv{rank}", f"conv{rank}_transpose", f"conv_transpose{rank}")
        gains |= dict.fromkeys(names, 1.0)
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
