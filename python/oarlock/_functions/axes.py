"""Functions of axes that take any number of tensors, or a count in place of a list."""

from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from oarlock import _ops
from oarlock._keywords import also_named
from oarlock._op_types import Int
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "dsplit",
    "einsum",
    "hsplit",
    "tensor_split",
    "tensordot",
    "vsplit",
]
__pure__ = True

_Cuts: TypeAlias = int | Sequence[int]


def einsum(equation: str, *operands: Tensor) -> Tensor:
    """The sum of products that `equation` spells in Einstein notation, such as "bij,bjk->bik".

    `...` stands for axes that broadcast. With no `->`, the result has those, and then the letters
    that occur once, in alphabetical order. Operands are multiplied in pairs, from the left.
    """
    return _ops.einsum(equation, operands)


def tensordot(
    x: Tensor,
    y: Tensor,
    axes: int | Sequence[int] | Sequence[Sequence[int]] | Tensor = 2,
    name: str | None = None,
) -> Tensor:
    """The sum of products over pairs of axes. The other axes of `x` come before those of `y`.

    `axes` is a count of the last axes of `x` and the first of `y`, one list for both, or a list
    for each, of which the shorter goes on as the longer does.
    """
    given: Any = axes.tolist() if isinstance(axes, Tensor) else axes
    if not isinstance(given, Sequence):
        if not 0 <= given <= min(x.ndim, y.ndim):
            raise ValueError(f"tensordot: cannot pair {given} axes of {x.shape} and {y.shape}")
        return _ops.tensordot(x, y, range(-given, 0), range(given))
    lists = given if given and isinstance(given[0], Sequence | Tensor) else [given]
    if len(lists) > 2:
        raise ValueError(f"tensordot: expected one or two lists of axes, got {len(lists)}")
    first, last = list(lists[0]), list(lists[-1])
    return _ops.tensordot(x, y, first + last[len(first) :], last + first[len(last) :])


@overload
def tensor_split(
    x: Tensor, num_or_indices: _Cuts, axis: int = 0, name: str | None = None
) -> list[Tensor]: ...
@overload
def tensor_split(x: Tensor, num_or_indices: _Cuts, *, dim: int) -> list[Tensor]: ...
@also_named(  # type: ignore[misc]
    {"input": "x", "dim": "axis"}
    | dict.fromkeys(("indices", "sections", "indices_or_sections"), "num_or_indices")
)
def tensor_split(
    x: Tensor, num_or_indices: _Cuts, axis: int = 0, name: str | None = None
) -> list[Tensor]:
    """Views of `x` along `axis`: so many parts, the longer ones first, or cut at these indices."""
    if isinstance(num_or_indices, Sequence):
        return _ops.tensor_split(x, num_or_indices, 1, axis)
    return _ops.tensor_split(x, None, num_or_indices, axis)


def hsplit(x: Tensor, num_or_indices: _Cuts, name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the second axis, or along a vector."""
    return tensor_split(x, num_or_indices, 1 if x.ndim > 1 else 0)


def vsplit(x: Tensor, num_or_indices: _Cuts, name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the first of two or more axes."""
    if x.ndim < 2:
        raise ValueError(f"vsplit: expected at least 2 axes, got the shape {x.shape}")
    return tensor_split(x, num_or_indices, 0)


def dsplit(x: Tensor, num_or_indices: _Cuts, name: str | None = None) -> list[Tensor]:
    """`tensor_split` along the third axis."""
    return tensor_split(x, num_or_indices, 2)


def _with_new_axes(
    inputs: Sequence[TensorData], axes_for_rank: dict[int, list[int]]
) -> Tensor | list[Tensor]:
    tensors = [each if isinstance(each, Tensor) else to_tensor(each) for each in inputs]
    results = [
        _ops.unsqueeze(each, axes_for_rank[each.ndim]) if each.ndim in axes_for_rank else each
        for each in tensors
    ]
    return results[0] if len(results) == 1 else results


@overload
def atleast_1d(x: TensorData, /, *, name: str | None = None) -> Tensor: ...
@overload
def atleast_1d(
    x: TensorData, y: TensorData, /, *inputs: TensorData, name: str | None = None
) -> list[Tensor]: ...
def atleast_1d(*inputs: TensorData, name: str | None = None) -> Tensor | list[Tensor]:
    """The input, or a list of several, with a 0-d one as a vector."""
    return _with_new_axes(inputs, {0: [0]})


@overload
def atleast_2d(x: TensorData, /, *, name: str | None = None) -> Tensor: ...
@overload
def atleast_2d(
    x: TensorData, y: TensorData, /, *inputs: TensorData, name: str | None = None
) -> list[Tensor]: ...
def atleast_2d(*inputs: TensorData, name: str | None = None) -> Tensor | list[Tensor]:
    """The input, or a list of several, with a 0-d one or a vector as a row."""
    return _with_new_axes(inputs, {0: [0, 1], 1: [0]})


@overload
def atleast_3d(x: TensorData, /, *, name: str | None = None) -> Tensor: ...
@overload
def atleast_3d(
    x: TensorData, y: TensorData, /, *inputs: TensorData, name: str | None = None
) -> list[Tensor]: ...
def atleast_3d(*inputs: TensorData, name: str | None = None) -> Tensor | list[Tensor]:
    """The input, or a list of several, with a vector as [1, N, 1] and a matrix as [M, N, 1]."""
    return _with_new_axes(inputs, {0: [0, 1, 2], 1: [0, 2], 2: [2]})


def _gathered(given: tuple[Int | Sequence[Int], ...]) -> list[Int]:
    return [n for each in given for n in (each if isinstance(each, Sequence) else [each])]


def permute(x: Tensor, *axes: Int | Sequence[Int], dims: Sequence[Int] | None = None) -> Tensor:
    """A view with the axes in this order, which is a list or separate numbers."""
    if axes and dims is not None:
        raise TypeError("permute: the order is given twice")
    return _ops.transpose(x, _gathered(axes) if dims is None else dims)


def repeat(x: Tensor, *times: Int | Sequence[Int], repeats: Sequence[Int] | None = None) -> Tensor:
    """`tile`, with the counts as a list or separate numbers."""
    if times and repeats is not None:
        raise TypeError("repeat: the counts are given twice")
    return _ops.tile(x, _gathered(times) if repeats is None else repeats)
