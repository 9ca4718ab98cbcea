"""Dicts and sets find a tensor by its identity, which a condition may decide."""

import collections
import copy
import dataclasses

import pytest
from agreement import agree, const, refused

from oarlock import jit, nn

CALLS = [(const(1), const(2)), (const(-1), const(2))]


def pick(a, b):
    return a if a > 0 else b


def merged(table, other):
    table |= other
    return table


class Members:
    def __init__(self, members):
        self.members = members

    def __sub__(self, other):
        return self.members - other.members


def asked_then_cleared(picked, a):
    members = {a * 2}
    members |= {picked}
    found = a in members
    members.clear()
    return found


def updated(picked, a):
    members = Members({a})
    members.members -= {picked}
    return len(members.members)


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
        lambda picked, a: len({picked: 1} | {a: 2}),
        lambda picked, a: len(merged({picked: 1}, {a: 2})),
        lambda picked, a: len({**{picked: 1}, **{a: 2}}),
        lambda picked, a: {picked: 1} == {a: 1},
        lambda picked, a: len({picked: 1}.keys() - {a: 1}.keys()),
        lambda picked, a: len({picked: 1}.items() & {a: 1}.items()),
        lambda picked, a: len({picked: 1}.keys() & [a]),
        lambda picked, a: a in {picked: 1}.keys(),
        lambda picked, a: {a} <= {picked},
        lambda picked, a: {a} <= {picked} <= {picked},
        lambda picked, a: {a} == {picked},
        lambda picked, a: [{a}] <= [{picked}],
        lambda picked, a: a in {picked}.copy(),
        lambda picked, a: len({a} - {picked}),
        lambda picked, a: len({a} ^ {picked}),
        lambda picked, a: len({a} | {picked}),
        lambda picked, a: len({*{a}, *{picked}}),
        lambda picked, a: len(max({picked}, {a, 0})),
        lambda picked, a: {a}.isdisjoint({picked}),
        lambda picked, a: len({picked} - {a: 1}.keys()),
        lambda picked, a: len(Members({a}) - Members({picked})),
        lambda picked, a: len(set([picked, a])),  # noqa: C405
        lambda picked, a: len({a}.union(each for each in [picked])),
        lambda picked, a: len(filled({a}, "discard", picked)),
        lambda picked, a: len(filled({a}, "remove", picked)),
        lambda picked, a: a in filled(set(), "symmetric_difference_update", [picked]),
        lambda picked, a: frozenset([a]) in {frozenset([picked])},
        lambda picked, a: {a: 1}.keys().isdisjoint([picked]),
        lambda picked, a: [{a: 1}.keys()] == [{picked}],
        lambda picked, a: len(merged({a}, {picked})),
        updated,
        asked_then_cleared,
        *(
            jit.not_to_static(function)
            for function in (
                lambda picked, a: len({picked: 1, a: 2}),
                lambda picked, a: a in {picked},
                lambda picked, a: picked is a,
                lambda picked, a: id(picked) == id(a),
            )
        ),
    ],
)
def test_keys_that_may_be_one_tensor_are_refused(use):
    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(lambda a, b: use(pick(a, b), a))(*CALLS[0])


@pytest.mark.parametrize("meet", [lambda a, b: a | b(), lambda a, b: a - b(), lambda a, b: a < b()])
def test_beside_a_key_from_outside(meet):
    a, b = CALLS[0]
    known = {a}
    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(lambda a, b: bool(meet(known, lambda: {pick(a, b)})))(a, b)


def test_keys_that_are_always_apart_convert():
    def f(a, b):
        picked, other = pick(a, b), a * 2
        table = {picked: 1, other: 2}
        return table[picked], len(table), b * 2 in table, len({*table, picked})

    agree(f, CALLS)


def test_keys_of_dicts_that_never_meet_convert():
    def f(a, b):
        picked = pick(a, b)
        first, second = {picked: 1}, {a: 2}
        second[b] = first[picked] + second.get(a)
        return [value for _, value in second.items()], len(first)

    agree(f, CALLS)


