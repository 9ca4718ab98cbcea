"""Library code that calls the user's, keeps state or draws numbers is followed, or refused."""

import abc
import collections
import contextlib
import copy
import copyreg
import cProfile
import decimal
import enum
import functools
import importlib.util
import itertools
import json
import logging
import operator
import statistics
import sys
import textwrap
import types

import numpy as np
import pytest
from agreement import agree, agree_over, const, refused

import oarlock as ol
from oarlock import jit, nn

SETTINGS = types.SimpleNamespace(k=1)


@pytest.fixture(autouse=True)
def _reset_settings():
    SETTINGS.k = 1


def setting(*_):
    return SETTINGS.k


@functools.singledispatch
def generic(value):
    return 0


generic.register(ol.Tensor, setting)


@contextlib.contextmanager
def noting(log):
    log.append(SETTINGS.k)
    yield


LOG = []


@noting(LOG)
def last_noted():
    return LOG.pop()


class Meta(type):
    def __instancecheck__(cls, value):
        return SETTINGS.k > 1

    @property
    def k(cls):
        return SETTINGS.k


class Descriptor:
    def __get__(self, instance, owner):
        return SETTINGS.k


class Thing(metaclass=Meta):
    described = Descriptor()
    computed = property(setting)
    partly = functools.partialmethod(setting, 0)

    @functools.singledispatchmethod
    def generic(self, value):
        return SETTINGS.k

    def method(self):
        return SETTINGS.k


class Level(enum.Enum):
    LOW = 1

    @enum.property
    def k(self):
        return SETTINGS.k

    def __add__(self, other):
        return SETTINGS.k


class Count(int):
    def __neg__(self):
        return SETTINGS.k


class Encoder(json.JSONEncoder):
    def default(self, value):
        return SETTINGS.k


class Registered:
    pass


class Loose:
    def __hash__(self):
        return 0

    def __eq__(self, other):
        return SETTINGS.k > 1


class Shifted(ol.Tensor):
    def __add__(self, other):
        return ol.add(self, SETTINGS.k)


class View(collections.abc.Mapping):
    __getitem__ = setting
    __class_getitem__ = classmethod(setting)

    def __iter__(self):
        return iter("k")

    def __len__(self):
        return 1


class Entered(contextlib.ContextDecorator):
    def __enter__(self):
        self.k = SETTINGS.k

    def __exit__(self, *error):
        pass


SHIFTED, VIEW, ENTERED = Shifted(const(0)), View(), Entered()
CHAIN = collections.ChainMap(VIEW)
last_entered = ENTERED(lambda: ENTERED.k)
copyreg.pickle(Registered, lambda _: (int, (SETTINGS.k,)))
THING, COUNT, ENCODER, LOOSE = Thing(), Count(), Encoder(), Loose()
BY_SETTING = functools.cmp_to_key(lambda a, b: (a - b) * (2 - SETTINGS.k))
VECTORIZED = np.vectorize(setting)
MODULE = types.ModuleType("settings")
MODULE.__getattr__ = setting

READERS = {
    "singledispatch": lambda x: generic(x),
    "singledispatchmethod": lambda x: THING.generic(x),
    "partialmethod": lambda x: THING.partly(),
    "contextmanager as a decorator": lambda x: last_noted(),
    "cmp_to_key": lambda x: sorted([1, 2], key=BY_SETTING)[0],
    "groupby": lambda x: next(itertools.groupby([0], setting))[0],
    "vectorize": lambda x: int(VECTORIZED(0)),
    "attrgetter": lambda x: operator.attrgetter("computed")(THING),
    "methodcaller": lambda x: operator.methodcaller("method")(THING),
    "format": lambda x: int("{0.computed}".format(THING)),  # noqa: UP030, UP032
    "an encoder's method": lambda x: int(ENCODER.encode(...)),
    "copyreg": lambda x: copy.copy(Registered()),
    "instancecheck": lambda x: int(isinstance(x, Thing)),
    "a metaclass's property": lambda x: Thing.k,
    "a descriptor of a class": lambda x: Thing.described,
    "an enum's property": lambda x: Level.LOW.k,
    "an enum's operator": lambda x: Level.LOW + 1,
    "an int's operator": lambda x: -COUNT,
    "a tensor's operator": lambda x: (SHIFTED + 0).item(),
    "percent": lambda x: int("%(k)s" % VIEW),  # noqa: UP031
    "a mapping in a dict": lambda x: {**VIEW}["k"],
    "a mapping in a call": lambda x: dict(**VIEW)["k"],
    "a mapping in a ChainMap": lambda x: CHAIN["k"],
    "a class's index": lambda x: View[0],
    "a ContextDecorator": lambda x: last_entered(),
    "a module's __getattr__": lambda x: MODULE.k,
    "a key's __eq__": lambda x: {LOOSE: 1}.get(Loose(), 0),
}


@pytest.mark.parametrize("name", READERS)
def test_the_users_code_is_followed_wherever_it_runs(name):
    read = READERS[name]
    f, x = jit.to_static(lambda x: x * read(x)), const(1)
    before = f(x).item()
    assert before == read(x)
    SETTINGS.k = 5
    assert f(x).item() == read(x) != before


@pytest.mark.parametrize(
    "name", ["singledispatch", "contextmanager as a decorator", "a ContextDecorator"]
)
def test_decorators_are_followed_from_code_that_is_not_rewritten(name):
    read = READERS[name]
    f = jit.to_static(jit.not_to_static(lambda x: x * read(x)))
    for SETTINGS.k in (1, 5):
        assert f(const(1)).item() == SETTINGS.k


