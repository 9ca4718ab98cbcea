"""Slices along given axes. As in Python's own, a bound may be None, or of any size."""

from collections.abc import Sequence

from oarlock import _ops
from oarlock._op_types import Int, Ints
from oarlock._tensor import Tensor

__all__ = ["slice", "strided_slice"]
__pure__ = True

Bounds = Sequence[Int | None] | Tensor

_FAR = 2**63 - 1
# What the ops raise for None and past 64 bits. Looking for those first would cost more than the op.
_REFUSED_BOUND = (TypeError, OverflowError)


def slice(input: Tensor, axes: Ints, starts: Bounds, ends: Bounds) -> Tensor:
    """The view that takes `starts[i]:ends[i]` of each axis `axes[i]`."""
    try:
        return _ops.slice(input, axes, starts, ends)  # type: ignore[arg-type]
    except _REFUSED_BOUND:
        starts, ends = _in_range(starts, -_FAR), _in_range(ends, _FAR)
    return _ops.slice(input, axes, starts, ends)


def strided_slice(
    x: Tensor, axes: Ints, starts: Bounds, ends: Bounds, strides: Bounds, name: str | None = None
) -> Tensor:
    """Takes `starts[i]:ends[i]:strides[i]` of each axis `axes[i]`."""
    try:
        return _ops.strided_slice(x, axes, starts, ends, strides)  # type: ignore[arg-type]
    except _REFUSED_BOUND:
        steps = _in_range(strides, 1)
    return _ops.strided_slice(
        x, axes, _in_range(starts, -_FAR, steps), _in_range(ends, _FAR, steps), steps
    )


def _in_range(
    bounds: Bounds, for_none: int, steps: Sequence[Int] | Tensor | None = None
) -> Sequence[Int] | Tensor:
    """Bounds of 64 bits that select the same. A negative step reverses what None stands for."""
    if not isinstance(bounds, list | tuple):
        return bounds  # type: ignore[return-value]
    found: list[Int] = []
    for place, bound in enumerate(bounds):
        if bound is None:
            bound = -for_none if steps is not None and steps[place] < 0 else for_none
        elif type(bound) is int:
            bound = max(-_FAR, min(bound, _FAR))
        found.append(bound)
    return found
