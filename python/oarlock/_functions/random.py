"""The seed, and draws that are not one op. One generator serves every thread and device."""

import operator

from oarlock import _C, _ops
from oarlock._op_types import Ints
from oarlock._tensor import Tensor

__all__ = [
    "get_rng_state",
    "normal",
    "normal_",
    "seed",
    "set_rng_state",
]
__pure__ = ["normal", "normal_", "uniform_"]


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


def normal(
    mean: float | Tensor = 0.0,
    std: float | Tensor = 1.0,
    shape: Ints | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn from a normal distribution. Tensors for `mean` or `std` give the shape."""
    if isinstance(mean, Tensor) or isinstance(std, Tensor):
        return _ops.randn_like(_ops.add(mean, std)) * std + mean
    if shape is None:
        raise TypeError("normal: give a shape, or a tensor for mean or std")
    return _ops.gaussian(shape, mean, std)


def uniform_(
    x: Tensor, min: float = 0.0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Overwrites `x` with numbers drawn uniformly from [`min`, `max`)."""
    return _ops.copy_(x, _ops.uniform(x.shape, x.dtype, min, max, seed, x.place))


def normal_(x: Tensor, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> Tensor:
    """Overwrites `x` with numbers drawn from a normal distribution."""
    return _ops.copy_(x, _ops.gaussian(x.shape, mean, std, x.dtype, x.place))
