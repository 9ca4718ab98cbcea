"""The Python functions that give Paddle's signatures to the structural operators."""

import numpy as np
import pytest

import oarlock as ol
from oarlock import _ops
from oarlock.nn import functional as F
from tests.ops.case import data

X = data(2, 3).astype("float32")
CUBE = data(2, 3, 4).astype("float32")
IMAGES = data(2, 2, 5, 6).astype("float32")
WEIGHT = data(3, 2, 2, 3).astype("float32")
T = ol.to_tensor


def f32(values):
    return np.array(values, "float32")


def conv(*args, **kwargs):
    return _ops.conv2d(T(IMAGES), T(WEIGHT), None, *args, **kwargs).numpy()


def nhwc(array):
    return np.moveaxis(array, 1, -1)


def pairs_of(array):
    return array.reshape(*array.shape[:-1], -1, 2)


RESULTS = {
    "zeros": (lambda: ol.zeros([2, T(1)]), lambda: f32([[0], [0]])),
    "ones": (lambda: ol.ones(ol.shape(T(X)), "int32"), lambda: np.ones((2, 3), "int32")),
    "ones_like": (lambda: ol.ones_like(T(X), bool), lambda: np.ones((2, 3), bool)),
    "zeros_like": (lambda: ol.zeros_like(T([1])), lambda: np.array([0])),
    "empty": (lambda: ol.empty_like(ol.empty([0, 2])), lambda: np.zeros((0, 2), "float32")),
    "arange": (lambda: ol.arange(T(3)), lambda: np.arange(3)),
    "diag of a vector": (
        lambda: ol.diag(T([1, 2]), -1, 7),
        lambda: np.array([[7, 7, 7], [1, 7, 7], [7, 2, 7]]),
    ),
    "diag of a matrix": (lambda: ol.diag(T(X), 1), lambda: np.diag(X, 1)),
    "meshgrid": (
        lambda: ol.meshgrid(T(X[0]), T(X[:, 0])),
        lambda: np.meshgrid(X[0], X[:, 0], indexing="ij"),
    ),
    "assign": (lambda: ol.assign([1, 2], ol.zeros([2])), lambda: f32([1, 2])),
    "numel": (lambda: T(X).numel(), lambda: np.array(6)),
    "t": (lambda: T(X).t(), lambda: X.T),
    "swapaxes": (lambda: T(CUBE).swapaxes(0, -1), lambda: CUBE.swapaxes(0, -1)),
    "moveaxis": (
        lambda: T(CUBE).moveaxis([0, 1], [-1, 0]),
        lambda: np.moveaxis(CUBE, [0, 1], [-1, 0]),
    ),
    "expand_as": (lambda: T(X[0]).expand_as(T(X)), lambda: X[[0, 0]]),
    "split in parts": (lambda: ol.split(T(X), 3, 1), lambda: np.split(X, 3, 1)),
    "split by sizes": (lambda: ol.split(T(CUBE), [-1, 1], -1), lambda: np.split(CUBE, [3], -1)),
    "unstack": (lambda: ol.unstack(T(X), 1, 3), lambda: list(X.T)),
    "slice": (lambda: ol.slice(T(CUBE), [2, 0], T([1, 0]), [99, T(1)]), lambda: CUBE[:1, :, 1:]),
    "strided_slice": (
        lambda: ol.strided_slice(T(CUBE), [-1], [3], [0], [-2]),
        lambda: CUBE[..., 3:0:-2],
    ),
    "repeat_interleave": (lambda: T(X).repeat_interleave(2), lambda: X.repeat(2)),
    "repeat_interleave on an axis": (
        lambda: T(CUBE).repeat_interleave(2, 1),
        lambda: CUBE.repeat(2, 1),
    ),
    "repeat_interleave by counts": (
        lambda: T(X).repeat_interleave(T([1, 0, 2]), -1),
        lambda: X.repeat([1, 0, 2], -1),
    ),
    "nonzero": (lambda: ol.nonzero(T(X > 0), as_tuple=True), lambda: np.nonzero(X > 0)),
    "where alone": (lambda: ol.where(T(X > 0)), lambda: np.nonzero(X > 0)),
    "where": (lambda: ol.where(T(X > 0), T(X), T(0.0, "float64")), lambda: X.clip(0)),
    "index_put": (
        lambda: ol.zeros([1, 2, 2]).index_put((T([[False, True]]), T([1, 1])), 2.0, True),
        lambda: f32([[[0, 0], [0, 4]]]),
    ),
    "index_add_": (
        lambda: ol.ones([1, 2]).index_add_(T([1, 1]), -1, T([[2.0, 3.0]]), 2),
        lambda: f32([[1, 11]]),
    ),
    "scatter_nd": (
        lambda: ol.scatter_nd(T([[1], [1]]), T([2, 3]), [3]),
        lambda: np.array([0, 5, 0]),
    ),
    "pad every axis": (lambda: F.pad(T(X), [1, 0, 0, 2]), lambda: np.pad(X, [(1, 0), (0, 2)])),
    "pad from the right": (
        lambda: F.pad(T(X), [1, 0, 0, 2], pad_from_left_axis=False),
        lambda: np.pad(X, [(0, 2), (1, 0)]),
    ),
    "pad images": (
        lambda: F.pad(T(IMAGES), [1, 0, 0, 2], "reflect"),
        lambda: np.pad(IMAGES, [(0, 0), (0, 0), (0, 2), (1, 0)], "reflect"),
    ),
    "pad channels last": (
        lambda: F.pad(T(CUBE), [1, 2], data_format="NLC"),
        lambda: np.pad(CUBE, [(0, 0), (1, 2), (0, 0)]),
    ),
    "pad and cut": (lambda: F.pad(T(X), [-1, 1]), lambda: np.pad(X[:, 1:], [(0, 0), (0, 1)])),
    "conv2d same": (
        lambda: F.conv2d(T(IMAGES), T(WEIGHT), padding="same"),
        lambda: conv(1, [0, 1, 1, 1]),
    ),
    "conv2d channels last": (
        lambda: F.conv2d(
            T(nhwc(IMAGES)),
            T(WEIGHT),
            None,
            2,
            [[0, 0], [1, 0], [0, 2], [0, 0]],
            data_format="NHWC",
        ),
        lambda: nhwc(conv(2, [1, 0, 0, 2])),
    ),
    "conv1d": (
        lambda: F.conv1d(T([[[1.0, 2, 3, 4]]]), T([[[1.0, 10]]]), None, 2, [1, 0], 2),
        lambda: f32([[[20, 42]]]),
    ),
    "max_pool1d": (
        lambda: F.max_pool1d(T(CUBE), 2, return_mask=True),
        lambda: (
            pairs_of(CUBE).max(-1),
            (pairs_of(CUBE).argmax(-1) + np.array([0, 2])).astype("int32"),
        ),
    ),
    "max_pool2d": (
        lambda: F.max_pool2d(T(nhwc(IMAGES)), [1, 2], data_format="NHWC"),
        lambda: nhwc(pairs_of(IMAGES).max(-1)),
    ),
    "avg_pool1d": (lambda: F.avg_pool1d(T(CUBE), 2), lambda: pairs_of(CUBE).mean(-1)),
    "avg_pool2d": (
        lambda: F.avg_pool2d(T(IMAGES), [1, 2], divisor_override=1),
        lambda: pairs_of(IMAGES).sum(-1),
    ),
    "adaptive_avg_pool1d": (
        lambda: F.adaptive_avg_pool1d(T(CUBE), 2),
        lambda: pairs_of(CUBE).mean(-1),
    ),
    "adaptive_avg_pool2d": (
        lambda: F.adaptive_avg_pool2d(T(IMAGES), [None, 3]),
        lambda: pairs_of(IMAGES).mean(-1),
    ),
    "adaptive_max_pool2d": (
        lambda: F.adaptive_max_pool2d(T(IMAGES), 1),
        lambda: IMAGES.max((2, 3), keepdims=True),
    ),
}


