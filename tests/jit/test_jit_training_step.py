"""A converted step runs `backward` and the optimizer in C++ where it can, and is eager's anyway."""

import copy
import sys
import threading

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn, optimizer
from oarlock.nn import functional as F
from oarlock.optimizer import lr


class Trainer:
    def __init__(self, make_optimizer, *, converted, dtype="float64"):
        ol.seed(0)
        self.model = nn.Sequential(nn.Linear(5, 7), nn.ReLU(), nn.Linear(7, 3)).to(dtype=dtype)
        self.optimizer = make_optimizer(self.model.parameters())
        self.batch = ol.randn([6, 5]).astype(dtype), ol.arange(6) % 3
        self.losses = []
        self.function = jit.to_static(self.step) if converted else self.step

    def step(self, x, labels):
        loss = F.cross_entropy(self.model(x), labels)
        self.losses.append(loss.detach())
        loss.backward()
        self.optimizer.step()
        self.optimizer.clear_grad()
        return loss

    def train(self, steps=1):
        for _ in range(steps):
            self.function(*self.batch)

    def python_calls(self):
        """The names of the Python functions that one step runs."""
        names = set()
        sys.setprofile(lambda frame, event, _: event == "call" and names.add(frame.f_code.co_name))
        try:
            self.train()
        finally:
            sys.setprofile(None)
        return names

    def state(self):
        return {**self.model.state_dict(), **self.optimizer.state_dict()}


def trained_alike(make_optimizer, scenario=lambda trainer: trainer.train(4), **options):
    eager, converted = (Trainer(make_optimizer, converted=on, **options) for on in (False, True))
    scenario(eager)
    scenario(converted)
    assert converted.state().keys() == eager.state().keys()
    for key, wanted in eager.state().items():
        if isinstance(wanted, ol.Tensor):
            np.testing.assert_allclose(converted.state()[key].numpy(), wanted.numpy(), atol=1e-10)
        else:
            assert converted.state()[key] == wanted
    return converted


def in_groups(parameters):
    return [
        {"params": parameters[:2], "learning_rate": 0.5, "weight_decay": 0.3},
        {"params": parameters[2:], "beta1": 0.5},
    ]


class Doubling(optimizer.SGD):
    def get_lr(self):
        return 2 * super().get_lr()


class Tripled(lr.StepDecay):
    def __call__(self):
        return 3 * self.last_lr


IN_CPP = {
    "sgd": lambda p: optimizer.SGD(0.1, p, weight_decay=0.1),
    "momentum": lambda p: optimizer.Momentum(0.1, 0.8, p, use_nesterov=True, weight_decay=0.1),
    "adam": lambda p: optimizer.Adam(0.1, 0.8, 0.9, 1e-3, p, weight_decay=0.1),
    "adamw": lambda p: optimizer.AdamW(0.1, parameters=p, lr_ratio=lambda x: x.ndim / 2),
    "groups": lambda p: optimizer.Adam(0.1, parameters=in_groups(p)),
    "scheduler": lambda p: optimizer.Adam(lr.StepDecay(0.1, 1), parameters=p),
}
IN_PYTHON = {
    "clip": lambda p: optimizer.Adam(0.1, parameters=p, grad_clip=nn.ClipGradByGlobalNorm(0.01)),
    "group clip": lambda p: optimizer.SGD(
        0.1, [{"params": p, "grad_clip": nn.ClipGradByValue(0.01)}]
    ),
    "l1": lambda p: optimizer.SGD(0.1, p, weight_decay=ol.regularizer.L1Decay(0.1)),
    "amsgrad": lambda p: optimizer.Adam(0.1, 0.5, 0.5, parameters=p, amsgrad=True),
    "rescale": lambda p: optimizer.Momentum(0.1, parameters=p, rescale_grad=0.5),
    "rmsprop": lambda p: optimizer.RMSProp(0.1, parameters=p),
    "subclass": lambda p: Doubling(0.1, p),
    "own scheduler": lambda p: optimizer.SGD(Tripled(0.1, 1), p),
}


