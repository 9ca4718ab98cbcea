"""Numbers of the program give Python's answers, beside numbers of every other class."""

import collections.abc
import decimal
import enum
import fractions
import itertools
import math
import operator
import typing

import numpy as np
import pytest
from agreement import agree, const, ints, refused

import oarlock as ol
from oarlock import jit


class Token(enum.IntEnum):
    PAD = 0
    END = 2


class Access(enum.IntFlag):
    READ = 2


class Metres(float):
    pass


class Clock(int):
    def __radd__(self, other):
        return (other + int(self)) % 12


BINARY = "add sub mul truediv floordiv mod pow lt le gt ge eq ne".split()
OTHERS = [Token.END, Metres(2), np.float64(2), np.float32(2), np.int32(2), np.True_]


@pytest.mark.parametrize("other", OTHERS, ids=repr)
@pytest.mark.parametrize("make", [ints, const])
def test_operators_beside_other_classes_of_number(other, make):
    functions = [getattr(operator, name) for name in BINARY]

    def f(x):
        n = x.item()
        return [(function(n, other), function(other, n)) for function in functions]

    agree(f, [(make(2),), (make(3),)])


def test_membership_and_matching_with_enums():
    def f(x):
        n = x.item()
        return (
            n in (Token.END,),
            n in {Token.PAD},
            n != Token.END,
            [n] == [Token.END],
            n is Token.END,
        )

    agree(f, [(ints(n),) for n in range(3)])


def test_a_subclass_keeps_its_own_operator():
    agree(lambda x: x.item() + Clock(11), [(ints(0),), (ints(5),)])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.item() == 2 + 0j,  # here
        lambda x: x.item() == decimal.Decimal(2),  # here
        lambda x: x.item() * fractions.Fraction(1, 2),  # here
        lambda x: x.item() & Access.READ,  # here
        lambda x: int.__add__(1, x.item()),  # here
        lambda x: x.item().bit_length(),  # here
    ],
)
def test_what_the_program_cannot_compute_is_refused(function):
    with refused("Python number"):
        jit.to_static(function)(ints(2))


@pytest.mark.parametrize("other", ["2", None, [2], object()], ids=type)
def test_beside_what_is_no_number(other):
    agree(lambda x: (x.item() == other, other != x.item()), [(ints(2),)])
    agree(lambda x: x.item() - other, [(ints(2),)], traces=0, raises=True)


def test_a_number_is_of_its_class_and_of_no_other():
    classes = [int, float, bool, typing.SupportsIndex, collections.abc.Iterable, np.generic]

    def f(x):
        values = x.item(), int(x), (x > 0).item(), x.numpy()[()], x.numpy(), range(int(x))
        return [
            (
                [isinstance(value, cls) for cls in classes],
                type(value).__name__,
                hasattr(value, "kind"),
            )
            for value in values
        ]

    agree(f, [(const(2),)])


def test_membership_in_a_long_range():
    ranges = range(3, 10**9, 4), range(9, -9, -2), range(0)
    agree(lambda x: [x.item() in each for each in ranges], [(ints(n),) for n in range(-9, 12)])


def test_an_iterator_of_unknown_length_is_true_and_runs_once():
    def f(x, twice):
        pairs = zip(x, x, strict=True)
        rounds = len(list(pairs)) + bool(pairs)
        return rounds + len(list(pairs)) if twice else rounds  # here

    spec = [jit.InputSpec([None], "float64")]
    agree(f, [(const([]), False), (const([1, 2]), False)], input_spec=spec)
    with refused("list of it"):
        jit.to_static(f, spec)(const([1]), True)


OF_ONE = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc gamma lgamma floor ceil trunc fabs degrees radians isnan isinf
    isfinite""".split()
FLOATS = [-1.0, 0.0, 0.25, 1.0, 2.5, 2000.0, -math.inf, math.nan]


def same_outcomes(function, make, calls):
    converted = jit.to_static(lambda *tensors: function(*[x.item() for x in tensors]))
    for numbers in calls:
        try:
            expected = function(*numbers)
        except (ValueError, ArithmeticError) as error:
            with pytest.raises(type(error)):
                converted(*map(make, numbers))
        else:
            got = converted(*map(make, numbers))
            assert type(got) is type(expected)
            assert got == pytest.approx(expected, rel=1e-13, nan_ok=True), numbers
    assert converted.trace_count == 1


@pytest.mark.parametrize("name", OF_ONE)
def test_math_of_one_float(name):
    same_outcomes(getattr(math, name), const, [(x,) for x in FLOATS])


@pytest.mark.parametrize("name", "atan2 copysign fmod hypot pow log isclose".split())
def test_math_of_two_floats(name):
    same_outcomes(getattr(math, name), const, itertools.product(FLOATS, repeat=2))


def test_math_of_ints():
    numbers = [-6, 0, 1, 4, 15, 20]
    for function in (math.gcd, math.lcm, math.comb):
        same_outcomes(function, ints, itertools.product(numbers, repeat=2))
    same_outcomes(math.factorial, ints, [(n,) for n in numbers])
    root = jit.to_static(lambda x: math.isqrt(x.item()))
    for n in (0, 3, 4, (2**31 + 1) ** 2 - 1, 2**63 - 1):
        assert root(ints(n)) == math.isqrt(n)
    agree(lambda x: math.gcd(x.item(), 2), [(const(2),)], traces=0, raises=True)


def test_rounding_to_digits_is_exact():
    f = jit.to_static(lambda x: round(x.item(), 2))
    for number in (2.675, 0.125, -0.375, 1e300, 1e-300, math.inf):
        assert f(const(number)) == round(number, 2)


@pytest.mark.parametrize(
    "items",
    [
        lambda x: [x, 3],
        lambda x: [x, 2.5],
        lambda x: [True, x.astype("int32")],
        lambda x: [x.astype("float32"), x.astype("float64")],
        lambda x: [x.astype("float16"), x.astype("float16")],
        lambda x: [[x.item(), np.float64(0.1)], [x, False]],
        lambda x: [x.numpy()[()], x.astype("float32").numpy()],
        lambda x: [ol.stack([x, x]), np.array([1.5, 2]), range(2)],
    ],
)
def test_to_tensor_of_mixed_items(items):
    agree(lambda x: ol.to_tensor(items(x)), [(ints(1),), (ints(7),)])
