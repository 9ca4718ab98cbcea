"""Objects keep some state in no item and no attribute. It is followed too, or is refused."""

import collections

import numpy as np
import pytest
from agreement import agree, agree_over, const, refused

from oarlock import jit


def by_maxlen(x):
    items = collections.deque([1], 1) if x.sum() > 0 else collections.deque([2], 3)
    return items, items.maxlen


def by_factory(x):
    table = collections.defaultdict(int) if x.sum() > 0 else collections.defaultdict(list)
    return table.default_factory()


def in_each_round(x):
    table = None
    while x.abs().max() > 1:
        table = collections.defaultdict(lambda: 2)
        x = x / table["divisor"]
    return x, table


@pytest.mark.parametrize("f", [by_maxlen, by_factory, in_each_round])
def test_paths_may_give_containers_that_differ_in_a_setting(f):
    agree(f)


@pytest.mark.parametrize(("first", "second"), [(1, True), (0.0, -0.0), ((1,), (1.0,))])
def test_keys_that_are_only_equal_are_not_joined(first, second):
    def f(x):
        table = {first: 0}
        if x.sum() > 0:  # here
            table.clear()
            table[second] = 0
        return list(table)

    with refused("the keys of a dict"):
        jit.to_static(f)(const([1]))


class Plain:
    pass


class Other:
    pass


def fill(array):
    array[0] = 1


def lock_by_attribute(array):
    array.flags.writeable = False


def lock_by_item(array):
    array.flags["WRITEABLE"] = False


@pytest.mark.parametrize(
    ("make", "change", "read"),
    [
        (Plain, lambda each: setattr(each, "__class__", Other), lambda each: type(each) is Other),
        (ValueError, lambda each: each.add_note("a"), lambda each: hasattr(each, "__notes__")),
        (
            collections.OrderedDict,
            lambda each: setattr(each, "tag", 1),
            lambda each: hasattr(each, "tag"),
        ),
        (
            collections.defaultdict,
            lambda each: setattr(each, "default_factory", int),
            lambda each: each.default_factory is int,
        ),
        (lambda: np.zeros(1, object), fill, lambda each: each[0] == 1),
        *(
            (lambda: np.zeros(2), lock, lambda each: not each.flags.writeable)
            for lock in (lock_by_attribute, lock_by_item, lambda each: each.setflags(write=False))
        ),
    ],
)
def test_a_change_that_cannot_be_rolled_back_is_for_new_objects(make, change, read):
    def where_it_is_made(x):
        change(made := make())
        return read(made)

    def on_a_path(x):
        made = make()
        if x.sum() > 0:
            change(made)
        return read(made)

    agree(where_it_is_made)
    for f, given in ((on_a_path, const([1])), (change, outside := make())):
        with pytest.raises(jit.ConversionError, match="a program cannot"):
            jit.to_static(f)(given)
    assert not read(outside)


@pytest.mark.parametrize(
    ("take", "ask"),
    [
        (id, lambda made, taken: id(made) == taken),
        (lambda made: {made: 0}, lambda made, taken: made in taken),
        (lambda made: {made}, lambda made, taken: made in taken),
        (vars, lambda made, taken: setattr(made, "size", 7) or taken["size"]),
    ],
)
def test_an_object_that_a_path_makes_keeps_its_identity(take, ask):
    def make(size):
        made = Plain()
        made.size = size
        return made, take(made)

    def f(x):
        made, taken = make(1) if x.sum() > 0 else make(2)
        return ask(made, taken)

    agree(f)


@pytest.mark.parametrize("cls", [dict, collections.OrderedDict, collections.deque])
def test_a_path_may_assign_an_item_during_a_loop_over_its_container(cls):
    def f(x):
        items, seen = cls({-1: 0, 0: 1, 1: 2, 2: 3}), []
        del items[-1]
        for each in items:
            if x.sum() > 0:
                items[2] = 5
            seen.append(each)
        return seen, list(items), items[2]

    agree(f)


def test_the_flags_and_the_base_of_an_outside_array_are_checked():
    def scenario(convert):
        f = convert(lambda a: (a.flags.writeable, a.flags["OWNDATA"], a.base is None))
        array = np.zeros(2)
        yield f(array), f(array[:])
        array.flags.writeable = False
        yield f(array)

    agree_over(scenario)


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: np.log(x.numpy()),
        lambda x: 1 / np.float64(x.item()),
        lambda x: np.int64(1) // int(x),
        lambda x: (1e308 - x.numpy() * np.array([1e308, 1e308])).sum(),
    ],
)
def test_a_floating_point_error_that_numpy_would_raise_is_refused(compute):
    def f(x):
        with np.errstate(all="raise"):
            return compute(x)

    converted = agree(f, [(const([1]),)])
    with pytest.raises(FloatingPointError):
        f(const([0]))
    with pytest.raises(jit.ConversionError, match="errstate"):
        converted(const([0]))
