"""What cannot be converted is refused at the user's line, and leaves nothing behind."""

import importlib.util
import random
import time
import traceback
import types

import numpy as np
import pytest
from agreement import const, ints, refused, var

import oarlock as ol
from oarlock import jit

BATCHES = iter(range(1000))
GENERATOR = np.random.default_rng(0)


@jit.not_to_static
def decides(x):
    return x if x.sum() > 0 else -x  # here


def swallows(x):
    try:
        return np.sort(x)  # here
    except Exception:
        return x


def positives(x):
    for value in x:
        if value > 0:  # here
            yield value


def leaks_mode(x):  # here
    ol.set_grad_enabled(False)
    return x


def returns_closure(x):  # here
    return lambda: x


CASES = [
    (lambda x: x.numpy().tobytes(), "on the host"),  # here
    (lambda x: np.exp(x), "on the host"),  # here
    (lambda x: np.zeros(x.item()), "Python number"),  # here
    (lambda x: str(x), "become text"),  # here
    (lambda x: f"{x.item()}", "become text"),  # here
    (lambda x: {x.item(): 1}, "Python number"),  # here
    (lambda x: x * random.random(), "oarlock's random ops"),  # here
    (lambda x: x * np.random.rand(), "oarlock's random ops"),  # here
    (lambda x: x * GENERATOR.normal(), "oarlock's random ops"),  # here
    (lambda x: [random.choice(v) for v in [[x]]], "oarlock's random ops"),  # here
    (lambda x: list(map(random.gauss, [0], [1])), "oarlock's random ops"),  # here
    (lambda x: x * time.time(), "pass the result in"),  # here
    (lambda x: open(__file__), "outside"),  # here
    (lambda x: locals(), "outside"),  # here
    (lambda x: x * next(BATCHES), "made outside"),  # here
    (lambda x: x.register_hook(print), "outside"),  # here
    (lambda x: setattr(ol.float32, "seen", x), "plain object"),  # here
    (lambda x: x.is_leaf, "outside"),  # here
    (lambda x: ol.nn.Linear(1, 1)(x), "beforehand|outside"),  # here
    (lambda x: jit.enable_to_static(False), "outside"),  # here
    (lambda x: sorted([x, -x]), "ordinary function"),  # here
    (lambda x: list(positives(x)), "if statement"),
    (lambda x: decides(x), "ordinary function"),
    (swallows, "on the host"),
    (leaks_mode, "with statement"),
    (returns_closure, "cannot be returned"),
]


@pytest.mark.parametrize(("function", "advice"), CASES)
def test_refused(function, advice):
    with refused(advice):
        jit.to_static(function)(var([1]))
    assert not jit.in_to_static_mode()
    assert (const(2) * 2).item() == 4


def test_the_traceback_ends_at_the_users_line():
    with pytest.raises(jit.ConversionError) as caught:
        jit.to_static(lambda x: decides(x))(var([1]))
    assert [frame.name for frame in traceback.extract_tb(caught.tb)[-2:]] == ["<lambda>", "decides"]


def test_a_write_to_an_outside_array_is_refused_and_undone():
    array = np.zeros(2)

    def f(x):  # here
        array[0] = 1
        return x

    with refused("in a tensor"):
        jit.to_static(f)(const(1))
    assert array.tolist() == [0, 0]


def test_a_failed_conversion_leaves_nothing_behind():
    state = types.SimpleNamespace(log=[], fails=True)

    @jit.to_static
    def f(x):
        state.log.append(x * 2)
        state.last = x
        x.add_(x)
        return str(x) if state.fails else x

    x = const(1)
    with pytest.raises(jit.ConversionError):
        f(x)
    assert vars(state) == {"log": [], "fails": True}
    assert (x.item(), f.trace_count) == (1, 0)
    state.fails = False
    assert f(x).item() == 2


