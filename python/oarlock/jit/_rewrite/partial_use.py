"""Finds the places where a container is only picked from, so that the rest need not matter."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from oarlock.jit._rewrite import syntax

_FORM_ATTRIBUTES = frozenset({"append", "shape", "ndim", "size", "dtype"})
_VIEW_METHODS = frozenset({"keys", "values", "items"})
_NAMING = (ast.Name, ast.Attribute, ast.Subscript)
_PICKED, _RETURNED = "_is_only_picked_from", "_is_only_returned"


def is_only_picked_from(node: ast.AST) -> bool:
    return hasattr(node, _PICKED)


def is_only_returned(node: ast.AST) -> bool:
    return hasattr(node, _RETURNED)


def may_combine(node: ast.BinOp) -> bool:
    """Whether it may make a new list or dict of one that has a name."""
    is_named = isinstance(node.left, _NAMING) or isinstance(node.right, _NAMING)
    return is_named and isinstance(node.op, ast.Add | ast.Mult | ast.BitOr)


def may_compare_containers(node: ast.Compare) -> bool:
    """Whether it is one of `<`, `<=`, `>` and `>=`, with no literal on either side."""
    match node:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
            return not (isinstance(left, ast.Constant) or isinstance(right, ast.Constant))
    return False


def mark_partial_uses(function: ast.FunctionDef | ast.Lambda) -> frozenset[str]:
    """Mark each such expression, and return the variables that have no other use.

    A name counts as one variable throughout, the functions inside this one included.
    """
    nodes = list(ast.walk(function))
    for node in nodes:
        for operand in _picked_operands(node):
            setattr(operand, _PICKED, True)
    for operand in _returned(function):
        setattr(operand, _PICKED, True)
        setattr(operand, _RETURNED, True)
    for display in _assigned_for_returning(nodes):
        for part in _displayed([display]):
            if isinstance(part, _NAMING):
                setattr(part, _PICKED, True)
    while True:  # A variable that is only picked from may be a second name for another.
        names = _only_picked_from(nodes)
        assigned = [value for value in _assigned(nodes, names) if not is_only_picked_from(value)]
        for value in assigned:
            setattr(value, _PICKED, True)
        if not any(isinstance(value, ast.Name) for value in assigned):
            return names


def _only_picked_from(nodes: list[ast.AST]) -> frozenset[str]:
    names: set[str] = set()
    others: set[str] = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                (names if is_only_picked_from(node) else others).add(name)
            case ast.arg(arg=name):  # It may have no use at all.
                names.add(name)
            case ast.AugAssign(target=ast.Name(id=name)):
                others.add(name)
            case ast.Global(names=shared) | ast.Nonlocal(names=shared):
                others.update(shared)
    return frozenset(names - others)


def _assigned(nodes: list[ast.AST], names: frozenset[str]) -> Iterator[ast.expr]:
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name in names:
                if isinstance(value, (*_NAMING, ast.Call)):
                    yield value


def _assigned_for_returning(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    """The displays that go into a variable which has no use but to be returned."""
    loads = (node for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Load)
    names = _only_picked_from(nodes) - {load.id for load in loads if not is_only_returned(load)}
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Tuple() | ast.List() | ast.Dict() as display):
                if name in names:
                    yield display


def _returned(function: ast.FunctionDef | ast.Lambda) -> Iterator[ast.expr]:
    """The call reads these whole once it has ended, unless nothing follows it."""
    body: list[ast.AST] = [function.body] if isinstance(function, ast.Lambda) else [*function.body]
    if any(map(syntax.yields, body)):
        return
    pending = [node.value for node in syntax.in_scope(body) if isinstance(node, ast.Return)]
    pending += [function.body] if isinstance(function, ast.Lambda) else []
    yield from _displayed(pending)


def _displayed(pending: list[ast.expr | None]) -> Iterator[ast.expr]:
    """The expressions, with its parts in place of each tuple, list or dict display."""
    while pending:
        match pending.pop():
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                pending += parts
            case ast.Dict(keys=keys, values=values):  # There is no key before `**`.
                pending += [value for key, value in zip(keys, values, strict=True) if key]
            case ast.expr() as part:
                yield part


def _with_viewed(operand: ast.expr) -> Iterator[ast.expr]:
    """Where the view of a dict is gone through at once, the tracer takes it for the dict."""
    yield operand
    match operand:
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _VIEW_METHODS:
            yield owner


def _picked_operands(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Subscript(value=owner):
            yield owner
        case ast.Attribute(value=owner, attr=name) if name in _FORM_ATTRIBUTES:
            yield owner
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]):
            yield container
        case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot()], comparators=[right]):
            yield from (left, right)
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
            yield from (side for side in (left, right) if isinstance(side, _NAMING))
        case ast.Compare(left=left, comparators=[right]) if may_compare_containers(node):
            yield from (side for side in (left, right) if isinstance(side, _NAMING))
        case ast.BinOp(op=ast.Mod(), right=right):
            parts = right.elts if isinstance(right, ast.Tuple) else [right]
            yield from (part for part in parts if isinstance(part, _NAMING))
        case ast.BinOp(left=left, right=right) if may_combine(node):
            yield from (side for side in (left, right) if isinstance(side, _NAMING))
        case ast.FormattedValue(value=shown) if isinstance(shown, _NAMING):
            yield shown
        case ast.For(iter=source) | ast.comprehension(iter=source):
            yield from _with_viewed(source)
        case ast.Starred(value=source, ctx=ast.Load()):
            yield from _with_viewed(source)
        case ast.Assign(targets=[ast.Tuple() | ast.List()], value=source):
            yield from _with_viewed(source)
        case ast.If(test=test) | ast.While(test=test) | ast.UnaryOp(op=ast.Not(), operand=test):
            yield test
        case ast.IfExp(test=test):
            if not syntax.contains([node], ast.Yield, ast.YieldFrom, ast.Await, ast.NamedExpr):
                yield test
        case ast.Call():
            # The call reads them whole, unless the function that it finds only picks from them.
            yield from (each for argument in node.args for each in _with_viewed(argument))
            yield from (keyword.value for keyword in node.keywords if keyword.arg is not None)
            if isinstance(node.func, ast.Attribute) and node.func.attr == "get":
                yield node.func.value
