"""Seeded random programs that make and drop objects whose `__del__` leaves a trace."""

import random

PRELUDE = """
import contextlib, types
LOG, STATE, alive = [], types.SimpleNamespace(kept=None), 0

class Counted:
    count = 0
    def __init__(self, name, value, child=None):
        Counted.count += 1
        self.name, self.value, self.child = name, value, child
    def __del__(self):
        Counted.count -= 1
    def __enter__(self):
        return self
    def __exit__(self, *error):
        LOG.append("exit")
    def scaled(self):
        return self.value * 0.5 + Counted.count
    def beside(self, other):
        own = Logged("own", other.value)
        return own.value
    __call__ = beside

class Logged(Counted):
    def __init__(self, name, value, child=None):
        global alive
        alive += 1
        LOG.append("+" + name)
        self.name, self.value, self.child = name, value, child
    def __del__(self):
        global alive
        alive -= 1
        LOG.append(f"-{self.name}{alive}")

def use(first, second=None):
    return first.value * 0.5 + alive

def wrapped(*args):
    return use(*args)

def drop_early(given):
    value = given.value
    del given
    return value * 0.5 + alive + Counted.count

def fail(name, x):
    held = Logged(name, x)
    raise KeyError(held.name)

def stream(name, x):
    for index in range(2):
        yield Logged(name + str(index), x)

def observe():
    return list(LOG), alive, Counted.count
"""

STATEMENTS = [
    "{v} = {new}",
    "{v} = {new}",
    "{v} = None",
    "{v} = {w}",
    "{v}, {w} = {w}, {v}",
    "{v} = {w} = {new}",
    "{v}, {w} = {new}, {new}",
    "{v} = [{new}, {new}]",
    "{v} = ({new}, {w}, {new})",
    "{v} = dict(a={new}, b={new})",
    "{v} = [Logged({name} + str(i), x) for i in range(3)]",
    "{v} = (lambda kept: lambda: kept)({new})",
    "{v} = Logged({name}, x, {w})",
    "{v} = Logged({name}, x, {new})",
    "{v} = {new}.scaled",
    "{v} = {v} and None",
    "{new}",
    "x = {new}.value + {seen}",
    "x = {new}.scaled() + {seen}",
    "x = use({new}) + {seen}",
    "x = use({new}, {new}) + {seen}",
    "x = use(*[{new}, {new}]) + {seen}",
    "x = use(second={new}, first={new}) + {seen}",
    "x = {new}.beside({new}) + {seen}",
    "x = {new}({new}) + {seen}",
    "x = wrapped({new}, {new}) + {seen}",
    "x = drop_early({new})",
    "x = x * 0.5 + {seen}",
    "x = x * 0.5 + len([{new}, {new}]) + {seen}",
    "x = sum(each.value for each in stream({name}, x)) * 0.25 + {seen}",
    "x = x + sum([{seen} for each in stream({name}, x)])",
    "x = max([{new}, {new}], key=lambda each: each.name).value + {seen}",
    "{v} = {iterator}; next({v}); x = x * 0.5 + {seen}",
    "{v} = {iterator}; {w} = next({v}); next({v}); x = x * 0.5 + {seen}",
    "{v} = list({iterator})",
    "{v}, {w} = {iterator}",
    "x = x + any(each is None for each in {iterator}) + {seen}",
    "LOG.append({name})",
    "LOG.append({name})",
    "LOG.extend(map(lambda name: Logged(name, x).name, [{name}, {name}]))",
    "STATE.kept = {new}",
    "STATE.kept = None",
    "items.append({new})",
    "items.append({v})",
    "items.clear()",
    "items and items.pop()",
    "items.reverse()",
    "del items[:2]",
    "{call}",
    "{call}",
]
ITERATORS = [
    "stream({name}, x)",
    "iter([{new}, {new}])",
    "reversed([{new}, {new}])",
    "iter(dict(a={new}, b={new}).items())",
    "enumerate(stream({name}, x))",
    "zip(stream({name}, x), 'ab')",
    "map(lambda name: Logged(name, x), 'ab')",
    "(each for each in stream({name}, x))",
]
BLOCKS = [
    "if x.sum() > 0:\n{body}",
    "if x.sum() > 0:\n{body}\nelse:\n{body}",
    "if x.sum() > 9:\n    return x",
    "if len(LOG) % 2:\n{body}",
    "for _ in range(2):\n{body}",
    "for {v} in [{new}, {new}]:\n{body}\nelse:\n{body}",
    "for {v} in {iterator}:\n{body}",
    "for {v}, {w} in zip({iterator}, {iterator}):\n{body}",
    "for _, {v} in enumerate({iterator}):\n{body}",
    "for _ in range(int(x.sum().abs()) % 3):\n{body}",
    "with {new}:\n{body}",
    "with {new} as {v}:\n{body}",
    "with contextlib.suppress(KeyError):\n    fail({name}, x)",
    "try:\n    fail({name}, x)\nexcept KeyError as error:\n{body}",
    "try:\n{body}\nfinally:\n{body}",
]


class _Parts:
    """Gives each field of a template a new value."""

    def __init__(self, draw, helpers, depth):
        self.draw, self.helpers, self.depth = draw, helpers, depth
        self.variables = dict(zip("vw", draw.sample(["zed", "mid", "abc"], 2), strict=True))

    def __getitem__(self, field):
        draw = self.draw
        match field:
            case "name":
                return repr(f"n{draw.randrange(1000)}")
            case "new":
                return f"{draw.choice(['Logged', 'Logged', 'Counted'])}({self['name']}, x)"
            case "iterator":
                return draw.choice(ITERATORS).format_map(self)
            case "seen":
                return draw.choice(["alive", "Counted.count"])
            case "call":
                return f"x = {draw.choice(self.helpers)}(x)" if self.helpers else "pass"
            case "body":
                return _block(draw, self.helpers, self.depth + 1, draw.randint(1, 2))
        return self.variables[field]


def _block(draw, helpers, depth, length):
    lines = []
    for _ in range(length):
        template = draw.choice(BLOCKS if depth < 2 and draw.random() < 0.25 else STATEMENTS)
        lines += template.format_map(_Parts(draw, helpers, depth)).splitlines()
    return "\n".join("    " + line for line in lines)


def source_of(seed):
    """A module with a function `f` of a tensor, and `observe`."""
    draw, helpers, parts = random.Random(seed), [], [PRELUDE]
    for name in ("helper", "f"):
        names = " = ".join(draw.sample(["zed", "mid", "abc"], 3))
        body = _block(draw, list(helpers), 0, draw.randint(1, 4))
        parts.append(f"def {name}(x):\n    {names} = None\n    items = []\n{body}\n    return x\n")
        helpers.append(name)
    return "\n".join(parts)
