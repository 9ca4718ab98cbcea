"""Every operator against the dtypes that its entry declares.

test_op_values and test_op_gradients hold the wide dtypes to a reference. Here each narrow dtype is
held to a wide one, on the same values.
"""

import dataclasses
import re

import numpy as np
import pytest

import oarlock
from oarlock import _C, _ops
from tests.ops import table
from tests.ops.case import fixed
from tests.ops.table import for_each_case
from tests.ops.test_op_gradients import analytic_gradients, as_function, is_differentiable

# The gap between 1 and the next value.
HALVES = {"float16": 2.0**-10, "bfloat16": 2.0**-7}
STANDS_FOR = {"float32": tuple(HALVES), "int32": ("uint8", "int8", "int16")}
INDEX_DTYPES = ["int8", "int16", "int32", "int64"]


def declared(op):
    """For each argument that the entry limits: its position, name and dtypes."""
    for position, argument in enumerate(_C.tracing.op_schema(op)["arguments"]):
        if argument["dtypes"]:
            yield position, argument["name"], [dtype.name for dtype in argument["dtypes"]]


def narrow_dtypes(case, wide):
    """Those that `wide` stands for, unless the entry keeps them from an argument that gets data."""
    if wide not in case.dtypes or not any(
        map(table.is_data, table.leaves((case.args, case.kwargs)))
    ):
        return []
    dtypes = STANDS_FOR[wide]
    for op, arguments in table.calls_of(case, wide):
        for position, _, allowed in declared(op):
            if any(t.dtype.name == wide for t in table.tensors_in(arguments[position])):
                dtypes = [dtype for dtype in dtypes if dtype in allowed]
    return dtypes


def rounded(case, dtype):
    """The case with data that the half `dtype` holds exactly."""

    def round_data(leaf):
        if not table.is_data(leaf):
            return leaf
        values = _ops.cast(oarlock.to_tensor(np.array(leaf)), dtype).numpy().astype("float64")
        return values if table.is_variable(leaf) else fixed(values)

    args, kwargs = table.map_leaves(round_data, (case.args, case.kwargs))
    return dataclasses.replace(case, args=args, kwargs=kwargs)


def arguments_as(case, wide, narrow, layout=lambda tensor: tensor):
    """The arguments for `wide`, with the data cast to `narrow`."""
    sources = iter(table.leaves((case.args, case.kwargs)))
    return table.map_leaves(
        lambda leaf: layout(_ops.cast(leaf, narrow)) if table.is_data(next(sources)) else leaf,
        table.arguments_of(case, wide),
    )


def assert_near(found, wanted, dtype, roundings):
    """Rounding errors are those of a number of size 1 at least, since terms may cancel."""
    limit = roundings * HALVES[dtype]
    stored = _ops.cast(oarlock.to_tensor(wanted), dtype).numpy()  # It may overflow.
    np.testing.assert_allclose(found, stored, limit, limit / 2, err_msg=dtype)


@for_each_case(lambda case: "float32" in case.dtypes)
def test_half_values_are_float32_rounded(case, device):
    for dtype in narrow_dtypes(case, "float32"):
        exact = rounded(case, dtype)
        wanted = table.run(exact, table.arguments_of(exact, "float32"))
        for layout in (lambda tensor: tensor, table.strided):
            found = table.run(exact, arguments_as(exact, "float32", dtype, layout))
            for half, wide in zip(found, wanted, strict=True):
                assert half.shape == wide.shape
                if wide.dtype is oarlock.float32 and case.result_dtype is None:
                    assert half.dtype.name == dtype
                    assert_near(half.numpy(), wide.numpy(), dtype, max(case.tolerance, 1))
                else:
                    assert half.dtype is wide.dtype
                    np.testing.assert_allclose(half.numpy(), wide.numpy(), HALVES[dtype])


@for_each_case(lambda case: "float32" in case.dtypes and is_differentiable(case))
def test_half_gradients_are_near_those_of_float32(case):
    for dtype in narrow_dtypes(case, "float32"):
        exact = rounded(case, dtype)
        arrays = list(filter(table.is_variable, table.leaves((exact.args, exact.kwargs))))
        wanted = analytic_gradients(as_function(exact, "float32"), arrays, "float32")
        in_half = as_function(exact, arguments=arguments_as(exact, "float32", dtype))
        for half, wide in zip(analytic_gradients(in_half, arrays, dtype), wanted, strict=True):
            # The incoming gradients and the saved results are rounded too.
            assert_near(half, wide, dtype, 8 * max(case.tolerance, 1))


