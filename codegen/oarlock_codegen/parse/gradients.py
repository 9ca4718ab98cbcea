"""Checks a backward entry against a forward op, and works out how the two connect."""

from collections.abc import Iterable, Mapping, Sequence

from ..findings import TYPO_LIKENESS, Findings, nearest, quote
from ..model import Attribute, Input, Op, Output, Role, Signature, Source
from ..names import gradient_names
from ..text import Text
from .entries import Entry
from .expressions import NUMBERS
from .signatures import print_argument, print_arguments, print_outputs

# Attributes of one kind convert to one another.
_CONVERTIBLE = (
    {*NUMBERS, "Scalar"},
    {"IntArray", "int[]", "int64_t[]"},
    {"float[]", "double[]"},
)

Wiring = tuple[tuple[Source, ...], tuple[int | None, ...]]


def check_backward(entry: Entry, forward: Op | None, findings: Findings) -> Wiring | None:
    """What each argument and output of a backward entry stands for in `forward`.

    Without `forward`, the entry is checked against its own clause alone. The result means
    something only if no error was reported.
    """
    if entry.op is None or entry.op.forward is None or entry.forward is None:
        return None
    clause = entry.op.forward
    if forward and not _check_clause(clause, entry.forward, forward, findings):
        forward = None
    inputs = [arg for arg in clause.args if isinstance(arg, Input)]
    tensors: dict[str, tuple[Source, Input | Output]] = {}
    for index, output in enumerate(clause.outputs):
        for name in gradient_names(output.name):
            tensors[name] = (Source(Role.OUTPUT_GRAD, index), output)
    tensors |= {out.name: (Source(Role.OUTPUT, i), out) for i, out in enumerate(clause.outputs)}
    tensors |= {arg.name: (Source(Role.INPUT, i), arg) for i, arg in enumerate(inputs)}
    sources = tuple(
        _tensor_source(arg, entry, clause, tensors, findings)
        if isinstance(arg, Input)
        else _attribute_source(arg, entry, clause, forward, findings)
        for arg in entry.op.args
    )
    targets = _targets(entry, entry.op, clause, inputs, findings)
    if forward:
        _check_skipped_outputs(entry, entry.op, sources, forward, findings)
        _check_optional_inputs(entry, entry.op, (sources, targets), forward, findings)
    return sources, targets


def _check_optional_inputs(
    entry: Entry, op: Op, wiring: Wiring, forward: Op, findings: Findings
) -> None:
    """A gradient that needs an input fails whenever the op was called without it."""
    sources, targets = wiring
    for arg, source in zip(op.args, sources, strict=True):
        if source.role is not Role.INPUT or not isinstance(arg, Input) or arg.optional:
            continue
        # If it gives only that input's gradient, it does not run without it.
        if forward.inputs[source.index].optional and set(targets) != {source.index}:
            at = entry.argument_at(arg.name)
            message = f"{quote(at)} is optional in '{forward.name}', so '{op.name}' must list it"
            findings.warning(at, f"{message} under 'optional' too")


def _check_skipped_outputs(
    entry: Entry, op: Op, sources: Sequence[Source], forward: Op, findings: Findings
) -> None:
    """An output that `read_for` names cannot be computed just because the next order takes it."""
    skipped = {use.output for arg in forward.inputs for use in arg.read_for}
    for arg, source in zip(op.args, sources, strict=True) if skipped else ():
        if source.role not in (Role.OUTPUT, Role.OUTPUT_GRAD) or not isinstance(arg, Input):
            continue
        output = forward.outputs[source.index].name
        if output in skipped and (arg.is_list or not arg.optional):
            at = entry.argument_at(arg.name)
            reason = f"the 'read_for' of '{forward.name}' lets it leave out '{output}'"
            findings.error(at, f"{quote(at)} must be an optional Tensor, since {reason}")


def _check_clause(clause: Signature, at: Text, op: Op, findings: Findings) -> bool:
    """Whether the clause's tensors and outputs line up with the op's. Their names may differ."""
    subject = f"the 'forward' clause disagrees with '{op.name}'"
    inputs = [arg for arg in clause.args if isinstance(arg, Input)]
    sides: list[tuple[Sequence[Input | Output], Sequence[Input | Output]]]
    sides = [(inputs, op.inputs), (clause.outputs, op.outputs)]
    for restated, declared in sides:
        if len(restated) == len(declared) == 1 and restated[0].is_list == declared[0].is_list:
            continue
        kinds = [each.is_list for each in declared[: len(restated)]]
        aligned = [each.is_list for each in restated] == kinds
        places = {each.name: index for index, each in enumerate(declared)}
        moved = any(places.get(each.name, index) != index for index, each in enumerate(restated))
        if not aligned or moved or len(restated) < len(declared):
            truth = f"outputs are {print_outputs(op.outputs)}"
            if restated is inputs:
                truth = f"tensors are {print_arguments(op.inputs)}"
            (findings.warning if aligned else findings.error)(at, f"{subject}, whose {truth}")
        if not aligned:
            return False
    attributes = [arg for arg in clause.args if isinstance(arg, Attribute)]
    if difference := _attribute_difference(attributes, op.attributes):
        findings.warning(at, f"{subject}: {difference}")
    return True


