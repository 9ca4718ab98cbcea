"""Calls that raise because of a tensor's value."""

import contextlib
import types

import pytest
from agreement import agree, agree_over, const, ints, refused

import oarlock as ol
from oarlock import jit, nn


def attempt(function, *args):
    try:
        return function(*args)
    except jit.ConversionError:
        raise
    except Exception as error:
        return type(error)


def by_raise(x, index):
    if index > 1:
        raise KeyError(index.item())
    return x


def by_assert(x, index):
    assert index < 2
    return x


FAILURES = [by_raise, by_assert, lambda x, index: x[index], lambda x, index: x * (1, 2)[index]]


class Noting:
    def __init__(self, notes, suppresses):
        self.notes, self.suppresses = notes, suppresses

    def __enter__(self):
        self.notes.append("in")

    def __exit__(self, kind, *_):
        self.notes.append(kind)
        return self.suppresses


@contextlib.contextmanager
def noting(notes):
    notes.append("in")
    try:
        yield
    finally:
        notes.append("out")


def with_changes(fail, notes, x, index):
    notes.append(x * 2)
    x = fail(x, index)
    notes.append("after")
    return x


def with_a_change_that_is_undone(fail, notes, x, index):
    notes.append("busy")
    x = fail(x, index)
    notes.pop()
    return x


def with_finally(fail, notes, x, index):
    try:
        return fail(x, index)
    finally:
        x.add_(1)


def with_exit(fail, notes, x, index):
    with Noting(notes, suppresses=False):
        return fail(x, index)


def with_suppression(fail, notes, x, index):
    with Noting(notes, suppresses=True):
        x = fail(x, index)
    return x + 1


def with_generator(fail, notes, x, index):
    with noting(notes):
        return fail(x, index)


@pytest.mark.parametrize("fail", FAILURES)
@pytest.mark.parametrize(
    "around",
    [
        with_changes,
        with_a_change_that_is_undone,
        with_finally,
        with_exit,
        with_suppression,
        with_generator,
    ],
)
def test_what_surrounds_the_error_happens_as_in_eager(around, fail):
    def scenario(convert):
        f = convert(around)
        for index in (0, 5, 1):
            notes, x = [], const([1, 2])
            yield attempt(f, fail, notes, x, ints(index)), notes, x

    agree_over(scenario)


def test_finally_in_code_that_is_not_rewritten():
    @jit.not_to_static
    def lookup(x, index):
        try:
            return x[index]
        finally:
            x.add_(1)

    agree(lookup, [(const([1, 2]), ints(i)) for i in (0, 5)], raises=True)
    x = const([1, 2])
    assert attempt(jit.to_static(lookup), x, ints(5)) is IndexError
    assert x.tolist() == [2, 3]


def test_a_raise_after_writes_and_draws_keeps_the_changes_so_far():
    def scenario(convert):
        ol.seed(0)
        state, total = types.SimpleNamespace(round=None, noise=[]), const(0)

        def g(x, rounds):
            for i in range(rounds):
                state.round = i
                assert x[i] > 0
                total.add_(x[i])
                state.noise.append(ol.rand([1]))

        f = convert(g)
        for x in ([1, 2, 3], [1, -2, 3]):
            yield attempt(f, const(x), ints(3)), state, total

    agree_over(scenario)


@pytest.mark.parametrize("fail", [by_raise, by_assert])
def test_cleanup_follows_a_raise_that_comes_after_writes(fail):
    def scenario(convert):
        def g(notes, x, index):
            x.add_(1)
            y = x * 2
            try:
                with Noting(notes, suppresses=False), noting(notes), ol.no_grad():
                    y = y + 1
                    fail(x, index)
                    y = y + 1
            finally:
                notes.append((y, ol.is_grad_enabled()))
                if y.sum() > 0:
                    x.multiply_(y)

        f = convert(g)
        for index in (0, 5):
            notes, x = [], const([1, 2])
            yield attempt(f, notes, x, ints(index)), notes, x

    agree_over(scenario)


def test_suppressing_a_raise_that_comes_after_a_write_is_refused():
    def f(x, index):
        x.add_(1)
        with Noting([], suppresses=True):  # here
            by_assert(x, index)

    converted = jit.to_static(f)
    converted(const(1), ints(0))
    with refused("runs on the way out"):
        converted(const(1), ints(5))


def test_the_cause_of_an_error_and_one_made_outside():
    known = KeyError("known")

    @jit.to_static
    def f(x):
        if x > 1:
            raise known
        if x > 0:
            raise ValueError("outer") from TypeError(x.item())

    with pytest.raises(KeyError) as first:
        f(const(2))
    with pytest.raises(ValueError, match="outer") as second:
        f(const(1))
    assert first.value is known
    assert repr(second.value.__cause__) == "TypeError(1.0)"


class Guarded(ol.nn.Layer):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", ol.zeros([1]))

    def forward(self, x):
        try:
            assert x < 10
        finally:
            self.calls.add_(1)
        try:
            assert x > 0
        except AssertionError:
            return -x
        return x


def test_a_saved_program_runs_finally_and_says_that_it_cannot_catch(tmp_path):
    jit.save(Guarded(), tmp_path / "model", [jit.InputSpec([], "float64")])
    loaded = jit.load(tmp_path / "model")
    assert (attempt(loaded, const(20)), loaded.calls.item()) == (AssertionError, 1)
    with pytest.raises(RuntimeError, match="a saved program cannot run the except"):
        loaded(const(-1))


