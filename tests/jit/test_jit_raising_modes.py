"""An error leaves the gradient mode and the default device as it would in eager."""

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
