"""Every public function, Tensor member and layer, and a way to call each."""

import functools
import inspect

import numpy as np

import oarlock as ol
from oarlock import _C, nn
from tests.api import surface
from tests.api.calls import CALLS, Call, call
from tests.api.layers import LAYERS
from tests.ops import table


def is_property(member):
    return hasattr(member, "__get__") and not callable(member)


def public_callables():
    for path, value in surface.exports():
        home, _, name = path.rpartition(".")
        if home in ("oarlock", "oarlock.nn.functional") and inspect.isroutine(value):
            yield f"{home.rpartition('.')[2]}.{name}", value
        elif home in ("oarlock.linalg", "oarlock.sparse"):
            yield path.removeprefix("oarlock."), value
        elif home == "oarlock.nn" and inspect.isclass(value) and issubclass(value, nn.Layer):
            yield f"nn.{name}", value
    for name, member in surface.members(ol.Tensor).items():
        if is_property(member) and not name.startswith("_"):
            yield f"Tensor.{name}", lambda x, name=name: getattr(x, name)
        elif inspect.isroutine(member):
            yield f"Tensor.{name}", member


PUBLIC = dict(public_callables())


def op_calls(op):
    """The op's plain cases in the operator table, in float32 if they allow it."""
    names = (op.__qualname__, op.__qualname__.removesuffix("_"))
    for case in table.CASES:
        if case.op in names and case.call is None:
            dtypes = table.dtypes_of(case)
            dtype = "float32" if "float32" in dtypes else dtypes[-1]
            convert = functools.partial(table.as_reference_input, dtype=dtype)
            args, kwargs = table.map_leaves(convert, (case.args, case.kwargs))
            yield call(*args, **kwargs)


def op_call(op):
    """The first of those that has a matrix or more and no empty tensor, if there is one."""

    def interest(given):
        arrays = [leaf for leaf in table.leaves(given.args) if isinstance(leaf, np.ndarray)]
        return all(array.size for array in arrays), any(array.ndim > 1 for array in arrays)

    return max(op_calls(op), key=interest, default=None)


def call_of(path):
    value, name = PUBLIC[path], path.partition(".")[2]
    if inspect.isclass(value):
        return call(*LAYERS[name][1]) if name in LAYERS else None
    if isinstance(value, _C.Op) and not path.startswith("sparse."):
        in_place_call = CALLS.get(name) if name.endswith("_") else None
        return in_place_call or op_call(value) or CALLS.get(name)
    return CALLS.get(path) or CALLS.get(name)


def as_function(target, given: Call):
    """A function of one list, which has a tensor for each of the call's arrays."""

    def fill(tree, tensors):
        if isinstance(tree, np.ndarray):
            return tensors.pop(0).clone()  # Some calls write to it.
        return type(tree)([fill(x, tensors) for x in tree]) if type(tree) in (list, tuple) else tree

    def function(tensors):
        rest = list(tensors)
        args = fill(given.args, rest)
        kwargs = {key: fill(value, rest) for key, value in given.kwargs.items()}
        return given.through(target, *args) if given.through else target(*args, **kwargs)

    return function


def arrays_of(given: Call):
    """The call's arrays, with floats as float32."""
    arrays = [a for a in table.leaves((given.args, given.kwargs)) if isinstance(a, np.ndarray)]
    return [np.array(a, "float32" if a.dtype.kind == "f" else None) for a in arrays]
