"""How far into a function each name may still be used."""

from __future__ import annotations

import ast
import sys

from oarlock.jit._rewrite import syntax

FOR_GOOD = sys.maxsize


def last_lines(function: ast.FunctionDef | ast.Lambda) -> dict[str, int]:
    """For each name, the last line from which the function can come to it.

    What a generator or an inner function names may be used after the function has returned.
    """
    body = function.body if isinstance(function.body, list) else [function.body]
    floor = FOR_GOOD if any(map(syntax.yields, body)) else 0
    lines: dict[str, int] = {}
    pending: list[tuple[ast.AST, int]] = [(node, floor) for node in body]
    while pending:
        node, reach = pending.pop()
        if isinstance(node, (*syntax.FUNCTIONS, ast.GeneratorExp)):
            reach = FOR_GOOD
        elif not isinstance(node, ast.If | ast.With | ast.Try | ast.ExceptHandler):
            reach = max(reach, getattr(node, "end_lineno", None) or 0)  # A loop leads back.
        if isinstance(node, ast.Name):
            lines[node.id] = max(lines.get(node.id, 0), reach)
        elif isinstance(node, ast.ExceptHandler | ast.alias) and node.name is not None:
            lines[getattr(node, "asname", None) or node.name] = FOR_GOOD
        pending += [(child, reach) for child in ast.iter_child_nodes(node)]
    return lines
