"""Parses and prints the dialect's signatures: `args`, `output` and `forward`.

A parser returns what it could read, and reports the rest. Most arguments and outputs are written
many times over, so what parses with no finding is remembered by its spelling.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .. import names
from ..findings import Findings, quote
from ..model import Argument, Attribute, AttrType, Default, Input, Output, Signature, Value
from ..text import Text, loose
from . import expressions
from .expressions import INTEGERS, NUMBERS, BadExpression, Expression

MAX_ARGUMENTS = 127  # The op tables index arguments with one signed byte.

_TYPES = {
    **{member.value: member for member in AttrType},
    **{f"Scalar({number})": AttrType.SCALAR for number in NUMBERS},
    "int32_t": AttrType.INT,
    "long": AttrType.INT64,
}
_TENSOR_TYPES = ("Tensor", "Tensor[]")
_ARGUMENT = re.compile(
    r"(?P<type>[^\s=(\[]++(?:\s*+\([^()]*\))?(?:\s*+\[[^\[\]]*\])?(?:\s*+\?)?)"
    r"\s*+(?P<name>[^\s=]*+)"
    r"\s*+(?:=\s*+(?P<default>.*))?",
    re.DOTALL,
)
_OUTPUT = re.compile(
    r"(?P<type>[^\s(\[{]++(?:\s*+\[[^\[\]]*\])?)\s*+(?:\(\s*+(?P<name>[^()\s@]*+)(?:@\w+)?\s*+\))?"
    r"\s*+(?:\{(?P<size>.*)\})?",
    re.DOTALL,
)
_MARKED_OPTIONAL = re.compile(r"(?:\w++::)?[oO]ptional[<\[](?P<inner>.+)[>\]]|\w[^?]*+\?.*+")
_QUOTED_NUMBER = re.compile(r'"-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?"')
_NOWHERE = loose("")
_CLAUSE = re.compile(r"([^\s(]++)\s*+(\(.*\))\s*+->\s*+(.*)", re.DOTALL)


class WrittenOutput(NamedTuple):
    output: Output
    name: Text
    size: Text | None


def check_name(name: Text, what: str, findings: Findings, function: bool = False) -> None:
    if problem := names.problem(name.value, function):
        findings.error(name, f"{what} {quote(name)} {problem}")


def report(fault: BadExpression, text: Text, subject: str, findings: Findings) -> None:
    """Reports a fault of an expression, as a warning if Paddle might compile it."""
    at = text.inner(fault.word, fault.offset)
    (findings.warning if fault.foreign else findings.error)(at, f"{subject}: {fault}", fault.near)


def parse_arguments(text: Text, findings: Findings) -> tuple[Argument, ...]:
    """Reads `(Tensor x, float alpha = 1.0f)`."""
    return _faultless_arguments(text.value) or tuple(
        arg for arg, _ in locate_arguments(text, findings)
    )


@lru_cache(maxsize=4096)
def _faultless_arguments(text: str) -> tuple[Argument, ...] | None:
    """A comma inside a default cuts it into faulty pieces, which leaves it to the full parser."""
    if not (text.startswith("(") and text.endswith(")")):
        return None
    pieces = text[1:-1].split(",")
    args = tuple(filter(None, map(_faultless_argument, map(str.strip, pieces))))
    distinct = {arg.name.rstrip("_") for arg in args}
    return args if len(distinct) == len(pieces) <= MAX_ARGUMENTS else None


@lru_cache(maxsize=8192)
def _faultless_argument(text: str) -> Argument | None:
    kind, _, name = text.partition(" ")
    if kind == "Tensor" and not names.problem(name):
        return Input(name)
    findings = Findings()
    parsed = _argument(_NOWHERE.inner(text, 0), findings)
    return parsed[0] if parsed and not len(findings) else None


def locate_arguments(text: Text, findings: Findings) -> list[tuple[Argument, Text]]:
    """Each argument, with the text of its name."""
    text = text.stripped()
    if not (text.value.startswith("(") and text.value.endswith(")")):
        findings.error(text, f"arguments go in parentheses, as in (Tensor x), not {quote(text)}")
        return []
    pieces = text.part(1, -1).split()
    if len(pieces) > MAX_ARGUMENTS:
        findings.error(text, f"there are more arguments than the limit of {MAX_ARGUMENTS}")
        return []
    parsed = []
    seen: dict[str, str] = {}
    for piece in pieces:
        if argument := _argument(piece, findings):
            name = argument[1]
            spelt = names.python_name(name.value)
            if spelt not in seen:
                seen[spelt] = name.value
                parsed.append(argument)
            elif seen[spelt] == name.value:
                findings.error(name, f"the argument {quote(name)} is named twice")
            else:
                findings.error(name, f"{quote(name)} and '{seen[spelt]}' are one name in Python")
    return parsed


def _argument(text: Text, findings: Findings) -> tuple[Argument, Text] | None:
    match = _ARGUMENT.fullmatch(text.value)
    if not match or not match["name"]:
        findings.error(text, f"expected an argument as 'TYPE NAME [= DEFAULT]', not {quote(text)}")
        return None
    name = text.group(match, "name")
    check_name(name, "the argument", findings)
    spelling = "".join(match["type"].split())
    if spelling in _TENSOR_TYPES:
        if match["default"] is not None:
            message = f"the tensor {quote(name)} cannot have a default; list it under 'optional'"
            findings.error(text.group(match, "default"), message)
        return Input(name.value, is_list=spelling != "Tensor"), name
    if _reports_optional(text.group(match, "type"), name.value, findings):
        return None
    if spelling not in _TYPES:
        at = text.group(match, "type")
        findings.error(at, f"unknown type {quote(at)} of {quote(name)}", [*_TENSOR_TYPES, *_TYPES])
        return None
    default = None
    if match["default"] is not None:
        default = _default(text.group(match, "default"), name, _TYPES[spelling], findings)
    alias = spelling if spelling != _TYPES[spelling].value else None
    return Attribute(name.value, _TYPES[spelling], default, alias), name


def _reports_optional(kind: Text, name: str, findings: Findings) -> bool:
    """Reports a type that is marked as optional in the way of PyTorch, Python or C++."""
    match = _MARKED_OPTIONAL.fullmatch("".join(kind.value.split()))
    if match is None:
        return False
    plain = (match["inner"] or match[0]).replace("?", "")
    advice = f"list it under 'optional', as in 'optional : {name}'"
    if plain not in _TENSOR_TYPES:
        advice = "give it a default, for 'optional' is only for tensors"
    findings.error(kind, f"{quote(kind)} is not a type: write {quote(plain)}, and {advice}")
    return True


def _default(text: Text, name: Text, type_: AttrType, findings: Findings) -> Default | None:
    try:
        default, remark = _evaluate_default(text.value, type_)
    except BadExpression as fault:
        outcome = " is dropped" * fault.foreign
        report(fault, text, f"the default of {quote(name)}{outcome}", findings)
        return None
    if remark:
        message = f"the {type_.value} {quote(name)} defaults to {quote(text)}, which is {remark}"
        (findings.warning if default else findings.error)(text, message)
    return default


@lru_cache(maxsize=4096)
def _evaluate_default(text: str, type_: AttrType) -> tuple[Default | None, str | None]:
    """The default, unless it cannot be one, and what is wrong with it."""
    expression = expressions.parse(text, {})
    element = expressions.element_type(type_.value)
    if type_ is AttrType.SCALAR and _QUOTED_NUMBER.fullmatch(expression.text):
        number = expressions.parse(expression.value, {})  # As Paddle 2.5 wrote tolerances.
        return Default(number.text, number.value), "a string, and is read as a number"
    if expression.type == "{}" and type_ is AttrType.PLACE and not expression.value:
        return Default(expression.text, None), None
    if element is None:
        usable, value, remark = _convert(expression, type_.value)
        return Default(expression.text, value) if usable else None, remark
    if type_ is AttrType.INT_ARRAY and expression.type == "int":
        return Default(f"{{{expression.text}}}", expression.value), None
    if expression.type != "{}":
        return None, "not a list in braces"
    values = []
    for item in expression.value:
        _, value, remark = _convert(item, element)
        if remark or value is None or isinstance(value, tuple):
            return None, f"a list with {item.text} in it: {remark}"
        values.append(value)
    return Default(expression.text, tuple(values)), None


def _convert(given: Expression, wanted: str) -> tuple[bool, Value, str | None]:
    """Whether a constant can be a `wanted`, its value as one, and any objection."""
    kinds = {"{}": "a list", "str": "a string", "float": "a real", "double": "a real"}
    kind = kinds.get(given.type, "an integer" if given.type in INTEGERS[1:] else f"a {given.type}")
    value = given.value
    if not given.constant:
        return False, None, "not a constant"
    if given.type == wanted or (wanted == "Scalar" and given.type in NUMBERS):
        return True, value, None
    if wanted not in NUMBERS or given.type not in NUMBERS:
        return False, None, kind
    if wanted == "bool":
        return value in (0, 1), bool(value), kind
    if not expressions.fits(value, wanted):
        return False, None, "out of range"
    if wanted in INTEGERS:  # `fits` has refused infinities and NaN.
        return value == int(value), int(value), None if given.type in INTEGERS[1:] else kind
    return True, float(value), kind if given.type == "bool" else None


def parse_outputs(text: Text, findings: Findings) -> tuple[Output, ...]:
    """Reads `Tensor(out), Tensor[](parts){num}`. Those with no name are `out`, `out1` and on."""
    return _faultless_outputs(text.value) or tuple(
        written.output for written in locate_outputs(text, findings)
    )


@lru_cache(maxsize=4096)
def _faultless_outputs(text: str) -> tuple[Output, ...] | None:
    findings = Findings()
    written = locate_outputs(_NOWHERE.inner(text, 0), findings)
    return None if len(findings) else tuple(each.output for each in written)


def locate_outputs(text: Text, findings: Findings) -> list[WrittenOutput]:
    """Each output, with the text of its name and of its size."""
    pieces = text.split()
    if not 0 < len(pieces) <= MAX_ARGUMENTS:
        findings.error(text, f"expected 1 to {MAX_ARGUMENTS} outputs, such as Tensor(out)")
        return []
    parsed: dict[str, WrittenOutput] = {}
    for index, piece in enumerate(pieces):
        if written := _output(piece, f"out{index}" if "out" in parsed else "out", findings):
            if written.output.name in parsed:
                findings.error(written.name, f"the output '{written.output.name}' is named twice")
            parsed.setdefault(written.output.name, written)
    return list(parsed.values())


def _output(text: Text, unnamed: str, findings: Findings) -> WrittenOutput | None:
    match = _OUTPUT.fullmatch(text.value)
    if not match:
        forms = "'Tensor(NAME)' or 'Tensor[](NAME){SIZE}'"
        findings.error(text, f"expected an output as {forms}, not {quote(text)}")
        return None
    spelling = "".join(match["type"].split())
    if _reports_optional(text.group(match, "type"), match["name"] or unnamed, findings):
        return None
    if spelling not in _TENSOR_TYPES:
        at = text.group(match, "type")
        findings.error(at, f"an output is a Tensor or a Tensor[], not {quote(at)}", _TENSOR_TYPES)
        return None
    name = text.group(match, "name") if match["name"] is not None else text.inner(unnamed, 0)
    check_name(name, "the output", findings)
    size = text.group(match, "size").part(0) if match["size"] is not None else None
    if size and spelling == "Tensor":
        findings.error(size, f"{quote(name)} is not a Tensor[], so it has no size")
    return WrittenOutput(Output(name.value, is_list=spelling != "Tensor"), name, size)


def parse_forward(text: Text, findings: Findings) -> tuple[Signature, Text] | None:
    """Reads `scale (Tensor x, float alpha) -> Tensor(out)`."""
    text = text.stripped()
    match = _CLAUSE.fullmatch(text.value)
    if not match:
        findings.error(text, f"expected 'OP (ARGUMENTS) -> OUTPUTS', not {quote(text)}")
        return None
    args = parse_arguments(text.group(match, 2), findings)
    outputs = parse_outputs(text.group(match, 3), findings)
    return Signature(match[1], args, outputs), text.group(match, 1)


def print_argument(arg: Argument) -> str:
    if isinstance(arg, Input):
        return f"{_TENSOR_TYPES[arg.is_list]} {arg.name}"
    spelling = arg.spelling or arg.type.value
    return f"{spelling} {arg.name}" + (f" = {arg.default.text}" if arg.default else "")


def print_arguments(args: Iterable[Argument]) -> str:
    return f"({', '.join(map(print_argument, args))})"


def print_outputs(outputs: Iterable[Output]) -> str:
    return ", ".join(f"{_TENSOR_TYPES[out.is_list]}({out.name})" for out in outputs)
