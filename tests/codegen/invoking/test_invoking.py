"""Ops that only invoke others behave as those do: eagerly, in autograd and when compiled."""

import invoking_ops as ops
import pytest

import oarlock as ol
from oarlock import jit


def leaf(values):
    return ol.to_tensor(values, stop_gradient=False)


def test_a_compiled_program_draws_again_in_each_run():
    @jit.to_static
    def jitter(x):
        return x + ops.more_noise(3)

    x = ol.zeros([3])
    assert len({tuple(jitter(x).tolist()) for _ in range(3)}) == 3


def test_a_compiled_program_does_not_keep_what_was_written_through_a_view():
    @jit.to_static
    def accumulate(x):
        total = ops.flat(ol.zeros([1, 2]))
        total.add_(x)
        return total * 1

    with ol.no_grad():
        assert [accumulate(ol.ones([2])).tolist() for _ in range(3)] == [[1, 1]] * 3


@pytest.mark.parametrize("flat", [ops.flat, ops.flat_with_gradient])
def test_a_write_through_a_view_reaches_the_gradient(flat):
    x = leaf([[1.0, 2.0]])
    base = x * 1
    flat(base).scale_(5)
    base.sum().backward()
    assert base.tolist() == [[5, 10]]
    assert x.grad.tolist() == [[5, 5]]


def test_only_the_plain_form_is_differentiated_through_the_call():
    x = leaf([1.0])
    ops.triple(x).backward()
    assert x.grad.tolist() == [3]
    with pytest.raises(RuntimeError, match="no gradient for `x`"):
        ops.triple_(x * 1).backward()


def test_an_absent_tensor_is_passed_to_a_fused_op():
    x = leaf([[1.0, -2.0]])
    out = ops.rectified(x, ol.eye(2))
    out.sum().backward()
    assert (out.tolist(), x.grad.tolist()) == ([[1, 0]], [[1, 0]])


def test_an_intermediate_output_is_not_returned():
    x = leaf([1.0, 3.0, 2.0])
    out = ops.largest(x)
    out.sum().backward()
    assert (out.tolist(), x.grad.tolist()) == ([3], [0, 1, 0])
