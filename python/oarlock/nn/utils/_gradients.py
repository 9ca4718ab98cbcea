"""Limits that change `grad` itself."""

import math
from collections.abc import Iterable

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn._clip import avoids_float64, float32_norm


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Scales the gradients so that their joint norm is at most `max_norm`. Returns what it was.

    `norm_type` is the norm's order, or `inf`. Order 0 counts the gradients that are not all zero.
    """
    order = float(norm_type)
    if not (max_norm >= 0 and order >= 0):
        raise ValueError(f"max_norm and norm_type must not be negative, got {max_norm} and {order}")
    listed = _distinct(parameters)
    if not listed:
        return _ops.full([], 0.0, "float32")
    place, dtype = listed[0].place, listed[0].dtype
    grads = [grad for each in listed if (grad := each.grad) is not None and grad.size]
    if not grads:
        return _ops.full([], 0.0, dtype, place)
    with no_grad():
        # In float64 where there is that, since the powers of exploding float32 gradients overflow.
        wide = "float32" if avoids_float64(grads) else "float64"
        norms = [_norm(grad.to(wide), order).to(place) for grad in grads]
        total = _norm(_ops.stack(norms), order)
        if error_if_nonfinite and not total.isfinite():
            raise RuntimeError(f"clip_grad_norm_: the norm of the gradients is {total.item()}")
        factor = (max_norm / (total + 1e-6)).clip(max=1.0)
        for grad in grads:
            _ops.copy_(grad, grad * factor.to(grad.place, grad.dtype._traits["computed_in"]))
        return total.to(dtype)


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Keeps each element of the gradients between `-clip_value` and `clip_value`."""
    if not clip_value >= 0:
        raise ValueError(f"clip_value must not be negative, got {clip_value}")
    with no_grad():
        for parameter in _distinct(parameters):
            if (grad := parameter.grad) is not None:
                grad.clip_(-clip_value, clip_value)


def _distinct(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    listed = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    for parameter in listed:
        if not isinstance(parameter, Tensor):
            raise TypeError(f"a parameter must be a Tensor, got {type(parameter).__name__}")
    return list({parameter._identity: parameter for parameter in listed}.values())


def _norm(x: Tensor, order: float) -> Tensor:
    if order == math.inf:
        return x.abs().max()
    if order == 0:
        return (x != 0).to(x.dtype).sum()
    if x.dtype.name == "float32":
        return float32_norm(x, order)
    return (x.square() if order == 2 else x.abs() ** order).sum() ** (1 / order)
