"""A program drops no object as eager code does, so a `__del__` must make no difference."""

from __future__ import annotations

import ast
import collections
import functools
import linecache
from collections.abc import Iterable, Iterator
from types import FunctionType, MemberDescriptorType

from oarlock.jit._errors import current_location
from oarlock.jit._rewrite.source import find_definition
from oarlock.jit._tracing.native.policy import refuse_finalizer
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values.objects import is_user_function, set_field
from oarlock.jit._tracing.values.symbolic import MISSING

_HARMLESS = (
    *(ast.Assign, ast.Delete, ast.Expr, ast.If, ast.Pass, ast.Return, ast.Try, ast.ExceptHandler),
    *(ast.BoolOp, ast.Compare, ast.UnaryOp, ast.Constant, ast.Name, ast.Dict, ast.List, ast.Tuple),
    *(ast.boolop, ast.cmpop, ast.unaryop, ast.expr_context),
)
_ATTRIBUTE_METHODS = ("__getattr__", "__getattribute__", "__setattr__", "__delattr__")
_ANYTHING = "*"  # For a method's name, where the attribute decides whether any code runs.
_BY_ANY_NAME = frozenset({"getattr", "setattr", "vars", "__dict__", "__setattr__"})
_CONTAINERS = (list, dict, set, collections.deque)
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
# None of these keeps the container, or gives anything that does.
_METHODS = "add append clear copy extend get insert pop popleft setdefault update".split()
_CONSTRUCTORS = [cls.__name__ for cls in _CONTAINERS]
_CONSUMERS = [*_CONSTRUCTORS, *"bool concat len max min sorted stack sum tuple".split()]
_definition = functools.lru_cache(maxsize=64)(lambda function, _code: find_definition(function))


def check_finalizer(tracer: Tracer, cls: type) -> None:
    """Before an instance is made."""
    entry = functools.partial(tracer.reads.class_attribute, cls)
    if not is_user_function(entry("__del__")):
        return
    called: dict[str, set[str]] = {}
    moves_values, filled = False, set[str]()
    running: list[str] = []

    def keeps_to_itself(name: str) -> bool:
        """Whether the method at most tests, assigns, deletes and calls into its attributes."""
        if name in running:
            return True
        method = entry(name)
        node = _definition(method, method.__code__) if type(method) is FunctionType else None
        if not (isinstance(node, ast.FunctionDef) and node.args.args):
            return False
        running.append(name)
        verdict = are_harmless(node.body, node.args.args[0].arg)
        running.pop()
        return verdict

    def calls_into(name: str, method: str) -> bool:
        called.setdefault(name, set()).add(method)
        found = entry(name)
        return found is MISSING or found is None or type(found) is MemberDescriptorType

    def are_harmless(parts: Iterable[ast.AST], instance: str) -> bool:
        return all(is_harmless(part, instance) for part in parts)

    def is_harmless(part: ast.AST, instance: str) -> bool:
        nonlocal moves_values
        match part:
            case ast.If(test, body, orelse) if guard := _guard(test, instance):
                is_idle = are_harmless(body, instance) or calls_into(guard, _ANYTHING)
                return is_idle and are_harmless([test, *orelse], instance)
            case ast.Call(ast.Attribute(ast.Name(owner), name), [], []) if owner == instance:
                return keeps_to_itself(name)
            case ast.Call(ast.Attribute(ast.Attribute(ast.Name(owner), name), method), [], []):
                return owner == instance and calls_into(name, method)
            case ast.Attribute(ast.Name(owner), name) if owner == instance:
                kind = type(entry(name))
                return kind in (FunctionType, MemberDescriptorType) or not hasattr(kind, "__get__")
            case ast.Name(name, ast.Store()):
                return name != instance
            case ast.Call(ast.Name("hasattr"), arguments):
                return are_harmless(arguments, instance)
            case ast.Assign(_, ast.Constant(None)):
                pass
            case ast.Assign(_, value):
                filled.update(each.attr for each in ast.walk(part) if type(each) is ast.Attribute)
                moves_values |= any(type(each) is ast.Name for each in ast.walk(value))
        return isinstance(part, _HARMLESS) and are_harmless(ast.iter_child_nodes(part), instance)

    is_plain = not any(is_user_function(entry(name)) for name in _ATTRIBUTE_METHODS)
    if not (is_plain and keeps_to_itself("__del__")):
        raise refuse_finalizer(cls)
    if (called and moves_values) or any(_ANYTHING in called.get(name, ()) for name in filled):
        raise refuse_finalizer(cls)  # It may itself give them values that no check has seen.
    if called and cls not in tracer.finalized:
        tracer.finalized[cls] = called
        tracer.final_checks.append(functools.partial(_check_unrewritten_code, tracer, cls))