def test_members_of_sets_that_never_meet_convert():
    def f(a, b):
        picked = pick(a, b)
        first, second = {picked}, {each for each in (a, b)}  # noqa: C416
        return len(first) - len(second), picked in first, a in second

    agree(f, CALLS)


@dataclasses.dataclass
class Bag:
    members: object


def grown(tensor):
    members, bag = set(), Bag(None)
    members |= {tensor}
    bag.members = {tensor * 2}
    bag.members ^= members
    return len(bag.members)


@pytest.mark.parametrize(
    "use",
    [
        lambda tensor: len(set([tensor, tensor * 2, tensor])),  # noqa: C405
        lambda tensor: tensor in frozenset(each for each in (tensor, -tensor)),
        lambda tensor: len(filled(set(), "add", tensor)),
        lambda tensor: len(filled({tensor}, "discard", tensor * 2)),
        lambda tensor: len(filled({tensor}, "remove", tensor)),
        lambda tensor: len({tensor}.union([tensor * 2])),
        lambda tensor: {tensor} == {tensor},
        lambda tensor: {tensor} <= {tensor * 2},
        lambda tensor: len({tensor} | {tensor * 2}),
    ],
)
def test_a_set_operation_compares_only_what_it_is_given(use):
    agree(lambda a, b: (use(pick(a, b)), use(a), use(b)), CALLS)


def test_an_operator_compares_only_its_operands():
    def f(a, b):
        picked = pick(a, b)
        return len({picked} - {a * 2}), len({a} & {a, b}), grown(picked), len({a, b})

    agree(f, CALLS)


def test_a_picked_tensor_beside_an_outside_set_that_it_never_meets():
    a, b = CALLS[0]
    known = {a, b}
    f = jit.to_static(lambda: (len({pick(a, b)}), a in known))
    assert f() == (1, True)


def test_tensors_that_one_condition_keeps_apart():
    def ordered(a, b):
        low, high = (a, b) if a < b else (b, a)
        return len({low, high}), {low: 1, high: 2}[high]

    def swapped(a, b):
        count = a.abs() + b * (a > 0)
        while count > 0:
            a, b, count = b, a, count - 1
        return len({a, b}), a * 1

    agree(ordered, [*CALLS, (const(3), const(2))])
    agree(swapped, CALLS)


def test_tensors_that_a_loop_may_make_one_are_refused():
    def f(a, b, c):
        count = a + 1
        while count > 0:
            a, b, count = b, c, count - 1
        return len({a, b})  # here

    with refused("which tensor this is"):
        jit.to_static(f)(const(1), const(2), const(3))


def test_code_that_is_not_rewritten_may_use_a_picked_tensor_as_its_only_key():
    hidden = jit.not_to_static(lambda x, y: {x: y}[x] if x is not None else 0)
    agree(lambda a, b: hidden(pick(a, b), a), CALLS)


@pytest.mark.parametrize(
    "ask",
    [lambda x: isinstance(x, nn.Parameter), lambda x: type(x), lambda x: getattr(x, "tag", None)],
)
def test_code_that_is_not_rewritten_may_not_ask_what_a_picked_tensor_is(ask):
    weight, hidden = nn.Parameter(const(1)), jit.not_to_static(ask)
    weight.tag = "first"
    with refused("which tensor this is"):
        jit.to_static(lambda b: hidden(pick(weight, b)))(const(2))  # here


class Plain:
    pass


@pytest.mark.parametrize("make", [Plain, lambda: const([1])])
def test_an_argument_that_is_a_key_of_an_outside_dict(make):
    known, other = make(), make()
    table = {known: 1}
    f = jit.to_static(lambda key: table.get(key, 0))
    assert [f(known), f(other), f(known)] == [1, 0, 1]


def test_such_an_argument_with_an_unknown_size_is_refused():
    table = {(known := const([1])): 1}
    with refused("which tensor this is"):
        jit.to_static(lambda key: key in table, [jit.InputSpec([None], "float64")])(known)  # here


