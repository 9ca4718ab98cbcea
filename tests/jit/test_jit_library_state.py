"""What a library keeps, in its objects or for the thread, is assumed like any other state."""

import json
import types

import numpy as np
import pytest
from agreement import agree_over, refused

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
