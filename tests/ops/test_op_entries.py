"""Every operator under `check_op`, as a user's would be."""

import pytest

from oarlock.testing import check_op
from tests.ops import table
from tests.ops.test_op_gradients import is_differentiable


def example_of(op):
    """The largest of its cases that are differentiated, or else of the others."""
    cases = [case for case in table.CASES if case.op == op and case.call is None]

    def merit(case):
        size = sum(getattr(leaf, "size", 0) for leaf in table.leaves(case.args))
        return bool(is_differentiable(case)), size

    return max(cases, key=merit)


@pytest.mark.parametrize("op", sorted({case.op for case in table.CASES if case.call is None}))
def test_an_op_keeps_to_its_entry(op):
    case = example_of(op)
    dtypes = table.dtypes_of(case)
    args, kwargs = table.arguments_of(case, "float32" if "float32" in dtypes else dtypes[0])
    for leaf, given in zip(
        table.leaves((case.args, case.kwargs)), table.leaves((args, kwargs)), strict=True
    ):
        if table.is_variable(leaf) and given.dtype.is_floating and case.order > 0:
            given.stop_gradient = False
    options = {
        "order": 2 if is_differentiable(case) else 0,
        "tolerance": max(case.tolerance, 1),
        "isolate": False,
    }
    check_op(table.binding(op), *args, **options, **kwargs)
