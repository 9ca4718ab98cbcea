"""The ops that a composite is made of, as a block that holds for every size.

A composite is C++ that reads sizes as numbers. So it is called, without data, at many sizes. It has
parts if those calls make the same ops, and each number that varies follows from the sizes.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.jit._ir import Block
from oarlock.jit._parts.comparing import gives_the_same
from oarlock.jit._parts.trials import NoCompositeError, Trial
from oarlock.jit._parts.unknowns import Group, NoPartsError, Numbering, Unknowns
from oarlock.jit._parts.writing import Guards, block_of

__all__ = ["NoCompositeError", "NoPartsError", "parts_of"]

_BRANCHES = "its steps depend on sizes that only a run knows"
_LEAST_TRIALS = 4


def parts_of(kind: str, arguments: Sequence[object]) -> Block:
    """`arguments` has one for each of the op's, with a placeholder for every tensor, promoted
    numbers included, and an UnknownNumber for every int that only a run knows. Those, in order, are
    the block's parameters. It is for the CPU, and has the gradient of the parts.

    It may start by raising for an empty tensor, or for two sizes that only broadcast, if the
    composite takes other steps for those.
    """
    unknowns = Unknowns(kind, arguments)
    trials = [Trial(kind, unknowns.filled(numbers)) for numbers in unknowns.usual()]
    # Checked before the large sizes, for which such a composite could take as many steps.
    if not trials[-1].took_the_steps_of(trials[0]):
        raise NoPartsError(_BRANCHES)
    special = []
    for numbers in unknowns.others():
        trial = Trial(kind, unknowns.filled(numbers))
        if trial.took_the_steps_of(trials[0]):
            trials.append(trial)
        else:
            special.append(numbers)
    if unknowns.places and len(trials) < _LEAST_TRIALS:
        raise NoPartsError("it needs more of its sizes to be known")
    block = block_of(trials)
    parameters = iter(block.params)
    open_kinds = Tensor | _C.tracing.UnknownNumber
    operands = map_leaves(
        lambda a: next(parameters) if isinstance(a, open_kinds) else a, [*arguments]
    )
    may_run = not any(_has_hidden_effects(node.kind) for node in block.nodes)

    def holds_at(numbers: Numbering) -> bool:
        return may_run and gives_the_same(block, kind, operands, unknowns.filled(numbers))

    tied: dict[Group, None] = {}
    for numbers in itertools.filterfalse(holds_at, special):
        if not (groups := unknowns.groups_apart_in(numbers)):
            raise NoPartsError(_BRANCHES)
        tied |= dict.fromkeys(groups)
    guards = Guards(block)
    for first, *others in tied:
        for other in others:
            guards.require_equal(unknowns.places[first], unknowns.places[other])
    if not all(map(holds_at, unknowns.empty())):
        guards.require_positive([place for place in unknowns.places if place.axis is not None])
    block.nodes[:0] = guards.nodes
    return block


def _has_hidden_effects(kind: str) -> bool:
    if kind.partition(".")[0] in ("num", "list", "tensor"):
        return False
    schema = _C.tracing.op_schema(kind)
    return schema["random"] or schema["side_effects"]
