"""Joins entries into a Library, checking what they say about one another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from .entries import Entry
from .findings import Findings, quote
from .gradients import Wiring, check_clause, gradient_names, wire
from .invokes import check_cycles, check_invoke
from .model import Gradient, Input, Library, Op, key_of
from .names import python_name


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

    draft = Library(tuple(e.op for e in generated if e.op), name, builtins=tuple(builtins))
    for entry in generated:
        invoked = entries.get(key_of(entry.family, entry.invoke.value)) if entry.invoke else None
        if invoked is None or invoked.op:
            check_invoke(entry, draft, findings)
    check_cycles(entries, draft, findings)

    wirings = {
        key: wiring
        for key, entry in entries.items()
        if entry.is_backward and (wiring := _check_backward(entry, entries, findings))
    }
    ops = {entry.key: _finished(entry, entry.op, findings) for entry in generated if entry.op}
    gradients = {}
    for entry in () if forward_only else entries.values():
        backward = _backward_of(entry, entries, findings)
        if backward and entry.key in ops and backward.key in ops and backward.key in wirings:
            gradients[entry.key] = Gradient(ops[backward.key], *wirings[backward.key])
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
    return f"line {entry.name.position()[0]} of {entry.name.origin.document.path}"


def _check_function_names(
    entries: Iterable[Entry], builtins: Iterable[Op], findings: Findings
) -> None:
    """Two ops with different names can still ask for one function: `add_` and `add` in place."""
    owners: dict[str, Entry | None] = {name: None for op in builtins for name in _spellings(op)}
    for entry in entries:
        for name in _spellings(entry.op) if entry.op else ():
            owner = owners.setdefault(name, entry)
            if owner is not entry:
                other = f"{quote(owner.name)} at {_place(owner)}" if owner else "a built-in op"
                message = f"{quote(entry.name)} needs the function '{name}', as does {other}"
                findings.error(entry.name, message)
                break


def _spellings(op: Op) -> list[str]:
    names = []
    for function in op.functions:
        names += [python_name(function.name), function.with_intermediates.name]
        if function.inplace:
            names.append(function.name.removesuffix("_") + "_inplace")  # Its autograd function.
    return [key_of(op.family, name) for name in dict.fromkeys(names)]


def _check_backward(
    entry: Entry, entries: Mapping[str, Entry], findings: Findings
) -> Wiring | None:
    if entry.op is None or entry.op.forward is None or entry.forward is None:
        return None
    forward = entries.get(key_of(entry.family, entry.forward.value))
    if forward is None:
        near = (other.name.value for other in entries.values() if other.backward)
        message = f"the forward op {quote(entry.forward)} is not declared"
        findings.warning(entry.forward, message, near)
    elif forward.backward is None:
        message = f"{quote(entry.forward)} has no 'backward', so {quote(entry.name)} is not used"
        findings.warning(entry.forward, message)
    if forward is None or forward.op is None:
        wire(entry, None, findings)
        return None
    agrees = check_clause(entry.op.forward, entry.forward, forward.op, findings)
    wiring = wire(entry, forward.op if agrees else None, findings)
    return wiring if agrees else None


def _backward_of(entry: Entry, entries: Mapping[str, Entry], findings: Findings) -> Entry | None:
    if entry.backward is None:
        return None
    name = quote(entry.backward)
    backward = entries.get(key_of(entry.family, entry.backward.value))
    if backward is None:
        near = (other.name.value for other in entries.values() if other.is_backward)
        findings.warning(entry.backward, f"the backward op {name} is not declared", near)
    elif not backward.is_backward:
        findings.error(entry.backward, f"{name} is a forward op, not a backward one")
    elif backward.forward and backward.forward.value != entry.name.value:
        message = f"{name} is the gradient of {quote(backward.forward)}, not {quote(entry.name)}"
        findings.warning(entry.backward, message)
    elif entry.generated and not backward.generated:
        findings.warning(
            entry.backward, f"{name} is not used without 'support_dygraph_mode : true'"
        )
    else:
        return backward
    return None


def _finished(entry: Entry, op: Op, findings: Findings) -> Op:
    if op.is_backward and any(out.is_list and out.size is None for out in op.outputs):
        op = _with_gradient_sizes(entry, op, findings)
    if not entry.left_out:
        return op
    outputs = tuple(replace(output, size=None) for output in op.outputs)
    return replace(op, outputs=outputs, infer_meta=None, kernel=None, invoke=None)


def _with_gradient_sizes(entry: Entry, op: Op, findings: Findings) -> Op:
    """A list of gradients with no size is as long as the list that they belong to."""
    sizes = {
        name: f"::oarlock::detail::length({arg.name})"
        for arg in op.args
        if isinstance(arg, Input) and arg.is_list
        for name in gradient_names(arg.name)
    }
    outputs = []
    for output in op.outputs:
        size = output.size or sizes.get(output.name) if output.is_list else None
        if output.is_list and size is None and not entry.left_out:
            message = f"'{op.name}' is left out: '{output.name}' needs a size, as in {{x.size()}}"
            findings.warning(entry.outputs[output.name], message)
            entry.left_out = True
        outputs.append(replace(output, size=size))
    return replace(op, outputs=tuple(outputs))
