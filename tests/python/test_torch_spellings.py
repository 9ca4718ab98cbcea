"""The calls that Paddle takes in PyTorch's spelling, and the small members of Tensor."""

import copy

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit
from oarlock.nn import functional as F

ROWS = [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]
COLUMNS = [[0, 3], [1, 4], [2, 5]]


def index(*values):
    return ol.to_tensor(values)


SPELLINGS = [
    (lambda x: ol.ones(1, 2), [[1, 1]]),
    (lambda x: ol.zeros(x.shape[0], 1, dtype="int32"), [[0], [0]]),
    (lambda x: ol.ones(2, "int32"), [1, 1]),
    (lambda x: ol.full(2, 3), [3, 3]),
    (lambda x: x.new_zeros(1, 1), [[0]]),
    (lambda x: x.transpose(0, 1), COLUMNS),
    (lambda x: ol.transpose(input=x, dim0=-1, dim1=0), COLUMNS),
    (lambda x: x.swapaxes([1, 0]), COLUMNS),
    (lambda x: x.swapaxes(axis0=0, axis1=1), COLUMNS),
    (lambda x: x.swapdims(perm=[1, 0]), COLUMNS),
    (lambda x: ol.permute(x, 1, 0), COLUMNS),
    (lambda x: x.view(size=[6])[:2].expand(size=[1, 2]), [[0, 1]]),
    (lambda x: x.view("int32")[0, 1], 0x3F800000),
    (lambda x: x.gather(1, index([2], [0])), [[2], [3]]),
    (lambda x: ol.gather(input=x, dim=0, index=index([1, 0])), [[3, 1]]),
    (lambda x: x.gather(index(1), 1), [[1], [4]]),
    (lambda x: x.index_select(1, index(2)), [[2], [5]]),
    (lambda x: x.index_add(0, index(1), x[:1], alpha=2)[1], [3, 6, 9]),
    (lambda x: x.clone().index_add_(0, index(1), x[:1])[1], [3, 5, 7]),
    (lambda x: x.scatter(1, index([2]), x + 7)[0], [0, 1, 7]),
    (lambda x: x.clone().scatter_(1, index([2, 2]), value=3.0, reduce="multiply")[0], [0, 1, 18]),
    (lambda x: x[0].add(other=x[1], alpha=-1), [-3, -3, -3]),
    (lambda x: x[0].clone().subtract_(1, alpha=2), [-2, -1, 0]),
    (lambda x: ol.divide(-x[1], 2, rounding_mode="trunc"), [-1, -2, -2]),
    (lambda x: x[1].clone().divide_(-2, rounding_mode="floor"), [-2, -2, -3]),
    (lambda x: x.mean(dim=1, dtype="float64").view("int32").shape, [4]),
    (lambda x: x.var(dim=1, correction=2), [2, 2]),
    (lambda x: x.var(1, correction=5), [np.inf, np.inf]),
    (lambda x: ol.scale(x[0], 1.0, -1.0, True, "relu"), [0, 0, 1]),
    (lambda x: ol.searchsorted(x[0], x[0], side="right"), [1, 2, 3]),
    (lambda x: ol.median(x, dim=0)[0], [0, 1, 2]),
    (lambda x: ol.median(x, dim=0, mode="avg"), [1.5, 2.5, 3.5]),
    (lambda x: ol.repeat_interleave(input=x, repeats=2, dim=0, output_size=4)[:, 0], [0, 0, 3, 3]),
    (lambda x: (x > 9).unique_consecutive(dim=1), [[False], [False]]),
    (lambda x: x.tensor_split(indices=[2], dim=1)[1], [[2], [5]]),
    (lambda x: ol.nonzero(input=x[0]), [[1], [2]]),
    (lambda x: ol.where(x[0] > 0, input=x[1], other=9.0), [9, 4, 5]),
    (lambda x: ol.normal(2.0, 0.0, size=[1]), [2]),
    (lambda x: x.new_empty([1]).uniform_(**{"from": 3, "to": 4}).floor(), [3]),
    (lambda x: x.topk(1, dim=0).indices + ol.topk(x, 1).values, [[3, 3, 3], [6, 6, 6]]),
    (lambda x: ol.einsum("ij,ij", x, x) + ol.einsum("ij->", x), 70),
    (lambda x: ol.meshgrid([x[0, 1]], x[1, :2], x[0, 2])[1], [[[3], [4]]]),
    (lambda x: ol.add_n([x, x]).add_n().split([1, -1])[1].split(3, 1)[2], [[10]]),
    (lambda x: F.normalize(x[:, :1] - 1, np.inf, None), [[-0.5], [1]]),
    (lambda x: F.normalize(x[:, :1] - 1, np.inf), [[-1], [1]]),
    (lambda x: F.softmax(input=100 * x, dim=0).round()[:, 0], [0, 1]),
    (lambda x: F.normalize(input=x, dim=0, eps=6.0)[1, 0], 0.5),
    (lambda x: F.cosine_similarity(x[:, :1], -x[:, :1], dim=0), [-1]),
    (lambda x: F.layer_norm(input=x[:, 0], normalized_shape=2, eps=6.75).round(3), [-0.5, 0.5]),
    (lambda x: F.cross_entropy(200 * x, target=index(2, 1)), 100),
    (lambda x: F.log_sigmoid(input=x[0, 0] - 200), -200),
    (lambda x: F.one_hot(input=index(1), num_classes=2), [[0, 1]]),
    (lambda x: F.pad(input=x[1], pad=[1, 0]), [0, 3, 4, 5]),
    (lambda x: ol.finfo(type="float16").bits, 16),
    (lambda x: ol.tensor([x[0, 1], 2.0], device=x.device), [1, 2]),
    (lambda x: ol.LongTensor([1.0, 2.0]) + ol.LongTensor(1, 2).shape[1], [3, 4]),
    (lambda x: ol.broadcast_shape(x.shape, [4, 1, 1]), [4, 2, 3]),
    (lambda x: x[0, ol.newaxis].to(ol.half).float64().dtype is ol.double, True),
]


