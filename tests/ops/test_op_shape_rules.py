"""What tracing infers, with any sizes or numbers unknown, must hold for the eager result."""

import pytest

from oarlock._C import tracing
from oarlock.testing._shape_rules import check_shape_rule
from tests.ops import table

_BINDINGS_WITH_CASES = {case.op for case in table.CASES}
OPS_WITH_CASES = sorted(
    op for op in table.OP_NAMES if table.binding_name(op) in _BINDINGS_WITH_CASES
)


@pytest.mark.parametrize("op", [op for op in OPS_WITH_CASES if not table.lays_out_anew(op)])
def test_rule_agrees_with_eager(op):
    for arguments in table.recorded_calls()[op]:
        check_shape_rule(op, arguments, table.tensors_in(table.call_op(op, arguments)))


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "expected"),
    [
        ("reshape", [(None, 6)], ([-1, 2, 3],), (None, 2, 3)),
        ("subscript", [(None, 6)], ("#,#:", [-1, 2]), (4,)),
        ("expand", [(None, 1)], ([4, -1, 5],), (4, None, 5)),
        ("flatten", [(None, 2, 3)], (1,), (None, 6)),
        ("embedding", [(None, 5), (9, 4)], (), (None, 5, 4)),
        ("conv2d", [(None, 3, 8, None), (4, 3, 3, 3)], (), (None, 4, 6, None)),
    ],
)
def test_known_sizes_stay_known(op, shapes, attributes, expected):
    inputs = [tracing.placeholder(shape, "float32", "cpu") for shape in shapes]
    if op == "embedding":
        inputs[0] = tracing.placeholder(shapes[0], "int64", "cpu")
    assert tracing.infer(op, (*inputs, *attributes))[0]._static_shape == expected
