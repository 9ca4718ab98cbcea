"""A back end that oarlock was built without, loaded into Python as its author would load it."""

import os
from pathlib import Path

import pytest

import oarlock
from oarlock import jit, nn, npu

LIBRARY = Path("tests/core/libtoy.so")
oarlock.device.load_backend(LIBRARY)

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


def test_loading_it_again_changes_nothing():
    oarlock.device.load_backend(str(LIBRARY))
    assert oarlock.device._backend_paths == [os.path.abspath(LIBRARY)]


def test_one_that_was_built_for_another_version_is_not_loaded(tmp_path):
    stale = LIBRARY.read_bytes().replace(b"built for oarlock 0", b"built for oarlock 9")
    (tmp_path / "libstale.so").write_bytes(stale)
    with pytest.raises(ImportError, match=r"was built for oarlock 9.*Build it again"):
        oarlock.device.load_backend(tmp_path / "libstale.so")
    assert "libstale" not in Path("/proc/self/maps").read_text()
    assert len(oarlock.device._backend_paths) == 1


def test_a_second_back_end_of_that_name_is_refused(tmp_path):
    (tmp_path / "libcopy.so").write_bytes(LIBRARY.read_bytes())
    with pytest.raises(ImportError, match="the device type 'toy' is already registered"):
        oarlock.device.load_backend(tmp_path / "libcopy.so")


@pytest.mark.parametrize(
    "message",
    [
        r"kernel 'sigmiod'; did you mean 'sigmoid'\?",
        r"kernel 'tanh_gard'; did you mean 'tanh_grad'\?",
        r"kernel 'oarlock.tanh'; did you mean 'tanh'",
        r"kernel 'add_scaled'; the op of that name has no kernel of its own",
        r"kernel 'matmul' has other parameters .* must be bool\(const Tensor& x, const Tensor& y, ",
    ],
)
def test_kernels_that_no_op_would_call_are_refused(message):
    with pytest.raises(ImportError, match=message) as refusal:
        oarlock.device.load_backend("tests/core/libmisnamed.so")
    assert "loaded_later" not in str(refusal.value)