@pytest.mark.parametrize(("spelling", "expected"), SPELLINGS)
def test_a_spelling_eagerly_and_converted(spelling, expected):
    for function in (spelling, jit.to_static(spelling)):
        result = function(ol.to_tensor(ROWS))
        assert (result.tolist() if ol.is_tensor(obj=result) else result) == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.transpose(0, 1, 2), TypeError, "^transpose: expected at most 2"),
        (lambda x: x.transpose(0, 2), IndexError, "^transpose: axis 2"),
        (lambda x: x.gather(1), TypeError, "'index' must be a Tensor"),
        (lambda x: x.mean("a", dtype="float64"), TypeError, "^mean: 'axis'"),
        (lambda x: x.mean(dtype="int32"), TypeError, "floating"),
        (lambda x: x.add(x, beta=1), TypeError, "no argument 'beta'"),
        (lambda x: x.max(dim=1), TypeError, "no argument 'dim'"),
        (lambda x: x.var(unbiased=True, correction=0), ValueError, "not both"),
        (lambda x: x.median(axis=0, dim=0), TypeError, "two names"),
        (lambda x: x.repeat_interleave(2, output_size=3), ValueError, "size 12, not 3"),
        (lambda x: x.scale(act="gelu"), ValueError, "act must be"),
        (lambda x: x.put_along_axis(index([0]), 1.0, 1, "max"), ValueError, "amax"),
        (lambda x: x.put_along_axis(index([3]), 1.0, 1, "amax"), IndexError, "range"),
        (lambda x: ol.searchsorted(x, x, right=True, side="left"), ValueError, "left"),
        (lambda x: ol.broadcast_shapes([2], [1], [3]), ValueError, "2 and 3"),
        (lambda x: ol.FloatTensor([1], [2]), TypeError, "one piece"),
        (lambda x: ol.from_numpy([1]), TypeError, "array"),
        (lambda x: ol.asarray([1], copy=False), ValueError, "no copy"),
        (lambda x: ol.asarray(x, dtype="int32", copy=False), ValueError, "needs a copy"),
        (lambda x: ol.save(x, "unwritten", 1), ValueError, "protocol"),
        (lambda x: x.backward(dump_backward_graph_path="graph"), NotImplementedError, "dump"),
        (lambda x: ol.get_rng_state("gpu"), ValueError, "gpu"),
        (lambda x: x.stride(2), IndexError, "axis 2"),
    ],
)
def test_a_wrong_call_names_its_fault(call, error, message):
    with pytest.raises(error, match=message):
        call(ol.to_tensor(ROWS))


def test_a_condition_may_choose_the_overload_and_the_flag_may_be_set():
    def function(x):
        first, _ = x.tensor_split([1] if x.sum() > 0 else 2)
        made = ol.ones_like(first)
        made.requires_grad = True
        return made

    for sign, size in ((1, 1), (-1, 2)):
        made = jit.to_static(function)(sign * ol.ones([4]))
        assert (made.shape, made.stop_gradient) == ([size], False)


