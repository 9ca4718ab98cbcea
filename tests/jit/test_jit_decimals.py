"""A decimal context's settings are assumed, and its flags are set as in eager."""

import decimal
from decimal import Decimal

import pytest
from agreement import agree, agree_over, const, var

from oarlock import jit


def flags_of(context):
    return sorted(flag.__name__ for flag, is_set in context.flags.items() if is_set)


def always(x):
    return x * float(Decimal(1) / 3)


def on_one_path(x):
    return always(x) if x > 0 else x


def in_a_loop(x):
    for _ in range(int(x)):
        x = always(x)
    return x


def in_its_own_context(x):
    with decimal.localcontext(prec=2):
        return always(x)


@pytest.mark.parametrize("function", [always, on_one_path, in_a_loop, in_its_own_context])
def test_each_call_sets_the_flags_of_its_path(function):
    def scenario(convert):
        f = convert(function)
        for value in (-1, 1, -1, 1):
            with decimal.localcontext(decimal.Context(flags=[decimal.Clamped])) as context:
                yield f(const(value)), flags_of(context)
        assert getattr(f, "trace_count", 1) == 1

    agree_over(scenario)


def test_a_context_that_is_named():
    def scenario(convert):
        context = decimal.Context(prec=3)
        f = convert(lambda: context.divide(1, 3))
        for context.prec in (3, 3, 5):
            context.clear_flags()
            yield f(), flags_of(context)

    agree_over(scenario)


@pytest.mark.parametrize("clears", [False, True])
def test_the_flags_of_an_outside_context(clears):
    def scenario(convert):
        context = decimal.Context(prec=3)

        def step(x):
            if clears:
                context.clear_flags()
            if x > 0:
                context.divide(1, 3)
            return context.flags[decimal.Inexact]

        f = convert(step)
        for value in (-1, 1, -1, 1, -1):
            yield f(const(value)), flags_of(context)

    agree_over(scenario)


def test_each_context_that_is_passed_gets_its_own_flags():
    f, contexts = jit.to_static(lambda c: c.divide(1, 3)), [decimal.Context(), decimal.Context()]
    for context in contexts:
        f(context)
        assert flags_of(context) == ["Inexact", "Rounded"]


def test_the_flags_of_a_context_that_the_call_makes_or_clears():
    def f(x, divisor):
        made = decimal.Context(prec=3)
        made.divide(1, divisor)
        x = x if x > 0 else -x
        with decimal.localcontext() as copied:
            copied.clear_flags()
            x = x * float(Decimal(1) / divisor)
            return x, made.flags[decimal.Inexact], copied.flags[decimal.Inexact]

    agree(f, [(const(1), 3), (const(-1), 4), (const(-1), 3)], traces=2)


def copied_flags(x):
    with decimal.localcontext() as context:
        return context.flags[decimal.Inexact]


def copied_after_a_division(x):
    return always(x), copied_flags(x)


def read_before_a_callback(x):
    was_inexact = copied_flags(x)
    always(var(1)).backward()
    return was_inexact


def copied_twice(x):
    with decimal.localcontext():
        return copied_flags(x)


@pytest.mark.parametrize(
    "function", [copied_flags, copied_after_a_division, read_before_a_callback, copied_twice]
)
def test_a_copy_has_the_flags_of_its_original(function):
    def scenario(convert):
        f = convert(function)
        for flags in ([], [decimal.Inexact], [], [decimal.Inexact]):
            with decimal.localcontext(decimal.Context(flags=flags)) as context:
                yield f(const(1)), flags_of(context)
        assert getattr(f, "trace_count", 2) == 2

    agree_over(scenario)


def copied_after_a_branch(x):
    return on_one_path(x), copied_flags(x)


def copied_in_a_loop(x):
    for _ in range(int(x)):
        x = always(x * copied_flags(x))
    return x


def flags_after_a_branch(x):
    context = decimal.Context()
    if x > 0:
        context.divide(1, 3)
    return context.flags[decimal.Inexact]


def flags_held_over_a_branch(x):
    context = decimal.Context()
    flags = context.flags
    if x > 0:
        context.divide(1, 3)
    return flags[decimal.Inexact]


def flags_cleared_in_a_branch(x):
    with decimal.localcontext() as context:
        always(x)
        if x > 0:
            context.clear_flags()
        return context.flags[decimal.Inexact]


def all_flags_of_a_copy(x):
    context = decimal.Context()
    for _ in range(int(x)):
        context.divide(1, 3)
    context.flags[decimal.Rounded] = False
    return sum(context.copy().flags.values()), decimal.getcontext().prec


@pytest.mark.parametrize(
    "function",
    [
        copied_after_a_branch,
        copied_in_a_loop,
        flags_after_a_branch,
        flags_held_over_a_branch,
        flags_cleared_in_a_branch,
        all_flags_of_a_copy,
    ],
)
def test_a_tensor_may_decide_the_flags(function):
    def scenario(convert):
        f = convert(function)
        with decimal.localcontext() as context:
            for value in (-1, 1, 2, 0):
                context.clear_flags()
                yield f(const(value)), flags_of(context)
        assert getattr(f, "trace_count", 1) == 1

    agree_over(scenario)


@pytest.mark.parametrize(
    "use", [lambda c: c, lambda c: str(c.flags), jit.not_to_static(lambda c: c.flags.copy())]
)
def test_such_flags_are_not_shown_to_other_code(use):
    def f(x):
        context = decimal.Context()
        if x > 0:
            context.divide(1, 3)
        return use(context)

    with pytest.raises(jit.ConversionError, match="context's flags"):
        jit.to_static(f)(const(1))
