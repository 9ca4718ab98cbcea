"""What the source shows of a `__del__`, and of the containers that it may change."""

from __future__ import annotations

import ast
import functools
import linecache
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, MemberDescriptorType
from typing import NamedTuple

from oarlock.jit._ir import Location
from oarlock.jit._rewrite.source import find_definition
from oarlock.jit._tracing.program.lifetimes import CONTAINERS

_HARMLESS = (
    *(ast.Assign, ast.Delete, ast.Expr, ast.If, ast.Pass, ast.Return, ast.Try, ast.ExceptHandler),
    *(ast.BoolOp, ast.Compare, ast.UnaryOp, ast.Constant, ast.Name, ast.Dict, ast.List, ast.Tuple),
    *(ast.boolop, ast.cmpop, ast.unaryop, ast.expr_context),
)
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
# None of these keeps the container, or gives anything that does.
_METHODS = """add append appendleft clear copy count discard extend get index insert pop popitem
    popleft remove reverse setdefault sort update""".split()
_CONSTRUCTORS = [cls.__name__ for cls in CONTAINERS]
_CONSUMERS = [*_CONSTRUCTORS, *"all any bool concat len max min sorted stack sum tuple".split()]
_definition = functools.lru_cache(maxsize=64)(lambda function, _code: find_definition(function))


def keeps_to_itself(entry: Callable[[str], object]) -> bool:
    """Whether `__del__` at most tests, assigns and deletes its object's own attributes.

    `entry` looks a name up in the class.
    """
    running: list[str] = []

    def is_harmless_method(name: str) -> bool:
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

    def are_harmless(parts: Iterable[ast.AST], instance: str) -> bool:
        return all(is_harmless(part, instance) for part in parts)

    def is_harmless(part: ast.AST, instance: str) -> bool:
        match part:
            case ast.Call(ast.Attribute(ast.Name(owner), name), [], []) if owner == instance:
                return is_harmless_method(name)
            case ast.Attribute(ast.Name(owner), name) if owner == instance:
                kind = type(entry(name))
                return kind in (FunctionType, MemberDescriptorType) or not hasattr(kind, "__get__")
            case ast.Name(name, ast.Store()):
                return name != instance
            case ast.Call(ast.Name("hasattr"), arguments):
                return are_harmless(arguments, instance)
        return isinstance(part, _HARMLESS) and are_harmless(ast.iter_child_nodes(part), instance)

    return is_harmless_method("__del__")


class Use(NamedTuple):
    """An attribute in the source, whose value is a container."""

    node: ast.Attribute
    parent: ast.AST  # The node around it, its method, or the targets that it is one of.

    @property
    def is_private(self) -> bool:
        """Whether this gives the container no second name, and its object outlives the use."""
        root: ast.expr = self.node
        while isinstance(root, ast.Attribute):
            root = root.value
        if not isinstance(root, ast.Name):
            return False
        match self.parent:
            case ast.Assign() | ast.AnnAssign():
                return _is_display(self.assigned)
            case ast.Call(ast.Attribute(container, method)) if container is self.node:
                return method in _METHODS
            case ast.Subscript(container) | ast.AugAssign(container):
                return container is self.node
            case ast.For(_, source) if source is self.node:
                names = (each for each in ast.walk(self.parent) if isinstance(each, ast.Name))
                return all(each.id != root.id or type(each.ctx) is ast.Load for each in names)
            case ast.Call():
                return _calls(self.parent, _CONSUMERS)
        return isinstance(self.parent, ast.If | ast.While | ast.Compare | ast.UnaryOp | ast.Delete)

    @property
    def assigned(self) -> ast.expr | None:
        match self.parent:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
                    parts = [*target.elts, *value.elts]
                    if self.node in target.elts and ast.Starred not in map(type, parts):
                        return dict(zip(target.elts, value.elts, strict=False)).get(self.node)
                return value if target is self.node else None
        return None

    @property
    def sees_no_item(self) -> bool:
        match self.parent:
            case ast.Call(ast.Attribute(_, "clear") | ast.Name("len")):
                return True
            case ast.Compare(_, [ast.Is() | ast.IsNot()]):
                return True
        return isinstance(self.parent, ast.If | ast.While | ast.UnaryOp)

    def only_stores_a_parameter(self, code: CodeType, file: str) -> bool:
        """Whether this is in `code`, and is all that it does with one of its parameters."""
        name, source = getattr(self.assigned, "id", None), _source_of(file)
        function = source.parents[self.parent]
        if not (isinstance(function, ast.FunctionDef) and file == code.co_filename):
            return False
        names = [each for each in ast.walk(function) if getattr(each, "id", "") == name]
        return function.lineno == code.co_firstlineno and len(names) == 1


class _Source(NamedTuple):
    parents: dict[ast.AST, ast.AST]
    by_line: dict[int, list[ast.Attribute | ast.Call]]


def _source_of(file: str) -> _Source:
    return _parsed(tuple(linecache.getlines(file)))


@functools.lru_cache(maxsize=8)
def _parsed(lines: tuple[str, ...]) -> _Source:
    tree = ast.parse("".join(lines))
    source = _Source({n: p for p in ast.walk(tree) for n in ast.iter_child_nodes(p)}, {})
    for node in source.parents:
        if isinstance(node, ast.Attribute | ast.Call):
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                source.by_line.setdefault(line, []).append(node)
    return source


def uses_at(location: Location | None, name: str) -> list[Use]:
    """Each attribute of that name on that line."""
    if location is None:
        return []
    parents, by_line = _source_of(location.file)

    def use_of(node: ast.Attribute) -> Use:
        parent = parents[node]
        is_a_target = isinstance(parent, ast.Tuple) and type(parent.ctx) is ast.Store
        return Use(
            node, parents[parent] if is_a_target or type(parent) is ast.Attribute else parent
        )

    return [
        use_of(node)
        for node in by_line.get(location.line, ())
        if isinstance(node, ast.Attribute) and node.attr == name
    ]


def displays_given(location: Location | None, cls: type) -> Iterator[int | str]:
    """The positions and keywords at which each call of `cls` on that line makes a container."""
    nodes = () if location is None else _source_of(location.file).by_line.get(location.line, ())
    given: list[dict[int | str | None, ast.expr]] = [
        {**dict(enumerate(node.args)), **{each.arg: each.value for each in node.keywords}}
        for node in nodes
        if isinstance(node, ast.Call) and _name_of(node) == cls.__name__
    ]
    if not any(isinstance(each, ast.Starred) for call in given for each in call.values()):
        for key in given[0] if given else ():
            if key is not None and all(_is_display(call.get(key)) for call in given):
                yield key


def _is_display(node: ast.AST | None) -> bool:
    return isinstance(node, _DISPLAYS) or _calls(node, _CONSTRUCTORS)


def _calls(node: ast.AST | None, names: list[str]) -> bool:
    return isinstance(node, ast.Call) and len(node.args) <= 1 and _name_of(node) in names


def _name_of(call: ast.Call) -> object:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def ignores_its_object(finalizer: FunctionType) -> bool:
    """Whether it asks nothing of its object but the class."""
    node = _definition(finalizer, finalizer.__code__)
    if not (isinstance(node, ast.FunctionDef) and node.args.args):
        return False
    instance, uses = node.args.args[0].arg, 0
    for part in ast.walk(node):
        match part:
            case ast.Name(name) if name in (instance, "super"):
                uses += 1
            case ast.Call(ast.Name("type"), [ast.Name(name)]) | ast.Attribute(
                ast.Name(name), "__class__"
            ) if name == instance:
                uses -= 1
    return uses == 0
