"""Spells as a condition a pattern that only compares, so that a tensor may decide it."""

from __future__ import annotations

import ast

from oarlock.jit._rewrite.syntax import at, load

SUBJECT = "subject__"


def condition_of(pattern: ast.pattern) -> ast.expr | None:
    """None for one that looks into its subject, or binds a name to less than every subject."""
    match pattern:
        case ast.MatchValue(value):
            return at(pattern, ast.Compare(load(SUBJECT), [ast.Eq()], [value]))
        case ast.MatchSingleton(constant):
            return at(pattern, ast.Compare(load(SUBJECT), [ast.Is()], [ast.Constant(constant)]))
        case ast.MatchAs(None):
            return at(pattern, ast.Constant(True))
        case ast.MatchOr(options) if not any(getattr(each, "name", None) for each in options):
            conditions = list(filter(None, map(condition_of, options)))
            if len(conditions) == len(options):
                return at(pattern, ast.BoolOp(ast.Or(), conditions))
    return None
