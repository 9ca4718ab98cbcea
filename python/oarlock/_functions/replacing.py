"""Methods that replace a tensor's contents with what a function or another tensor gives."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import mul

from oarlock import _C, _ops
from oarlock._tensor import Tensor

__pure__ = ["set_"]


def apply(x: Tensor, func: Callable[[Tensor], Tensor]) -> Tensor:
    """`func(x)`, for a tensor that needs no gradient."""
    if not x.stop_gradient:
        raise RuntimeError("apply: the tensor requires a gradient; call the function on it")
    result = func(x)
    if not isinstance(result, Tensor):
        raise TypeError(f"apply: the function must return a Tensor, got {type(result).__name__}")
    return result


def apply_(x: Tensor, func: Callable[[Tensor], Tensor]) -> Tensor:
    """Makes `x` what `apply` gives, even if that has another shape or dtype."""
    result = apply(x, func)
    if result.dtype is x.dtype and result._static_shape == x._static_shape:
        return _ops.write_out_(x, result)
    return _ops.rebind_(x, _ops.assign(result))


def set_(
    x: Tensor,
    source: Tensor | None = None,
    shape: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
    offset: int = 0,
    name: str | None = None,
) -> Tensor:
    """Makes `x` share the memory of `source`, or be empty. The rest is as in `as_strided`.

    Autograd cannot follow writes from one to the other, so `source` must need no gradient.
    """
    _C.tracing.announce_read(x, "set_")
    if source is None:
        source = x.new_zeros([0])
    if not isinstance(source, Tensor):
        raise TypeError(f"set_: source must be a Tensor, got {type(source).__name__}")
    if source.dtype is not x.dtype:
        raise TypeError(f"set_: x is {x.dtype.name}, but source is {source.dtype.name}")
    if not source.stop_gradient and _C.autograd.is_grad_enabled():
        raise ValueError("set_: source requires a gradient; pass source.detach(), or use copy_")
    view = source.detach()
    if shape is not None or stride is not None or offset:
        shape = source.shape if shape is None else shape
        if stride is None:
            stride = list(accumulate(reversed(shape), mul, initial=1))[-2::-1]
        view = _ops.as_strided(view, shape, stride, offset)
    return _ops.rebind_(x, view)
