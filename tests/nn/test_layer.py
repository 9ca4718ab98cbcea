import copy
import pickle

import numpy as np
import pytest

import oarlock
from oarlock import nn


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.scale = self.create_parameter([1], default_initializer=nn.initializer.Constant(2.0))
        self.body = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1D(3))
        self.register_buffer("count", oarlock.zeros([1], "int64"))
        self.scratch = oarlock.ones([1])

    def forward(self, x):
        return self.body(x) * self.scale


def names(members):
    return [name for name, _ in members]


def values(layer):
    return {key: tensor.tolist() for key, tensor in layer.state_dict().items()}


def test_members_are_found_under_dotted_paths():
    net = Net()
    weights = ["body.0.weight", "body.0.bias", "body.1.weight", "body.1.bias"]
    statistics = ["body.1._mean", "body.1._variance"]
    assert names(net.named_parameters()) == ["scale", *weights]
    assert names(net.named_parameters("net", include_sublayers=False)) == ["net.scale"]
    assert names(net.named_buffers()) == ["count", "scratch", *statistics]
    assert names(net.named_sublayers()) == ["body", "body.0", "body.1"]
    assert list(net.state_dict()) == ["scale", "count", *weights, *statistics]
    assert net.state_dict()["scale"] is net.scale


def test_parameters_are_named_after_their_layer():
    first, second = nn.LayerNorm(1), nn.LayerNorm(1, weight_attr="gain")
    assert first.full_name().startswith("layer_norm_")
    names = [p.name for p in (*first.parameters(), first.create_parameter([1]))]
    assert names == [f"{first.full_name()}.{end}" for end in ("w_0", "b_0", "w_1")]
    assert second.weight.name == "gain"
    assert second.bias.name != first.bias.name


def test_shared_members_and_a_link_to_the_owner():
    net = nn.Layer()
    net.first = net.second = nn.Linear(2, 2, bias_attr=False)
    net.first.owner = net
    assert names(net.named_parameters()) == ["first.weight"]
    assert list(net.state_dict()) == ["first.weight", "second.weight"]
    assert not net.eval().first.training
    assert "Layer(...)" in repr(net)


def test_replacing_and_deleting_members():
    net = Net()
    with pytest.raises(TypeError, match="set_value"):
        net.scale = net.scale * 2
    net.count = net.count + 1
    net.body = None
    del net.scale
    assert values(net) == {"count": [1]}
    assert net.sublayers() == []


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.Layer()(1), NotImplementedError, "does not define forward"),
        (lambda: Net().add_sublayer("a.b", nn.ReLU()), ValueError, "dots"),
        (lambda: Net().add_sublayer("train", nn.ReLU()), ValueError, "already has"),
        (lambda: Net().register_buffer("x", [1]), TypeError, "must be a Tensor"),
        (lambda: nn.Sequential(nn.ReLU), TypeError, "must be a Layer"),
        (lambda: nn.Sequential([nn.ReLU(), nn.ReLU(), nn.ReLU()]), TypeError, "one by one"),
        (lambda: nn.Sequential(("a", nn.ReLU()), ("a", nn.ReLU())), ValueError, "named 'a'"),
        (lambda: nn.Linear(0, 2), ValueError, "in_features must be positive"),
        (lambda: nn.Linear(2, 2.0), TypeError, "out_features must be an int"),
        (lambda: nn.Linear(2, 2, weight_attr=3), TypeError, "ParamAttr"),
        (lambda: nn.Conv2D(3, 4, 3, groups=2), ValueError, "groups"),
        (lambda: nn.Conv2D(3, 4, [3]), ValueError, "kernel_size"),
        (lambda: nn.Dropout(1.5), ValueError, "between 0 and 1"),
        (lambda: nn.Embedding(4, 2, 4), ValueError, "padding_idx"),
        (lambda: nn.MSELoss("max"), ValueError, "reduction"),
        (lambda: nn.MultiHeadAttention(6, 4), ValueError, "must divide"),
        (lambda: nn.BatchNorm2D(2)(oarlock.ones([3, 2])), ValueError, "4 axes"),
        (lambda: Net().to(dtype="int32"), TypeError, "floating"),
    ],
)
def test_misuse_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_hooks_replace_inputs_and_outputs_until_removed():
    layer = nn.ReLU()
    before = layer.register_forward_pre_hook(lambda _, args: args[0] + 1)
    after = layer.register_forward_post_hook(lambda _, args, out: out * 10)
    x = oarlock.to_tensor([-0.5])
    assert layer(x).item() == 5.0
    before.remove()
    after.remove()
    assert layer(x).item() == 0.0


def test_set_state_dict_copies_and_reports_keys():
    source, target = Net(), Net()
    weight = target.body[0].weight
    state = {key: value.numpy() for key, value in source.state_dict().items()}
    assert target.set_state_dict(state) == ([], [])
    assert values(target) == values(source)
    assert target.body[0].weight is weight
    state["other"] = state.pop("scale")
    with pytest.warns(UserWarning, match="missing keys 'scale'; unexpected keys 'other'") as caught:
        assert target.set_state_dict(state) == (["scale"], ["other"])
    assert caught[0].filename == __file__


