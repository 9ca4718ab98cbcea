"""A public function is an op unless it has to be Python, so that C++ and programs have it too."""

import inspect

import oarlock
from oarlock import _C, _ops
from oarlock.nn import functional

# These handle no tensor, so no op could stand for them.
WITHOUT_TENSORS = {"get_include", "is_compiled_with_distribute"}

# By identity, so that a second name or home does not count.
FUNCTIONS = {
    function: name
    for module in (oarlock, functional)
    for name, function in vars(module).items()
    if inspect.isroutine(function) and not name.startswith("_") and name not in WITHOUT_TENSORS
}
IN_PYTHON = {
    name: function for function, name in FUNCTIONS.items() if not isinstance(function, _C.Op)
}

# Each of these calls the op of its name, and adds what no entry can say.
WRAPPERS = {
    "adaptive_avg_pool2d": "takes None among the sizes",
    "adaptive_avg_pool3d": "takes None among the sizes",
    "adaptive_max_pool2d": "returns one tensor or two",
    "adaptive_max_pool3d": "returns one tensor or two",
    "add_n": "takes any iterable",
    "assign": "takes data, and may write to a tensor",
    "avg_pool2d": "takes a word or nested lists as padding",
    "avg_pool3d": "takes a word or nested lists as padding",
    "batch_norm": "writes to its statistics only in training",
    "conv2d": "takes a word or nested lists as padding",
    "conv2d_transpose": "takes a word or nested lists as padding",
    "conv3d": "takes a word or nested lists as padding",
    "conv3d_transpose": "takes a word or nested lists as padding",
    "dropout": "may return its input, or write to it",
    "embedding": "may write to its weight",
    "histogramdd": "takes counts or tensors as bins",
    "max_pool2d": "returns one tensor or two",
    "max_pool3d": "returns one tensor or two",
    "median": "returns one tensor or two",
    "nonzero": "returns a tensor or a tuple",
    "norm": "takes a word or a number as p",
    "silu": "may write to its input",
    "slice": "takes None, and any integer, as a bound",
    "strided_slice": "takes None, and any integer, as a bound",
    "tensordot": "takes a count or nested lists as axes",
    "unique": "returns a tensor or a tuple",
    "where": "returns a tensor or a tuple",
}


def test_at_most_15_percent_of_the_functions_are_python():
    assert len(FUNCTIONS) > 250
    assert len(IN_PYTHON) <= 0.15 * len(FUNCTIONS), sorted(IN_PYTHON)


def test_no_function_hides_an_op_by_accident():
    assert IN_PYTHON.keys() & set(_ops.__all__) == WRAPPERS.keys()
    for name in WRAPPERS:
        assert f"_ops.{name}(" in inspect.getsource(inspect.getmodule(IN_PYTHON[name]))
