"""Each aclnn kernel and its gradient against the CPU's, with falling back switched off."""

import numpy as np
import pytest

import oarlock
from oarlock import npu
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


def test_fills_are_exact_and_checked():
    with oarlock.device_guard("npu:0"):
        assert oarlock.full([2], 2**62 + 1, "int64").tolist() == [2**62 + 1] * 2
        assert oarlock.shape(oarlock.zeros([2, 3], "bool")).tolist() == [2, 3]
        with pytest.raises(OverflowError):
            oarlock.full([2], 256, "uint8")


def test_other_calls_fall_back_with_one_warning_or_fail():
    x = oarlock.to_tensor([0.5], place="npu:0")
    with pytest.raises(NotImplementedError, match=r"sin.*falling back to the CPU is switched off"):
        oarlock.sin(x)
    npu.set_cpu_fallback("warn")
    npu.reset_cpu_fallback_counts()
    with pytest.warns(RuntimeWarning, match="falls back") as warnings:
        results = [oarlock.sin(x), oarlock.sin(x), oarlock.exp(x.astype("float64"))]
    assert len(warnings) == 2
    assert npu.cpu_fallback_counts() == {"sin": 2, "exp": 1}
    assert [r.place for r in results] == ["npu:0"] * 3
    assert [r.item() for r in results] == pytest.approx([np.sin(0.5), np.sin(0.5), np.exp(0.5)])


@pytest.mark.usefixtures("simulator")
def test_a_missing_operator_falls_back_without_harming_an_in_place_target(run_script):
    output = run_script(
        """
        import warnings
        warnings.simplefilter("ignore")
        print(oarlock.ones([2]).to("npu").scale_(3.0, 1.0).tolist(), npu.cpu_fallback_counts())
        """,
        OARLOCK_NPU_SIMULATOR_HIDE="aclnnAdds,optional",
    )
    assert output == "[4.0, 4.0] {'scale': 1}\n"
