"""Writes random functions with control flow. Every one ends, and none overflows."""

import random

TENSORS = ("x", "y", "z")
NUMBERS = ("k", "m")

HEADER = """\
import oarlock as ol

def helper(v, limit):
    for i in range(2):
        if v[i] > limit:
            return v * 0.5
    return v + 0.25

def f(x, y, n, buffer, notes):
    z, k, m, maybe, rows = x * y, 0, 1, None, [y]
"""
FOOTER = "    return x, y, z, k, m, maybe, ol.stack(rows)\n"


class Writer:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._loops = 0

    def function(self):
        body = self._block(depth=3, in_loop=False, length=4)
        return HEADER + "".join(f"    {line}\n" for line in body) + FOOTER

    def _pick(self, *options):
        """One of the options. Those that are functions are called only if picked."""
        option = self._random.choice(options)
        return option() if callable(option) else option

    def _number(self):
        name = self._pick(*NUMBERS)
        return self._pick(
            name, "1", "2", f"({name} + 1) % 5", "len(rows)", "int(n)", f"min({name}, 2)"
        )

    def _tensor(self):
        a, b = self._pick(*TENSORS), self._pick(*TENSORS)
        return self._pick(
            a,
            f"ol.tanh({a} + {b})",
            f"ol.tanh({a} * {b}) - 0.3",
            lambda: f"ol.sin({a} * ({self._number()}))",
            lambda: f"({a} if {self._condition()} else -{b})",
            f"helper({a}, 0.1)",
            f"({a} if maybe is None else ol.tanh({a} + maybe))",
            f"ol.tanh({a} + buffer * 1)",
            "rows[-1]",
        )

    def _condition(self):
        a = self._pick(*TENSORS)
        return self._pick(
            f"{a}.sum() > 0.11",
            f"{a}[0] < 0.23",
            f"-0.41 < {a}.mean() <= 0.37",
            lambda: f"{self._number()} > {self._number()}",
            lambda: f"not {self._condition()}",
            lambda: f"({self._condition()} {self._pick('and', 'or')} {self._condition()})",
            "maybe is None",
        )

    def _simple(self):
        return self._pick(
            lambda: f"{self._pick(*TENSORS)} = {self._tensor()}",
            lambda: f"{self._pick(*TENSORS)}, z = z, {self._tensor()}",
            lambda: f"{self._pick(*NUMBERS)} = {self._number()}",
            lambda: f"maybe = {self._pick('None', '0.5', '2', self._tensor)}",
            lambda: f"rows.append({self._tensor()})",
            lambda: f"buffer[({self._number()}) % 2] = {self._tensor()}.detach().sum()",
            lambda: f"notes['last'] = {self._pick(self._tensor, self._number)}",
        )

    def _jump(self, in_loop):
        leaves = [lambda: f"return {self._tensor()}, {self._number()}", "raise KeyError"]
        return self._pick(*leaves, *["break", "continue"] * 3 * in_loop)

    def _block(self, depth, in_loop, length=2):
        count = self._random.randint(length - 1, length)
        return [line for _ in range(count) for line in self._statement(depth, in_loop)]

    def _suite(self, head, lines):
        return [head, *(f"    {line}" for line in lines)]

    def _statement(self, depth, in_loop):
        kinds = ["simple"] * 3 + ["jump"] + ["if", "if", "for", "while", "with"] * (depth > 0)
        kind = self._pick(*kinds)
        if kind == "simple":
            return [self._simple()]
        if kind == "jump":
            return self._suite(f"if {self._condition()}:", [self._simple(), self._jump(in_loop)])
        if kind == "with":
            head = self._pick("with ol.no_grad():", "with ol.enable_grad():")
            return self._suite(head, self._block(depth - 1, in_loop))
        body = self._block(depth - 1, in_loop or kind != "if")
        self._loops += 1
        counter = f"i{self._loops}"
        if kind == "if":
            lines = self._suite(f"if {self._condition()}:", body)
        elif kind == "for":
            source = self._pick("range(n)", "range(2)", "range(k % 3)", "(1, 0)")
            lines = self._suite(f"for {counter} in {source}:", [f"m = {counter}", *body])
        else:
            head = f"while {counter} < 3 and {self._condition()}:"
            lines = [f"{counter} = 0", *self._suite(head, [f"{counter} += 1", *body])]
        if self._random.random() < 0.4:
            lines += self._suite("else:", self._block(depth - 1, in_loop))
        return lines
