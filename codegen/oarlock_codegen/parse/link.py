"""Joins entries into a Library, checking what they say about one another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..cpp import DETAIL
from ..findings import Findings, quote
from ..model import Gradient, Input, Library, Op, key_of
from ..names import gradient_names, python_name
from .entries import Entry
from .gradients import check_backward
from .inlining import link_formulas
from .invokes import check_cycles, check_invoke, inherit_effects
from .npu import check_npu_kernels


def link(
    all_entries: Iterable[Entry],
    name: str,
    builtins: Sequence[Op],
    forward_only: bool,
    findings: Findings,
) -> Library:
    """With `forward_only`, no backward file was read, so `backward` keys are not followed."""
    entries = _by_key(all_entries, findings)
    generated = [entry for entry in entries.values() if entry.generated]
    _check_function_names(generated, builtins, findings)
    _check_overloads(generated, findings)

    draft = Library(tuple(e.op for e in generated if e.op), name, builtins=tuple(builtins))
    for entry in generated:
        invoked = entries.get(key_of(entry.family, entry.invoke.value)) if entry.invoke else None
        if invoked is None or invoked.op:
            check_invoke(entry, draft, findings)
    check_cycles(entries, draft, findings)

    ops = {
        entry.key: _finished(entry, entry.op, draft, findings) for entry in generated if entry.op
    }
    ops = link_formulas(inherit_effects(ops, draft), entries, draft, findings)
    npu_keys = {key: entry.npu for key, entry in entries.items() if entry.npu}
    check_npu_kernels(replace(draft, ops=tuple(ops.values())), npu_keys, findings)
    gradients = {}
    unclaimed = {key: entry for key, entry in entries.items() if entry.is_backward}
    for entry in () if forward_only else entries.values():
        if backward := _backward_of(entry, entries, findings):
            unclaimed.pop(backward.key, None)
            used = entry.generated and backward.generated
            with findings.harmless(not used):
                wiring = check_backward(backward, entry.op, findings)
            if used and wiring and entry.op:
                gradients[entry.key] = Gradient(ops[backward.key], *wiring)
    for entry in unclaimed.values():
        _check_unclaimed(entry, entries, findings)
    left_out = frozenset(entry.key for entry in generated if entry.left_out)
    return Library(tuple(ops.values()), name, gradients, tuple(builtins), left_out)


def _by_key(entries: Iterable[Entry], findings: Findings) -> dict[str, Entry]:
    unique: dict[str, Entry] = {}
    for entry in entries:
        first = unique.setdefault(entry.key, entry)
        if first is not entry:
            message = f"{quote(entry.name)} is declared twice; the first is at {_place(first)}"
            findings.error(entry.name, message)
    return unique


def _place(entry: Entry) -> str:
    return f"line {entry.name.position()[0]} of {entry.name.document.path}"


def _check_function_names(
    entries: Iterable[Entry], builtins: Iterable[Op], findings: Findings
) -> None:
    """Two ops with different names can still ask for one function: `add_` and `add` in place."""
    # A qualified built-in op reserves nothing, so that adding one breaks no user's library.
    reserved = [name for op in builtins if not op.qualified for name in _spellings(op)]
    owners: dict[str, Entry | None] = dict.fromkeys(reserved)
    for entry in entries:
        for name in _spellings(entry.op) if entry.op else ():
            owner = owners.setdefault(name, entry)
            if owner is not entry:
                other = f"{quote(owner.name)} at {_place(owner)}" if owner else "a built-in op"
                message = f"{quote(entry.name)} needs the function {name}, as does {other}"
                findings.error(entry.name, message)
                break


def _check_overloads(entries: Sequence[Entry], findings: Findings) -> None:
    forward = {entry.key: entry.name.value for entry in entries if not entry.is_backward}
    for entry in entries:
        for name in entry.overloads:
            if key_of(entry.family, name.value) not in forward:
                message = f"'python_overloads' names {quote(name)}, which is not a forward op"
                findings.error(name, message, forward.values())


def _spellings(op: Op) -> list[str]:
    """The op's functions in C++, with their autograd forms, and in Python."""
    scope = key_of(op.family, "")
    names: list[str] = []
    for function in op.functions:
        name = function.name
        names += (function.key, f"{scope}{name.rstrip('_')}{'_inplace' * function.inplace}_ad_func")
        if len(function.outputs) < len(op.outputs):
            names.append(function.with_intermediates.key)
        if not op.is_backward:
            names.append(f"{python_name(function.key.replace('.', '_'))} in Python")
            for public in function.python_names:
                names += [f"{home}.{python_name(public)} in Python" for home in op.python]
                if op.python_names and not op.python:
                    names.append(f"{python_name(public)} in Python")
    return names


