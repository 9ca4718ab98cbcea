"""What an op's gradients are held to."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.autograd import grad
from oarlock.testing import _layouts
from oarlock.testing._cases import (
    NOT_CONTIGUOUS,
    UNWRITTEN,
    Case,
    check_repeatable,
    devices,
    fits_in_place,
    without_fallback_warnings,
)
from oarlock.testing._example import Example
from oarlock.testing._gradients import (
    Function,
    Layout,
    as_it_is,
    check_orders,
    floats_in,
    gradients_at,
    variables_among,
)

# With more variables than this, the subsets are each one alone and each but one.
_MOST_FOR_EVERY_SUBSET = 4


def gradient_cases(example: Example, order: int) -> Iterator[Case]:
    if order == 0 or example.schema["side_effects"]:
        return
    wanted = {id(tensor) for tensor in variables_among(example.tensors) if not tensor.is_sparse()}
    places = [place for place, tensor in enumerate(example.tensors) if id(tensor) in wanted]
    candidates, places = places, []

    def find_those_with_a_gradient() -> None:
        try:
            places.extend(_with_a_gradient(example, candidates))
        except NotImplementedError:
            for each in candidates:
                with contextlib.suppress(NotImplementedError):
                    places.extend(_with_a_gradient(example, [each]))

    cause = "the gradient's rule or kernel is at fault, or uses an output that is null"
    yield Case("a backward pass", cause, find_those_with_a_gradient)
    if not places:
        return
    names = [f"the gradient of {example.inputs[place].name}" for place in places]
    everything = partial(_gradients, example, places)

    def are_the_same(layout: Layout = as_it_is, incoming: Layout = as_it_is) -> None:
        example.compare(everything(layout, incoming), everything(), "gradient")

    written = partial(check_repeatable, lambda _: everything(), names)
    yield Case("gradients fully written", UNWRITTEN, written)
    cause = "the gradient's kernel or formula is not the derivative, or the example lies on a kink"
    yield Case("gradients of first order", cause, partial(_are_derivatives, example, places, 1))
    cause = "the composite rule differs from the kernel, or calls something that is not recorded"
    if order > 1:
        yield Case(
            "gradients of second order", cause, partial(_are_derivatives, example, places, 2)
        )
    if not any(tensor.is_sparse() for tensor in example.tensors):
        strided = _layouts.strided
        yield Case("gradients, inputs strided", NOT_CONTIGUOUS, partial(are_the_same, strided))
        check = partial(are_the_same, incoming=strided)
        yield Case("gradients, incoming gradient strided", NOT_CONTIGUOUS, check)
    for subset in _subsets(places):
        listed = " and ".join(example.inputs[place].name for place in subset)
        cause = "the kernel uses a gradient output that is null, since it is not wanted"
        yield Case(f"gradient of {listed} alone", cause, partial(_alone, example, places, subset))
    in_place = example.in_place_form()
    if in_place and fits_in_place(example, in_place):
        cause = "the gradient reads an input that the in-place form has overwritten"
        yield Case("gradients in place", cause, partial(_in_place, example, in_place, places))
    for place in [] if example.schema["random"] else devices():
        cause = f"the gradient's kernel for {place} computes something else than the CPU's"
        yield Case(f"gradients on {place}", cause, partial(_on_device, example, places, place))


def _function(example: Example, places: Sequence[int], others: Sequence[Tensor]) -> Function:
    def function(variables: list[Tensor]) -> list[Tensor]:
        tensors = list(others)
        for place, variable in zip(places, variables, strict=True):
            tensors[place] = variable
        # A leaf cannot be written to, but a copy of it can.
        pairs = zip(tensors, example.inputs, strict=True)
        return floats_in(example.run([_ops.assign(x) if of.is_written else x for x, of in pairs]))

    return function


def _variables(tensors: Sequence[Tensor], places: Sequence[int]) -> list[Tensor]:
    for place in places:
        tensors[place].stop_gradient = False
    return [tensors[place] for place in places]


def _gradients(
    example: Example, places: Sequence[int], layout: Layout = as_it_is, incoming: Layout = as_it_is
) -> list[Tensor]:
    tensors = [layout(tensor) for tensor in example.copies()]
    return gradients_at(_function(example, places, tensors), _variables(tensors, places), incoming)


def _with_a_gradient(example: Example, places: Sequence[int]) -> list[int]:
    """Raises NotImplementedError if the entry refuses to differentiate one of them."""
    tensors = example.copies()
    variables = _variables(tensors, places)
    outputs = _function(example, places, tensors)(variables)
    recorded = [out for out in outputs if not out.stop_gradient and not out.is_sparse()]
    if not recorded:
        return []
    seeds = [_ops.full_like(output, 1) for output in recorded]
    gradients = grad(recorded, variables, seeds, allow_unused=True)
    return [place for place, found in zip(places, gradients, strict=True) if found is not None]


def _are_derivatives(example: Example, places: Sequence[int], order: int) -> None:
    def in_dtype(dtype: DType) -> list[Tensor]:
        return [x.to(dtype) if x.dtype.is_floating else x for x in example.copies()]

    tensors = in_dtype(DType.float64)
    try:
        example.run(in_dtype(DType.float64))
    except TypeError:
        tensors = in_dtype(DType.float32)
    point = [tensors[place].numpy() for place in places]
    names = [example.inputs[place].name for place in places]
    # An entry need not offer a second order.
    with contextlib.suppress(*[NotImplementedError] * (order > 1)):
        check_orders(_function(example, places, tensors), point, names, order, example.tolerance)


def _subsets(places: list[int]) -> Iterator[tuple[int, ...]]:
    count = len(places)
    sizes = range(1, count) if count <= _MOST_FOR_EVERY_SUBSET else (1, count - 1)
    return itertools.chain.from_iterable(itertools.combinations(places, size) for size in sizes)


def _alone(example: Example, places: list[int], subset: Sequence[int]) -> None:
    together = _gradients(example, places)
    wanted = [together[places.index(place)] for place in subset]
    example.compare(_gradients(example, subset), wanted, "gradient")


def _in_place(example: Example, in_place: Example, places: Sequence[int]) -> None:
    example.compare(_gradients(in_place, places), _gradients(example, places), "gradient")


def _on_device(example: Example, places: Sequence[int], place: str) -> None:
    with without_fallback_warnings():
        found = _gradients(example, places, lambda tensor: tensor.to(place))
    example.compare(found, _gradients(example, places), "gradient")
