"""Gives a function its rewritten twin. The work is done once for each code object, in memory."""

from __future__ import annotations

import ast
import functools
import weakref
from types import CellType, CodeType, FunctionType

from oarlock.jit._rewrite.expressions import ExpressionRewriter
from oarlock.jit._rewrite.last_use import last_lines
from oarlock.jit._rewrite.partial_use import mark_partial_uses
from oarlock.jit._rewrite.source import RUNTIME, Definition, compile_like, find_definition
from oarlock.jit._rewrite.statements import FunctionRewriter
from oarlock.jit._rewrite.usage import Usage

_MARK = "rewritten by oarlock.jit"


class Rewritten:
    """A function's converted form."""

    def __init__(self, node: Definition, original: CodeType) -> None:
        self.lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        self.last_lines = last_lines(node)
        self.partly_used = mark_partial_uses(node)
        if isinstance(node, ast.Lambda):
            node.body = ExpressionRewriter(None, cells=frozenset()).expression(node.body)
        else:
            FunctionRewriter(node).rewrite()
        self._node = ast.fix_missing_locations(node)
        self.code = _finish(compile_like(node, original), original.co_name)

    @functools.cached_property
    def source(self) -> str:
        return ast.unparse(self._node) + "\n"

    def bind(self, function: FunctionType, runtime: object) -> FunctionType:
        """The twin of `function`, which shares its globals, cells and defaults."""
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        cells[RUNTIME] = CellType(runtime)
        closure = tuple(
            cells[name] if name in cells else CellType() for name in self.code.co_freevars
        )
        twin = FunctionType(self.code, function.__globals__, None, function.__defaults__, closure)
        twin.__kwdefaults__ = function.__kwdefaults__
        twin.__qualname__ = function.__qualname__
        return twin


class _Analysis:
    def __init__(self, code: CodeType) -> None:
        key = id(code)
        self._forget = weakref.ref(code, lambda _, analyses=_analyses: analyses.pop(key, None))  # type: ignore[misc]
        self.usage = Usage(code)
        self.searched = False
        self.rewritten: Rewritten | None = None


# By identity, since code objects from different files can be equal.
_analyses: dict[int, _Analysis] = {}


def _analysis(code: CodeType) -> _Analysis:
    if id(code) not in _analyses:
        _analyses[id(code)] = _Analysis(code)
    return _analyses[id(code)]


def usage_of(function: FunctionType) -> Usage:
    return _analysis(function.__code__).usage


def rewrite(function: FunctionType) -> Rewritten | None:
    """None if the function's source cannot be found."""
    analysis = _analysis(function.__code__)
    if not analysis.searched:
        node = find_definition(function)
        analysis.rewritten = None if node is None else Rewritten(node, function.__code__)
        analysis.searched = True
    return analysis.rewritten


def partly_used_by(function: FunctionType) -> frozenset[str]:
    """The variables that it only picks from, if it has been rewritten."""
    rewritten = _analysis(function.__code__).rewritten
    return frozenset() if rewritten is None else rewritten.partly_used


def is_rewritten(function: FunctionType) -> bool:
    """Whether rewritten code defined this function."""
    return is_rewritten_code(function.__code__)


def is_rewritten_code(code: CodeType) -> bool:
    constants = code.co_consts
    return bool(constants) and constants[-1] is _MARK


def _finish(code: CodeType, owner: str) -> CodeType:
    """Mark the code as rewritten, and name each block after its function, for tracebacks."""
    label, _, number = code.co_name.removesuffix("__").rpartition("_")
    is_block = code.co_name.endswith("__") and label.isalpha() and number.isdigit()
    name = owner if is_block else code.co_name
    constants = [_finish(c, name) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.replace(co_name=name, co_consts=(*constants, _MARK))
