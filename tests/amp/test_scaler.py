import numpy as np
import pytest

import oarlock as ol
from oarlock import amp, jit, nn


def weight_and_optimizer(place="cpu"):
    weight = nn.Parameter(ol.ones([2]).to(place))
    return weight, ol.optimizer.SGD(1.0, parameters=[weight])


def scale_of(scaler):
    return scaler.state_dict()["scale"].item()


@pytest.mark.parametrize("place", ["cpu", "npu:1"])
@pytest.mark.parametrize("convert", [lambda f: f, jit.to_static], ids=["eager", "converted"])
@pytest.mark.parametrize("minimizes", [False, True])
def test_the_scale_follows_the_steps_and_bad_ones_are_skipped(place, convert, minimizes):
    weight, optimizer = weight_and_optimizer(place)
    scaler = amp.GradScaler(True, 8.0, 4.0, 0.5, incr_every_n_steps=2, decr_every_n_nan_or_inf=2)

    @convert
    def step(factor):
        loss = scaler.scale((weight * factor).sum())
        loss.backward()
        if minimizes:
            scaler.minimize(optimizer, loss)
        else:
            scaler.step(optimizer)
            scaler.update()
        optimizer.clear_grad()

    seen = []
    for factor in (1.0, 1.0, np.inf, 1.0, np.nan, np.inf, 1.0):
        step(ol.to_tensor(factor, place=place))
        seen.append((weight[0].item(), scale_of(scaler)))
    assert seen == [(0, 8), (-1, 32), (-1, 32), (-2, 32), (-2, 32), (-2, 16), (-3, 16)]
    assert getattr(step, "trace_count", 1) == 1


def test_scaling_saves_a_gradient_that_float16_would_lose():
    def gradient(scaler):
        weight, optimizer = weight_and_optimizer()
        with amp.auto_cast():
            loss = (weight @ ol.ones([2])).sum() * 2.0**-30
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        return weight.grad.tolist()

    assert gradient(amp.GradScaler(enable=False)) == [0, 0]
    assert gradient(amp.GradScaler()) == [2.0**-30] * 2


def test_a_quotient_too_large_for_float16_counts():
    grads = [ol.full([3], 6e4, "float16")]
    assert ol._ops.check_finite_and_unscale_(grads, ol.to_tensor(0.5))[1].item()


def test_an_overflow_in_one_optimizer_skips_that_one_and_lowers_the_scale():
    (bad, first), (good, second) = weight_and_optimizer(), weight_and_optimizer("npu:0")
    scaler = amp.GradScaler(init_loss_scaling=4)
    bad.grad, good.grad = ol.to_tensor([np.inf, 4]), ol.full_like(good, 4)
    scaler.step(first)
    scaler.step(second)
    scaler.update()
    assert (bad.tolist(), good.tolist(), scale_of(scaler)) == ([1, 1], [0, 0], 2)


def test_gradients_are_unscaled_once():
    weight, optimizer = weight_and_optimizer()
    scaler = amp.GradScaler(init_loss_scaling=4)
    weight.grad = ol.full([2], 4.0)
    scaler.unscale_(optimizer)
    with pytest.raises(RuntimeError, match="unscaled already"):
        scaler.unscale_(optimizer)
    scaler.step(optimizer)
    with pytest.raises(RuntimeError, match="stepped already"):
        scaler.step(optimizer)
    assert weight.tolist() == [0, 0]


def test_a_fixed_scale_needs_no_update():
    weight, optimizer = weight_and_optimizer()
    scaler = amp.GradScaler(init_loss_scaling=4, use_dynamic_loss_scaling=False)
    for value in (4.0, np.inf, 4.0):
        weight.grad = ol.full([2], value)
        scaler.step(optimizer)
    assert (weight.tolist(), scale_of(scaler)) == ([-1, -1], 4)


