import inspect
import os
import subprocess
import sys

import numpy as np
import pytest

import oarlock as ol
from oarlock import amp, jit, nn
from oarlock.amp import debugging

CHECK = "FLAGS_check_nan_inf"
WAYS = pytest.mark.parametrize("convert", [lambda f: f, jit.to_static], ids=["eager", "converted"])


@pytest.fixture(autouse=True)
def checking():
    ol.set_flags({CHECK: True})
    yield
    ol.set_flags({CHECK: False, "FLAGS_check_nan_inf_level": 0})


def root_of_log(x):
    y = (x * 1).log()
    return y.sqrt() + 1


def line(offset):
    return (
        f'File "{__file__}", line {inspect.getsourcelines(root_of_log)[1] + offset}, in root_of_log'
    )


@WAYS
@pytest.mark.parametrize("place", ["cpu", "npu:0"])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_the_first_forward_op_is_named_with_its_line(convert, place, dtype):
    with pytest.raises(RuntimeError) as caught:
        convert(root_of_log)(ol.to_tensor([-1, 0, 0, 2], dtype, place))
    assert str(caught.value) == (
        f"log gave 1 NaN and 2 infinite in {dtype}[4] on {place}\n  {line(1)}"
    )


@WAYS
def test_a_gradient_is_named_with_the_line_of_its_op(convert):
    y = convert(root_of_log)(ol.to_tensor([1.0], stop_gradient=False))
    with pytest.raises(RuntimeError) as caught:
        y.backward()
    assert (
        str(caught.value) == f"backward of sqrt gave 1 infinite in float32[1] on cpu\n  {line(2)}"
    )


def test_the_line_is_the_users_and_bad_data_is_told_apart():
    with pytest.raises(RuntimeError, match=rf'it was given 1 NaN\n  File "{__file__}"'):
        nn.Linear(2, 1)(ol.to_tensor([np.nan, 1]))


def test_a_mask_of_infinities_is_no_fault():
    scores = ol.ones([2, 2]) + ol.triu(ol.full([2, 2], -np.inf), 1)
    assert nn.functional.softmax(scores).tolist() == [[1, 0], [0.5, 0.5]]


def test_a_write_in_place_and_a_cast_of_auto_cast_count():
    with pytest.raises(RuntimeError, match="divide_ gave 1 infinite"):
        ol.ones([1]).divide_(ol.zeros([1]))
    with pytest.raises(RuntimeError, match="cast gave 1 infinite in float16"), amp.auto_cast():
        ol.full([1], 1e6) @ ol.ones([1])


def test_level_1_prints_and_off_does_nothing(capsys):
    ol.set_flags({"FLAGS_check_nan_inf_level": 1})
    ol.zeros([1]).log()
    assert capsys.readouterr().out.startswith("log gave 1 infinite")
    ol.set_flags({CHECK: 0})
    assert ol.zeros([1]).log().item() == -np.inf and not capsys.readouterr().out


def test_flags_without_an_effect_are_refused_and_nothing_changes():
    for flags in ({"FLAGS_cudnn_deterministic": True}, {"FLAGS_check_nan_inf_level": 3}):
        with pytest.raises(ValueError, match=next(iter(flags))):
            ol.set_flags({CHECK: False} | flags)
    assert ol.get_flags(CHECK) == {CHECK: True}
    with pytest.raises(ValueError, match="no effect"):
        ol.get_flags([CHECK, "FLAGS_use_mkldnn"])


def test_the_environment_sets_the_flag():
    environment = os.environ | {CHECK: "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", "import oarlock; oarlock.zeros([1]).log()"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert "RuntimeError: log gave 1 infinite" in result.stderr


def test_a_configuration_chooses_ops_and_steps(capsys):
    def reports(steps=1, **options):
        config = debugging.TensorCheckerConfig(True, debugging.DebugMode.CHECK_NAN_INF, **options)
        for _ in range(steps):
            debugging.enable_tensor_checker(config)
            root_of_log(ol.to_tensor([-1.0]))
            debugging.disable_tensor_checker()
        return [text.split()[0] for text in capsys.readouterr().out.splitlines()]

    assert reports(skipped_op_list=["log"], stack_height_limit=0) == ["sqrt", "add"]
    assert reports(checked_op_list=["sqrt"], stack_height_limit=2) == ["sqrt", "File", "File"]
    assert reports(5, checked_op_list=["log"], debug_step=[1, 3]) == ["log", "File"] * 2


def test_one_tensor_can_be_checked():
    counts, summary = debugging.check_numerics(ol.to_tensor([0.0, 1, 5]), "op", "x")
    assert (counts.tolist(), summary.tolist()) == ([0, 0, 1], [5, 0, 2])
    with pytest.raises(RuntimeError, match="x of op has 1 NaN"):
        debugging.check_numerics(ol.to_tensor([np.nan]), "op", "x")


def test_calls_are_counted_by_dtype(capsys):
    x = ol.ones([2, 2])
    with debugging.collect_operator_stats(), amp.auto_cast():
        (x @ x).sum()
    rows = [" ".join(text.split()) for text in capsys.readouterr().out.splitlines()[1:]]
    assert rows == ["cast 1 0 2 0", "matmul 1 0 0 0", "sum 0 0 1 0"]
