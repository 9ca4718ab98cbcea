"""Questions about syntax trees, and builders for the nodes that the rewriter emits."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from oarlock.jit._rewrite.source import RUNTIME

NodeT = TypeVar("NodeT", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
JUMPS = (ast.Return, ast.Break, ast.Continue)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and their descendants, but for the bodies of nested functions and classes."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            pending += getattr(node, "decorator_list", ())
            pending += [node.args] if isinstance(node, FUNCTIONS) else []
        elif isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        else:
            pending += ast.iter_child_nodes(node)


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in in_scope(nodes):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                names.add(name)
    return names


def names_bound_by(body: Iterable[ast.stmt]) -> set[str]:
    """`bound_names`, remembered for each statement: a chain of `elif`s asks at every level."""
    names: set[str] = set()
    for node in body:
        if "_bound" not in vars(node):
            vars(node)["_bound"] = (
                bound_names([node.test]) | names_bound_by(node.body + node.orelse)
                if isinstance(node, ast.If)
                else bound_names([node])
            )
        names |= vars(node)["_bound"]
    return names


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def contains(nodes: Iterable[ast.AST], *kinds: type[ast.AST]) -> bool:
    return any(isinstance(node, kinds) for node in in_scope(nodes))


def yields(node: ast.AST) -> bool:
    return contains([node], ast.Yield, ast.YieldFrom)


def jumps_out(nodes: Iterable[ast.AST], kinds: tuple[type[ast.AST], ...] = JUMPS) -> bool:
    """Whether a `return`, `break` or `continue` in `nodes` lands outside them."""
    for node in nodes:
        if isinstance(node, ast.For | ast.While):
            found = jumps_out(node.body, (ast.Return,)) or jumps_out(node.orelse, kinds)
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.expr)):
            found = False
        else:
            found = isinstance(node, kinds) or jumps_out(ast.iter_child_nodes(node), kinds)
        if found:
            return True
    return False


def always_leaves(body: Sequence[ast.stmt]) -> bool:
    if body and isinstance(last := body[-1], ast.If):
        return always_leaves(last.body) and always_leaves(last.orelse)
    return bool(body) and isinstance(body[-1], (*JUMPS, ast.Raise))


def at(origin: ast.AST, node: NodeT) -> NodeT:
    """Give a new node the first line of `origin`, which tracebacks will then show."""
    line = getattr(origin, "lineno", 1)
    one_line = getattr(origin, "end_lineno", line) == line
    start = getattr(origin, "col_offset", 0)
    end = getattr(origin, "end_col_offset", start) if one_line else start
    vars(node).update(lineno=line, end_lineno=line, col_offset=start, end_col_offset=end)
    return node


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def runtime(name: str) -> ast.expr:
    return ast.Attribute(load(RUNTIME), name, ast.Load())


def operator(origin: ast.AST, name: str, *arguments: ast.expr) -> ast.Call:
    """`jit__.name(*arguments)`."""
    return at(origin, ast.Call(runtime(name), list(arguments), []))


def parameters(names: Iterable[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def thunk(body: ast.expr, *names: str) -> ast.Lambda:
    return ast.Lambda(parameters(names), body)