@pytest.mark.parametrize("name", RESULTS)
def test_result(name, device):
    found, expected = (function() for function in RESULTS[name])
    if isinstance(found, ol.Tensor):
        found, expected = [found], [expected]
    for tensor, array in zip(found, expected, strict=True):
        np.testing.assert_allclose(tensor.numpy(), array, rtol=1e-6, strict=True)


def test_an_empty_tensor_may_have_a_vast_axis():
    vast = ol.eye(0, 2**63 - 1)
    assert (vast.shape, vast.diagonal(5).shape) == ([0, 2**63 - 1], [0])


def test_copies_share_no_memory():
    x = ol.zeros([2, 1])
    for copy in (x.clone(), ol.assign(x), x.repeat_interleave(1, 0), x.diag(), *ol.meshgrid(x[0])):
        copy.fill_(1)
    assert not x.any()


def test_reshape_is_a_view_wherever_numpy_makes_one():
    array = np.arange(48).reshape(2, 4, 6)
    for key in (np.s_[:, :2], np.s_[..., ::2], np.s_[:, ::2], np.s_[:1, :, :3], np.s_[:, None]):
        for perm in ([0, 1, -1], [1, 0, -1], [-1, 0, 1]):
            perm = perm if array[key].ndim == 3 else [2, *perm]
            source, tensor = array[key].transpose(perm), T(array)[key].transpose(perm)
            for shape in ([-1], [2, -1], [-1, 3], [2, 1, 2, -1], [3, 2, -1, 1]):
                result, expected = tensor.reshape(shape), source.reshape(shape)
                assert result.tolist() == expected.tolist()
                shares = result._storage_identity == tensor._storage_identity
                assert shares == np.shares_memory(expected, array)


