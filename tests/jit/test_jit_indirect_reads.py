"""State that is reached through unusual owners, views and readers is followed, or refused."""

import collections
import enum
import threading
import types

import numpy as np
import pytest
from agreement import agree_over, const

import oarlock as ol
from oarlock import jit, nn


class Level(enum.Enum):
    LOW = 1


class Meta(type):
    pass


class Made(metaclass=Meta):
    pass


class Rows(collections.abc.Sequence):
    def __len__(self):
        return 1

    def __getitem__(self, index):
        return [self.k][index]


def matches(owner):
    match 1:
        case owner.k:
            return 1
    return 5


class Worker(threading.Thread):
    def run(self):
        pass


@pytest.mark.parametrize("make", [threading.Thread, Worker, lambda: threading.Timer(0, int)])
def test_starting_a_thread_is_refused_since_its_reads_are_not_seen(make):
    def f(x):
        make().start()
        return x

    with pytest.raises(jit.ConversionError, match=r"threading\.start"):
        jit.to_static(f)(const(1))


def attribute(owner):
    return owner.k


@pytest.mark.parametrize(
    ("owner", "read"),
    [
        (Level.LOW, attribute),
        (type("Pair", (tuple,), {})(), attribute),
        (KeyError(), attribute),
        (threading.local(), attribute),
        (Meta, lambda _: Made.k),
        (Rows(), sum),
        (types.SimpleNamespace(), matches),
        (types.SimpleNamespace(), lambda owner: int("{o.k}".format_map({"o": owner}))),
    ],
)
def test_attributes_of_unusual_owners_and_readers(owner, read):
    owner.k = 1
    f = jit.to_static(lambda x: x * read(owner))
    assert f(const(1)).item() == 1
    owner.k = 5
    assert f(const(1)).item() == 5


@pytest.mark.parametrize("owner", [KeyError(), ol.ones([1]), types.SimpleNamespace()])
def test_an_attribute_that_appears(owner):
    f = jit.to_static(lambda x: x * getattr(owner, "k", 1))
    assert f(const(1)).item() == 1
    owner.k = 5
    assert f(const(1)).item() == 5


@pytest.mark.parametrize(
    ("wrap", "read"),
    [
        (dict.values, sum),
        (types.MappingProxyType, lambda table: table["k"]),
        (collections.ChainMap, lambda table: table["k"]),
        (lambda table: table.get, lambda get: get("k")),
        (lambda table: np.array([table]), lambda array: array[0]["k"]),
        (lambda t: collections.defaultdict(lambda: t["k"]), lambda d: (d[0], d.clear())[0]),
    ],
)
def test_a_dict_seen_through_something_else(wrap, read):
    table = {"k": 1}
    wrapped = wrap(table)
    f = jit.to_static(lambda x: x * read(wrapped))
    assert [f(const(1)).item() for _ in range(2)] == [1, 1]
    table["k"] = 5
    assert f(const(1)).item() == 5


def test_a_users_own_layer_list():
    class Stack(nn.LayerList):
        def forward(self, x):
            for layer in self:
                x = layer(x)
            return x

    def scenario(convert):
        ol.seed(0)
        stack = convert(Stack([nn.Linear(1, 1)]))
        yield stack(ol.ones([1, 1]))
        stack.append(nn.Tanh())
        yield stack(ol.ones([1, 1]))

    agree_over(scenario)
