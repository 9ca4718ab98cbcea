"""Operators and assignments whose operands a tensor picks."""

import contextlib
import math
import types

import numpy as np
import pytest
from agreement import agree, agree_over, agree_when_saved, const, refused, spread

import oarlock as ol
from oarlock import jit


def pick(x, first, second):
    return first if x.sum() > 0 else second


@pytest.mark.parametrize(
    "options", [([1], [1, 2]), ("ab", "c"), (range(2), (3,))], ids=lambda each: repr(each[0])
)
def test_an_update_changes_the_list_itself(options):
    def f(x):
        items, holder, table = [], types.SimpleNamespace(items=[]), {"items": []}
        aliases = items, holder.items, table["items"]
        items += pick(x, *options)
        holder.items += pick(x, *options)
        table["items"] += pick(x, *options)
        return aliases

    agree(f)


def test_a_container_with_one_name_may_gain_anything():
    def f(x):
        words, holder = ["a"], types.SimpleNamespace(options={})
        words += pick(x, ["b"], [])
        holder.options |= pick(x, {"axis": None}, {})
        return " ".join(words), holder.options

    agree(f)


def gaining(x, items):
    items += pick(x, [len], [])


def by_a_variable(x):
    items = same = []
    items += pick(x, [len], [])
    return len(same)


def by_a_closure(x):
    items = []
    count = (lambda kept: lambda: len(kept))(items)
    items += pick(x, [len], [])
    return count()


@pytest.mark.parametrize(
    "f", [by_a_variable, by_a_closure, lambda x: gaining(x, items := []) or len(items)]
)
def test_so_may_a_list_with_two_names(f):
    agree(f)


def test_an_update_of_an_outside_list_or_dict():
    def scenario(convert):
        log, table = [], {"last": None}
        state = types.SimpleNamespace(log=log, table=table)

        def f(x):
            state.log += pick(x, [1], [])
            state.table |= pick(x, {"last": x}, [("last", 0)])

        for value in (1, -1, 2):
            convert(f)(const([value]))
            yield log, table, state.log is log

    agree_over(scenario)


def test_a_loop_may_update_a_list_by_nothing(tmp_path):
    def f(x):
        rows = result = [x]
        while x.abs().max() > 1:
            x = x / 2
            rows += [x] if x[0] > 1 else []
        return ol.stack(result)

    agree(f, spread())
    agree_when_saved(f, tmp_path)


class Other:
    def __radd__(self, other):
        return 1


class Optional:
    def __init__(self, value):
        self.value = value

    def __add__(self, other):
        return self if other is None else NotImplemented

    def __radd__(self, other):
        return self.value is None

    def __mul__(self, other):
        return isinstance(other, int), self.value is None

    def __neg__(self):
        return self.value is None

    def __lt__(self, other):
        return self.value is None


@pytest.mark.parametrize(
    "use",
    [
        lambda x, each: Optional(1) * pick(x, 1, x),
        lambda x, each: Optional(1) + pick(x, None, Other()) == 1,
        lambda x, each: each * 2,
        lambda x, each: 2 + each,
        lambda x, each: -each,
        lambda x, each: (each < 1, each < x, 1 > each),
        lambda x, each: sum([each]),
        lambda x, each: [x] + each,  # noqa: RUF005
        lambda x, each: min(Optional(2), each) is each,
        lambda x, each: -Optional(pick(x, None, x)),
    ],
)
def test_an_operator_method_gets_each_alternative(use):
    def f(x):
        each = Optional(1)
        if x.sum() > 0:
            each.value = None
        return use(x, each)

    agree(f)


def test_nested_targets():
    def f(x):
        (a, b), *rest, (c, [d]) = pick(x, (x, 1), [2, x]), 3, "ef"
        whole = first, second = x
        with contextlib.nullcontext((1, x)) as (e, g), contextlib.nullcontext(e) as h:
            products = [u * v for (u, v), _ in [(x, 1)]], {u: v for u, v in [(1, x)]}  # noqa: C416
        return a, b, rest, c, d, whole, first, second, g, h, products

    agree(f)


def test_a_tensor_may_pick_the_exception():
    def f(x):
        raise pick(x, ValueError("a"), KeyError("b"))

    agree(f, raises=True)


DEFAULT = 0.5


def by_a_default(x):
    rate = pick(x, x[0].item(), DEFAULT)
    return rate is DEFAULT, x[0].item() * 0 + 0.5 is DEFAULT


def by_a_loop(x):
    best = math.inf
    while x.abs().max() > 1:
        x = x / 2
        best = min(best, x[0].item())
    return best is math.inf


def by_the_best(x):
    best, records = 0.0, 0
    for value in x.tolist():
        best = max(best, value)
        records += best is value
    return records


def by_a_nan(x):
    value = pick(x, x[0].item(), math.nan)
    return value is math.nan, value in [math.nan], [value] == [math.nan]


def by_new_nans(x):
    seen = []
    for item in (x - 9).log():
        if (value := item.item()) not in seen:
            seen.append(value)
    return len(seen)


def by_small_integers(x):
    return int(x[0]) is len(x), int(x[0]) is int(x[1])


def by_a_string(x):
    word, other = "ab", "".join(["a", "b"])
    return pick(x, word, other) is word


@pytest.mark.parametrize(
    "f",
    [by_a_default, by_a_loop, by_the_best, by_a_nan, by_new_nans, by_small_integers, by_a_string],
)
def test_the_identity_of_a_number_or_a_string(f):
    agree(f, [*spread(), (const([2, 2]),)])


def test_an_equal_argument_is_not_the_default():
    f = jit.to_static(lambda rate: rate is DEFAULT)
    assert [f(DEFAULT), f(float("0.5")), f(DEFAULT)] == [True, False, True]


@pytest.mark.parametrize(
    ("ask", "value"),
    [
        (lambda x: int(x) is int(x), 1000),
        (lambda x: np.float64(x.item()) is np.float64(x.item()), 1),
        (lambda x: pick(x.isnan().sum() + 1, x.item(), 2.0) is DEFAULT, 0.5),
        (lambda x: pick(x.isnan(), value := x.item(), 2.0) in [value], math.nan),
    ],
)
def test_an_identity_that_only_eager_code_knows_is_refused(ask, value):
    with pytest.raises(jit.ConversionError, match="one object"):
        jit.to_static(ask)(const([value]))


def test_a_guard_takes_no_number_of_the_program():
    def f(x):
        with ol.set_grad_enabled(bool(x.sum() > 0)):  # here
            return x * 2

    with refused("needs a Python number"):
        jit.to_static(f)(const([1]))


@pytest.mark.parametrize(
    "use",
    [
        lambda items: items,
        len,
        sum,
        max,
        lambda items: (items[-1], items[1:]),
        lambda items: ol.to_tensor(items, "float64"),
        lambda items: [*items, None],
        lambda items: (items.count(1), items.pop(), f"{items}"),
        lambda items: (items.reverse(), items),
        lambda items: (items.append(5), items.pop(), items),
    ],
)
def test_a_list_with_other_names_is_extended_by_unlike_items(use):
    def scenario(convert):
        def f(x, given):
            other = items = [1]
            items += [2, 0.5] if x.sum() > 0 else [True]
            items += [3] if x.max() > 1 else []
            given += [x, "a"] if x.sum() > 0 else [None]
            return use(other), other is items

        converted = convert(f)
        for value in (2, 1, -1):
            yield converted(const([value]), given := [0]), given

    agree_over(scenario)
