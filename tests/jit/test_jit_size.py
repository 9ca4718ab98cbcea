"""Large programs convert, with work in proportion to their size."""

import importlib.util
import sys

import pytest
from agreement import agree, agree_over, const, ints, refused

import oarlock as ol
from oarlock import jit, nn


def define(tmp_path, lines):
    path = tmp_path / "generated.py"
    path.write_text("\n    ".join(["def f(x, n):", *lines]) + "\n")
    spec = importlib.util.spec_from_file_location("generated", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.f


CHAINS = {
    "elif": lambda i: [f"{'el' if i else ''}if n == {i}:", f"    x = x * {i}"],
    "return": lambda i: [f"if n == {i}:", f"    return x * {i}, 'case {i}'"],
    "nested return": lambda i: ["if n >= 0:", f"    if n == {i}:", f"        return x * {i}"],
}


@pytest.mark.parametrize("name", CHAINS)
def test_long_chains_of_conditions(tmp_path, name):
    limit = sys.getrecursionlimit()
    f = define(tmp_path, [*(line for i in range(120) for line in CHAINS[name](i)), "return x"])
    agree(f, [(const([1, 2]), ints(n)) for n in (0, 57, 119, 500)])
    assert sys.getrecursionlimit() == limit


class Gate(nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear, self.history = nn.Linear(2, 2), []

    def forward(self, x):
        self.last = y = self.linear(x)
        self.history.append(y)
        assert y.isfinite().all()
        return y * 0.5 if y.max() > 1 else y


class Through(ol.autograd.PyLayer):
    forward = staticmethod(lambda _, x: x * 1)
    backward = staticmethod(lambda _, grad: grad)


class Custom(nn.Layer):
    def forward(self, x):
        self.last = x
        return Through.apply(x)


def calls_to_convert(kind, depth):
    model, calls = jit.to_static(nn.Sequential(*(kind() for _ in range(depth)))), 0

    def count(*_):
        nonlocal calls
        calls += 1

    previous = sys.gettrace()
    sys.settrace(count)
    try:
        model(ol.ones([1, 2]))
    finally:
        sys.settrace(previous)
    return calls


@pytest.mark.parametrize("kind", [Gate, Custom])
def test_layers_that_change_state_take_linear_work(kind):
    calls_to_convert(kind, 1)
    assert calls_to_convert(kind, 40) < 4.4 * calls_to_convert(kind, 10)


def test_a_change_that_nothing_announces_is_still_followed():
    def scenario(convert):
        first, second = [], []

        def g(x):
            items = first if x > 5 else second
            if x > 0:
                items += [x]  # Which list this changes is not known before the operator runs.

        f = convert(g)
        yield f(const(1)), f(const(-2)), f(const(7)), first, second

    agree_over(scenario)


def test_an_operator_may_change_an_object_and_change_it_back():
    class Register:
        value = 1

        def __lshift__(self, value):
            self.value = value

    def f(x, register):
        if x > 0:
            register << 2
        seen = register.value
        register << 1
        return seen

    register = Register()
    register << 1
    agree(f, [(const(1), register), (const(-1), register)])


def by_adding(x):
    text = ""
    for value in x:
        text += "1" if value > 0 else "0"
    return text


def by_branching(x):
    text = ">"
    for index, value in enumerate(x):
        if value > 0:
            text = text + str(index)
    return text


def by_formatting(x):
    text = ""
    for value in x:
        text = f"{'+' if value > 0 else '-'} {text}"
    return {"signs": text}


def by_joining(x):
    return ", ".join("up" if value > 0 else "down" for value in x)


def patterns(length):
    return [(const([1 if i % period else -1 for i in range(length)]),) for period in (1, 2, 7)]


@pytest.mark.parametrize("build", [by_adding, by_branching, by_formatting, by_joining])
def test_a_string_of_many_chosen_pieces(build):
    agree(build, patterns(40))


def test_python_may_look_into_a_string_of_a_few_pieces():
    agree(lambda x: by_adding(x).count("1"), patterns(6))


def test_looking_into_a_string_with_too_many_forms_is_refused(monkeypatch):
    monkeypatch.setattr("oarlock.jit._tracing.paths.merge._MAX_ALTERNATIVES", 64)

    def f(x):
        text = ""
        for value in x:
            text += "1" if value > 0 else "0"  # here
        return text.count("1")

    with refused("over 64 forms"):
        jit.to_static(f)(*patterns(40)[0])
