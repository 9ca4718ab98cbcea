"""Nests: a tensor, or tuples, lists and dicts of nests."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from oarlock import _ops
from oarlock._tensor import Tensor

Nest: TypeAlias = Any  # A cell decides the form of its own inputs, outputs and states.


def leaves(nest: Nest) -> list[Tensor]:
    if isinstance(nest, Tensor):
        return [nest]
    return [leaf for key in _keys(nest) for leaf in leaves(nest[key])]


def map_leaves(function: Callable[..., Tensor], nest: Nest, *others: Nest) -> Nest:
    """A nest like `nest`, of `function` of each leaf and of those in its place in `others`."""
    if isinstance(nest, Tensor):
        return function(nest, *others)
    items = [
        map_leaves(function, nest[key], *[each[key] for each in others]) for key in _keys(nest)
    ]
    return _like(nest, items)


def with_leaves(nest: Nest, tensors: Sequence[Tensor]) -> Nest:
    """A nest like `nest`, of the first of `tensors`."""
    unused = list(tensors)
    return map_leaves(lambda _: unused.pop(0), nest)


def stack(nests: Sequence[Nest]) -> Nest:
    first = nests[0]
    if isinstance(first, Tensor):
        return _ops.stack(nests)
    return _like(first, [stack([nest[key] for nest in nests]) for key in _keys(first)])


def _keys(nest: Nest) -> list[Any]:
    if not isinstance(nest, tuple | list | dict):
        raise TypeError(
            f"expected a Tensor, or a tuple, list or dict of them, got {type(nest).__name__}"
        )
    return list(nest) if isinstance(nest, dict) else list(range(len(nest)))


def _like(nest: Nest, items: list[Nest]) -> Nest:
    if isinstance(nest, dict):
        return dict(zip(nest, items, strict=True))
    return type(nest)(*items) if hasattr(nest, "_fields") else type(nest)(items)
