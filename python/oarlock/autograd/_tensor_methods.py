"""The methods that autograd gives to `Tensor`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from oarlock import _C
from oarlock.autograd._engine import _refuse_dump

if TYPE_CHECKING:
    from oarlock._tensor import Tensor


def backward(
    self: Tensor,
    grad_tensor: Tensor | None = None,
    retain_graph: bool = False,
    *,
    dump_backward_graph_path: None = None,
) -> None:
    """Adds this tensor's gradient to the `grad` of every leaf that it depends on.

    `grad_tensor` weighs its elements, and defaults to ones. The pass frees the tensors that were
    saved for it, unless `retain_graph` is true.
    """
    _refuse_dump(dump_backward_graph_path)
    _C.autograd.backward((self,), [grad_tensor], bool(retain_graph))


def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> _C.autograd.HookHandle:
    """Calls `hook(gradient)` in each backward pass. A tensor that it returns is used instead."""
    if not callable(hook):
        raise TypeError(f"a hook must be callable, got {type(hook).__name__}")
    return _C.autograd.register_hook(self, hook)


def retain_grads(self: Tensor) -> None:
    """Makes `backward` fill this tensor's `grad`, although it is not a leaf."""
    _C.autograd.retain_grad(self)


def clear_grad(self: Tensor, set_to_zero: bool = True) -> None:
    """Resets `grad` to zeros or, without `set_to_zero`, to None."""
    _C.autograd.clear_grads((self,), bool(set_to_zero))


clear_gradient = clear_grad
