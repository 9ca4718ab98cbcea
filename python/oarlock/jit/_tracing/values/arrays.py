"""The stand-in for a NumPy array that was read from a tensor."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from oarlock._tensor import Tensor
from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.values.symbolic import (
    apply_ufunc,
    define_operators,
    refuse_the_rest,
    refusing,
)

ON_THE_HOST = (
    "a tensor's data cannot be used like this on the host while converting. Compute with oarlock's "
    "ops, or return the tensor and read it outside"
)


class Array:
    """Its elements stay in a tensor that nothing writes to, which paths join as any other field."""

    __slots__ = ("is_shared", "tensor")
    __array_ufunc__ = apply_ufunc

    def __init__(self, tensor: Any) -> None:
        self.tensor: Tensor = tensor
        self.is_shared = False  # Whether it is a view, or has one, which a write would miss.

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray

    def __getattr__(self, name: str) -> NoReturn:
        eagerly(getattr, np.empty(0), name)
        raise refusal(ON_THE_HOST)


define_operators(Array, in_place=True)
refuse_the_rest(Array, refusing(ON_THE_HOST), np.ndarray)
