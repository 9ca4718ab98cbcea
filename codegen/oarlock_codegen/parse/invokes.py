"""Checks each `invoke` against the op that it calls, and works out what follows from the call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..cpp import DETAIL, output_name
from ..findings import Findings, quote
from ..model import OUTPUT, Argument, Attribute, Call, Family, Function, Library, Op
from .entries import Entry
from .expressions import NUMBERS, element_type, type_of
from .signatures import print_argument, print_arguments, print_outputs

_IMPLICIT = {
    "Tensor?": ("Tensor",),
    "Tensor[]?": ("Tensor[]",),
    "IntArray": ("int[]", "int64_t[]"),
    "Scalar": NUMBERS,
    "Place": ("{}",),
    "DataType": ("{}",),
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
    elif target.op.is_backward and (not op.is_backward or target.inplace):
        findings.error(entry.invoke, f"'{op.name}' cannot invoke the gradient '{target.name}'")
    elif [out.is_list for out in target.outputs] != [out.is_list for out in op.outputs]:
        returned = print_outputs(target.outputs)
        findings.error(entry.invoke, f"'{target.name}' returns {returned}, unlike '{op.name}'")
    else:
        entry.op = replace(op, invoke=_completed(entry, op, op.invoke, target, findings))


def _completed(entry: Entry, op: Op, call: Call, target: Function, findings: Findings) -> Call:
    assert entry.invoke is not None
    wanted = target.op.args
    # A gradient op is called in its base form, whether or not the entry passes the outputs.
    outputs = [output_name(op, out) for out in op.outputs] if target.op.is_backward else []
    count = len(call.args)
    if outputs and list(call.args[-len(outputs) :]) == outputs:
        count -= len(outputs)
    rest = [_left_to_default(arg) for arg in wanted[count:]]
    if count > len(wanted) or None in rest:
        message = f"'{target.name}' takes {print_arguments(wanted)}, but is given {count}"
        findings.error(entry.invoke, message)
        return call
    args = [_passed(entry, op, call, index, target, findings) for index in range(count)]
    types = (*map(type_of, wanted), *[OUTPUT] * len(outputs))
    return Call(call.func, (*args, *filter(None, rest), *outputs), types)


def _left_to_default(arg: Argument) -> str | None:
    if isinstance(arg, Attribute):
        return arg.default.text if arg.default else None
    return "{}" if arg.optional else None


def _passed(
    entry: Entry, op: Op, call: Call, index: int, target: Function, findings: Findings
) -> str:
    """One argument, converted if C++ would not convert it."""
    text, given, at = call.args[index], call.types[index], entry.invoke_args[index]
    arg = target.op.args[index]
    expected = type_of(arg)
    items = entry.invoke_items.get(index, ())
    kind = f"a list of {' and '.join(dict.fromkeys(items))}" if items else given
    mismatch = f"'{target.name}' takes '{print_argument(arg)}', and {quote(at)} is {kind}"
    if arg.name in target.written:
        always_written = () if op.is_backward else op.functions[0].written
        if text not in always_written or given != expected:
            findings.error(at, f"'{target.name}' would write {quote(at)}, which is read-only here")
    elif given == f"{expected}?":
        return _required(text)
    elif (given, expected) == ("IntArray", "int64_t[]"):
        return f"{DETAIL}::to_vector({text})"
    elif given.startswith("Tensor") and expected in ("Scalar", "IntArray"):
        findings.warning(at, f"'{op.name}' is left out: {mismatch}")
        entry.left_out = True
    elif not _converts(given, expected, items):
        findings.error(at, mismatch)
    elif items and expected == "Tensor[]?":
        return f"std::vector<Tensor>{text}"
    return text


def _required(tensor: str) -> str:
    return f"{DETAIL}::required({tensor})"


def _converts(given: str, expected: str, items: Sequence[str]) -> bool:
    """`items` are the types in a braced list, where C++ refuses to narrow."""
    if given == "{}" and items:
        element = element_type(expected.removesuffix("?"))
        widened = {"int64_t": ("int",), "double": ("float",), "Scalar": NUMBERS}
        return all(item == element or item in widened.get(element or "", ()) for item in items)
    if given == expected or given in _IMPLICIT.get(expected, ()):
        return True
    if given == "{}":
        return element_type(expected) is not None or expected.endswith("?")
    return given in NUMBERS and expected in NUMBERS


def check_cycles(entries: Mapping[str, Entry], library: Library, findings: Findings) -> None:
    """Reports each chain of `invoke`s that comes back to where it began."""
    walk_of: dict[str, str] = {}
    for first in library.ops:
        op: Op | None = first
        while op and op.key in library.by_key and op.key not in walk_of:
            walk_of[op.key] = first.key
            target = library.invoked(op)
            op = target.op if target else None
        if op and walk_of.get(op.key) == first.key and (at := entries[op.key].invoke):
            findings.error(at, f"'{op.name}' invokes itself, through {quote(at)}")


def inherit_effects(ops: Mapping[str, Op], library: Library) -> dict[str, Op]:
    """An op is random, has side effects or returns a view if the op that it invokes does.

    Autograd and the passes over a program rely on these facts.
    """
    done: dict[str, Op] = {}
    for first in ops.values():
        waiting: list[tuple[Op, Function | None]] = []
        op: Op | None = first
        while op and op.key not in done:
            done[op.key] = op
            target = None if op.is_backward else library.invoked(op)
            waiting.append((op, target))
            op = ops.get(target.op.key) if target else None
        for op, target in reversed(waiting):
            if target:
                done[op.key] = _inheriting(op, done.get(target.op.key, target.op), target.inplace)
    return {key: done[key] for key in ops}


def _inheriting(op: Op, invoked: Op, inplace: bool) -> Op:
    assert op.invoke is not None
    passed = dict(zip(invoked.arguments, op.invoke.args, strict=False))
    own = {text: arg.name for arg in op.inputs for text in (arg.name, _required(arg.name))}
    returned = [output for output in invoked.outputs if not output.intermediate]
    outputs = list(op.outputs)
    for index, (mine, theirs) in enumerate(zip(op.outputs, returned, strict=False)):
        if theirs.view_of and not (inplace or mine.view_of or mine.inplace_of):
            outputs[index] = replace(mine, view_of=own.get(passed.get(theirs.view_of, "")))
    return replace(
        op,
        outputs=tuple(outputs),
        random=op.random or invoked.random,
        side_effects=op.side_effects or invoked.side_effects,
    )
