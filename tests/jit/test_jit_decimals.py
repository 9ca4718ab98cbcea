"""A decimal context's settings are assumed, and its flags are set as in eager."""

import decimal
from decimal import Decimal

import pytest
from agreement import agree_over, const, refused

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


def test_reading_the_flags_is_refused():
    context = decimal.Context()
    with refused("context's flags"):
        jit.to_static(lambda: context.flags[decimal.Inexact])()  # here
