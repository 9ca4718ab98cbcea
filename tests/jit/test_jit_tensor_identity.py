"""What tells one tensor from another: its identity, its class and its name."""

import pytest
from agreement import agree, const, refused

import oarlock as ol
from oarlock import jit, nn


class Plain:
    pass


@pytest.mark.parametrize("identify", [id, hash, lambda p: next(map(id, [p]))])
@pytest.mark.parametrize("make", [lambda: const([1]), Plain, lambda: (Plain(),)])
def test_identity_is_decided_for_each_argument(identify, make):
    a, b = make(), make()
    frozen = {identify(a)}
    f = jit.to_static(lambda p: identify(p) in frozen)
    assert [f(a), f(b), f(a)] == [True, False, True]


WEIGHT = nn.Parameter(const([1]))


def chosen(x):
    return WEIGHT if x.sum() > 0 else x * 2


def matched(x):
    match chosen(x):  # here
        case nn.Parameter():
            return 1


def carried(x):
    for _ in range(int(x)):
        if isinstance(x, nn.Parameter):  # here
            break
        x = WEIGHT
    return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: isinstance(chosen(x), nn.Parameter),  # here
        lambda x: type(chosen(x)),  # here
        lambda x: hasattr(chosen(x), "trainable"),  # here
        lambda x: chosen(x).trainable,  # here
        lambda x: chosen(x) in {WEIGHT},  # here
        lambda x: {WEIGHT: 1}.get(chosen(x)),  # here
        lambda x: id(chosen(x)) == id(WEIGHT),  # here
        lambda x: isinstance([x, WEIGHT][int(x)], nn.Parameter),  # here
        lambda x: len({WEIGHT, chosen(x)}),  # here
        carried,
        matched,
    ],
)
def test_the_class_of_a_tensor_that_a_condition_picks_is_not_guessed(function):
    with refused("which tensor"):
        jit.to_static(function)(const([1]))


def test_the_class_of_other_tensors_is_known():
    def f(x):
        y = x if x.sum() > 0 else -x
        return type(y) is ol.Tensor, isinstance(y, nn.Parameter), getattr(y, "logits", chosen(x))

    agree(f, [(const([1]),), (const([-1]),)])
    agree(lambda x: chosen(x) in [WEIGHT], [(const([1]),), (const([-1]),)])
    describe = jit.to_static(
        lambda x: (isinstance(x, nn.Parameter), getattr(x, "name", None)),
        [jit.InputSpec([None], "float64")],
    )
    x = const([1])
    assert [describe(WEIGHT), describe(x)] == [(True, WEIGHT.name), (False, x.name)]


def test_each_run_spells_a_default_name(capsys):
    @jit.to_static
    def f(x):
        print(x.name)
        y = x * 2
        return hasattr(x, "name"), x.name, y, y.name

    for x in [const([1]), const([2])]:
        has_name, name, y, name_of_y = f(x)
        assert (has_name, name, name_of_y) == (True, x.name, y.name)
        assert capsys.readouterr().out == f"{x.name}\n"
    assert f.trace_count == 1


@pytest.mark.parametrize("ask", [lambda x: x.name.upper(), lambda x: x.name is None])
def test_a_name_that_is_looked_into(ask):
    f, tensors = jit.to_static(ask), [const([1]) for _ in range(4)]
    tensors[2].name = "given"
    for x in [*tensors, tensors[0]]:
        assert f(x) == ask(x)


def test_looking_into_the_name_of_a_new_tensor_is_refused():
    with refused("the name of a tensor"):
        jit.to_static(lambda x: (x * 2).name.upper())(const([1]))  # here


@pytest.mark.parametrize(("attribute", "value"), [("name", "second"), ("persistable", True)])
def test_code_that_is_not_rewritten_sees_a_tensors_new_attribute(attribute, value):
    f, x = jit.to_static(jit.not_to_static(lambda x: (x.name, x.persistable))), const([1])
    x.name = "first"
    assert f(x) == ("first", False)
    setattr(x, attribute, value)
    assert f(x) == (x.name, x.persistable)


def test_the_id_of_a_picked_tensor_that_the_call_made():
    def f(x, both):
        first, second, third = x * 2, x * 3, x * 4
        picked = first if x.sum() > 0 else second
        return len({id(each) for each in (picked, picked, first if both else third)})  # here

    agree(lambda x: f(x, False))
    with refused("which tensor this is"):
        jit.to_static(f)(const([1]), True)
