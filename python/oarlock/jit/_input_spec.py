"""Descriptions of a converted function's tensor arguments."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any

from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._tensor import Tensor

__pure__ = True


class InputSpec:
    """The shape and dtype of a tensor argument. A dimension of None, or -1, takes any size."""

    __module__ = "oarlock.jit"

    def __init__(
        self,
        shape: Iterable[int | None],
        dtype: DTypeLike = "float32",
        name: str | None = None,
        stop_gradient: bool = False,
    ) -> None:
        sizes = [-1 if size is None else operator.index(size) for size in shape]
        if any(size < -1 for size in sizes):
            raise ValueError(f"InputSpec: a size is None, -1 or at least 0, got {sizes}")
        if name is not None and not isinstance(name, str):
            raise TypeError(f"InputSpec: the name must be a str or None, got {name!r}")
        self.shape: tuple[int | None, ...] = tuple(None if size < 0 else size for size in sizes)
        self.dtype: DType = as_dtype(dtype)
        self.name = name
        self.stop_gradient = stop_gradient  # Kept for Paddle's sake. Each argument's own is used.

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> InputSpec:
        """The spec that takes exactly `tensor`'s shape and dtype."""
        return cls(tensor._static_shape, tensor.dtype, name)

    def _accepts(self, tensor: Tensor) -> bool:
        sizes = tensor._static_shape
        return (
            tensor.dtype is self.dtype
            and len(sizes) == len(self.shape)
            and all(want in (None, got) for want, got in zip(self.shape, sizes, strict=True))
        )

    def _key(self) -> tuple[object, ...]:
        return self.shape, self.dtype, self.name, self.stop_gradient

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, InputSpec) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"InputSpec({list(self.shape)}, {self.dtype.name!r}, name={self.name!r})"


def map_leaves(function: Callable[[Any], object], tree: Any) -> Any:
    """`tree`, a nest of tuples, lists and dicts, with `function` applied to everything else."""
    if isinstance(tree, dict):
        return {key: map_leaves(function, item) for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return like(tree, [map_leaves(function, item) for item in tree])
    return function(tree)


def like(model: list[Any] | tuple[Any, ...], items: list[object]) -> Any:
    return getattr(model, "_make", type(model))(items)


def normalized(input_spec: object) -> list[object] | None:
    """A user's `input_spec` as a list, with an InputSpec for each example tensor."""
    if input_spec is None:
        return None
    if not isinstance(input_spec, list | tuple):
        raise TypeError(
            f"input_spec is a list with an entry for each argument, got {type(input_spec).__name__}"
        )
    specs: list[object] = map_leaves(
        lambda leaf: InputSpec.from_tensor(leaf) if isinstance(leaf, Tensor) else leaf,
        list(input_spec),
    )
    return specs


def match(spec: Any, value: Any, name: str, stand_in: Callable[[InputSpec, Tensor], Tensor]) -> Any:
    """Check the argument `value` against `spec`, and give it with `stand_in` for its tensors."""
    if isinstance(spec, InputSpec):
        if not isinstance(value, Tensor):
            raise TypeError(f"{name} must be a Tensor to fit {spec}, got {type(value).__name__}")
        if not spec._accepts(value):
            got = f"{value.dtype.name}{list(value._static_shape)}"
            raise ValueError(f"{name} must fit {spec}, got {got}")
        return stand_in(spec, value)
    if isinstance(spec, dict):
        if not isinstance(value, dict) or spec.keys() - value.keys():
            raise ValueError(f"{name} must be a dict with the keys {list(spec)}, as in input_spec")
        matched = value.copy()
        for key, part in spec.items():
            matched[key] = match(part, value[key], f"{name}[{key!r}]", stand_in)
        return matched
    if isinstance(spec, list | tuple):
        if not isinstance(value, list | tuple) or len(value) != len(spec):
            raise ValueError(f"{name} must be a list or tuple of {len(spec)}, as in input_spec")
        return like(
            value, [match(spec[i], item, f"{name}[{i}]", stand_in) for i, item in enumerate(value)]
        )
    return value
