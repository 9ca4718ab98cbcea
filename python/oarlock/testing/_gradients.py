"""Gradients, and their comparison with central differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oarlock import _C, _ops
from oarlock._device import device_guard
from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import enable_grad, grad
from oarlock.jit._input_spec import map_leaves

Array = np.typing.NDArray[Any]
Function = Callable[[list[Tensor]], list[Tensor]]  # From the variables to the float outputs.
Layout = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class _Precision:
    step: float
    limit: float  # On the error of a derivative, both relative and absolute.
    rounding: float  # Of the function's value, relative to it.


_PRECISIONS = {
    DType.float64: _Precision(step=1e-6, limit=1e-6, rounding=1e-15),
    DType.float32: _Precision(step=2e-3, limit=1e-2, rounding=5e-7),
}


def gradcheck(
    function: Callable[..., object],
    inputs: Tensor | Sequence[object],
    *,
    order: int = 2,
    dtype: DTypeLike = "float64",
    tolerance: float = 1.0,
) -> None:
    """Raises AssertionError unless the gradients of `function(*inputs)` are its derivatives.

    Gradients up to `order` are compared with central differences along a random direction, which
    any one wrong element upsets. They are those of the float tensors that want a gradient or, if
    none does, of them all. Every float tensor is converted to `dtype`, which is float64 or float32.
    `tolerance` multiplies the error that is allowed.
    """
    wide = as_dtype(dtype)
    if wide not in _PRECISIONS:
        raise ValueError(f"gradcheck: dtype must be float64 or float32, got {wide.name}")
    if order < 1 or not tolerance > 0:
        raise ValueError(f"gradcheck: order and tolerance must be positive: {order}, {tolerance}")
    given = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    names = {id(x): f"input {place}" for place, each in enumerate(given) for x in tensors_in(each)}
    variables = variables_among(tensors_in(given))
    if not variables:
        raise ValueError("gradcheck: there is no float tensor among the inputs")
    random_state = _C.random.get_state()

    def of_variables(values: list[Tensor]) -> list[Tensor]:
        # A leaf cannot be written to, but a copy of it can.
        copies = {id(old): _ops.assign(new) for old, new in zip(variables, values, strict=True)}

        def fill(leaf: object) -> object:
            is_float = isinstance(leaf, Tensor) and leaf.dtype.is_floating
            if isinstance(leaf, Tensor) and is_float and id(leaf) not in copies:
                return _ops.assign(leaf.detach().to(wide))
            return copies.get(id(leaf), leaf)

        _C.random.set_state(*random_state)
        return floats_in(function(*map_leaves(fill, given)))

    with enable_grad(), device_guard(variables[0].place):
        point = [variable.detach().to(wide).numpy() for variable in variables]
        check_orders(of_variables, point, [names[id(x)] for x in variables], order, tolerance)


def tensors_in(tree: object) -> list[Tensor]:
    leaves: list[object] = []
    map_leaves(leaves.append, tree)
    return [leaf for leaf in leaves if isinstance(leaf, Tensor)]


def floats_in(tree: object) -> list[Tensor]:
    return [tensor for tensor in tensors_in(tree) if tensor.dtype.is_floating]


def variables_among(tensors: Sequence[Tensor]) -> list[Tensor]:
    floats = list({id(tensor): tensor for tensor in floats_in(tensors)}.values())
    return [tensor for tensor in floats if not tensor.stop_gradient] or floats


def as_it_is(tensor: Tensor) -> Tensor:
    return tensor


def leaves_of(arrays: Sequence[Array], layout: Layout = as_it_is) -> list[Tensor]:
    tensors = [layout(to_tensor(array)) for array in arrays]
    for tensor in tensors:
        tensor.stop_gradient = False
    return tensors


def weights_for(outputs: Sequence[Tensor]) -> list[Array]:
    generator = np.random.default_rng(1)
    return [generator.uniform(0.5, 1.5, output.shape) for output in outputs]


def pull_back(
    outputs: Sequence[Tensor],
    variables: list[Tensor],
    weights: Sequence[Tensor],
    *,
    recorded: bool = False,
) -> list[Tensor]:
    """The gradient of the weighted sum of the outputs. Whatever has no history counts as zero."""
    kept = [place for place, output in enumerate(outputs) if not output.stop_gradient]
    gradients: Sequence[Tensor | None] = [None] * len(variables)
    if kept:
        starts, seeds = [outputs[place] for place in kept], [weights[place] for place in kept]
        gradients = grad(starts, variables, seeds, create_graph=recorded, allow_unused=True)
    return [
        _ops.full_like(variable, 0) if gradient is None else gradient
        for variable, gradient in zip(variables, gradients, strict=True)
    ]


def gradients_at(
    function: Function, variables: list[Tensor], layout: Layout = as_it_is
) -> list[Tensor]:
    """`layout` is that of the incoming gradients."""
    outputs = function(variables)
    pairs = zip(weights_for(outputs), outputs, strict=True)
    weights = [layout(to_tensor(weight, out.dtype, out.place)) for weight, out in pairs]
    gradients = pull_back(outputs, variables, weights)
    for found, variable in zip(gradients, variables, strict=True):
        if _kind(found) != _kind(variable):
            raise AssertionError(f"the gradient of {_kind(variable)} is {_kind(found)}")
    return gradients


def _kind(tensor: Tensor) -> str:
    return f"{tensor.dtype.name}{tensor.shape} on {tensor.place}"


def check_orders(
    function: Function, point: list[Array], names: list[str], order: int, tolerance: float
) -> None:
    precision = _PRECISIONS[as_dtype(point[0].dtype)]
    for reached in range(1, order + 1):
        plain = [gradient.numpy() for gradient in gradients_at(function, leaves_of(point))]
        for which, name in enumerate(names):
            found, wanted, noise = _along_a_direction(function, point, which, plain[which])
            limit = precision.limit * tolerance
            if not abs(found - wanted) <= max(limit * abs(wanted), limit + noise):
                raise AssertionError(
                    f"the gradient of order {reached} for {name} is wrong: along a random "
                    f"direction it is {found:.9g}, where finite differences give {wanted:.9g}"
                )
        if reached == order:
            return
        weights = weights_for(function(leaves_of(point)))
        function = _recorded_gradient(function, len(point))
        point = [*point, *(weight.astype(point[0].dtype) for weight in weights)]
        # Recording may take a rule where the plain gradient takes a kernel.
        for name, by_rule, by_kernel in zip(names, function(leaves_of(point)), plain, strict=True):
            limit = precision.limit * tolerance / 1000
            if not np.allclose(by_rule.numpy(), by_kernel, limit, limit):
                raise AssertionError(
                    f"the gradient of order {reached} for {name} changes with create_graph=True"
                )
        names = [*names, *(f"the incoming gradient {place}" for place in range(len(weights)))]


def _recorded_gradient(function: Function, count: int) -> Function:
    """The gradient, as a function of the `count` variables and then of the incoming gradients."""

    def gradient(tensors: list[Tensor]) -> list[Tensor]:
        outputs = function(tensors[:count])
        seeds = [seed.to(out.dtype) for seed, out in zip(tensors[count:], outputs, strict=True)]
        return pull_back(outputs, tensors[:count], seeds, recorded=True)

    return gradient


def _along_a_direction(
    function: Function, point: list[Array], which: int, gradient: Array
) -> tuple[float, float, float]:
    """The derivative by `gradient`, that by differences, and the rounding error of the second."""
    start = point[which]
    precision = _PRECISIONS[as_dtype(start.dtype)]
    generator = np.random.default_rng(which + 2)
    direction = generator.uniform(0.25, 1, start.shape) * generator.choice([-1, 1], start.shape)

    def terms(step: float) -> Array:
        moved = np.asarray(start + step * direction, start.dtype)
        outputs = function(leaves_of([*point[:which], moved, *point[which + 1 :]]))
        pairs = zip(outputs, weights_for(outputs), strict=True)
        return np.array([np.sum(output.numpy() * weight) for output, weight in pairs])

    ahead, behind = terms(precision.step).sum(), terms(-precision.step).sum()
    noise = precision.rounding / precision.step * abs(ahead)
    return float(np.sum(gradient * direction)), (ahead - behind) / (2 * precision.step), noise
