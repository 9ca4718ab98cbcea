"""A user's library gets NPU kernels from the same key as the built-in ops."""

import device_ops
import numpy as np
import pytest

import oarlock
from oarlock import npu

VALUES = np.array([[-1.5, 0.25, 2.0], [1.0, -0.5, 0.75]], "float32")


@pytest.fixture(autouse=True)
def on_the_device():
    npu.set_cpu_fallback("error")
    with oarlock.device_guard("npu"):
        yield
    npu.set_cpu_fallback("warn")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_declared_operator_and_the_formula_of_its_gradient(dtype):
    x, a, b = (oarlock.to_tensor(v, dtype, stop_gradient=False) for v in (1.0, VALUES, VALUES[0]))
    out = device_ops.add_product(x.reshape([1]), a, b, 2.0)
    out.sum().backward()
    assert out.tolist() == (1 + 2 * VALUES * VALUES[0]).tolist()
    assert x.grad.item() == 6
    assert a.grad.tolist() == [(2 * VALUES[0]).tolist()] * 2
    assert b.grad.tolist() == (2 * VALUES.sum(0)).tolist()


@pytest.mark.parametrize("squares", [False, True])
def test_a_formula_calls_built_in_kernels_and_the_librarys_own(squares):
    out = device_ops.damped(oarlock.to_tensor(VALUES), 0.5, squares)
    expected = VALUES**3 * np.exp(-0.5 * np.abs(VALUES) ** (1 + squares))
    np.testing.assert_allclose(out.numpy(), expected, 1e-5)


@pytest.mark.parametrize(
    ("dtype", "reason"), [("int32", "x must be floating"), ("float64", "no float64")]
)
def test_the_reason_for_declining_reaches_the_user(dtype, reason):
    with pytest.raises(
        NotImplementedError, match=f"'device_ops.cubed' takes these arguments .*{reason}"
    ):
        device_ops.cubed(oarlock.ones([2], dtype))
