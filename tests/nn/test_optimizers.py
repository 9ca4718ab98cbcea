import numpy as np
import pytest

import oarlock
from oarlock import nn
from oarlock.optimizer import SGD, Adam, AdamW, Momentum, lr

START = np.array([1.0, -2.0, 3.0])


def parameter(values=START, **options):
    return nn.Parameter(oarlock.to_tensor(values, "float64"), **options)


def descend(optimizer, parameters, steps=1):
    """The loss is the sum of cubes, so the gradient is 3 p ** 2."""
    for _ in range(steps):
        sum((p**3).sum() for p in parameters).backward()
        optimizer.step()
        optimizer.clear_grad(set_to_zero=False)


def momentum_reference(p, steps, rate, mu=0.0, nesterov=False, decay=0.0):
    velocity = 0
    for _ in range(steps):
        g = 3 * p**2 + decay * p
        velocity = mu * velocity + g
        p = p - rate * (g + mu * velocity if nesterov else velocity)
    return p


def adam_reference(p, steps, rate, b1=0.9, b2=0.999, epsilon=1e-8, decay=0.0, shrink=0.0):
    m = v = 0
    for t in range(1, steps + 1):
        g = 3 * p**2 + decay * p
        m, v = b1 * m + (1 - b1) * g, b2 * v + (1 - b2) * g * g
        p = p * (1 - rate * shrink) - rate * m / (1 - b1**t) / (np.sqrt(v / (1 - b2**t)) + epsilon)
    return p


RULES = [
    (lambda ps: SGD(0.01, ps, 0.1), momentum_reference(START, 4, 0.01, decay=0.1)),
    (lambda ps: Momentum(0.01, 0.8, ps), momentum_reference(START, 4, 0.01, 0.8)),
    (
        lambda ps: Momentum(0.01, 0.8, ps, True, 0.1),
        momentum_reference(START, 4, 0.01, 0.8, True, 0.1),
    ),
    (
        lambda ps: Adam(0.1, 0.8, 0.9, 0.01, ps, 0.5),
        adam_reference(START, 4, 0.1, 0.8, 0.9, 0.01, 0.5),
    ),
    (lambda ps: AdamW(0.1, parameters=ps), adam_reference(START, 4, 0.1, shrink=0.01)),
]


@pytest.mark.parametrize(("make", "expected"), RULES)
def test_update_rules(make, expected):
    parameters = [parameter(), parameter()]
    descend(make(parameters), parameters, 4)
    for p in parameters:
        np.testing.assert_allclose(p.numpy(), expected, rtol=1e-12)
    assert oarlock.is_grad_enabled()


@pytest.mark.parametrize(("make", "expected"), RULES)
def test_training_resumes_from_a_file(make, expected, tmp_path):
    first = [parameter()]
    optimizer = make(first)
    descend(optimizer, first, 2)
    state, second = optimizer.state_dict(), [parameter(first[0].numpy())]
    descend(optimizer, first)  # The state dict is a snapshot.
    oarlock.save(state, tmp_path / "state")
    resumed = make(second)
    resumed.set_state_dict(oarlock.load(tmp_path / "state"))
    descend(resumed, second, 2)
    np.testing.assert_allclose(second[0].numpy(), expected, rtol=1e-12)


def test_each_parameter_counts_its_own_steps():
    always, late, frozen = parameter(), parameter(), parameter(trainable=False)
    optimizer = Adam(0.1, parameters=[always, late, frozen])
    descend(optimizer, [always, frozen], 2)
    descend(optimizer, [always, late, frozen], 2)
    np.testing.assert_allclose(always.numpy(), adam_reference(START, 4, 0.1))
    np.testing.assert_allclose(late.numpy(), adam_reference(START, 2, 0.1))
    assert frozen.tolist() == START.tolist()


