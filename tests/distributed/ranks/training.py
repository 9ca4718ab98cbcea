"""Checks that every rank makes of DataParallel, against one process that has the whole batch."""

import contextlib
import copy

import numpy as np
import pytest

import oarlock as ol
from oarlock import amp, jit, nn, npu
from oarlock import distributed as dist
from oarlock.autograd import PyLayer
from tests.npu.simulator import Simulator

RANK, RANKS = dist.get_rank(), dist.get_world_size()
TINY_BUCKETS = {"comm_buffer_size": 200 / 2**20, "last_comm_buffer_size": 1 / 2**20}


def batch(step, *shape):
    return ol.to_tensor(np.random.default_rng(step).normal(size=(4 * RANKS, *shape)), "float32")


def share(whole, rank=RANK):
    return whole[4 * rank : 4 * rank + 4]


def pair(make, **options):
    """A model as rank 0 starts it, and a DataParallel of one that each rank starts differently."""
    ol.seed(0)
    alone = make()
    ol.seed(RANK)
    return alone, ol.DataParallel(make(), **TINY_BUCKETS, **options)


def optimizer_of(model):
    return ol.optimizer.Momentum(0.05, parameters=model.parameters(), weight_decay=0.1)


def assert_close(found, expected, tolerance=2e-5):
    found, expected = (each.astype("float64").numpy() for each in (found, expected))
    np.testing.assert_allclose(found, expected, tolerance, tolerance)


def assert_same_weights(model, alone, tolerance=2e-5):
    assert list(model.state_dict()) == list(alone.state_dict())
    for found, expected in zip(
        model.state_dict().values(), alone.state_dict().values(), strict=True
    ):
        assert_close(found, expected, tolerance)
        dist.broadcast(firsts := found.clone(), 0)
        assert firsts.tolist() == found.tolist()


def mlp():
    return nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 2))


def convnet():
    return nn.Sequential(
        *[nn.Conv2D(1, 3, 2), nn.BatchNorm2D(3), nn.Tanh(), nn.Flatten()],
        *[nn.Linear(12, 5), nn.BatchNorm1D(5), nn.Linear(5, 2)],
    )


def step(model, optimizer, x):
    model(x).square().mean().backward()
    optimizer.step()
    optimizer.clear_grad()


def check_training_eager_and_converted():
    for converts in ("nothing", "the inner layer", "the wrapper", "the step"):
        ol.seed(0)
        alone = convnet()
        ol.seed(RANK)
        inner = nn.SyncBatchNorm.convert_sync_batchnorm(convnet())
        inner = jit.to_static(inner) if converts == "the inner layer" else inner
        model = ol.DataParallel(inner, **TINY_BUCKETS)
        model = jit.to_static(model) if converts == "the wrapper" else model
        own_step = jit.to_static(step) if converts == "the step" else step
        optimizer, alones = optimizer_of(model), optimizer_of(alone)
        for number in range(3):
            step(alone, alones, x := batch(number, 1, 3, 3))
            own_step(model, optimizer, share(x))
        assert_same_weights(model, alone)
        assert_close(model.eval()(x), alone.eval()(x))
        assert getattr(own_step, "trace_count", 1) <= 2


def check_no_sync():
    def two_parts(model, optimizer, first, second):
        with model.no_sync():
            model(first).square().mean().backward()
        local = model.parameters()[0].grad.clone()
        step(model, optimizer, second)
        return local

    for function in (two_parts, jit.to_static(two_parts)):
        alone, model = pair(mlp)
        optimizer, alones = optimizer_of(model), optimizer_of(alone)
        for number in range(3):
            first, second = batch(number, 3), batch(9, 3)
            (expected,) = ol.grad(alone(share(first)).square().mean(), alone.parameters()[0])
            assert_close(function(model, optimizer, share(first), share(second)), expected)
            alone(first).square().mean().backward()
            step(alone, alones, second)
        assert_same_weights(model, alone)


class Branches(nn.Layer):
    def __init__(self):
        super().__init__()
        self.heads = nn.LayerList([nn.Linear(3, 2) for _ in range(3)])
        self.frozen = nn.Linear(3, 3)
        self.frozen.weight.stop_gradient = True

    def forward(self, x, head):
        return self.heads[head](self.frozen(x)).square().mean()


def check_unused_parameters():
    alone, model = pair(Branches, find_unused_parameters=True)
    optimizer, alones = optimizer_of(model), optimizer_of(alone)
    for number in range(3):
        x = batch(number, 3)
        (sum(alone(share(x, r), r * number % 2) for r in range(RANKS)) / RANKS).backward()
        model(share(x), RANK * number % 2).backward()
        assert [p.grad is None for p in model.parameters()] == [
            p.grad is None for p in alone.parameters()
        ]
        for each in (optimizer, alones):
            each.step()
            each.clear_grad()
        for each in (model._layers, alone):
            each.frozen.weight.stop_gradient = False
    assert_same_weights(model, alone)
    _, strict = pair(Branches)
    strict(x, 0).backward()
    with pytest.raises(RuntimeError, match=r"gave 'heads.0.weight' no gradient.*find_unused"):
        strict(x, min(RANK, 1)).backward()


