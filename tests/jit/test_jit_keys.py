"""Dicts and sets find a tensor by its identity, which a condition may decide."""

import collections

import pytest
from agreement import agree, const, refused

from oarlock import jit

CALLS = [(const(1), const(2)), (const(-1), const(2))]


def pick(a, b):
    return a if a > 0 else b


def filled(container, name, given):
    getattr(container, name)(given)
    return container


@pytest.mark.parametrize(
    "use",
    [
        lambda picked, a: len({picked: 1, a: 2}),
        lambda picked, a: a in {picked: 1},
        lambda picked, a: {(picked, 0): 1}.get((a, 0)),
        lambda picked, a: len({each: 0 for each in (picked, a)}),  # noqa: C420
        lambda picked, a: len({each for each in (picked, a)}),  # noqa: C416
        lambda picked, a: len({picked} & {a}),
        lambda picked, a: len({picked, pick(a, a * 2)}),
        lambda picked, a: len(dict(zip((picked, a), "xy", strict=True))),
        lambda picked, a: len(dict.fromkeys([picked, a])),
        lambda picked, a: len(frozenset(iter([picked, a]))),
        lambda picked, a: len(collections.Counter([picked, a])),
        lambda picked, a: len(filled({a}, "add", picked)),
        lambda picked, a: len(filled({a}, "update", [picked])),
        lambda picked, a: len(filled({a: 0}, "update", [(picked, 1)])),
    ],
)
def test_keys_that_may_be_one_tensor_are_refused(use):
    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(lambda a, b: use(pick(a, b), a))(*CALLS[0])


def test_beside_a_key_from_outside():
    a, b = CALLS[0]
    known = {a}
    with refused("which tensor this is"):
        jit.to_static(lambda a, b: len(known | {pick(a, b)}))(a, b)  # here


def test_keys_that_are_always_apart_convert():
    def f(a, b):
        picked, other = pick(a, b), a * 2
        table = {picked: 1, other: 2}
        return table[picked], len(table), b * 2 in table, len({*table, picked})

    agree(f, CALLS)
