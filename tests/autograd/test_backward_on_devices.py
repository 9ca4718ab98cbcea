"""The simulator runs a stream's work only when something waits for it, so a missed wait shows."""

import pytest
from gradient_tools import assert_values, leaf

import oarlock
from oarlock import npu


def test_a_node_runs_on_the_device_and_stream_of_its_forward():
    x, side, seen = leaf([1.0, 2.0], "float32", "npu:1"), npu.Stream(1), []
    side.wait_stream(npu.current_stream(1))
    with npu.stream(side):
        y = x * x
    y.register_hook(lambda g: seen.append((npu.current_device(), npu.current_stream(1))))
    before = npu.current_device(), npu.current_stream(1)
    y.backward()
    assert seen == [(1, side)]
    assert (npu.current_device(), npu.current_stream(1)) == before
    assert_values(x.grad, [2.0, 4.0])


@pytest.mark.parametrize("stored", [True, False])
def test_gradients_wait_for_each_other_across_streams(stored):
    x, main = leaf([1.0, 2.0], "float32", "npu:1"), npu.current_stream(1)
    hidden = x * 3
    branches = []
    for stream in (npu.Stream(1), npu.Stream(1)):
        stream.wait_stream(main)
        with npu.stream(stream):
            branches.append(hidden * hidden)
        main.wait_stream(stream)
    total = branches[0] + branches[1]
    if stored:
        total.backward()
        assert_values(x.grad, [36.0, 72.0])
    else:
        assert_values(oarlock.grad(total, hidden)[0], [12.0, 24.0])


def test_gradients_flow_back_across_devices():
    x = leaf([1.0, 2.0], "float32")
    on_first = x.to("npu:0") * 2
    on_second = on_first.to("npu:1")
    (on_second * on_second).to("cpu").sum().backward()
    assert x.grad.place == "cpu"
    assert_values(x.grad, [8.0, 16.0])


def test_a_write_through_a_view_on_a_device():
    x = leaf([1.0, 2.0, 3.0], "float32", "npu:1")
    y = x * 1
    y[1:].multiply_(y[1:])
    y.backward()
    assert_values(x.grad, [1.0, 4.0, 6.0])


def test_a_gradient_on_another_device_is_an_error():
    with pytest.raises(ValueError, match=r"on cpu.*on npu:1"):
        (leaf([1.0], "float32", "npu:1") * 2).backward(oarlock.ones([1]))
