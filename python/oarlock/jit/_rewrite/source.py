"""Finds the syntax tree that a code object was compiled from, and compiles trees like it."""

from __future__ import annotations
import __future__

import ast
import dis
import functools
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType

RUNTIME = "jit__"

Definition = ast.FunctionDef | ast.Lambda

# How these are laid out depends on the enclosing module, and says nothing about the source.
_LAYOUT_OPS = frozenset({"NOP", "PUSH_NULL", "EXTENDED_ARG", "COPY_FREE_VARS"})


def find_definition(function: FunctionType) -> Definition | None:
    """The function's source, unless it has none or its file was edited after it was compiled."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    for node in _candidates(code, lines):
        try:
            compiled = compile_like(node, code)
        except SyntaxError:
            continue
        # pytest compiles its own version of each assert, so there is nothing to compare with.
        if _has_pytest_asserts(code) or _fingerprint(compiled) == _fingerprint(code):
            return node
    return None


def compile_like(node: Definition, original: CodeType) -> CodeType:
    """Compile `node` with the free variables, private names and file name of `original`."""
    # Leading underscores do not change name mangling, and keep the class from hiding a global.
    parameters = ", ".join(dict.fromkeys([RUNTIME, *original.co_freevars]))
    module = ast.parse(f"def outer__({parameters}):\n class ___{_class_name(original)}: pass")
    outer = module.body[0]
    assert isinstance(outer, ast.FunctionDef) and isinstance(outer.body[0], ast.ClassDef)
    statement = node if isinstance(node, ast.FunctionDef) else ast.Expr(node)
    outer.body[0].body = [ast.copy_location(statement, node)]
    flags = original.co_flags & __future__.annotations.compiler_flag
    code: CodeType = compile(module, original.co_filename, "exec", flags, dont_inherit=True)
    for _ in ("outer function", "class", "definition"):
        code = nested_code(code)[-1]
    return code


def nested_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


@functools.lru_cache(maxsize=64)
def instructions(code: CodeType) -> list[tuple[str, object]]:
    """Each instruction's name and argument, spelt alike wherever the function was compiled."""
    return [
        (
            "LOAD_ATTR" if step.opname == "LOAD_METHOD" else step.opname,
            None if step.opcode in dis.hasjrel else step.argval,
        )
        for step in dis.get_instructions(code)
        if step.opname not in _LAYOUT_OPS
    ]


def _fingerprint(code: CodeType) -> list[object]:
    return [
        (name, _fingerprint(value) if isinstance(value, CodeType) else _spelling(value))
        for name, value in instructions(code)
    ]


def _spelling(value: object) -> object:
    if isinstance(value, str) and "<locals>" in value:
        return None
    return value if isinstance(value, frozenset) else repr(value)


def _has_pytest_asserts(code: CodeType) -> bool:
    return "@pytest_ar" in code.co_names or any(map(_has_pytest_asserts, nested_code(code)))


def _class_name(code: CodeType) -> str:
    """The innermost class around `code`. In a qualified name, `<locals>` follows each function."""
    parts = code.co_qualname.split(".")
    classes = [
        name
        for name, following in zip(parts, parts[1:], strict=False)  # noqa: RUF007
        if name.isidentifier() and following != "<locals>"
    ]
    return classes[-1] if classes else ""


def _candidates(code: CodeType, lines: list[str]) -> Iterator[Definition]:
    if not lines:
        return
    first = code.co_firstlineno
    if code.co_name != "<lambda>":
        # Parsing the function's own lines is much quicker than parsing its file.
        last = max((end for _, end, _, _ in code.co_positions() if end), default=first)
        own = lines[first - 1 : last]
        header = "if 1:\n" if own and own[0][:1].isspace() else "\n" * (first > 1)
        yield from _definitions("\n" * (first - 2) + header + "".join(own), code)
    yield from _definitions("".join(lines), code)


def _definitions(text: str, code: CodeType) -> Iterator[Definition]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = min([node.lineno, *(part.lineno for part in node.decorator_list)])
        elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
            first = node.lineno
        else:
            continue
        if first == code.co_firstlineno:
            yield _without_header(node)


def _without_header(node: Definition) -> Definition:
    """Drop what ran when the function was defined: decorators, annotations, type parameters."""
    if isinstance(node, ast.FunctionDef):
        node.decorator_list, node.returns = [], None
        setattr(node, "type_params", [])  # noqa: B010 (no such field in Python 3.11)
        for part in ast.walk(node.args):
            if isinstance(part, ast.arg):
                part.annotation = None
    return node