def _guard(test: ast.expr, instance: str) -> str | None:
    """The attribute that must be other than None for `test` to hold."""
    match test:
        case ast.Compare(tested, [ast.IsNot()], [ast.Constant(None)]) if (
            type(tested) is ast.Attribute
        ):
            return _guard(tested, instance)
        case ast.Attribute(ast.Name(owner), name) if owner == instance:
            return name
    return None


def check_access(tracer: Tracer, owner: object, name: str, value: object) -> None:
    """What `__del__` calls into must be None, or a container that nothing but its object has."""
    called = tracer.finalized[type(owner)]
    if tracer.heap.is_outside(owner) or (
        name != "__dict__" and (name not in called or value is None or value is MISSING)
    ):
        return
    is_cleared = type(value) in _CONTAINERS and called.get(name) == {"clear"}
    if is_cleared and (location := current_location()) is not None:
        uses = list(_uses(location.file, name, {location.line}))
        if uses and all(_is_private(*use) for use in uses):
            return
    raise refuse_finalizer(type(owner))


def disarm(tracer: Tracer) -> None:
    """After a trace. If it was refused, its objects may hold something of the caller's."""
    for instance in tracer.kept_alive:
        for name, methods in tracer.finalized[type(instance)].items():
            set_field(instance, name, [] if methods == {"clear"} else None)


def _check_unrewritten_code(tracer: Tracer, cls: type) -> None:
    for code in tracer.scanned_code:
        if not _BY_ANY_NAME.isdisjoint(code.co_names):
            raise refuse_finalizer(cls)
        for name in tracer.finalized[cls].keys() & code.co_names:
            uses = list(_uses(code.co_filename, name, {line for *_, line in code.co_lines()}))
            if not (uses and all(type(n.ctx) is ast.Load and _is_private(n, p) for n, p in uses)):
                raise refuse_finalizer(cls)


@functools.lru_cache(maxsize=4)
def _parents_of_attributes(source: str) -> dict[ast.Attribute, ast.AST]:
    pairs = ((n, p) for p in ast.walk(ast.parse(source)) for n in ast.iter_child_nodes(p))
    return {node: parent for node, parent in pairs if isinstance(node, ast.Attribute)}


def _uses(file: str, name: str, lines: set[int | None]) -> Iterator[tuple[ast.Attribute, ast.AST]]:
    """Each attribute of that name on those lines, with the node around it or around its method."""
    parents = _parents_of_attributes("".join(linecache.getlines(file)))
    for node, parent in parents.items():
        span = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        if node.attr == name and not lines.isdisjoint(span):
            yield node, parents[parent] if isinstance(parent, ast.Attribute) else parent


def _is_private(node: ast.Attribute, parent: ast.AST) -> bool:
    """Whether this use gives the container no second name, and its object outlives the use."""
    if not isinstance(node.value, ast.Name):
        return False
    match parent:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if target is node:
            return isinstance(value, _DISPLAYS) or _calls(value, _CONSTRUCTORS)
        case ast.Call(ast.Attribute(container, method)) if container is node:
            return method in _METHODS
        case ast.Subscript(container):
            return container is node
        case ast.For():
            names = (each for each in ast.walk(parent) if isinstance(each, ast.Name))
            return all(each.id != node.value.id or type(each.ctx) is ast.Load for each in names)
        case ast.Call():
            return _calls(parent, _CONSUMERS)
    return isinstance(parent, ast.If | ast.While | ast.Compare | ast.UnaryOp | ast.Delete)


def _calls(node: ast.AST | None, names: list[str]) -> bool:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [] | [_]):
            return name in names
    return False