@pytest.mark.parametrize("show", [repr, lambda a: f"{[a]}", jit.not_to_static(lambda a: id(a))])
def test_the_address_of_an_argument(show):
    f, given = jit.to_static(lambda a: show(a)), [Plain(), Plain()]
    assert list(map(f, given)) == list(map(show, given))


class Holding:
    def __init__(self, tensor):
        self.tensor = tensor

    def __and__(self, other):
        return other is self.tensor


def test_an_operator_method_may_not_ask_which_tensor_was_picked():
    agree(lambda a, b: (Holding(a) & a, Holding(a) & b), CALLS)
    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(lambda holding, b: holding & pick(holding.tensor, b))(
            Holding(const(1)), const(2)
        )


@dataclasses.dataclass
class Named:
    name: object
    other: object


def test_a_dataclass_may_take_a_picked_tensor_through_library_code():
    weight = nn.Parameter(const(1))
    weight.name = "weight"
    agree(lambda a, _: dataclasses.replace(Named(a, a), name=pick(a, weight)).name * 2, CALLS)


def test_a_copy_of_a_dict_compares_its_keys_with_no_others():
    def f(x):
        first, second = x * 2, x * 3
        picked = first if x.sum() > 0 else second
        return copy.copy({picked: 1})[picked], {first: 2}[first]

    agree(f)


class Sets:
    """Its operators run as they are, but for the trace that finds picked tensors among keys."""

    def __init__(self, members):
        self.members = members

    def __add__(self, other):
        return len(self.members) + len(other.members)

    def __radd__(self, others):
        return [*others, len(self.members)]

    def __lt__(self, other):
        return len(self.members) < len(other.members)

    def __and__(self, other):
        return self.members == other.members

    def __rmul__(self, others):
        return others[0] == self.members

    def __index__(self):
        return int(self.members[0] == self.members[1])


@pytest.mark.parametrize("cls", [set, dict])
@pytest.mark.parametrize(
    "use",
    [
        lambda first, second: (Holding(1) & 1, len(first), len(second)),
        lambda first, second: Sets(first) + Sets(second),
        lambda first, second: ([0] + Sets(first), [0] + Sets(second)),  # noqa: RUF005
        lambda first, second: (Sets(first) < Sets([]), Sets(second) & Sets([])),
    ],
)
def test_keys_beside_an_operator_method_that_does_not_compare_them(use, cls):
    agree(lambda a, b: use(filled_with(cls, pick(a, b)), filled_with(cls, a)), CALLS)


def filled_with(cls, key):
    return {key} if cls is set else {key: None}


@pytest.mark.parametrize("cls", [set, dict])
@pytest.mark.parametrize(
    "use",
    [
        lambda first, second: Sets(first) & Sets(second),
        lambda first, second: [first] * Sets(second),
        lambda first, second: "ab"[Sets([first, second])],
    ],
)
def test_an_operator_method_that_compares_them_is_refused(use, cls):
    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(lambda a, b: use(filled_with(cls, pick(a, b)), filled_with(cls, a)))(
            *CALLS[0]
        )


def test_so_is_one_that_gets_its_dicts_after_its_object_is_made():
    def f(a, b):
        first, second = Sets(None), Sets(None)
        first.members, second.members = {pick(a, b): 1}, {a: 1}
        return first & second

    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(f)(*CALLS[0])


@jit.not_to_static
def comparing(bag):
    while True:
        yield bag.members[0] == bag.members[1]


def test_a_generator_that_is_not_rewritten_counts_for_what_it_reaches():
    def f(a, b, shares):
        first, second = {pick(a, b)}, {a}
        answers = comparing(bag := Bag([0, 0]))
        next(answers)
        bag.members = [first, second if shares else None]
        return next(answers), len(second)

    agree(lambda a, b: f(a, b, False), CALLS)
    with pytest.raises(jit.ConversionError, match="which tensor this is"):
        jit.to_static(f)(*CALLS[0], True)
