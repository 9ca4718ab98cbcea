"""Shorthand for writing programs by hand."""

import numpy as np

import oarlock
from oarlock.jit._ir import Block, Node, Value, compile_program


class Builder(Block):
    def __init__(self, param_count=0):
        super().__init__([Value() for _ in range(param_count)])

    def __call__(self, kind, *inputs, outputs=1, **options):
        """Adds a node. Returns its output, or a list of them unless there is just one."""
        values = [Value() for _ in range(outputs)]
        self.nodes.append(Node(kind, list(inputs), values, **options))
        return values[0] if outputs == 1 else values

    def branch(self, condition, then, otherwise):
        blocks = [block_of(then, 0), block_of(otherwise, 0)]
        return self("if", condition, outputs=len(blocks[0].results), blocks=blocks)

    def loop(self, condition, initial, body):
        blocks = [block_of(body, len(initial))]
        return self("while", condition, *initial, outputs=len(initial), blocks=blocks)

    def repeat(self, count, initial, body):
        """Runs `body(builder, index, *carried)`, which returns a list, `count` times."""

        def counted(b, index, *carried):
            following = b("num.add", index, 1)
            return [b("num.lt", following, count), following, *body(b, index, *carried)]

        outputs = self.loop(self("num.gt", count, 0), [0, *initial], counted)
        return outputs[1:] if initial else []


def block_of(write, param_count=None):
    """`write(builder, *params)` returns the results: a list, or else a single one."""
    builder = Builder(write.__code__.co_argcount - 1 if param_count is None else param_count)
    results = write(builder, *builder.params)
    builder.results = results if isinstance(results, list) else [results]
    return builder


def program_of(write, **options):
    return compile_program(block_of(write), **options)


def tensor(values, dtype="float32", grad=False):
    return oarlock.to_tensor(np.array(values, dtype=dtype), stop_gradient=not grad)


def noise(*shape, dtype="float32", grad=False, seed=0):
    return tensor(np.random.default_rng([seed, *shape]).normal(size=shape), dtype, grad)
