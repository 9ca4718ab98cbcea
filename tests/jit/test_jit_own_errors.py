"""An error that only conversion meets is a refusal, which the user's code cannot catch."""

import contextlib
import math
import statistics
import traceback

import numpy as np
import pytest
from agreement import agree, const, ints, refused

import oarlock as ol
from oarlock import jit, nn
from oarlock.jit._tracing.language import numbers, oarlock_functions, protocols
from oarlock.jit._tracing.outside import reads

ANY_SHAPE = [jit.InputSpec([None, None], "float64"), jit.InputSpec([None], "int64")]


class Swallowing:
    def __enter__(self):
        pass

    def __exit__(self, *error):
        return True


@jit.not_to_static
def handled():
    pytest.fail("the handler ran")


def with_except(action):
    try:
        return action()
    except BaseException:
        return handled()


def with_suppress(action):
    with contextlib.suppress(Exception):
        return action()


def with_exit(action):
    with Swallowing():
        return action()


def with_finally(action):
    try:
        action()
    finally:
        return None  # noqa: B012


def in_a_branch(action):
    return action() if ol.rand([]) > 2 else None


SURROUNDINGS = [with_except, with_suppress, with_exit, with_finally, in_a_branch]


@pytest.mark.parametrize("around", SURROUNDINGS)
@pytest.mark.parametrize(
    "use",
    [
        lambda x, k: x.sum(axis=int(k[0])),  # here
        lambda x, k: x.squeeze(),  # here
        lambda x, k: ol.gather_nd(x, k),  # here
        lambda x, k: x.sum(axis=0, keepdim=bool(k[0])),  # here
    ],
)
def test_a_shape_rule_that_needs_a_value(use, around):
    with refused("constant|run time"):
        jit.to_static(lambda x, k: around(lambda: use(x, k)), ANY_SHAPE)(const([[1]]), ints([0]))


@pytest.mark.parametrize("around", SURROUNDINGS)
def test_a_fault_in_the_tracers_books(around, monkeypatch):
    monkeypatch.setattr(reads, "_getter", None)
    owner = KeyError()
    with refused("cannot follow this"):
        jit.to_static(lambda: around(lambda: getattr(owner, "k", 0)))()  # here


FAULTS = {
    "a name": lambda patch: patch.delattr(protocols, "as_python"),
    "an attribute": lambda patch: patch.setattr(protocols, "numpy_values", None),
    "a function of a module": lambda patch: patch.delattr(numbers, "sample"),
    "a key": lambda patch: patch.setattr(numbers, "MATH", {}),
    "a call": lambda patch: patch.setattr(protocols, "as_python", lambda: None),
    "a call of a built-in": lambda patch: patch.setattr(protocols, "as_python", divmod),
    "a call of a library": lambda patch: patch.setattr(protocols, "as_python", statistics.mean),
    "an operator": lambda patch: patch.setattr(protocols.runs, "length", lambda _: None),
    "an assertion": lambda patch: patch.setattr(oarlock_functions, "TensorPattern", int),
}


def uses_the_language(x):
    rows = [x.item() for _ in range(int(x))]  # here
    assert rows  # here
    return bool(x.item() > 0), bool(x.numpy()), math.exp(x.item()), ol.to_tensor(rows)  # here


@pytest.mark.parametrize("around", SURROUNDINGS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_an_operator(fault, around, monkeypatch):
    FAULTS[fault](monkeypatch)
    with refused("cannot follow this"):
        jit.to_static(lambda x: around(lambda: uses_the_language(x)))(const(1))


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda x: {}["absent"], KeyError),
        (lambda x: [x][3], IndexError),
        (lambda x: x.numpy()[5], IndexError),
        (lambda x: x.absent, AttributeError),
        (lambda x: x.item().absent, AttributeError),
        (lambda x: len(x.item()), TypeError),
        (lambda x: len(x, x), TypeError),
        (lambda x: next(iter(())), StopIteration),
        (lambda x: iter(x.item()), TypeError),
        (lambda x: [item for item in zip([x], [], strict=True)], ValueError),  # noqa: C416
        (lambda x: x.item() % "a", TypeError),
        (lambda x: min(None, 1), TypeError),
        (lambda x: [] in {1}, TypeError),
        (lambda x: f"{None:d}", TypeError),
        (lambda x: helper(x, x), TypeError),
        (lambda x: vars(1), TypeError),
        (lambda x: x.numpy().sum(3), np.exceptions.AxisError),
    ],
)
def test_errors_of_the_language_still_reach_the_handler(action, error):
    def f(x):
        try:
            return action(x)
        except error:
            return "handled"

    assert agree(f, [(const([1]),)])(const([1])) == "handled"


def test_an_ops_own_error_still_reaches_the_handler():
    def f(x, k):
        try:
            return x.sum(axis=5)
        except IndexError:
            return x

    agree(f, [(const([[1]]), ints([0]))], input_spec=ANY_SHAPE)


def test_a_path_that_always_raises_does_not_enter_a_bare_except():
    def fail(x):
        raise ValueError("always")

    with pytest.raises(jit.ConversionError, match="would catch"):
        jit.to_static(lambda x: with_except(lambda: fail(x) if x > 1 else fail(-x)))(const(1))


def forever(x):
    return forever(x)  # here


@pytest.mark.parametrize("around", SURROUNDINGS)
def test_recursion_that_is_too_deep(around):
    with refused("nested too deep"):
        jit.to_static(lambda x: around(lambda: forever(x)))(const(1))


def test_a_result_that_is_nested_too_deep(tmp_path):
    def f(x):
        for _ in range(20_000):
            x = [x]
        return x

    with pytest.raises(jit.ConversionError, match="nested too deep"):
        jit.to_static(f)(const(1))
    with pytest.raises(jit.ConversionError, match="nested too deep"):
        jit.save(f, tmp_path / "model", [const(1)])


def test_a_step_that_turns_out_negative():
    f = jit.to_static(lambda x, step: x[:: int(step)])
    assert f(const([1, 2, 3]), ints(2)).tolist() == [1, 3]
    with pytest.raises(jit.ConversionError, match="flip"):
        f(const([1, 2, 3]), ints(-1))


def helper(x):
    for _ in range(int(x)):
        if x > 0:
            with ol.no_grad():
                return str(x)


@pytest.mark.parametrize("saves", [False, True])
def test_a_refusals_traceback_is_the_users(saves, tmp_path):
    def f(x):
        return helper(x) if x > 0 else None

    with pytest.raises(jit.ConversionError) as caught:
        jit.save(f, tmp_path / "model", [const(1)]) if saves else jit.to_static(f)(const(1))
    frames = traceback.extract_tb(caught.tb)
    assert [frame.name for frame in frames if frame.filename == __file__][1:] == ["f", "helper"]
    assert len(frames) <= 8
    assert "During handling" not in "".join(traceback.format_exception(caught.value))


def test_names_of_built_ins_may_mean_something_else():
    class Net(nn.Layer):
        def forward(self, x):
            def super(*extras):
                return len(extras)

            def sum(items):
                return next(items)

            return x + super() + sum(1 / n for n in (1, 0))

    agree(Net().forward)
