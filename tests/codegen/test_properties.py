"""Printing and parsing round-trip, and no text makes the generator fail without a finding."""

import random
import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from oarlock_codegen import cpp, names
from oarlock_codegen.emit import emit
from oarlock_codegen.emit.files import Options
from oarlock_codegen.findings import Findings
from oarlock_codegen.model import Attribute, AttrType, Default, Input, Output
from oarlock_codegen.parse import signatures
from oarlock_codegen.text import loose
from tests.codegen.specs import check

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

NAMES = st.text("abxy_01", min_size=1, max_size=6).filter(lambda name: not names.problem(name))
BOOLS = st.booleans().map(lambda value: Default(str(value).lower(), value))
INTS = st.integers(-(2**31) + 1, 2**31 - 1).map(lambda value: Default(str(value), value))
REALS = st.floats(-1e30, 1e30).map(lambda value: Default(repr(value), value))
STRINGS = st.text('a ,(){}="\\?\né').map(lambda value: Default(cpp.string_literal(value), value))


def braced(items):
    def join(parts):
        text = ", ".join(part.text for part in parts)
        return Default(f"{{{text}}}", tuple(part.value for part in parts))

    return st.lists(items, max_size=3).map(join)


DEFAULTS = {
    AttrType.BOOL: BOOLS,
    AttrType.INT: INTS,
    AttrType.INT64: INTS,
    AttrType.SIZE: st.just(Default("3", 3)),
    AttrType.FLOAT: REALS,
    AttrType.DOUBLE: REALS,
    AttrType.STR: STRINGS,
    AttrType.SCALAR: BOOLS | INTS | REALS,
    AttrType.INT_ARRAY: braced(INTS),
    AttrType.DATA_TYPE: st.just(Default("DataType::INT64", "INT64")),
    AttrType.DATA_LAYOUT: st.just(Default("DataLayout::NCHW", "NCHW")),
    AttrType.PLACE: st.sampled_from([Default("{}", None), Default("CPUPlace()", "cpu")]),
    AttrType.BOOL_LIST: braced(BOOLS),
    AttrType.INT_LIST: braced(INTS),
    AttrType.INT64_LIST: braced(INTS),
    AttrType.FLOAT_LIST: braced(REALS),
    AttrType.DOUBLE_LIST: braced(REALS),
    AttrType.STR_LIST: braced(STRINGS),
    AttrType.SCALAR_LIST: braced(INTS | REALS),
}
ARGUMENTS = st.builds(Input, NAMES, st.booleans(), st.just(False), st.just(True)) | st.one_of(
    st.builds(Attribute, NAMES, st.just(kind), st.none() | DEFAULTS[kind], st.none())
    for kind in AttrType
)
OUTPUTS = st.builds(lambda name, is_list: Output(name, is_list), NAMES, st.booleans())
WORDS = [
    *'(){}[],="\\?:.<>+-*/%!@ \n\0é',
    *("Tensor ", "Tensor[] ", "int ", "float[] ", "Scalar(int) ", "str ", "x", "->", "<<"),
    *("0", "1e999", "0x", "9" * 40, "1.5f", "NAN", "DataType::", ".size()", "true", "int a = "),
]


@seeded
@given(
    st.lists(ARGUMENTS, max_size=5, unique_by=lambda arg: arg.name),
    st.lists(OUTPUTS, min_size=1, max_size=3, unique_by=lambda output: output.name),
)
def test_printing_and_parsing_round_trip(args, outputs):
    text = f"f {signatures.print_arguments(args)} -> {signatures.print_outputs(outputs)}"
    findings = Findings()
    signature, _ = signatures.parse_forward(loose(text), findings)
    assert findings.in_order() == []
    assert (list(signature.args), list(signature.outputs)) == (args, outputs)


@settings(seeded, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=12).map("".join))
def test_any_text_gives_a_result_or_a_finding(text):
    for parse, form in [
        (signatures.parse_arguments, "({}, int z)"),
        (signatures.parse_arguments, "(double a = {})"),
        (signatures.parse_outputs, "{}"),
        (signatures.parse_forward, "{}"),
    ]:
        findings = Findings()
        result = parse(loose(form.format(text)), findings)
        assert result or findings.failed
        assert all(str(finding) for finding in findings.in_order())


def mutate(text, rng):
    tokens = re.findall(r"\w+|\s+|.", text)
    words = [index for index, token in enumerate(tokens) if token[0].isalnum()]
    for _ in range(rng.randint(1, 2)):
        tokens[rng.choice(words)] = rng.choice(["", rng.choice(WORDS), tokens[rng.choice(words)]])
    return "".join(tokens)


def test_a_damaged_file_gives_code_or_a_finding():
    rng = random.Random(0)
    sample = {path.stem: path.read_text() for path in Path(__file__).parent.glob("sample/*.yaml")}
    outcomes = set()
    for _ in range(300):
        kind = rng.choice(sorted(sample))
        library, found = check(**{**sample, kind: mutate(sample[kind], rng)})
        refused = any(finding.severity == "error" for finding in found)
        assert refused or emit(library, Options())
        outcomes.add(refused)
    assert outcomes == {False, True}
