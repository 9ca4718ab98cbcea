"""A tensor that lasts from one call to the next, and may change its size."""

from __future__ import annotations

from collections.abc import Iterable
from typing import final

from oarlock._tensor import Tensor
from oarlock.jit._errors import refusal
from oarlock.jit._input_spec import InputSpec
from oarlock.jit._switch import in_to_static_mode


@final
class State:
    """Keeps a tensor, such as a key-value cache, between calls of eager, converted or saved code.

    Every value has the dtype and the device of `initial`, and fits `shape`, in which None takes
    any size. By default that is the shape of `initial`. A saved program starts from `initial`.
    """

    __module__ = "oarlock.jit"

    def __init__(self, initial: Tensor, shape: Iterable[int | None] | None = None) -> None:
        if not isinstance(initial, Tensor):
            raise TypeError(f"a State starts as a Tensor, got {type(initial).__name__}")
        self._shape = InputSpec(initial.shape if shape is None else shape).shape
        self._initial = initial.detach().clone()
        self._assign(initial)

    @property
    def value(self) -> Tensor:
        """The tensor, with no gradient. A write in place reaches the state; assigning copies."""
        _refuse_while_tracing()
        return self._read()

    @value.setter
    def value(self, value: Tensor) -> None:
        _refuse_while_tracing()
        self._assign(value)

    def reset(self) -> None:
        """Gives it its initial value again."""
        self.value = self._initial

    def _read(self) -> Tensor:
        return self._current.detach()

    def _assign(self, value: Tensor) -> None:
        self._check(value)
        self._current = value.detach().clone()

    def _check(self, value: object) -> None:
        """A size that only the running program will know passes."""
        if not isinstance(value, Tensor):
            raise TypeError(f"a State holds a Tensor, got {value.__class__.__name__}")
        initial, sizes = self._initial, value._static_shape
        if not (
            value._layout == "strided"
            and value.dtype is initial.dtype
            and value.place == initial.place
            and len(sizes) == len(self._shape)
            and all(a == b or None in (a, b) for a, b in zip(sizes, self._shape, strict=True))
        ):
            wanted, given = _described(initial, self._shape), _described(value, sizes)
            raise ValueError(f"the state holds {wanted}, got {given}")


def _described(tensor: Tensor, shape: Iterable[int | None]) -> str:
    sizes = ", ".join("?" if size is None else str(size) for size in shape)
    layout = "" if tensor._layout == "strided" else "sparse "
    return f"{layout}{tensor.dtype.name}[{sizes}] on {tensor.place}"


def _refuse_while_tracing() -> None:
    """Converted code never comes here: the tracer has its own way to read and to assign."""
    if in_to_static_mode():
        raise refusal(
            "only code that is converted can use a State, which needs source and no not_to_static"
        )
