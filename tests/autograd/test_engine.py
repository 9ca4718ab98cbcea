import numpy as np
import pytest
from gradient_tools import assert_values, leaf

import oarlock
from oarlock import grad
from oarlock.nn import functional as F


def test_gradients_along_several_paths_are_summed():
    x = leaf([1.0, 2.0])
    y = x * x
    (y + y * x + x).sum().backward()
    assert_values(x.grad, [6.0, 17.0])
    assert x.grad.stop_gradient
    assert y.grad is None


def test_backward_accumulates_until_cleared():
    x = leaf([1.0, 2.0])
    for _ in range(3):
        (x * 2).backward()
    assert_values(x.grad, [6.0, 6.0])
    x.clear_grad()
    assert_values(x.grad, [0.0, 0.0])
    x.clear_grad()
    (x * 2).backward()
    assert_values(x.grad, [2.0, 2.0])
    x.clear_grad(set_to_zero=False)
    assert x.grad is None
    x.clear_grad()
    assert x.grad is None


def test_leaves_and_the_caller_never_share_a_gradient():
    x, y, weights = leaf([1.0, 2.0]), leaf([3.0, 4.0]), oarlock.to_tensor([5.0, 7.0], "float64")
    (x + y).backward(weights)
    (x * 1).backward()
    assert_values(x.grad, [6.0, 8.0])
    assert_values(y.grad, [5.0, 7.0])
    first, second = grad(x + y, [x, y], weights)
    first.add_(1)
    assert_values(second, [5.0, 7.0])
    assert_values(weights, [5.0, 7.0])


def test_backward_of_a_leaf_and_of_several_outputs():
    x = leaf([1.0, 2.0])
    oarlock.autograd.backward([x, x * 3], [None, oarlock.to_tensor([1.0, 10.0])])
    assert_values(x.grad, [4.0, 31.0])


def test_a_gradient_takes_the_dtype_of_its_tensor():
    narrow, wide = leaf([1.0, 2.0], "float32"), leaf([3.0, 4.0])
    (narrow * wide).sum().backward()
    assert (narrow.grad.dtype, wide.grad.dtype) == (oarlock.float32, oarlock.float64)
    assert_values(narrow.grad, [3.0, 4.0])


def test_unused_outputs_of_an_op_count_as_zero():
    x = leaf([1.0, 2.0, 3.0])
    oarlock.split(x, 3)[1].backward()
    assert_values(x.grad, [0.0, 1.0, 0.0])


def test_saved_tensors_are_freed_unless_the_graph_is_retained():
    x = leaf([3.0])
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match=r"backward of multiply.*retain_graph=True"):
        y.backward()
    assert_values(x.grad, [12.0])


def test_a_failed_pass_changes_no_leaf():
    early = leaf([1.0])
    broken = early.exp()
    late = leaf([2.0])
    total = broken + late * 2
    broken.detach().add_(1)
    with pytest.raises(RuntimeError, match="overwritten in place"):
        total.backward()
    assert early.grad is None
    assert late.grad is None
    assert oarlock.is_grad_enabled()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.detach().backward(), RuntimeError, "stop_gradient is true"),
        (lambda x: (x * 2).backward(oarlock.ones([3])), ValueError, r"float32\[3\].*float64\[2\]"),
        (lambda x: (x * 2).backward(1.0), TypeError, "Tensor or None, got float"),
        (lambda x: oarlock.autograd.backward([]), ValueError, "at least one output"),
        (lambda x: oarlock.autograd.backward([x], [None, None]), ValueError, "2 gradients for 1"),
        (lambda x: grad(x * 2, [x, 3]), TypeError, "inputs must be a Tensor"),
        (lambda x: grad(x * 2, x.detach()), RuntimeError, "input 0"),
        (lambda x: grad(x * 2, leaf(1.0)), ValueError, "allow_unused=True"),
        (lambda x: setattr(x, "grad", oarlock.ones([3], "float64")), ValueError, "cannot be"),
        (lambda x: setattr(x, "grad", oarlock.ones([2], "float32")), TypeError, "cannot be"),
        (lambda x: setattr(x.astype("int64"), "stop_gradient", False), TypeError, "int64"),
        (lambda x: x.detach().register_hook(print), RuntimeError, "stop_gradient"),
        (lambda x: x.register_hook(3), TypeError, "callable"),
        (lambda x: x.detach().retain_grads(), RuntimeError, "stop_gradient"),
    ],
)
def test_misuse_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call(leaf([1.0, 2.0]))


