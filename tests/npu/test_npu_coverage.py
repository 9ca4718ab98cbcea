"""The cases of tests/ops in each dtype that the device computes in, against the CPU."""

import re

import numpy as np
import pytest

import oarlock
from oarlock.npu._check import TOLERANCES, difference
from tests.ops import table

OTHER_DTYPES = ("bool", "uint8", "int32", "int64")
# Every reason for which a kernel may decline one of these cases.
LIMITS = [
    "it takes no float64",
    r"'(matmul|linear)' takes these arguments \(it takes no u?int",
    "the range ends past the largest int64",
    r"'(isclose|allclose|linspace)' takes these arguments \(it takes no (u?int|bool)",
    "the ends are too far apart",
    "its windows differ in size",
    "it rounds only to whole numbers",
    "the number of classes is not given",
    "the padding is as wide as a window",
    "there are no samples or no classes",
    "the index holds no coordinates",
]
NOT_ON_THE_DEVICE = re.compile("|".join(["no npu kernel \\S+ exists", *LIMITS]))


def results(case, dtype, place, trained):
    """The outputs, and the gradients of the variables whose places are in `trained`."""
    with oarlock.device_guard(place):
        arguments = table.arguments_of(case, dtype)
        pairs = zip(table.leaves((case.args, case.kwargs)), table.leaves(arguments), strict=True)
        variables = [tensor for given, tensor in pairs if table.is_variable(given)]
        variables = [variables[index] for index in trained]
        for variable in variables:
            variable.stop_gradient = False
        outputs = table.run(case, arguments)
        recorded = [output for output in outputs if not output.stop_gradient]
        if not (recorded and variables):
            return outputs
        weights = [np.linspace(0.5, 1.5, each.size).reshape(each.shape) for each in recorded]
        weights = [oarlock.to_tensor(w, e.dtype) for w, e in zip(weights, recorded, strict=True)]
        gradients = oarlock.grad(recorded, variables, weights, allow_unused=True)
    return [*outputs, *(gradient for gradient in gradients if gradient is not None)]


def ways_to_run(case):
    """Each dtype with every gradient, and float32 with each gradient alone."""
    count = sum(map(table.is_variable, table.leaves((case.args, case.kwargs))))
    every = range(count) if case.order > 0 and not case.op.endswith("_") else ()
    dtypes = table.dtypes_of(case)
    yield from ((dtype, ()) for dtype in OTHER_DTYPES if dtype in dtypes)
    if "float32" in dtypes:
        yield from ((dtype, every) for dtype in TOLERANCES)
        yield from (("float32", [index]) for index in every if count > 1)


@table.for_each_case(lambda case: "sparse" not in case.op and not table.drops_out(case))
def test_a_case_matches_the_cpu(case):
    compared = 0
    for dtype, trained in ways_to_run(case):
        try:
            expected = results(case, dtype, "cpu", trained)
        except (TypeError, ValueError, IndexError):
            if dtype in case.dtypes:
                raise
            continue  # The op takes no halves, or not the whole numbers that stand for its data.
        try:
            found = results(case, dtype, "npu:0", trained)
        except NotImplementedError as error:
            if not NOT_ON_THE_DEVICE.search(str(error)):
                raise
            continue
        for pair in zip(found, expected, strict=True):
            tolerance = TOLERANCES.get(dtype, 1e-4) * max(case.tolerance, 1)
            assert not difference(*pair, tolerance), f"{dtype}, gradients of {list(trained)}"
        compared += 1
    if not compared:
        pytest.skip("it runs on the CPU")
