"""Finds the reads of local variables that may have no value yet.

Python raises at such a read. But after a branch on a tensor the variable does hold something, a
stand-in for "assigned on some paths", so the read itself has to ask.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from oarlock.jit._rewrite import syntax

_DOUBTFUL = "_may_be_unassigned"


def may_be_unassigned(node: ast.Name) -> bool:
    return hasattr(node, _DOUBTFUL)


def mark_doubtful_reads(function: ast.FunctionDef, variables: set[str], given: set[str]) -> None:
    """`variables` are the function's own, of which those `given` are its parameters."""
    deleted = {
        node.id
        for node in syntax.in_scope(function.body)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)
    }

    def mark(nodes: Iterable[ast.AST], unset: set[str]) -> None:
        doubtful = unset | deleted
        for node in (part for root in nodes for part in ast.walk(root)) if doubtful else ():
            if (
                isinstance(node, ast.Name)
                and isinstance(node.ctx, ast.Load)
                and node.id in doubtful
            ):
                setattr(node, _DOUBTFUL, True)

    def follow(body: list[ast.stmt], unset: set[str]) -> set[str]:
        """The variables that may be unset after `body`, if those in `unset` may be before it."""
        for node in body:
            match node:
                case ast.If():
                    mark([node.test], unset)
                    unset = follow(node.body, unset) | follow(node.orelse, unset)
                case ast.For() | ast.While():
                    targets = [node.target] if isinstance(node, ast.For) else []
                    mark([node.iter if isinstance(node, ast.For) else node.test, *targets], unset)
                    follow(node.body, unset - syntax.bound_names(targets))
                    follow(node.orelse, unset)
                case ast.With():
                    mark(node.items, unset)
                    unset = follow(node.body, unset - syntax.bound_names(node.items))
                case ast.Try() | ast.TryStar() | ast.Match():
                    mark([node], unset)
                case _:
                    mark([node], unset)
                    if isinstance(node, (*syntax.JUMPS, ast.Raise)):
                        return set()
                    if not syntax.contains([node], ast.NamedExpr):
                        is_declaration = isinstance(node, ast.AnnAssign) and node.value is None
                        unset = unset if is_declaration else unset - syntax.bound_names([node])
        return unset

    follow(function.body, variables - given)
