"""A `__del__` that changes outside state is traced where the eager call runs it."""

import gc
import importlib.util
import sys
import types
import warnings

import pytest
from agreement import agree_over, agree_when_saved, const, ints, made_eagerly, spread
from hooking import backward, hooked
from mortal_programs import source_of

import oarlock as ol
from oarlock import jit, nn

LOG, STATE = [], types.SimpleNamespace(kept=None)


class Counted:
    count = 0

    def __init__(self, value, other=None):
        type(self).count += 1
        self.value, self.other = value, other

    def __del__(self):
        type(self).count -= 1

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def __call__(self, other):
        return self.value + other.value


class Logged:
    __slots__ = ("name", "value")

    def __init__(self, name, value=None):
        self.name, self.value = name, value
        LOG.append(f"made {name}")

    def __del__(self):
        LOG.append(f"dropped {self.name}")


def scaled(x):
    counted = Counted(x)
    return counted.value * Counted.count / 4


def around_del(x):
    counted = Counted(x)
    y = counted.value * Counted.count
    del counted
    return y + Counted.count


def around_a_branch(x):
    counted = Counted(x)
    if x.sum() > 0:
        return scaled(counted.value)
    return -counted.value


def around_a_loop(x):
    counted = Counted(x)
    while counted.value.abs().max() > 1:
        counted.value = scaled(counted.value)
    return counted.value


def in_with(x):
    with Counted(x):
        x = x + Counted.count
    return x + Counted.count


def looped_over(x):
    for counted in [Counted(x), Counted(-x)]:
        x = x + counted.value * Counted.count
    return x + Counted.count


def stored_for_a_while(x):
    STATE.kept = Counted(x)
    y = STATE.kept.value * Counted.count
    STATE.kept = None
    return y + Counted.count


def fail(x):
    counted = Counted(x)
    raise KeyError(counted.count)


def held_by_an_error(x):
    try:
        fail(x)
    except KeyError as error:
        x = x + Counted.count + len(error.args)
    return x + Counted.count


def in_the_order_of_the_variables(x):
    second, first = Logged("second", x), Logged("first", [Logged("a"), Logged("b")])
    return second.value if x.sum() > 0 else x * len(first.value)


def with_one_held_twice(x):
    _owner, _other = Logged("owner", shared := Logged("shared")), Logged("other")
    last = shared
    return len(last.name)


def assigned_over(x):
    logged = Logged("old", x)
    logged = Logged("new", logged.value * 2)
    LOG.append("between")
    return logged.value


def stream(x):
    for scale in (1, 2):
        yield Counted(x * scale)


def before_a_hook(x):
    counted = Counted(x)
    backward(WEIGHT)
    del counted
    backward(WEIGHT)


WEIGHT = hooked(lambda _: LOG.append(Counted.count))


class Counting(nn.Layer):
    def forward(self, x):
        return scaled(x)


LAYERS = nn.Sequential(Counting(), nn.Tanh(), Counting())


def agree_on_state(f):
    def scenario(convert):
        converted = convert(f)
        for (x,) in spread():
            LOG.clear()
            result = converted(x.detach())
            yield getattr(result, "value", result), LOG, Counted.count
            del result
            yield LOG, Counted.count

    agree_over(scenario)
    gc.collect()
    assert Counted.count == 0


@pytest.mark.parametrize(
    "f",
    [
        scaled,
        around_del,
        around_a_branch,
        around_a_loop,
        in_with,
        looped_over,
        stored_for_a_while,
        held_by_an_error,
        in_the_order_of_the_variables,
        with_one_held_twice,
        assigned_over,
        before_a_hook,
        lambda x: LAYERS(x),
        lambda x: Counted(x).value + Counted.count,
        lambda x: Counted(x)(Counted(-x, Counted(x))) + Counted.count,
        lambda x: sum([each.value * Counted.count for each in stream(x)]),
        lambda x: max([Counted(1), Counted(2)], key=lambda each: each.value).value * Counted.count,
        lambda x: len([Logged(index) for index in range(9)]),
        lambda x: Counted(x * 2),
    ],
)
@pytest.mark.filterwarnings("error")
def test_it_converts(f):
    try:
        agree_on_state(f)
    finally:
        STATE.kept = None