def _backward_of(entry: Entry, entries: Mapping[str, Entry], findings: Findings) -> Entry | None:
    if entry.backward is None:
        return None
    name = quote(entry.backward)
    backward = entries.get(key_of(entry.family, entry.backward.value))
    if backward is None:
        near = (other.name.value for other in entries.values() if other.is_backward)
        findings.warning(entry.backward, f"the backward op {name} is not declared", near)
        return None
    if not backward.is_backward:
        findings.error(entry.backward, f"{name} is a forward op, not a backward one")
        return None
    if backward.forward and backward.forward.value != entry.name.value:
        message = f"{quote(entry.name)} has the backward op {name}, whose 'forward' clause names"
        findings.warning(entry.backward, f"{message} {quote(backward.forward)}")
        findings.warning(backward.forward, f"{message} {quote(backward.forward)}")
    if entry.generated and not backward.generated:
        message = f"{name} is not used without 'support_dygraph_mode : true'"
        findings.warning(entry.backward, message)
    return backward


def _check_unclaimed(entry: Entry, entries: Mapping[str, Entry], findings: Findings) -> None:
    """No op names this backward entry. It still gets an API, but nothing records it."""
    if entry.forward is None:
        return
    forward = entries.get(key_of(entry.family, entry.forward.value))
    if forward is None:
        near = (other.name.value for other in entries.values() if other.backward)
        findings.warning(
            entry.forward, f"the forward op {quote(entry.forward)} is not declared", near
        )
    elif forward.backward is None or key_of(entry.family, forward.backward.value) in entries:
        message = f"{quote(entry.forward)} does not name {quote(entry.name)} as its 'backward'"
        findings.warning(entry.forward, message)
    with findings.harmless():
        check_backward(entry, forward.op if forward else None, findings)


def _finished(entry: Entry, op: Op, library: Library, findings: Findings) -> Op:
    if op.is_backward and any(out.is_list and out.size is None for out in op.outputs):
        op = _with_gradient_sizes(entry, op, library, findings)
    if not entry.left_out:
        return op
    outputs = tuple(replace(output, size=None) for output in op.outputs)
    return replace(op, outputs=outputs, infer_meta=None, kernel=None, invoke=None)


def _lists_as_long_as(op: Op, library: Library) -> dict[str, str]:
    """For lists that the forward op takes, the argument of its gradient `op` that is as long."""
    taken = [arg.name for arg in op.inputs if arg.is_list]
    found = {name: name for name in taken}
    forward = library.by_key.get(key_of(op.family, op.forward.name)) if op.forward else None
    if op.forward is None or forward is None:
        return found
    restated = [arg.name for arg in op.forward.args if isinstance(arg, Input)]
    by_length = {
        _length(arg.name): name for arg, name in zip(forward.inputs, restated, strict=False)
    }
    required = [arg.name for arg in op.inputs if arg.is_list and not arg.optional]
    for output, renamed in zip(forward.outputs, op.forward.outputs, strict=False):
        for name in (renamed.name, *gradient_names(renamed.name)):
            if output.size in by_length and name in required:
                found.setdefault(by_length[output.size], name)
    return found


def _length(name: str) -> str:
    return f"{DETAIL}::length({name})"


def _with_gradient_sizes(entry: Entry, op: Op, library: Library, findings: Findings) -> Op:
    """A list of gradients with no size is as long as the list that they belong to."""
    sizes = {
        name: _length(argument)
        for owner, argument in _lists_as_long_as(op, library).items()
        for name in gradient_names(owner)
    }
    outputs = []
    for output in op.outputs:
        size = output.size or sizes.get(output.name) if output.is_list else None
        if output.is_list and size is None and not entry.left_out:
            message = f"'{op.name}' is left out: '{output.name}' needs a size, as in {{x.size()}}"
            findings.warning(entry.output_at(output.name), message)
            entry.left_out = True
        outputs.append(replace(output, size=size))
    return replace(op, outputs=tuple(outputs))