@pytest.mark.parametrize("data_format", ["NCL", "NLC"])
def test_batch_norm_updates_its_statistics_only_in_training(data_format):
    x = T(CUBE if data_format == "NCL" else nhwc(CUBE), stop_gradient=False)
    mean, variance = ol.zeros([3]), ol.ones([3])
    F.batch_norm(x, mean, variance, data_format=data_format)
    F.batch_norm(x, mean, variance, training=True, data_format=data_format, use_global_stats=True)
    assert (mean.tolist(), variance.tolist()) == ([0] * 3, [1] * 3)
    out = F.batch_norm(x, mean, variance, training=True, data_format=data_format)
    assert (out.shape, mean.stop_gradient) == (x.shape, True)
    np.testing.assert_allclose(mean.numpy(), 0.1 * CUBE.mean((0, 2)), 1e-5)
    np.testing.assert_allclose(variance.numpy(), 0.9 + 0.1 * CUBE.var((0, 2), ddof=1), 1e-5)


REFUSALS = [
    (lambda: ol.zeros([2, -1]), ValueError, r"zeros: .*\[2, -1\]"),
    (lambda: ol.zeros([2**40, 2**40]), OverflowError, "zeros: .*too many elements"),
    (lambda: ol.zeros([2**50]), MemoryError, "zeros"),
    (lambda: ol.full([1], 300, "uint8"), OverflowError, "full: 300"),
    (lambda: ol.arange(0, 2**40, 2**39, "int32"), OverflowError, "arange: .*int32"),
    (lambda: ol.arange(0, 1, 0), ValueError, "arange: step"),
    (lambda: ol.arange(float("inf")), ValueError, "arange: .*finite"),
    (lambda: ol.randint(3, 3), ValueError, "randint: .*3 and 3"),
    (lambda: ol.rand([1], "int64"), TypeError, "rand: .*int64"),
    (lambda: ol.bernoulli(T([1.5])), ValueError, "bernoulli: .*1.5"),
    (lambda: ol.multinomial(T([1.0, 0.0]), 2), ValueError, "multinomial: cannot draw 2"),
    (lambda: ol.set_rng_state((1, -1)), ValueError, "get_rng_state"),
    (lambda: T(X).reshape([4, -1]), ValueError, r"reshape: .*\[2, 3\].*\[4, -1\]"),
    (lambda: T(X).reshape([-1, -1]), ValueError, "reshape: only one"),
    (lambda: T(X).transpose([0, 0]), ValueError, "transpose: axis 0 is named twice"),
    (lambda: T(X).transpose(0, 1, 2), TypeError, "transpose: "),
    (lambda: T(X).unsqueeze(3), IndexError, "unsqueeze: axis 3"),
    (lambda: T(X).expand([3, 3]), ValueError, "expand: .*broadcast"),
    (lambda: T(X[0]).expand([2, 3]).fill_(0), ValueError, "fill_: .*share memory"),
    (lambda: T(X).split(2, 1), ValueError, "size 3 does not divide into 2"),
    (lambda: T(X).split([1, 1], 1), ValueError, r"split: .*\[1, 1\]"),
    (lambda: T(X).moveaxis([0, 0], [0, 1]), ValueError, "moveaxis: .*twice"),
    (lambda: ol.concat([]), ValueError, "concat: .*at least one"),
    (lambda: ol.concat([T(X), T(X.T)]), ValueError, r"concat: x\[1\] has the shape \[3, 2\]"),
    (lambda: ol.stack([T(1), T(1.0)]), TypeError, "stack: .*float32.*int64"),
    (lambda: T(X).repeat_interleave(T([1, -1]), 0), ValueError, "negative, got -1"),
    (lambda: ol.gather(T(X), T([2])), IndexError, "gather: index 2 is out of range"),
    (
        lambda: ol.gather(T(X), T([0.0])),
        TypeError,
        "gather: .* 'index' must be int8, int16, int32 or int64",
    ),
    (lambda: ol.gather(ol.zeros([2, 0]), T([2])), IndexError, "gather: index 2"),
    (lambda: ol.gather_nd(T(X), T([[0, -4]])), IndexError, "gather_nd: index -4 .* axis 1"),
    (lambda: ol.take_along_axis(T(X), T([[3]]), 1), IndexError, "take_along_axis: index 3"),
    (lambda: ol.scatter(T(X), T([0]), T(X)), ValueError, r"scatter: updates .*\[1, 3\]"),
    (lambda: ol.where(T(X), 1, 0), TypeError, "where: .* 'condition' must be bool"),
    (lambda: ol.topk(T(X), 4), ValueError, "topk: k is 4"),
    (lambda: F.embedding(T([-1]), T(X)), IndexError, "embedding: index -1"),
    (lambda: F.one_hot(T([3]), 3), IndexError, "one_hot: index 3"),
    (lambda: F.dropout(T(X), 1.5, training=False), ValueError, "dropout: p .*1.5"),
    (lambda: F.pad(T(X), [3, 0], "reflect"), ValueError, "pad: .*too short"),
    (lambda: F.conv2d(T(IMAGES), T(WEIGHT), groups=3), ValueError, "conv2d: .*channels"),
    (lambda: F.conv2d(T(IMAGES), T(WEIGHT), dilation=9), ValueError, "conv2d: .*does not fit"),
    (lambda: F.conv2d(T(IMAGES), T(WEIGHT), padding="full"), ValueError, "conv2d: .*'full'"),
    (lambda: F.max_pool2d(T(IMAGES), 2, 0), ValueError, "max_pool2d: stride"),
    (lambda: F.batch_norm(T(X[:1]), T(X[0]), T(X[1]), training=True), ValueError, "more than one"),
]


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_refusal(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_none_is_every_axis_of_a_direction():
    x = ol.to_tensor([[2.0, 2.0], [2.0, 2.0]])
    assert ol.nn.functional.normalize(x, axis=None).tolist() == [[0.5, 0.5], [0.5, 0.5]]
    assert ol.nn.functional.cosine_similarity(x, -x, axis=None).item() == -1


def test_a_slice_takes_the_bounds_that_python_s_takes():
    x = ol.arange(4)
    assert x.slice([0], [None], [2]).tolist() == [0, 1]
    assert x.slice([0], [-(2**70)], [2**70]).tolist() == [0, 1, 2, 3]
    assert x.strided_slice([0], [None], [None], [-2]).tolist() == [3, 1]
    assert x.strided_slice([0], [1], [None], [None]).tolist() == [1, 2, 3]


def test_add_n_takes_any_iterable():
    parts = {"first": T(X), "second": T(2 * X)}
    for inputs in (parts.values(), (each for each in parts.values())):
        np.testing.assert_allclose(ol.add_n(inputs).numpy(), 3 * X, rtol=1e-6)
