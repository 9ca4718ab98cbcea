import ctypes
import re

import pytest

import oarlock
from examples import convnet, digits, digits_training
from oarlock import npu

RESULT = re.compile(r"loss ([\d.]+)  held-out accuracy ([\d.]+)%  [\d.]+ s")


def results(output):
    return [(float(loss), float(accuracy)) for loss, accuracy in RESULT.findall(output)]


def test_the_perceptron_learns_alike_eagerly_and_converted(capsys, tmp_path):
    assert digits.main(["--save", str(tmp_path / "digits")]) == 0
    (eager_loss, eager_accuracy), (loss, accuracy) = results(capsys.readouterr().out)
    assert min(eager_accuracy, accuracy) >= 95
    assert loss == pytest.approx(eager_loss, rel=1e-3)
    saved = digits_training.accuracy(
        oarlock.jit.load(tmp_path / "digits"), digits_training.load()[1]
    )
    assert 100 * saved == pytest.approx(accuracy, abs=0.05)


@pytest.mark.filterwarnings("ignore:.*CPU:RuntimeWarning")
@pytest.mark.parametrize("converted", [False, True])
def test_the_perceptron_trains_on_the_second_simulated_npu_alone(converted):
    allocations = []

    def count_allocations():
        allocations.append(npu.memory_stats(1)["num_device_alloc"])

    npu.reset_cpu_fallback_counts()
    result = digits.run("npu:1", 3, converted, count_allocations)
    assert result.loss == pytest.approx(digits.run("cpu", 3, False).loss, rel=1e-3)
    assert allocations[0] == allocations[-1] > 0
    assert not [op for op in npu.cpu_fallback_counts() if "linear" in op or "matmul" in op]
    contexts_created = ctypes.CDLL(npu.driver_info().library).oarlockSimContextsCreated
    assert [contexts_created(device) for device in (0, 1)] == [0, 1]


def test_the_convolutional_network_learns(capsys):
    assert convnet.main([]) == 0
    ((_, accuracy),) = results(capsys.readouterr().out)
    assert accuracy >= 97


@pytest.mark.parametrize(
    "arguments", [["--device", "npu:2"], ["--device", "gpu"], ["--epochs", "0"]]
)
def test_bad_arguments_are_usage_errors(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        digits.main(arguments)
    assert f"argument {arguments[0]}" in capsys.readouterr().err
