"""The seed, and draws that are not one op. One generator serves every thread and device."""

import operator
import os
from typing import Self

from oarlock import _C, _ops
from oarlock._device import Place, PlaceLike
from oarlock._keywords import also_named
from oarlock._op_types import Ints
from oarlock._tensor import Tensor
from oarlock._tensor.options import into

__all__ = [
    "Generator",
    "get_rng_state",
    "manual_seed",
    "normal",
    "seed",
    "set_rng_state",
]
__pure__ = ["normal", "uniform_"]

normal_ = _ops.normal_  # Stored pickles look for it here.


def seed(seed: int) -> None:
    """Makes the random ops that follow repeatable, whatever the device or number of threads."""
    _C.random.set_state(operator.index(seed) % 2**64, 0)


manual_seed = seed


def get_rng_state(device: PlaceLike | None = None) -> tuple[int, int]:
    """The generator's state, for `set_rng_state`. It is the same for each `device`."""
    _check_device(device)
    return _C.random.get_state()


def set_rng_state(state_list: tuple[int, int], device: PlaceLike | None = None) -> None:
    """Returns the generator to a state from `get_rng_state`."""
    _check_device(device)
    if len(state_list) != 2 or not all(type(n) is int and 0 <= n < 2**64 for n in state_list):
        raise ValueError(f"set_rng_state: {state_list!r:.80} did not come from get_rng_state")
    _C.random.set_state(*state_list)


def _check_device(device: PlaceLike | None) -> None:
    if device is not None:
        Place(device)


class Generator:
    """The generator that `seed` sets. As in Paddle, making one gives no separate stream."""

    def __init__(self, device: PlaceLike | None = None) -> None:
        _check_device(device)

    def manual_seed(self, number: int, /) -> Self:
        seed(number)
        return self

    def seed(self) -> int:
        """Sets a seed that the system draws, and returns it."""
        return self.manual_seed(int.from_bytes(os.urandom(8))).initial_seed()

    def initial_seed(self) -> int:
        number, _ = get_rng_state()
        return number

    def get_state(self) -> tuple[int, int]:
        return get_rng_state()

    def set_state(self, state: tuple[int, int], /) -> None:
        set_rng_state(state)


def normal(
    mean: float | Tensor = 0.0,
    std: float | Tensor = 1.0,
    shape: Ints | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    size: Ints | None = None,
) -> Tensor:
    """Numbers drawn from a normal distribution. Tensors for `mean` or `std` give the shape."""
    if size is not None and shape is not None:
        raise TypeError("normal: an argument was given under two names")
    shape = size if shape is None else shape
    if isinstance(mean, Tensor) or isinstance(std, Tensor):
        return into(out, _ops.randn_like(_ops.add(mean, std)) * std + mean, "normal")
    if shape is None:
        raise TypeError("normal: give a shape, or a tensor for mean or std")
    return into(out, _ops.gaussian(shape, mean, std), "normal")


@also_named({"from": "min", "to": "max"})
def uniform_(
    x: Tensor, min: float = 0.0, max: float = 1.0, seed: int = 0, name: str | None = None
) -> Tensor:
    """Overwrites `x` with numbers drawn uniformly from [`min`, `max`)."""
    return _ops.copy_(x, _ops.uniform(x.shape, x.dtype, min, max, seed, x.place))
