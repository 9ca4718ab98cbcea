"""Functions of axes that take any number of tensors, or a count in place of a list."""

from collections.abc import Sequence
from typing import Any, overload

from oarlock import _ops
from oarlock._op_types import Int
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, to_tensor

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "tensordot",
]
__pure__ = True

# Stored pickles look for these here.
dsplit, hsplit, tensor_split, vsplit = _ops.dsplit, _ops.hsplit, _ops.split_evenly, _ops.vsplit
einsum = _ops.einsum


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