def _attribute_difference(
    restated: Sequence[Attribute], declared: Sequence[Attribute]
) -> str | None:
    for mine, theirs in zip(restated, declared, strict=False):
        if not _is_restatement(mine, theirs):
            return f"it has '{print_argument(mine)}' for '{print_argument(theirs)}'"
    if len(restated) < len(declared):
        return f"it lacks '{print_argument(declared[len(restated)])}'"
    if len(restated) > len(declared):
        return f"it adds '{print_argument(restated[len(declared)])}'"
    return None


def _is_restatement(mine: Attribute, theirs: Attribute) -> bool:
    if mine is theirs:
        return True
    if (mine.name, mine.type, mine.spelling) != (theirs.name, theirs.type, theirs.spelling):
        return False
    if mine.default is None or theirs.default is None:
        return True
    return mine.default.text == theirs.default.text or mine.default.value == theirs.default.value


def _tensor_source(
    arg: Input,
    entry: Entry,
    clause: Signature,
    tensors: Mapping[str, tuple[Source, Input | Output]],
    findings: Findings,
) -> Source:
    if arg.name not in tensors:
        at = entry.argument_at(arg.name)
        message = f"{quote(at)} is no input, output or output gradient of '{clause.name}'"
        findings.error(at, message, tensors)
        return Source(Role.DEFAULT)
    source, origin = tensors[arg.name]
    if origin.is_list != arg.is_list:
        _report_list_mismatch(entry.argument_at(arg.name), origin, clause, findings)
    return source


def _attribute_source(
    arg: Attribute, entry: Entry, clause: Signature, forward: Op | None, findings: Findings
) -> Source:
    """An attribute is found by name, or else by its place in a clause that renames it."""
    restated = [each for each in clause.args if isinstance(each, Attribute)]
    declared = forward.attributes if forward else restated
    places = {each.name: index for index, each in enumerate(declared)}
    if arg.name not in places:
        kept = {each.name for each in restated}
        pairs = enumerate(zip(restated, declared, strict=False))
        places |= {new.name: i for i, (new, old) in pairs if old.name not in kept}
    if arg.name not in places:
        if arg.default is None:
            at = entry.argument_at(arg.name)
            message = f"{quote(at)} is no attribute of '{clause.name}', and has no default"
            findings.error(at, message, places)
        elif entry.op and nearest(arg.name, unused := _not_taken(places, entry.op), TYPO_LIKENESS):
            at = entry.argument_at(arg.name)
            message = f"{quote(at)} is no attribute of '{clause.name}', so it is always its default"
            findings.warning(at, message, unused)
        return Source(Role.DEFAULT)
    origin = declared[places[arg.name]]
    if origin.type is not arg.type:
        at = entry.argument_at(arg.name)
        message = f"{quote(at)} is {arg.type.value}, but {origin.type.value} in '{clause.name}'"
        related = any({arg.type.value, origin.type.value} <= kind for kind in _CONVERTIBLE)
        (findings.warning if related else findings.error)(at, message)
    return Source(Role.ATTRIBUTE, places[arg.name])


def _not_taken(names: Iterable[str], op: Op) -> list[str]:
    return [name for name in names if name not in op.arguments]


def _targets(
    entry: Entry, op: Op, clause: Signature, inputs: list[Input], findings: Findings
) -> tuple[int | None, ...]:
    owners = {name: i for i, arg in enumerate(inputs) for name in gradient_names(arg.name)}
    targets: list[int | None] = []
    for output in op.outputs:
        index = owners.get(output.name)
        if index is None:
            at = entry.output_at(output.name)
            message = f"{quote(at)} is not the gradient of an input of '{clause.name}'"
            findings.warning(at, message, [name for name in owners if name.endswith("_grad")])
        elif index in targets:
            at = entry.output_at(output.name)
            findings.error(at, f"{quote(at)} is a second gradient of '{inputs[index].name}'")
        elif inputs[index].is_list != output.is_list:
            _report_list_mismatch(entry.output_at(output.name), inputs[index], clause, findings)
        targets.append(index)
    return tuple(targets)


def _report_list_mismatch(
    at: Text, origin: Input | Output, clause: Signature, findings: Findings
) -> None:
    wanted = "a Tensor[]" if origin.is_list else "a Tensor"
    findings.error(at, f"{quote(at)} must be {wanted}, as '{origin.name}' of '{clause.name}' is")
