"""Finds the rule by which a number follows from sizes, given its value in several trials."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

Column = tuple[int, ...]  # One quantity, in each trial.

_MOST_FACTORS = 4
_LEAST_EVIDENCE = 4  # Distinct values. Any two lie on a line.


class Rule(NamedTuple):
    """`(combined sizes * factor + term) // divisor`"""

    combine: Callable[[int, int], int]
    sizes: Sequence[Column]
    factor: int = 1
    term: int = 0
    divisor: int = 1


def fit(numbers: Sequence[float], sizes: Sequence[Column]) -> Rule | None:
    if any(number % 1 != 0 for number in numbers) or len(set(numbers)) < _LEAST_EVIDENCE:
        return None
    wanted = tuple(map(int, numbers))
    if wanted in sizes:
        return Rule(operator.mul, [wanted])
    for plain in _combinations(sizes):
        given = [functools.reduce(plain.combine, row) for row in zip(*plain.sizes, strict=True)]
        for rule in _scalings(plain, given, wanted):
            found = ((each * rule.factor + rule.term) // rule.divisor for each in given)
            if all(map(operator.eq, found, wanted)):
                return rule
    return None


def _combinations(sizes: Sequence[Column]) -> Iterator[Rule]:
    for count in range(1, _MOST_FACTORS + 1):
        for chosen in itertools.combinations_with_replacement(sizes, count):
            yield Rule(operator.mul, chosen)
    for pair in itertools.combinations(sizes, 2):
        yield from (Rule(combine, pair) for combine in (operator.add, operator.sub, max))


def _scalings(rule: Rule, given: list[int], wanted: Column) -> Iterator[Rule]:
    """The line through the outermost trials, and the quotients that the highest suggests."""
    points = sorted(zip(given, wanted, strict=True))
    (low, at_low), (high, at_high) = points[0], points[-1]
    if low == high:
        return
    slope = Fraction(at_high - at_low, high - low)
    term = at_low * slope.denominator - low * slope.numerator
    if all(y * slope.denominator == x * slope.numerator + term for x, y in points):
        yield rule._replace(factor=slope.numerator, term=term, divisor=slope.denominator)
    if 0 < at_high < high:
        divisor = round(high / at_high)
        yield from (rule._replace(term=up, divisor=divisor) for up in (0, divisor - 1))
