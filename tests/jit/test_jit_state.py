"""What a converted function reads from outside, and what it changes there."""

import collections
import contextlib
import dataclasses
import functools
import logging
import os
import sys
import types
import warnings

import numpy as np
import pytest
from agreement import agree, agree_over, const, ints, signs, var

import oarlock as ol
from oarlock import jit, nn

SCALE = 2


class Settings:
    shared = 2

    def __init__(self):
        self.scale = 2
        self.__hidden = 2

    @property
    def through_property(self):
        return self.scale

    @classmethod
    def through_class(cls):
        return cls.shared

    def private(self):
        return self.__hidden

    def __getitem__(self, key):
        return self.scale

    def __iter__(self):
        yield self.scale

    def __rmul__(self, other):
        return other * self.scale

    def __str__(self):
        return "x" * self.scale

    def __getattr__(self, name):
        if name != "computed":
            raise AttributeError(name)
        return self.scale


@jit.not_to_static
def unconverted(settings):
    return settings.private() * settings.scale * SCALE


@functools.lru_cache
def remembered(size):
    return ol.ones([size], "float64")


def imports_inside():
    from test_jit_state import SCALE as scale

    return scale


READERS = {
    "attribute": lambda s: s.scale,
    "property": lambda s: s.through_property,
    "class attribute": lambda s: s.shared,
    "class method": lambda s: s.through_class(),
    "private name": lambda s: s.private(),
    "item": lambda s: s["any"],
    "iteration": lambda s: sum(s),
    "operator": lambda s: 1 * s,
    "formatting": lambda s: len(f"{s}"),
    "__getattr__": lambda s: s.computed,
    "getattr": lambda s: getattr(s, "added", 1),
    "vars": lambda s: sum(vars(s).values()),
    "callback": lambda s: sum(map(lambda _: s.scale, [0])),  # noqa: C417
    "global": lambda s: SCALE,
    "import": lambda s: imports_inside(),
    "not_to_static": unconverted,
    "no source": eval("lambda s: s.through_property * SCALE"),
    "environment": lambda s: int(os.environ.get("OARLOCK_TEST_SCALE", "1")),
}


@pytest.mark.parametrize("name", READERS)
def test_changed_state_is_noticed(name, monkeypatch):
    settings, read = Settings(), READERS[name]
    f = jit.to_static(lambda x: x * read(settings))
    before = read(settings)
    assert [f(const(1)).item() for _ in range(2)] == [before, before]
    assert f.trace_count == 1
    vars(settings).update(scale=5, _Settings__hidden=5, added=5)
    monkeypatch.setattr(Settings, "shared", 5)
    monkeypatch.setattr(sys.modules[__name__], "SCALE", 5)
    monkeypatch.setenv("OARLOCK_TEST_SCALE", "5")
    assert f(const(1)).item() == read(settings) != before


def test_containers_and_arrays_changed_in_place():
    def scenario(convert):
        table, queue = {"sizes": [1, 2]}, collections.deque([1])
        flags, array = {"a"}, np.array([1.0, 2.0])
        f = convert(lambda x: x * sum(table["sizes"]) * queue[-1] * len(flags) + array)
        for change in (
            lambda: None,
            lambda: table["sizes"].append(4),
            lambda: table.update(sizes=[9]),
            lambda: queue.append(3),
            lambda: flags.add("b"),
            lambda: array.fill(7),
        ):
            change()
            yield f(const([1, 2]))

    agree_over(scenario)


def test_rebound_functions_methods_and_defaults():
    def scenario(convert):
        class Model(nn.Layer):
            def forward(self, x):
                return step(x) + self.extra()

            def extra(self, amount=1):
                return amount

        step, model = ol.exp, Model()
        f = convert(model)
        yield f(const(1))
        step = ol.tanh
        yield f(const(1))
        Model.extra.__defaults__ = (5,)
        yield f(const(1))
        Model.extra = lambda self: 7
        yield f(const(1))
        model.extra = lambda: 9
        yield f(const(1))

    agree_over(scenario)


