"""Parses the text of a formula, which is a part of Python. None of it reaches C++ as text."""

import ast
import math
import warnings
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from ..findings import quote
from ..formula import INTRINSICS, Kind, Step, Steps, Term, is_condition
from ..model import Argument, AttrType, Input
from ..names import python_name
from ..text import Text

MAX_LENGTH = 4096
MAX_DEPTH = 64

_CONSTANTS = {"pi": math.pi, "e": math.e, "ln2": math.log(2), "ln10": math.log(10), "inf": math.inf}
_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"},
    **{ast.FloorDiv: "floor_divide", ast.Mod: "remainder", ast.Pow: "pow", ast.USub: "neg"},
    **{ast.Eq: "equal", ast.NotEq: "not_equal", ast.Lt: "less_than", ast.LtE: "less_equal"},
    **{ast.Gt: "greater_than", ast.GtE: "greater_equal"},
    **{ast.And: "logical_and", ast.Or: "logical_or", ast.Not: "logical_not"},
}
_NUMERIC = (AttrType.INT, AttrType.INT64, AttrType.FLOAT, AttrType.DOUBLE, AttrType.SCALAR)


class BadFormula(Exception):
    def __init__(self, at: Text, message: str, near: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.at, self.near = at, list(near)


def parse(text: Text, args: Sequence[Argument], outputs: Sequence[str]) -> tuple[Term, ...]:
    """One term for each output."""
    if len(text.value) > MAX_LENGTH:
        raise BadFormula(text, f"it is longer than the limit of {MAX_LENGTH} characters")
    for offset, char in enumerate(text.value):
        if not (" " <= char <= "~" or char == "\n"):
            raise BadFormula(text.inner(char, offset), f"it cannot hold U+{ord(char):04X}")
    return _Parser(text, args).whole([python_name(name) for name in outputs])


class _Parser:
    def __init__(self, text: Text, args: Sequence[Argument]) -> None:
        self._text = text
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.value.split("\n"))]
        self._arguments = {python_name(arg.name): arg for arg in args}
        self._steps = Steps()
        self._locals: dict[str, int] = {}
        self._unused: dict[str, ast.Name] = {}
        self._depth = 0

    def whole(self, outputs: Sequence[str]) -> tuple[Term, ...]:
        statements = self._statements()
        results: dict[str, int] = {}
        for statement in statements:
            match statement:
                case ast.Assign(targets=[ast.Name() as name], value=value) if name.id in outputs:
                    results[name.id] = self._define(name, self._number(value))
                case ast.Assign(targets=[ast.Name() as name], value=value):
                    self._define(name, self._value(value))
                    self._unused[name.id] = name
                case ast.Expr(value=value) if statement is statements[-1] and not results:
                    if len(outputs) > 1:
                        raise self._fault(statement, f"assign each of {', '.join(outputs)}")
                    results[outputs[0]] = self._number(value)
                case _:
                    raise self._fault(statement, "expected NAME = VALUE")
        for name in self._unused.values():
            raise self._fault(name, f"'{name.id}' is not used, and is no output", outputs)
        if missing := [output for output in outputs if output not in results]:
            raise BadFormula(self._text, f"it gives no value for '{missing[0]}'")
        return tuple([self._steps.term(results[output]) for output in outputs])

    def _statements(self) -> list[ast.stmt]:
        try:
            with warnings.catch_warnings(action="error"):
                return ast.parse(self._text.value).body
        except SyntaxError as error:
            line = min(error.lineno or 1, len(self._line_starts) - 1)
            offset = self._line_starts[line - 1] + max((error.offset or 1) - 1, 0)
            raise BadFormula(self._text.inner("", offset), error.msg) from None
        except (RecursionError, MemoryError):  # How Python's parser reports deep nesting.
            raise BadFormula(self._text, f"it is nested past the limit of {MAX_DEPTH}") from None

    def _source(self, node: ast.expr | ast.stmt) -> Text:
        start = self._line_starts[node.lineno - 1] + node.col_offset
        end = self._line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return self._text.part(start, end)

    def _fault(
        self, node: ast.expr | ast.stmt, message: str, near: Iterable[str] = ()
    ) -> BadFormula:
        return BadFormula(self._source(node), message, near)

    def _define(self, name: ast.Name, value: int) -> int:
        if name.id in self._locals or name.id in self._arguments:
            raise self._fault(name, f"'{name.id}' has a value already")
        self._locals[name.id] = value
        return value

    def _number(self, node: ast.expr) -> int:
        value = self._value(node)
        if is_condition(self._steps[value]):
            hint = "choose one, as in '1 if x > 0 else 0'"
            raise self._fault(node, f"{quote(self._source(node))} is no number; {hint}")
        return value

    def _condition(self, node: ast.expr) -> int:
        value = self._value(node)
        if not is_condition(self._steps[value]):
            raise self._fault(node, f"{quote(self._source(node))} is no condition; compare it")
        return value

    def _value(self, node: ast.expr) -> int:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._fault(node, f"it is nested past the limit of {MAX_DEPTH}")
        value = self._expression(node)
        self._depth -= 1
        return value

    def _expression(self, node: ast.expr) -> int:
        match node:
            case ast.Name():
                return self._name(node)
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                if abs(number) >= 2**1023:
                    raise self._fault(node, "the number is too large")
                return self._constant(float(number))
            case ast.BinOp(left=left, op=mark, right=right) if type(mark) in _OPERATORS:
                return self._call(node, _OPERATORS[type(mark)], [left, right])
            case ast.UnaryOp(op=mark, operand=operand) if type(mark) in _OPERATORS:
                return self._call(node, _OPERATORS[type(mark)], [operand])
            case ast.BoolOp(op=mark, values=values):
                return self._joined(_OPERATORS[type(mark)], [self._condition(v) for v in values])
            case ast.Compare(ops=marks) if all(type(mark) in _OPERATORS for mark in marks):
                sides = pairwise([self._number(side) for side in (node.left, *node.comparators)])
                tests = [
                    self._steps.add(Step(Kind.INTRINSIC, _OPERATORS[type(mark)], pair))
                    for mark, pair in zip(marks, sides, strict=True)
                ]
                return self._joined("logical_and", tests)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self._call(node, "where", [test, body, orelse])
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                return self._call(node, name, operands)
        raise self._fault(node, f"{quote(self._source(node))} is not something that formulas have")

    def _constant(self, value: float) -> int:
        return self._steps.add(Step(Kind.NUMBER, repr(value)))

    def _name(self, node: ast.Name) -> int:
        if node.id in self._locals:
            self._unused.pop(node.id, None)
            return self._locals[node.id]
        arg = self._arguments.get(node.id)
        if arg is None:
            if node.id in _CONSTANTS:
                return self._constant(_CONSTANTS[node.id])
            known = [*self._arguments, *self._locals, *_CONSTANTS]
            raise self._fault(node, f"{quote(node.id)} is no argument, and has no value", known)
        if isinstance(arg, Input) or arg.type in _NUMERIC:
            return self._steps.add(Step(Kind.ARGUMENT, arg.name))
        if arg.type is AttrType.BOOL:
            return self._steps.add(Step(Kind.FLAG, arg.name))
        raise self._fault(node, f"'{node.id}' is {arg.type.value}, and not a number or a bool")

    def _joined(self, name: str, tests: Sequence[int]) -> int:
        result = tests[0]
        for test in tests[1:]:
            result = self._steps.add(Step(Kind.INTRINSIC, name, (result, test)))
        return result

    def _call(self, node: ast.expr, name: str, nodes: Sequence[ast.expr]) -> int:
        intrinsic = INTRINSICS.get(name)
        if intrinsic is None:  # Linking finds the op.
            return self._steps.add(Step(Kind.OP, name, tuple(map(self._number, nodes))))
        if len(nodes) != intrinsic.operands:
            raise self._fault(node, f"'{name}' takes {intrinsic.operands} values, not {len(nodes)}")
        operands = [self._condition(each) for each in nodes[: intrinsic.conditions]]
        operands += [self._number(each) for each in nodes[intrinsic.conditions :]]
        steps = [self._steps[operand] for operand in operands]
        if intrinsic.on_numbers is None or any(step.kind is not Kind.NUMBER for step in steps):
            return self._steps.add(Step(Kind.INTRINSIC, name, tuple(operands)))
        try:
            value = intrinsic.on_numbers(*(float(step.name) for step in steps))
        except (ZeroDivisionError, ValueError):
            value = math.nan
        if math.isnan(value):
            raise self._fault(node, f"{quote(self._source(node))} has no value")
        return self._constant(value)
