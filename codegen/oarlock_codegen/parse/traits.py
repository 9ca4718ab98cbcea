"""Reads the keys that say what values a forward op takes, and in which dtypes."""

from ..findings import Findings, quote
from ..model import DTYPE_GROUPS, AmpPolicy, Argument, AttrType, Input, NumberRule
from . import reader
from .fields import Fields
from .keys import DTYPE_NAMES


def read_promote(op: str, args: tuple[Argument, ...], fields: Fields) -> tuple[str, ...]:
    if "promote" not in fields.values:
        return ()
    single = [arg.name for arg in args if isinstance(arg, Input) and not arg.is_list]
    return fields.names("promote", single, f"a Tensor argument of '{op}'")


def read_numbers(fields: Fields, findings: Findings) -> NumberRule:
    text = fields.text("numbers")
    if text is None:
        return NumberRule.LIKE_TENSOR
    rules = {rule.value: rule for rule in NumberRule}
    if text.value not in rules:
        findings.error(text, f"'numbers' is one of {', '.join(rules)}, not {quote(text)}", rules)
    elif "promote" not in fields.values:
        findings.error(fields.keys["numbers"], "'numbers' has no effect without 'promote'")
    return rules.get(text.value, NumberRule.LIKE_TENSOR)


def read_amp(fields: Fields, findings: Findings) -> AmpPolicy | None:
    text = fields.text("amp")
    if text is None:
        return None
    policies = {policy.value: policy for policy in AmpPolicy}
    if text.value not in policies:
        findings.error(text, f"'amp' is one of {', '.join(policies)}, not {quote(text)}", policies)
    return policies.get(text.value)


def read_amp_wide(op: str, args: tuple[Argument, ...], fields: Fields) -> tuple[str, ...]:
    tensors = [arg.name for arg in args if isinstance(arg, Input)]
    return fields.names("amp_wide", tensors, f"a tensor of '{op}'")


def read_dtypes(
    op: str,
    args: tuple[Argument, ...],
    promoted: tuple[str, ...],
    fields: Fields,
    findings: Findings,
) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Each argument that the key limits, with the dtypes and groups that it may have."""
    if "dtypes" not in fields.values:
        return ()
    tensors = [arg.name for arg in args if isinstance(arg, Input)]
    choosers = [a.name for a in args if not isinstance(a, Input) and a.type is AttrType.DATA_TYPE]
    key, typed = fields.keys["dtypes"], [*tensors, *choosers]
    if not typed:
        findings.error(key, f"'{op}' has no tensor or DataType argument for 'dtypes' to limit")
        return ()
    if not isinstance(node := fields.values["dtypes"], reader.Mapping):
        allowed = _dtype_names(fields, "dtypes", findings)
        return tuple((name, allowed) for name in promoted or typed[:1])
    named = fields.among("dtypes", node.keys.values(), typed, f"a tensor or a DataType of '{op}'")
    section = Fields(node, "'dtypes'", node.keys, (), findings)
    return tuple((name, _dtype_names(section, name, findings)) for name in named)


def _dtype_names(fields: Fields, key: str, findings: Findings) -> tuple[str, ...]:
    if not fields.words(key):
        findings.error(fields.keys[key], f"'{key}' names no dtype")
    return fields.names(key, DTYPE_NAMES, f"a dtype or one of {', '.join(DTYPE_GROUPS)}")
