"""`out`, `device`, `requires_grad` and `pin_memory`, which apply to a function's result.

The binding of an op calls `with_options` if one of them is given. Python functions call `into`.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from oarlock import _C, _ops
from oarlock._device import PlaceLike
from oarlock._tensor import Tensor

__pure__ = True

Result = TypeVar("Result", bound=Tensor | tuple[Tensor, ...])


def into(out: Tensor | Sequence[Tensor] | None, result: Result, function: str) -> Result:
    """`result`, or `out` once that holds it. A tuple of results goes into as many tensors."""
    if out is None:
        return result
    if isinstance(result, Tensor):
        _check_fits(function, out, result)
        return cast(Result, _written(cast(Tensor, out), result))
    if not isinstance(out, list | tuple) or len(out) != len(result):
        raise TypeError(f"{function}: 'out' must be a tuple of {len(result)} Tensors")
    for target, part in zip(out, result, strict=True):
        _check_fits(function, target, part)
    for target, part in zip(out[1:], result[1:], strict=True):
        # Only a write tells whether a tensor can be written. This one changes no value.
        _writer(target, part)(target, target)
    return cast(Result, tuple(map(_written, out, result)))


def with_options(
    function: str,
    result: Any,
    *,
    out: Tensor | Sequence[Tensor] | None = None,
    device: PlaceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Any:
    if pin_memory:
        raise RuntimeError(f"{function}: there is no pinned memory, so pin_memory must be false")
    if device is not None:
        result = result.to(_C.resolve_device(device))
    if requires_grad and not result.dtype.is_floating:
        raise TypeError(f"{function}: requires_grad needs a floating dtype, got {result.dtype}")
    result = into(out, result, function)
    if requires_grad:
        result.stop_gradient = False
    return result


def _takes_any_result(out: Tensor, result: Tensor) -> bool:
    return 0 in out._static_shape and (
        out._static_shape != result._static_shape or out.dtype is not result.dtype
    )


def _check_fits(function: str, out: object, result: Tensor) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"{function}: 'out' must be a Tensor, got {type(out).__name__}")
    if out.place != result.place:
        raise ValueError(f"{function}: 'out' is on {out.place}, but the result on {result.place}")
    if _takes_any_result(out, result):
        _C.tracing.announce_read(out, "an empty tensor as 'out'")
        return
    if out.dtype is not result.dtype:
        raise TypeError(
            f"{function}: 'out' is {out.dtype.name}, but the result {result.dtype.name}"
        )
    given, needed = out._static_shape, result._static_shape
    if len(given) != len(needed) or any(
        a != b and None not in (a, b) for a, b in zip(given, needed, strict=True)
    ):
        raise ValueError(
            f"{function}: 'out' has the shape {list(given)}, but the result {list(needed)}. "
            "Only an empty tensor takes any shape"
        )


def _writer(out: Tensor, result: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    return _ops.rebind_ if _takes_any_result(out, result) else _ops.write_out_


def _written(out: Tensor, result: Tensor) -> Tensor:
    return _writer(out, result)(out, result)
