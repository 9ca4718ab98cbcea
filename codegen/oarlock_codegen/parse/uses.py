"""Reads `read_for`, which says which gradients are computed from a saved tensor's elements."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ..findings import Findings, quote
from ..model import Argument, Attribute, AttrType, Condition, Input, Output, Use
from ..text import Text
from .fields import Fields

_NAMES = r"\w++(?:\s*+,\s*+\w++)*+"
_CLAUSE = re.compile(
    rf"\(\s*+({_NAMES})\s*+->\s*+({_NAMES})"
    rf"(?:\s++if\s++(\w++)(?:\s++in\s*+\[\s*+({_NAMES})\s*+\])?)?\s*+\)"
)


def with_uses(
    op: str,
    args: tuple[Argument, ...],
    outputs: tuple[Output, ...],
    fields: Fields,
    findings: Findings,
) -> tuple[Argument, ...]:
    """The arguments, with what `(x, y -> z_grad), (x -> x_grad if training)` says of them."""
    arguments = {arg.name: arg for arg in args}
    buffers = [arg.name for arg in args if isinstance(arg, Input) and arg.needs_buffer]
    gradients = [output.name for output in outputs]
    uses: dict[str, list[Use]] = defaultdict(list)
    for item in fields.items("read_for"):
        match = _CLAUSE.fullmatch(item.value)
        if match is None:
            findings.error(item, f"'read_for' takes (TENSORS -> GRADIENTS), not {quote(item)}")
            continue
        what = f"a tensor whose elements '{op}' takes"
        tensors = fields.among("read_for", item.group(match, 1).words(), buffers, what)
        what = f"an output of '{op}'"
        readers = fields.among("read_for", item.group(match, 2).words(), gradients, what)
        condition = _condition(item, match, arguments, findings) if match[3] else None
        for name in tensors:
            uses[name] += [Use(reader, condition) for reader in readers]
    return tuple(
        replace(arg, read_for=tuple(uses[arg.name])) if isinstance(arg, Input) else arg
        for arg in args
    )


def _condition(
    clause: Text, match: re.Match[str], arguments: Mapping[str, Argument], findings: Findings
) -> Condition:
    name = clause.group(match, 3)
    values = tuple(word.value for word in clause.group(match, 4).words()) if match[4] else ()
    wanted = AttrType.STR if values else AttrType.BOOL
    known = [a.name for a in arguments.values() if isinstance(a, Attribute) and a.type is wanted]
    if name.value not in known:
        message = f"'read_for' tests {quote(name)}, which is not a {wanted.value} attribute"
        findings.error(name, message, known)
    return Condition(name.value, values)
