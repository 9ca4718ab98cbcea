"""Reads the keys `formula` and `simd`, and fills in the keys that follow from them.

An entry with one of them leaves here with a kernel, a shape rule and, if it is a gradient, a
composite rule. So only the emitters of those functions know of formulas.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..cpp import output_name
from ..findings import Findings
from ..formula import MAX_INPUTS, Formula, Kind, Step, Term, names_read
from ..model import (
    OUTPUT,
    Argument,
    Call,
    Family,
    Input,
    Kernel,
    KernelVariant,
    Op,
    Use,
)
from ..names import gradient_names
from . import terms
from .expressions import type_of
from .fields import Fields
from .signatures import check_name

KEYS = ("formula", "simd")

_EXCLUDED_KEYS = ("invoke", "composite", "view", "optional", "random", "side_effects", "read_for")
# By the number of tensors that they take, besides the output's gradient.
_FORWARD_RULES = {1: "FloatUnaryInferMeta", 2: "FloatBinaryInferMeta", 3: "FloatTernaryInferMeta"}
_BACKWARD_RULES = {1: "GradInferMeta", 2: "BinaryGradInferMeta", 3: "TernaryGradInferMeta"}


def with_formula(op: Op, fields: Fields, findings: Findings) -> Op:
    key = next(key for key in KEYS if key in fields.values)
    text = fields.text(key)
    if text is None:
        return op
    try:
        if problem := _problem(op, fields, key):
            raise terms.BadFormula(fields.keys[key], problem)
        if key == "simd":
            check_name(text, "the function", findings, function=True)
            written: tuple[Term, ...] = (_simd_term(op, text.value),)
        else:
            written = terms.parse(text, op.args, [output.name for output in op.outputs])
        if problem := _problem_with_terms(op, written):
            raise terms.BadFormula(fields.keys[key], problem)
    except terms.BadFormula as fault:
        findings.error(fault.at, f"in the '{key}' of '{op.name}': {fault}", fault.near)
        return op

    formula = Formula(written, makes_kernel=op.kernel is None)
    if op.is_backward:
        shaped_like = tuple([name for name in _shaped_like(op) if name])
        formula = replace(formula, incoming=_incoming(op) or "", shaped_like=shaped_like)
    elif op.infer_meta:  # The default rule never gives an integer.
        formula = replace(formula, takes_integers=True)
    kernel = op.kernel or Kernel((KernelVariant(op.name),), _call(op.name, op.args))
    infer_meta = op.infer_meta or _default_rule(op, formula)
    op = replace(op, formula=formula, kernel=kernel, infer_meta=infer_meta)
    if not op.is_backward:
        return op
    outputs = tuple([output_name(op, output) for output in op.outputs])
    rule = _call(op.name, op.args)
    rule = Call(op.name, rule.args + outputs, rule.types + (OUTPUT,) * len(outputs))
    args = [_with_uses(op, arg, formula) for arg in op.args] if formula.makes_kernel else op.args
    return replace(op, composite=rule, args=tuple(args))


def _problem(op: Op, fields: Fields, key: str) -> str | None:
    for other in (*_EXCLUDED_KEYS, *KEYS):
        if other != key and other in fields.values:
            return f"it cannot be combined with '{other}'"
    if op.family is Family.SPARSE:
        return "a sparse op cannot have one"
    if any(each.is_list for each in op.inputs) or any(each.is_list for each in op.outputs):
        return "it cannot take or give a Tensor[]"
    if op.forward is None:
        if not op.inputs or len(op.outputs) != 1:
            return "the op needs a tensor argument, and exactly one output"
        if key == "simd" and op.attributes:
            return "the op cannot have attributes"
        return _lack_of_rule(op, len(op.inputs))
    if len(op.forward.outputs) != 1 or _incoming(op) is None:
        return f"'{op.forward.name}' must have one output, whose gradient is an argument"
    if len(op.outputs) > 1 and any(output.inplace_of for output in op.outputs):
        return "it cannot write one of several gradients in place"
    for output, like in zip(op.outputs, _shaped_like(op), strict=True):
        if like is None:
            return f"the input that '{output.name}' belongs to must be an argument, for its shape"
    return _lack_of_rule(op, len(op.outputs))


def _incoming(op: Op) -> str | None:
    assert op.forward is not None
    names = gradient_names(op.forward.outputs[0].name)
    return next((arg.name for arg in op.inputs if arg.name in names), None)


def _shaped_like(op: Op) -> list[str | None]:
    """For each output of a gradient op, the argument that has its shape."""
    assert op.forward is not None
    inputs = [arg.name for arg in op.forward.args if isinstance(arg, Input)]
    if len(inputs) == 1:  # Nothing is broadcast.
        return [_incoming(op)] * len(op.outputs)
    given = [arg.name for arg in op.inputs if arg.name in inputs]
    owners = {gradient: name for name in given for gradient in gradient_names(name)}
    return [owners.get(output.name) for output in op.outputs]


def _lack_of_rule(op: Op, tensors: int) -> str | None:
    if op.infer_meta or tensors in _FORWARD_RULES:
        return None
    return f"with more than {max(_FORWARD_RULES)} tensors, the entry needs an 'infer_meta'"


def _problem_with_terms(op: Op, written: Sequence[Term]) -> str | None:
    read = {name for term in written for name in names_read(term)}
    for arg in op.args:
        if arg.name not in read and not op.is_backward:
            return f"it does not use '{arg.name}'"
        if arg.name in read and isinstance(arg, Input) and not arg.needs_buffer:
            return f"it reads '{arg.name}', which is under 'no_need_buffer'"
    if any(len(names_read(term)) > MAX_INPUTS for term in written):
        return f"it reads more arguments than the limit of {MAX_INPUTS}"
    return None


def _simd_term(op: Op, function: str) -> Term:
    arguments = [Step(Kind.ARGUMENT, name) for name in op.arguments]
    return (*arguments, Step(Kind.SIMD, function, tuple(range(len(arguments)))))


def _call(func: str, args: Sequence[Argument]) -> Call:
    return Call(func, tuple([arg.name for arg in args]), tuple(map(type_of, args)))


def _default_rule(op: Op, formula: Formula) -> Call:
    if not op.is_backward:
        return _call(_FORWARD_RULES[len(op.inputs)], op.inputs)
    tensors = [op.arguments[name] for name in (*formula.shaped_like, formula.incoming)]
    return _call(_BACKWARD_RULES[len(op.outputs)], tensors)


def _with_uses(op: Op, arg: Argument, formula: Formula) -> Argument:
    """Autograd keeps a tensor only for the gradients whose formulas read it."""
    if not isinstance(arg, Input) or arg.name == formula.incoming:
        return arg
    pairs = zip(op.outputs, formula.written, strict=True)
    uses = tuple([Use(output.name) for output, term in pairs if arg.name in names_read(term)])
    if len(uses) == len(op.outputs):
        return arg
    return replace(arg, needs_buffer=bool(uses), read_for=uses)
