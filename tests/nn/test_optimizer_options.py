import math

import numpy as np
import pytest

import oarlock
from oarlock import nn, optimizer
from oarlock.optimizer import LBFGS, SGD, Adam, AdamW, Momentum, Rprop, lr
from oarlock.regularizer import L1Decay, L2Decay
from tests.nn import training_cases as cases


def parameter(values=(1.0, -2.0), dtype="float64", **options):
    return nn.Parameter(oarlock.to_tensor(values, dtype), **options)


def step(trainer, weights, grad=1.0, times=1):
    for _ in range(times):
        for each in weights:
            each.grad = oarlock.full_like(each, grad)
        trainer.step()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("kind", ["SGD", "Momentum", "Adam", "AdamW", "ASGD", "Lamb", "Rprop"])
def test_master_weights_add_up_steps_that_a_half_would_lose(kind, dtype):
    half, exact = parameter(dtype=dtype), parameter(dtype="float32")
    build = getattr(optimizer, kind)
    step(build(1e-4, parameters=[exact]), [exact], times=30)
    first = build(1e-4, parameters=[half], multi_precision=True)
    step(first, [half], times=15)
    second = build(1e-4, parameters=[half], multi_precision=True)
    second.set_state_dict(first.state_dict())
    step(second, [half], times=15)
    assert second.state_dict()["0.master_weight"].tolist() == exact.tolist()
    assert half.tolist() == exact.astype(dtype).tolist() != [1, -2]


def test_a_write_to_a_parameter_replaces_its_master_weight():
    weight = parameter(dtype="float16")
    sgd = SGD(2**-14, [weight], multi_precision=True)
    step(sgd, [weight])
    with oarlock.no_grad():
        weight[1] = 4.0
    step(sgd, [weight])
    assert sgd.state_dict()["0.master_weight"].tolist() == [1 - 2**-13, 4 - 2**-14]


@pytest.mark.parametrize("name", ["adam_amsgrad", "rmsprop_centered", "lamb", "asgd", "lbfgs"])
@pytest.mark.parametrize(("place", "dtype"), [("cpu", "float16"), ("npu:1", "float32")])
@pytest.mark.filterwarnings("ignore:no npu kernel")
def test_unfused_rules_run_on_halves_and_devices(name, place, dtype):
    results = []
    for weight in (parameter(), nn.Parameter(parameter().to(place, dtype))):
        trainer = cases.OPTIMIZERS[name](oarlock, [weight])

        def closure(weight=weight):
            weight.clear_grad()
            (loss := weight.square().sum()).backward()
            return loss

        closure()
        trainer.step(*([closure] if name == "lbfgs" else []))
        results.append(weight.tolist())
    assert results[1] == pytest.approx(results[0], abs=3e-3)
    assert results[0] != [1, -2]


@pytest.mark.parametrize("amsgrad", [False, True])
def test_low_precision_moments(amsgrad):
    weight = parameter(dtype="bfloat16")
    adam = AdamW(0.25, 0.5, 0.5, 0, [weight], 0, amsgrad=amsgrad, use_lowprecision_moment=True)
    step(adam, [weight], times=2)
    moment = adam.state_dict()["0.moment2"]
    assert (moment.dtype, moment.tolist()) == (oarlock.bfloat16, [0.75, 0.75])
    assert weight.tolist() == [0.5, -2.5]


@pytest.mark.parametrize(("sparse", "lazy"), [(True, True), (True, False), (False, True)])
def test_lazy_mode_leaves_the_unused_rows_of_a_sparse_embedding(sparse, lazy):
    table = nn.Embedding(2, 1, sparse=sparse, weight_attr=nn.initializer.Constant(1.0))
    adam = Adam(0.25, parameters=table.parameters(), lazy_mode=lazy)
    for row in (0, 1):
        table(oarlock.to_tensor([row])).sum().backward()
        adam.step()
        adam.clear_grad()
    drift = 0 if sparse and lazy else 0.25 * (0.09 / 0.19) / math.sqrt(0.999 / 1.999)
    assert table.weight[0].item() == pytest.approx(0.75 - drift, abs=1e-5)


