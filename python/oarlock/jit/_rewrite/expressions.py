"""Turns expressions whose meaning a tensor can change, or that read state, into operator calls."""

from __future__ import annotations

import ast
import copy
from typing import Any

from oarlock.jit._rewrite import syntax
from oarlock.jit._rewrite.assignment import may_be_unassigned
from oarlock.jit._rewrite.partial_use import (
    is_only_picked_from,
    is_only_returned,
    may_combine,
    may_compare_containers,
)
from oarlock.jit._rewrite.syntax import at, load, operator, thunk

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_COMPARISONS = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}
_COMBINING = {ast.Add: "plus", ast.Mult: "times", ast.BitOr: "union"}
_CONSUMING = frozenset({"sum", "min", "max", "list", "tuple"})
_REPORTING = frozenset({"print", "debug", "info", "warning", "warn", "error", "critical", "log"})


def _accessor(node: ast.Attribute | ast.Subscript) -> str:
    return "for_picking" if is_only_picked_from(node) else "on"


def _operand_of(node: ast.expr, operand: ast.expr) -> ast.expr:
    """The operands of one operator are given with its place, to tell the tracer that they meet."""
    return operator(operand, "operand", operand, ast.Constant(f"{node.lineno}:{node.col_offset}"))


def _form_of(target: ast.expr) -> Any:
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(map(_form_of, target.elts))
    return ... if isinstance(target, ast.Starred) else None


def unpacked(target: ast.expr, value: ast.expr, through: str = "unpack") -> ast.expr:
    """`value`, for a target that may unpack it."""
    if (form := _form_of(target)) is None:
        return value
    is_display = isinstance(value, ast.Tuple) and not syntax.contains(value.elts, ast.Starred)
    if is_display and tuple not in map(type, form):
        return value
    return operator(value, through, value, ast.Constant(form))


def items_for(target: ast.expr, source: ast.expr) -> ast.expr:
    """`source`, for a loop that stays Python's."""
    return unpacked(target, operator(source, "unrolled", source), "unpack_each")


def _loose(operand: ast.expr) -> ast.expr:
    return operator(operand, "operand", operand, ast.Constant(None))


