"""Each aclnn kernel and its gradient against the CPU's, with falling back switched off."""

import numpy as np
import pytest

import oarlock
from oarlock.nn import functional as F

UNARY = [oarlock.neg, oarlock.exp, oarlock.log, oarlock.sqrt, oarlock.square, oarlock.tanh]
UNARY += [F.sigmoid, F.relu, F.gelu, F.softmax, F.log_softmax, oarlock.sum, oarlock.assign]
BINARY = [oarlock.add, oarlock.subtract, oarlock.multiply, oarlock.divide]
BROADCASTS = [((2, 3), (2, 3)), ((2, 1, 3), (4, 1)), ((), (3,)), ((1, 3), (3,)), ((3,), (0, 3))]
PRODUCTS = [
    ((3,), (3,)),
    ((3,), (3, 3)),
    ((3, 3), (3,)),
    ((2, 3, 3), (3,)),
    ((3,), (2, 3, 3)),
    ((2, 3, 3), (3, 3)),
    ((3, 3), (2, 3, 3)),
    ((2, 3, 3), (2, 3, 3)),
    ((2, 1, 3, 3), (4, 3, 3)),
]


def random(*shape, low=-2.0):
    generator = np.random.default_rng([len(shape), *shape])
    return generator.uniform(low, 2.0, shape).astype(np.float32)


def results_on(place, function, arrays):
    leaves = [oarlock.to_tensor(a, place=place, stop_gradient=a.dtype.kind != "f") for a in arrays]
    out = function(*leaves)
    assert out.place == place
    out.backward(oarlock.to_tensor(random(*out.shape), place=place))
    return [out.numpy()] + [leaf.grad.numpy() for leaf in leaves if not leaf.stop_gradient]


def check(function, *arrays):
    expected = results_on("cpu", function, arrays)
    for actual, wanted in zip(results_on("npu:0", function, arrays), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("shape", [(), (5,), (2, 3, 4), (0, 3)])
@pytest.mark.parametrize("op", UNARY, ids=lambda op: op.__name__)
def test_unary(op, shape):
    check(op, random(*shape, low=0.1 if op in (oarlock.log, oarlock.sqrt) else -2.0))


@pytest.mark.parametrize("shapes", BROADCASTS)
@pytest.mark.parametrize("op", BINARY, ids=lambda op: op.__name__)
def test_binary(op, shapes):
    check(op, random(*shapes[0]), random(*shapes[1], low=0.5))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: oarlock.scale(x, 3.0),
        lambda x: oarlock.scale(x, 3.0, 2.0),
        lambda x: oarlock.scale(x, 3.0, 2.0, bias_after_scale=False),
        lambda x: (1 - x * 2) / 3,
        lambda x: F.gelu(x, approximate=True),
        lambda x: F.softmax(x, axis=0),
        lambda x: F.log_softmax(x * 1000, axis=1) / 1000,
        lambda x: x.sum([0, -1]),
        lambda x: x.sum(1, keepdim=True),
        lambda x: x.mean(),
        lambda x: x.mean([2, 0], keepdim=True),
        lambda x: x.transpose([2, 0, 1]).exp().mean(1),
        lambda x: x.reshape([1, 24]).expand([3, 24]).tanh(),
        lambda x: x.astype("float64").astype("float32"),
        lambda x: x * oarlock.full_like(x, 2, dtype="int64"),
        lambda x: F.relu_((x * 2).add_(x).scale_(2.0, 1.0)),
    ],
)
def test_attributes_views_and_in_place_forms(function):
    check(function, random(2, 3, 4))


@pytest.mark.parametrize("transposes", [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("shapes", PRODUCTS)
def test_matmul(shapes, transposes):
    check(
        lambda x, y: oarlock.matmul(x, y, *transposes), random(*shapes[0]), random(*shapes[1]) + 1
    )


@pytest.mark.parametrize("rows", [(), (5,), (2, 5), (0,)])
def test_linear(rows):
    check(F.linear, random(*rows, 3), random(3, 4), random(4))
    check(F.linear, random(*rows, 3), random(3, 4))


@pytest.mark.parametrize("name", ["none", "relu", "gelu", "gelu_tanh", "tanh", "sigmoid", "silu"])
def test_fused_linear_activation(name):
    def fused(*tensors):
        result = F.fused_linear_activation(*tensors, name)
        return result[0] if isinstance(result, tuple) else result

    check(fused, random(2, 5, 3), random(3, 4), random(4))


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 4)])
def test_layer_norm(shape):
    x, weight = random(2, 3, 4), random(*shape)
    check(lambda x, w, b: F.layer_norm(x, shape, w, b), x, weight, weight + 1)
    check(lambda x, b: F.layer_norm(x, shape, None, b), x, weight)
    check(lambda x: F.layer_norm(x, shape, epsilon=0.5), x)


