"""What the random programs call, and the state that they read and change."""

import collections
import contextlib
import dataclasses
import enum
import functools
import importlib
import typing

import numpy as np

import oarlock as ol
from oarlock import nn


def helper(v, limit):
    for i in range(2):
        if v[i] > limit:
            return v * 0.5
    return v + 0.25


class Token(enum.IntEnum):
    PAD = 0
    EOS = 1
    WORD = 2


class Mode(enum.Enum):
    SOFT = 0.5
    HARD = 1.5

    def apply(self, v):
        return ol.tanh(v * self.value)


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2


class Side(enum.StrEnum):
    LEFT = "left"
    RIGHT = "right"


class Celsius(float):
    pass


class Stubborn(int):
    def __eq__(self, other):
        return True

    def __radd__(self, other):
        return 3

    __hash__ = int.__hash__


class Pair(typing.NamedTuple):
    first: object
    second: object = 1


@dataclasses.dataclass(order=True)
class Item:
    rank: int
    payload: object = dataclasses.field(default=None, compare=False)


class Rejected(ValueError):
    def __init__(self, code):
        super().__init__(code)
        self.code = code


def checked(v, limit):
    if v[0] > limit:
        raise Rejected(2)
    return v


@functools.singledispatch
def halve(value):
    return value * 0.5


@halve.register
def _(value: int):
    return value // 2


@halve.register
def _(value: ol.Tensor):
    return value * 0.25


@functools.cache
def triangle(count):
    return count * (count + 1) // 2


@contextlib.contextmanager
def noting(log, label):
    log.append(f"in {label}")
    try:
        yield len(label)
    finally:
        log.append(f"out {label}")


class Forgiving:
    def __init__(self, kind):
        self.kind = kind

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        return kind is self.kind


@contextlib.contextmanager
def frozen():
    with ol.no_grad():
        yield


@frozen()
def frozen_double(v):
    return v * 2


@ol.no_grad()
def frozen_steps(v):
    yield v * 0.5
    yield v * 0.25


class Scaled(ol.autograd.PyLayer):
    @staticmethod
    def forward(context, v, state):
        context.factor = state.scale
        return v * state.scale

    @staticmethod
    def backward(context, gradient):
        return gradient * context.factor


class Counted(Scaled):
    @staticmethod
    def forward(context, v, state):
        state.forwards += 1
        return Scaled.forward(context, v, state)


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.weight = self.create_parameter([2], dtype="float64")
        self.weight.set_value(np.array([0.7, -0.4]))
        self.register_buffer("total", ol.zeros([2], "float64"))

    def forward(self, v):
        return ol.tanh(v * self.weight) + (0.125 if self.training else 0.0)


class Box:
    """A container that is written in Python."""

    def __init__(self, *items):
        self.items = list(items)

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]

    def __eq__(self, other):
        return len(self) == other

    def __add__(self, other):
        return Box(*self.items, other)

    __hash__ = None


def countdown(start):
    yield start
    yield start // 2


class Settings:
    def __init__(self):
        self.gain = 0.5


@dataclasses.dataclass
class State:
    scale: float = 0.75
    limit: int = 2
    count: int = 0
    forwards: int = 0
    last: object = None
    mode: Mode = Mode.SOFT
    settings: Settings = dataclasses.field(default_factory=Settings)
    log: list = dataclasses.field(default_factory=list)
    sizes: list = dataclasses.field(default_factory=lambda: [2, 0, 1])
    table: dict = dataclasses.field(default_factory=lambda: {"a": 1, "b": 2})
    tags: set = dataclasses.field(default_factory=lambda: {1})
    tally: dict = dataclasses.field(default_factory=lambda: collections.defaultdict(int))
    recent: object = dataclasses.field(default_factory=lambda: collections.deque([1], maxlen=2))
    array: np.ndarray = dataclasses.field(default_factory=lambda: np.array([0.25, -0.5]))

    @property
    def doubled(self):
        return self.scale * 2

    @functools.cached_property
    def first_scale(self):
        return self.scale


_MODULES = """bisect collections contextlib copy dataclasses decimal fractions functools heapq
    itertools json math numbers operator re statistics types"""
_SHARED = globals() | {name: importlib.import_module(name) for name in _MODULES.split()}


def new_globals(*, with_layers):
    """The globals of one copy of a program, which has state of its own."""
    state = State()

    @functools.cache
    def remembered(number):
        return min(number, state.limit)

    def counted(number):
        state.count += 1
        return number

    own = {"state": state, "calls": 0, "GAIN": 0.5, "remembered": remembered, "counted": counted}
    if with_layers:
        net, hooked = Net(), Net()
        before_hook = hooked.register_forward_pre_hook(lambda _, inputs: (inputs[0] * state.scale,))
        hooked.register_forward_post_hook(lambda _, __, out: out if out.sum() > 0 else out * 0.5)
        optimizer = ol.optimizer.SGD(0.25, parameters=net.parameters())
        own |= {"net": net, "hooked": hooked, "before_hook": before_hook, "optimizer": optimizer}
    return _SHARED | own | {"__name__": "program", "__file__": None, "__loader__": None}
