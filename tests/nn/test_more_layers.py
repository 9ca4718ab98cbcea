import numpy as np
import pytest

import oarlock as ol
from oarlock import nn

RNG = np.random.default_rng(0)
MODES = {"Zero": "constant", "Reflection": "reflect", "Replication": "edge", "Circular": "wrap"}


def random(*shape):
    return RNG.normal(size=shape).astype("float32")


def assert_close(found, expected):
    np.testing.assert_allclose(found.numpy(), expected, 1e-5, 1e-6, strict=True)


@pytest.mark.parametrize("kind", MODES)
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_padding_starts_from_the_last_axis(kind, rank):
    x, pairs = random(*[3] * (rank + 2)), [(1, 2), (0, 1), (2, 0)][:rank]
    layer = getattr(nn, f"{kind}Pad{rank}D")([count for pair in pairs for count in pair])
    assert_close(layer(ol.to_tensor(x)), np.pad(x, [(0, 0), (0, 0), *pairs[::-1]], MODES[kind]))


def test_padding_takes_a_value_and_channels_last():
    x = random(1, 2, 2, 3)
    expected = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=7)
    assert_close(nn.ConstantPad2D(1, 7.0, "NHWC")(ol.to_tensor(x)), expected)


def test_bilinear_cosine_and_unflatten():
    x, y = random(5, 2), random(5, 6)
    layer = nn.Bilinear(2, 6, 3, bias_attr=nn.initializer.Constant(1.0))
    expected = np.einsum("ni,kij,nj->nk", x, layer.weight.numpy(), y) + 1
    assert_close(layer(ol.to_tensor(x), ol.to_tensor(y)), expected)
    assert_close(nn.Unflatten(-1, [2, -1])(ol.to_tensor(y)), y.reshape(5, 2, 3))
    cosines = nn.CosineSimilarity(0)(ol.to_tensor(x), ol.to_tensor(-2 * x))
    assert_close(cosines, np.float32([-1, -1]))


@pytest.mark.parametrize(
    ("options", "uses_batch"),
    [
        ({}, True),
        ({"is_test": True}, False),
        ({"is_test": True, "trainable_statistics": True}, True),
        ({"use_global_stats": True, "trainable_statistics": True}, False),
    ],
)
def test_the_older_batch_norm_picks_its_statistics(options, uses_batch):
    x = RNG.normal(size=(4, 3, 2)) + 1
    layer = nn.BatchNorm(2, "relu", momentum=0.5, dtype="float64", data_layout="NHWC", **options)
    mean, variance = (x.mean((0, 1)), x.var((0, 1))) if uses_batch else (np.zeros(2), 1)
    assert_close(layer(ol.to_tensor(x)), ((x - mean) / np.sqrt(variance + 1e-5)).clip(0))
    assert_close(layer._mean, mean / 2)


def test_containers_grow_and_shrink():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.Linear(1, 1)
    chain = nn.Sequential(("first", a), b).insert(-1, c).extend([a])
    assert list(chain._sub_layers.items()) == [("first", a), ("1", c), ("2", b), ("3", a)]
    layers = nn.LayerList([a]) + nn.LayerList([b])
    layers += [c]
    assert (layers.pop(0), list(layers.state_dict())) == (a, ["1.weight", "1.bias"])
    named = nn.LayerDict({"clear": a})
    nn.LayerDict.clear(named)
    assert len(named) == 0
    parameters = nn.ParameterDict(nn.ParameterDict([("w", c.weight)]))
    parameters["b"] = c.bias
    assert list(parameters) == list(parameters.state_dict()) == ["w", "b"]
    assert parameters["w"] is c.weight


def model():
    return nn.Sequential(nn.Linear(2, 3), nn.Sequential(nn.BatchNorm1D(3), nn.ReLU()))


def test_members_are_found_and_replaced_by_path():
    net = model()
    assert net.get_parameter("1.0.bias") is net[1][0].bias
    assert net.get_buffer("1.0._mean") is net[1][0]._mean
    net.set_sublayer("1.1", net[0], strict=True)
    assert net.get_sublayer("1.1") is net[0]
    assert [path for path, _ in net.named_modules()] == ["", "0", "1", "1.0"]
    assert [path for path, _ in net.named_sublayers(layers_set={net[0]})] == ["1", "1.0"]
    assert len(list(net.named_parameters(remove_duplicate=False))) == 6
    with pytest.raises(AttributeError, match=r"no layer at '1\.2'"):
        net.set_sublayer("1.2", nn.ReLU(), strict=True)


