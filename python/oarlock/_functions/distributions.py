"""Draws whose arguments are of several kinds, or decide how much they return."""

from typing import Literal, overload

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._functions.limits import finfo, iinfo
from oarlock._functions.random import Generator, normal
from oarlock._op_types import Ints
from oarlock._tensor import Tensor

__all__ = ["log_normal"]
__pure__ = True

_Mode = Literal["truncated", "non-truncated"]


def log_normal(
    mean: float | Tensor = 1.0,
    std: float | Tensor = 2.0,
    shape: Ints | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers whose logarithms are drawn by `normal`."""
    return _ops.exp(normal(mean, std, shape))


def _whole_numbers(dtype: DType) -> range:
    """Those that the dtype holds without a gap, and whose end an int64 holds."""
    if dtype.is_floating:
        size = round(2 / finfo(dtype).eps)
        return range(-size, size)
    if dtype is DType.bool:
        return range(2)
    return range(iinfo(dtype).min, min(iinfo(dtype).max + 1, 2**63 - 1))


def random_(
    x: Tensor, from_: int = 0, to: int | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Overwrites `x` with whole numbers from [`from_`, `to`).

    A single bound is the end. With none, the end is where the dtype's whole numbers stop.
    """
    if not isinstance(generator, Generator | None):  # Each one is the global generator.
        raise TypeError(f"random_: expected a Generator, got {type(generator).__name__}")
    held = _whole_numbers(x.dtype)
    start, end = (0, from_ or held.stop) if to is None else (from_, to)
    if start < held.start or end > held.stop:
        raise OverflowError(f"random_: {x.dtype.name} lacks some numbers from {start} to {end}")
    return _ops.copy_(x, _ops.randint(start, end, x.shape, "int64", x.place))


@overload
def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor | None = None,
    topp_seed: Tensor | None = None,
    seed: int = -1,
    k: int = 0,
    mode: _Mode = "truncated",
    return_top: Literal[False] = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor | None = None,
    topp_seed: Tensor | None = None,
    seed: int = -1,
    k: int = 0,
    mode: _Mode = "truncated",
    *,
    return_top: Literal[True],
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]: ...
def top_p_sampling(
    x: Tensor,
    ps: Tensor,
    threshold: Tensor | None = None,
    topp_seed: Tensor | None = None,
    seed: int = -1,
    k: int = 0,
    mode: _Mode = "truncated",
    return_top: bool = False,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """Draws from each row of probabilities, and returns columns of those drawn and their indices.

    The candidates are the fewest that together reach the row's `ps`, less those below its
    `threshold`; the likeliest always is one. "truncated" leaves the last only the share that it
    needs to reach `ps`. A seed for each row in `topp_seed`, or else a `seed` that is not negative,
    replaces the global generator. `return_top` adds `topk(x, k)` to the result.
    """
    drawn = _ops.top_p_sampling(x, ps, threshold, topp_seed, seed, mode)
    return (*drawn, *_ops.topk(x, k)) if return_top else drawn
