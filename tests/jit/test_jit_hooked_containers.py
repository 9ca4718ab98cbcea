"""A hook may change a list or a dict that the function has done with, and no other."""

import collections
import copy
import json
import types

import numpy as np
import pytest
from agreement import agree_over, const, refused
from hooking import backward, hooked

import oarlock as ol
from oarlock import jit


def add_up(items):
    total = 0
    for item in items:
        total += item
    return total


def itself(items):
    return items


def history_and_weight():
    history = [1.0]
    return history, hooked(lambda grad: history.append(grad.item()))


READS = [
    lambda items: sum(items),
    lambda items: max(items) + sorted(items)[0],
    lambda items: sum(item * 2 for item in items),
    lambda items: len(items) if items else 0,
    lambda items: 2.0 in items,
    lambda items: ol.to_tensor(items).sum().item(),
    lambda items: float(np.mean(items)),
    add_up,
    lambda items: [a * b for a, b in zip(items, (2, 3), strict=False)],
    lambda items: sum(index * item for index, item in enumerate(reversed(items))),
    lambda items: ({item for item in items if item}, {item: 0 for item in items if item}),
    lambda items: any(item > 2 for item in items),
    lambda items: [*items],
    lambda items: len(itself(items)),
]


@pytest.mark.parametrize("appends", [False, True])
@pytest.mark.parametrize("read", READS)
def test_a_hook_may_change_a_list_that_the_function_has_done_with(read, appends):
    def scenario(convert):
        history, weight = history_and_weight()

        def step(x):
            if appends:
                history.append(5.0)
            seen = read(history)
            (weight * x).sum().backward()
            if appends:
                history.append(6.0)
            return seen, {"history": history}

        f = convert(step)
        for value in (2, 3, 4):
            seen, result = f(const([value]))
            yield seen, result, result["history"] is history

    agree_over(scenario)


@pytest.mark.parametrize("read", READS)
def test_reading_such_a_list_again_is_refused(read):
    history, weight = history_and_weight()

    def step():
        before = read(history)
        (weight * 3).sum().backward()  # here
        return before, read(history)

    with refused("code that backward runs changed"):
        jit.to_static(step)()


def test_a_hook_may_fill_a_container_that_is_only_returned():
    def scenario(convert):
        state = types.SimpleNamespace(grads=[], last={})
        weight = hooked(lambda grad: state.grads.append(grad) or state.last.update(grad=grad))

        def step(x):
            (weight * x).sum().backward()
            if x > 2:
                return state.last
            return state.grads

        f = convert(step)
        for value in (1, 3, 2):
            yield f(const([value]))
        assert getattr(f, "trace_count", 1) == 1

    agree_over(scenario)


def while_looping(history, weight):
    for item in history:
        if item < 2:
            backward(2 * weight)


def through_an_iterator(history, weight):
    items = iter(history)
    backward(weight)
    return list(items)


def through_a_zip(history, weight):
    pairs = zip(history, "abc", strict=False)
    next(pairs)
    backward(weight)
    return list(pairs)


def through_a_second_name(history, weight):
    other = history
    backward(weight)
    return other + [0], f"{other}"  # noqa: RUF005


def through_an_operator_that_keeps_it(history, weight):
    kept = Keeper() + history
    backward(weight)
    return len(kept)


class Keeper:
    def __add__(self, items):
        return items


def through_a_helpers_result(history, weight):
    (held,) = in_a_tuple(history)
    backward(weight)
    return held * 2


def test_a_hook_may_fill_a_list_that_was_put_into_the_result():
    def scenario(convert):
        history, weight = history_and_weight()

        def step():
            result = {"all": [history]}
            backward(weight)
            return result

        f = convert(step)
        for _ in range(2):
            yield (result := f()), result["all"][0] is history

    agree_over(scenario)


def in_a_list(items):
    result = [items]
    return result


def through_a_returned_list(history, weight):
    (held,) = in_a_list(history)
    backward(weight)
    return [*held]


def in_a_tuple(items):
    return (items,)


@pytest.mark.parametrize(
    "f",
    [
        while_looping,
        through_an_iterator,
        through_a_zip,
        through_a_returned_list,
        through_a_helpers_result,
        through_a_second_name,
        through_an_operator_that_keeps_it,
    ],
)
def test_changing_a_list_that_the_function_still_holds_is_refused(f):
    with refused("code that backward runs changed"):
        jit.to_static(f)(*history_and_weight())


def test_an_item_that_was_picked_before_the_list_was_held():
    items = [1]
    weight = hooked(lambda _: items.__setitem__(0, 7))

    def step(items):
        first = items[0]
        (held,) = in_a_tuple(items)
        backward(weight)
        return first, held * 2

    with refused("code that backward runs changed"):
        jit.to_static(step)(items)


def by_other_names(items):
    second = items
    third = second
    return len(third)


