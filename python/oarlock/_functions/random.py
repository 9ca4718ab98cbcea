"""Random tensors, and the seed. One generator serves every thread and device."""

import operator

from oarlock import _C, _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DTypeLike
from oarlock._op_types import Int, Ints
from oarlock._tensor import Tensor

__all__ = [
    "bernoulli",
    "get_rng_state",
    "normal",
    "rand",
    "rand_like",
    "randint",
    "randn",
    "randn_like",
    "seed",
    "set_rng_state",
    "standard_normal",
]


def seed(seed: int) -> None:
    """Makes the random ops that follow repeatable, whatever the device or number of threads."""
    _C.random.set_state(operator.index(seed) % 2**64, 0)


def get_rng_state() -> tuple[int, int]:
    """The generator's state, for `set_rng_state`."""
    return _C.random.get_state()


def set_rng_state(state_list: tuple[int, int]) -> None:
    """Returns the generator to a state from `get_rng_state`."""
    if len(state_list) != 2 or not all(type(n) is int and 0 <= n < 2**64 for n in state_list):
        raise ValueError(f"set_rng_state: {state_list!r:.80} did not come from get_rng_state")
    _C.random.set_state(*state_list)


def rand(
    shape: Ints,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """Numbers drawn uniformly from [0, 1), float32 by default."""
    return _ops.uniform(shape, dtype, 0.0, 1.0, 0, device)


def randn(
    shape: Ints,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """Numbers drawn from the standard normal distribution, float32 by default."""
    return _ops.gaussian(shape, 0.0, 1.0, dtype, device)


standard_normal = randn


def rand_like(input: Tensor, name: str | None = None, *, dtype: DTypeLike | None = None) -> Tensor:
    """As `rand`, with the shape, device and, by default, dtype of `input`."""
    return rand(input.shape, dtype or input.dtype, device=input.place)


def randn_like(x: Tensor, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """As `randn`, with the shape, device and, by default, dtype of `x`."""
    return randn(x.shape, dtype or x.dtype, device=x.place)


def normal(
    mean: float | Tensor = 0.0,
    std: float | Tensor = 1.0,
    shape: Ints | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn from a normal distribution. Tensors for `mean` or `std` give the shape."""
    if isinstance(mean, Tensor) or isinstance(std, Tensor):
        return randn_like(_ops.add(mean, std)) * std + mean
    if shape is None:
        raise TypeError("normal: give a shape, or a tensor for mean or std")
    return _ops.gaussian(shape, mean, std)


def randint(
    low: Int = 0,
    high: Int | None = None,
    shape: Ints = (1,),
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    device: PlaceLike | None = None,
) -> Tensor:
    """Integers from [`low`, `high`), or from [0, `low`) with no `high`; int64 by default."""
    if high is None:
        low, high = 0, low
    return _ops.randint(low, high, shape, dtype, device)


def bernoulli(x: Tensor, p: float | None = None, name: str | None = None) -> Tensor:
    """1 with the probability that each element of `x` gives, or with `p`, and otherwise 0."""
    return _ops.bernoulli(x if p is None else _ops.full_like(x, p))


def uniform_(
    x: Tensor, min: float = 0.0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Overwrites `x` with numbers drawn uniformly from [`min`, `max`)."""
    return _ops.copy_(x, _ops.uniform(x.shape, x.dtype, min, max, seed, x.place))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Overwrites `x` with numbers drawn from a normal distribution."""
    return _ops.copy_(x, _ops.gaussian(x.shape, mean, std, x.dtype, x.place))