def test_the_state_goes_through_a_file(tmp_path):
    _, optimizer = weight_and_optimizer()
    scaler, other = amp.GradScaler(True, 32.0, 3.0, 0.25, 7, 5), amp.GradScaler()
    scaler.step(optimizer)
    scaler.update()
    ol.save(scaler.state_dict(), tmp_path / "scaler")
    other.load_state_dict(ol.load(tmp_path / "scaler"))
    assert other.state_dict() == scaler.state_dict() and other.state_dict()["incr_count"] == 1
    for bad in ({}, scaler.state_dict() | {"scale": [2.0], "decr_ratio": 2}):
        with pytest.raises(ValueError, match=r"lacks|decr_ratio"):
            other.load_state_dict(bad)
    assert scale_of(other) == 32


@pytest.mark.parametrize(
    "options",
    [{"init_loss_scaling": 1e39}, {"incr_ratio": 1}, {"decr_ratio": 0}, {"incr_every_n_steps": 0}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        amp.GradScaler(**options)


def model():
    return nn.Sequential(nn.Linear(2, 2), nn.LayerNorm(2), nn.BatchNorm1D(2), nn.Linear(2, 2))


@pytest.mark.parametrize(
    ("options", "narrow"),
    [
        ({"level": "O1"}, []),
        ({"level": "O2"}, [0, 3]),
        ({"level": "O2", "dtype": "bfloat16"}, [0, 1, 3]),
        ({"level": "O2", "dtype": "bfloat16", "excluded_layers": [nn.Linear]}, [1]),
    ],
)
def test_decorate_converts_all_but_norms_and_the_excluded(options, narrow):
    net = model()
    assert amp.decorate(net, **options) is net
    assert [i for i, layer in enumerate(net) if layer.weight.dtype is not ol.float32] == narrow


@pytest.mark.parametrize(("master_weight", "expected"), [(None, 1 - 2.0**-8), (False, 1)])
def test_master_weights_gather_updates_that_float16_would_lose(master_weight, expected):
    layer = nn.Linear(1, 1, nn.initializer.Constant(1.0), bias_attr=False)
    optimizer = ol.optimizer.SGD(2.0**-13, parameters=layer.parameters())
    assert amp.decorate([layer], optimizer, "O2", master_weight=master_weight)[1] is optimizer
    for _ in range(32):
        layer.weight.grad = ol.ones([1, 1], "float16")
        optimizer.step()
    assert layer.weight.item() == expected


@pytest.mark.parametrize(("master_grad", "expected"), [(True, 2049 * 2.0**-40), (False, 0)])
def test_master_gradients_add_up_and_unscale_in_float32(master_grad, expected):
    layer = nn.Linear(1, 1, bias_attr=False)
    optimizer = ol.optimizer.Adam(parameters=layer.parameters())
    amp.decorate(layer, optimizer, "O2", master_grad=master_grad)
    scaler = amp.GradScaler(init_loss_scaling=2.0**40)
    for _ in range(2):
        for value in (2048, 1):
            layer(ol.full([1], value, "float16")).backward()
        scaler.step(optimizer)
        assert layer.weight.grad.item() == expected
        scaler.update()
        optimizer.clear_grad()
        assert (layer.weight.grad.dtype is ol.float32) == master_grad


def test_save_dtype_changes_the_state_dict_alone():
    net = amp.decorate(model(), level="O2", save_dtype="float32")
    state = net.state_dict()
    assert {each.dtype for each in state.values()} == {ol.float32}
    net.set_state_dict({key: ol.ones_like(each) for key, each in state.items()})
    assert net[0].weight.dtype is ol.float16 and net[0].weight.tolist() == [[1, 1], [1, 1]]


def test_the_host_waits_for_the_device_once_in_a_step():
    weights = [nn.Parameter(ol.ones([2]).to("npu:0", dtype)) for dtype in ("float16", "float32")]
    optimizer, scaler = ol.optimizer.SGD(1.0, parameters=weights), amp.GradScaler(True, 4.0)
    for weight in weights:
        weight.grad = ol.full_like(weight, 4)
    ol.npu.set_sync_debug_mode("warn")
    try:
        with pytest.warns(RuntimeWarning) as caught:
            scaler.scale(weights[0])
            scaler.step(optimizer)
    finally:
        ol.npu.set_sync_debug_mode("off")
    assert len(caught) == 1, [str(each.message) for each in caught]
    assert [weight.grad.tolist() for weight in weights] == [[1, 1], [1, 1]]