@pytest.mark.parametrize("padding", [None, 1, -1, 2])
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_embedding(dtype, padding):
    ids = np.array([[0, 4, 1], [1, 1, 3]], dtype)
    check(lambda x, w: F.embedding(x, w, padding_idx=padding), ids, random(5, 3))


@pytest.mark.parametrize("bad", [-1, 5, 2**40])
def test_a_bad_id_never_reaches_the_device(bad):
    with oarlock.device_guard("npu:0"), pytest.raises(IndexError, match=f"embedding.*{bad}"):
        F.embedding(oarlock.to_tensor([0, bad]), oarlock.ones([5, 3]))


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("labels", [[2, 0, 3], [[2], [0], [3]], [1]])
def test_cross_entropy(labels, reduction):
    logits = random(len(labels), 4) * 50
    check(lambda x, y: F.cross_entropy(x, y, reduction=reduction), logits, np.array(labels))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"weight_decay": 0.1}),
        ("Momentum", {}),
        ("Momentum", {"use_nesterov": True, "weight_decay": 0.1}),
        ("Adam", {"weight_decay": 0.1}),
        ("AdamW", {"weight_decay": 0.1}),
    ],
)
def test_optimizers(name, options):
    def train(place):
        with oarlock.device_guard(place):
            oarlock.seed(1)
            layer = oarlock.nn.Linear(3, 4)
            layer.weight.set_value(random(3, 4))
            kind = getattr(oarlock.optimizer, name)
            optimizer = kind(learning_rate=0.1, parameters=layer.parameters(), **options)
            for _ in range(4):
                layer(oarlock.to_tensor(random(5, 3))).square().mean().backward()
                optimizer.step()
                optimizer.clear_grad()
        return layer.weight.numpy()

    np.testing.assert_allclose(train("npu:0"), train("cpu"), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "name", ["Adadelta", "Adagrad", "Adamax", "ASGD", "Lamb", "NAdam", "RAdam", "RMSProp", "Rprop"]
)
def test_optimizers_that_are_made_of_other_ops(name):
    test_optimizers(name, {})


@pytest.mark.parametrize("name", ["SimpleRNN", "GRU", "LSTM"])
def test_recurrent_layers(name):
    def read(x):
        oarlock.seed(0)
        return getattr(oarlock.nn, name)(3, 4, direction="bidirect").to(x.place)(x)[0]

    check(read, random(2, 3, 3))


@pytest.mark.parametrize("order", [0, 1, 2, 3, np.inf])
def test_clipping_in_place(order):
    def clipped(place):
        x = oarlock.to_tensor(random(2, 3), place=place, stop_gradient=False)
        (x * x * 1e30).sum().backward()
        return oarlock.nn.utils.clip_grad_norm_(x, 0.5, order).item(), *x.grad.numpy().flat

    assert clipped("npu:0") == pytest.approx(clipped("cpu"), rel=1e-5)


def test_fills_are_exact_and_checked():
    with oarlock.device_guard("npu:0"):
        assert oarlock.full([2], 2**62 + 1, "int64").tolist() == [2**62 + 1] * 2
        assert oarlock.shape(oarlock.zeros([2, 3], "bool")).tolist() == [2, 3]
        with pytest.raises(OverflowError):
            oarlock.full([2], 256, "uint8")


@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize("padding", [[0, 1, 2, 0], [2, 2], [0, 1, 0, 1], [1, 0, 0, 2]])
@pytest.mark.parametrize("size", [(5, 6), (4, 7)])
def test_pooling_with_padding_that_aclnn_lacks(size, padding, ceil_mode):
    images, windows = random(2, 2, *size), ([3], [2, 3], padding, ceil_mode)
    check(lambda x: oarlock._ops.max_pool2d(x, *windows)[0], images)
    for options in ({"exclusive": True}, {"exclusive": False}, {"divisor": 5}):
        check(lambda x, options=options: oarlock._ops.avg_pool2d(x, *windows, **options), images)


