"""Reads the keys that say how an op is computed: `infer_meta`, `kernel`, `invoke`, `composite`."""

import re
from collections.abc import Iterable, Mapping

from .. import names
from ..cpp import pointer_name
from ..findings import Findings, quote
from ..model import (
    OUTPUT,
    Argument,
    AttrType,
    Call,
    Input,
    Kernel,
    KernelVariant,
    Output,
    Signature,
)
from ..text import Text
from . import expressions, keys
from .expressions import DATA_TYPES, INTEGERS, PADDLE_DATA_TYPES, BadExpression, Expression
from .fields import Fields
from .signatures import check_name, report

LAYOUTS = ("dense", "sparse_coo", "sparse_csr", "selected_rows")

_CALL = re.compile(r"([^\s(]++)\s*+\((.*)\)", re.DOTALL)
_VARIANT = re.compile(r"[\s,]*+([^\s,{}]++)\s*+(?:\{([^{}-]*+)->([^{}]*+)\})?[\s,]*+")
_CANDIDATE = re.compile(r"complex\s*\(\s*(\w+)\s*\)|([^\s,>]+)")
_DATA_TYPE_NAMES = tuple(f"DataType::{name}" for name in (*DATA_TYPES, *PADDLE_DATA_TYPES))
_SELECTORS = {
    "backend": AttrType.PLACE,
    "data_type": AttrType.DATA_TYPE,
    "layout": AttrType.DATA_LAYOUT,
}


