"""Reads the `npu` key, and checks it against the other entries."""

import re
from collections.abc import Iterable, Mapping

from ..findings import Findings, quote
from ..formula import Kind
from ..model import AttrType, Family, Input, Library, Op
from ..npu import (
    DTYPES,
    FLOATS,
    GROUPS,
    PARAMETER_TYPES,
    Declaration,
    Method,
    NpuKernel,
    Operand,
    OperatorCall,
    Passing,
)
from ..text import Text
from . import expressions, reader
from .fields import Fields
from .keys import NPU, NPU_CALL_KEYS

_CALL = re.compile(r"([A-Z][A-Za-z0-9]{0,127})\s*+\((.*)\)", re.DOTALL)
_WORDS = {"nullptr": Passing.NULL, "cube_math_type": Passing.CUBE_MATH_TYPE}
_METHODS = {method.value: method for method in Method if method is not Method.OPERATOR}


def read_npu(op: Op, entry: Fields, findings: Findings) -> NpuKernel | None:
    key = entry.keys["npu"]
    if problem := _problem(op):
        findings.error(key, f"'{op.name}' cannot have 'npu': {problem}")
        return None
    is_section = isinstance(entry.values["npu"], reader.Mapping)
    fields = entry.section("npu", NPU.known) if is_section else None
    if fields and "func" not in fields.values:
        findings.error(key, f"'npu' of '{op.name}' has no 'func'")
    func = fields.text("func") if fields else entry.text("npu")
    return _Reader(op, fields, findings).read(func) if func else None


def _problem(op: Op) -> str | None:
    if op.kernel is None:
        return "it has no kernel, and runs on the NPU through the ops that it calls"
    if op.family is Family.SPARSE or any(variant.inputs for variant in op.kernel.variants):
        return "its kernel is chosen by layout"
    if all(output.view_of for output in op.outputs):
        return "a view runs on every device"
    return None