def test_a_users_layer_inside_a_built_in_one():
    class Scaled(nn.Layer):
        def forward(self, x):
            return x * SETTINGS.k if x.sum() > 0 else x - SETTINGS.k

    def scenario(convert):
        ol.seed(0)
        layer = nn.TransformerEncoderLayer(4, 2, 4, dropout=0.0)
        layer.linear1 = Scaled()
        layer, x = convert(layer), ol.randn([1, 2, 4])
        for SETTINGS.k in (1, 5):
            yield layer(x), layer(-x)

    agree_over(scenario)


def test_an_overload_that_is_registered_later():
    def scenario(convert):
        scale = functools.singledispatch(lambda x: x)
        f = convert(lambda x: scale(x))
        yield f(const(1))
        scale.register(ol.Tensor, lambda x: x * 2 if x > 0 else x)
        yield f(const(1)), f(const(-1))

    agree_over(scenario)


def test_a_class_that_is_registered_later():
    def scenario(convert):
        class Base(abc.ABC):  # noqa: B024
            pass

        f = convert(lambda x: isinstance(x, Base))
        yield f(1)
        Base.register(int)
        yield f(1)

    agree_over(scenario)


def test_the_state_of_a_librarys_object():
    def scenario(convert):
        wrapper, polynomial = textwrap.TextWrapper(3), np.poly1d([1, 2])
        f = convert(lambda: (wrapper.wrap("a b c"), float(polynomial(2))))
        yield f()
        wrapper.width = 1
        yield f()
        polynomial[0] = 7
        yield f()

    agree_over(scenario)


def test_settings_that_a_library_keeps():
    def scenario(convert):
        f = convert(lambda: (decimal.Decimal(1) / 3, logging.getLogger(__name__).level))
        with decimal.localcontext() as context:
            for context.prec in (3, 5):
                logging.getLogger(__name__).setLevel(context.prec)
                yield f()

    agree_over(scenario)


THIRD = decimal.Decimal(1) / 3


@pytest.mark.parametrize(
    "function",
    [
        lambda given, _: given / 7,
        lambda *_: +THIRD,
        lambda _, table: [key * 1 for key in table],
        jit.not_to_static(lambda *_: THIRD * 2),
        lambda *_: json.loads("1.23456", parse_float=decimal.Decimal) * 1,
    ],
)
def test_arithmetic_follows_the_decimal_context(function):
    def scenario(convert):
        f = convert(lambda given, table: function(given, table))
        for settings in ({"prec": 3}, {"prec": 5}, {"prec": 5, "rounding": decimal.ROUND_UP}):
            with decimal.localcontext(**settings):
                yield f(THIRD if function.__code__.co_argcount else 0, {THIRD: 0})

    agree_over(scenario)


def test_a_decimal_context_of_the_functions_own():
    state = types.SimpleNamespace(share=THIRD)

    def f():
        with decimal.localcontext(prec=2):
            return state.share * 2

    agree(f, [(), ()])


def test_oarlocks_own_state_is_not_frozen():
    f, before = jit.to_static(lambda: ol.get_num_threads()), ol.get_num_threads()
    try:
        for count in (1, 2):
            ol.set_num_threads(count)
            assert f() == count
    finally:
        ol.set_num_threads(before)


def test_a_function_of_oarlocks_that_is_not_declared_pure_is_followed(tmp_path):
    path = tmp_path / "added.py"
    path.write_text("scale = 1\ndef scaled(x):\n    return x * scale if x > 0 else x\n")
    spec = importlib.util.spec_from_file_location("oarlock._added", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    f = jit.to_static(lambda x: module.scaled(x))
    for module.scale in (2, 3):
        assert [f(const(1)).item(), f(const(-1)).item()] == [module.scale, -1]


def test_a_layer_list_is_no_callback():
    layers = nn.LayerList([nn.ReLU(), nn.Tanh()])
    agree(lambda x: functools.reduce(lambda x, layer: layer(x), layers, x))


def draws_in_numpy():
    with (
        pytest.warns(PendingDeprecationWarning)
        if "numpy.matlib" not in sys.modules
        else contextlib.nullcontext()
    ):
        import numpy.matlib
    return lambda: numpy.matlib.rand(1)  # here


def test_a_library_that_draws_is_refused():
    for draw in (lambda: statistics.NormalDist().samples(1), draws_in_numpy()):  # here
        with refused("random ops"):
            jit.to_static(draw)()
    hidden = jit.not_to_static(lambda: statistics.NormalDist().samples(1))
    with refused("random ops"):
        jit.to_static(lambda: hidden())()  # here
    agree(lambda: statistics.NormalDist().samples(2, seed=1), [()])


def test_libraries_that_only_compute_convert():
    weight = nn.Parameter(const([1]))

    def f(x):
        pair = collections.namedtuple("Pair", "low high")(*np.unique([3, 1, 3]).tolist())
        match (weight if x.sum() > 0 else x * 2), pair:
            case y, (low, _):
                return y * low * pair.high, np.ma.array([1, 2]).sum(), textwrap.dedent(" a")

    agree(f, [(const([1]),), (const([-1]),)])


def test_a_profiler_keeps_running():
    def marker():
        pass

    with cProfile.Profile() as profile:
        jit.to_static(lambda x: x * statistics.mean([1, 2]))(const(1))
        marker()
    assert marker.__code__ in [entry.code for entry in profile.getstats()]
    assert sys.getprofile() is None
