"""Checks each backward entry against its forward op, and works out how the two connect."""

from collections.abc import Mapping

from .entries import Entry
from .findings import Findings, quote
from .model import Attribute, Input, Op, Output, Role, Signature, Source
from .signatures import print_argument, print_arguments, print_outputs
from .text import Text

Wiring = tuple[tuple[Source, ...], tuple[int | None, ...]]


def gradient_names(name: str) -> tuple[str, str]:
    return f"{name}_grad", f"grad_{name}"


def check_clause(clause: Signature, at: Text, op: Op, findings: Findings) -> bool:
    """Whether the clause's tensors and outputs line up with the op's. Their names may differ."""
    inputs = [arg for arg in clause.args if isinstance(arg, Input)]
    attributes = [arg for arg in clause.args if isinstance(arg, Attribute)]
    subject = f"the 'forward' clause disagrees with '{op.name}'"
    if [arg.is_list for arg in inputs] != [arg.is_list for arg in op.inputs]:
        findings.error(at, f"{subject}, whose tensors are {print_arguments(op.inputs)}")
        return False
    if [out.is_list for out in clause.outputs] != [out.is_list for out in op.outputs]:
        findings.error(at, f"{subject}, whose outputs are {print_outputs(op.outputs)}")
        return False
    for what, restated, declared in (
        ("tensors", [arg.name for arg in inputs], [arg.name for arg in op.inputs]),
        ("outputs", [out.name for out in clause.outputs], [out.name for out in op.outputs]),
    ):
        if any(name in declared and name != declared[i] for i, name in enumerate(restated)):
            findings.warning(at, f"{subject}, whose {what} are in the order {', '.join(declared)}")
    if difference := _attribute_difference(attributes, op.attributes):
        findings.warning(at, f"{subject}: {difference}")
    return True


def _attribute_difference(restated: list[Attribute], declared: tuple[Attribute, ...]) -> str | None:
    for mine, theirs in zip(restated, declared, strict=False):
        same = (mine.name, mine.type, mine.precision) == (
            theirs.name,
            theirs.type,
            theirs.precision,
        )
        if same and mine.default and theirs.default:  # A clause may leave a default out.
            same = mine.default.text == theirs.default.text or (
                mine.default.value == theirs.default.value
            )
        if not same:
            return f"it has '{print_argument(mine)}' for '{print_argument(theirs)}'"
    if len(restated) < len(declared):
        return f"it lacks '{print_argument(declared[len(restated)])}'"
    if len(restated) > len(declared):
        return f"it adds '{print_argument(restated[len(declared)])}'"
    return None


def wire(entry: Entry, forward: Op | None, findings: Findings) -> Wiring | None:
    """What each argument and output of a backward entry stands for. None if any is at fault.

    Without `forward`, the entry is only checked against its own clause.
    """
    op = entry.op
    assert op is not None and op.forward is not None
    clause = op.forward
    inputs = [arg for arg in clause.args if isinstance(arg, Input)]
    tensors: dict[str, tuple[Source, Input | Output]] = {}
    for index, output in enumerate(clause.outputs):
        for name in gradient_names(output.name):
            tensors[name] = (Source(Role.OUTPUT_GRAD, index), output)
    tensors |= {out.name: (Source(Role.OUTPUT, i), out) for i, out in enumerate(clause.outputs)}
    tensors |= {arg.name: (Source(Role.INPUT, i), arg) for i, arg in enumerate(inputs)}

    errors = findings.errors
    sources = [
        _tensor_source(arg, entry.arguments[arg.name], clause, tensors, findings)
        if isinstance(arg, Input)
        else _attribute_source(arg, entry.arguments[arg.name], clause, forward, findings)
        for arg in op.args
    ]
    targets = _targets(entry, op, clause, inputs, findings)
    found = tuple(source for source in sources if source)
    return (found, targets) if findings.errors == errors and len(found) == len(sources) else None


def _tensor_source(
    arg: Input,
    at: Text,
    clause: Signature,
    tensors: Mapping[str, tuple[Source, Input | Output]],
    findings: Findings,
) -> Source | None:
    if arg.name not in tensors:
        message = f"{quote(at)} is no input, output or output gradient of '{clause.name}'"
        findings.error(at, message, tensors)
        return None
    source, origin = tensors[arg.name]
    if origin.is_list != arg.is_list:
        _report_list_mismatch(at, origin, clause, findings)
    return source


def _attribute_source(
    arg: Attribute, at: Text, clause: Signature, forward: Op | None, findings: Findings
) -> Source | None:
    restated = [each for each in clause.args if isinstance(each, Attribute)]
    declared = list(forward.attributes) if forward else restated
    names = [each.name for each in declared]
    index = names.index(arg.name) if arg.name in names else None
    if index is None and len(restated) == len(declared):
        index = next((i for i, each in enumerate(restated) if each.name == arg.name), None)
    if index is None:
        if arg.default:
            return Source(Role.DEFAULT)
        message = f"{quote(at)} is no attribute of '{clause.name}', and has no default"
        findings.error(at, message, names)
        return None
    if declared[index].type is not arg.type:
        message = f"{quote(at)} is {arg.type.value}, but {declared[index].type.value} in"
        findings.warning(at, f"{message} '{clause.name}'")
    return Source(Role.ATTRIBUTE, index)


def _targets(
    entry: Entry, op: Op, clause: Signature, inputs: list[Input], findings: Findings
) -> tuple[int | None, ...]:
    owners = {name: i for i, arg in enumerate(inputs) for name in gradient_names(arg.name)}
    targets: list[int | None] = []
    for output in op.outputs:
        at, index = entry.outputs[output.name], owners.get(output.name)
        if index is None:
            message = f"{quote(at)} is not the gradient of an input of '{clause.name}'"
            findings.warning(at, message, [name for name in owners if name.endswith("_grad")])
        elif index in targets:
            findings.error(at, f"{quote(at)} is a second gradient of '{inputs[index].name}'")
        elif inputs[index].is_list != output.is_list:
            _report_list_mismatch(at, inputs[index], clause, findings)
        targets.append(index)
    return tuple(targets)


def _report_list_mismatch(
    at: Text, origin: Input | Output, clause: Signature, findings: Findings
) -> None:
    wanted = "a Tensor[]" if origin.is_list else "a Tensor"
    findings.error(at, f"{quote(at)} must be {wanted}, as '{origin.name}' of '{clause.name}' is")