class _Reader:
    def __init__(self, op: Op, fields: Fields | None, findings: Findings) -> None:
        assert op.kernel is not None
        self._op = op
        self._fields = fields
        self._findings = findings
        self._arguments = {n: op.arguments[n] for n in op.kernel.call.args if n in op.arguments}
        self._inputs = [name for name, arg in self._arguments.items() if isinstance(arg, Input)]

    def read(self, func: Text) -> NpuKernel:
        method = _METHODS.get(func.value, Method.OPERATOR)
        works_in = self._input_names("works_in")
        if method is Method.OPERATOR:
            calls = [*self._number_calls(), self._call(func)]
            found = tuple(call for call in calls if call)
            return NpuKernel(method, self._dtypes(FLOATS), works_in, found, self._declarations())
        unused = (*NPU_CALL_KEYS, "works_in") if method is Method.FORMULA else NPU_CALL_KEYS
        for key in unused:
            if self._fields and key in self._fields.values:
                message = f"'{key}' has no effect with '{func.value}'"
                self._findings.error(self._fields.keys[key], message)
        if method is Method.FORMULA:
            return NpuKernel(method, self._formula_dtypes(func))
        return NpuKernel(method, self._dtypes(DTYPES if method is Method.CPU else FLOATS), works_in)

    def _formula_dtypes(self, func: Text) -> tuple[str, ...]:
        formula = self._op.formula
        if formula is None or formula.written[0][-1].kind is Kind.SIMD:
            self._findings.error(func, f"'{self._op.name}' has no 'formula'")
        elif len(self._arguments) < len(self._op.args):
            self._findings.error(func, f"the kernel of '{self._op.name}' lacks some arguments")
        return self._dtypes(FLOATS)

    def _dtypes(self, default: tuple[str, ...]) -> tuple[str, ...]:
        if self._fields is None or "dtypes" not in self._fields.values:
            return default
        if not self._fields.words("dtypes"):
            self._findings.error(self._fields.keys["dtypes"], "'dtypes' names no dtype")
        what = f"a dtype or one of {', '.join(GROUPS)}"
        names = self._fields.names("dtypes", [*GROUPS, *DTYPES], what)
        return tuple(d for d in DTYPES if any(d in GROUPS.get(name, (name,)) for name in names))

    def _input_names(self, key: str) -> tuple[str, ...]:
        what = f"a tensor that the kernel of '{self._op.name}' takes"
        return self._fields.names(key, self._inputs, what) if self._fields else ()

    def _number_calls(self) -> Iterable[OperatorCall | None]:
        single = [
            name
            for name, arg in self._arguments.items()
            if isinstance(arg, Input) and not (arg.is_list or arg.optional)
        ]
        if self._fields and (section := self._fields.section("if_number", single or ["x"])):
            for name in section.values:
                if name in single and (text := section.text(name)):
                    yield self._call(text, name)

    def _match(self, text: Text, near: Iterable[str] = ()) -> re.Match[str] | None:
        match = _CALL.fullmatch(text.value)
        if match is None:
            wanted = "a call such as Exp(x, out), of an aclnn operator without its prefix"
            self._findings.error(text, f"expected {wanted}, not {quote(text)}", near)
        return match

    def _call(self, text: Text, if_number: str | None = None) -> OperatorCall | None:
        match = self._match(text, () if if_number else _METHODS)
        if match is None:
            return None
        as_given = self._input_names("as_given")
        operands = tuple(self._operand(piece, as_given) for piece in text.group(match, 2).split())
        for output in self._op.outputs:
            if output.is_list or output.view_of:
                self._findings.error(text, f"an operator cannot give '{output.name}'; use 'kernel'")
            elif Operand(Passing.OUTPUT, output.name) not in operands:
                self._findings.error(text, f"the call does not write '{output.name}'")
        return OperatorCall(match[1], operands, if_number)

    def _operand(self, piece: Text, as_given: tuple[str, ...]) -> Operand:
        word, outputs = piece.value, [output.name for output in self._op.outputs]
        if word in self._inputs:
            return Operand(Passing.INPUT_AS_GIVEN if word in as_given else Passing.INPUT, word)
        arg = self._arguments.get(word)
        if arg and not isinstance(arg, Input):
            return Operand(Passing.STRING if arg.type is AttrType.STR else Passing.VALUE, word)
        if word in outputs or word in _WORDS:
            return Operand(Passing.OUTPUT if word in outputs else _WORDS[word], word)
        try:
            return Operand(Passing.VALUE, expressions.parse(word, self._arguments).text)
        except expressions.BadExpression as fault:
            at = piece.inner(fault.word, fault.offset)
            self._findings.error(at, f"in 'npu': {fault}", [*fault.near, *outputs, *_WORDS])
            return Operand(Passing.NULL, word)

    def _declarations(self) -> tuple[Declaration, ...]:
        declared = []
        for text in self._fields.items("declare") if self._fields else ():
            if match := self._match(text):
                types = text.group(match, 2).split()
                for name in types:
                    if name.value not in PARAMETER_TYPES:
                        message = f"an operator has no parameter of type {quote(name)}"
                        self._findings.error(name, message, PARAMETER_TYPES)
                declared.append(Declaration(match[1], tuple(name.value for name in types)))
        return tuple(declared)


def check_npu_kernels(library: Library, keys: Mapping[str, Text], findings: Findings) -> None:
    """`keys` holds where each op's `npu` stands."""
    owners: dict[str, Op] = {}
    for op in library.ops:
        if op.npu is None or op.kernel is None:
            continue
        first = owners.setdefault(op.kernel.call.func, op)
        if first is not op:
            message = f"'{first.name}' has given the kernel '{op.kernel.call.func}' its 'npu'"
            findings.error(keys[op.key], message)
        if op.npu.method is Method.FORMULA and op.formula:
            called = {s.name for term in op.formula.written for s in term if s.kind is Kind.OP}
            for name in sorted(each.partition(".")[2] for each in called):
                callee = library.by_key.get(name) or library.builtins_by_key.get(name)
                if callee and callee.npu is None:
                    message = f"the formula of '{op.name}' calls '{name}', which has no 'npu'"
                    findings.error(keys[op.key], message)
