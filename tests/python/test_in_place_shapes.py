"""Changes of a tensor's shape, dtype or memory in place, and views of raw memory."""

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit


def grid():
    return ol.arange(6.0).reshape([2, 3]).clone()


def leaf():
    return grid().requires_grad_()


def test_the_tensor_itself_changes_and_keeps_its_memory():
    x = grid()
    row = x[1]
    assert x.unsqueeze_(0).transpose_([2, 0, 1]).squeeze_().t_().flatten_().reshape_(3, 2) is x
    row.fill_(9)
    assert x.tolist() == [[0, 1], [2, 9], [9, 9]]


def test_reshaping_a_view_leaves_its_base_and_stays_linked():
    x = leaf()
    base = 2 * x
    base[1].unsqueeze_(1).multiply_(ol.to_tensor([[1.0], [2.0], [3.0]]))
    base.sum().backward()
    assert (base.shape, x.grad.tolist()) == ([2, 3], [[2, 2, 2], [2, 4, 6]])


def test_an_older_view_writes_to_a_base_that_was_transposed():
    x = leaf()
    base = x + 0
    row = base[0]
    base.t_()
    row.multiply_(10)
    (base * ol.arange(6.0).reshape([3, 2])).sum().backward()
    assert x.grad.tolist() == [[0, 20, 40], [1, 3, 5]]


def test_a_leaf_changes_only_unrecorded_and_drops_a_gradient_of_its_old_shape():
    x = leaf()
    x.sum().backward()
    with pytest.raises(ValueError, match=r"^reshape_: .*leaf"):
        x.reshape_([6])
    assert x.shape == x.grad.shape == [2, 3]
    with ol.no_grad():
        x.reshape_([6])
    assert x.grad is None
    (x * x).sum().backward()
    assert x.grad.tolist() == [0, 2, 4, 6, 8, 10]


def test_a_retained_gradient_has_the_new_shape():
    y = 2 * leaf()
    y.retain_grads()
    y.flatten_().sum().backward()
    assert y.grad.tolist() == [1] * 6


def test_cast_keeps_gradients_between_floats_and_ends_them_at_integers():
    x = leaf()
    wide = (3 * x).cast_("float64")
    wide.sum().backward()
    assert (wide.dtype, x.grad.dtype, x.grad[0, 0].item()) == (ol.float64, ol.float32, 3)
    assert (3 * x).cast_("int32").stop_gradient
    assert (3 * x).less_than_(4).stop_gradient
    with ol.no_grad():
        x.cast_("int64")
    assert (x.stop_gradient, x.grad) == (True, None)


def test_a_comparison_in_place_keeps_the_shape():
    x = ol.to_tensor([1.0, 2.0])
    with pytest.raises(ValueError, match="in place"):
        x.equal_(ol.ones([2, 2]))
    assert x.dtype is ol.float32
    flags = ol.to_tensor([True, False])
    flags[1:].equal_(False)
    assert flags.tolist() == [True, True]


def test_set_shares_memory():
    source, x = grid(), ol.ones([1])
    assert x.set_(source[1]).tolist() == [3, 4, 5]
    assert x.set_(source, [2, 2], offset=8).tolist() == [[2, 3], [4, 5]]
    x.set_(source, [2], [3], 4).fill_(-1)
    assert source.tolist() == [[0, -1, 2], [3, -1, 5]]
    assert x.set_().shape == [0]
    with pytest.raises(TypeError, match="source is int64"):
        x.set_(ol.arange(2))
    with pytest.raises(ValueError, match="requires a gradient"):
        x.set_(leaf())


def test_detach_in_place():
    x = leaf()
    y = 2 * x
    assert y.detach_() is y
    (x * y).sum().backward()
    assert x.grad.tolist() == y.tolist()


def test_apply():
    x = grid()
    row = x[0]
    assert x.apply(ol.sum).item() == 15
    assert x.apply_(ol.square) is x
    assert row.tolist() == [0, 1, 4]
    assert x.apply_(ol.sum).tolist() == 55
    with pytest.raises(RuntimeError, match="requires a gradient"):
        leaf().apply(ol.sum)


def test_converted_code_refuses_even_a_change_that_keeps_the_shape():
    x = ol.arange(4.0).reshape([2, 2])
    with pytest.raises(jit.ConversionError, match="without the underscore"):
        jit.to_static(lambda x: x.t_())(x)
    assert x.tolist() == [[0, 1], [2, 3]]


def test_as_strided_is_a_view_unless_it_overlaps():
    x = grid()
    x.as_strided([2], [4], 4).fill_(-1)
    x.as_strided([2, 2], [1, 1]).fill_(7)
    assert x.tolist() == [[0, -1, 2], [3, 4, -1]]


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (lambda x: x.as_strided([3], [3]), "reaches element 6, but x has 6"),
        (lambda x: x.as_strided([1], [1], 1), "multiple of 4"),
        (lambda x: x.as_strided([2], [-1]), "negative"),
        (lambda x: x[1].as_strided([1], [1]), "clone"),
        (lambda x: x.T.as_strided([1], [1]), "clone"),
        (lambda x: x.view("float64"), "12 bytes"),
        (lambda x: x.sum().view("uint8"), "x"),
    ],
)
def test_a_view_that_does_not_fit_is_refused(view, message):
    with pytest.raises(ValueError, match=message):
        view(grid())


@pytest.mark.parametrize("dtype", ["int32", ol.int32, np.int32, np.dtype("int32")])
def test_a_view_of_another_dtype_shares_the_bytes(dtype):
    x = ol.ones([2])
    bits = x.view(dtype)
    assert bits.tolist() == [0x3F800000] * 2
    bits[0] = 0x40000000
    assert x.tolist() == [2, 1]


def test_a_view_of_a_dtype_has_a_gradient_only_for_its_own():
    x = leaf()
    assert x.view(dtype="float16").stop_gradient
    assert not x.view("float32").stop_gradient
    assert x.view("uint8")[:, 1:5].view("int32").shape == [2, 1]
    with pytest.raises(TypeError, match="astype"):
        x.view("bool")
