"""Ops report no floating-point error, so a run is refused where NumPy was told to raise one."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.jit._tracing.paths.branches import refuse_if
from oarlock.jit._tracing.program.tracer import current

Fault = tuple[str, Tensor]  # The name of an error, and a mask of the elements that have it.

_DIVIDING = (np.divide, np.floor_divide, np.remainder)
_UNDERFLOWING = (np.multiply, np.divide, np.power, np.square, np.exp, np.exp2, np.reciprocal)
_WRAPPING = (np.add, np.subtract, np.multiply)


def heed_ufunc(
    ufunc: Any, op: Callable[..., Tensor], operands: list[Tensor], result: Tensor
) -> None:
    def everywhere(test: Callable[[Tensor], Tensor]) -> Tensor:
        return functools.reduce(operator.and_, map(test, operands))

    def faults() -> Iterator[Fault]:
        if ufunc is np.matmul:
            yield from _faults_of_reduction(op, operands)
        elif result.dtype.is_floating:
            is_finite, has_no_zero = everywhere(_ops.isfinite), everywhere(lambda x: x != 0)
            is_infinite = _ops.isinf(result) & is_finite
            yield "invalid", _ops.isnan(result) & everywhere(lambda x: x == x)
            yield "divide", is_infinite if ufunc is np.log1p else is_infinite & ~has_no_zero
            yield "over", is_infinite & has_no_zero
            if ufunc in _UNDERFLOWING:
                is_tiny = result.abs() < float(np.finfo(result.dtype.name).tiny)
                yield "under", is_tiny & is_finite & has_no_zero
        elif ufunc in _DIVIDING:
            yield "divide", operands[1] == 0
        elif ufunc in _WRAPPING and result.ndim == 0 and result.dtype is not DType.bool:
            exact = op(*(each.to(None, DType.float64) for each in operands))
            limits = np.iinfo(result.dtype.name)
            yield "over", (exact < float(limits.min)) | (exact > float(limits.max))

    _heed(faults)


def heed_reduction(reduce: Callable[..., Tensor], operand: Tensor) -> None:
    _heed(lambda: _faults_of_reduction(reduce, [operand]))


def _faults_of_reduction(reduce: Callable[..., Tensor], operands: list[Tensor]) -> Iterator[Fault]:
    """A NaN or an infinity that was there before is no error, so 1 takes its place."""

    def of_those_that(test: Callable[[Tensor], Tensor]) -> Tensor:
        return reduce(*(_ops.where(test(each), each, _ops.ones_like(each)) for each in operands))

    if operands[0].dtype.is_floating:
        yield "invalid", _ops.isnan(of_those_that(lambda x: x == x))
        yield "over", ~_ops.isfinite(of_those_that(_ops.isfinite))


def _heed(faults: Callable[[], Iterator[Fault]]) -> None:
    strict = {name for name, mode in np.geterr().items() if mode not in ("ignore", "warn")}
    if not strict:
        return
    current().reads.root(np)
    for name, mask in faults():
        if name in strict:
            is_met: Any = mask.any().item()
            refuse_if(
                is_met, "a program cannot follow NumPy's errstate here. Test for the condition"
            )