def check_half_precision():
    for dtype, master_grad in [("float16", False), ("bfloat16", False), ("float16", True)]:
        alone, model = pair(mlp)
        steps = []
        for each in (alone, model):
            options = {"level": "O2", "dtype": dtype}
            _, optimizer = amp.decorate(
                each, optimizer_of(each), master_grad=master_grad, **options
            )
            scaler = amp.GradScaler(init_loss_scaling=128)
            for number in range(2):
                x = batch(number, 3)
                with amp.auto_cast(**options):
                    loss = each(x if each is alone else share(x)).astype("float32").square().mean()
                    scaler.scale(loss).backward()
                steps.append([p.grad.dtype for p in each.parameters()])
                scaler.minimize(optimizer, loss)
                optimizer.clear_grad()
        assert steps[:2] == steps[2:]
        assert_same_weights(model, alone, 2e-3 if dtype == "float16" else 2e-2)
    model = ol.DataParallel(nn.Linear(2, 1).to(dtype="float16"))
    model(ol.to_tensor([[60000, 2**-24]], "float16")).backward()
    assert model._layers.weight.grad.tolist() == [[60000], [2**-24]]


def check_float64_and_batches_of_different_sizes():
    whole = batch(0, 2, 3).astype("float64")[: 3 + (RANKS - 2)] + 1000
    own = slice(0, 0) if RANK == 0 else slice(0, 3) if RANK == 1 else slice(RANK + 1, RANK + 2)
    weights = batch(1, 2, 3).astype("float64")[: len(whole)]
    results = []
    for kind, rows in [(nn.BatchNorm1D, slice(None)), (nn.SyncBatchNorm, own)]:
        layer = kind(3, data_format="NLC").to(dtype="float64")
        x = whole[rows].detach().requires_grad_()
        (slope,) = ol.grad((layer(x) ** 3 * weights[rows]).sum(), x, create_graph=True)
        results.append([slope, *ol.grad(slope.square().sum(), x), layer._variance])
    (slope, curvature, variance), found = results
    for one, expected in zip(found, [slope[own], curvature[own], variance], strict=True):
        assert_close(one, expected, 1e-7)


def recomputed(layer, x):
    class Recompute(PyLayer):
        @staticmethod
        def forward(ctx, x):
            ctx.x = x
            return layer(x)

        @staticmethod
        def backward(ctx, gradient):
            with ol.enable_grad():
                layer(again := ctx.x.detach().requires_grad_()).backward(gradient)
            return again.grad

    return Recompute.apply(x)


class Tied(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.twice = nn.Linear(3, 3), nn.Linear(3, 3)

    def forward(self, x):
        return self.twice(recomputed(self.twice, self.first(x)).tanh())


def check_a_pass_inside_the_pass():
    alone, model = pair(Tied)
    step(alone, optimizer_of(alone), x := batch(0, 3))
    step(model, optimizer_of(model), share(x))
    assert_same_weights(model, alone)


def check_that_buckets_leave_during_the_pass():
    _, model = pair(mlp)
    x = share(batch(0, 3))
    model(x).sum().backward()  # It starts HCCL.
    is_npu, seen = ol.get_device() != "cpu", []
    (last_op := x.requires_grad_() * 1).register_hook(
        lambda _: seen.append((len(model._reducer._pass.unsent), len(model._reducer._pass.sent)))
    )
    waits = Simulator().count("host_waits")
    model(last_op).sum().backward()
    assert seen == [(0, 4)]
    assert not is_npu or Simulator().count("host_waits") == waits


def check_a_failed_pass():
    def refuse(_):
        raise KeyError("from a hook")

    for failing in (range(RANKS), [1]):
        alone, model = pair(mlp)
        x, optimizer = batch(0, 3), optimizer_of(model)
        with contextlib.ExitStack() as stack:
            if RANK in failing:
                stack.callback(model.parameters()[0].register_hook(refuse).remove)
            with pytest.raises(KeyError if RANK in failing else RuntimeError, match=r"hook|rank 1"):
                model(x).sum().backward()
        optimizer.clear_grad()
        if len(failing) == 1:
            dist.barrier()  # The others come here only once they have heard of the failure.
        step(model, optimizer, share(x))
        step(alone, optimizer_of(alone), x)
        assert_same_weights(model, alone)


def check_a_group_on_a_stream():
    group = dist.new_group([RANKS - 2, RANKS - 1])
    if not group.is_member():
        with pytest.raises(ValueError, match="is not in"):
            ol.DataParallel(mlp(), group=group)
        return
    with npu.stream(None if ol.get_device() == "cpu" else npu.Stream()):
        model = ol.DataParallel(nn.Linear(1, 1), group=group)
        model(ol.full([1, 1], RANK)).backward()
        assert model._layers.weight.grad.item() == RANKS - 1.5


def check_float64_gradients():
    alone, model = pair(lambda: mlp().to(dtype="float64"))
    step(alone, optimizer_of(alone), x := batch(0, 3).astype("float64"))
    step(model, optimizer_of(model), share(x))
    assert_same_weights(model, alone, 1e-12)


def check_that_a_forked_trial_of_a_converted_step_sends_nothing():
    alone, model = pair(mlp)
    step(alone, optimizer_of(alone), x := batch(0, 3))
    with jit.check_to_static_guard(), pytest.warns(jit.ConversionWarning, match="distributed|NPU"):
        jit.to_static(step)(model, optimizer_of(model), share(x))
    assert_same_weights(model, alone)


def check_that_models_which_differ_are_refused():
    with pytest.raises(ValueError, match=r"0 has 'weight', float32\[2, 2\].* 1 has .*\[2, 3\]"):
        ol.DataParallel(nn.Linear(2, 3 if RANK == 1 else 2))
    with pytest.raises(ValueError, match=r"rank 0 has 'bias'.* rank 1 has nothing"):
        ol.DataParallel(nn.Linear(2, 2, bias_attr=False if RANK else None))
    with pytest.raises(ValueError, match="find_unused_parameters"):
        ol.DataParallel(nn.Linear(2, 2), find_unused_parameters=RANK == 1)
    with pytest.raises(TypeError, match="the layer that it wraps"):
        copy.deepcopy(ol.DataParallel(nn.Linear(2, 2)))
