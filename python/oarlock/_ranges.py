"""Checks of numeric settings. Each returns the value, or raises an error that names it."""

import math
from numbers import Integral, Real


def non_negative(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {type(value).__name__}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, got {value}")
    return float(value)


def positive(name: str, value: object) -> float:
    if (number := non_negative(name, value)) == 0:
        raise ValueError(f"{name} must be positive, got {value}")
    return number


def below_one(name: str, value: object) -> float:
    if (number := non_negative(name, value)) >= 1:
        raise ValueError(f"{name} must be less than 1, got {value}")
    return number


def up_to_one(name: str, value: object) -> float:
    if (number := non_negative(name, value)) > 1:
        raise ValueError(f"{name} must be at most 1, got {value}")
    return number


def positive_int(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an int, got {type(value).__name__}")
    return int(positive(name, value))


def one_of(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value
