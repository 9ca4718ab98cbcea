"""Calls back into Python see the state that eager code would, and what they write is kept."""

import logging
import types

import pytest
from agreement import agree, agree_over, const, refused, var
from hooking import backward, hooked

import oarlock as ol
from oarlock import jit, nn

GAIN = 1.0
CALLS = 0


def test_a_hook_sees_attributes_items_and_variables_set_earlier(monkeypatch):
    def scenario(convert):
        monkeypatch.setitem(globals(), "GAIN", 1.0)
        state, table, shift = types.SimpleNamespace(scale=const(1)), {"k": 1}, 0
        weight = hooked(lambda grad: grad * state.scale * table["k"] * GAIN + shift)

        def step(x):
            global GAIN
            nonlocal shift
            state.scale, table["k"], GAIN, shift = x.sum(), 3, 5.0, 7
            (weight * x).sum().backward()
            state.scale, table["k"], GAIN, shift = const(1), 1, 1.0, 0

        f = convert(step)
        for value in (2, 4):
            f(const([value]))
            yield weight.grad, state, table, GAIN, shift

    agree_over(scenario)


def test_each_round_and_each_path_shows_its_own_state():
    def scenario(convert):
        state, seen = types.SimpleNamespace(round=-1), []
        weight = hooked(lambda _: seen.append(state.round))

        def step(x, rounds):
            for i in range(rounds):
                if x[i] > 0:
                    state.round = i
                (weight * x[i]).sum().backward()

        f = convert(step)
        for x in ([1, -1, 1], [-1, 1, -1]):
            f(const(x), ol.to_tensor(3))
            yield list(seen), state

    agree_over(scenario)


def test_a_hook_and_the_function_append_to_one_list_in_order():
    def scenario(convert):
        events = []
        weight = hooked(lambda _: events.append("hook"))

        def step(x):
            events.append(record := {"before": x * 2})
            (weight * x).sum().backward()
            record["after"] = x * 3
            events.append("between")
            ol.grad((weight * x).sum(), weight)
            events.append("end")
            return record

        f = convert(step)
        for _ in range(2):
            record = f(const([1]))
            yield list(events), record is events[-5]
        assert getattr(f, "trace_count", 1) == 1

    agree_over(scenario)


def test_what_a_hook_assigns_stays_unless_the_function_assigns_it_later():
    def scenario(convert):
        state = types.SimpleNamespace(kept=None, replaced=None, calls=const(0))

        def hook(grad):
            state.kept = state.replaced = grad * 2
            state.calls = state.calls + 1

        weight = hooked(hook)

        def step(x):
            state.kept = None
            (weight * x * state.calls).sum().backward()
            state.replaced = x

        f = convert(step)
        for value in (1, 2, 3):
            f(const([value]))
            yield state

    agree_over(scenario)


@pytest.mark.parametrize(
    "read",
    [
        lambda state: state.count,
        lambda state: state.tensor,
        lambda state: len(state.items),
        lambda state: sum(state.items),
        lambda state: state.table["count"],
    ],
)
def test_reading_what_a_hook_wrote_is_refused(read):
    state = types.SimpleNamespace(count=0, tensor=const(0), items=[], table={"count": 0})

    def hook(_):
        state.count += 1
        state.tensor = const(1)
        state.items.append(1)
        state.table["count"] += 1

    weight = hooked(hook)

    def step(x):
        (weight * x).sum().backward()  # here
        return x * read(state)

    with refused("code that backward runs changed"):
        jit.to_static(step)(const([1]))


def test_a_hook_may_assign_a_variable_that_the_function_has_done_with():
    def scenario(convert):
        average, latest = const([0]), None

        def hook(grad):
            nonlocal average, latest
            average, latest = average * 0.5 + grad, grad * 1

        weight = hooked(hook)

        def step(x):
            nonlocal latest
            latest = None
            loss = (weight * x + average).sum()
            if loss > 0:
                loss.backward()
            return loss

        f = convert(step)
        for value in (1, -9, 2):
            yield f(const([value])), average, latest

    agree_over(scenario)


def count_call(_):
    global CALLS
    CALLS += 1


def calls():
    return CALLS


def on_a_later_line(weight):
    backward(weight)
    return CALLS


def in_the_same_statement(weight):
    return [
        backward(weight),
        CALLS,
    ]


def in_the_next_round(weight):
    for _ in range(2):
        seen = CALLS
        backward(weight)
    return seen


def in_a_helper_again(weight):
    before = calls()
    backward(weight)
    return calls() - before


