"""Iterators of which a tensor decides how many items are used."""

import itertools

import pytest
from agreement import agree, refused, signs, var

from oarlock import jit

ANY_LENGTH = [jit.InputSpec([None], "float64")]


def lengths():
    return [(var([i + 1.0 for i in range(n)]),) for n in (2, 5, 1)]


def doubled(numbers):
    for number in numbers:
        yield number * 2


@pytest.mark.parametrize(
    "source",
    [
        lambda: itertools.count(3, 2),
        lambda: itertools.repeat(3),
        lambda: itertools.repeat(3, 2),
        lambda: doubled(iter([1, 2, 3])),
        lambda: iter(range(30_000)),
        lambda: {4: None, 5: None},
    ],
)
def test_zip_with_rows_of_any_number(source):
    def f(x):
        total = x.sum()
        for row, weight in zip(x, source(), strict=False):
            total = total + row * weight
        return total

    agree(f, lengths(), input_spec=ANY_LENGTH)


@pytest.mark.parametrize(
    "source", [lambda: itertools.cycle([1, 2]), lambda: doubled(itertools.count())]
)
def test_other_endless_iterators_are_refused(source):
    def f(x):
        return [row * weight for row, weight in zip(x, source(), strict=False)]  # here

    with refused("seems endless"):
        jit.to_static(f, ANY_LENGTH)(*lengths()[0])


def test_a_strict_zip_with_an_endless_iterator_is_refused():
    def f(x):
        return [row * weight for row, weight in zip(x, itertools.count(), strict=True)]  # here

    with refused("strict zip"):
        jit.to_static(f, ANY_LENGTH)(*lengths()[0])


@pytest.mark.parametrize("wrap", [lambda numbers: numbers, doubled])
def test_what_zip_left_of_an_iterator_is_not_known(wrap):
    def f(x):
        numbers = iter(range(9))
        rows = [row * weight for row, weight in zip(x, wrap(numbers), strict=False)]
        return rows, next(numbers, None)  # here

    with refused("whether this iterator advances"):
        jit.to_static(f, ANY_LENGTH)(*lengths()[0])


def test_one_iterator_twice_in_a_zip_is_refused():
    def f(x):
        numbers = iter(range(9))
        return [row * a * b for row, a, b in zip(x, numbers, numbers, strict=False)]  # here

    with refused("whether this iterator advances"):
        jit.to_static(f, ANY_LENGTH)(*lengths()[0])


def test_how_far_a_counter_got_is_not_known():
    def f(x):
        counter = itertools.count()
        for step in counter:
            if x.abs().sum() < step:
                break
        return next(counter)  # here

    with refused("whether this iterator advances"):
        jit.to_static(f)(*signs()[0])


def test_unpacking_takes_one_item_too_many_and_no_more():
    def f(x):
        a, b = (1, 2) if x.sum() > 0 else itertools.count()
        return x * a * b

    agree(f, raises=True)
