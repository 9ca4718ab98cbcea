"""Loads the cases, and turns each into calls."""

import functools
import importlib
import inspect
import itertools
from pathlib import Path

import numpy as np
import pytest

import oarlock
from oarlock import _C, _ops
from oarlock.testing._layouts import strided as strided
from tests.ops.case import FLOATS, Fixed

CASES = [
    case
    for path in sorted(Path(__file__).with_name("cases").glob("[!_]*.py"))
    for case in importlib.import_module(f"tests.ops.cases.{path.stem}").CASES
]

OP_NAMES = frozenset(_C.tracing.op_names())


def binding_name(op):
    """The name in `_ops`, and in a case, for one in the op tables."""
    return op.removeprefix("oarlock.").replace(".", "_")


def binding(op):
    return getattr(_ops, binding_name(op))


def python_arguments(op, arguments):
    """The (args, kwargs) of its binding. Takes them in the order of the op's entry."""
    parameters = inspect.signature(binding(op)).parameters.values()
    count = [p.name in ("name", "out") or p.kind is p.KEYWORD_ONLY for p in parameters].index(True)
    # To an op with overloads, None may differ from an argument that is left out.
    count = min([count, *(place for place, each in enumerate(arguments) if each is None)])
    names = [argument["name"] for argument in _C.tracing.op_schema(op)["arguments"]]
    later = list(zip(names, arguments, strict=False))[count:]
    return arguments[:count], {key: x for key, x in later if x is not None}


def call_op(op, arguments):
    args, kwargs = python_arguments(op, arguments)
    return binding(op)(*args, **kwargs)


def has_in_place_form(op):
    return hasattr(_ops, f"{op}_") and not lays_out_anew(f"{op}_")


def lays_out_anew(op):
    """Whether it changes a tensor's shape or dtype in place, as `reshape_` does."""
    name = f"oarlock.{binding_name(op)}"
    outputs = _C.tracing.op_schema(name)["outputs"] if name in OP_NAMES else []
    return any(None not in (output["writes"], output["views"]) for output in outputs)


def drops_out(case):
    """An NPU draws its own masks, except in float64, which it leaves to the CPU."""
    return "drop" in getattr(case.reference, "__qualname__", "")


def for_each_case(condition=lambda case: True):
    """Parametrises a test, with ids such as `add-3` for the fourth case of `add`."""
    counters = {}
    named = [(case, next(counters.setdefault(case.op, itertools.count()))) for case in CASES]
    chosen = [pytest.param(case, id=f"{case.op}-{n}") for case, n in named if condition(case)]
    return pytest.mark.parametrize("case", chosen)


def map_leaves(function, tree):
    if isinstance(tree, list | tuple):
        rebuild = getattr(tree, "_make", type(tree))
        return rebuild(map_leaves(function, item) for item in tree)
    if isinstance(tree, dict):
        return {key: map_leaves(function, item) for key, item in tree.items()}
    return function(tree)


def leaves(tree):
    found = []
    map_leaves(found.append, tree)
    return found


def tensors_in(tree):
    return [leaf for leaf in leaves(tree) if isinstance(leaf, oarlock.Tensor)]


def is_data(leaf):
    return isinstance(leaf, np.ndarray) and leaf.dtype == np.float64


def is_variable(leaf):
    return is_data(leaf) and not isinstance(leaf, Fixed)


def dtypes_of(case):
    return case.dtypes if any(map(is_data, leaves((case.args, case.kwargs)))) else ("float32",)


def as_reference_input(leaf, dtype):
    """A copy of an argument with the values that a tensor of `dtype` can hold."""
    if not is_data(leaf):
        return leaf.copy() if isinstance(leaf, np.ndarray) else leaf
    if dtype in FLOATS:
        return np.array(leaf, dtype).astype("float64")
    if dtype == "bool":
        return np.array(leaf > 0)
    whole = np.ceil(4 * np.abs(leaf)) * (1 if dtype == "uint8" else np.sign(leaf))
    return np.array(whole, "float64" if "float" in dtype else dtype)


def arguments_of(case, dtype, layout=lambda tensor: tensor):
    """The case's (args, kwargs), with new tensors for its arrays."""

    def convert(leaf):
        if not isinstance(leaf, np.ndarray):
            return leaf
        values = as_reference_input(leaf, dtype)
        return layout(oarlock.to_tensor(values, dtype if is_data(leaf) else None))

    return map_leaves(convert, (case.args, case.kwargs))


def run(case, arguments, function=None):
    """The outputs, as a flat list. Random operators draw the same numbers each time."""
    args, kwargs = arguments
    oarlock.seed(0)
    return tensors_in((function or case.call or binding(case.op))(*args, **kwargs))


class Recorder:
    """A tracer that runs each operator for real, and notes the call."""

    def __init__(self):
        self.calls = []

    def call_op(self, name, arguments):
        self.calls.append((name, arguments))
        return call_op(name, arguments)

    def read(self, tensor, what):
        return None

    def shape(self, tensor):
        return tensor.shape

    def constant(self, tensor):
        return tensor

    def detach(self, tensor):
        return tensor.detach()

    def get_stop_gradient(self, tensor):
        return tensor.stop_gradient


def calls_of(case, dtype):
    """The name and the arguments of each call that the case makes of its own operator."""
    arguments = arguments_of(case, dtype)
    recorder = Recorder()
    previous = _C.tracing.set_tracer(recorder)
    try:
        run(case, arguments)
    finally:
        _C.tracing.set_tracer(previous)
    return [(name, given) for name, given in recorder.calls if binding_name(name) == case.op]


@functools.cache
def recorded_calls():
    """For each operator, the argument tuples that its cases call it with."""
    calls = {}
    for case in CASES:
        dtypes = dtypes_of(case)
        for name, given in calls_of(case, "float32" if "float32" in dtypes else dtypes[0]):
            calls.setdefault(name, []).append(given)
    return calls