@pytest.mark.parametrize("name", [*IN_CPP, *IN_PYTHON])
def test_each_optimizer(name):
    calls = trained_alike((IN_CPP | IN_PYTHON)[name]).python_calls()
    assert calls & {"backward", "_step", "clear_grad"} == (
        {"_step"} if name in IN_PYTHON else set()
    )


def test_changes_between_steps_take_effect():
    def scenario(trainer):
        own, first = trainer.optimizer, trainer.model[0]
        trainer.train(2)
        early = copy.deepcopy(own.state_dict())
        own.set_lr(0.3)
        trainer.train()
        first.weight.stop_gradient = True
        trainer.train(2)
        first.weight.stop_gradient = False
        trainer.train()
        trainer.step(*trainer.batch)
        own.set_state_dict(early)
        own.set_lr_scheduler(schedule := lr.ExponentialDecay(0.2, 0.5))
        for _ in range(2):
            trainer.train()
            schedule.step()
        own.get_lr = lambda: 0.7
        trainer.train()

    assert trained_alike(IN_CPP["adam"], scenario).function.trace_count == 1


def test_a_hook_that_comes_later_sees_the_changes_so_far():
    def scenario(trainer):
        trainer.train(2)
        trainer.model[0].bias.register_hook(lambda grad: grad * len(trainer.losses))
        trainer.train(2)

    assert "backward" in trained_alike(IN_CPP["sgd"], scenario).python_calls()


def test_halves_keep_their_master_weights():
    trainer = Trainer(
        lambda p: optimizer.Adam(0.1, parameters=p, multi_precision=True),
        converted=True,
        dtype="bfloat16",
    )
    trainer.train(2)
    assert "_update_masters" in trainer.python_calls()


def test_an_error_in_backward_leaves_the_changes_so_far():
    log = []

    @jit.to_static
    def step(x):
        y = x.exp()
        log.append(len(x))
        y.scale_(2.0)
        y.sum().backward()
        log.append(0)

    with pytest.raises(RuntimeError, match="overwritten in place"):
        step(ol.to_tensor([1.0, 2.0], stop_gradient=False))
    assert log == [2]


@pytest.mark.parametrize("set_to_zero", [False, True])
def test_retain_graph_and_clear_grad_take_their_arguments(set_to_zero):
    x = ol.to_tensor([1.0, 2.0], stop_gradient=False)
    sgd = optimizer.SGD(0.5, [x])

    @jit.to_static
    def step():
        loss = (x * x).sum()
        loss.backward(retain_graph=True)
        loss.backward()
        sgd.step()
        sgd.clear_grad(set_to_zero=set_to_zero)

    step()
    assert x.tolist() == [-1.0, -2.0]
    assert x.grad.tolist() == [0, 0] if set_to_zero else x.grad is None


def stepping_after(prelude, make_optimizer):
    """An eager and a converted trainer, whose steps begin with `prelude(optimizer)`."""

    class Meddler(Trainer):
        def step(self, x, labels):
            prelude(self.optimizer)
            return super().step(x, labels)

    return [Meddler(make_optimizer, converted=on) for on in (False, True)]


def set_rate(own):
    own._learning_rate.last_lr = 0.5


def delete_epoch(own):
    del own._learning_rate.last_epoch


def set_rate_unseen(own):
    object.__getattribute__(own, "_learning_rate").last_lr = 0.5


def silence(own):
    own._learning_rate.verbose = False


@pytest.mark.parametrize("prelude", [set_rate, set_rate_unseen, silence])
@pytest.mark.parametrize("name", ["scheduler", "own scheduler"])
def test_each_run_assigns_to_a_scheduler(name, prelude):
    eager, converted = stepping_after(prelude, (IN_CPP | IN_PYTHON)[name])
    for trainer in (eager, converted):
        for _ in range(3):
            trainer.train()
            trainer.optimizer._learning_rate.step()
    assert converted.optimizer.get_lr() == eager.optimizer.get_lr()
    np.testing.assert_allclose(converted.model[0].weight.numpy(), eager.model[0].weight.numpy())


