"""Objects keep some state in no item and no attribute. It is followed too, or is refused."""

import collections
import contextlib
import copy
import functools
import json
import threading
import types

import numpy as np
import pytest
from agreement import agree, agree_over, const, refused, spread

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
        lambda x: np.exp(x.numpy() * 1000 - 1000),
        lambda x: np.int64(2**62) * np.int64(3 - int(x) * 2),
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


def test_what_numpy_would_not_raise_for_converts():
    def f(x):
        with np.errstate(all="raise"):
            given = (x / 0).numpy()
            known = (given * 2).max(), np.exp(given), np.abs(given).sum()
        with np.errstate(divide="raise", invalid="ignore"):
            return known[0], known[1].tolist(), known[2], np.sqrt(x.numpy()).tolist()

    agree(f, [(const([1, -2]),), (const([0, 3]),)])


def test_paths_may_make_factories_that_do_the_same():
    def table_of(first):
        return collections.defaultdict(lambda: first)

    def f(x):
        if x.sum() > 0:
            tables = collections.defaultdict(lambda: 1), table_of(2)
        else:
            tables = collections.defaultdict(lambda: 1), table_of(2)
        return tables[0]["a"] + tables[1]["a"]

    agree(f)


def test_assigning_the_setting_that_an_outside_object_has():
    plain, table, array = Plain(), collections.defaultdict(list), np.zeros(2)

    def f(x):
        plain.__class__, table.default_factory = Plain, list
        array.setflags(write=True)
        return x

    agree(f)


def test_a_path_that_raises_an_older_exception_leaves_no_mark():
    def scenario(convert):
        outside = KeyError()

        def f(x):
            error = ValueError()
            if x.sum() > 1:
                error.add_note("large")
                raise error from IndexError()
            if x.sum() < -1:
                raise outside from IndexError()
            return error.__cause__, error.__traceback__, hasattr(error, "__notes__")

        converted = convert(f)
        yield converted(const([0])), outside.__cause__
        for value in (2, -2):
            with pytest.raises((ValueError, KeyError)) as caught:
                converted(const([value]))
            yield caught.type, type(caught.value.__cause__), vars(caught.value)

    agree_over(scenario)


def test_a_path_that_goes_on_may_not_give_it_a_cause():
    def f(x):
        error = ValueError()
        if x.sum() > 0:  # here
            with contextlib.suppress(ValueError):
                raise error from KeyError()
        return error.__cause__ is None

    with refused("the cause"):
        jit.to_static(f)(const([1]))


def in_two_orders(x):
    made = Plain()
    if x.sum() > 0:
        made.first, made.second = x, 2
    else:
        made.second, made.first = 1, x
    made.third = 3
    return made


def deleted_in_a_loop(x):
    made = in_two_orders(x)
    while made.first.abs().max() > 1:
        half = made.first / 2
        if half.sum() > 1:
            del made.first
            made.first = None
        made.first = half
    return made


def made_in_a_loop(x):
    made = None
    while x.abs().max() > 1:
        made, x = in_two_orders(x), x / -2
    return made


@pytest.mark.parametrize("f", [in_two_orders, deleted_in_a_loop, made_in_a_loop])
def test_a_result_has_its_attributes_in_eagers_order(f):
    agree(f, spread())
    with pytest.raises(jit.ConversionError, match="the order of"):
        jit.to_static(lambda x: list(vars(f(x) or Plain())))(const([4]))


def test_the_order_of_an_outside_objects_attributes():
    def scenario(convert):
        def f(x, given):
            if x.sum() > 0:
                del given.first
                given.first = None
            given.first = x

        converted = convert(f)
        for value, sign in ((-1, 1), (1, 1), (1, -1), (-1, -1)):
            converted(const([value]), given := in_two_orders(const([sign])))
            yield given

    agree_over(scenario)


LOCKS = [threading.Lock, threading.RLock, threading.Semaphore, threading.BoundedSemaphore]


@pytest.mark.parametrize("make", LOCKS)
def test_a_lock_that_is_released_again(make):
    lock = make()

    def f(x):
        print(end="")  # From here on, an error traces the finally clause on the side.
        if not lock.acquire(blocking=False):
            return None
        try:
            assert x.sum() > 0
        finally:
            lock.release()
        return x

    converted = agree(f, raises=True)
    with lock:
        assert (converted(const([1, 2])) is None) == (f(const([1, 2])) is None)


@pytest.mark.parametrize("make", LOCKS)
def test_a_lock_that_stays_acquired_is_refused(make):
    def on_a_path(x):
        own = make()
        return x.sum() > 0 and own.acquire()

    lock = make()
    for f in (on_a_path, lambda _: lock.acquire()):
        with pytest.raises(jit.ConversionError, match="leaves a lock"):
            jit.to_static(f)(const([1]))
    assert lock.acquire(blocking=False)


def test_each_run_sets_and_asks_an_event():
    def scenario(convert):
        stop = threading.Event()
        ask = convert(lambda: stop.wait(0))
        f = convert(lambda x: stop.set() if x.sum() > 0 else stop.clear())
        for value in (-1, 1, -1, 1):
            yield f(const([value])), stop.is_set(), ask()

    agree_over(scenario)


def test_a_factory_may_hold_a_tensor_of_its_round():
    def table_of(value):
        return collections.defaultdict(lambda: value)

    def f(x, key="a"):
        table = {"a": x, "b": x}
        while x.abs().max() > 1:
            table = table_of(x / 2)
            x = table["a"]
        return table[key]

    agree(f, spread())
    with pytest.raises(jit.ConversionError, match=r"factory holds a value|keys of a dict"):
        jit.to_static(f)(const([4]), "b")


def test_paths_may_write_to_an_array_of_objects():
    def f(x):
        array = np.array([1, None, "a"], object)
        view = array[1:]
        if x.sum() > 100:
            array.fill(0)
            raise ValueError
        if x.sum() > 0:
            array[0], array[1] = x, [2]
        while x.abs().max() > 1:
            array[2] = x = x / 2
        return array[0], view[0], view[1]

    agree(f, spread())
    outside = np.zeros(1, object)
    with pytest.raises(jit.ConversionError, match="writes to"):
        jit.to_static(fill)(outside)
    assert outside[0] == 0


def renewed(x, given):
    if x.sum() > 0:
        del given.first
        given.first = 1
    return given


def namespace():
    return types.SimpleNamespace(first=1, second=2)


def test_a_hook_and_a_copy_have_the_order_of_attributes(capsys):
    def scenario(convert):
        def f(x, given):
            print(renewed(x, given), renewed(-x, namespace()))
            return copy.copy(given), copy.deepcopy([given])

        converted = convert(f)
        for value in (1, -1):
            made = converted(const([value]), given := namespace())
            yield repr(made), repr(given), capsys.readouterr().out

    agree_over(scenario)


@pytest.mark.parametrize(
    "look",
    [
        repr,
        lambda each: f"{[each]}",
        lambda each: json.dumps(each, default=vars),
        jit.not_to_static(lambda each: list(each.__dict__)),
    ],
)
def test_library_code_may_not_look_at_an_order_that_a_tensor_decides(look):
    with pytest.raises(jit.ConversionError, match="the order of"):
        jit.to_static(lambda x: look(renewed(x, namespace())))(const([1]))


def test_a_cached_property_takes_its_place_in_the_order():
    class Lazy:
        @functools.cached_property
        def late(self):
            return 3

    def scenario(convert):
        f, given = convert(lambda x, given: renewed(x, given).late), Lazy()
        given.first, given.second = 1, 2
        yield f(const([1]), given), list(vars(given))

    agree_over(scenario)