def test_library_layers_hooks_and_replaced_parameters():
    class Gate(nn.Layer):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    def scenario(convert):
        ol.seed(0)
        model = convert(nn.Sequential(nn.Linear(2, 2), nn.Dropout(0.5), nn.BatchNorm1D(2)))
        x = ol.to_tensor([[1.0, 2.0], [3.0, -4.0], [0.5, 0.0]])
        yield model(x), model(x), model.state_dict()
        model.eval()
        yield model(x)
        hook = model[0].register_forward_post_hook(lambda _, __, y: y if y.max() > 9 else y * 2)
        yield model(x)
        hook.remove()
        model[0].weight = nn.Parameter(ol.ones([2, 2]))
        yield model(x)
        model.append(Gate())
        yield model(x), model(-x)

    agree_over(scenario)


def test_gradient_mode_of_the_caller_and_decorators():
    @ol.no_grad()
    def frozen(x):
        return x * 2 if x.sum() > 0 else x * 3

    @contextlib.contextmanager
    def recording(notes):
        notes.append("in")
        with ol.enable_grad():
            yield
        notes.append("out")

    def scenario(convert):
        def g(x):
            with recording(notes := []):
                y = x * 2
            return y, x * 3, frozen(x), ol.is_grad_enabled(), x.stop_gradient, notes

        f = convert(g)
        yield f(var([1])), f(const([1]))
        with ol.no_grad():
            yield f(var([-1]))

    agree_over(scenario)


def test_default_device_on_the_simulator():
    def scenario(convert):
        def g(x):
            with ol.device_guard("npu:1"):
                inner = ol.ones([2])
            return ol.ones([2]), inner, x.to("npu")

        f = convert(g)
        yield f(ol.ones([1]))
        with ol.device_guard("npu:0"):
            yield f(ol.ones([1]).cpu())
        with ol.npu.device(1):
            yield f(ol.ones([1]))

    with warnings.catch_warnings(action="ignore"):
        agree_over(scenario)


def test_random_ops_draw_in_eager_order():
    def scenario(convert):
        def g(x):
            ol.rand([3])
            return ol.randn([2]) if x.sum() > 0 else ol.rand([2]) + ol.rand([2])

        f = convert(g)
        ol.seed(3)
        yield [f(*args) for args in signs()], ol.rand([1])

    agree_over(scenario)


def test_changes_to_python_objects_are_repeated_without_tracing_again():
    def scenario(convert):
        state, last = types.SimpleNamespace(hidden=const([0, 0]), log=[], loss=None), None

        def g(x, results):
            nonlocal last
            state.hidden = state.hidden + x
            state.loss = last = x.sum().item()
            if x.sum() > 0:
                state.log.append(x.max())
            results["y"] = x * 2

        f = convert(g)
        for (x,) in signs():
            f(x, results := {})
            yield state, last, results
        assert getattr(f, "trace_count", 1) == 1

    agree_over(scenario)


def test_counters_and_assignments_that_change_nothing():
    def scenario(convert):
        class Tally:
            calls = 0

        state = types.SimpleNamespace(ready=True)

        def g(x):
            global SCALE
            SCALE = 2
            state.ready = True
            return x

        def count(x):
            Tally.calls += 1
            return x * Tally.calls

        f, counting = convert(g), convert(count)
        for _ in range(2):
            yield f(const(1)), counting(const(1)), Tally.calls, state.ready, SCALE
            state.ready = False

    agree_over(scenario)


def test_results_are_new_at_each_call_and_keep_their_aliases():
    kept = [1]

    @jit.to_static
    def f(x):
        made = [x * 2]
        return made, made, kept, x, ol.to_tensor([1.0]), np.zeros(1)

    x = const(1)
    first, second = f(x), f(x)
    assert first[0] is first[1]
    assert first[2] is kept
    assert first[3] is x
    first[4].add_(ol.ones([1]))
    first[5][0] = 1
    assert first[0] is not second[0]
    assert second[4].tolist() == f(x)[4].tolist() == [1]
    assert second[5].tolist() == [0]


