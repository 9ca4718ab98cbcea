"""Two containers that a branch or a loop may or may not leave as one object."""

import types

import pytest
from agreement import agree, agree_when_saved, spread

from oarlock import jit


def after_a_branch(x):
    if x.sum() > 0:
        a = b = [x]
    else:
        a, b = [x], [-x]
    return a, b


def after_a_branch_in_a_loop(x):
    a, b = [x], [x]
    while x.sum() > 1:
        a, b = after_a_branch(x := x - 1)
    return a, b


def best_and_last(x):
    best = last = [x]
    while last[0].abs().sum() > 1:
        last = [last[0] / 2]
        if last[0][0] > 0.5:
            best = last
    return best, last


def swapped_inside_others(x):
    inner = [x]
    first, second = {"inner": inner}, {"inner": inner if x[1] >= 0 else [-x]}
    while first["inner"][0].abs().sum() > 1:
        first = {"inner": [first["inner"][0] / 4]}
        if first["inner"][0][0] > 0.5:
            first, second = second, second if x[1] > 0 else first
            first["inner"][0] = first["inner"][0] / 2
    return first["inner"], second["inner"]


SHARING = [after_a_branch, after_a_branch_in_a_loop, best_and_last, swapped_inside_others]


@pytest.mark.parametrize("make", SHARING)
@pytest.mark.parametrize("use", [lambda a, b: a is b, lambda a, b: (a.append(a[0] * 2), b)])
def test_they_are_one_when_eager_has_one(make, use):
    agree(lambda x: use(*make(x)), spread())


@pytest.mark.parametrize("make", SHARING)
def test_they_are_returned_as_one(make):
    f = jit.to_static(make)
    expected = [a is b for a, b in (make(*args) for args in spread())]
    assert [a is b for a, b in (f(*args) for args in spread())] == expected
    assert set(expected) == {True, False}


def test_a_round_may_change_one_of_them():
    def f(x):
        best = last = types.SimpleNamespace(x=x, age=0)
        while last.x.abs().sum() > 1:
            best.age += 1
            last = types.SimpleNamespace(x=last.x / 2, age=last.age)
            if last.x[0] > 1:
                best = last
        return best.age, last.age

    agree(f, spread())


@pytest.mark.parametrize("make", SHARING[:3])
def test_such_a_program_is_saved(make, tmp_path):
    def f(x):
        a, b = make(x)
        return a, b, a is b

    agree_when_saved(f, tmp_path)
