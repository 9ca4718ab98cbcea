"""Every case of every op either gives eager's results in ONNX Runtime, or is refused."""

import itertools

import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from oarlock import jit
from oarlock._C import tracing
from oarlock.onnx._export import ops
from tests.onnx.exporting import Exported, assert_agree
from tests.ops import table

# These have a mapping or a formula, and are refused all the same for some arguments.
PARTLY_MAPPED = {"batch_norm", "interpolate", "upsample", "lgamma", "digamma", "unbind"}
HAS_UNKNOWN_SIZES = dict(zip(map(id, table.CASES), itertools.cycle([True, False]), strict=False))


class Position(int):
    pass


def function_of_tensors(op, arguments, tensors):
    positions = {id(tensor): Position(index) for index, tensor in enumerate(tensors)}
    call = table.python_arguments(op, arguments)
    template = table.map_leaves(lambda leaf: positions.get(id(leaf), leaf), call)
    binding = table.binding(op)

    def function(*inputs):
        args, kwargs = table.map_leaves(lambda x: inputs[x] if type(x) is Position else x, template)
        result = binding(*args, **kwargs)
        return table.tensors_in(list(result) if isinstance(result, tuple) else result)

    return function


def must_export(op):
    is_mapped = op in ops._TABLE or tracing.op_schema(op)["formula"] is not None
    return is_mapped and table.binding_name(op) not in PARTLY_MAPPED


@table.for_each_case(lambda case: not case.op.startswith("sparse"))
def test_it_agrees_or_is_refused(case, tmp_path):
    dtypes = table.dtypes_of(case)
    # ONNX Runtime has many nodes for float32 alone.
    dtype = "float32" if {"float32", "float64"} & {*dtypes} else dtypes[0]
    for op, arguments in table.calls_of(case, dtype)[:1]:
        tensors = list({id(each): each for each in table.tensors_in(arguments)}.values())
        function = function_of_tensors(op, arguments, tensors)
        expected = function(*(each.clone() for each in tensors))
        for hides in [True, False] if HAS_UNKNOWN_SIZES[id(case)] else [False]:
            specs = [
                jit.InputSpec([None if hides else n for n in t.shape], t.dtype) for t in tensors
            ]
            try:
                results = Exported(function, tmp_path, specs)(*(t.numpy() for t in tensors))
            except jit.ConversionError as error:
                assert "checker" not in str(error)
                assert hides or not must_export(op), error
            except InvalidArgument as error:
                assert hides and "this op was converted for" in str(error)
            else:
                assert_agree(results, expected, 2e-5 * case.tolerance)
                break


def test_a_sparse_op_is_refused(tmp_path):
    with pytest.raises(jit.ConversionError):
        Exported(lambda x: x.to_sparse_coo(2).to_dense(), tmp_path, [jit.InputSpec([2, 2])])
