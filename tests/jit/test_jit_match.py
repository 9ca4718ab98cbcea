"""A tensor may decide a `match` whose patterns only compare."""

import enum

import pytest
from agreement import agree, agree_when_saved, const, refused, spread

from oarlock import jit

CALLS = [(const(values),) for values in ([3, 1, 1], [1, 3, 1], [1, 1, 3], [-3, -1, -2])]


class Token(enum.IntEnum):
    PAD = 0
    EOS = 1


def by_an_enum(x):
    match x.argmax().item():
        case Token.EOS:
            return x * 0
        case Token.PAD | 7:
            x = x + 1
    return x * 2


def with_guards(x):
    match x.argmax().item():
        case 1 if x.sum() < 0:
            scale = 5
        case index if (half := index / 2) > 0.7:
            scale = half
        case _:
            scale = index
    return x * scale


def by_a_tensor(x):
    match x.argmax():
        case 2:
            return -x
        case other:
            return x * other


def by_a_choice(x):
    match None if x.sum() < 0 else "long" if x[0] > 2 else bool(x[1] > 2):
        case None:
            return 0
        case True:
            return 1
        case "long" | "short":
            return 2


def nested_in_a_loop(x):
    while x.abs().max() > 0.5:
        match x.argmax().item():
            case 0:
                match int(x[0]):
                    case 1:
                        break
            case 1:
                x = x / 4
                continue
        x = x / 2
    return x


@pytest.mark.parametrize("f", [by_an_enum, with_guards, by_a_tensor, by_a_choice, nested_in_a_loop])
def test_it_converts(f):
    agree(f, CALLS)


def test_it_can_be_saved(tmp_path):
    agree(by_an_enum, spread())
    agree_when_saved(by_an_enum, tmp_path)


def test_a_pattern_that_looks_into_a_number_of_the_program_is_refused():
    def f(x):
        match x.argmax().item(), 0:
            case (Token.EOS, _):  # here
                return x

    with refused("needs a Python number"):
        jit.to_static(f)(*CALLS[0])
