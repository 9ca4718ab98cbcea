"""Each mistake that is planted in a sample library is caught, and named."""

import re

import mistakes
import numpy as np
import pytest

import oarlock
from oarlock.testing import check_op

CRASH = "the process crashed"


def example(dtype="float64"):
    values = np.random.default_rng(0).standard_normal((2, 3, 4))
    return [oarlock.to_tensor(each, dtype) for each in values]


def failures(op, *arguments, **options):
    """The report on each failed case, by its name."""
    with pytest.raises(AssertionError, match=f"{op.__name__} does not keep") as raised:
        check_op(op, *arguments, **options)
    return dict(re.findall(r"(?m)^  (\S.*?): (.*\n(?:.*\n)*?    Likely.*)", str(raised.value)))


@pytest.mark.parametrize("isolate", [True, False])
def test_a_correct_op_passes_and_nothing_changes(isolate):
    x, y = example()
    oarlock.seed(5)
    state = oarlock.get_rng_state()
    check_op(mistakes.right, x, y=y, isolate=isolate)
    assert oarlock.get_rng_state() == state
    assert (x.tolist(), x.stop_gradient, x.grad) == (example()[0].tolist(), True, None)


@pytest.mark.parametrize(
    ("op", "case", "words"),
    [
        ("lacks_a_dtype", "x of float32", "no code for this dtype"),
        ("ignores_strides", "y strided", r"call contiguous\(\)"),
        ("ignores_repeats", "y broadcast", r"call contiguous\(\)"),
        ("ignores_shapes", "y with a first axis of 1", "does not broadcast"),
        ("skips_the_last", "outputs fully written", "out depends on what was in memory"),
        ("scribbles", "the example", "y was changed(?s:.*)writes to an input"),
        ("clears_first", "the in-place form", "what it has overwritten"),
        ("miscounts", "the shape rule, with unknown sizes", "kUnknownDim"),
        ("hides_its_dice", "declared effects", "random"),
        ("wrong_slope", "gradients of first order", "order 1 for y is wrong"),
        ("accumulates", "gradients fully written", "the gradient of y depends"),
        ("dense_gradient", "gradients, incoming gradient strided", r"call contiguous\(\)"),
        ("unrecorded_rule", "gradients of second order", "order 2 for y is wrong"),
    ],
)
def test_a_wrong_result_is_caught(op, case, words):
    assert re.search(words, failures(getattr(mistakes, op), *example(), isolate=False)[case])


@pytest.mark.parametrize(
    ("op", "case", "words"),
    [
        ("needs_elements", "empty inputs", "a first element"),
        ("needs_an_axis", "0-d inputs", "checking the rank"),
        ("needs_its_option", "y absent", "without asking if it is there"),
        ("wants_both", "gradient of x alone", "output that is null"),
    ],
)
def test_a_crash_is_caught(op, case, words):
    found = failures(getattr(mistakes, op), *example())
    assert list(found) == [case]
    assert CRASH in found[case]
    assert words in found[case]


def test_a_device_is_held_to_the_cpu():
    assert list(failures(mistakes.differs_on_npu, *example("float32"))) == ["on npu"]


def test_the_order_limits_which_gradients_are_checked():
    check_op(mistakes.unrecorded_rule, *example(), order=1, isolate=False)
    check_op(mistakes.wrong_slope, *example(), order=0)


def test_only_ops_are_taken():
    with pytest.raises(TypeError, match="Use gradcheck"):
        check_op(lambda x: x, oarlock.ones([1]))
