"""Random programs with control flow, views and writes, against the same ops called eagerly."""

import contextlib
import operator
import random

import numpy as np
import pytest

import oarlock
from oarlock import _ops
from oarlock.jit._ir import Value, compile_program
from tests.graph.building import block_of, noise, tensor

# Every tensor in these programs broadcasts to the first shape, so only writes can fail.
SHAPES = [(2, 16), (16,), (2, 1), ()]

PRIMITIVES = {
    "num.add": operator.add,
    "num.lt": operator.lt,
    "num.gt": operator.gt,
    "num.mod": operator.mod,
    "list.append": lambda items, item: [*items, item],
    "list.get": operator.getitem,
    "tensor.detach": oarlock.Tensor.detach,
    "tensor.literal": _ops.assign,
}


class RandomProgram:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.main = block_of(self.write_main, len(SHAPES) + 3)

    def write_main(self, b, weight, bias, count, *inputs):
        self.weight, self.bias, self.count, self.whole = weight, bias, count, inputs[0]
        return self.statements(b, list(inputs), 14, depth=0)[-4:]

    def statements(self, b, scope, count, depth):
        scope = list(scope)
        kinds = [self.arithmetic] * 5 + [self.constant, self.view, self.write, self.layer]
        kinds += [self.branch, self.loop] if depth < 2 else []
        for _ in range(count):
            scope += self.random.choice(kinds)(b, scope, depth)
        return scope

    def pick(self, scope):
        return self.random.choice(scope[-3:] if self.random.random() < 0.7 else scope)

    def arithmetic(self, b, scope, depth):
        record = False if self.random.random() < 0.1 else None
        if self.random.random() < 0.4:
            return [b(self.random.choice(["tanh", "sin", "neg"]), self.pick(scope), record=record)]
        operands = [self.pick(scope), self.random.choice([self.pick(scope), self.pick(scope), 0.5])]
        self.random.shuffle(operands)
        result = b(self.random.choice(["add", "subtract", "multiply"]), *operands, record=record)
        return [result, b("sin", result)][-self.random.randint(1, 2) :]

    def constant(self, b, scope, depth):
        if self.random.random() < 0.5:
            return [b("tensor.literal", tensor([[0.25], [-1]]))]
        return [b("full", list(self.random.choice(SHAPES)), 0.75)]

    def view(self, b, scope, depth):
        x = self.pick(scope)
        if self.random.random() < 0.5:
            return [b("tensor.detach", x)]
        return [b("squeeze", b("unsqueeze", x, [0]), [0])]

    def write(self, b, scope, depth):
        return [b("scale_", self.pick(scope), -0.5, 0.25)]

    def layer(self, b, scope, depth):
        x = b("add", self.pick(scope), self.whole)
        return [b("tanh", b("add", b("matmul", x, self.weight), self.bias))]

    def branch(self, b, scope, depth):
        def arm(b):
            inner = self.statements(b, scope, self.random.randint(0, 3), depth + 1)
            return [self.pick(inner), self.pick(inner)]

        on_data = b("greater_than", b("sum", self.pick(scope)), 0.0123)
        condition = self.random.choice([on_data, on_data, b("num.mod", self.count, 2), True])
        return b.branch(condition, arm, arm)

    def loop(self, b, scope, depth):
        def body(b, index, first, second, history):
            inner = self.statements(
                b, [*scope, first, second], self.random.randint(1, 4), depth + 1
            )
            return [self.pick(inner), first, b("list.append", history, self.pick(inner))]

        initial = [self.pick(scope), self.pick(scope), (self.pick(scope),)]
        *carried, history = b.repeat(self.random.choice([self.count, 0, 2]), initial, body)
        return [*carried, b("list.get", history, self.random.choice([0, -1]))]


def interpret(block, arguments, values):
    def read(operand):
        if isinstance(operand, list | tuple):
            return [read(item) for item in operand]
        return values[operand] if isinstance(operand, Value) else operand

    values.update(zip(block.params, arguments, strict=True))
    for node in block.nodes:
        inputs = read(node.inputs)
        if node.kind == "if":
            outputs = interpret(node.blocks[0 if inputs[0] else 1], [], values)
        elif node.kind == "while":
            again, *outputs = inputs
            while again:
                again, *outputs = interpret(node.blocks[0], outputs, values)
        else:
            with oarlock.no_grad() if node.record is False else contextlib.nullcontext():
                outputs = [(PRIMITIVES.get(node.kind) or getattr(_ops, node.kind))(*inputs)]
        values.update(zip(node.outputs, outputs, strict=True))
    return read(block.results)


def observe(run, count, grad):
    """The outputs, inputs and gradients after a call, and what a write to an output reaches."""
    weight, bias = noise(16, 16, grad=grad) / 4, noise(16, grad=grad, seed=9)
    inputs = [noise(*shape, seed=count) for shape in SHAPES]
    outputs = run(weight, bias, count, *[x + bias.mean() if grad else x for x in inputs])
    seen = [x.numpy() for x in (*outputs, *inputs)] + [[x.stop_gradient for x in outputs]]
    if not all(x.stop_gradient for x in outputs):
        sum(x.sum() for x in outputs).backward()
        seen.append([] if bias.grad is None else bias.grad.numpy())
    outputs[0].detach().fill_(99)
    return seen + [x.numpy() for x in (*outputs, *inputs)]


@pytest.mark.parametrize("first_seed", range(0, 300, 50))
def test_random_programs_match_eager(first_seed):
    compared = 0
    for seed in range(first_seed, first_seed + 50):
        main = RandomProgram(seed).main
        program = compile_program(main)
        for count, grad in [(0, False), (3, False), (2, True), (1, True), (3, False)]:
            try:
                expected = observe(lambda *inputs, m=main: interpret(m, inputs, {}), count, grad)
            except (RuntimeError, ValueError):
                assert grad, "only the tape can object to these programs"
                continue
            compared += grad
            for got, wanted in zip(observe(program, count, grad), expected, strict=True):
                assert np.shape(got) == np.shape(wanted), (seed, str(program))
                np.testing.assert_allclose(got, wanted, 1e-3, 1e-4, err_msg=f"{seed}\n{program}")
    assert compared >= 50