def test_a_member_may_have_the_name_of_a_shorthand():
    layers = nn.LayerDict({"type": nn.Linear(1, 1)})
    assert list(layers.double().state_dict()) == ["type.weight", "type.bias"]


def test_modes_dtypes_and_gradients_have_shorthands():
    net = model().double().float(nn.BatchNorm1D).train(False)
    assert [each.dtype for each in net.parameters()] == [ol.float32] * 2 + [ol.float64] * 2
    assert not any(layer.training for layer in net.modules())
    net.type("float32")(ol.ones([2, 2])).sum().backward()
    net.zero_grad()
    assert net[0].weight.grad is None
    assert all(each.stop_gradient for each in net.half().requires_grad_(False).parameters())


def test_state_dicts_take_their_options():
    layer = nn.Linear(1, 1)
    state = layer.state_dict(destination={"x": 0}, structured_name_prefix="a.", keep_vars=False)
    assert list(state) == ["x", "a.weight", "a.bias"]
    assert state["a.bias"].stop_gradient
    with pytest.raises(RuntimeError, match=r"missing_keys=\['weight'\]"):
        layer.load_state_dict({"bias": ol.ones([1])})
    assert layer.bias.item() == 0
    assert layer.load_state_dict({"bias": ol.ones([1])}, strict=False).missing_keys == ["weight"]
    assert layer.bias.item() == 1
    layer.set_state_dict({each.name: each * 3 for each in layer.parameters()}, False)
    assert layer.bias.item() == 3


@pytest.mark.parametrize("convert", [lambda function: function, ol.jit.to_static])
def test_hooks_go_first_and_see_keywords(convert):
    layer = nn.Identity()
    layer.register_forward_pre_hook(
        lambda _, args, kwargs: (args, {"input": kwargs["input"] + 1}), with_kwargs=True
    )
    layer.register_forward_post_hook(lambda _, args, output: output * 10)
    layer.register_forward_post_hook(
        lambda _, args, kwargs, output: output + kwargs["input"], prepend=True, with_kwargs=True
    )
    assert convert(lambda x: layer(input=x))(ol.ones([1])).item() == 40


def test_summary_lists_layers_and_leaves_the_model_as_it_was(capsys):
    net = model()
    net[0].bias.trainable = False
    net[1][1].eval()
    assert ol.summary(net, (None, 2)) == {"total_params": 15, "trainable_params": 12}
    _, _, *rows, _, totals = capsys.readouterr().out.splitlines()
    assert [" ".join(row.split()) for row in rows] == [
        "0 (Linear) [1, 2] [1, 3] 9",
        "1.0 (BatchNorm1D) [1, 3] [1, 3] 6",
        "1.1 (ReLU) [1, 3] [1, 3] 0",
    ]
    assert totals == "Parameters: 15, trainable: 12"
    with pytest.raises(ValueError, match="linear"):
        ol.summary(net, input=ol.ones([1, 5]))
    assert [layer.training for layer in net.sublayers()] == [True, True, True, False]
    assert not net[0]._forward_post_hooks


def test_summary_takes_specs_and_gives_a_recurrent_layer_one_row(capsys):
    net = nn.Sequential(nn.Embedding(3, 2), nn.GRU(2, 1))
    assert ol.summary(net, [ol.static.InputSpec([None, 4], "int64")])["total_params"] == 21
    *_, row, _, _ = lines = capsys.readouterr().out.splitlines()
    assert (len(lines), " ".join(row.split())) == (6, "1 (GRU) [1, 4, 2] [1, 4, 1], [1, 1, 1] 15")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.Pad2D([1, 1]), "one number or 4"),
        (lambda: nn.Pad1D(1, "mirror"), "mode must be"),
        (lambda: nn.ZeroPad1D(1, "NCHW"), "data_format must be"),
        (lambda: nn.Pad2D(1)(ol.ones([2, 2])), "takes NCHW"),
        (lambda: nn.Unflatten(2, [1])(ol.ones([2, 2])), "no axis 2"),
        (lambda: nn.BatchNorm(2, "best"), "must name a function"),
        (lambda: nn.Bilinear(1, 1, 1)(ol.ones([1]), ol.ones([1])), "x1 must be 2-d"),
        (lambda: ol.summary(nn.ReLU()), "input_size or input"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
