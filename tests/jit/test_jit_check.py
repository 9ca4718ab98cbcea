"""The mode that runs converted calls both ways.

Code that asks `in_to_static_mode()` stands in for a fault of conversion.
"""

import os
import subprocess
import sys
import threading
import types

import pytest
from agreement import const, refused, var

import oarlock as ol
from oarlock import jit, nn
from oarlock.jit._check import copies

pytestmark = pytest.mark.filterwarnings("error::oarlock.jit.ConversionWarning")


def checked(function):
    return jit.check_to_static_guard()(jit.to_static(function))


def either(eager, converted):
    return converted if jit.in_to_static_mode() else eager


def train(convert, log):
    ol.seed(1)
    net = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1D(4), nn.Dropout(0.5), nn.Linear(4, 1))
    optimizer = ol.optimizer.Adam(0.1, parameters=net.parameters())
    losses = []

    def step(x):
        loss = (net(x) ** 2).mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        print("loss", loss.item(), file=log, flush=True)
        print("step")
        losses.append(loss.detach())
        return loss

    step, predict = convert(step), convert(net.forward)
    for _ in range(3):
        step(ol.randn([5, 3]))
    predict(ol.randn([5, 3])).sum().backward()
    tensors = [*losses, *net.state_dict().values(), net[0].weight.grad]
    return [tensor.tolist() for tensor in tensors], ol.get_rng_state()


def test_a_checked_program_comes_out_as_if_it_ran_once(tmp_path, capfd):
    def outcome(convert):
        with (tmp_path / "log").open("w") as log:
            return train(convert, log), (tmp_path / "log").read_text(), capfd.readouterr()

    assert outcome(checked) == outcome(jit.to_static)


def test_a_wrong_value_is_reported_at_the_first_line_that_makes_one():
    def helper(x):
        y = x + 1
        y = y * either(2, 3)  # here
        return y - 1

    def f(x):
        for _ in range(2):
            x = helper(x) if x.sum() > 0 else -x
        return {"out": x.tanh() + x}

    with refused(r"the result\['out'\] differs"):
        checked(f)(var([1, 2]))


def test_a_wrong_branch_is_reported_in_the_branch_that_eager_takes():
    def f(x):
        if x.sum() > either(0, 9):
            x = x * 2  # here
        return x + 1

    with refused(r"eager: +\[3., 5.\].*\n.*converted: \[2., 3.\]"):
        checked(f)(const([1, 2]))


def wrong_number(x, state):
    y = x + 1
    return y, either(1, True)  # here


def wrong_attribute(x, state):
    state.count = either(1, 2)  # here
    state.other = 5
    return x + 1


def wrong_write(x, state):
    state.total.add_(x * either(1, 2))  # here
    return x + 1


def wrong_alias(x, state):
    return either(state.items, [])  # here


def wrong_print(x, state):
    print("at", either(0.5, 0.75))  # here
    return x + 1


def wrong_draw(x, state):
    for _ in range(either(1, 2)):
        ol.rand([1])  # here
    return x + 1


def wrong_error(x, state):
    if x.sum() > either(0, 9):
        raise KeyError  # here
    return x


def wrong_gradient(x, state):
    return x + (x - x.detach()) * either(1, 2)  # here


@pytest.mark.parametrize(
    ("function", "what"),
    [
        (wrong_number, r"the result\[1\]"),
        (wrong_attribute, "state.count"),
        (wrong_write, "state.total"),
        (wrong_alias, "the result"),
        (wrong_print, "the output"),
        (wrong_draw, "the random state"),
        (wrong_error, "the exception"),
        (wrong_gradient, "the gradient of x"),
    ],
)
def test_each_kind_of_difference_is_named_and_nothing_is_changed(function, what, capsys):
    state = types.SimpleNamespace(count=0, other=0, total=const([0, 0]), items=[])
    before = repr(state), ol.get_rng_state()
    with refused(f"{what} differs"):
        checked(function)(var([1, 2]), state)
    assert (repr(state), ol.get_rng_state()) == before
    assert capsys.readouterr().out == ""


