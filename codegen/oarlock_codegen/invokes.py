"""Checks each `invoke` against the op that it calls."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

from .entries import Entry
from .expressions import NUMBERS, element_type, type_of
from .findings import Findings, quote
from .model import OUTPUT, Attribute, Family, Function, Library, Op
from .signatures import print_argument, print_arguments, print_outputs

_IMPLICIT = {
    "Tensor?": ("Tensor",),
    "Tensor[]?": ("Tensor[]",),
    "IntArray": ("int[]", "int64_t[]"),
    "Scalar": NUMBERS,
    "Place": ("{}",),
}


def check_invoke(entry: Entry, library: Library, findings: Findings) -> None:
    """Completes the entry's call with the defaults that it leaves out, or leaves the entry out."""
    op = entry.op
    if op is None or op.invoke is None or entry.invoke is None or entry.left_out:
        return
    target = library.invoked(op)
    if target is None:
        if not op.invoke.func.endswith("_impl"):
            is_sparse = op.family is Family.SPARSE
            known = chain(library.forward_ops, library.builtins)
            near = (other.name for other in known if (other.family is Family.SPARSE) == is_sparse)
            message = f"'{op.name}' is left out: it invokes {quote(entry.invoke)}, which is no op"
            findings.warning(entry.invoke, message, near)
            entry.left_out = True
        return
    if target.op.is_backward and not op.is_backward:
        findings.error(entry.invoke, f"a forward op cannot invoke the gradient '{target.name}'")
    elif [out.is_list for out in target.outputs] != [out.is_list for out in op.outputs]:
        returned = print_outputs(target.outputs)
        findings.error(entry.invoke, f"'{target.name}' returns {returned}, unlike '{op.name}'")
    elif target.op.is_backward:
        message = f"'{op.name}' is left out: it invokes the gradient '{target.name}'"
        findings.warning(entry.invoke, f"{message}, and only forward ops can be invoked")
        entry.left_out = True
    else:
        _check_arguments(entry, op, target, findings)


def _check_arguments(entry: Entry, op: Op, target: Function, findings: Findings) -> None:
    assert op.invoke is not None and entry.invoke is not None
    call, wanted = op.invoke, target.op.args
    rest = wanted[len(call.args) :]
    if len(call.args) > len(wanted) or not all(
        arg.default if isinstance(arg, Attribute) else arg.optional for arg in rest
    ):
        message = f"'{target.name}' takes {print_arguments(wanted)}, but is given {len(call.args)}"
        findings.error(entry.invoke, message)
        return
    always_written = op.functions[0].written if not op.is_backward else frozenset()
    args = []
    for text, given, at, arg in zip(call.args, call.types, entry.invoke_args, wanted, strict=False):
        expected = type_of(arg)
        mismatch = f"'{target.name}' takes '{print_argument(arg)}', and {quote(at)} is {given}"
        if arg.name in target.written and (text not in always_written or given != expected):
            findings.error(at, f"'{target.name}' would write {quote(at)}, which is read-only here")
        elif given == f"{expected}?":
            text = f"::oarlock::detail::required({text})"
        elif given.startswith("Tensor") and expected in ("Scalar", "IntArray"):
            findings.warning(at, f"'{op.name}' is left out: {mismatch}")
            entry.left_out = True
        elif not _converts(given, expected):
            findings.error(at, mismatch)
        args.append(text)
    args += [
        arg.default.text if isinstance(arg, Attribute) and arg.default else "{}" for arg in rest
    ]
    types = tuple(type_of(arg) for arg in wanted)
    entry.op = replace(op, invoke=replace(call, args=tuple(args), types=types))


def _converts(given: str, expected: str) -> bool:
    if given == expected != OUTPUT or given in _IMPLICIT.get(expected, ()):
        return True
    if given == "{}":
        return element_type(expected) is not None or expected.endswith("?")
    return given in NUMBERS and expected in NUMBERS


def check_cycles(entries: Mapping[str, Entry], library: Library, findings: Findings) -> None:
    """Reports each chain of `invoke`s that comes back to where it began."""
    walk_of: dict[str, str] = {}
    for first in library.ops:
        op: Op | None = first
        while op and op.key not in walk_of:
            walk_of[op.key] = first.key
            target = library.invoked(op)
            op = target.op if target else None
        if op and walk_of[op.key] == first.key and (at := entries[op.key].invoke):
            findings.error(at, f"'{op.name}' invokes itself, through {quote(at)}")
