"""The operator reference, in Markdown."""

import html
import re

from ..model import Family, Library, Op
from . import _python as py
from .files import NOTICE, Files, Options

_CODE_SPAN = re.compile(r"(`[^`\n]+`)")
_MARKUP = re.compile(r"[\\`*_\[\]#|~]")
_LIST_MARK = re.compile(r"^([0-9]+(?=[.)](?: |$))|(?=[-+]))")


def emit(library: Library, options: Options) -> Files:
    lines = [f"<!-- {NOTICE} -->", "# Operators", ""]
    lines += [
        "Each entry gives the Python signature, and where it is exported. One with no such line is",
        "reached through a Python wrapper, or from C++. None for an argument means its default.",
    ]
    for family in Family:
        ops = [op for op in library.forward_ops if op.family is family]
        if ops:
            lines += ["", f"## {family.value.capitalize()}"]
        for op in sorted(ops, key=lambda op: op.name):
            lines += _entry(library, op)
    return {"operators.md": "\n".join([*lines, ""])}


def _as_text(description: str) -> str:
    """Keeps code spans, and lets nothing else be read as Markdown or HTML."""
    printable = "".join(char if char.isprintable() else " " for char in description)
    pieces = _CODE_SPAN.split(" ".join(printable.split()))
    pieces[::2] = [_MARKUP.sub(r"\\\g<0>", html.escape(p, quote=False)) for p in pieces[::2]]
    return _LIST_MARK.sub(r"\1\\", "".join(pieces))


def _entry(library: Library, op: Op) -> list[str]:
    lines = ["", f"### `{op.key}`", ""]
    for function in op.functions:
        signature = py.signature(py.shown_parameters(library, function))
        lines += [f"    {name}{signature}" for name in py.public_names(function)]
    if op.description:
        lines += ["", _as_text(op.description)]
    facts = []
    if op.python:
        facts.append(f"In {', '.join(f'`{place}`' for place in op.python)}.")
    for parameter in py.parameters(op.functions[0]):
        facts += [f"`{name}` also names `{parameter.name}`." for name in parameter.other_names]
    facts += [f"It also takes the arguments of `{key}`." for key in op.python_overloads]
    facts += [f"Dtypes of `{name}`: {', '.join(dtypes)}." for name, dtypes in op.dtypes]
    if op.is_recorded_in_parts:
        facts.append("A composite, with the gradients of its parts.")
    else:
        facts.append("Has a gradient." if op.backward else "Has no gradient of its own.")
    facts += ["Has side effects."] * op.side_effects
    return [*lines, "", " ".join(facts)]
