"""The format of the operator table. Each module in cases/ has a list `CASES`."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FLOATS = ("float32", "float64")
INTEGERS = ("int32", "int64")
NUMBERS = INTEGERS + FLOATS
ALL = ("bool", *NUMBERS)
STORED = (*ALL, "uint8", "float16", "bfloat16")

# 0-d, empty, and long enough for a SIMD body with a tail.
SHAPES = [(), (0, 3), (3, 7)]


@dataclass(frozen=True)
class Case:
    op: str
    reference: Callable
    args: tuple
    kwargs: dict
    dtypes: tuple
    order: int
    tolerance: float
    result_dtype: str | None
    call: Callable | None


def case(
    op,
    reference,
    *args,
    dtypes=FLOATS,
    order=3,
    tolerance=1,
    result_dtype=None,
    call=None,
    **kwargs,
):
    """Says that `oarlock._ops.<op>(*args, **kwargs)` equals `reference(*args, **kwargs)`.

    Arrays in the arguments, also inside lists, become tensors. A float64 array is *data*: it is
    converted to each of `dtypes` and, unless it is `fixed`, differentiated. Other arrays are
    passed as they are. For an integer or 16-bit dtype, data is scaled by 4 and rounded away from
    zero; for bool it is compared with zero.

    reference: takes NumPy arrays (data of a float dtype comes as float64) and returns an array, or
        a sequence with one for each output. It gives the expected dtypes too, except that float64
        stands for the float dtype under test, or else float32. `result_dtype` overrides that.
    order: 0 skips the check of gradients, to the third order, against finite differences.
    tolerance: multiplies the usual tolerances.
    call: runs in place of the bare operator, with the same arguments.
    """
    return Case(op, reference, args, kwargs, dtypes, order, tolerance, result_dtype, call)


class Fixed(np.ndarray):
    """Data that is not differentiated."""


def fixed(array):
    return np.asarray(array, dtype="float64").view(Fixed)


def _generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def uniform(low, high, *shape, seed=0):
    """Data between `low` and `high`. Equal arguments give equal data, so vary `seed`."""
    return np.asarray(_generator(low, high, shape, seed).uniform(low, high, shape))


def data(*shape, seed=0):
    """Data of either sign with sizes from 0.1 to 2, which keeps it clear of a kink at zero."""
    signs = np.sign(uniform(-1, 1, *shape, seed=seed))
    return np.asarray(signs * uniform(0.1, 2, *shape, seed=seed))


def positive(*shape, seed=0):
    return uniform(0.5, 2, *shape, seed=seed)


def integers(low, high, *shape, seed=0):
    """An int64 array in [low, high)."""
    return np.asarray(_generator(low, high, shape, seed).integers(low, high, shape))


def mask(*shape, seed=0):
    return np.asarray(uniform(0, 1, *shape, seed=seed) < 0.5)
