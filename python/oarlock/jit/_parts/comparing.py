"""Where a composite takes other steps, as it may for a size of 1, its results decide."""

from __future__ import annotations

import itertools

import numpy as np

from oarlock._device import device_guard
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.jit._ir import Block, Node, Value, compile_program
from oarlock.jit._parts.unknowns import ERRORS, Filled

_MOST_ELEMENTS = 1 << 22


def gives_the_same(block: Block, kind: str, arguments: list[object], call: Filled) -> bool:
    """On made-up elements. `arguments` has the block's parameters in place of the call's."""
    if any(isinstance(each, Tensor) and each.size > _MOST_ELEMENTS for each in call.parameters):
        return False
    outputs = [Value() for _ in block.results]
    whole = Block(block.params, [Node(kind, arguments, outputs)], list(outputs))
    for limit in (3, 1):  # An integer may be an index, for which 0 is the safest.
        random = np.random.default_rng(0)
        inputs = [_made_up(each, random, limit) for each in call.parameters]
        if (expected := _results(whole, inputs)) is not None:
            found = _results(block, inputs)
            return found is not None and all(
                itertools.starmap(_agree, zip(found, expected, strict=False))
            )
    return False


def _made_up(model: Tensor | int, random: np.random.Generator, limit: int) -> object:
    if isinstance(model, int):
        return model
    numbers = random.uniform(0.1, 0.9, model.shape)
    return to_tensor(
        numbers if model.dtype.is_floating else numbers * limit // 1, model.dtype, "cpu"
    )


def _results(block: Block, inputs: list[object]) -> list[Tensor] | None:
    """Then the inputs, which it may have written."""
    own = [each.clone() if isinstance(each, Tensor) else each for each in inputs]
    found: list[object] = []
    try:
        with device_guard("cpu"):
            map_leaves(found.append, [compile_program(block, optimize=False)(*own), own])
    except ERRORS:
        return None
    return [each for each in found if isinstance(each, Tensor)]


def _agree(a: Tensor, b: Tensor) -> bool:
    tolerance = 1e-4 if a.dtype.itemsize > 2 else 2e-2
    is_alike = (a.shape, a.dtype) == (b.shape, b.dtype)
    return is_alike and np.allclose(a.numpy(), b.numpy(), tolerance, tolerance, equal_nan=True)