@for_each_case(lambda case: "int32" in case.dtypes)
def test_narrow_integers_are_int32_wrapped(case, device):
    for dtype in narrow_dtypes(case, "int32"):
        exact = case
        if dtype == "uint8":
            args, kwargs = table.map_leaves(
                lambda leaf: np.asarray(abs(leaf)) if table.is_data(leaf) else leaf,
                (case.args, case.kwargs),
            )
            if any(
                isinstance(leaf, int | float) and leaf < 0 for leaf in table.leaves((args, kwargs))
            ):
                continue
            exact = dataclasses.replace(case, args=args, kwargs=kwargs)
        wanted = table.run(exact, table.arguments_of(exact, "int32"))
        found = table.run(exact, arguments_as(exact, "int32", dtype, table.strided))
        for narrow, wide in zip(found, wanted, strict=True):
            assert narrow.dtype.name in (wide.dtype.name, dtype)
            wrapped = wide.astype(narrow.dtype).numpy()
            rounding = 1e-6 if narrow.dtype.is_floating else 0
            np.testing.assert_allclose(narrow.numpy(), wrapped, rounding, err_msg=dtype)


def with_dtype(argument, dtype):
    """A tensor, a list of them or a dtype, changed to `dtype`."""
    if isinstance(argument, list | tuple):
        return [with_dtype(item, dtype) for item in argument]
    if not isinstance(argument, oarlock.Tensor):
        return dtype
    if argument.is_sparse():
        return _C.exchange.converted(argument, dtype, argument.place)
    return _ops.cast(argument, dtype)


def changed_calls(op, position, dtype):
    """The op's recorded calls with one argument in `dtype`: alone, then with its partners."""
    is_tensor = "TENSOR" in _C.tracing.op_schema(op)["arguments"][position]["type"]
    for arguments in table.recorded_calls()[op]:
        given = table.tensors_in(arguments[position])
        if is_tensor and not given:
            continue
        alone = list(arguments)
        alone[position] = with_dtype(arguments[position], dtype)
        yield alone
        if is_tensor:
            yield [
                with_dtype(a, dtype)
                if {t.dtype for t in table.tensors_in(a)} == {given[0].dtype}
                else a
                for a in arguments
            ]


def runs(op, arguments):
    try:
        table.call_op(op, arguments)
    except (TypeError, ValueError, OverflowError, IndexError, ZeroDivisionError):
        return False
    return True


@pytest.mark.parametrize("op", sorted(op for op in table.OP_NAMES if any(declared(op))))
def test_an_argument_takes_exactly_the_declared_dtypes(op):
    if op not in table.recorded_calls():
        assert list(declared(op)) == list(declared(op.removesuffix("_")))
        return
    for position, name, allowed in declared(op):
        for dtype in oarlock.DType.__members__:
            calls = changed_calls(op, position, dtype)
            if dtype in allowed:
                assert any(runs(op, arguments) for arguments in calls), (name, dtype)
            else:
                with pytest.raises(
                    TypeError, match=re.escape(f"'{name}' must be") + f".*got {dtype}$"
                ):
                    table.call_op(op, next(calls))


def index_positions(op):
    return [position for position, _, allowed in declared(op) if allowed == INDEX_DTYPES]


@pytest.mark.parametrize("op", sorted(filter(index_positions, table.recorded_calls())))
def test_a_narrow_index_chooses_the_same_elements(op, device):
    def outputs(arguments):
        moved = table.map_leaves(
            lambda leaf: leaf.to(device) if isinstance(leaf, oarlock.Tensor) else leaf, arguments
        )
        results = table.tensors_in(table.call_op(op, moved))
        return [(out.to_dense() if out.is_sparse() else out).numpy() for out in results]

    for arguments in table.recorded_calls()[op]:
        narrow = list(arguments)
        for position in index_positions(op):
            narrow[position] = with_dtype(arguments[position], "int16")
        for found, wanted in zip(outputs(narrow), outputs(arguments), strict=True):
            np.testing.assert_array_equal(found, wanted)
