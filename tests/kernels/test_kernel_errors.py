"""Bad arguments to the numeric ops, and the dtypes of their results."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

import oarlock
from oarlock import _ops, ones, to_tensor
from oarlock.nn import functional as F

MATRIX, LABELS, INTS = ones([2, 3]), to_tensor([0, 2]), to_tensor([4, 5])
HEADS = ones([1, 2, 2, 4])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: MATRIX + ones([2]), ValueError, r"add: .*\[2, 3\] and \[2\]"),
        (lambda: INTS // 0, ZeroDivisionError, "floor_divide: integer division by zero"),
        (lambda: INTS % to_tensor([1, 0]), ZeroDivisionError, "remainder: "),
        (lambda: -to_tensor([True]), TypeError, "neg: .*bool"),
        (lambda: MATRIX & MATRIX, TypeError, "bitwise_and: .*float32"),
        (lambda: INTS.scale(0.5), TypeError, "scale: scale is 0.5"),
        (lambda: INTS.clone().divide_(2), TypeError, "float32 .* in place .* int64"),
        (lambda: MATRIX.sum(2), IndexError, "sum: axis 2"),
        (lambda: MATRIX.sum([0, -2]), ValueError, "sum: "),
        (lambda: ones([0, 3]).max(0), ValueError, r"max: .*\[0, 3\]"),
        (lambda: MATRIX.argmax([0, 1]), ValueError, "argmax: .*one axis"),
        (lambda: MATRIX @ MATRIX, ValueError, "matmul: .*3 and 2 differ"),
        (lambda: MATRIX @ ones([3], "float64"), TypeError, "matmul: .*float64"),
        (lambda: F.linear(MATRIX, ones([3, 4]), ones([3])), ValueError, "linear: bias"),
        (lambda: F.max_pool2d(HEADS, 4, 2, ceil_mode=True), ValueError, "window of 4 .* size of 2"),
        (lambda: F.softmax(INTS), TypeError, "softmax: x must be float16, .* got int64"),
        (lambda: _ops.randperm(2050, "float16"), OverflowError, "float16 cannot hold"),
        (lambda: _ops.randint(0, 129, [1], "int8"), OverflowError, "does not fit in int8"),
        (lambda: ones([129]).argmax(dtype="int8"), OverflowError, "among 129"),
        (lambda: F.softmax(MATRIX, 2), IndexError, "softmax: axis 2"),
        (lambda: F.layer_norm(MATRIX, [2]), ValueError, "layer_norm: normalized_shape"),
        (lambda: F.layer_norm(MATRIX, [3], ones([2])), ValueError, "layer_norm: weight"),
        (lambda: F.cross_entropy(MATRIX, INTS), IndexError, "label 4 of sample 0 .* 3 classes"),
        (lambda: F.cross_entropy(MATRIX, -LABELS), IndexError, "label -2 of sample 1"),
        (lambda: F.cross_entropy(MATRIX, MATRIX), TypeError, "soft_label"),
        (lambda: F.cross_entropy(MATRIX, LABELS[:1]), ValueError, "cross_entropy: label"),
        (lambda: F.cross_entropy(MATRIX, LABELS, reduction="max"), ValueError, '"max"'),
        (lambda: _ops.bce_loss(2 * MATRIX, MATRIX), ValueError, "from 0 to 1, got 2"),
        (lambda: F.fused_linear_activation(MATRIX, MATRIX.t(), None, "x"), ValueError, '"x"'),
        (lambda: F.fused_attention(HEADS, ones([1, 2, 2, 3]), HEADS), ValueError, "key"),
        (lambda: F.fused_attention(HEADS, HEADS, HEADS, MATRIX), ValueError, "attn_mask"),
        (lambda: _ops.sgd_([ones([2])], [], 0.1), ValueError, "1 params but 0 grads"),
        (lambda: _ops.sgd_([ones([2])], [ones([3])], 0.1), ValueError, r"grads\[0\]"),
    ],
)
def test_error_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_product_goes_without_blas_when_memory_is_short(limit):
    """OpenBLAS would end the process for want of its work buffer."""
    program = f"""
        import resource
        import oarlock

        x = oarlock.ones([300, 300])
        with open("/proc/self/statm") as file:
            mapped, *_, data, _ = map(int, file.read().split())
        used = (mapped if "{limit}" == "RLIMIT_AS" else data) * resource.getpagesize()
        resource.setrlimit(resource.{limit}, (used + (20 << 20),) * 2)
        assert (x @ x).min().item() == 300
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True)


def test_a_failed_division_in_place_writes_nothing():
    x = oarlock.arange(100)
    with pytest.raises(ZeroDivisionError):
        x.floor_divide_(99 - oarlock.arange(100))
    assert x.tolist() == list(range(100))


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (("float32", [2]), ("float64", [2]), "float64"),
        (("float32", [2]), ("float64", []), "float32"),
        (("float32", []), ("float64", []), "float64"),
        (("int32", [2]), ("int64", []), "int32"),
        (("int64", [2]), ("float32", [2]), "float32"),
        (("int32", [2]), ("float64", []), "float64"),
        (("bool", [2]), ("int32", []), "int32"),
        (("float16", [2]), ("bfloat16", [2]), "float32"),
        (("uint8", [2]), ("float16", [2]), "float16"),
    ],
)
def test_promotion(x, y, expected):
    x, y = (ones(shape, dtype) for dtype, shape in (x, y))
    for total in (x + y, y + x):
        assert total.dtype.name == expected
        assert (total.astype("float64").numpy() == 2).all()


def test_stored_dtypes_are_computed_in_a_wider_one():
    pixels = to_tensor(np.array([200, 100], "uint8"))
    assert (pixels + pixels).tolist() == [144, 200]
    assert (pixels / 200).tolist() == [1.0, 0.5]
    assert pixels.sum().item() == 300
    assert pixels.max().item() == 200
    halves = oarlock.full([5000], 100, "float16")
    assert halves.mean().item() == 100
    assert halves.sqrt().dtype == oarlock.float16
