"""Every operator against its reference."""

import numpy as np
import pytest

import oarlock
from tests.ops import table
from tests.ops.table import OP_NAMES, arguments_of, dtypes_of, for_each_case, strided, tensors_in

TOLERANCES = {"float64": 1e-11, "float32": 1e-5}


def expected_outputs(case, dtype):
    args, kwargs = table.map_leaves(
        lambda leaf: table.as_reference_input(leaf, dtype), (case.args, case.kwargs)
    )
    with np.errstate(all="ignore"):
        return [np.asarray(out) for out in table.leaves(case.reference(*args, **kwargs))]


def expected_dtype(case, dtype, expected):
    if case.result_dtype:
        return case.result_dtype
    if expected.dtype == np.float64:
        return dtype if "float" in dtype else "float32"
    return expected.dtype.name


def assert_matches(case, dtype, outputs, expected):
    assert len(outputs) == len(expected), dtype
    for output, wanted in zip(outputs, expected, strict=True):
        assert output.shape == list(wanted.shape), dtype
        assert output.dtype.name == expected_dtype(case, dtype, wanted), dtype
        if output.dtype.is_floating:
            exact = output.dtype.name == "float64" and dtype != "float32"
            tolerance = case.tolerance * TOLERANCES["float64" if exact else "float32"]
            with np.errstate(over="ignore"):
                wanted = wanted.astype(output.numpy().dtype)
            np.testing.assert_allclose(output.numpy(), wanted, tolerance, tolerance, err_msg=dtype)
        else:
            np.testing.assert_array_equal(output.numpy(), wanted, err_msg=dtype)


def contents(arguments):
    return [tensor.numpy().tobytes() for tensor in tensors_in(arguments)]


def test_every_operator_has_a_case():
    # The plain form's cases also run the in-place form.
    needed = {
        name for name in OP_NAMES if name.removesuffix("_") == name or name[:-1] not in OP_NAMES
    }
    assert len(needed) >= 120
    assert sorted(needed - table.recorded_calls().keys()) == []


@for_each_case()
def test_values(case, device):
    for dtype in dtypes_of(case):
        expected = expected_outputs(case, dtype)
        for arguments in (arguments_of(case, dtype), arguments_of(case, dtype, strided)):
            before = contents(arguments)
            outputs = table.run(case, arguments)
            assert_matches(case, dtype, outputs, expected)
            assert all(output.place.type == device for output in outputs)
            assert case.op.endswith("_") or contents(arguments) == before


def has_in_place_form(case):
    return (
        table.has_in_place_form(case.op)
        and case.call is None
        and isinstance(case.args[0], np.ndarray)
    )


@for_each_case(has_in_place_form)
def test_in_place_form(case, device):
    in_place = table.binding(case.op + "_")
    for dtype in dtypes_of(case):
        (expected,) = expected_outputs(case, dtype)
        for arguments in (arguments_of(case, dtype), arguments_of(case, dtype, strided)):
            target = arguments[0][0]
            wanted = list(expected.shape), expected_dtype(case, dtype, expected)
            if (target.shape, target.dtype.name) == wanted:
                assert table.run(case, arguments, in_place)[0] is target
                assert_matches(case, dtype, [target], [expected])
            else:
                before = contents(arguments)
                with pytest.raises((ValueError, TypeError), match="in place"):
                    table.run(case, arguments, in_place)
                assert contents(arguments) == before


def test_the_strided_layout_is_not_contiguous():
    tensor = oarlock.arange(6).reshape([2, 3])
    assert strided(tensor).strides == [2, 4]
    assert strided(tensor).tolist() == tensor.tolist()
