"""Gradients: running the tape backwards, switching it off, and defining your own."""

from oarlock._C.autograd import HookHandle
from oarlock.autograd._engine import backward, grad
from oarlock.autograd._grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled
from oarlock.autograd._matrices import hessian, jacobian
from oarlock.autograd._py_layer import PyLayer, PyLayerContext
from oarlock.autograd._saved_tensors import saved_tensors_hooks

Function = PyLayer

__all__ = [
    "Function",
    "HookHandle",
    "PyLayer",
    "PyLayerContext",
    "backward",
    "enable_grad",
    "grad",
    "hessian",
    "is_grad_enabled",
    "jacobian",
    "no_grad",
    "saved_tensors_hooks",
    "set_grad_enabled",
]