def in_a_closure(weight):
    def read():
        return CALLS

    backward(weight)
    return read()


def in_an_outer_call(weight, is_outer=True):
    if is_outer:
        in_an_outer_call(weight, False)
        return CALLS
    return backward(weight)


@pytest.mark.parametrize(
    "f",
    [
        on_a_later_line,
        in_the_same_statement,
        in_the_next_round,
        in_a_helper_again,
        in_a_closure,
        in_an_outer_call,
    ],
)
def test_reading_a_variable_that_a_hook_assigned_is_refused(f):
    with refused("changed test_jit_callbacks.CALLS"):
        jit.to_static(f)(hooked(count_call))


def test_a_hook_that_fills_a_list_which_the_call_made_is_refused():
    state = types.SimpleNamespace(grads=None)
    weight = hooked(lambda grad: state.grads.append(grad))

    def step(x):
        state.grads = []
        (weight * x).sum().backward()  # here

    with refused("a list that the call made"):
        jit.to_static(step)(const([1]))


def test_a_hook_that_raises_leaves_the_changes_made_before_it():
    state = types.SimpleNamespace(stage="idle")
    weight = hooked(lambda _: 1 / 0)

    def step(x):
        state.stage = "backward"
        (weight * x).sum().backward()
        state.stage = "done"

    with pytest.raises(ZeroDivisionError):
        jit.to_static(step)(const([1]))
    assert state.stage == "backward"


def test_an_optimizer_sees_its_changed_clipping():
    def scenario(convert):
        weight, clip = nn.Parameter(const([1])), nn.ClipGradByGlobalNorm(9.0)
        optimizer = ol.optimizer.SGD(1.0, parameters=[weight], grad_clip=clip)

        def step(x):
            (weight * x).sum().backward()
            clip.clip_norm = 0.25
            optimizer.step()

        convert(step)(const([2]))
        yield weight

    agree_over(scenario)


def test_a_log_filter_sees_the_state_of_the_moment():
    logger, state, seen = logging.getLogger("to_static_filter"), types.SimpleNamespace(at=0), []
    logger.addFilter(lambda _: seen.append(state.at))

    def f(x):
        state.at = x.item()
        logger.error("reached")
        state.at = 0

    jit.to_static(f)(const(4))
    assert seen == [4]


def test_gradients_of_unused_inputs_are_none():
    def f(x, y):
        loss = (x * x).sum() if x.sum() > 0 else (x * y).sum()
        by_x, by_y = ol.grad(loss, [x, y], allow_unused=True)
        return by_x, by_y, by_x if by_y is None else by_x + by_y

    agree(f, [(var([1, 2]), var([3, 4])), (var([-1, -2]), var([3, 4]))])


def test_a_tensor_that_a_hook_keeps_is_the_functions_own():
    def scenario(convert):
        state, kept = types.SimpleNamespace(made=None, picked=None), []
        weight = hooked(lambda _: kept.append((state.made, state.picked)))

        def step(x):
            state.made, state.picked = x * 2, (weight if x > 0 else x)
            backward(weight)
            backward(weight)
            return state.made

        made = convert(step)(const([1]))
        yield [(a is made, a is state.made, b is weight) for a, b in kept]

    agree_over(scenario)


def test_a_hook_sees_an_assignment_that_changed_nothing_when_it_was_traced(monkeypatch):
    def scenario(convert):
        monkeypatch.setitem(globals(), "GAIN", 1.0)
        state, table, shift, seen = types.SimpleNamespace(at=1), {"at": 1}, 1, []
        weight = hooked(lambda _: seen.append((state.at, table["at"], shift, GAIN)))

        def by_attribute():
            state.at = 1
            backward(weight)
            state.at = 2

        def by_item():
            table["at"] = 1
            backward(weight)
            table["at"] = 2

        def by_nonlocal():
            nonlocal shift
            shift = 1
            backward(weight)
            shift = 2

        def by_global():
            global GAIN
            GAIN = 1.0
            backward(weight)
            GAIN = 2.0

        for f in map(convert, (by_attribute, by_item, by_nonlocal, by_global)):
            f()
            f()
        yield seen

    agree_over(scenario)


def test_a_hook_that_reshapes_a_tensor_of_the_call_is_refused():
    state = types.SimpleNamespace(last=None)
    weight = hooked(lambda grad: (state.last.unsqueeze_(0), grad)[1])

    def step():
        state.last = made = const([1, 2])
        backward(weight)
        return made.shape

    with refused("changed the shape"):
        jit.to_static(step)()