def test_grad_returns_gradients_and_stores_none():
    x, unused = leaf([1.0, 2.0]), leaf(0.0)
    hidden = x * 3
    of_x, of_hidden, of_unused = grad(
        (hidden * hidden).sum(), [x, hidden, unused], allow_unused=True
    )
    assert_values(of_x, [18.0, 36.0])
    assert_values(of_hidden, [6.0, 12.0])
    assert of_unused is None
    assert x.grad is None


def test_grad_runs_only_what_leads_to_its_inputs():
    x, other = leaf([1.0]), leaf([2.0])
    aside = other.exp()
    total = x * 5 + aside
    aside.detach().zero_()  # Differentiating exp would now be an error.
    assert_values(grad(total, x)[0], [5.0])


def test_no_grad_vars_are_constants():
    x = leaf([3.0])
    factor = x * 2
    assert_values(grad(factor * x, x, no_grad_vars=factor)[0], [6.0])


def test_third_order():
    x = leaf([0.5, 2.0])
    value = x.sin() * x
    for _ in range(3):
        (value,) = grad(value, x, create_graph=True)
    points = x.numpy()
    assert_values(value, -3 * np.sin(points) - points * np.cos(points))


def test_a_gradient_penalty_trains_the_weights():
    x, weight = leaf([[1.0, 2.0]]), leaf([[0.1], [0.2]])
    (slope,) = grad(oarlock.matmul(x, weight).tanh(), x, create_graph=True)
    slope.square().sum().backward()
    w, t = weight.numpy(), np.tanh(0.5)
    expected = (1 - t * t) ** 2 * (2 * w - 4 * t * (w * w).sum() * x.numpy().T)
    assert_values(weight.grad, expected)


def test_an_input_with_no_gradient_is_an_error_and_not_zero():
    logits, weight = leaf([[1.0, 2.0]]), leaf([1.0, 3.0])
    loss = F.cross_entropy(logits, oarlock.to_tensor([1]), weight, reduction="sum")
    assert grad(loss, logits, retain_graph=True)[0].shape == [1, 2]
    with pytest.raises(NotImplementedError, match="cross_entropy: it has no gradient for `weight`"):
        loss.backward()


def test_stop_gradient_and_detach_cut_the_tape():
    x = leaf([2.0])
    cut = x * 3
    cut.stop_gradient = True
    assert cut.is_leaf
    (cut * x + (x * 5).detach() * x).backward()
    assert_values(x.grad, [16.0])


def test_a_leaf_frozen_after_the_forward_pass_gets_nothing():
    x, y = leaf([2.0]), leaf([3.0])
    product = x * y
    x.stop_gradient = True
    product.backward()
    assert x.grad is None
    assert_values(y.grad, [2.0])


def test_retain_grads_follows_a_tensor_through_in_place_ops():
    hidden = leaf([1.0, 2.0]) * 1
    hidden.retain_grads()
    hidden.scale_(2.0)
    (hidden * 3).backward()
    assert_values(hidden.grad, [3.0, 3.0])


def test_gradients_of_a_sparse_tensor_are_summed_and_accumulated():
    values = leaf([2.0, -3.0])
    matrix = oarlock.sparse.sparse_coo_tensor([[0, 1], [1, 0]], values, [2, 2], stop_gradient=False)
    matrix.retain_grads()
    for _ in range(2):
        oarlock.sparse.add(oarlock.sparse.relu(matrix), matrix).backward(retain_graph=True)
    assert_values(values.grad, [4.0, 2.0])
    assert_values(matrix.grad.to_dense(), [[0.0, 4.0], [2.0, 0.0]])