@pytest.mark.parametrize(
    "read",
    [
        by_other_names,
        lambda items: items + [0],  # noqa: RUF005
        lambda items: 2 * items,
        lambda items: items == [1],
        lambda items: items < [1, 1],
        lambda items: "%s" % items,  # noqa: UP031
        lambda items: "%d %s" % (1, items),  # noqa: UP031
        lambda items: f"{items} and {items!r:>20}",
    ],
)
def test_a_hook_may_change_a_list_after_an_operator_or_a_second_name(read):
    def scenario(convert):
        items = [1]
        weight = hooked(lambda _: items.append(len(items)))

        def step():
            seen = read(items)
            backward(weight)
            return seen

        f = convert(step)
        for _ in range(3):
            yield f(), items

    agree_over(scenario)


DICT_READS = [
    lambda table: table | {"other": 0},
    lambda table: f"{table}",
    lambda table: [(key, value) for key, value in table.items()],
    lambda table: sum(table.values()),
    lambda table: sorted(table.items(), key=lambda pair: -pair[1]),
    lambda table: list(zip(table.keys(), table.values(), strict=True)),
    lambda table: {key: value * 2 for key, value in table.items()},
    lambda table: add_up(list(table.values())),
]


@pytest.mark.parametrize("cls", [dict, collections.OrderedDict, collections.Counter])
@pytest.mark.parametrize("read", DICT_READS)
def test_a_hook_may_change_a_dict_until_it_is_read_again(read, cls):
    def scenario(convert):
        table = cls(first=1)
        weight = hooked(lambda _: table.update({f"key {len(table)}": 2}))

        def step(reads_again):
            seen = read(table)
            backward(weight)
            return read(table) if reads_again else seen

        f = convert(step)
        yield f(False), f(False), table
        with refused("code that backward runs changed"):
            jit.to_static(step)(True)

    agree_over(scenario)


NESTED_READS = [
    lambda stats: sum(len(values) for values in stats.values()),
    lambda stats: [values[-1] for _, values in stats.items()],
    lambda stats: len(stats.get("grads")),
    lambda stats: len(stats.setdefault("grads", [])),
    lambda stats: f"{stats}",
    json.dumps,
    copy.deepcopy,
]


@pytest.mark.parametrize("read", NESTED_READS)
def test_a_hook_may_change_a_nested_container_until_it_is_read_again(read):
    def scenario(convert):
        stats, log = {"grads": [1.0], "other": [0]}, [0]
        state = types.SimpleNamespace(calls=0, losses=[])
        total = 0.0

        def hook(grad):
            nonlocal total
            total += grad.item()
            stats["grads"].append(grad.item())
            state.calls += 1
            log[0] += 1
            log.append(0)

        weight = hooked(hook)

        def step(x, reads_again):
            seen = read(stats), state.calls, len(log), log[0], total
            for scale in (1, 2):
                state.losses.append(loss := (weight * x * scale).sum())
                if loss > 3:
                    loss.backward()  # here
            return read(stats) if reads_again else seen

        f = convert(step)
        for value in (1, 1, 2, 4):
            yield f(const([value]), False), stats, state, log, total, weight.grad
        with refused("code that backward runs changed"):
            jit.to_static(step)(const([5]), True)

    agree_over(scenario)


def test_a_hook_may_change_the_part_of_a_held_container_that_is_not_read():
    def scenario(convert):
        rows = [[1.0], [2.0]]
        weight = hooked(lambda grad: rows[0].append(grad.item()))

        def step(x):
            first, second = rows
            (weight * x * len(first)).sum().backward()
            print(second)
            second.append(3.0)
            return x * sum(second), first

        f = convert(step)
        for value in (1, 2):
            yield (result := f(const([value]))), result[1] is rows[0], rows

    agree_over(scenario)


def by_length(row, x):
    return x * len(row)


def by_a_change(row, x):
    row[0] = 5.0


def by_a_message(row, x):
    print(row + [0])  # noqa: RUF005


def by_an_error(row, x):
    raise ValueError(len(row))


def by_identity(row, x):
    return row[-1]


@pytest.mark.parametrize("use", [by_length, by_a_change, by_a_message, by_an_error, by_identity])
def test_any_later_use_of_a_nested_container_is_refused(use):
    rows = [[[]]]
    weight = hooked(lambda _: rows[0].append([]))

    def step(x):
        (row,) = rows
        backward(weight)
        return use(row, x)

    with refused("code that backward runs changed"):
        jit.to_static(step)(const([1]))
    assert rows == [[[], []]]


def test_a_hook_may_fill_a_list_that_is_returned_through_helpers():
    def scenario(convert):
        history, weight = history_and_weight()

        def inner():
            backward(weight)
            return 1, itself(history)

        f = convert(lambda: inner())
        yield f(), f()[1] is history

    agree_over(scenario)


def test_a_hook_in_a_loop_may_change_a_list_that_get_gave():
    def scenario(convert):
        stats = {"grads": []}
        weight = hooked(lambda grad: stats["grads"].append(grad.item()))

        def step(x):
            count = len(stats.get("grads"))
            while x > 1:
                (weight * x).sum().backward()
                x = x / 2
            return count

        for value in (4, 3):
            yield convert(step)(const([value])), stats

    agree_over(scenario)
