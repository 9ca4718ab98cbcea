"""A back end that oarlock was built without, loaded into Python as its author would load it."""

import ctypes

import pytest

import oarlock
from oarlock import jit, nn, npu

ctypes.CDLL("tests/core/libtoy.so")

pytestmark = pytest.mark.filterwarnings("ignore:no toy kernel")


def test_its_kernel_runs_and_other_calls_fall_back():
    npu.reset_cpu_fallback_counts()
    x = oarlock.to_tensor([-1.0, 2.0], place="toy:1")
    assert nn.functional.relu(x).tolist() == [0, 2]
    assert npu.cpu_fallback_counts() == {}
    with pytest.warns(RuntimeWarning, match="no toy kernel 'relu'"):
        y = nn.functional.relu(x.astype("float64"))
    assert (y.place, y.tolist()) == ("toy:1", [0, 2])


@pytest.mark.parametrize("converted", [False, True])
def test_a_model_trains_on_it_as_on_the_cpu(converted):
    def losses_on(place):
        oarlock.seed(0)
        with oarlock.device_guard(place):
            model = nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Linear(4, 2))
            x, labels = oarlock.to_tensor([[0.0, 1], [1, 0]]), oarlock.to_tensor([0, 1])
        optimizer = oarlock.optimizer.Adam(0.1, parameters=model.parameters())
        forward = jit.to_static(model) if converted else model
        for _ in range(3):
            loss = nn.functional.cross_entropy(forward(x), labels)
            assert loss.place == place
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            yield loss.item()

    assert list(losses_on("toy:2")) == pytest.approx(list(losses_on("cpu")))
