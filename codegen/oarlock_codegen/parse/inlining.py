"""Finds the ops that formulas call, and puts their own formulas in their place."""

import re
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from ..findings import Findings, quote
from ..formula import INTRINSICS, Kind, Step, Steps, Term, add_call
from ..model import Library, Op
from ..text import Text
from .entries import Entry
from .terms import BadFormula

MAX_STEPS = 1024


def link_formulas(
    ops: Mapping[str, Op], entries: Mapping[str, Entry], library: Library, findings: Findings
) -> dict[str, Op]:
    callees = {
        key: {step.name for term in op.formula.written for step in term if step.kind is Kind.OP}
        for key, op in ops.items()
        if op.formula
    }
    linked = dict(ops)
    failed = {key for key, entry in entries.items() if entry.op is None}
    try:
        order = [key for key in TopologicalSorter(callees).static_order() if key in callees]
    except CycleError as error:
        cycle = error.args[1][::-1]
        findings.error(entries[cycle[0]].name, f"formulas call in a circle: {' -> '.join(cycle)}")
        return linked
    for key in order:
        if callees[key] & failed:  # The cause has been reported.
            failed.add(key)
            continue
        try:
            linked[key] = _Linker(entries[key], linked, library).link(ops[key])
        except BadFormula as fault:
            findings.error(fault.at, f"in the formula of '{key}': {fault}", fault.near)
            failed.add(key)
    return linked


class _Linker:
    def __init__(self, entry: Entry, ops: Mapping[str, Op], library: Library) -> None:
        self._text = entry.formula or entry.name
        self._ops = ops
        self._library = library
        self._takes_integers = True

    def link(self, op: Op) -> Op:
        assert op.formula is not None
        written = op.formula.written
        if written[0][-1].kind is Kind.SIMD and not self._library.is_builtin:
            raise BadFormula(self._text, "only oarlock's own ops have 'simd'; write a 'formula'")
        inlined = tuple(map(self._inlined, written))
        formula = replace(
            op.formula,
            written=tuple([tuple(map(self._with_library, term)) for term in written]),
            inlined=inlined,
            takes_integers=op.formula.takes_integers and self._takes_integers,
        )
        return replace(op, formula=formula)

    def _inlined(self, term: Term) -> Term:
        steps = Steps()

        def expand(step: Step) -> int | None:
            if len(steps) > MAX_STEPS:
                raise BadFormula(self._text, f"it takes more steps than the limit of {MAX_STEPS}")
            if step.kind is not Kind.OP:
                self._takes_integers &= _takes_integers(step)
                return None
            callee = self._callee(step)
            assert callee.formula is not None
            self._takes_integers &= callee.formula.takes_integers
            arguments = dict(zip(callee.arguments, step.operands, strict=True))
            return add_call(steps, callee.formula.inlined[0], arguments)

        return steps.term(steps.add_term(term, expand))

    def _with_library(self, step: Step) -> Step:
        if step.kind is not Kind.OP:
            return step
        home = self._library.name if step.name in self._ops else "oarlock"
        return step._replace(name=f"{home}.{step.name}")

    def _callee(self, step: Step) -> Op:
        name, builtins = quote(step.name), self._library.builtins_by_key
        op = self._ops.get(step.name) or builtins.get(step.name)
        if op is None:
            known = [key for each in (self._ops, builtins) for key in each if each[key].formula]
            hint = "" if builtins or self._library.is_builtin else " without --builtin-ops"
            raise BadFormula(self._at(step), f"there is no op {name}{hint}", [*known, *INTRINSICS])
        if op.formula is None or op.is_backward or op.attributes or op.functions[0].inplace:
            wanted = "a forward op that has a formula and no attributes"
            raise BadFormula(self._at(step), f"{name} is not {wanted}")
        if len(op.args) != len(step.operands):
            counts = f"{len(op.args)} values, not {len(step.operands)}"
            raise BadFormula(self._at(step), f"{name} takes {counts}")
        return op

    def _at(self, call: Step) -> Text:
        match = re.search(rf"\b{call.name}(?=\s*\()", self._text.value)
        return self._text.group(match, 0) if match else self._text


def _takes_integers(step: Step) -> bool:
    if step.kind is Kind.NUMBER:
        return float(step.name).is_integer() and abs(float(step.name)) < 2**31
    return step.kind is not Kind.INTRINSIC or INTRINSICS[step.name].takes_integers
