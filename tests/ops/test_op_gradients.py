"""Every gradient against central differences in float64."""

import numpy as np

import oarlock
from oarlock import _ops
from oarlock.testing import gradcheck
from oarlock.testing._gradients import gradients_at, leaves_of
from tests.ops import table
from tests.ops.table import for_each_case, strided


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


def analytic_gradients(function, arrays, dtype="float64", layout=lambda tensor: tensor):
    variables = leaves_of(arrays, lambda tensor: layout(tensor.to(dtype)))
    return [gradient.numpy() for gradient in gradients_at(function, variables, layout)]


def check_against_differences(function, arrays, order, tolerance):
    variables = [oarlock.to_tensor(array) for array in arrays]
    gradcheck(lambda *given: function(list(given)), variables, order=order, tolerance=tolerance)


@for_each_case(is_differentiable)
def test_dtype_and_layout_do_not_change_gradients(case, device):
    arrays = variables_of(case)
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
        check_against_differences(of_one, [arrays[which]], 2, case.tolerance)


@for_each_case(is_differentiable)
def test_gradients_are_derivatives(case, device):
    order = 3 if device == "cpu" else 2
    check_against_differences(as_function(case), variables_of(case), order, case.tolerance)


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