@pytest.mark.filterwarnings("error")
def test_one_program_serves_each_call():
    f = jit.to_static(around_a_loop)
    for (x,) in spread():
        f(x)
    assert f.trace_count == 1 and "while" in str(f.program)


def test_it_can_be_saved_if_it_leaves_nothing_changed(tmp_path):
    agree_when_saved(around_a_loop, tmp_path)


def left_by_a_branch(x):
    counted = Counted(x) if x.sum() > 0 else Counted(-x)
    return counted.value * Counted.count


def left_by_a_round(x):
    while x.abs().max() > 1:
        counted = Counted(x)
        x = counted.value / (1 + Counted.count)
    return x


def moved_by_a_branch(x):
    first, second = Counted(x), None
    kept = first
    if x.sum() > 0:
        first, second = second, first
    first = kept = None
    return Counted.count, second is kept


def drop_early(given):
    del given
    return Counted.count


def through_zip(x):
    for counted, _ in zip(stream(x), "ab", strict=True):
        del counted
        x = x + Counted.count
    return x


def seen_by_a_hook(x):
    STATE.kept = Counted(x)
    backward(WEIGHT)
    STATE.kept = None


def assigned_over_at_once(x):
    first, second = Logged("first"), Logged("second")
    first, second = x, -x
    return first if x.sum() > 0 else second


def dropped_amid_a_built_in(x):
    def name_of(index):
        logged = Logged(index)
        return logged.name

    LOG.extend(map(name_of, range(2)))


class Reviving(Logged):
    def __del__(self):
        STATE.kept = self


def revived(x):
    Reviving("again")
    name, STATE.kept = STATE.kept.name, None
    return name


@pytest.mark.parametrize(
    ("f", "reason"),
    [
        (left_by_a_branch, "a tensor decides"),
        (left_by_a_round, "a tensor decides"),
        (moved_by_a_branch, "a tensor decides"),
        (lambda x: drop_early(Counted(x)), "moment that conversion cannot tell"),
        (through_zip, "moment that conversion cannot tell"),
        (dropped_amid_a_built_in, "moment that conversion cannot tell"),
        (assigned_over_at_once, "order that conversion cannot tell"),
        (lambda x: Counted(x)(Logged("given", x)), "order that conversion cannot tell"),
        (seen_by_a_hook, "shown to Python"),
        (revived, "keep its object alive"),
    ],
)
def test_otherwise_the_call_is_eager(f, reason):
    with made_eagerly(reason):
        agree_on_state(f)


def test_an_error_leaves_the_count_as_eager_does():
    @jit.to_static
    def f(x, index):
        counted = Counted(x)
        return ol.gather(counted.value, index)

    assert f(const([1]), ints([0])).item() == 1
    with pytest.raises(IndexError) as caught:
        f(const([1]), ints([5]))
    assert Counted.count == 1  # The traceback holds it.
    del caught
    gc.collect()
    assert Counted.count == 0


def test_an_error_of_its_ops_is_not_let_out():
    class Gathering(Counted):
        def __del__(self):
            super().__del__()
            ol.gather(self.value, self.other)

    f = jit.to_static(lambda x, index: Gathering(x, index).value)
    assert f(const([1]), ints([0])).item() == 1
    with pytest.raises(jit.ConversionError, match="cannot catch"):
        f(const([1]), ints([5]))


def test_a_debugger_keeps_its_trace_function():
    outer = sys.gettrace()
    sys.settrace(debugger := lambda *_: None)
    try:
        jit.to_static(scaled)(const([1]))
        assert sys.gettrace() is debugger
    finally:
        sys.settrace(outer)


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_random_programs(first, tmp_path):
    eager_calls = 0
    for seed in range(first, first + 20):
        (path := tmp_path / f"program_{seed}.py").write_text(source_of(seed))

        def scenario(convert, path=path):
            spec = importlib.util.spec_from_file_location(path.stem, path)
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
            f = convert(module.f)
            for values in ([1, 2], [-30, 1], [50, 0.5]):
                yield f(const(values)), module.observe()
                module.STATE.kept = None
                module.LOG.clear()

        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                agree_over(scenario)
            except jit.ConversionError as error:
                assert "length of" in str(error), seed
        eager_calls += bool(caught)
    assert eager_calls < 15
