"""A program assumes the parts of a container that were read, and no others."""

import collections
import types

import numpy as np
import pytest
from agreement import agree, agree_over, const

from oarlock import jit


def lookup(table, key):
    return table[key]


def through_a_variable(data):
    table = data.table
    return table["a"]


def make():
    return types.SimpleNamespace(
        table={"a": 1, "b": 2, "inner": {"a": 1, "b": 2}},
        counts=collections.defaultdict(int, a=1, b=2),
        items=[1, 2, 3, 4],
        members={"a", "b"},
        array=np.arange(6.0).reshape(3, 2),
    )


def change_the_rest(data):
    data.table["b"] = data.table["inner"]["b"] = data.counts["b"] = data.items[2] = 9
    data.array[2] = 9
    data.members.remove("b")


def change_all(data):
    data.table.update(a=5, c=5)
    data.table["inner"]["a"] = data.counts["a"] = 5
    data.items[:] = [5, 6, 7, 8, 9]
    data.members.remove("a")
    data.array = np.arange(8.0).reshape(4, 2) + 5


PICKS = {
    "key": lambda data: data.table["a"],
    "nested key": lambda data: data.table["inner"]["a"],
    "get": lambda data: data.table.get("a"),
    "absent key": lambda data: data.table.get("c", 0),
    "default dict": lambda data: data.counts["a"],
    "in a dict": lambda data: "c" in data.table,
    "in a set": lambda data: "a" in data.members,
    "length": lambda data: len(data.items),
    "index": lambda data: data.items[0],
    "from the end": lambda data: data.items[-1],
    "slice": lambda data: sum(data.items[:2]),
    "element": lambda data: float(data.array[0, 1]),
    "row": lambda data: float(data.array[1].sum()),
    "shape": lambda data: data.array.shape[0],
    "argument": lambda data: lookup(data.table, "a"),
    "variable": through_a_variable,
}


@pytest.mark.parametrize("name", PICKS)
def test_only_a_change_to_what_was_read_is_traced_again(name):
    data, pick = make(), PICKS[name]
    f = jit.to_static(lambda x: x * pick(data))
    before = f(const(1)).item()
    change_the_rest(data)
    assert (f(const(1)).item(), f.trace_count) == (before, 1)
    change_all(data)
    assert f(const(1)).item() == pick(data) != before


def total(*parts, **named):
    return sum(map(sum, [*parts, *named.values()]))


def identity(items):
    return items


def as_table(items):
    return {"items": items}


def through_an_alias(items):
    alias = items
    return items[0] + sum(alias)


def through_a_closure(items):
    return items[0] + (lambda: sum(items))()


def after_an_append(items):
    items.append(0)
    return items[-3] + items.pop()


@pytest.mark.parametrize(
    "read",
    [
        lambda items: items[0] + sum(items),
        lambda items: items[0] + (items * 2)[2],
        lambda items: items[0] + (items < [1, 2, 5]),
        lambda items: items[0] + (9 in items),
        lambda items: items[0] + items.count(9),
        lambda items: items[0] + total(items),
        lambda items: items[0] + total(named=items),
        lambda items: items[0] + len(f"{items}".strip("[1, 2")),
        lambda items: [item for item in items if item > 3],
        lambda items: {item: 0 for item in items if item},
        lambda items: identity(items) * 2,
        lambda items: {**as_table(items)}["items"] * 2,
        through_an_alias,
        through_a_closure,
        after_an_append,
    ],
)
def test_any_other_use_reads_it_whole(read):
    def scenario(convert):
        f, items = convert(read), [1, 2, 3, 4]
        yield f(items)
        items[2] = 9
        yield f(items)

    agree_over(scenario)


def test_a_tensor_may_choose_the_container():
    def scenario(convert):
        first, second = [1, 2], [3, 4]

        def g(x):
            chosen = first if x > 0 else second
            return chosen[0] + first[1]

        f = convert(g)
        yield f(const(1)), f(const(-1))
        first[0], second[0] = 7, 8
        yield f(const(1)), f(const(-1))

    agree_over(scenario)


def assign_items(data, x):
    data.table["a"] = data.items[-1] = x.item()
    data.table["new"] = len(data.table)
    data.items.append(data.table["a"])
    if x > 0:
        data.counts["a"] = data.items[0]
    for _ in range(int(x)):
        data.counts["a"] += 1


def test_to_assign_an_item_assumes_and_replaces_no_other():
    def scenario(convert):
        f = convert(assign_items)
        for value in (2, -1, 3):
            data = make()
            data.table["b"] = data.counts["b"] = data.items[1] = data.table["a"] = [value]
            f(data, const(value))
            yield data.table, data.counts, data.items
        assert getattr(f, "trace_count", 1) == 1

    agree_over(scenario)


@pytest.mark.parametrize("key", [0, "a"])
def test_an_item_that_was_assigned_its_own_value(key):
    def assign(container):
        container[key] = 1

    f = jit.to_static(assign)
    for value in (1, 2):
        f(container := {key: value} if key else [value])
        assert container[key] == 1


def test_a_path_that_assigns_an_item_and_appends():
    def f(items, x):
        if x > 0:
            items[0] = 7
            items.append(8)

    agree(f, [([1, last], const(x)) for last in (2, 3) for x in (1, -1)], traces=2)


def test_a_list_that_is_given_and_never_used():
    agree(lambda x, _: x * 2, [(const(1), [1]), (const(1), [2, 3])])
