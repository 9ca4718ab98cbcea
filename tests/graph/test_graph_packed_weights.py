"""Packed and folded weights follow every write, in converted and loaded programs."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oarlock
from oarlock import jit, nn
from tests.graph.building import noise
from tests.graph.convolving import WINOGRAD_TOLERANCE, assert_close, run_and_list_ops

X = noise(1, 16, 12, 12)


def make_model():
    oarlock.seed(0)
    model = nn.Sequential(
        nn.Conv2D(16, 16, 3, padding=1),
        nn.BatchNorm2D(16),
        nn.Conv2D(16, 16, 3, groups=16),
        nn.Tanh(),
        nn.BatchNorm2D(16),
        nn.Conv2D(16, 4, 1),
    )
    model.eval()
    return model


class Subject:
    """A program, and the layer that has its weights."""

    def __init__(self, kind, folder):
        self.layer = layer = make_model()
        self.program = jit.to_static(lambda x: layer(x))
        if kind == "loaded":
            jit.save(layer, folder / "model", [jit.InputSpec([None, 16, None, None])])
            self.layer = self.program = jit.load(folder / "model")
        self.last = None
        self.check_changed()

    def check_changed(self):
        actual, ops = run_and_list_ops(self.program, X)
        assert "fused.convolutions" in ops
        assert self.last is None or "conv2d" not in ops
        reference = make_model()
        reference.set_state_dict(self.layer.state_dict())
        with oarlock.no_grad():
            assert_close(actual, reference(X), WINOGRAD_TOLERANCE)
        assert self.last is None or float((actual - self.last).abs().max()) > 1e-3
        self.last = actual

    def weights(self):
        return list(self.layer.state_dict().values())


@pytest.fixture(params=["converted", "loaded"])
def subject(request, tmp_path):
    return Subject(request.param, tmp_path)


def write_by_address(weight):
    ctypes.c_float.from_address(weight.data_ptr()).value += 1


def write_through_a_view(weight):
    weight.detach().reshape([-1])[0] += 1


WRITES = [
    lambda weight: weight.add_(noise(*weight.shape).abs()),
    lambda weight: weight.set_value(weight.numpy() + 0.5),
    lambda weight: oarlock.assign(weight + 0.5, weight),
    lambda weight: np.from_dlpack(weight.detach()).__iadd__(0.5),
    write_through_a_view,
    write_by_address,
]


@pytest.mark.parametrize("write", WRITES)
def test_a_write_to_any_weight(subject, write):
    for index in range(len(subject.weights())):
        fresh = make_model().state_dict()
        with oarlock.no_grad():
            subject.layer.set_state_dict(fresh)
            subject.last = run_and_list_ops(subject.program, X)[0]
            write(subject.weights()[index])
        subject.check_changed()


def test_set_state_dict(subject):
    subject.layer.set_state_dict({name: 2 * x for name, x in subject.layer.state_dict().items()})
    subject.check_changed()


@pytest.mark.parametrize("name", ["SGD", "Momentum", "Adam", "AdamW", "RMSProp"])
def test_optimizer_steps(subject, name):
    optimizer = getattr(oarlock.optimizer, name)(0.05, parameters=subject.layer.parameters())
    for _ in range(2):
        subject.program(X).square().mean().backward()
        optimizer.step()
        subject.check_changed()


@pytest.mark.parametrize("convert", [jit.to_static, lambda function: function])
def test_whole_training_steps(convert):
    subject = Subject("converted", None)
    layer = subject.layer
    optimizer = oarlock.optimizer.SGD(0.1, parameters=layer.parameters())

    @convert
    def step(x):
        layer(x).square().mean().backward()
        optimizer.step()
        optimizer.clear_grad()

    for _ in range(3):
        step(X)
        subject.check_changed()


def test_running_statistics():
    subject = Subject("converted", None)
    for _ in range(2):
        subject.layer.train()
        with oarlock.no_grad():
            subject.program(X + 3)
        subject.layer.eval()
        subject.check_changed()


def test_an_array_that_shares_a_weight_all_along(subject):
    arrays = [np.from_dlpack(weight.detach()) for weight in subject.weights()]
    for array in arrays[:3]:
        array.flat[-1] += 1
        subject.check_changed()


def test_a_weight_in_numpys_memory():
    array = np.ones([1, 1, 1, 1], "float32")
    weight = oarlock.from_dlpack(array)
    program = jit.to_static(lambda x: nn.functional.conv2d(x, weight))
    for value in (2, 3, 4):
        array[...] = value
        assert program(oarlock.ones([1, 1, 1, 1])).item() == value


def test_threads_with_inputs_that_take_different_methods(subject):
    inputs = [X, noise(1, 16, 4, 4), noise(3, 16, 20, 17)] * 8

    def run(x):
        with oarlock.no_grad():
            return subject.program(x).numpy().tobytes()

    with ThreadPoolExecutor(4) as pool:
        for _ in range(3):
            subject.weights()[0].detach().scale_(1.5)
            assert list(pool.map(run, inputs)) == [run(x) for x in inputs[:3]] * 8
    subject.check_changed()