def test_cleanup_after_a_write_is_refused_when_an_op_fails():
    def f(x, index, total):
        total.add_(1)
        try:  # here
            return x[index]
        finally:
            total.subtract_(1)

    converted = jit.to_static(f)
    assert converted(const([1, 2]), ints(1), const(0)).item() == 2
    with refused("runs on the way out"):
        converted(const([1, 2]), ints(5), const(0))


def test_an_op_that_fails_after_a_write_and_a_change_is_refused():
    def f(x, index, notes):
        x.add_(1)
        notes.append(1)
        return x[index]  # here

    with refused("changes to Python objects"):
        jit.to_static(f)(const([1, 2]), ints(5), [])


def test_an_error_before_any_change_or_in_a_guard_is_raised_as_it_is():
    def f(x, index, notes):
        with ol.no_grad():
            x.add_(1)
            picked = x[index]
        notes.append(picked)

    x = const([1, 2])
    assert attempt(jit.to_static(f), x, ints(5), notes := []) is IndexError
    assert (x.tolist(), notes) == ([2, 3], [])


def test_one_line_inside_and_outside_a_try():
    def pick(x, index):
        return x[index]

    def f(x, index):
        with contextlib.suppress(IndexError):
            x = x + pick(x, index * 0)
        return pick(x, index)

    agree(f, [(const([1, 2]), ints(i)) for i in (1, 5)], raises=True)


@pytest.mark.parametrize(
    "unused",
    [
        lambda x, n: x[n] * 2,
        lambda x, n: (3, 1)[n.item()],
        lambda x, n: 1 // (5 - n.item()),
        lambda x, n: x[n] if n > 2 else x,
        lambda x, n: [x[i] for i in range(n)],
        lambda x, n: x.reshape([n + 1]),
    ],
)
def test_an_unused_result_keeps_its_error(unused):
    def f(x, n):
        unused(x, n)
        return x

    agree(f, [(const([1, 2]), ints(n)) for n in (1, 5)], raises=True)


def moved(x):
    if x.sum() > 0:
        once = x
    kept = once
    kept = x
    return kept


def ignored(x):
    for _ in range(int(x.sum() > 0)):
        once = x
    return (lambda _: x)(once)


def deleted(x):
    once = x
    if x.sum() < 0:
        del once
    return (x, once)[0]


def after_a_write(x):
    if x.sum() > 4:
        once = None
    elif x.sum() > 0:
        once = x
    pair = once, x.detach().add_(1)
    return pair


@pytest.mark.parametrize("f", [moved, ignored, deleted, after_a_write])
def test_merely_reading_a_variable_that_a_path_left_unassigned_raises(f):
    agree(f, raises=True)


class Quiet:
    def __enter__(self):
        pass

    def __exit__(self, cls, error, traceback):
        return cls is KeyError


def with_idle_cleanups(state, x, index, written):
    first, state.mode = state.mode, "busy"
    try:
        written.add_(x.sum())
        with Quiet():
            for _ in range(int(x[0])):
                x = x + x[index]
        return x
    finally:
        state.mode = first
        if state.is_verbose:
            state.log.append("done")


def test_an_op_may_fail_after_a_write_if_the_cleanups_leave_no_change():
    state = types.SimpleNamespace(mode="idle", is_verbose=False, log=[])
    calls = [(state, const([1, 2]), ints(index), const(0)) for index in (0, 5)]
    f = agree(with_idle_cleanups, calls, raises=True)
    with pytest.raises(IndexError):
        f(*calls[1])
    assert (state.mode, calls[1][-1].item()) == ("idle", 3)
    state.is_verbose = True
    with pytest.raises(jit.ConversionError, match="on the way out"):
        f(*calls[1])


def test_an_op_fails_in_a_layer_that_has_a_hook():
    layer = nn.Embedding(2, 2)
    layer.register_forward_post_hook(lambda _, __, output: output * 2)
    with pytest.raises(IndexError):
        layer(ints([5]))
    with pytest.raises(IndexError):
        jit.to_static(lambda index: layer(index))(ints([5]))


def test_an_unused_view_that_the_layout_does_not_allow():
    def f(x):
        x.t().as_strided([2], [1])
        return x * 2

    agree(f, [(const([[1, 2], [3, 4]]),)], raises=True)


def test_the_search_for_nan_sees_an_op_whose_result_is_unused():
    @jit.to_static
    def f(x):
        ol.log(x)
        return x * 2

    assert f(const([-1])).item() == -2
    ol.set_flags({"FLAGS_check_nan_inf": True})
    try:
        with pytest.raises(RuntimeError, match="log gave 1 NaN"):
            f(const([-1]))
    finally:
        ol.set_flags({"FLAGS_check_nan_inf": False})


@pytest.mark.parametrize(
    "f", [lambda x, out: ol.add(x, x, out=out), lambda x, out: out.apply_(lambda _: x * 2)]
)
def test_a_target_that_turns_out_to_need_another_shape(f):
    specs = [jit.InputSpec([None], "float64")] * 2
    agree(f, [(const([1, 2]), const(out)) for out in ([0, 0], [])], input_spec=specs)
    with pytest.raises(jit.ConversionError, match="does not fit"):
        jit.to_static(lambda x, out: f(x.add_(1), out), specs)(const([1, 2]), const([]))