def test_a_change_to_a_variable_of_a_closure_is_compared():
    total = 0

    def f():
        nonlocal total
        total += either(1, 2)  # here
        return 0

    with refused("total differs"):
        checked(f)()


def test_an_error_of_both_ways_is_raised_as_it_is():
    def f(x):
        assert x.sum() > 0, "negative"

    with pytest.raises(AssertionError, match="negative"):
        checked(f)(const([-1]))


def test_the_guard_turns_it_on_and_off():
    f = jit.to_static(lambda: either(1, 2))
    assert f() == 2
    with jit.check_to_static_guard():
        with jit.check_to_static_guard(False):
            assert f() == 2
        with pytest.raises(jit.ConversionError, match=r"eager: +1\n +converted: 2"):
            f()


def test_a_call_that_would_write_a_file_twice_is_not_checked(tmp_path):
    def f(x):
        if not jit.in_to_static_mode():
            (tmp_path / "note").write_text("ran")
        return x + 1

    with pytest.warns(jit.ConversionWarning, match=r"not checked.*writes to.*note"):
        assert checked(f)(const([1])).tolist() == [2]
    assert not (tmp_path / "note").exists()


def test_a_call_on_an_npu_is_checked_on_the_cpu():
    net = nn.Linear(2, 2).to("npu")
    optimizer = ol.optimizer.Adam(0.1, parameters=net.parameters())

    def step(x, scale):
        y = net(x) * either(3, scale)  # here
        y.sum().backward()
        optimizer.step()
        return y

    leaf = ol.to_tensor([[1.0, 2.0]] * 2, place="npu", stop_gradient=False)
    for x in (leaf, leaf * 2, leaf.detach()[:1]):
        expected = (net(x) * 3).tolist()
        result = checked(step)(x, 3)
        assert result.place == x.place == net.weight.place
        assert result.tolist() == [pytest.approx(row) for row in expected]
    with refused("differs"):
        checked(step)(leaf, 2)


def test_the_default_device_is_the_cpu_for_the_check():
    def f():
        return ol.ones([1]) * either(1, 2)  # here

    with ol.device_guard("npu"), refused("the result differs"):
        checked(f)()


@pytest.mark.parametrize("f", [lambda x: x.cpu().to("npu") * 2, lambda x: x + x.cpu().to("npu")])
def test_a_call_that_names_an_npu_is_not_checked(f):
    with pytest.warns(jit.ConversionWarning, match=r"not checked.*NPU"):
        assert checked(f)(ol.ones([1]).to("npu")).tolist() == [2]


def test_a_call_that_waits_for_another_thread_is_not_checked(monkeypatch):
    monkeypatch.setattr(copies, "SECONDS_BESIDE_THREADS", 0.2)
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()

    def f():
        if not jit.in_to_static_mode():
            done.wait()

    try:
        with pytest.warns(jit.ConversionWarning, match=r"not checked.*another thread"):
            checked(f)()
    finally:
        done.set()
        thread.join()


DIFFERS = """
from oarlock import jit

def test_differs():
    jit.to_static(lambda: jit.in_to_static_mode())()
"""


def test_the_option_of_the_plugin(pytester):
    pytester.makepyfile(DIFFERS)
    pytester.inline_run("-p", "oarlock.testing.plugin", "--check-to-static").assertoutcome(failed=1)
    pytester.inline_run("-p", "oarlock.testing.plugin").assertoutcome(passed=1)


@pytest.mark.parametrize(("setting", "message"), [("1", "the result differs"), ("yes", "0 or 1")])
def test_the_environment_variable(tmp_path, setting, message):
    (tmp_path / "script.py").write_text(DIFFERS + "test_differs()")
    environment = os.environ | {"OARLOCK_CHECK_TO_STATIC": setting}
    command = [sys.executable, tmp_path / "script.py"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert message in run.stderr
