"""Strings that are put together from pieces which tensors choose.

Each piece with two alternatives doubles those of the whole. Past a few dozen, the pieces are kept
apart, and joined by each run. If Python then needs the string, the trace is made again without.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.symbolic import Choice, Field, Text

_MAX_SPELT_OUT = 32


def joined_later(pieces: Sequence[Any]) -> Choice | None:
    """A stand-in for `"".join(pieces)`, or None if that should be traced for each alternative."""
    tracer = current()
    options = [piece.alternatives if type(piece) is Choice else (piece,) for piece in pieces]
    classes = {type(option) for each in options for option in each}
    if not tracer.shortcuts.strings or not classes <= {str, Text}:
        return None
    if Text not in classes and math.prod(map(len, options)) <= _MAX_SPELT_OUT:
        return None
    tracer.joins_strings_later = True
    parts: list[Field] = []
    for piece, (first, *others) in zip(pieces, options, strict=True):
        parts += first.parts if type(first) is Text and not others else [Field(piece)]
    # As a Choice, it comes back here for the next piece.
    return Choice(tracer.emit("num.abs", [0])[0], (Text(parts),))
