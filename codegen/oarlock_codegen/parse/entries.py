"""Turns one YAML entry into an Op, checking all that can be checked without other entries."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..findings import Findings, quote
from ..model import Argument, Call, Family, Input, Kernel, Op, Output, Signature, key_of
from ..text import Text
from . import exports, formulas, keys, reader, traits
from .calls import Calls
from .composites import read_composite
from .fields import Fields
from .npu import read_npu
from .signatures import (
    check_name,
    locate_arguments,
    locate_outputs,
    parse_arguments,
    parse_forward,
    parse_outputs,
)
from .uses import with_uses

_NAME_KEYS = {False: [*keys.FORWARD_NAMES], True: [*keys.BACKWARD_NAMES]}
_MARK_KEYS = ("optional", "no_need_buffer", "intermediate", "inplace", "view")
_PAIR = re.compile(r"(?<!\w)(\w++)\s*+->\s*+(\w++)")
_AROUND_PAIRS = re.compile(r"[\s,]*+(?:\([\s,]*+\)[\s,]*+)*+")


@dataclass
class Entry:
    """An op, and where its parts stand, for the checks between entries."""

    name: Text
    family: Family
    is_backward: bool
    op: Op | None = None  # None if the entry has errors.
    generated: bool = True
    left_out: bool = False
    args: Text | None = None
    output: Text | None = None
    backward: Text | None = None
    forward: Text | None = None
    formula: Text | None = None
    overloads: list[Text] = field(default_factory=list)
    npu: Text | None = None
    invoke: Text | None = None
    invoke_args: list[Text] = field(default_factory=list)
    invoke_items: Mapping[int, list[str]] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return key_of(self.family, self.name.value)

    def argument_at(self, name: str) -> Text:
        located = locate_arguments(self.args, Findings()) if self.args else []
        return next((at for arg, at in located if arg.name == name), self.name)

    def output_at(self, name: str) -> Text:
        located = locate_outputs(self.output, Findings()) if self.output else []
        return next((each.name for each in located if each.output.name == name), self.name)


def read_entry(
    node: reader.Node, family: Family, is_backward: bool, findings: Findings
) -> Entry | None:
    """None if the entry has no name."""
    expected = _NAME_KEYS[is_backward][0]
    if not isinstance(node, reader.Mapping):
        findings.error(reader.start_of(node), f"expected an entry that starts '- {expected} :'")
        return None
    for key in _NAME_KEYS[not is_backward]:
        if key in node.keys and expected not in node.keys:
            kind = "backward" if is_backward else "forward"
            findings.error(node.keys[key], f"'{key}' is in a file that was given as {kind} ops")
            return None
    errors = findings.errors
    where = "a backward entry" if is_backward else "a forward entry"
    section = keys.BACKWARD if is_backward else keys.FORWARD
    fields = Fields(node, where, section.known, section.ignored, findings)
    given = [key for key in _NAME_KEYS[is_backward] if key in fields.values]
    if len(given) != 1:
        findings.error(node.start, f"an entry needs exactly one '{expected}', which names it")
    name = fields.text(given[0]) if given else None
    if name is None:
        return None
    check_name(name, "the op", findings, function=True)
    entry = Entry(name, family, is_backward)
    op = _EntryReader(entry, fields, findings).read()
    findings.muted = set()
    entry.op = op if findings.errors == errors else None
    return entry


class _EntryReader:
    def __init__(self, entry: Entry, fields: Fields, findings: Findings) -> None:
        self._entry = entry
        self._name = entry.name.value
        self._fields = fields
        self._findings = findings
        self._has_formula = not fields.values.keys().isdisjoint(formulas.KEYS)

    def read(self) -> Op | None:
        entry, fields = self._entry, self._fields
        errors = self._findings.errors
        entry.args, entry.output = self._required("args"), self._required("output")
        args = parse_arguments(entry.args, self._findings) if entry.args else ()
        outputs = parse_outputs(entry.output, self._findings) if entry.output else ()
        entry.backward = fields.text("backward")
        entry.generated = self._is_generated()
        forward = self._forward() if entry.is_backward else None
        if entry.args is None or entry.output is None:
            return None
        if self._findings.errors > errors:
            # A name whose declaration is at fault would be reported again at every use.
            words = set(re.findall(r"\w+", f"{entry.args.value} {entry.output.value}"))
            self._findings.muted = words - {a.name for a in args} - {o.name for o in outputs}

        if not fields.values.keys().isdisjoint(_MARK_KEYS):
            args, outputs = self._marked(args, outputs)
        if entry.is_backward and "read_for" in fields.values:
            args = with_uses(self._name, args, outputs, fields, self._findings)
        calls = Calls(self._name, args, outputs, self._findings)
        if "{" in entry.output.value:
            outputs = self._sized(outputs, entry.output, calls, forward)
        if entry.is_backward and "intermediate" in fields.values:
            outputs = self._without_intermediates(outputs)
        infer_meta, kernel, invoke = self._computation(calls)
        entry.left_out, entry.invoke_items = calls.foreign, calls.list_items
        description = fields.text("description")
        op = Op(
            self._name,
            entry.family,
            args,
            outputs,
            forward=forward,
            backward=entry.backward.value if entry.backward else None,
            infer_meta=infer_meta,
            kernel=kernel,
            invoke=invoke,
            composite=self._rule(calls) if entry.is_backward else None,
            any_device=self._data_transform(args) if "data_transform" in fields.values else (),
            description=description.value if description else "",
        )
        is_plain = fields.values.keys().isdisjoint((*keys.TRAITS, "composite"))
        if not entry.is_backward and not is_plain:
            op = self._with_forward_keys(op)
        if self._has_formula and self._findings.errors == errors:
            entry.formula = fields.text("formula")
            op = formulas.with_formula(op, fields, self._findings)
        if "npu" in fields.values and self._findings.errors == errors:
            entry.npu = fields.keys["npu"]
            op = replace(op, npu=read_npu(op, fields, self._findings))
        return op

    def _rule(self, calls: Calls) -> Call | None:
        text = self._fields.text("composite")
        return calls.composite(text) if text else None

    def _with_forward_keys(self, op: Op) -> Op:
        name, args, fields, findings = self._name, op.args, self._fields, self._findings
        composite, composite_inplace = read_composite(op, fields, findings)
        promote = traits.read_promote(name, args, fields)
        self._entry.overloads = fields.words("python_overloads")
        python_args = exports.read_parameters(name, args, fields, findings)
        first = args[0] if args else None
        if python_args is not None:
            positional = [each.argument for each in python_args if not each.keyword_only]
            first = op.arguments.get(positional[0] or "") if positional else None
        return replace(
            op,
            composite=composite,
            composite_inplace=composite_inplace,
            python=exports.read_homes(name, first, fields, findings),
            python_names=exports.read_names(fields, findings),
            python_args=python_args,
            python_result=exports.read_result(op, fields, findings),
            python_overloads=tuple([key_of(op.family, o.value) for o in self._entry.overloads]),
            random=fields.flag("random", default=False),
            side_effects=fields.flag("side_effects", default=False),
            qualified=fields.flag("qualified", default=composite is not None),
            promote=promote,
            numbers=traits.read_numbers(fields, findings),
            dtypes=traits.read_dtypes(name, args, promote, fields, findings),
            amp=traits.read_amp(fields, findings),
            amp_wide=traits.read_amp_wide(name, args, fields),
        )

    def _required(self, key: str) -> Text | None:
        if key not in self._fields.values:
            self._findings.error(self._entry.name, f"'{self._name}' has no '{key}'")
        return self._fields.text(key)

    def _forward(self) -> Signature | None:
        text = self._required("forward")
        parsed = parse_forward(text, self._findings) if text else None
        if parsed is None:
            return None
        signature, self._entry.forward = parsed
        return signature

    def _marked(
        self, args: tuple[Argument, ...], declared: tuple[Output, ...]
    ) -> tuple[tuple[Argument, ...], tuple[Output, ...]]:
        """The arguments and outputs, with what `optional`, `inplace` and the like say of them."""
        fields, of = self._fields, f"of '{self._name}'"
        inputs = {arg.name: arg for arg in args if isinstance(arg, Input)}
        outputs = {output.name: output for output in declared}
        optional = fields.hints("optional", [*inputs, *outputs], f"a tensor or an output {of}")
        unread = fields.hints("no_need_buffer", inputs, f"a tensor argument {of}")
        hidden = fields.names("intermediate", outputs, f"an output {of}")
        with self._findings.harmless(self._entry.is_backward):  # Paddle takes these as hints.
            inplace = self._pairs("inplace", inputs, outputs)
        views = self._pairs("view", inputs, outputs)
        if hidden and len(hidden) == len(outputs):
            self._findings.error(fields.keys["intermediate"], f"every output {of} is intermediate")
        for name in inputs.keys() & {*optional, *unread}:
            inputs[name] = Input(name, inputs[name].is_list, name in optional, name not in unread)
        for name in outputs.keys() & {*optional, *hidden, *inplace, *views}:
            marks = (name in optional, name in hidden, inplace.get(name), views.get(name))
            outputs[name] = Output(name, outputs[name].is_list, None, *marks)
        return tuple([inputs.get(arg.name, arg) for arg in args]), tuple(outputs.values())

    def _sized(
        self, outputs: tuple[Output, ...], text: Text, calls: Calls, forward: Signature | None
    ) -> tuple[Output, ...]:
        sizes = (written.size for written in locate_outputs(text, Findings()))
        return tuple(
            replace(output, size=calls.size(size, output.name, forward)) if size else output
            for output, size in zip(outputs, sizes, strict=True)
        )

    def _without_intermediates(self, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        """A gradient that invokes an op may repeat its hidden outputs, which are no gradients."""
        if "invoke" in self._fields.values:
            return tuple(output for output in outputs if not output.intermediate)
        message = "'intermediate' has no effect in a backward entry with no 'invoke'"
        self._findings.warning(self._fields.keys["intermediate"], message)
        return tuple(replace(output, intermediate=False) for output in outputs)

    def _pairs(
        self, key: str, inputs: Mapping[str, Input], outputs: Mapping[str, Output]
    ) -> dict[str, str]:
        """Reads `(x -> out), (y -> y_out)`, as each output's input."""
        pairs: dict[str, str] = {}
        of = f"of '{self._name}'"
        for item in self._fields.items(key):
            matches = list(_PAIR.finditer(item.value))
            rest = _PAIR.sub("", item.value)
            if not matches or not _AROUND_PAIRS.fullmatch(rest):
                self._findings.error(item, f"'{key}' takes (INPUT -> OUTPUT), not {quote(item)}")
                continue
            for match in matches:
                source, target = item.group(match, 1), item.group(match, 2)
                known = self._fields.among(key, [source], inputs, f"a tensor argument {of}")
                known += self._fields.among(key, [target], outputs, f"an output {of}")
                if len(known) < 2:
                    continue
                kinds = (inputs[source.value].is_list, outputs[target.value].is_list)
                if target.value in pairs:
                    self._findings.error(target, f"'{key}' gives {quote(target)} two inputs")
                elif key == "inplace" and source.value in pairs.values():
                    self._findings.error(source, f"'inplace' writes {quote(source)} twice")
                elif kinds[0] != kinds[1] and (key == "inplace" or kinds[0]):
                    message = f"only one of {quote(source)} and {quote(target)} is a Tensor[]"
                    self._findings.error(source, message)
                else:
                    pairs[target.value] = source.value
        return pairs

    def _computation(self, calls: Calls) -> tuple[Call | None, Kernel | None, Call | None]:
        entry, fields = self._entry, self._fields
        with self._findings.harmless("invoke" in fields.values or not entry.generated):
            infer_meta, kernel = calls.infer_meta(fields), calls.kernel(fields)
        invoke = None
        if (text := fields.text("invoke")) and (found := calls.invoke(text, entry.is_backward)):
            invoke, entry.invoke, entry.invoke_args = found

        if "invoke" in fields.values:
            if "kernel" in fields.values:
                message = f"the 'kernel' of '{self._name}' is not used, since it has an 'invoke'"
                self._findings.warning(fields.keys["kernel"], message)
            return None, None, invoke
        if self._has_formula:  # What is missing follows from it.
            return infer_meta, kernel, None
        if "kernel" not in fields.values and "composite" not in fields.values:
            self._findings.error(entry.name, f"'{self._name}' has no 'kernel' and no 'invoke'")
        elif "kernel" in fields.values and "infer_meta" not in fields.values:
            if entry.family is not Family.SPARSE:
                self._findings.error(entry.name, f"'{self._name}' has no 'infer_meta'")
        return infer_meta, kernel, None

    def _data_transform(self, args: tuple[Argument, ...]) -> tuple[str, ...]:
        inputs = [arg.name for arg in args if isinstance(arg, Input)]
        fields = self._fields.section("data_transform", keys.DATA_TRANSFORM.known)
        if fields is None:
            return ()
        what = f"a tensor argument of '{self._name}'"
        fields.hints("support_trans_dtype", inputs, what)
        return fields.hints("skip_transform", inputs, what)

    def _is_generated(self) -> bool:
        """As in Paddle, a fused op has an API only if it asks for one."""
        key = "support_dygraph_mode"
        generated = self._fields.flag(key, default=self._entry.family is not Family.FUSED)
        if (
            not generated
            and key not in self._fields.values
            and "description" in self._fields.values
        ):
            message = f"the fused op '{self._name}' gets no API without '{key} : true'"
            self._findings.warning(self._entry.name, message)
        return generated
