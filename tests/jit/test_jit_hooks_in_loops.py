"""In a loop on a tensor, a hook may change a held container that makes no difference."""

import json
import types

import pytest
from agreement import agree_over, const, refused
from hooking import backward, hooked

from oarlock import jit


def halving(x, each_round):
    while x > 1:
        each_round(x)
        x = x / 2
    return x


def nested(x, each_round):
    return halving(x, lambda x: halving(x, each_round))


def in_some_rounds(x, each_round):
    return halving(x, lambda x: each_round(x) if x < 7 else each_round(-x) if x > 9 else None)


def twice(x, each_round):
    return halving(x, each_round) + halving(x, lambda x: (each_round(x), each_round(x)))


LOOPS = [halving, nested, in_some_rounds, twice]


@pytest.mark.parametrize("loop", LOOPS)
def test_a_container_that_was_read_before_the_loop(loop):
    def scenario(convert):
        stats = {"grads": [], "scales": [2.0]}
        weight = hooked(lambda grad: stats["grads"].append(grad.item()))

        def step(x):
            before, (_, scales) = json.dumps(stats), stats.values()
            return before, loop(x, lambda x: (weight * x * scales[0]).sum().backward())

        f = convert(step)
        for value in (16, 1, 3):
            yield f(const([value])), stats, weight.grad

    agree_over(scenario)


def test_the_loop_and_the_hook_may_assign_attributes_of_one_object():
    def scenario(convert):
        state = types.SimpleNamespace(rows=[[], [3]], rounds=0, last=None)

        def hook(grad):
            state.last = grad.item()
            state.rows[0].append(grad.item())

        weight = hooked(hook)

        def step(x):
            seen, (first, second) = state.last, state.rows
            count = len(first)
            while x > 1:
                state.rounds += second[0]
                (weight * x).sum().backward()
                x = x / 2
            return seen, count

        f = convert(step)
        for value in (8, 3):
            yield f(const([value])), state

    agree_over(scenario)


def before_the_hook(row, weight, x):
    while x > 1:
        x = x / (2 + len(row))
        backward(weight)
    return x


def after_the_loop(row, weight, x):
    while x > 1:
        backward(weight)
        x = x / 2
    return len(row)


def around_the_hook(row, weight, x):
    while x > 1:
        count = len(row)
        backward(weight)
        x = x / (2 + len(row) - count)
    return x


def against_the_round_before(row, weight, x):
    last = "none"
    while x > 1:
        backward(weight)
        x = x / (2 if last == f"{row}" else 3)
        last = f"{row}"
    return x


def from_the_third_round_on(row, weight, x):
    while x > 1:
        x = x / (2 if len(row) < 2 else 3)
        backward(weight)
    return x


@pytest.mark.parametrize(
    "f",
    [
        before_the_hook,
        after_the_loop,
        around_the_hook,
        against_the_round_before,
        from_the_third_round_on,
    ],
)
def test_a_change_that_makes_a_difference_is_refused(f):
    rows = [[]]
    weight = hooked(lambda _: rows[0].append(0))
    with refused("code that backward runs changed"):
        jit.to_static(lambda x: f(*rows, weight, x))(const([100]))


def test_a_change_that_only_a_round_to_come_would_see_is_allowed():
    def scenario(convert):
        rows = [[]]
        weight = hooked(lambda _: rows[0].append(0))
        yield convert(lambda x: before_the_hook(*rows, weight, x))(const([2])), rows

    agree_over(scenario)


def test_an_attribute_that_the_next_round_reads_is_refused():
    state = types.SimpleNamespace(rows=[[]], rounds=0, scale=2)
    weight = hooked(lambda _: setattr(state, "scale", 3))

    def step(x):
        (row,) = state.rows
        while x > 1:
            state.rounds += 1
            x = x / (state.scale + len(row))
            backward(weight)

    with refused("code that backward runs changed"):
        jit.to_static(step)(const([100]))


def test_a_change_back_is_judged_too():
    rows = [[]]
    weight = hooked(lambda _: rows[0].clear() if rows[0] else rows[0].append(0))

    def step():
        (row,) = rows
        backward(weight)
        count = len(row)
        backward(weight)
        return count - len(row)

    with refused("code that backward runs changed"):
        jit.to_static(step)()