def test_the_gradient_is_rescaled_before_the_decay_is_added():
    weight = parameter()
    step(Momentum(1.0, parameters=[weight], weight_decay=0.5, rescale_grad=0.25), [weight])
    assert weight.tolist() == [0.25, -1.25]


def test_a_group_s_decay_comes_before_a_parameter_s_and_that_before_the_optimizer_s():
    attr = oarlock.ParamAttr(None, nn.initializer.Constant(2.0), 2.0, regularizer=L1Decay(0.25))
    grouped, own = (oarlock.create_parameter([1], attr=attr) for _ in range(2))
    plain = parameter([2.0])
    groups = [{"params": [grouped], "weight_decay": None}, {"params": [own, plain]}]
    step(SGD(1.0, groups, L2Decay(0.5)), [grouped, own, plain], grad=0.0)
    assert [grouped.item(), own.item(), plain.item()] == [2, 1.5, 1]


def test_the_optimizer_s_clip_spans_the_groups_without_their_own():
    weights = [parameter([0.0]) for _ in range(4)]
    groups = [{"params": [weight]} for weight in weights]
    clip = groups[2]["grad_clip"] = nn.ClipGradByGlobalNorm(1.0)
    groups[3]["grad_clip"] = None
    step(SGD(1.0, groups, grad_clip=clip), weights, grad=-3.0)
    assert [weight.item() for weight in weights] == pytest.approx([0.5**0.5, 0.5**0.5, 1, 3])


def test_minimize_steps_the_chosen_parameters():
    a, b, c = parameter([1.0]), parameter([1.0], name="b"), parameter([1.0])
    sgd = SGD(0.25, [a, b, c])
    (loss := a + b + c).backward()
    _, ((stepped, grad),) = sgd.minimize(loss, parameters=[a, b], no_grad_set={"b"})
    assert stepped is a and grad.item() == 1
    sgd.minimize(loss)
    assert [a.item(), b.item(), c.item()] == [0.5, 0.75, 0.75]
    sgd.zero_grad()
    assert a.grad is None


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs_finds_the_minimum_of_the_penalised_loss(search):
    weight, frozen = parameter(), parameter([3.0], trainable=False)
    lbfgs = LBFGS(line_search_fn=search, parameters=[weight, frozen], weight_decay=2.0)

    def closure():
        lbfgs.clear_grad()
        (loss := (weight - frozen).square().sum()).backward()
        return loss

    assert lbfgs.step(closure).item() == 29
    assert [*weight.tolist(), frozen.item()] == pytest.approx([1.5, 1.5, 3])


def test_a_line_search_backs_away_from_a_loss_that_is_not_a_number():
    weight = parameter([3.0])
    lbfgs = LBFGS(50.0, line_search_fn="strong_wolfe", max_eval=100, parameters=[weight])

    def closure():
        lbfgs.clear_grad()
        (loss := (weight - weight.log()).sum()).backward()
        return loss

    lbfgs.step(closure)
    assert weight.item() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["adamw_amsgrad", "momentum_own_penalties", "nadam", "rprop"])
def test_a_whole_training_step_converts(name):
    def run(convert):
        model = cases.new_model(oarlock)
        trainer = cases.OPTIMIZERS[name](oarlock, model.parameters())

        @convert
        def train(x):
            loss = model(x).square().mean()
            loss.backward()
            norm = nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            nn.utils.clip_grad_value_(model.parameters(), 0.2)
            trainer.minimize(loss)
            trainer.zero_grad()
            return loss + norm

        return [train(oarlock.full([4, 2], n, "float64")).item() for n in range(4)]

    assert run(oarlock.jit.to_static) == pytest.approx(run(lambda function: function))


