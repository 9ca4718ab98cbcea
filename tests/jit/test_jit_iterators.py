"""Iterators of which a tensor decides how many items are used."""

import itertools
import types

import pytest
from agreement import agree, agree_over, const, refused, signs, var

import oarlock as ol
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


def test_a_strict_zip_raises_after_the_rounds_that_fit():
    def scenario(convert):
        def g(x, total):
            for row, weight in zip(x, (1, 2), strict=True):
                total.add_(row * weight)

        f = convert(g, ANY_LENGTH)
        for (x,) in lengths():
            total = const(0)
            try:
                yield f(x.detach(), total), total
            except ValueError:
                yield "mismatch", total

    agree_over(scenario)


def noting(x, notes):
    for weight in (1, 2, 3):
        notes.append(weight)
        yield weight


def drawing(x, notes):
    return (ol.rand([]) for _ in range(3))


def failing(x, notes):
    return (1 // (2 - i) for i in range(3))


@pytest.mark.parametrize("source", [noting, drawing, failing])
def test_a_generator_for_which_it_matters_how_far_it_runs_is_refused(source):
    def f(x):
        notes = []
        pairs = zip(x, source(x, notes), strict=False)  # here
        return [row * weight for row, weight in pairs], notes

    with refused("making them (has effects|raises ZeroDivisionError)"):
        jit.to_static(f, ANY_LENGTH)(*lengths()[0])


def rebinding(x, state):
    total = x.sum()
    for _, scaled in zip(x, (total * k for k in (1, 2, 3)), strict=False):  # here
        total = total + scaled
    return total


def assigning(x, state):
    for _, scaled in zip(x, (state.total * k for k in (1, 2, 3)), strict=False):  # here
        state.total = scaled


def writing(x, state):
    for _, scaled in zip(x, (state.total * k for k in (1, 2, 3)), strict=False):  # here
        state.total.add_(scaled)


@pytest.mark.parametrize("f", [rebinding, assigning, writing])
def test_a_generator_that_reads_what_the_loop_changes_is_refused(f):
    with refused("what the loop changes"):
        jit.to_static(f, ANY_LENGTH)(*lengths()[0], types.SimpleNamespace(total=const(1)))


def test_an_op_that_fails_for_an_item_that_is_never_taken():
    def f(x):
        pairs = zip(x, (x[i] for i in range(4)), strict=False)
        return [a * b for a, b in pairs]

    agree(f, lengths(), input_spec=ANY_LENGTH)


def test_a_generator_may_keep_variables_of_its_own():
    def running_sums():
        total = 0
        for k in range(9):
            if k % 2:
                total += k
            yield total

    def f(x):
        return [row * weight for row, weight in zip(x, running_sums(), strict=False)]

    agree(f, lengths(), input_spec=ANY_LENGTH)


def test_a_tensor_may_not_decide_when_a_generator_cleans_up():
    def numbers(log):
        try:
            yield 1
        finally:
            log.append("closed")

    def f(x):
        items = numbers(log := [])
        next(items)
        if x.sum() > 0:  # here
            items = None
        return len(log)

    with refused("when this generator is dropped"):
        jit.to_static(f)(const([1]))


def by_adding(items):
    taken = []
    taken += items


def by_a_slice(items):
    [0][:] = items


def by_yielding(items):
    yield from items


def by_nested_targets(items):
    (_, _), _ = items, 0


def by_two_targets(items):
    _ = _, _ = items


def by_updating(items):
    table = {}
    table |= [items]


TAKERS = [
    *(by_adding, by_a_slice, by_nested_targets, by_two_targets, by_updating),
    lambda items: list(by_yielding(items)),
    lambda items: dict([items]),
    lambda items: {key: 0 for key, _ in [items]},
    lambda items: [key for key, _ in [items]],
]


@pytest.mark.parametrize("take", [*TAKERS, list])
def test_one_path_may_be_the_only_use_of_an_older_iterator(take):
    def f(x):
        items = (x * scale for scale in (1, 2)) if take is list else iter([1, 2])
        return take(items) if x.sum() > 0 else None

    agree(f)


def in_its_own_loop(x):
    items, seen = iter([1, 2, 3]), []
    for item in items:
        seen.append(item)
        if x.sum() > 0:
            next(items, None)
    return seen


def through_a_wrapper(x):
    items = iter([1, 2])
    wrapper = map(abs, items)
    for item in items:
        if x.sum() > item:
            break
    return list(wrapper)


def in_each_round(x):
    items = iter([2, 4])
    while x.abs().max() > 1:
        if x.sum() > 0:
            x = x / next(items)
    return x


@pytest.mark.parametrize("f", [in_its_own_loop, through_a_wrapper, in_each_round])
def test_an_iterator_with_another_use_is_refused(f):
    with pytest.raises(jit.ConversionError, match="this iterator advances"):
        jit.to_static(f)(const([1]))


def test_a_generator_without_a_cleanup_may_be_dropped_inside_a_try_statement():
    def f(x):
        try:
            if x.sum() > 0:
                rows = (x * scale for scale in (2, 3))
                x = next(rows)
        finally:
            x = x + 1
        return x

    agree(f)


@pytest.mark.parametrize("take", TAKERS)
def test_a_statement_that_advances_an_older_iterator_is_refused(take):
    def f(x):
        items = iter([1, 2])
        if x.sum() > 0:
            take(items)
        return list(items)

    for function, given in ((f, const([1])), (take, iter([1]))):
        with pytest.raises(jit.ConversionError, match="this iterator"):
            jit.to_static(function)(given)


def tidying(x):
    rows = [x]
    try:
        yield x * 2
        yield rows
    finally:
        rows[:] = [x * 0]
        del x


def test_a_tensor_may_drop_a_generator_whose_cleanup_cannot_be_seen():
    def f(x):
        x = next(items := tidying(x))
        if x.sum() > 0:
            items = None
        if x.max() > 3:
            x = next(items := tidying(x))
        return x, items is None

    agree(f)


def by_what_it_has_yielded(x):
    next(items := tidying(x))
    rows = next(items)
    if x.sum() > 0:
        items = None
    return len(rows)


def by_what_it_yields_later(x):
    next(items := tidying(x))
    same = items
    if x.sum() > 0:
        items = None
    rows, same = next(same), None
    return len(rows)


def by_a_variable(x):
    is_closed = False

    def numbers():
        nonlocal is_closed
        try:
            yield 1
        finally:
            is_closed = True

    next(items := numbers())
    if x.sum() > 0:
        del items
    return is_closed


QUEUE = []


def emptying():
    try:
        yield 1
    finally:
        QUEUE.clear()


def by_an_outside_list(x):
    next(items := emptying())
    if x.sum() > 0:
        items = None
    QUEUE.append(1)
    del items
    return len(QUEUE)


@pytest.mark.parametrize(
    "f", [by_what_it_has_yielded, by_what_it_yields_later, by_a_variable, by_an_outside_list]
)
def test_a_cleanup_that_may_be_seen_later_is_refused(f):
    with pytest.raises(jit.ConversionError, match=r"generator is dropped|iterator advances"):
        jit.to_static(f)(const([1]))