def test_groups_and_names_choose_settings():
    slow, plain, bias = parameter(), parameter(), parameter(name="bias")
    slow.learning_rate = bias.learning_rate = 2.0  # A group's rate replaces a parameter's own.
    optimizer = AdamW(
        0.1,
        parameters=[
            {"params": [slow], "learning_rate": 0.5, "weight_decay": 0.2},
            {"params": [plain, bias]},
        ],
        apply_decay_param_fun=lambda name: name != "bias",
    )
    descend(optimizer, [slow, plain, bias], 2)
    np.testing.assert_allclose(slow.numpy(), adam_reference(START, 2, 0.05, shrink=0.2))
    np.testing.assert_allclose(plain.numpy(), adam_reference(START, 2, 0.1, shrink=0.01))
    np.testing.assert_allclose(bias.numpy(), adam_reference(START, 2, 0.2))


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        (nn.ClipGradByValue(5.0), [3.0, 5.0]),
        (nn.ClipGradByNorm(6.0), [3.0, 6.0]),
        (nn.ClipGradByGlobalNorm(153**0.5 / 3), [1.0, 4.0]),
        (nn.ClipGradByGlobalNorm(100.0), [3.0, 12.0]),
    ],
)
def test_gradient_clipping(clip, expected):
    parameters = [parameter([1.0]), parameter([2.0]), parameter([3.0])]
    parameters[2].need_clip = False
    descend(SGD(1.0, parameters, grad_clip=clip), parameters)
    steps = [start - p.item() for start, p in zip([1, 2, 3], parameters, strict=True)]
    assert steps == pytest.approx([*expected, 27.0])


def test_clipping_survives_gradients_whose_squares_overflow():
    weight = nn.Parameter(oarlock.zeros([2]))
    weight.grad = oarlock.to_tensor([3e30, 4e30])
    SGD(1.0, [weight], grad_clip=nn.ClipGradByGlobalNorm(1.0)).step()
    assert weight.tolist() == pytest.approx([-0.6, -0.8])


@pytest.mark.parametrize(
    ("make", "rates"),
    [
        (lambda: lr.StepDecay(1.0, 2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
        (lambda: lr.MultiStepDecay(1.0, [1, 4], 0.5), [1, 0.5, 0.5, 0.5, 0.25]),
        (lambda: lr.ExponentialDecay(16.0, 0.5), [16, 8, 4, 2, 1]),
        (lambda: lr.CosineAnnealingDecay(5.0, 3, 1.0), [5, 4, 2, 1, 2]),
        (lambda: lr.LambdaDecay(2.0, lambda epoch: epoch), [0, 2, 4, 6, 8]),
        (lambda: lr.LinearWarmup(lr.ExponentialDecay(4.0, 0.5), 2, 0, 4), [0, 2, 4, 2, 1]),
    ],
)
def test_schedules_drive_the_rate_and_resume(make, rates):
    weight, state, seen = parameter([0.0]), None, []
    for _ in rates:
        schedule = make()
        optimizer = SGD(schedule, [weight])
        if state:
            optimizer.set_state_dict(state)
        weight.set_value([0.0])
        weight.grad = oarlock.to_tensor([-1.0], "float64")
        optimizer.step()
        schedule.step()
        seen.append(weight.item())
        state = optimizer.state_dict()
    assert seen == pytest.approx(rates)


def test_a_state_that_does_not_fit_changes_nothing():
    parameters = [parameter(), parameter()]
    optimizer = Adam(0.1, parameters=parameters)
    descend(optimizer, parameters)
    state = {**optimizer.state_dict(), "0.step": 7}
    for broken, message in [
        ({**state, "1.moment2": oarlock.ones([2])}, "must have shape"),
        ({**state, "1.step": -1}, "must be a count"),
        ({**state, "2.step": 1}, "also has '2.step'"),
        ({key: value for key, value in state.items() if key != "1.moment1"}, "no '1.moment1'"),
    ]:
        with pytest.raises(ValueError, match=message):
            optimizer.set_state_dict(broken)
    descend(optimizer, parameters)
    np.testing.assert_allclose(parameters[0].numpy(), adam_reference(START, 2, 0.1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda p: SGD(0.1), TypeError, r"model.parameters\(\)"),
        (lambda p: SGD([p]), TypeError, "learning_rate must be a number"),
        (lambda p: SGD(0.1, []), ValueError, "empty"),
        (lambda p: SGD(0.1, [p, p]), ValueError, "twice"),
        (lambda p: SGD(0.1, [p * 2]), ValueError, "leaf"),
        (lambda p: SGD(0.1, [1.0]), TypeError, "must be a Tensor"),
        (lambda p: SGD(0.1, [{"params": [p], "lr": 1}]), ValueError, "'lr'"),
        (lambda p: SGD(float("nan"), [p]), ValueError, "finite"),
        (lambda p: SGD(0.1, [p], grad_clip=1.0), TypeError, "ClipGrad"),
        (lambda p: Adam(beta2=1.0, parameters=[p]), ValueError, "beta2"),
        (lambda p: SGD(lr.StepDecay(1, 1), [p]).set_lr(0.1), RuntimeError, "scheduler"),
    ],
)
def test_misuse_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call(parameter())
