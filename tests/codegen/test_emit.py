"""The generated files, as text. generated_test.cc and invoking/ compile and run them."""

import ast
import re

import pytest

from oarlock_codegen import cpp
from oarlock_codegen.emit import FORWARD_PARTS, _background, emit
from oarlock_codegen.emit.files import Options
from oarlock_codegen.names import python_name
from tests.codegen.specs import BACKWARD, OPS, check, entry, load_text


def test_an_op_that_is_left_out_is_declared_and_throws():
    library = load_text(ops="- {op : f, args : (Tensor x), output : Tensor, invoke : g(h(x))}")
    files = emit(library, Options())
    assert library.left_out == {"f"}
    assert "Tensor f(const Tensor& x);" in files["api.h"]
    assert "throw_not_defined" in files["api.cc"]
    assert not any("h(x)" in text for text in files.values())


def test_forward_files_do_not_depend_on_backward_entries():
    alone = emit(load_text(ops=OPS), Options(), FORWARD_PARTS)
    together = emit(load_text(ops=OPS, backward=BACKWARD), Options(), FORWARD_PARTS)
    assert alone == together
    assert not any(
        "blend_grad" in text for path, text in alone.items() if path.endswith(("h", "c"))
    )


def test_shards_hold_each_op_once_and_a_new_op_changes_one():
    text = "".join(entry(f"op{index}") for index in range(20))
    before, after = (
        emit(load_text(ops=ops), Options(shards=4), ["forward_api"])
        for ops in (text, text + entry())
    )
    defined = re.findall(r"^Tensor (\w+)\(.* try", "\n".join(before.values()), re.MULTILINE)
    assert sorted(defined) == sorted(f"op{index}" for index in range(20))
    assert sum(before[f"api_{n}.cc"] != after[f"api_{n}.cc"] for n in range(4)) == 1


def test_a_library_invokes_built_in_ops_and_cannot_take_their_names():
    builtins = load_text(ops=OPS).ops
    mine = "- {op : eighth, args : (Tensor x), output : Tensor, invoke : halve(x)}"
    source = emit(load_text("mine", builtins, ops=mine), Options("mine"))["api.cc"]
    assert '#include "cc/ops/api.h"' in source
    assert "return ::oarlock::halve(x, 1);" in source
    (found,) = check(name="mine", builtins=builtins, ops=entry("halve"))[1]
    assert (found.severity, found.message[-13:]) == ("error", "a built-in op")


@pytest.mark.parametrize("text", ["a\\", "a\\  ", "a??/", "*/ x /*", "a\rb", "a\u202eb", "a\x0cb"])
def test_a_comment_cannot_reach_the_next_line(text):
    for line in cpp.comment(text):
        assert line.startswith("//")
        assert line.isprintable()
        assert not line.endswith(("\\", "??/"))


def described(text):
    return emit(load_text(ops=entry(extra=f"description : {text}")), Options())


def test_a_description_stays_text_in_python():
    files = described(r'''"\"\"\" ') # é\\\nraise"''')
    binding = ast.parse(files["_ops.py"]).body[-1].value
    stub = ast.parse(files["_ops.pyi"]).body[-1]
    assert binding.args[-1].value == stub.body[0].value.value == '""" \') # é\\\nraise'


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ('"a_b <i> `c_d <j>`"', r"a\_b &lt;i&gt; `c_d <j>`"),
        ('"- x, negated"', r"\- x, negated"),
        ('"1. Then 2."', r"1\. Then 2."),
        ('"1.5 - x"', "1.5 - x"),
        (r'"a\0\eb\n\n# c"', r"a b \# c"),
    ],
)
def test_a_description_stays_text_in_the_reference(text, markdown):
    assert described(text)["operators.md"].split("\n\n")[-2] == markdown


def test_python_keywords_are_escaped():
    assert [python_name(name) for name in ("lambda", "self", "x")] == ["lambda_", "self_", "x"]


def test_a_large_library_gives_the_same_files_from_two_processes(monkeypatch):
    library = load_text(ops="".join(entry(f"op{index}") for index in range(400)))
    monkeypatch.setattr(_background, "can_fork", lambda: True)
    forked = emit(library, Options())
    monkeypatch.setattr(_background, "can_fork", lambda: False)
    assert forked == emit(library, Options())


def test_a_failure_in_the_second_process_is_raised_in_the_first():
    with pytest.raises(ZeroDivisionError):
        _background.both(dict, lambda: 1 / 0)


def test_a_library_s_table_has_each_op_s_policy_for_auto_cast():
    ops = "".join(
        entry(name, args=args, extra=extra)
        for name, args, extra in [
            ("product", "(Tensor x, Tensor y)", "amp : half\n  amp_wide : y"),
            ("plain", "(Tensor x)", ""),
            ("typed", "(Tensor x, DataType dtype)", ""),
        ]
    )
    table = emit(load_text(ops=ops), Options(), ["forward_table"])["forward_table.cc"]
    assert re.findall(r"AmpPolicy::(\w+)", table) == ["HALF", "WIDEST", "KEEP"]
    assert re.findall(r'"(\w+)"[^}]*amp_wide = true', table) == ["y"]
