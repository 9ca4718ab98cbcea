"""Every gradient against central differences in float64."""

import numpy as np
import pytest

import oarlock
from oarlock import _ops
from tests.ops import table
from tests.ops.table import for_each_case, strided

STEP = 1e-6


def variables_of(case):
    return [leaf for leaf in table.leaves((case.args, case.kwargs)) if table.is_variable(leaf)]


def is_differentiable(case):
    return case.order > 0 and "float64" in case.dtypes and variables_of(case)


def as_function(case, dtype="float64", operator=None, arguments=None):
    """The case as a function from its variables to its float outputs."""
    is_variable = [table.is_variable(leaf) for leaf in table.leaves((case.args, case.kwargs))]
    writes = operator is not None or case.op.endswith("_")

    def function(variables):
        # A leaf cannot be written to, but a copy of it can.
        given = iter(map(_ops.assign, variables) if writes else variables)
        flags = iter(is_variable)
        filled = table.map_leaves(
            lambda leaf: next(given) if next(flags) else leaf,
            arguments or table.arguments_of(case, dtype),
        )
        return [out for out in table.run(case, filled, operator) if out.dtype.is_floating]

    return function


def leaves_of(arrays, dtype="float64", layout=lambda tensor: tensor):
    tensors = [layout(oarlock.to_tensor(np.array(array), dtype)) for array in arrays]
    for tensor in tensors:
        tensor.stop_gradient = False
    return tensors


def pull_back(outputs, variables, weights, create_graph=False):
    """The gradient of the weighted sum of the outputs. Whatever is not recorded counts as zero."""
    recorded = [pair for pair in zip(outputs, weights, strict=True) if not pair[0].stop_gradient]
    gradients = [None] * len(variables)
    if recorded:
        outputs, weights = map(list, zip(*recorded, strict=True))
        gradients = oarlock.grad(
            outputs, variables, weights, create_graph=create_graph, allow_unused=True
        )
    return [
        _ops.full_like(variable, 0) if gradient is None else gradient
        for variable, gradient in zip(variables, gradients, strict=True)
    ]


def weights_for(outputs):
    generator = np.random.default_rng(1)
    return [generator.uniform(0.5, 1.5, output.shape) for output in outputs]


def analytic_gradients(function, arrays, dtype="float64", layout=lambda tensor: tensor):
    variables = leaves_of(arrays, dtype, layout)
    outputs = function(variables)
    weights = [
        layout(oarlock.to_tensor(weight, output.dtype))
        for weight, output in zip(weights_for(outputs), outputs, strict=True)
    ]
    gradients = pull_back(outputs, variables, weights)
    for gradient, variable in zip(gradients, variables, strict=True):
        assert (gradient.shape, gradient.dtype) == (variable.shape, variable.dtype)
        assert gradient.place == variable.place
    return [gradient.numpy() for gradient in gradients]


def check_against_differences(function, arrays, tolerance):
    """Compares derivatives along a random direction, which any one wrong entry upsets."""

    def weighted_sum(arrays):
        outputs = function(leaves_of(arrays))
        pairs = zip(outputs, weights_for(outputs), strict=True)
        return sum(np.sum(output.numpy() * weight) for output, weight in pairs)

    generator = np.random.default_rng(2)
    for which, gradient in enumerate(analytic_gradients(function, arrays)):
        direction = generator.uniform(0.25, 1, gradient.shape) * generator.choice(
            [-1, 1], gradient.shape
        )
        ahead, behind = (
            weighted_sum([*arrays[:which], arrays[which] + step * direction, *arrays[which + 1 :]])
            for step in (STEP, -STEP)
        )
        rounding = 1e-15 / STEP * abs(ahead)
        assert np.sum(gradient * direction) == pytest.approx(
            (ahead - behind) / (2 * STEP), rel=1e-6 * tolerance, abs=1e-6 * tolerance + rounding
        ), f"input {which}"


@for_each_case(is_differentiable)
def test_first_order(case, device):
    arrays = variables_of(case)
    check_against_differences(as_function(case), arrays, case.tolerance)

    exact = analytic_gradients(as_function(case), arrays)
    variants = [("float64", strided, 1e-10)]
    if "float32" in case.dtypes:
        variants += [("float32", lambda tensor: tensor, 1e-4), ("float32", strided, 1e-4)]
    for dtype, layout, tolerance in variants:
        found = analytic_gradients(as_function(case, dtype), arrays, dtype, layout)
        for gradient, wanted in zip(found, exact, strict=True):
            limit = tolerance * case.tolerance
            np.testing.assert_allclose(gradient, wanted, limit, limit, err_msg=dtype)


@for_each_case(lambda case: is_differentiable(case) and len(variables_of(case)) > 1)
def test_gradient_of_one_input_alone(case):
    arrays = variables_of(case)
    function = as_function(case)
    for which, wanted in enumerate(analytic_gradients(function, arrays)):
        tensors = [oarlock.to_tensor(np.array(array)) for array in arrays]

        def of_one(variables, which=which, tensors=tensors):
            return function([*tensors[:which], *variables, *tensors[which + 1 :]])

        (found,) = analytic_gradients(of_one, [arrays[which]])
        np.testing.assert_allclose(found, wanted, 1e-10, 1e-10)
        check_second_order(of_one, [arrays[which]], case.tolerance)


def recorded_gradient(function, arrays):
    """The gradient as a function of the inputs and the incoming gradients, and values for both."""
    count = len(arrays)

    def gradient(tensors):
        return pull_back(function(tensors[:count]), tensors[:count], tensors[count:], True)

    return gradient, [*arrays, *weights_for(function(leaves_of(arrays)))]


def check_second_order(function, arrays, tolerance):
    gradient, point = recorded_gradient(function, arrays)
    # Recording may take a rule where the plain gradient takes a kernel.
    for found, wanted in zip(
        gradient(leaves_of(point)), analytic_gradients(function, arrays), strict=True
    ):
        np.testing.assert_allclose(found.numpy(), wanted, 1e-9 * tolerance, 1e-9 * tolerance)
    check_against_differences(gradient, point, tolerance)


@for_each_case(is_differentiable)
def test_second_order(case, device):
    check_second_order(as_function(case), variables_of(case), case.tolerance)


@for_each_case(is_differentiable)
def test_third_order(case):
    check_second_order(*recorded_gradient(as_function(case), variables_of(case)), case.tolerance)


def has_in_place_form(case):
    return table.has_in_place_form(case.op) and case.call is None and is_differentiable(case)


@for_each_case(has_in_place_form)
def test_in_place_form_has_the_same_gradient(case):
    arrays = variables_of(case)
    (output,) = as_function(case)(leaves_of(arrays))
    if not table.is_data(case.args[0]) or output.shape != list(case.args[0].shape):
        return  # test_in_place_form checks that this is refused.
    in_place = as_function(case, operator=table.binding(case.op + "_"))
    wanted = analytic_gradients(as_function(case), arrays)
    for found, plain in zip(analytic_gradients(in_place, arrays), wanted, strict=True):
        np.testing.assert_allclose(found, plain, 1e-12, 1e-12)


def test_the_check_notices_a_wrong_gradient():
    def last_element_detached(variables):
        (x,) = variables
        return [_ops.concat([x[:-1], x[-1:].detach()])]

    with pytest.raises(AssertionError, match="input 0"):
        check_against_differences(last_element_detached, [np.ones(50)], 1)