class Calls:
    """`foreign` becomes true once the entry is seen to embed C++ that oarlock lacks."""

    def __init__(
        self, op: str, args: Iterable[Argument], outputs: Iterable[Output], findings: Findings
    ) -> None:
        self._op = op
        self._arguments = {arg.name: arg for arg in args}
        self._types = {arg.name: expressions.type_of(arg) for arg in self._arguments.values()}
        self._outputs = [output.name for output in outputs]
        self._findings = findings
        self.foreign = False
        self.list_items: dict[int, list[str]] = {}  # The types in each braced list of the invoke.

    def size(self, text: Text, output: str, forward: Signature | None) -> str | None:
        if forward and (name := self._borrowed_name(text, forward)):
            message = f"the size of '{output}' is not used: {quote(name)} is an argument of"
            self._findings.warning(name, f"{message} '{forward.name}', but not of '{self._op}'")
            return None
        size = self._expression(text, f"the size of '{output}'")
        if size and size.type not in INTEGERS:
            self._findings.error(text, f"the size of '{output}' is {size.type}, not an integer")
        return size.text if size else None

    def _borrowed_name(self, text: Text, forward: Signature) -> Text | None:
        """The forward op's argument, if the expression is at fault for naming one."""
        try:
            expressions.parse(text.value, self._arguments)
        except BadExpression as fault:
            if any(arg.name == fault.word for arg in forward.args if arg.name not in self._types):
                return text.inner(fault.word, fault.offset)
        return None

    def infer_meta(self, entry: Fields) -> Call | None:
        fields = entry.section("infer_meta", keys.INFER_META.known, keys.INFER_META.ignored)
        if fields is None or not self._has_func(fields, entry.keys["infer_meta"]):
            return None
        func = fields.text("func")
        if func is None:
            return None
        bare = func.part(len("sparse::")) if func.value.startswith("sparse::") else func
        check_name(bare, "the shape rule", self._findings, function=True)
        return self._with_params(func.value, fields)

    def kernel(self, entry: Fields) -> Kernel | None:
        fields = entry.section("kernel", keys.KERNEL.known, keys.KERNEL.ignored)
        if fields is None:
            return None
        chosen = {key: self._selector(fields, key) for key in _SELECTORS if key in fields.values}
        backend = chosen.get("backend", self._types)
        places = [name for name in backend if self._types[name] == "Place"]
        funcs = fields.items("func")
        variants = [variant for func in funcs for variant in self._variants(func)]
        call = self._with_params(variants[0].func if variants else "", fields)
        if not self._has_func(fields, entry.keys["kernel"]):
            return None
        if not funcs:
            self._findings.error(fields.keys["func"], "'func' names no kernel")
        return Kernel(tuple(variants), call, places[0] if places else None)

    def invoke(self, text: Text, is_backward: bool) -> tuple[Call, Text, list[Text]] | None:
        """The call, and the text of its function and of its arguments."""
        match = self._match_call(text, "invoke")
        if match is None:
            return None
        func, pieces = text.group(match, 1), text.group(match, 2).split()
        outputs = self._outputs if is_backward else []
        call = self._call(func.value, pieces, outputs, "'invoke'")
        if func.value.endswith("_impl"):
            check_name(func, "the helper", self._findings, function=True)
            self._refuse_lists(call, pieces)
        return call, func, pieces

    def composite(self, text: Text) -> Call | None:
        """None if it cannot be called. The gradient works without it, so that is a warning."""
        match = self._match_call(text, "composite")
        if match is None:
            return None
        check_name(text.group(match, 1), "the composite", self._findings, function=True)
        # Paddle's files repeat some defaults here, as in `transpose_x=false`.
        pieces = [p.part(0, len(p.value.split("=")[0])) for p in text.group(match, 2).split()]
        known = [*self._arguments, *self._outputs]
        unknown = [piece for piece in pieces if piece.value not in known]
        for piece in unknown:
            message = f"'composite' is not used, since {quote(piece)} is no argument or output"
            self._findings.warning(piece, message, known)
        if unknown:
            return None
        call = self._call(match[1], pieces, self._outputs, "'composite'")
        if OUTPUT in call.types:
            return call
        outputs = [pointer_name(self._arguments, name) for name in self._outputs]
        return Call(call.func, (*call.args, *outputs), call.types + (OUTPUT,) * len(outputs))

    def _has_func(self, fields: Fields, key: Text) -> bool:
        if "func" not in fields.values:
            self._findings.error(key, f"{quote(key)} of '{self._op}' has no 'func'")
        return "func" in fields.values

    def _match_call(self, text: Text, key: str) -> re.Match[str] | None:
        match = _CALL.fullmatch(text.value)
        if match is None:
            self._findings.error(text, f"'{key}' takes a call such as f(x), not {quote(text)}")
        return match

    def _expression(self, text: Text, subject: str) -> Expression | None:
        try:
            return expressions.parse(text.value, self._arguments)
        except BadExpression as fault:
            self.foreign |= fault.foreign
            subject = f"'{self._op}' is left out" if fault.foreign else f"in {subject}"
            report(fault, text, subject, self._findings)
            return None

    def _call(self, func: str, pieces: list[Text], outputs: list[str], subject: str) -> Call:
        args: list[str] = []
        types = []
        for piece in pieces:
            if piece.value in self._types or piece.value in outputs:
                args.append(piece.value)
                types.append(self._types.get(piece.value, OUTPUT))
                continue
            parsed = self._expression(piece, subject)
            if parsed and parsed.type == "{}":
                self.list_items[len(args)] = [item.type for item in parsed.value]
            args.append(parsed.text if parsed else "")
            types.append(parsed.type if parsed else "")
        return Call(func, tuple(args), tuple(types))

    def _with_params(self, func: str, fields: Fields) -> Call:
        if "param" not in fields.values:
            return Call(func, tuple(self._types), tuple(self._types.values()))
        pieces = fields.items("param")
        call = self._call(func, pieces, [], "'param'")
        self._refuse_lists(call, pieces)
        return call

    def _refuse_lists(self, call: Call, pieces: list[Text]) -> None:
        """A function that the generator declares gets its types from its arguments."""
        for piece, type_name in zip(pieces, call.types, strict=True) if "{}" in call.types else ():
            if type_name == "{}":
                self._findings.error(piece, f"the list {quote(piece)} has no type to declare")

    def _selector(self, fields: Fields, key: str) -> list[str]:
        """The arguments in `place > x`, `x, y` or `complex(x)`."""
        node = fields.values[key]
        if isinstance(node, Text) and isinstance(self._arguments.get(node.value), Input):
            return [node.value]
        allowed = [
            name
            for name, arg in self._arguments.items()
            if isinstance(arg, Input) or arg.type is _SELECTORS[key]
        ]
        constants = _DATA_TYPE_NAMES if key == "data_type" else ()
        words = [
            item.group(match, match.lastindex or 0)
            for item in fields.items(key)
            for match in _CANDIDATE.finditer(item.value)
        ]
        what = f"a tensor or a {_SELECTORS[key].value} of '{self._op}'"
        with self._findings.harmless(key != "backend"):  # One kernel serves every dtype.
            found = fields.among(key, words, [*allowed, *constants], what)
        return [name for name in found if name in self._arguments]

    def _variants(self, text: Text) -> list[KernelVariant]:
        """Reads `add_coo {sparse_coo, dense -> dense} add_csr {...}`."""
        if not names.problem(text.value, True):
            return [KernelVariant(text.value)]
        variants: list[KernelVariant] = []
        end = 0
        while end < len(text.value) or not variants:
            match = _VARIANT.match(text.value, end)
            if match is None:
                form = "'NAME' or 'NAME {LAYOUTS -> LAYOUTS}'"
                self._findings.error(text.part(end), f"expected {form}, not {quote(text)}")
                break
            end = match.end()
            check_name(text.group(match, 1), "the kernel", self._findings, function=True)
            variants.append(self._variant(text, match))
        return variants

    def _variant(self, text: Text, match: re.Match[str]) -> KernelVariant:
        if match[2] is None:
            return KernelVariant(match[1])
        tensors = sum(isinstance(arg, Input) for arg in self._arguments.values())
        sides: Mapping[str, tuple[int, int]] = {
            "inputs": (2, tensors),
            "outputs": (3, len(self._outputs)),
        }
        layouts = []
        for side, (group, count) in sides.items():
            words = [
                word.part(len("vec::")) if word.value.startswith("vec::") else word
                for word in text.group(match, group).words()
            ]
            for word in words:
                if word.value not in LAYOUTS:
                    self._findings.error(word, f"unknown layout {quote(word)}", LAYOUTS)
            if len(words) != count:
                self._findings.warning(
                    text.group(match, 1),
                    f"the kernel '{match[1]}' gives layouts for {len(words)} {side}, "
                    f"but '{self._op}' has {count}",
                )
            spelt = [word.value for word in words[:count]]
            layouts.append((*spelt, *["dense"] * (count - len(spelt))))
        return KernelVariant(match[1], *layouts)
