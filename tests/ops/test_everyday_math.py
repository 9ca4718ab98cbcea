"""What the Python functions add to their ops, other spellings, and refusals."""

import numpy as np
import pytest

import oarlock as ol

NAN = float("nan")
X = ol.to_tensor([[3.0, 1.0, 1.0, 4.0], [2.0, NAN, 8.0, 5.0]])


def lists(tensors):
    return [tensor.tolist() for tensor in tensors]


def test_median_and_nan():
    np.testing.assert_equal(X.median(1).numpy(), [2, NAN])
    np.testing.assert_equal(lists(X.median(1, mode="min")), [[1, NAN], [2, 1]])
    assert lists(X.nanmedian(1, mode="min")) == [[1, 5], [2, 3]]
    assert X.nanmedian([0, 1], keepdim=True, mode="min").tolist() == [[3]]


def test_unique_returns_what_is_asked_for():
    x = ol.to_tensor([2, 2, 1, 2])
    assert x.unique().tolist() == [1, 2]
    assert lists(x.unique(return_index=True, return_counts=True)) == [[1, 2], [2, 0], [1, 3]]
    assert lists(x.unique_consecutive(True, True)) == [[2, 1, 2], [0, 0, 1, 2], [2, 1, 1]]


@pytest.mark.parametrize(
    ("axes", "pairs"),
    [(0, 0), (2, 2), ([1], ([1], [1])), ([[0, 2], [1]], ([0, 2], [1, 2]))],
)
def test_the_axes_of_tensordot(axes, pairs):
    x = np.arange(8.0).reshape(2, 2, 2)
    found = ol.tensordot(ol.to_tensor(x), ol.to_tensor(x + 1), axes)
    np.testing.assert_array_equal(found.numpy(), np.tensordot(x, x + 1, pairs))


@pytest.mark.parametrize("cuts", [3, [3]])
@pytest.mark.parametrize("name", ["hsplit", "vsplit", "dsplit"])
def test_splits(name, cuts):
    x = np.arange(54).reshape(3, 6, 3)
    assert lists(getattr(ol, name)(ol.to_tensor(x), cuts)) == lists(getattr(np, name)(x, cuts))


@pytest.mark.parametrize("name", ["atleast_1d", "atleast_2d", "atleast_3d"])
def test_atleast(name):
    inputs = [np.ones(shape) for shape in [(), (2,), (2, 3), (2, 3, 1, 2)]]
    assert lists(getattr(ol, name)(*inputs)) == lists(getattr(np, name)(*inputs))
    assert getattr(ol, name)(5).tolist() == getattr(np, name)(5).tolist()


def test_limits_are_numpy_s():
    for dtype in ("float16", "float32", "float64"):
        for field in ("min", "max", "eps", "tiny", "smallest_normal", "resolution", "bits"):
            found = np.array(getattr(ol.finfo(dtype), field), dtype)
            assert found == getattr(np.finfo(dtype), field)
    assert (ol.finfo(ol.bfloat16).eps, ol.finfo(ol.bfloat16).max) == (2**-7, 255 * 2.0**120)
    for dtype in ("uint8", "int8", "int16", "int32", "int64"):
        ours, theirs = ol.iinfo(dtype), np.iinfo(dtype)
        assert (ours.min, ours.max, ours.bits) == (theirs.min, theirs.max, theirs.bits)


def test_pytorch_s_spellings():
    x = ol.arange(6).view(2, 3)
    assert ol.cat(tensors=[x, x], dim=1).sum(dim=1).tolist() == [6, 24]
    assert ol.mul(input=x, other=2).eq(4).long().flatten(start_dim=0).argmax().item() == 2
    assert x.permute(1, 0).tolist() == x.permute(dims=[1, 0]).tolist() == x.T.tolist()
    assert x.repeat(2, 1).shape == x.repeat([2, 1]).shape == [4, 3]
    assert x.float().dtype is x.type_as(X).dtype is ol.float32
    assert x.clamp(max=1).sub(1, alpha=2).tolist() == [[-2, -1, -1], [-1, -1, -1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ol.einsum("ij,jk", X), "has 2 operands, but 1"),
        (lambda: ol.einsum("ijk", X), "does not fit the shape"),
        (lambda: ol.einsum("ij,jk", X, X), "sizes 4 and 2"),
        (lambda: ol.einsum("ii", X), "repeated label"),
        (lambda: ol.einsum("ij->k", X), "label 'k'"),
        (lambda: ol.einsum("i.j", X), "expected letters"),
        (lambda: ol.quantile(X, 1.5), r"in \[0, 1\]"),
        (lambda: ol.median(X[:, :0], 1), "no elements"),
        (lambda: ol.kthvalue(X, 5), "k must be"),
        (lambda: ol.bincount(ol.to_tensor([-1])), "must not be negative"),
        (lambda: ol.masked_scatter(X, X > 0, ol.ones([2])), "chooses 7 elements"),
        (lambda: ol.div(X, X, rounding_mode="up"), "rounding_mode"),
        (lambda: ol.finfo("int32"), "use iinfo"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
