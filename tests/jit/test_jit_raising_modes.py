"""An error leaves the gradient mode and the default device as it would in eager."""

import contextlib
import math

import pytest
from agreement import const

import oarlock as ol
from oarlock import jit


def sets_then_raises(x):
    ol.set_grad_enabled(False)
    if x > 0:
        raise ValueError
    ol.set_grad_enabled(True)


def sets_on_the_raising_path(x):
    if x > 0:
        ol.set_grad_enabled(False)
        raise ValueError


def sets_and_always_raises(x):
    ol.set_grad_enabled(False)
    raise ValueError


def sets_before_an_op_fails(x):
    ol.set_grad_enabled(False)
    math.sqrt(-x.item())
    ol.set_grad_enabled(True)


def sets_behind_a_guard(x):
    ol.set_grad_enabled(False)
    with ol.enable_grad():
        if x > 0:
            raise ValueError
    ol.set_grad_enabled(True)


def sets_the_device(x):
    ol.set_device("npu:0")
    if x > 0:
        raise ValueError
    ol.set_device("cpu")


def sets_before_a_finally(x):
    try:
        sets_then_raises(x)
    finally:
        x * 2


def sets_and_puts_back(x):
    ol.set_grad_enabled(False)
    try:
        with ol.no_grad():
            if x > 0:
                raise ValueError
    finally:
        ol.set_grad_enabled(True)


@ol.no_grad()
def sets_inside_a_guard(x):
    ol.set_grad_enabled(True)
    with ol.set_grad_enabled(False):
        if x > 0:
            raise ValueError


LEAVE_A_MODE = [
    sets_then_raises,
    sets_on_the_raising_path,
    sets_before_an_op_fails,
    sets_behind_a_guard,
    sets_the_device,
    sets_before_a_finally,
]
LEAVE_NO_MODE = [sets_and_puts_back, sets_inside_a_guard]


def modes_after(function, error=ValueError):
    with ol.enable_grad(), ol.device_guard("cpu"):
        with pytest.raises(error):
            function(const(1))
        return ol.is_grad_enabled(), ol.get_device()


@pytest.mark.parametrize("f", [*LEAVE_A_MODE, *LEAVE_NO_MODE, sets_and_always_raises])
def test_an_error_leaves_the_modes_as_eager_does(f):
    assert modes_after(jit.to_static(f)) == modes_after(f)


@pytest.mark.parametrize("f", [*LEAVE_A_MODE, *LEAVE_NO_MODE])
def test_an_error_after_a_write_is_refused_if_it_would_leave_a_mode(f):
    error = jit.ConversionError if f in LEAVE_A_MODE else ValueError
    assert modes_after(jit.to_static(lambda x: f(x.add_(x))), error) == (True, "cpu")


def test_a_raise_in_a_loop_makes_the_changes_once():
    log = []

    @jit.to_static
    def f(x):
        log.append("called")
        ol.set_grad_enabled(False)
        while x > 1:
            assert x != 3
            x = x / 2
        ol.set_grad_enabled(True)

    with ol.enable_grad():
        with pytest.raises(AssertionError):
            f(const(6))
        assert log == ["called"] and not ol.is_grad_enabled()


@pytest.mark.parametrize(
    ("make", "error"),
    [(ol.no_grad, AssertionError), (lambda: contextlib.suppress(AssertionError), RuntimeError)],
)
def test_a_saved_program_raises_through_a_stack_of_guards(make, error, tmp_path):
    def f(x):
        with contextlib.ExitStack() as stack:
            stack.enter_context(make())
            assert x > 0
        return x * 2

    jit.save(f, str(tmp_path / "f"), [jit.InputSpec([], "float64")])
    loaded = jit.load(str(tmp_path / "f"))
    assert loaded(const(1)).item() == 2
    with pytest.raises(error):
        loaded(const(-1))