def test_what_cannot_convert_is_refused():
    weight = parameter()
    sgd, lbfgs = SGD(0.1, [weight]), LBFGS(parameters=[weight])

    def with_closure(x):
        return lbfgs.step(lambda: x)

    def returns_pairs(x):
        return sgd.minimize(x)

    def counts_pairs(x):
        return x * len(sgd.minimize(x)[1])

    for function in (with_closure, returns_pairs, counts_pairs):
        with pytest.raises(
            oarlock.jit.ConversionError, match=r"cannot be converted|Call it outside"
        ):
            oarlock.jit.to_static(function)(oarlock.ones([]))


def test_a_scheduler_prints_and_saves_what_it_is_asked_to(capsys):
    class Halving(lr.LRScheduler):
        scale = 2.0

        def state_keys(self):
            self.keys = ["last_epoch", "last_lr", "scale"]

        def get_lr(self):
            self.scale /= 2
            return self.base_lr * self.scale

    first, second = (lr.LinearWarmup(Halving(8.0), 1, 0, 8, verbose=v) for v in (True, False))
    first.step()
    second.set_dict(first.state_dict())
    second.step()
    assert second() == 2
    assert capsys.readouterr().out.splitlines()[1:] == [
        "LinearWarmup: the learning rate of epoch 1 is 4.0"
    ]


def test_schedules_jump_to_any_epoch():
    restarts = lr.CosineAnnealingWarmRestarts(1.0, 1, 3)
    restarts.step(2.5)
    assert restarts() == pytest.approx(0.5)
    product = lr.MultiplicativeDecay(1.0, float, last_epoch=3)
    assert product() == 24
    product.step(3)
    assert product() == 6


def test_a_plateau_is_measured_from_the_first_finite_metric():
    plateau = lr.ReduceOnPlateau(1.0, factor=0.5, patience=1)
    for metric in (math.nan, oarlock.to_tensor([3.0]), np.array([2.0]), 1):
        plateau.step(metric)
    assert (plateau(), plateau.state_dict()["best"]) == (1, 1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: SGD(0.1, [{"params": [p], "beta1": 0.5}]), ValueError, "'beta1'"),
        (lambda p: Adam(parameters=[{"params": [p], "beta1": 1}]), ValueError, "less than 1"),
        (lambda p: AdamW(parameters=[p], weight_decay=L2Decay(0.1)), TypeError, "a number"),
        (lambda p: AdamW(0.1, 0.9, 0.9, 0, [p], 0, True), TypeError, "by keyword"),
        (lambda p: oarlock.ParamAttr("w", None, 1.0, L2Decay()), TypeError, "by keyword"),
        (lambda p: oarlock.ParamAttr(regularizer=0.1), TypeError, "L2Decay"),
        (lambda p: L1Decay(-1), ValueError, "coeff"),
        (lambda p: Rprop(100.0, parameters=[p]), ValueError, "learning_rate_range"),
        (lambda p: Rprop(parameters=[p], etas=(2, 0.5)), ValueError, "etas"),
        (lambda p: optimizer.ASGD(0.1, 1.5, [p]), TypeError, "batch_num"),
        (lambda p: SGD(0.1, [p]).minimize(p, parameters=[parameter()]), ValueError, "not given"),
        (lambda p: SGD(0.1, [p]).minimize(p, object()), ValueError, "static graphs"),
        (lambda p: LBFGS(parameters=[p]).minimize(p), NotImplementedError, "closure"),
        (lambda p: LBFGS(parameters=[p]).step(lambda: None), TypeError, "return the loss"),
        (lambda p: LBFGS(line_search_fn="armijo", parameters=[p]), ValueError, "strong_wolfe"),
        (lambda p: LBFGS(parameters=[p]).set_state_dict({"0.step": 0}), ValueError, "LBFGS"),
        (lambda p: lr.PiecewiseDecay([1, 2], [0.1, 0.2]), ValueError, "more values"),
        (lambda p: lr.OneCycleLR(0.1, 5).step(6), ValueError, "past total_steps"),
        (lambda p: lr.CyclicLR(0.1, 1, 2, mode="saw"), ValueError, "'triangular'"),
        (lambda p: lr.LinearWarmup(lr.ReduceOnPlateau(1), 1, 0, 1), TypeError, "metric"),
    ],
)
def test_misuse_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call(parameter())