class ExpressionRewriter(ast.NodeTransformer):
    """Rewrites the expressions of one function."""

    def __init__(self, first_parameter: str | None, *, cells: frozenset[str]) -> None:
        self._first_parameter = first_parameter
        self._cells = cells  # The names that a lambda of ours can assign, through their cells.

    def expression(self, node: ast.expr) -> ast.expr:
        rewritten: ast.expr = self.visit(node)
        return rewritten

    def condition(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp) and self.can_delay(node):
            operands = [operator(part, "truth", self.condition(part)) for part in node.values]
            return self._short_circuit(node, list(operands))
        return self.expression(node)

    def message(self, node: ast.expr) -> ast.expr:
        """Rewrite text that is only shown, and so may quote values known only at run time."""
        match node:
            case ast.JoinedStr():
                return self.visit_JoinedStr(node, through="text")
            case ast.BinOp(left, ast.Add(), right):
                return operator(node, "shown_sum", self.message(left), self.message(right))
            case ast.BinOp(left, ast.Mod(), right):
                return operator(node, "shown_modulo", self.expression(left), self.expression(right))
            case ast.Call(ast.Name("str" | "repr") | ast.Attribute(_, "format")):
                return self.visit_Call(node, through="shown_call")
        return self.expression(node)

    def can_delay(self, node: ast.AST) -> bool:
        """Whether `node` means the same inside a lambda."""
        for part in syntax.in_scope([node]):
            if isinstance(part, ast.Yield | ast.YieldFrom | ast.Await):
                return False
            if isinstance(part, ast.NamedExpr) and part.target.id not in self._cells:
                return False
        return True

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return operator(node, "assigned", node) if may_be_unassigned(node) else node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        node.value = self.expression(node.value)
        if node.target.id not in self._cells:
            return node
        return operator(node, "assign", thunk(load(node.target.id)), node.value)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        if not self.can_delay(node):
            return self.generic_visit(node)
        return self._short_circuit(node, [self.expression(part) for part in node.values])

    def _short_circuit(self, node: ast.BoolOp, operands: list[ast.expr]) -> ast.expr:
        name = "and_" if isinstance(node.op, ast.And) else "or_"
        result = operands.pop()
        for operand in reversed(operands):
            result = operator(node, name, operand, thunk(result))
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return operator(node, "not_", self.condition(node.operand))
        if not isinstance(node.operand, ast.Constant):
            node.operand = operator(node, "left_operand", self.expression(node.operand))
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        if not self.can_delay(node):
            return self.generic_visit(node)
        arms = thunk(self.expression(node.body)), thunk(self.expression(node.orelse))
        return operator(node, "if_", self.condition(node.test), *arms)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        single = len(node.ops) == 1
        if not (single or self.can_delay(node)):
            self.generic_visit(node)
            sides = [node.left, *node.comparators]
            if any(isinstance(each, ast.Is | ast.IsNot) for each in node.ops):
                sides = [operator(side, "subject", side) for side in sides]
            node.left, *node.comparators = map(_loose, sides)
            return node
        if single and isinstance(node.ops[0], _ORDERINGS) and not may_compare_containers(node):
            self.generic_visit(node)
            node.left = operator(node, "left_operand", node.left)
            return node
        arguments = [self.expression(node.left)]
        for comparison, right in zip(node.ops, node.comparators, strict=True):
            right = self.expression(right)
            arguments.append(ast.Constant(_COMPARISONS[type(comparison)]))
            arguments.append(right if single else thunk(right))
        return operator(node, "compare" if single else "chain", *arguments)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        node.value = operator(node, _accessor(node), self.expression(node.value))
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        node.value = operator(node, _accessor(node), self.expression(node.value))
        node.slice = self.expression(node.slice)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr, through: str = "formatted") -> ast.expr:
        parts: list[ast.expr] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                conversion = ast.Constant("" if part.conversion < 0 else chr(part.conversion))
                spec = self.expression(part.format_spec or ast.Constant(""))
                part = ast.Tuple([self.expression(part.value), conversion, spec], ast.Load())
            parts.append(part)
        return operator(node, through, *parts)

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        node.value = self.expression(node.value)
        if isinstance(node.ctx, ast.Load):
            node.value = operator(node, "spread", node.value)
        return node

    def visit_Call(
        self, node: ast.Call, shows_text: bool = False, through: str = "call"
    ) -> ast.expr:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        if isinstance(node.func, ast.Name) and name == "super" and not (node.args or node.keywords):
            if self._first_parameter is None:
                return node
            implied = ast.Tuple([load("__class__"), load(self._first_parameter)], ast.Load())
            return operator(node, "bare_super", node.func, thunk(implied))
        joins = name == "join" and isinstance(getattr(node.func, "value", None), ast.Constant)
        consumes = joins or (name in _CONSUMING and isinstance(node.func, ast.Name))
        first = node.args[0] if node.args else None
        rewrite = self.message if shows_text or name in _REPORTING else self.expression
        if consumes and len(node.args) == 1 and isinstance(first, ast.GeneratorExp):
            # These take every item anyway, and a list comprehension can be a loop of the program.
            items = copy.deepcopy(ast.ListComp(first.elt, first.generators))
            listed = self.expression(ast.copy_location(items, first))
            if isinstance(node.func, ast.Name):
                is_builtin = operator(node, "is_builtin", load(node.func.id), ast.Constant(name))
                listed = ast.IfExp(is_builtin, listed, self.expression(first))
            args = [listed]
        else:
            args = list(map(rewrite, node.args))
        if through == "call" and is_only_picked_from(node):
            through = "call_for_returning" if is_only_returned(node) else "call_for_picking"
        call = operator(node, through, self.expression(node.func), *args)
        call.keywords = [self.visit(keyword) for keyword in node.keywords]
        return call

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        node.value = operator(node, "unrolled", self.expression(node.value))
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.keyword:
        node.value = self.expression(node.value)
        if node.arg is None:
            node.value = operator(node.value, "mapping", node.value)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        node.values = [
            operator(value, "mapping", value) if key is None else value
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        is_fixed = all(isinstance(key, ast.Constant) for key in node.keys)
        return node if is_fixed else operator(node, "keyed", node)

    def _keyed(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        return operator(node, "keyed", node)

    visit_DictComp = visit_Set = visit_SetComp = _keyed

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        combines = may_combine(node)
        self.generic_visit(node)
        has_literal = isinstance(node.left, ast.Constant) or isinstance(node.right, ast.Constant)
        if isinstance(node.op, ast.Sub | ast.BitAnd | ast.BitXor) and not has_literal:
            node.left, node.right = _operand_of(node, node.left), _operand_of(node, node.right)
        node.left = operator(node.left, "left_operand", node.left)
        if isinstance(node.op, ast.Mod):
            return operator(node, "modulo", node.left, node.right)
        result: ast.expr = node
        if combines:
            result = operator(node, _COMBINING[type(node.op)], node.left, node.right)
        return operator(node, "keyed", result) if isinstance(node.op, ast.BitOr) else result

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        self.generic_visit(node.args)
        node.body = ExpressionRewriter(None, cells=frozenset()).expression(node.body)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.target = self.expression(node.target)
        node.iter = items_for(node.target, self.expression(node.iter))
        node.ifs = [operator(test, "decided", self.condition(test)) for test in node.ifs]
        return node

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        # As a loop, each round gets new variables, which only a closure could tell.
        if not self.can_delay(node) or syntax.contains([node], ast.Lambda, ast.GeneratorExp):
            return self.generic_visit(node)
        items: ast.expr = ast.List([self.expression(node.elt)], ast.Load())
        for loop in reversed(node.generators):
            for test in reversed(loop.ifs):
                nothing = thunk(ast.List([], ast.Load()))
                items = operator(test, "if_", self.condition(test), thunk(items), nothing)
            source = self.expression(loop.iter)
            items = operator(
                node, "collect", source, self._bind(self.expression(loop.target), items)
            )
        return items

    @staticmethod
    def _bind(target: ast.expr, body: ast.expr) -> ast.expr:
        """A function that evaluates `body` with `target` assigned from its argument."""
        if isinstance(target, ast.Name):
            return thunk(body, target.id)
        item = unpacked(target, at(target, load("item__")))
        once = ast.comprehension(target, ast.List([item], ast.Load()), [], 0)
        only = ast.Subscript(ast.ListComp(body, [once]), ast.Constant(0), ast.Load())
        return at(target, thunk(only, "item__"))
