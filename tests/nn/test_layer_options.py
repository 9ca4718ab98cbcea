"""Hooks, state and precision of `Layer`, an optimizer's two halves, and layers' rarer arguments."""

import functools

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from oarlock.nn import functional


class Failing(nn.Layer):
    def forward(self, x):
        raise KeyError("forward")


def test_only_a_hook_with_always_call_runs_after_an_exception():
    layer, seen = Failing(), []
    layer.register_forward_post_hook(lambda *_: seen.append("plain"))
    layer.register_forward_hook(lambda *_: 1 / 0, always_call=True)
    layer.register_forward_hook(lambda _, args, out: seen.append((args, out)), always_call=True)
    with pytest.raises(KeyError, match="forward"), pytest.warns(match="ZeroDivisionError"):
        layer(3)
    assert seen == [((3,), None)]


def test_a_hook_with_always_call_runs_once_when_a_later_one_fails():
    layer, seen = nn.Identity(), []
    layer.register_forward_hook(lambda *given: seen.append(given[-1]), always_call=True)
    layer.register_forward_hook(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        layer(3)
    assert seen == [3]


def test_state_dict_hooks_run_from_the_inside_out_and_not_for_loading(tmp_path):
    def drop_bias(state):
        del state["0.bias"]

    model = nn.Sequential(nn.Linear(1, 1), nn.Linear(1, 1))
    inner = model[0].register_state_dict_hook(drop_bias)
    model.register_state_dict_hook(lambda state: {k.upper(): v.numpy() for k, v in state.items()})
    assert list(model.state_dict()) == ["0.WEIGHT", "1.WEIGHT", "1.BIAS"]
    plain = model.state_dict(use_hook=False)
    assert list(plain) == ["0.weight", "0.bias", "1.weight", "1.bias"]
    assert model.set_state_dict(plain) == model.load_state_dict(plain) == ([], [])
    jit.save(model, tmp_path / "model", [jit.InputSpec([1, 1])])
    assert list(jit.load(tmp_path / "model").state_dict()) == list(plain)
    inner.remove()
    assert "0.BIAS" in model.state_dict()


def test_a_prefix_detaches_and_the_static_state_has_every_buffer():
    layer = nn.Linear(1, 1, bias_attr=False)
    layer.register_buffer("scratch", ol.ones([1]), persistable=False)
    assert layer.state_dict(prefix="a.")["a.weight"].stop_gradient
    assert layer.state_dict(prefix="a.", keep_vars=True)["a.weight"] is layer.weight
    assert list(layer.to_static_state_dict(None, True, "a.")) == ["a.weight", "a.scratch"]


def test_assign_shares_memory_and_changes_nothing_if_a_shape_is_wrong():
    layer = nn.Linear(1, 2)
    weight = layer.weight
    state = {"weight": ol.ones([1, 2], "float64"), "bias": ol.ones([3], "float64")}
    with pytest.raises(ValueError, match="'bias' must have shape"):
        layer.load_state_dict(state, assign=True)
    assert weight.dtype == ol.float32
    layer.load_state_dict({**state, "bias": np.ones(2)}, assign=True)
    state["weight"].fill_(3)
    assert layer.weight is weight
    assert weight.trainable
    assert layer(ol.ones([1, 1], "float64")).tolist() == [[4, 4]]


def test_a_created_tensor_takes_its_shape_from_assign():
    kept = nn.Layer().create_tensor(dtype="float64")
    for value in (ol.ones([2, 3]), ol.full([], 2.0)):
        ol.assign(value, kept)
        assert (kept.tolist(), kept.dtype) == (value.tolist(), ol.float64)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrowing_leaves_some_layers_out(dtype):
    def narrowed(*excluded):
        model = getattr(nn.Sequential(nn.Linear(1, 1), nn.BatchNorm(1)), dtype)(*excluded)
        return [layer.weight.dtype.name for layer in model]

    assert narrowed() == [dtype, "float32"]
    assert narrowed(nn.Linear) == ["float32", dtype]


def test_an_optimizer_applies_the_gradients_that_it_is_given():
    layer = nn.Linear(1, 1, nn.initializer.Constant(1.0))
    optimizer = ol.optimizer.SGD(0.5, layer.parameters())
    loss = layer(ol.full([1, 1], 2.0)).sum()
    loss.backward()
    pairs = optimizer.backward(loss, no_grad_set=[layer.bias])
    optimizer.apply_gradients([(parameter, 3 * grad) for parameter, grad in pairs])
    assert (layer.weight.item(), layer.weight.grad.item(), layer.bias.item()) == (-2, 2, 0)
    for bad in [(ol.ones([1]), ol.ones([1])), (layer.bias, ol.ones([2])), pairs[0]]:
        with pytest.raises(ValueError, match=r"apply_gradients|shape"):
            optimizer.apply_gradients([pairs[0], bad])
    assert layer.weight.item() == -2


def test_embedding_shortens_the_rows_that_it_reads_and_averages_their_gradients():
    weight = ol.to_tensor([[3.0, 4.0], [6.0, 8.0], [0.3, 0.4]])
    layer = nn.Embedding(3, 2, None, 1.0, scale_grad_by_freq=True, _weight=weight)
    out = layer(ol.to_tensor([[0, 2], [0, 0]]))
    np.testing.assert_allclose(layer.weight.numpy(), [[0.6, 0.8], [6, 8], [0.3, 0.4]], 1e-6)
    (out * ol.to_tensor([[[1.0], [5.0]], [[2.0], [6.0]]])).sum().backward()
    np.testing.assert_allclose(layer.weight.grad.numpy()[:, 0], [3, 0, 5], 1e-6)
    assert not nn.Embedding(3, 2, _freeze=True).weight.trainable


def test_a_fourth_argument_of_true_does_not_shorten_an_embedding():
    weight = ol.full([1, 1], 5.0)
    assert functional.embedding(ol.to_tensor([0]), weight, None, True).item() == 5


@pytest.mark.parametrize(
    ("layer", "slope"),
    [(nn.Silu(True), 0.927671), (nn.Silu(inplace=True), 0.927671), (nn.Dropout(1.0, True), 0)],
)
def test_in_place_layers(layer, slope):
    leaf = ol.to_tensor([1.0], stop_gradient=False)
    x = leaf.clone()
    assert layer(x) is x
    assert ol.grad(x, leaf)[0].item() == pytest.approx(slope, 1e-5)


def test_pytorch_s_keywords_for_parameters():
    assert nn.LayerNorm(2, elementwise_affine=False).parameters() == []
    for layer in (
        nn.LayerNorm(2, bias=False, dtype="float64", device="cpu"),
        nn.Conv1D(1, 1, 1, bias=False, dtype="float64", device="cpu"),
        nn.Conv2D(1, 1, 1, bias=False, dtype="float64"),
        nn.Embedding(1, 1, dtype="float64", device="cpu"),
    ):
        assert [parameter.dtype for parameter in layer.parameters()] == [ol.float64]


def test_smooth_l1_loss_in_paddle_s_order():
    loss = nn.SmoothL1Loss("sum", 2.0, False)
    assert loss(ol.to_tensor([1.0, 5.0]), ol.zeros([2])).item() == 0.25 + 4


def test_pytorch_s_words_and_orders_reach_the_functions():
    ol.seed(0)
    x, weight, bias = ol.randn([1, 2, 5, 5]), ol.randn([2]), ol.randn([2])
    resize = functools.partial(functional.interpolate, x, None, 0.7, "bilinear", False)
    for found, expected in [
        (functional.gelu(x, approximate="tanh"), functional.gelu(x, True)),
        (nn.GELU("none")(x), functional.gelu(x)),
        (ol.group_norm(x, 1, weight, bias), ol.group_norm(x, 1, weight=weight, bias=bias)),
        (ol.group_norm(x, 1, None, None, 0.5), ol.group_norm(x, 1, 0.5)),
        (resize(True), resize(recompute_scale_factor=True)),
        (resize(None, True), resize(antialias=True)),
        (resize(1), resize(align_mode=1)),
        (functional.silu(input=x), functional.silu(x)),
        (
            functional.adaptive_max_pool2d(input=x, output_size=2, return_indices=True)[1],
            nn.AdaptiveMaxPool2D(2, True)(x)[1],
        ),
    ]:
        assert found.tolist() == expected.tolist()
    with pytest.raises(ValueError, match="'tanh' or 'none'"):
        functional.gelu(x, "erf")
