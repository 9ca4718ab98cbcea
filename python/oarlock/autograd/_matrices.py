"""`jacobian` and `hessian`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import overload

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.autograd._engine import _tensors, grad
from oarlock.autograd._grad_mode import enable_grad

Several = list[Tensor] | tuple[Tensor, ...]
Blocks = tuple[Tensor, ...]


@overload
def jacobian(ys: Tensor, xs: Tensor, batch_axis: int | None = None) -> Tensor: ...
@overload
def jacobian(ys: Tensor, xs: Several, batch_axis: int | None = None) -> Blocks: ...
@overload
def jacobian(ys: Several, xs: Tensor, batch_axis: int | None = None) -> Blocks: ...
@overload
def jacobian(ys: Several, xs: Several, batch_axis: int | None = None) -> tuple[Blocks, ...]: ...
def jacobian(
    ys: Tensor | Several, xs: Tensor | Several, batch_axis: int | None = None
) -> Tensor | tuple[Tensor | Blocks, ...]:
    """The derivatives of `ys`, which were computed from `xs`, with shape `ys.shape + xs.shape`.

    With `batch_axis=0` the samples must be independent, and the result has that axis once. Lists
    give tuples, by `ys` and then by `xs`. The results can be differentiated again.
    """
    inputs = _tensors("xs", xs)
    rows = [_blocks(y, inputs, batch_axis) for y in _tensors("ys", ys)]
    results = [row if isinstance(xs, Sequence) else row[0] for row in rows]
    return tuple(results) if isinstance(ys, Sequence) else results[0]


@overload
def hessian(ys: Tensor, xs: Tensor, batch_axis: int | None = None) -> Tensor: ...
@overload
def hessian(ys: Tensor, xs: Several, batch_axis: int | None = None) -> tuple[Blocks, ...]: ...
def hessian(
    ys: Tensor, xs: Tensor | Several, batch_axis: int | None = None
) -> Tensor | tuple[Blocks, ...]:
    """The `jacobian` of the gradient of `ys`, which is one number, or one for each sample."""
    if not isinstance(ys, Tensor):
        raise TypeError(f"hessian: ys must be a Tensor, got {type(ys).__name__}")
    batch = [] if batch_axis is None else ys.shape[:1]
    if any(size != 1 for size in ys.shape[len(batch) :]):
        raise ValueError(f"hessian: ys must hold one number for a sample, got shape {ys.shape}")
    inputs = _tensors("xs", xs)
    with enable_grad():
        slopes = _blocks(ys.reshape(batch), inputs, batch_axis)
    blocks = jacobian(slopes, inputs, batch_axis)
    return blocks if isinstance(xs, Sequence) else blocks[0][0]


def _blocks(y: Tensor, xs: list[Tensor], batch_axis: int | None) -> Blocks:
    """One backward pass for each element of a sample of `y`."""
    if batch_axis not in (None, 0):
        raise ValueError(f"batch_axis must be None or 0, got {batch_axis}")
    batch = [] if batch_axis is None else y.shape[:1]
    for x in xs:
        if x.stop_gradient:
            raise ValueError("each of xs must have had stop_gradient=False when ys was computed")
        if batch_axis is not None and (not batch or x.shape[:1] != batch):
            raise ValueError(f"shapes {y.shape} and {x.shape} do not start with one batch axis")
    count = math.prod(y.shape[len(batch) :])
    with enable_grad():
        elements = y.reshape([*batch, count])
        rows = [_gradients(elements[..., index], xs) for index in range(count)]
        blocks = []
        for position, x in enumerate(xs):
            shape = y.shape + x.shape[len(batch) :]
            if rows:
                blocks.append(
                    _ops.stack([row[position] for row in rows], len(batch)).reshape(shape)
                )
            else:
                blocks.append(_ops.full(shape, 0.0, x.dtype, x.place))
    return tuple(blocks)


def _gradients(y: Tensor, xs: list[Tensor]) -> list[Tensor]:
    found = (
        [None] * len(xs) if y.stop_gradient else grad(y, xs, create_graph=True, allow_unused=True)
    )
    return [_ops.full_like(x, 0.0) if g is None else g for x, g in zip(xs, found, strict=True)]
