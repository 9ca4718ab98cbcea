"""The sample is from record_paddle_training.py."""

import copy
import functools
import pickle
from pathlib import Path

import numpy as np
import pytest

import oarlock
from oarlock.optimizer import lr
from tests.nn import training_cases as cases


@functools.cache
def recorded(section):
    return oarlock.load(Path(__file__).parent / "data" / "paddle" / "training.pdopt")[section]


def started(name):
    model = cases.new_model(oarlock)
    return model, cases.OPTIMIZERS[name](oarlock, model.parameters())


def assert_as_in_paddle(name, weights):
    # Paddle rounds its settings to float32.
    np.testing.assert_allclose(weights, recorded("optimizers")[name]["later"].numpy(), atol=1e-5)


@pytest.mark.parametrize("name", cases.OPTIMIZERS)
def test_training_matches_and_resumes_from_a_file_or_a_pickle(name, tmp_path):
    model, optimizer = started(name)
    cases.train(oarlock, model, optimizer)
    weights, state = copy.deepcopy(model.state_dict()), optimizer.state_dict()
    pickled = None if name == "lamb" else pickle.dumps((model, optimizer))  # It holds a lambda.
    later = cases.train(oarlock, model, optimizer)
    assert_as_in_paddle(name, later)

    oarlock.save(state, tmp_path / "state")
    model, optimizer = started(name)
    model.set_state_dict(weights)
    optimizer.set_state_dict(oarlock.load(tmp_path / "state"))
    np.testing.assert_array_equal(cases.train(oarlock, model, optimizer), later)
    if pickled:
        np.testing.assert_array_equal(cases.train(oarlock, *pickle.loads(pickled)), later)


@pytest.mark.parametrize("name", cases.OPTIMIZERS)
def test_training_resumes_from_paddle_s_checkpoint(name):
    model, optimizer = started(name)
    model.set_state_dict(recorded("optimizers")[name]["weights"])
    optimizer.set_state_dict(recorded("optimizers")[name]["state"])
    assert_as_in_paddle(name, cases.train(oarlock, model, optimizer))


@pytest.mark.parametrize("kind", ["SGD", "Adam"])
def test_paddle_s_master_weights_load(kind):
    model, stored = cases.new_model(oarlock).to(dtype="float16"), recorded("masters")[kind]
    model.set_state_dict(stored["weights"])
    build = functools.partial(getattr(oarlock.optimizer, kind), parameters=model.parameters()[::-1])
    with pytest.raises(ValueError, match="multi_precision=True"):
        build().set_state_dict(stored["state"])
    optimizer = build(multi_precision=True)
    optimizer.set_state_dict(stored["state"])
    for index, parameter in enumerate(model.parameters()[::-1]):
        master = optimizer.state_dict()[f"{index}.master_weight"]
        assert master.tolist() == (parameter.astype("float32") + 1e-5).tolist()


@pytest.mark.parametrize("name", cases.SCHEDULES)
@pytest.mark.parametrize("resumes", [False, True])
def test_schedules_match(name, resumes):
    schedule, rates = cases.SCHEDULES[name](lr), []
    for epoch in range(cases.EPOCHS):
        rates.append(cases.advance(schedule, epoch))
        if resumes:
            state, schedule = schedule.state_dict(), cases.SCHEDULES[name](lr)
            schedule.set_state_dict(state)
    assert rates == pytest.approx(recorded("schedules")[name], rel=1e-12)