def test_ties_share_a_gradient_and_zeros_do_not_spoil_a_product():
    x = ol.to_tensor([2.0, 3.0, 4.0], stop_gradient=False)
    src = ol.to_tensor([2.0, 2.0, 0.0, 5.0, 0.0, 0.0], stop_gradient=False)
    places = index(0, 0, 1, 1, 2, 2)
    largest = ol.grad(x.scatter_reduce(0, places, src, "amax").sum() * 3, [x, src])
    assert [each.tolist() for each in largest] == [[1, 0, 3], [1, 1, 0, 3, 0, 0]]
    first = ol.grad(x.scatter_reduce(0, places, src, "prod").sum(), [x, src], create_graph=True)
    assert [each.tolist() for each in first] == [[4, 0, 0], [4, 4, 15, 0, 0, 0]]
    assert ol.grad(first[1].sum(), src)[0].tolist() == [2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize("reduce", ["amax", "amin"])
def test_an_extreme_keeps_nan(reduce):
    result = ol.ones([2]).scatter_reduce(0, index(0, 0), index(np.nan, 5.0), reduce)
    np.testing.assert_equal(result.numpy(), [np.nan, 1])


def test_what_a_tensor_says_of_its_memory():
    base = ol.to_tensor(ROWS, "float64")
    x = base[1:, 1:]
    assert (x.offset, x.data_ptr() - base.data_ptr(), x.itemsize) == (32, 32, 8)
    assert (x.stride(), x.get_strides(), x.stride(-2), x.ndimension()) == ([3, 1], [3, 1], 3, 2)
    assert (x.device, x.get_device(), x.is_dense(), x.is_dist()) == ("cpu", -1, True, False)
    assert (base.inplace_version, x.add_(1).inplace_version, base.inplace_version) == (0, 1, 1)
    assert [ol.is_integer(each) for each in (x, x.int8(), x > 0)] == [False, True, False]
    rows = base.to_sparse_coo(1)
    assert [(t.sparse_dim(), t.dense_dim()) for t in (base, rows)] == [(0, 2), (1, 1)]
    assert (rows.is_same_shape(base), rows.is_same_shape(x)) == (True, False)


def test_what_a_tensor_says_of_its_gradient():
    x = ol.ones([2])
    assert (x.requires_grad, x.grad_fn, x.gradient()) == (False, None, None)
    x.requires_grad = True
    y = x.exp().sum()
    assert (x.stop_gradient, x.grad_fn.name(), y.grad_fn.name()) == (False, "leaf", "sum")
    y.backward()
    assert x.gradient().tolist() == x.grad_.tolist() == x.exp().tolist()


def test_a_name_is_a_tensor_s_own_until_one_is_given():
    x, y = ol.ones([1]), ol.ones([1])
    assert x.name == x.name != y.name
    assert copy.deepcopy(x).name != x.name
    x.name = "given"
    assert copy.deepcopy(x).name == "given"
    assert (x.persistable, ol.create_parameter([1]).persistable) == (False, True)


def test_constructors_copy_unless_told_not_to():
    array = np.zeros(2)
    copies = [f(array) for f in (ol.from_numpy, ol.as_tensor, ol.asarray, ol.DoubleTensor)]
    copies.append(ol.from_dlpack(dlpack=array, copy=True))
    shared = ol.asarray(array, copy=False)
    array += 1
    assert [each.tolist() for each in (*copies, shared)] == [[0, 0]] * 5 + [[1, 1]]
    assert (ol.ByteTensor().shape, ol.ByteTensor().dtype) == ([0], ol.uint8)
    array.flags.writeable = False
    with pytest.raises(BufferError, match="read-only"):
        ol.from_dlpack(array, copy=False)


def test_a_generator_is_the_global_one():
    generator = ol.Generator().manual_seed(7)
    state, drawn = generator.get_state(), ol.rand([2]).tolist()
    ol.manual_seed(7)
    assert (generator.initial_seed(), ol.rand([2]).tolist()) == (7, drawn)
    assert generator.seed() == generator.initial_seed() != 7
    generator.set_state(state)
    assert ol.rand([2]).tolist() == drawn


def test_shapes_and_batches():
    size = ol.Size([2, 3])
    assert (size.numel(), size == (2, 3), size != (2, 3), size == [2, 3]) == (6, True, False, True)
    assert ol.broadcast_shapes([-1, 1, -1], [3, 1], [1, 1, 4]) == [-1, 3, 4]
    assert list(ol.batch(lambda: range(5), 2)()) == [[0, 1], [2, 3], [4]]
    assert list(ol.batch(lambda: range(5), 2, drop_last=True)()) == [[0, 1], [2, 3]]
