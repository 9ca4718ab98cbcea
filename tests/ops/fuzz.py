"""Spoils the arguments of good calls and runs them: `python -m tests.ops.fuzz SEED ROUNDS [OP...]`.

Each call is printed before it runs, so the last line names the one that crashed or hung.
"""

import faulthandler
import math
import random
import resource
import sys
from pathlib import Path

import numpy as np

import oarlock
from oarlock import _C, _ops
from tests.ops import table

REFUSALS = (ValueError, TypeError, IndexError, OverflowError, MemoryError, ZeroDivisionError)
SMALL = [0, 0, 1, 1, 2, 3, 5, 33, -1, -1, -2, -3, -7]
HUGE = [2**31 - 1, 2**31, -(2**31), 2**32 + 1, 2**40, 2**61, 2**62, 2**63 - 1, 1 - 2**63]
TOO_WIDE = [-(2**63), 2**63, 2**70]
REALS = [0.0, -1.0, 0.5, 2.5, 1e-320, 1e300, -1e300, math.inf, -math.inf, math.nan]
WORDS = ["", "add", "none", "mean", "reflect", "circular", "gelu", "#", "#:#:#", "...,#", "\0", "é"]
STRANGERS = [None, "x", [], [[1]], 1j, object(), True, 1.5, {}, np.zeros(2), [None]]
SPARE_MEMORY = 2**29
SECONDS_FOR_AN_OP = 60


class Spoiler:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def integer(self):
        return self.random.choice(self.random.choices([SMALL, HUGE, TOO_WIDE], [12, 7, 1])[0])

    def integers(self, given):
        entries = list(given) if isinstance(given, list | tuple) else []
        if entries and self.random.random() < 0.6:
            entries[self.random.randrange(len(entries))] = self.integer()
            return entries
        return [self.integer() for _ in range(self.random.choice([0, 1, 1, 2, 2, 3, 4, 40]))]

    def shape(self, given):
        pick = self.random.choice
        shape = list(given)
        how = self.random.randrange(6)
        if how == 0 or not shape:
            return [pick([0, 1, 2, 3]) for _ in range(pick([0, 1, 2, 3, 4, 5]))]
        if how == 1:
            return [1] * (32 - len(shape)) + shape
        shape[self.random.randrange(len(shape))] = pick([0, 1, 2, 4])
        if how >= 4 and len(shape) > 1:
            # Vast, and yet it needs no memory.
            first, second = self.random.sample(range(len(shape)), 2)
            shape[first], shape[second] = 0, pick([2**31, 2**40, 2**50])
        return shape

    def tensor(self, given):
        if not isinstance(given, oarlock.Tensor):
            given = oarlock.ones([2, 3])
        how = self.random.randrange(10)
        if how == 0 and given.ndim == 2 and not given.is_sparse():
            return oarlock.ones(given.shape).to_sparse_coo(self.random.choice([1, 2]))
        shape = self.shape(given.shape) if how < 6 else given.shape
        dtype = self.random.choice(list(oarlock.DType)) if how in (5, 6) else given.dtype
        if math.prod(shape) == 0:
            tensor = oarlock.zeros(shape, dtype)
        else:
            pool = REALS if dtype.is_floating else SMALL + HUGE * (how > 7)
            values = np.reshape(self.random.choices(pool, k=min(math.prod(shape), 64)), -1)
            tensor = _ops.cast(oarlock.to_tensor(np.resize(values, shape)), dtype)
        if given.is_sparse() and dtype is given.dtype and 0 < len(shape) < 5:
            return tensor.to_sparse_coo(self.random.randint(1, len(shape)))
        return tensor

    def tensors(self, given):
        items = list(given or [])
        if items and self.random.random() < 0.7:
            place = self.random.randrange(len(items))
            items[place] = self.tensor(items[place])
            return items
        return self.random.choice([[], items[1:], items * 2])

    def argument(self, kind, given):
        pick = self.random.choice
        if self.random.random() < 0.04:
            return pick(STRANGERS)
        return {
            "TENSOR": lambda: self.tensor(given),
            "TENSOR_LIST": lambda: self.tensors(given),
            "BOOL": lambda: not given,
            "INT": self.integer,
            "FLOAT": lambda: pick(REALS),
            "SCALAR": lambda: pick([self.integer(), self.integer(), pick(REALS)]),
            "INT_LIST": lambda: self.integers(given),
            "SCALAR_LIST": lambda: pick([self.integers(given), self.integer(), pick(REALS)]),
            "STRING": lambda: pick(WORDS),
            "DTYPE": lambda: pick([*oarlock.DType, "complex64"]),
            "PLACE": lambda: pick(["cpu", "cpu:1", "npu:-1", "gpu", ""]),
        }[kind]()

    def call(self, op, good):
        kinds = [argument["type"] for argument in _C.tracing.op_schema(op)["arguments"]]
        arguments = list(self.random.choice(good))
        count = min(self.random.choice([1, 1, 2, 3]), len(kinds))
        for place in self.random.sample(range(len(kinds)), count):
            arguments[place] = self.argument(kinds[place], arguments[place])
        return table.map_leaves(recorded_copy, arguments)


def recorded_copy(leaf):
    """Float tensors take gradients, so that gradient kernels meet the same strange shapes."""
    if not isinstance(leaf, oarlock.Tensor) or leaf.is_sparse():
        return leaf
    source = leaf.detach()
    source.stop_gradient = not source.dtype.is_floating
    return _ops.assign(source)


def describe(leaf):
    if isinstance(leaf, oarlock.Tensor):
        return f"{leaf._layout} {leaf.dtype.name}{leaf.shape}"
    return leaf


def attempt(op, arguments):
    """Returns whether the call was accepted."""
    try:
        outputs = table.tensors_in(table.call_op(op, arguments))
    except REFUSALS as error:
        name = table.binding(op).__name__.removeprefix("sparse_").rstrip("_")
        assert name in str(error) or isinstance(error, MemoryError), f"no op is named in: {error}"
        return False
    except RuntimeError as error:
        if "it needs the other ranks" not in str(error):
            raise
        return False
    for output in outputs:
        if output.size < 2**20 and not output.stop_gradient:
            try:
                output.backward(retain_graph=True)
            except (*REFUSALS, NotImplementedError):
                break
    return True


def limit_memory():
    """Makes a large allocation fail at once, where the kernel might grant it and kill us later."""
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_MEMORY, in_use + SPARE_MEMORY))


def main(seed, rounds, *only):
    good_calls = table.recorded_calls()
    oarlock.matmul(oarlock.ones([300, 300]), oarlock.ones([300, 300]))  # BLAS takes its buffers.
    limit_memory()
    accepted = total = 0
    for op in only or sorted(table.OP_NAMES):
        faulthandler.dump_traceback_later(SECONDS_FOR_AN_OP, exit=True)
        spoiler = Spoiler(f"{seed} {op}")
        for _ in range(int(rounds)):
            arguments = spoiler.call(op, good_calls.get(op) or good_calls[op[:-1]])
            print(op, table.map_leaves(describe, arguments), flush=True)
            accepted += attempt(op, arguments)
            total += 1
    print(f"accepted {accepted} of {total}")


if __name__ == "__main__":
    faulthandler.enable()
    main(*sys.argv[1:])