@pytest.mark.parametrize("padding", [0, [1, 0, 1, 0]])
def test_max_pooling_keeps_nan_and_negative_infinity(padding):
    images = random(1, 2, 4, 4)
    images[0, 0, :2, :2], images[0, 1, 0, 1], images[0, 1, 0, 0] = -np.inf, np.nan, np.inf
    check(lambda x: F.max_pool2d(x, 2, padding=padding), images)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_one_half_is_sorted(dtype):
    assert oarlock.to_tensor([[2.0], [1.0]], dtype, "npu:0").sort().tolist() == [[2], [1]]


@pytest.mark.parametrize("axis", [None, 1])
def test_dropout_drops_a_share_and_the_same_in_its_gradient(axis):
    def dropped():
        x = oarlock.to_tensor(np.ones((3, 1000), "float32"), place="npu:0", stop_gradient=False)
        out = F.dropout(x, 0.75, axis)
        out.sum().backward()
        assert x.grad.tolist() == out.tolist()
        return out.numpy()

    oarlock.seed(1)
    first, second = dropped(), dropped()
    oarlock.seed(1)
    assert dropped().tolist() == first.tolist() != second.tolist()
    assert (set(first.flat), first.mean()) == ({0, 4}, pytest.approx(1, abs=0.2))
    assert (first[0] == first[1]).all() == (axis == 1)


def test_exploding_gradients_are_clipped_without_float64():
    grads = [oarlock.to_tensor([size], place="npu:0") for size in (3e30, -4e30, 0.0)]
    clipped = oarlock.nn.ClipGradByGlobalNorm(10)([(grad, grad) for grad in grads])
    assert [grad.item() for _, grad in clipped] == pytest.approx([6, -8, 0])


@pytest.mark.parametrize(
    ("function", "shapes", "operators"),
    [
        (
            lambda x: F.cross_entropy(x, oarlock.to_tensor([1, -100], place=x.place)),
            [(2, 3)],
            "NLLLoss NLLLossBackward",
        ),
        (lambda x, w: F.rms_norm(x, [3], w)[0], [(2, 3), (3,)], "RmsNorm RmsNormGrad"),
        (
            lambda q, k: F.scaled_dot_product_attention(q, k, k, is_causal=True, enable_gqa=True),
            [(2, 3, 4, 5), (2, 3, 2, 5)],
            "FlashAttentionScore FlashAttentionScoreGrad",
        ),
    ],
)
def test_an_op_takes_its_own_operators(function, shapes, operators, simulator):
    before = {name: simulator.calls(f"aclnn{name}") for name in operators.split()}
    check(function, *(random(*shape) for shape in shapes))
    assert [name for name in before if simulator.calls(f"aclnn{name}") == before[name]] == []


@pytest.mark.parametrize(
    ("function", "operator"),
    [
        (lambda x: x + 2, "Adds"),
        (lambda x: 2 - x, "Rsubs"),
        (lambda x: 2 * x, "Muls"),
        (lambda x: x / 2, "Divs"),
        (lambda x: x**3, "PowTensorScalar"),
        (lambda x: oarlock.less_than(2, x), "GtScalar"),
    ],
)
def test_a_number_goes_to_the_scalar_form(function, operator, simulator):
    x = oarlock.to_tensor([1.0, 4.0], place="npu:0")
    counted = f"aclnn{operator}", "aclnnInplaceFillScalar", "aclrtMemcpy"
    before = np.array([simulator.calls(name) for name in counted])
    out = function(x)
    assert list([simulator.calls(name) for name in counted] - before) == [1, 0, 0]
    assert out.tolist() == function(x.cpu()).tolist()


def test_a_number_is_not_rounded_to_a_half():
    x = oarlock.to_tensor([2.0**-10], "float16", "npu:0")
    assert ((x * 65536).item(), oarlock.scale(x, 65536.0).item()) == (64, 64)
    assert (x * oarlock.to_tensor(65536.0, place="npu:0")).item() == 64


def test_a_large_int32_has_an_exact_remainder():
    values = [2**24 + 1, 2**31 - 1, -(2**31) + 1]
    x = oarlock.to_tensor(values, "int32", "npu:0")
    for divisor in [-10, oarlock.to_tensor([-10], "int32", "npu:0") + 0]:
        out = x % divisor
        assert (out.dtype, out.tolist()) == (oarlock.int32, [value % -10 for value in values])
