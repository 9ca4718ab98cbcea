"""Turns control flow into operator calls on blocks, which are nested functions.

A block shares its function's variables through `nonlocal`, and returns how it ended: None if it
ran to its end, else `jit__.BREAK`, `jit__.CONTINUE` or `jit__.Return(value)`.
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Iterator, Sequence

from oarlock.jit._rewrite import syntax
from oarlock.jit._rewrite.assignment import mark_doubtful_reads
from oarlock.jit._rewrite.expressions import ExpressionRewriter, items_for, unpacked
from oarlock.jit._rewrite.patterns import SUBJECT, condition_of
from oarlock.jit._rewrite.syntax import at, load, operator, thunk

Body = list[ast.stmt]

_IN_PLACE = {
    getattr(ast, kind): f"i{name}"
    for kind, name in zip(
        "Add Sub Mult MatMult Div FloorDiv Mod Pow BitAnd BitOr BitXor LShift RShift".split(),
        "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split(),
        strict=True,
    )
}


class FunctionRewriter:
    """Rewrites one function, and those inside it, in place."""

    def __init__(self, node: ast.FunctionDef, numbers: Iterator[int] | None = None) -> None:
        self._node = node
        self._numbers = numbers or itertools.count(1)
        self._scope = list(syntax.in_scope(node.body))
        self._globals = self._declared(ast.Global)
        self._nonlocals = self._declared(ast.Nonlocal)
        self._parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        self._locals = syntax.bound_names(node.body) - self._globals - self._nonlocals
        self._is_generator = any(map(syntax.yields, node.body))
        positional = [*node.args.posonlyargs, *node.args.args]
        self._rewriter = ExpressionRewriter(
            positional[0].arg if positional else None,
            cells=frozenset(self._locals | self._nonlocals),
        )
        self._uses_blocks = False
        self._jumps_are_outcomes = False

    def _declared(self, kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
        return {name for part in self._scope if isinstance(part, kind) for name in part.names}

    def rewrite(self) -> None:
        node = self._node
        mark_doubtful_reads(node, self._locals, self._parameters)
        docstring = node.body[:1] if ast.get_docstring(node) is not None else []
        body = node.body[len(docstring) :]
        nested = [statement for statement in body if not isinstance(statement, ast.Return)]
        if syntax.jumps_out(nested) and not self._is_generator:
            private = ast.Tuple([ast.Constant(name) for name in self._private_names()], ast.Load())
            lowered: Body = []
            block = self._block(lowered, "body", body)
            lowered.append(at(node, ast.Return(operator(node, "run", block, private))))
        else:
            lowered = self._lower(body)
        header: Body = [ast.Global(sorted(self._globals))] if self._globals else []
        header += [ast.Nonlocal(sorted(self._nonlocals))] if self._nonlocals else []
        if self._uses_blocks or any(isinstance(part, ast.NamedExpr) for part in self._scope):
            # An annotation makes a name local without assigning it.
            header += [
                ast.AnnAssign(ast.Name(name, ast.Store()), load("object"), None, 1)
                for name in sorted(self._locals - self._parameters)
            ]
        node.body = [*docstring, *header, *lowered] or [ast.Pass()]

    def _private_names(self) -> list[str]:
        """The variables that nothing can read once the function has returned."""
        later: list[ast.AST] = []
        for part in self._scope:
            if isinstance(part, (*syntax.FUNCTIONS, ast.GeneratorExp)):
                later.append(part)
            later += getattr(part, "finalbody", ())
        return sorted((self._locals | self._parameters) - syntax.names_in(later))

    def _block(self, out: Body, label: str, body: Body, parameters: Sequence[str] = ()) -> ast.expr:
        """Append the definition of a block to `out`, and return its name."""
        if not body:
            return syntax.runtime("nothing")
        name = f"{label}_{next(self._numbers)}__"
        bound = syntax.names_bound_by(body)
        shared, module_level = sorted(bound - self._globals), sorted(bound & self._globals)
        header: Body = [ast.Nonlocal(shared)] if shared else []
        header += [ast.Global(module_level)] if module_level else []
        self._uses_blocks = True
        outer, self._jumps_are_outcomes = self._jumps_are_outcomes, True
        lowered = header + self._lower(body) or [ast.Pass()]
        self._jumps_are_outcomes = outer
        definition = ast.parse(f"def {name}(): pass").body[0]
        assert isinstance(definition, ast.FunctionDef)
        definition.args, definition.body = syntax.parameters(parameters), lowered
        out.append(at(body[0], definition))
        return load(name)

    def _lower(self, body: Body) -> Body:
        out: Body = []
        for index, statement in enumerate(body):
            rest = body[index + 1 :]
            jumps = syntax.jumps_out([statement])
            if isinstance(statement, syntax.JUMPS):
                return [*out, self._jump(statement)]
            if isinstance(statement, _Native):
                out.append(self._native(statement.statement))
            elif self._stays_native(statement, jumps):
                out.append(self._native(statement))
            elif jumps:
                return out + self._jumping(statement, rest)
            elif isinstance(statement, ast.If | ast.While | ast.For | ast.Match):
                out.append(at(statement, ast.Expr(self._control(out, statement))))
            else:
                out += self._plain(statement)
        return out

    def _suite(self, body: Body) -> Body:
        return self._lower(body) or ([ast.Pass()] if body else [])

    def _stays_native(self, statement: ast.stmt, jumps: bool) -> bool:
        """A block cannot yield for its function, nor end it without `run`."""
        if not isinstance(statement, ast.If | ast.While | ast.For | ast.Match | ast.Try | ast.With):
            return False
        if jumps and not self._jumps_are_outcomes:
            return True
        return self._is_generator and syntax.yields(statement)

    def _native(self, node: ast.stmt) -> ast.stmt:
        if isinstance(node, ast.If | ast.While):
            node.test = operator(node, "decided", self._rewriter.condition(node.test))
        elif isinstance(node, ast.For):
            node.target = self._rewriter.expression(node.target)
            node.iter = items_for(node.target, self._rewriter.expression(node.iter))
        elif isinstance(node, ast.Match):
            constants = [
                thunk(self._rewriter.expression(copy.deepcopy(part.value)))
                for case in node.cases
                for part in ast.walk(case.pattern)
                if isinstance(part, ast.MatchValue) and isinstance(part.value, ast.Attribute)
            ]
            constants += [
                thunk(self._rewriter.expression(copy.deepcopy(part.cls)))
                for case in node.cases
                for part in ast.walk(case.pattern)
                if isinstance(part, ast.MatchClass)
            ]
            subject = self._rewriter.expression(node.subject)
            node.subject = operator(node, "subject", subject, *constants)
            for case in node.cases:
                if case.guard is not None:
                    case.guard = operator(
                        case.guard, "decided", self._rewriter.condition(case.guard)
                    )
                case.body = self._suite(case.body)
            return node
        else:
            return self._plain(node)[0]
        node.body, node.orelse = self._suite(node.body), self._suite(node.orelse)
        return node

    def _jump(self, node: ast.Return | ast.Break | ast.Continue) -> ast.stmt:
        if not isinstance(node, ast.Return):
            outcome = syntax.runtime("BREAK" if isinstance(node, ast.Break) else "CONTINUE")
            return at(node, ast.Return(outcome)) if self._jumps_are_outcomes else node
        value = self._rewriter.expression(node.value or ast.Constant(None))
        node.value = operator(node, "Return", value) if self._jumps_are_outcomes else value
        return node

    def _jumping(self, node: ast.stmt, rest: Body) -> Body:
        """Lower a statement that may jump, and the statements that follow it."""
        out: Body = []
        if isinstance(node, ast.If) and syntax.always_leaves(node.body):
            node.orelse, rest = node.orelse + rest, []
        elif isinstance(node, ast.If) and syntax.always_leaves(node.orelse):
            node.body, rest = node.body + rest, []
        if isinstance(node, ast.If | ast.While | ast.For | ast.Match):
            outcome = self._control(out, node)
        elif rest:
            outcome = at(node, ast.Call(self._block(out, "guarded", [node]), [], []))
        else:
            return self._plain(node)
        if rest:
            outcome = operator(node, "then", outcome, self._block(out, "rest", rest))
        return [*out, at(node, ast.Return(outcome))]

    def _control(self, out: Body, node: ast.If | ast.While | ast.For | ast.Match) -> ast.expr:
        if isinstance(node, ast.If):
            arms = self._block(out, "then", node.body), self._block(out, "else", node.orelse)
            return operator(node.test, "if_", self._rewriter.condition(node.test), *arms)
        if isinstance(node, ast.Match):
            return self._match(out, node)
        if isinstance(node, ast.For):
            assign = at(node.target, ast.Assign([node.target], load("item__")))
            head = self._rewriter.expression(node.iter)
            body = self._block(out, "loop", [assign, *node.body], ["item__"])
        elif self._rewriter.can_delay(node.test):
            head = thunk(self._rewriter.condition(node.test))
            body = self._block(out, "loop", node.body)
        else:
            head = self._block(out, "test", [at(node.test, _Test(node.test))])
            body = self._block(out, "loop", node.body)
        name = "for_" if isinstance(node, ast.For) else "while_"
        return operator(node, name, head, body, self._block(out, "else", node.orelse))

    def _match(self, out: Body, node: ast.Match) -> ast.expr:
        subject, node.subject = self._rewriter.expression(node.subject), load(SUBJECT)
        conditions = list(filter(None, (condition_of(case.pattern) for case in node.cases)))
        if len(conditions) < len(node.cases):
            block = self._block(out, "match", [at(node, _Native(node))], [SUBJECT])
            return operator(node, "split", block, subject)
        blocks: list[ast.expr] = []
        for case, condition in zip(node.cases, conditions, strict=True):
            if case.guard is not None:
                condition = at(condition, ast.BoolOp(ast.And(), [condition, case.guard]))
            test: Body = [at(condition, _Test(condition))]
            if (name := getattr(case.pattern, "name", None)) is not None:
                test.insert(0, at(condition, syntax.store(name, load(SUBJECT))))
            blocks += self._block(out, "test", test, [SUBJECT]), self._block(out, "case", case.body)
        return operator(node, "match_", subject, *blocks)

    def _plain(self, node: ast.stmt) -> Body:
        """Lower a statement that keeps its form."""
        rewriter = self._rewriter
        match node:
            case _Test():
                return [at(node, ast.Return(rewriter.condition(node.test)))]
            case ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
                return []
            case ast.AnnAssign(value=ast.expr() as value):
                return self._plain(ast.copy_location(ast.Assign([node.target], value), node))
            case ast.FunctionDef():
                self._nested_function(node)
            case ast.AsyncFunctionDef() | ast.ClassDef():
                what = "a class" if isinstance(node, ast.ClassDef) else "an async function"
                return [ast.Expr(operator(node, "refuse_definition", ast.Constant(what))), node]
            case ast.ImportFrom():
                names = [ast.Constant(alias.name) for alias in node.names]
                module = ast.Constant("." * node.level + (node.module or ""))
                return [node, ast.Expr(operator(node, "imported", module, *names))]
            case ast.Assert():
                return [self._assert(node)]
            case ast.Raise(exc=ast.expr() as error, cause=cause):
                if isinstance(error, ast.Call):
                    error = rewriter.visit_Call(error, shows_text=True)
                else:
                    error = rewriter.expression(error)
                causes = [rewriter.expression(cause)] if cause else []
                node.exc, node.cause = operator(node, "raise_", error, *causes), None
            case ast.With():
                _unpack_in_the_body(node)
                for item in node.items:
                    rewriter.generic_visit(item)
                    item.context_expr = operator(item.context_expr, "managed", item.context_expr)
                entered = ast.withitem(operator(node, "entered"), None)
                node.items = [each for item in node.items for each in (item, entered)]
                node.body = self._suite(node.body)
            case ast.Try() | ast.TryStar():
                self._try(node)
            case ast.AugAssign(target=ast.Name(id=name)):
                how, value = ast.Constant(_IN_PLACE[type(node.op)]), rewriter.expression(node.value)
                result = operator(node, "updated", how, load(name), value)
                return [at(node, syntax.store(name, result))]
            case ast.AugAssign(target=ast.Attribute() | ast.Subscript() as target):
                owner = rewriter.expression(target.value)
                if isinstance(target, ast.Subscript):
                    target.slice = rewriter.expression(target.slice)
                target.value = operator(target, "for_updating", owner)
                node.value = rewriter.expression(node.value)
            case ast.Assign([_, _, *_] as targets) if any(map(_unpacks, targets)):
                first = syntax.store("value__", node.value)
                parts = [first, *(ast.Assign([target], load("value__")) for target in targets)]
                return [each for part in parts for each in self._plain(at(node, part))]
            case _:
                rewriter.generic_visit(node)
                if isinstance(node, ast.Assign):
                    node.value = unpacked(node.targets[0], node.value)
                    shared = syntax.bound_names(node.targets) & (self._globals | self._nonlocals)
                    notes = (operator(node, "stored", thunk(load(name))) for name in sorted(shared))
                    return [node, *map(ast.Expr, notes)]
        return [node]

    def _nested_function(self, node: ast.FunctionDef) -> None:
        node.decorator_list = [
            operator(decorator, "decorator", self._rewriter.expression(decorator))
            for decorator in node.decorator_list
        ]
        arguments = node.args
        arguments.defaults = [self._rewriter.expression(value) for value in arguments.defaults]
        arguments.kw_defaults = [
            value and self._rewriter.expression(value) for value in arguments.kw_defaults
        ]
        FunctionRewriter(node, self._numbers).rewrite()

    def _assert(self, node: ast.Assert) -> ast.stmt:
        if not self._rewriter.can_delay(node):
            self._rewriter.generic_visit(node)
            return node
        message = [] if node.msg is None else [thunk(self._rewriter.message(node.msg))]
        check = operator(node, "assert_", self._rewriter.condition(node.test), *message)
        return at(node, ast.If(load("__debug__"), [ast.Expr(check)], []))

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        outcomes = self._jumps_are_outcomes
        body: Body = []
        if outcomes and node.orelse and syntax.jumps_out(node.body):
            # The else clause runs only on the paths where the body did not jump.
            attempt = ast.Call(self._block(body, "try", node.body), [], [])
            body.append(at(node, syntax.store("outcome__", attempt)))
            orelse: Body = []
            rest = self._block(orelse, "else", node.orelse)
            node.orelse = [*orelse, ast.Return(operator(node, "then", load("outcome__"), rest))]
        else:
            body, node.orelse = self._suite(node.body), self._suite(node.orelse)
        for handler in node.handlers:
            handler.body = self._suite(handler.body)
        if node.handlers:
            caught = [handler.type or load("BaseException") for handler in node.handlers]
            catching = operator(node, "catching", thunk(ast.Tuple(caught, ast.Load())))
            body = [at(node, ast.With([ast.withitem(catching, None)], body))]
            screen = ast.ExceptHandler(operator(node, "screen"), None, [ast.Pass()])
            node.handlers.insert(0, ast.copy_location(screen, node))
        node.body = body
        if node.finalbody:
            self._finally(node)

    def _finally(self, node: ast.Try | ast.TryStar) -> None:
        """Lower the finally clause, and tell the tracer of it for the rest of the statement."""
        rest = ast.copy_location(type(node)(node.body, node.handlers, node.orelse, []), node)
        guarded: Body = [rest] if node.handlers else node.body
        jumps = syntax.jumps_out(node.finalbody)
        is_block = not jumps and not any(map(syntax.yields, node.finalbody))
        node.body, node.handlers, node.orelse = [], [], []
        blocks = [self._block(node.body, "finally", node.finalbody)] if is_block else []
        cleaning_up = ast.withitem(operator(node, "cleaning_up", *blocks), None)
        node.body.append(at(node, ast.With([cleaning_up], guarded)))
        if is_block:
            node.finalbody = [at(node.finalbody[0], ast.Expr(ast.Call(blocks[0], [], [])))]
        elif jumps and self._jumps_are_outcomes:
            final: Body = []
            ran = ast.Call(self._block(final, "finally", node.finalbody), [], [])
            final.append(at(node, syntax.store("final__", ran)))
            jumped = operator(node, "jumped", load("final__"))
            node.finalbody = [*final, at(node, ast.If(jumped, [ast.Return(load("final__"))], []))]
        else:
            node.finalbody = self._suite(node.finalbody)


def _unpacks(target: ast.expr | None) -> bool:
    return isinstance(target, ast.Tuple | ast.List)


def _unpack_in_the_body(node: ast.With) -> None:
    """Make an assignment of the first `as (a, b)`, and an inner statement of the items after it."""
    for count, item in enumerate(node.items, 1):
        if item.optional_vars is not None and _unpacks(item.optional_vars):
            rest = node.items[count:]
            body: Body = [at(node, ast.With(rest, node.body))] if rest else node.body
            assign = at(node, ast.Assign([item.optional_vars], load("entered__")))
            node.items, node.body = node.items[:count], [assign, *body]
            item.optional_vars = ast.Name("entered__", ast.Store())
            return


class _Native(ast.stmt):
    """A statement that is the whole of a block, and keeps its form there."""

    _fields = ("statement",)

    def __init__(self, statement: ast.stmt) -> None:
        self.statement = statement


class _Test(ast.stmt):
    """A loop's condition as the whole of a block, which returns it."""

    _fields = ("test",)

    def __init__(self, test: ast.expr) -> None:
        self.test = test