def test_a_state_dict_that_does_not_fit_changes_nothing():
    net = Net()
    before = values(net)
    state = {**Net().state_dict(), "body.1.bias": oarlock.ones([1])}
    with pytest.raises(ValueError, match=r"'body.1.bias' must have shape \[3\], got \[1\]"):
        net.set_state_dict(state)
    assert values(net) == before


def test_a_state_dict_may_swap_two_tensors():
    norm = nn.LayerNorm(1)
    norm.set_state_dict({"weight": norm.bias, "bias": norm.weight})
    assert values(norm) == {"weight": [0.0], "bias": [1.0]}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_independent_and_keep_ties(duplicate):
    net = Net()
    net.tied = net.scale
    net.body[0].bias.trainable = False
    other = duplicate(net)
    assert values(other) == values(net)
    assert other.tied is other.scale
    assert [p.trainable for p in other.parameters()] == [True, True, False, True, True]
    other.scale.set_value([5.0])
    assert net.scale.item() == 2.0
    other(oarlock.randn([4, 2])).sum().backward()
    assert other.scale.grad is not None
    assert net.scale.grad is None


@pytest.mark.parametrize(("place", "dtype"), [("cpu", "float64"), ("npu:1", "float32")])
def test_training_continues_after_a_move(place, dtype):
    moved = nn.Linear(2, 1)
    stayed = copy.deepcopy(moved)
    moved.register_buffer("count", oarlock.zeros([1], "int64"))
    for layer in (moved, stayed):
        optimizer = oarlock.optimizer.Adam(0.1, parameters=layer.parameters())
        for step in range(3):
            if step == 1 and layer is moved:
                layer.to(place, dtype)
            layer(oarlock.ones([1, 2]).to(layer.weight)).sum().backward()
            optimizer.step()
    assert (moved.weight.place, moved.weight.grad.dtype.name) == (place, dtype)
    assert (moved.count.place, moved.count.dtype) == (place, oarlock.int64)
    np.testing.assert_allclose(moved.weight.numpy(), stayed.weight.numpy(), atol=1e-5)


def test_list_containers_renumber():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.GELU()
    layers = nn.LayerList([a, c])
    layers.insert(1, b)
    assert list(layers.named_children()) == [("0", a), ("1", b), ("2", c)]
    del layers[0]
    layers[-1] = a
    assert list(layers.named_children()) == [("0", b), ("1", a)]
    assert list(layers[::-1]) == [a, b]

    parameters = nn.ParameterList(oarlock.create_parameter([size]) for size in (1, 2))
    parameters[-1] = oarlock.create_parameter([3])
    assert [(name, p.shape) for name, p in parameters.named_parameters()] == [
        ("0", [1]),
        ("1", [3]),
    ]


def test_sequential_and_dict_containers():
    chain = nn.Sequential(
        ("first", nn.ReLU()), ("second", nn.Hardtanh(-1, 2)), ("third", nn.Tanh())
    )
    assert chain["second"] is chain[1] is chain.second
    assert chain[:2](oarlock.to_tensor([-3.0, 3.0])).tolist() == [0.0, 2.0]
    table = nn.LayerDict({"a": nn.Linear(1, 1, bias_attr=False), "b": nn.ReLU()})
    assert isinstance(table.pop("b"), nn.ReLU)
    assert (list(table), list(table.state_dict())) == (["a"], ["a.weight"])


def test_repr_shows_the_tree():
    assert repr(nn.Sequential(nn.Linear(2, 3), nn.Sequential(nn.ReLU()))).splitlines() == [
        "Sequential(",
        "  (0): Linear(in_features=2, out_features=3)",
        "  (1): Sequential(",
        "    (0): ReLU()",
        "  )",
        ")",
    ]


@pytest.mark.parametrize(
    ("initializer", "shape", "mean", "deviation"),
    [
        (None, [300, 100], 0, (2 / 400) ** 0.5),
        (nn.initializer.Constant(3.0), [5], 3, 0),
        (nn.initializer.Assign([1.0, 3.0]), [2], 2, 1),
        (nn.initializer.Uniform(1, 3), [30000], 2, 3**-0.5),
        (nn.initializer.Normal(1, 2), [30000], 1, 2),
        (nn.initializer.TruncatedNormal(0, 1, -1, 1), [30000], 0, 0.5396),
        (nn.initializer.XavierNormal(), [60, 40, 3, 3], 0, (2 / 900) ** 0.5),
        (nn.initializer.KaimingNormal(), [60, 40, 3, 3], 0, (2 / 360) ** 0.5),
        (nn.initializer.KaimingUniform(nonlinearity="linear"), [300, 100], 0, 300**-0.5),
    ],
)
def test_initializers_have_their_moments(initializer, shape, mean, deviation):
    oarlock.seed(0)
    drawn = oarlock.create_parameter(shape, attr=initializer).numpy()
    assert drawn.mean() == pytest.approx(mean, abs=0.03 * deviation)
    assert drawn.std() == pytest.approx(deviation, rel=0.02)