def test_aliased_containers_get_their_own_program():
    def f(first, second):
        first.append(1)
        return len(second)

    shared = []
    agree(f, [([], []), (shared, shared), ([], [])], traces=2)


def test_a_cached_helper_is_left_with_no_placeholder():
    agree(lambda x: x + remembered(2))
    assert remembered(2).tolist() == [1, 1]


def test_objects_of_many_kinds_go_in_and_out():
    @dataclasses.dataclass(frozen=True, slots=True)
    class Frozen:
        value: object

    def f(table):
        made = collections.defaultdict(list, a=[table["x"].value * 2])
        return dataclasses.replace(table["x"], value=made).value, collections.OrderedDict(made)

    converted = jit.to_static(f)
    for value in (1, 2):
        made, ordered = converted({"x": Frozen(const(value))})
        assert made["a"][0].item() == value * 2
        assert made["new"] == []
        assert type(ordered) is collections.OrderedDict
        assert ordered["a"] is made["a"]
    assert converted.trace_count == 1


def test_print_logging_and_warnings_happen_at_each_call(capsys, caplog):
    logger = logging.getLogger("to_static_test")

    @jit.to_static
    def f(x, n):
        for i in range(n):
            print("round", i, f"{x[i].item():.1f}", sep=":")
        if n > 1:
            logger.warning("long: %d", n.item())
            warnings.warn("long", RuntimeWarning, stacklevel=1)

    f(const([1, 2]), ints(1))
    with pytest.warns(RuntimeWarning, match="long"):
        f(const([3, 4]), ints(2))
    assert capsys.readouterr().out.split() == ["round:0:1.0", "round:0:3.0", "round:1:4.0"]
    assert caplog.messages == ["long: 2"]


def test_a_whole_training_step():
    def scenario(convert):
        ol.seed(1)
        model = nn.Linear(2, 1)
        optimizer = ol.optimizer.Adam(0.1, parameters=model.parameters())

        def step(x):
            loss = (model(x) ** 2).mean()
            loss.backward()
            size = model.weight.grad.abs().sum()
            optimizer.step()
            optimizer.clear_grad()
            return loss.item(), size, model.weight * 1

        f = convert(step)
        yield [f(ol.ones([3, 2]) * k) for k in range(1, 4)]

    agree_over(scenario)


def test_gradients_inside_and_custom_gradients():
    class Reverse(ol.autograd.PyLayer):
        @staticmethod
        def forward(context, x):
            return x * 1

        @staticmethod
        def backward(context, grad):
            return -grad

    def f(x):
        (slope,) = ol.grad((x**3).sum(), x, create_graph=True)
        return Reverse.apply(x) * slope, x.detach()

    agree(f)


def test_attributes_of_a_function():
    def scenario(convert):
        def g(x):
            g.calls += 1
            return x * g.calls

        g.calls = 0
        f = convert(g)
        yield f(const(1)), f(const(1)), g.calls

    agree_over(scenario)


def test_arguments_that_view_one_another():
    def scenario(convert):
        def g(whole, part):
            before = whole * 2 + 1
            part.add_(ol.tanh(part) * 3)
            return before, whole * 2 + 1

        f, whole = convert(g), const([1, 2, 3])
        yield f(whole, const([1, 2])), f(whole, whole[1:]), whole

    agree_over(scenario)


def test_an_attribute_of_a_tensor_that_has_a_default():
    def scenario(convert):
        f, x = convert(lambda x: x.persistable), const([1])
        yield f(x)
        x.persistable = True
        yield f(x)

    agree_over(scenario)


def test_the_other_names_of_stop_gradient_and_grad():
    def f(x):
        y = x.detach() * 2
        y.requires_grad = True
        (y * y).sum().backward()
        return y.requires_grad, y.grad_

    agree(f)
