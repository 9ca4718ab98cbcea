"""The calls back that a run can often make with no code of the user's. See ext/training.cc."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock.jit._emitting import emit, has_receiver
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.optimizer import Optimizer
from oarlock.optimizer._algorithms import fused_rule_of
from oarlock.optimizer.lr import LRScheduler

Function = Callable[..., object]


def shortcut_for(
    tracer: Tracer,
    function: Function,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    callback: Function,
) -> Function:
    """What a program should call for `function`: `callback` itself, or a quicker way to its end."""
    if type(function) is MethodType:
        args, function = (function.__self__, *args), function.__func__
    plan = next((plan for known, plan in _PLANS if known is function), None)
    if plan is None:
        return callback
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return callback  # The call raises it.
    bound.apply_defaults()
    if (shortcut := plan(tracer, callback, *bound.arguments.values())) is None:
        return callback
    functools.update_wrapper(shortcut, callback, ["__name__"], [])
    return shortcut


def _backward(
    tracer: Tracer, callback: Function, loss: object, grad: object, retain: object, dump: object
) -> Function | None:
    is_operand = is_tensor(loss) and id(loss) not in tracer.reads.steps
    if not is_operand or grad is not None or dump is not None or type(retain) is not bool:
        return None
    return functools.partial(_C.training.backward_or, callback, retain)


def _step(_: Tracer, callback: Function, optimizer: Optimizer) -> Function | None:
    if (rule := fused_rule_of(optimizer)) is None:
        return None
    step = _C.training.FusedStep(rule.op, rule.settings, _GET_LR, _SCHEDULER_CALL)
    return functools.partial(_C.training.step_or, callback, step, optimizer)


def _clear_grad(_: Tracer, __: Function, optimizer: object, set_to_zero: object) -> Function | None:
    if not isinstance(optimizer, Optimizer) or type(set_to_zero) is not bool:
        return None
    return functools.partial(_C.training.clear_grads_of, optimizer, set_to_zero)


def _emit(_: Tracer, callback: Function, *__: object) -> Function:
    return functools.partial(_if_received, callback)


def _if_received(callback: Function, *values: object) -> object:
    """After a call back, a run makes all its checks again."""
    return callback(*values) if has_receiver() else None


_GET_LR, _SCHEDULER_CALL = Optimizer.get_lr, LRScheduler.__call__
_PLANS: list[tuple[object, Callable[..., Function | None]]] = [
    (Tensor.backward, _backward),
    (Optimizer.step, _step),
    (Optimizer.clear_grad, _clear_grad),
    (emit, _emit),
]
