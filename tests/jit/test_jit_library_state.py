"""What a library keeps, in its objects or for the thread, is assumed like any other state."""

import gc
import json
import types

import numpy as np
import pytest
from agreement import agree, agree_over, refused

from oarlock import jit


def test_numpys_settings():
    f = jit.to_static(lambda: (str(np.array([1 / 3])), float(np.float64(1) / 0)))
    with np.errstate(all="ignore"):
        assert f() == ("[0.33333333]", np.inf)
        with np.printoptions(precision=2):
            assert f() == ("[0.33]", np.inf)
    with np.errstate(all="raise"), pytest.raises(FloatingPointError):
        f()


def test_objects_of_the_standard_library():
    def scenario(convert):
        encoder, error, cell = json.JSONEncoder(), ValueError(1), types.CellType(1)
        base = type("Base", (), {})
        f = convert(
            lambda: (encoder.encode([1, 2]), str(error), cell.cell_contents, base.__subclasses__())
        )
        yield f()
        encoder.item_separator = ";"
        yield f()
        error.args = (2,)
        yield f()
        cell.cell_contents = 2
        yield f()
        derived = type("Derived", (base,), {})
        yield f()[-1] == [derived]

    agree_over(scenario)


def test_a_view_of_an_array_from_outside_stays_one():
    f = jit.to_static(lambda array: array[1:, ::-1])
    for array in (np.zeros((2, 2)), np.zeros((2, 2))):
        f(array)[0, 0] = 5
        assert array.tolist() == [[0, 0], [0, 5]]
    assert f.trace_count == 1


def test_numpys_clock_is_refused():
    with refused("NumPy's clock"):
        jit.to_static(lambda: np.datetime64("now"))()  # here


def test_making_an_object_with_a_finalizer_is_refused():
    class Noisy:
        def __del__(self):
            print("gone")

    with refused("Noisy.__del__"):
        jit.to_static(lambda: Noisy())()  # here


class Holder:
    def __init__(self, value):
        self.value, self.is_closed = value, False

    def close(self):
        if not self.is_closed and hasattr(self, "value"):
            del self.value
        self.is_closed = True

    def __del__(self):
        self.close()


@pytest.mark.filterwarnings("error")
def test_a_finalizer_that_keeps_to_its_object_converts():
    agree(lambda x: Holder(x * 2 if x.sum() > 0 else Holder(-x).value))
    gc.collect()


def test_a_finalizer_that_changes_what_its_object_holds_is_refused():
    class Emptying(Holder):
        def close(self):
            self.value.clear()

    with refused("Emptying.__del__"):
        jit.to_static(lambda: Emptying([1]).value)()  # here
