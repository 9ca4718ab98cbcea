"""A program drops no object as eager code does, so a `__del__` must make no difference."""

from __future__ import annotations

import ast
import functools
from types import FunctionType, MemberDescriptorType

from oarlock.jit._errors import refusal
from oarlock.jit._rewrite.source import find_definition
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_user_function

_HARMLESS = (
    *(ast.Assign, ast.Delete, ast.Expr, ast.If, ast.Pass, ast.Return, ast.Try, ast.ExceptHandler),
    *(ast.BoolOp, ast.Compare, ast.UnaryOp, ast.Constant, ast.Name, ast.Dict, ast.List, ast.Tuple),
    *(ast.boolop, ast.cmpop, ast.unaryop, ast.expr_context),
)
_ATTRIBUTE_METHODS = ("__getattr__", "__getattribute__", "__setattr__", "__delattr__")
_definition = functools.lru_cache(maxsize=64)(lambda function, _code: find_definition(function))


def check_finalizer(tracer: Tracer, cls: type) -> None:
    """Before an instance is made."""
    entry = functools.partial(tracer.reads.class_attribute, cls)
    if not is_user_function(entry("__del__")):
        return
    met: set[str] = set()

    def keeps_to_itself(name: str) -> bool:
        """Whether the method at most tests, assigns and deletes its object's attributes."""
        if name in met:
            return True
        met.add(name)
        method = entry(name)
        node = _definition(method, method.__code__) if type(method) is FunctionType else None
        if not (isinstance(node, ast.FunctionDef) and node.args.args):
            return False
        parts = (part for statement in node.body for part in ast.walk(statement))
        return all(is_harmless(part, node.args.args[0].arg) for part in parts)

    def is_harmless(part: ast.AST, instance: str) -> bool:
        match part:
            case ast.Call(ast.Attribute(ast.Name(owner), name), [], []) if owner == instance:
                return keeps_to_itself(name)
            case ast.Attribute(ast.Name(owner), name) if owner == instance:
                kind = type(entry(name))
                return kind in (FunctionType, MemberDescriptorType) or not hasattr(kind, "__get__")
            case ast.Name(name, ast.Store()):
                return name != instance
            case ast.Call(ast.Name("hasattr")):
                return True
        return isinstance(part, _HARMLESS)

    is_plain = not any(is_user_function(entry(name)) for name in _ATTRIBUTE_METHODS)
    if not (is_plain and keeps_to_itself("__del__")):
        raise refusal(
            f"a program cannot run {cls.__name__}.__del__, which does more than set or delete "
            "the object's own attributes. Make the object outside"
        )