def test_what_is_assigned_to_a_scheduler_is_not_read_stale():
    class Own(lr.StepDecay):
        pass

    scheduler = Own(0.1, 2)

    def f(x):
        before = scheduler.last_lr
        scheduler.last_lr = 0.5
        return x * before * scheduler.last_lr

    with pytest.raises(jit.ConversionError, match=r"changed .*last_lr"):
        jit.to_static(f)(ol.ones([1]))


@pytest.mark.parametrize("name", ["scheduler", "own scheduler"])
def test_a_scheduler_that_is_reached_through_its_optimizer_keeps_its_attributes(name):
    _, converted = stepping_after(delete_epoch, (IN_CPP | IN_PYTHON)[name])
    with pytest.raises(jit.ConversionError, match="cannot set last_"):
        converted.train()
    assert converted.optimizer.get_lr() == pytest.approx(0.1 if name == "scheduler" else 0.3)


def tighten_clip(own):
    own._grad_clip.clip_norm *= 0.5


def advance_scheduler(own):
    own._learning_rate.step()


@pytest.mark.parametrize("prelude", [tighten_clip, advance_scheduler])
def test_what_an_optimizer_holds_is_followed(prelude):
    def make_optimizer(parameters):
        clip = nn.ClipGradByGlobalNorm(0.1)
        return optimizer.SGD(lr.ExponentialDecay(0.1, 0.5), parameters, grad_clip=clip)

    eager, converted = stepping_after(prelude, make_optimizer)
    for trainer in (eager, converted):
        trainer.train(3)
        trainer.optimizer.set_lr_scheduler(lr.ExponentialDecay(0.3, 0.9))
        trainer.train(2)
    assert converted.optimizer.get_lr() == eager.optimizer.get_lr()
    assert converted.optimizer._grad_clip.clip_norm == eager.optimizer._grad_clip.clip_norm
    np.testing.assert_allclose(converted.model[0].weight.numpy(), eager.model[0].weight.numpy())


def test_a_callable_in_an_opaque_object_is_followed():
    class Counter:
        count = 0

        def __call__(self):
            self.count += 1
            return self.count

    local = threading.local()
    local.next, local.method = Counter(), Counter().__call__
    converted = jit.to_static(lambda x: x * local.next() + local.method())
    assert [converted(ol.to_tensor(10)).item() for _ in range(3)] == [11, 22, 33]


def test_the_users_own_attributes_on_an_optimizer_and_a_scheduler():
    class Counting(lr.LRScheduler):
        seen = 0

        def get_lr(self):
            return 1 / (1 + self.seen)

    def count(own):
        own.steps = getattr(own, "steps", 0) + 1
        own._learning_rate.seen += 2
        own._learning_rate.step()

    trainers = stepping_after(count, lambda parameters: optimizer.SGD(Counting(), parameters))
    for trainer in trainers:
        trainer.train(3)
        assert (trainer.optimizer.steps, trainer.optimizer.get_lr()) == (3, 1 / 7)
    np.testing.assert_allclose(*(each.model[0].weight.numpy() for each in trainers), rtol=1e-5)


@pytest.mark.parametrize(
    "read",
    [
        lambda owner: owner.__getattribute__("scale"),
        lambda owner: type(owner).__getattribute__(owner, "scale"),
    ],
)
@pytest.mark.parametrize("make", [threading.local, lambda: lr.StepDecay(0.1, 1)])
def test_an_explicit_getattribute_is_checked(make, read):
    owner = make()
    converted = jit.to_static(lambda: read(owner))
    for owner.scale in (1, 2):
        assert converted() == owner.scale
