"""The stand-in for a NumPy array that was read from a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from oarlock._tensor import Tensor


class Array:
    """Its elements stay in a tensor that nothing writes to, which paths join as any other field."""

    __slots__ = ("tensor",)

    def __init__(self, tensor: Any) -> None:
        self.tensor: Tensor = tensor

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray
