"""What tracing infers, with any sizes or numbers unknown, must hold for the eager result."""

import re

import pytest

import oarlock
from oarlock._C import tracing
from tests.ops import table

# Some operators cannot settle a rank, or a number of outputs, without certain sizes.
NEEDS_A_CONSTANT = re.compile("only at run time|constant")

_BINDINGS_WITH_CASES = {case.op for case in table.CASES}
OPS_WITH_CASES = sorted(
    op for op in table.OP_NAMES if table.binding_name(op) in _BINDINGS_WITH_CASES
)


def hide_sizes(tensor, hidden):
    if tensor.is_sparse():
        return tensor
    shape = [None if hidden(axis) else size for axis, size in enumerate(tensor.shape)]
    return tracing.placeholder(shape, tensor.dtype, tensor.place)


def replace_tensors(arguments, replace):
    return table.map_leaves(
        lambda leaf: replace(leaf) if isinstance(leaf, oarlock.Tensor) else leaf, arguments
    )


def partly_known(op, arguments):
    """Yields the arguments with all sizes unknown, with one size, and with one attribute."""
    yield replace_tensors(arguments, lambda tensor: hide_sizes(tensor, lambda axis: True))
    for chosen in table.tensors_in(arguments):
        for hidden in range(chosen.ndim):
            yield replace_tensors(
                arguments,
                lambda tensor, chosen=chosen, hidden=hidden: hide_sizes(
                    tensor, lambda axis: tensor is chosen and axis == hidden
                ),
            )
    for place, declared in enumerate(tracing.op_schema(op)["arguments"]):
        if declared["type"] in ("SCALAR", "INT_LIST", "INT") and arguments[place] is not None:
            unknown = table.map_leaves(lambda n: tracing.UnknownNumber(type(n)), arguments[place])
            yield (*arguments[:place], unknown, *arguments[place + 1 :])


def assert_consistent(inferred, actual):
    assert len(inferred) == len(actual)
    for guess, real in zip(inferred, actual, strict=True):
        assert (guess.dtype, guess.ndim, guess._layout) == (real.dtype, real.ndim, real._layout)
        for size, real_size in zip(guess._static_shape, real.shape, strict=True):
            assert size in (None, real_size), (guess._static_shape, real.shape)


@pytest.mark.parametrize("op", [op for op in OPS_WITH_CASES if not table.lays_out_anew(op)])
def test_rule_agrees_with_eager(op):
    for arguments in table.recorded_calls()[op]:
        actual = table.tensors_in(table.call_op(op, arguments))
        known = replace_tensors(arguments, lambda tensor: hide_sizes(tensor, lambda axis: False))
        assert_consistent(table.tensors_in(tracing.infer(op, known)), actual)
        for variant in partly_known(op, arguments):
            try:
                inferred = tracing.infer(op, variant)
            except (ValueError, IndexError) as error:
                assert NEEDS_A_CONSTANT.search(str(error)), error
            else:
                assert_consistent(table.tensors_in(inferred), actual)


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
