"""Reads the `composite` key of a forward entry."""

from ..findings import Findings
from ..model import Call, Input, Op
from .fields import Fields
from .signatures import check_name


def read_composite(op: Op, fields: Fields, findings: Findings) -> tuple[Call | None, str | None]:
    """The function that computes the op, and the one for its in-place form if that has its own."""
    if "composite" not in fields.values:
        return None, None
    key, functions = fields.keys["composite"], fields.words("composite")
    for other in ("kernel", "infer_meta", "invoke"):
        if other in fields.values:
            findings.error(
                fields.keys[other], f"'{op.name}' is a composite, so it has no '{other}'"
            )
    has_inplace = op.functions[-1].inplace
    if not 1 <= len(functions) <= 1 + has_inplace:
        findings.error(
            key, "'composite' names a function and, given 'inplace', perhaps one for that"
        )
        return None, None
    for function in functions:
        check_name(function, "the composite", findings, function=True)
    own_inplace = functions[1].value if len(functions) > 1 else None
    if has_inplace and not own_inplace and not _is_plain_overwrite(op):
        message = f"the in-place form of '{op.name}' is more than a copy of one result, so"
        findings.error(key, f"{message} 'composite' must name a second function for it")
    return Call(functions[0].value, tuple(op.arguments)), own_inplace


def _is_plain_overwrite(op: Op) -> bool:
    if len(op.outputs) > 1 or len(op.functions) == 1:
        return False
    (output,) = op.outputs
    target = op.arguments[output.inplace_of or ""]
    return isinstance(target, Input) and not (target.is_list or target.optional or output.view_of)