def test_an_error_of_the_function_itself_comes_after_its_writes():
    log = []

    @jit.to_static
    def f(x):
        log.append(x.add_(x) * 1)
        assert x < 5
        raise KeyError(f"got {x.item()}")

    x = const(1)
    for expected in ("got 2.0", "got 4.0"):
        with pytest.raises(KeyError, match=expected):
            f(x)
    with pytest.raises(AssertionError):
        f(x)
    assert ([entry.item() for entry in log], x.item(), f.trace_count) == ([2, 4, 8], 8, 0)


def test_without_full_graph_it_runs_eagerly_with_one_warning():
    calls = []

    @jit.to_static(full_graph=False)
    def f(x):
        calls.append(jit.in_to_static_mode())
        return x * float(np.cumsum(x.numpy())[-1])

    with pytest.warns(jit.ConversionWarning, match="runs eagerly, because .* on the host") as seen:
        results = [f(const([k] * k)).tolist() for k in (1, 2, 2)]
    assert results == [[1], [8, 8], [8, 8]]
    assert len(seen) == 1
    assert calls == [False] * 3


def test_without_full_graph_handlers_work():
    @jit.to_static(full_graph=False)
    def f(x, i):
        try:
            return x[i]
        except IndexError:
            return x.sum()

    with pytest.warns(jit.ConversionWarning, match="try statement"):
        assert [f(const([1, 2]), ints(i)).item() for i in (0, 5)] == [1, 3]


def without_source(text):
    namespace = {"ol": ol, "random": random, "log": [], "scale": 2}
    exec(text, namespace)
    return jit.to_static(namespace["f"]), namespace


def test_straight_line_code_needs_no_source():
    f, namespace = without_source("def f(x):\n log.append(x + 1)\n return ol.abs(x) * scale")
    assert [f(const(k)).item() for k in (-1, 2)] == [2, 4]
    namespace["scale"] = 3
    assert f(const(2)).item() == 6
    assert [entry.item() for entry in namespace["log"]] == [0, 3, 3]
    with pytest.raises(OSError, match="not available"):
        f.code  # noqa: B018


def test_a_layer_needs_no_source():
    namespace = {"nn": ol.nn}
    exec(
        "class Net(nn.Layer):\n"
        " def __init__(self): super().__init__(); self.inner = nn.Linear(1, 1); self.gain = 0\n"
        " def forward(self, x): return self.inner(x) * self.gain + 1",
        namespace,
    )
    net, x = namespace["Net"](), ol.ones([1, 1])
    f = jit.to_static(lambda x: net(x))
    assert f(x).item() == 1
    net.gain = 2
    assert f(x).item() == pytest.approx(net(x).item())


@pytest.mark.parametrize(
    ("body", "advice"),
    [("x if x > 0 else -x", "without source"), ("x * random.random()", "random ops")],
)
def test_without_source_nothing_is_baked_in(body, advice):
    f, _ = without_source(f"def f(x): return {body}")
    with pytest.raises(jit.ConversionError, match=advice):
        f(const(1))


def test_a_file_edited_after_import_is_not_believed(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return x + 1\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    path.write_text("def f(x):\n    return x - 1\n")
    assert jit.to_static(module.f)(const(1)).item() == 2


def test_bad_arguments():
    async def waits(): ...

    for bad in (3, waits, positives, ol.nn.Linear):
        with pytest.raises(TypeError, match="to_static"):
            jit.to_static(bad)
    with pytest.raises(TypeError, match="list with an entry"):
        jit.to_static(abs, jit.InputSpec([1]))
    with pytest.raises(ValueError, match="at least 0"):
        jit.InputSpec([-2])
    f = jit.to_static(lambda x: x, [jit.InputSpec([None, 2])])
    with pytest.raises(ValueError, match=r"x must fit InputSpec\(\[None, 2\].*float32\[2, 3\]"):
        f(ol.ones([2, 3]))
    with pytest.raises(TypeError, match="x must be a Tensor"):
        f(x=1)


def test_an_op_that_needs_an_unknown_size_is_not_taken_for_an_eager_error():
    def f(x):
        try:
            return x.unbind(0)  # here
        except ValueError:
            return None

    with refused("loop over the tensor"):
        jit.to_static(f, [jit.InputSpec([None])])(ol.ones([2]))
