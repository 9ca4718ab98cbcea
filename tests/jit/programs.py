"""Writes random programs from program_grammar.py, and simpler ones that are like a given one."""

import dataclasses
import itertools
import random
import re

from program_grammar import CORE, FUNCTION, THEMES

_SLOT = re.compile(r"<([A-Z_]+)>")
_STATEMENTS = {"BODY", "BLOCK", "LOOP", "COMPOUND", "SIMPLE"}
# These only choose among other names, so they use up no depth.
_FREE = {"BLOCK", "LOOP", "VALUE", "VARIABLE", "SIZE", "ERROR", "FAILURE", "RANGE", "LOOP_JUMP"}
_LEAVES = {"VARIABLE", "SIZE"}


@dataclasses.dataclass(frozen=True)
class Form:
    """One choice for a name of the grammar, with a choice for each slot in it."""

    name: str
    text: str
    parts: tuple["Form", ...] = ()

    def source(self, numbers):
        parts, text = iter(self.parts), self.text.replace("#", str(next(numbers)))

        def fill(line):
            indent = line[: len(line) - len(line.lstrip())]
            filled = _SLOT.sub(lambda _: next(parts).source(numbers), line)
            return filled.replace("\n", f"\n{indent}")

        return "\n".join(map(fill, text.split("\n")))

    def inside(self):
        for part in self.parts:
            yield part
            yield from part.inside()

    def simpler(self):
        """Each form that is this one with one piece cut down."""
        kinds = _STATEMENTS if self.name in _STATEMENTS else {self.name}
        if self.name in CORE or self.name in _STATEMENTS:
            simplest = _simplest("SIMPLE" if self.name in _STATEMENTS else self.name)
            if (simplest.text, simplest.parts) != (self.text, self.parts):
                yield simplest
        yield from (form for form in self.inside() if form.name in kinds)
        for index, part in enumerate(self.parts):
            for simpler in part.simpler():
                parts = (*self.parts[:index], simpler, *self.parts[index + 1 :])
                yield dataclasses.replace(self, parts=parts)


def _simplest(name):
    text = CORE[name][0]
    return Form(name, text, tuple(map(_simplest, _SLOT.findall(text))))


@dataclasses.dataclass(frozen=True)
class Program:
    seed: int
    themes: tuple[str, ...]
    functions: Form

    def text(self):
        """`f`, and the `change` that its caller makes between two calls."""
        return self.functions.source(itertools.count())

    def shrunk(self, still_fails):
        """A program that fails too, and of which no simpler one does."""
        for functions in self.functions.simpler():
            candidate = dataclasses.replace(self, functions=functions)
            if still_fails(candidate):
                return candidate.shrunk(still_fails)
        return self


class _Writer:
    def __init__(self, chance, themes, nesting):
        self._chance, self._nesting = chance, nesting
        self._themes = [THEMES[name] for name in themes]

    def _options(self, name):
        """A theme's forms come up often, however many the core has."""
        themed = [theme[name] for theme in self._themes if name in theme]
        if themed and (name not in CORE or name == "CHANGE" or self._chance.random() < 0.6):
            return self._chance.choice(themed)
        return CORE[name]

    def fill(self, name, text, *, depth, nesting, in_loop):
        parts = [self._form(slot, depth, nesting, in_loop) for slot in _SLOT.findall(text)]
        return Form(name, text, tuple(parts))

    def _form(self, name, depth, nesting, in_loop):
        """`depth` is how far expressions may yet nest, and `nesting` the same for statements."""
        if name == "BODY":
            text = "\n".join(["<BLOCK>"] * self._nesting)
            return self.fill(name, text, depth=depth, nesting=nesting, in_loop=False)
        if name == "LOOP":
            name, in_loop = "BLOCK", True
        elif name == "COMPOUND" and nesting == 0:
            name = "SIMPLE"
        elif name == "JUMP" and in_loop:
            name, in_loop = "LOOP_JUMP", False
        options = self._options(name)
        if name in _STATEMENTS or name == "JUMP":
            depth, nesting = 2, nesting - (name == "COMPOUND")
        elif name not in _FREE:
            if depth <= 0:
                options = [text for text in options if set(_SLOT.findall(text)) <= _LEAVES]
            depth -= 1
        options = [text for text in options if text != "pass"] or CORE[name][:1]
        text = self._chance.choice(options)
        return self.fill(name, text, depth=depth, nesting=nesting, in_loop=in_loop)


def deep_program(seed):
    """Control flow alone, nested three deep."""
    return _program(seed, random.Random(seed), themes=(), nesting=3)


def themed_program(seed):
    """A short program with one theme or two, so that one refusal does not hide the rest."""
    chance = random.Random(seed)
    themes = tuple(chance.sample(sorted(THEMES), chance.choice([1, 2])))
    return _program(seed, chance, themes, nesting=chance.choice([1] * 9 + [2]))


def _program(seed, chance, themes, nesting):
    writer = _Writer(chance, themes, nesting)
    functions = writer.fill("FUNCTION", FUNCTION, depth=2, nesting=nesting, in_loop=False)
    return Program(seed, themes, functions)
