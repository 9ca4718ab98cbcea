"""Compares converted calls with eager ones."""

import contextlib
import copy
import enum
import linecache
import math
import re

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit


def var(values):
    return ol.to_tensor(values, "float64", stop_gradient=False)


def const(values):
    return ol.to_tensor(values, "float64")


def ints(values):
    return ol.to_tensor(values, "int64")


def signs():
    """Calls that take each side of `x.sum() > 0`, and the first side again."""
    return [(var([1, 2]),), (var([-3, 1]),), (var([5, 0.5]),)]


def spread():
    """Those, and calls for which halving `x` until it is small takes no round, or many."""
    return [*signs(), (var([0.25, 0]),), (var([40, -9]),)]


def is_close(a, b, tolerance):
    has_same_bits = a.dtype == b.dtype and a.tobytes() == b.tobytes()  # Usual, and quick to see.
    return has_same_bits or np.allclose(a, b, tolerance, tolerance, equal_nan=True)


class _Float(float):
    def __eq__(self, other):
        return isinstance(other, float) and (
            repr(self) == repr(other) or math.isclose(self, other, rel_tol=1e-6, abs_tol=1e-12)
        )

    __hash__ = None


class _Values:
    def __init__(self, tensor):
        self.form = tensor.dtype, tensor.shape, tensor.stop_gradient, str(tensor.place)
        self.array = tensor.numpy()

    def __eq__(self, other):
        tolerance = 1e-9 if self.array.dtype == np.float64 else 1e-5
        return (
            isinstance(other, _Values)
            and self.form == other.form
            and is_close(self.array, other.array, tolerance)
        )

    def __repr__(self):
        return f"{self.form} {self.array.tolist()}"


def observe(value, tensors=None):
    """A copy of `value` that compares by type and content. Adds its tensors to `tensors`."""
    if isinstance(value, ol.Tensor):
        if tensors is not None:
            tensors.append(value)
        return _Values(value)
    if isinstance(value, dict):
        return type(value), [(key, observe(item, tensors)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [observe(item, tensors) for item in value]
    if hasattr(value, "__dict__") and not (callable(value) or isinstance(value, enum.Enum)):
        return type(value).__name__, observe(vars(value), tensors)
    return type(value), _Float(value) if isinstance(value, float | np.floating) else repr(value)


def outcome(function, args):
    """What a call returns or raises, what it does to its arguments, and their gradients."""
    args = copy.deepcopy(args)
    inputs, outputs = [], []
    observe(args, inputs)
    try:
        result = observe(function(*args), outputs)
    except jit.ConversionError:
        raise
    except Exception as error:
        return "raised", type(error)
    terms = [output.sum() * (i + 1) for i, output in enumerate(outputs) if not output.stop_gradient]
    if terms:
        sum(terms).backward()
    gradients = [x * 0 if x.grad is None else x.grad for x in inputs if not x.stop_gradient]
    return result, observe(args), observe([gradient.detach() for gradient in gradients])


def agree(function, calls=None, *, traces=1, raises=False, input_spec=None):
    """Check each call, and that `traces` programs served them all."""
    converted = jit.to_static(function, input_spec)
    raised = False
    for args in signs() if calls is None else calls:
        expected = outcome(function, args)
        raised |= expected[0] == "raised"
        if expected[0] == "raised" and not raises:
            function(*args)
        if expected[0] != "raised" and outcome(converted, args)[0] == "raised":
            converted(*args)
        assert outcome(converted, args) == expected, args
    assert raised == raises
    assert converted.trace_count == traces, converted.trace_reasons
    return converted


def agree_when_saved(function, folder):
    """The same, for the saved program of a function of one tensor. Its result is flat."""
    jit.save(function, f"{folder}/saved", [jit.InputSpec([2], "float64")])
    loaded = jit.load(f"{folder}/saved")
    for (x,) in spread():
        assert observe(loaded(x.detach())) == observe(function(x.detach()))


def agree_over(scenario):
    """`scenario(convert)` yields what it sees. Run it with conversion and without."""
    expected = [observe(seen) for seen in scenario(lambda function, *_: function)]
    assert expected
    assert [observe(seen) for seen in scenario(jit.to_static)] == expected


@contextlib.contextmanager
def refused(advice):
    """Expect a ConversionError that gives `advice`, at the line that ends in `# here`."""
    with pytest.raises(jit.ConversionError, match=advice) as caught:
        yield
    file, line = re.search(r'File "(.*)", line (\d+)', str(caught.value)).groups()
    assert linecache.getline(file, int(line)).rstrip().endswith("# here"), str(caught.value)


def made_eagerly(reason):
    """Expect the warning that a call is not converted."""
    return pytest.warns(jit.ConversionWarning, match=f"runs eagerly, because .*{reason}")
