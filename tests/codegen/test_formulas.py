"""What follows from a formula, and how its faults are reported."""

import pytest

from oarlock_codegen.emit import emit
from oarlock_codegen.emit.files import Options
from oarlock_codegen.selection import select
from tests.codegen.specs import check, entry, load_text

ARGS = "(Tensor x, double by, bool flag)"


def op(formula, name="f", args=ARGS, output="Tensor(out)", extra="", key="formula"):
    lines = "".join(f"    {line}\n" for line in formula.split("\n"))
    return f"- op : {name}\n  args : {args}\n  output : {output}\n  {key} : |\n{lines}  {extra}\n"


def unary(formula, name, **parts):
    return op(formula, name, "(Tensor x)", **parts)


def gradient(formula, args="(Tensor x, Tensor y, Tensor out_grad)", extra=""):
    lines = "".join(f"    {line}\n" for line in formula.split("\n"))
    return (
        "- backward_op : f_grad\n  forward : f (Tensor x, Tensor y) -> Tensor(out)\n"
        f"  args : {args}\n  output : Tensor(x_grad), Tensor(y_grad)\n"
        f"  formula : |\n{lines}  {extra}\n"
    )


BINARY = op("x * y", args="(Tensor x, Tensor y)", extra="backward : f_grad")
CALLEES = unary("x + x", "twice") + entry("opaque") + op("x * by if flag else x", "tuned")


def assert_one_error(marked, words, suggestion=None, kind="ops", **others):
    """» stands where the finding must point."""
    _, found = check(**others, **{kind: marked.replace("»", "")})
    before = marked[: marked.index("»")].split("\n")
    assert [(each.severity, each.line, each.column) for each in found] == [
        ("error", len(before), len(before[-1]) + 1)
    ]
    assert words in found[0].message
    assert found[0].suggestion == suggestion


@pytest.mark.parametrize(
    ("formula", "words", "suggestion"),
    [
        ("x * by if »flga else x", "no argument", "flag"),
        ("x * by if »x else flag", "no condition", None),
        ("x * by * »flag", "no number", None),
        ("»x > by and flag", "no number", None),
        ("a = x * by\nb = a if flag else »c\nb", "'c' is no argument", None),
        ("»x = by if flag else 1\nx", "has a value already", None),
        ("»outt = x * by if flag else x", "is not used", "out"),
        ("»x * by\nx if flag else 1", "NAME = VALUE", None),
        ("»twise(x) * by if flag else x", "there is no op", "twice"),
        ("»twice(x, by) if flag else x", "takes 1 values, not 2", None),
        ("»maximum(x) * by if flag else x", "takes 2 values, not 1", None),
        ("»opaque(x) * by if flag else x", "that has a formula", None),
        ("»tuned(x, by) if flag else x", "no attributes", None),
        ("x * by * (»1 / 0) if flag else x", "has no value", None),
        ("x * »1e999", "too large", None),
        ("»x.numel() * by", "not something that formulas have", None),
        ("x * »'; exit(1)'", "not something that formulas have", None),
        ("»x & by", "not something that formulas have", None),
        ("x »? by : 1", "invalid syntax", None),
        ("x * »π", "U+03C0", None),
        ("-" * 64 + "»-x", "nested past the limit", None),
        ("»" + "x + " * 1024 + "x", "longer than the limit", None),
    ],
)
def test_a_fault_is_reported_at_its_place(formula, words, suggestion):
    assert_one_error(op(formula) + CALLEES, words, suggestion)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (op("x * by"), "does not use 'flag'"),
        (unary("x", "f", extra="random : true"), "combined with 'random'"),
        (unary("x", "f", extra="no_need_buffer : x"), "no_need_buffer"),
        (unary("x", "f", output="Tensor(a), Tensor(b)"), "exactly one output"),
        (op("x", args="(Tensor[] x)"), "Tensor[]"),
        (op("a + b + c + d", args="(Tensor a, Tensor b, Tensor c, Tensor d)"), "'infer_meta'"),
        (
            op("+".join("xabcdefgh"), args=f"(Tensor x, int {', int '.join('abcdefgh')})"),
            "limit of 8",
        ),
    ],
)
def test_an_entry_that_cannot_have_its_formula(text, words):
    assert_one_error(text.replace("formula", "»formula"), words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (gradient("»out_grad"), "assign each of x_grad, y_grad"),
        (gradient("»x_grad = out_grad"), "no value for 'y_grad'"),
        (gradient("x_grad = 1", "(Tensor x, Tensor out_grad)"), "for its shape"),
        (gradient("x_grad = 1", "(Tensor x, Tensor y)"), "whose gradient is an argument"),
        (gradient("x_grad = 1", extra="inplace : (out_grad -> x_grad)"), "in place"),
    ],
)
def test_a_gradient_that_cannot_have_its_formula(text, words):
    marked = text if "»" in text else text.replace("formula", "»formula")
    assert_one_error(marked, words, kind="backward", ops=BINARY)


def test_formulas_cannot_call_in_a_circle():
    _, (finding,) = check(ops=unary("g(x)", "f") + unary("f(x) + 1", "g"))
    assert "in a circle: f -> g -> f" in finding.message


def test_inlining_cannot_grow_without_end():
    levels = [unary(f"f{n}(f{n}(x))", f"f{n + 1}") for n in range(40)]
    _, (finding,) = check(ops=unary("x * x", "f0") + "".join(levels))
    assert "more steps than the limit" in finding.message


def test_only_oarlock_has_simd_functions():
    text = unary("vector_exp", "f", key="simd")
    assert load_text(ops=text).ops[0].formula
    _, (finding,) = check(name="mine", ops=text)
    assert "only oarlock's own ops" in finding.message


def test_what_each_gradient_reads_decides_what_is_saved():
    library = load_text(ops=BINARY, backward=gradient("x_grad = out_grad * y\ny_grad = out_grad"))
    x, y, _ = library.by_key["f_grad"].inputs
    assert not x.needs_buffer
    assert y.needs_buffer and [use.output for use in y.read_for] == ["x_grad"]


def test_a_selected_op_brings_no_loop_of_the_ops_that_it_calls():
    library = select(load_text(ops=unary("twice(x) / 3", "f") + CALLEES), ["f"])
    files = emit(library, Options(), ["forward_formulas", "forward_table"])
    assert "Loop::f>" in files["forward_table.cc"]
    assert [name for name, text in files.items() if "::twice" in text] == []
