"""Each fault is reported once, at its place, with the right severity and suggestion."""

import pytest

from oarlock_codegen.findings import MAX_FINDINGS
from tests.codegen.specs import BACKWARD, OPS, check, entry

E, W = "error", "warning"
GRAD_KERNEL = "func : blend_grad\n"
INPLACE = "inplace : (x -> out)"

# The text to replace, its replacement with » where the finding points, the severity, some words of
# the message and the suggestion.
FORWARD_FAULTS = [
    ("int times", "»itn times", E, "unknown type 'itn'", "int"),
    ("int times", "»Tensro times", E, "unknown type", "Tensor"),
    ("int times = 1", "»int", E, "TYPE NAME", None),
    ("int times", "int »x", E, "named twice", None),
    ("int times", "int »class", E, "C++ keyword", None),
    ("int times", "int »errno", E, "macro", None),
    ("int times", "int »Tensor", E, "generated C++", None),
    ("int times", "int »_times", E, "not a name", None),
    ("int times", "int »größe", E, "not a name", None),
    ("int times = 1", "int in_ = 1, int »in = 1", E, "one name in Python", None),
    ("times = 1", 'times = »"two"', E, "a string", None),
    ("times = 1", "times = »1.5", E, "a real", None),
    ("times = 1", "times = »3000000000", E, "out of range", None),
    ("times = 1", "times = 1 »/ 0", E, "divides by zero", None),
    ("times = 1", "times = 1 »<< 40", E, "shifts", None),
    ("times = 1", "times = 1»; exit(1)", E, "unexpected ';'", None),
    ("times = 1", "times = »INT_MAXX", E, "known constant", "INT_MAX"),
    ("times = 1", "times = »true", W, "a bool", None),
    ("times = 1", "times = 1, int[] a = »{1, 2.5}", E, "2.5", None),
    ("times = 1", "times = 1, int[] a = »1", E, "braces", None),
    ("times = 1", "times = 1, float a = »1e39", E, "out of range", None),
    ("times = 1", "times = 1, DataType a = »DataType::FLOAT33", E, "constant", "DataType::FLOAT32"),
    ("times = 1", "times = 1, Tensor a = »{}", E, "optional", None),
    ("(Tensor x, int times = 1)", "»Tensor x, int times", E, "parentheses", None),
    ("Tensor(out)\n  invoke", "»Tenser(out)\n  invoke", E, "Tenser", "Tensor"),
    ("Tensor(out)\n  invoke", "Tensor(out){»2}\n  invoke", E, "no size", None),
    ("Tensor(out)\n  invoke", "Tensor(out), Tensor(»out)\n  invoke", E, "named twice", None),
    ("op : quarter", "op : »halve", E, "declared twice", None),
    ("op : quarter", "op : »halve_", E, "needs the function halve_", None),
    ("op : quarter", "op : »halve_inplace", E, "needs the function", None),
    ("op : quarter", "op : »x_ad_func", E, "autograd functions", None),
    ("op : quarter", "op : »sparse", E, "generated C++", None),
    ("op : quarter\n  args : (Tensor x)", "op : »quarter", E, "no 'args'", None),
    ("- op : quarter", "- »backward_op : quarter", E, "given as forward", None),
    (INPLACE, "»inplcae : (x -> out)", E, "unknown key", "inplace"),
    (INPLACE, "»from_the_future : 1", W, "unknown key", None),
    (INPLACE, "»output : Tensor(y)", E, "given twice", None),
    (INPLACE, "»output : Tensor(out)", W, "given twice", None),
    (INPLACE, "python : [oarlock]\n  »python : [oarlock]", W, "given twice", None),
    (INPLACE, "python : [oarlock]\n  »python : [Tensor]", E, "given twice", None),
    (INPLACE, "»kernel : {func : halve}", W, "given twice", None),
    (INPLACE, "»kernel : {func : other}", E, "given twice", None),
    (INPLACE, "view :\n  »view :", W, "given twice", None),
    (INPLACE, "view :\n  »view : (x -> out)", E, "given twice", None),
    (INPLACE, "dtypes : [»floting]", E, "not a dtype", "floating"),
    (INPLACE, "dtypes : {»times : [int32]}", E, "not a tensor or a DataType", None),
    (INPLACE, "»dtypes : []", E, "names no dtype", None),
    (INPLACE, "»numbers : division", E, "without 'promote'", None),
    (INPLACE, "promote : x\n  numbers : »divison", E, "one of", "division"),
    (INPLACE, "amp : »halve", E, "one of", "half"),
    (INPLACE, "amp_wide : »y", E, "a tensor of", None),
    (INPLACE, "python_names : [half, »a.b]", E, "not a name", None),
    (INPLACE, "python_overloads : [»halv]", E, "not a forward op", "halve"),
    (INPLACE, "»python_result : [half]", E, "several outputs", None),
    (INPLACE, "python_args : »x, times", E, "takes (", None),
    (INPLACE, "python_args : »(times)", E, "leaves out 'x'", None),
    (INPLACE, "python_args : (x, »time)", E, "must name one argument", "times"),
    (INPLACE, "python_args : (x | a, times | »a)", E, "twice", None),
    (INPLACE, "python_args : (times, x)\n  »python : [Tensor]", E, "cannot be a method", None),
    ("invoke : halve(x, 2)", "composite : f\n  »invoke : halve(x, 2)", E, "is a composite", None),
    ("invoke : halve(x, 2)", "»composite : f, f_", E, "names a function", None),
    (
        "invoke : halve(x, 2)",
        f"»composite : f\n  view : (x -> out)\n  {INPLACE}",
        E,
        "second function",
        None,
    ),
    (INPLACE, "inplace : (»y -> out)", E, "not a tensor argument", None),
    (INPLACE, "inplace : (x -> »ouut)", E, "not an output", "out"),
    (INPLACE, "inplace : (»times -> out)", E, "not a tensor argument", None),
    (INPLACE, "inplace : »(x out)", E, "INPUT -> OUTPUT", None),
    (INPLACE, "view : (x -> out), (x -> »out)", E, "two inputs", None),
    (INPLACE, "optional : x, »bias", W, "'optional' names 'bias'", None),
    (INPLACE, "optional : x, »x", W, "twice", None),
    (INPLACE, "optional : »{x : 1}", E, "takes text", None),
    (INPLACE, "no_need_buffer : »out", W, "not a tensor argument", None),
    (INPLACE, "intermediate : »x", E, "not an output", None),
    (INPLACE, "»intermediate : out", E, "every output", None),
    (INPLACE, "promote : [»times]", E, "not a Tensor argument", None),
    (INPLACE, "python : [»tensor]", E, "one of", "Tensor"),
    (INPLACE, "random : »ture", E, "true or false", "true"),
    (INPLACE, "data_transform : »x", E, "indented keys", None),
    (INPLACE, "data_transform :\n    »skip_transfrom : x", E, "unknown key", "skip_transform"),
    (INPLACE, "data_transform :\n    skip_transform : »y", W, "'y'", None),
    (INPLACE, "backward : »quarter", E, "is a forward op", None),
    (INPLACE, "backward : »blend_gard", W, "not declared", "blend_grad"),
    ("func : halve", "func : halve\n    »parma : [x]", E, "in 'kernel'", "param"),
    ("func : halve", "func : halve\n    data_type : x > »times", W, "DataType", None),
    ("func : halve", "func : halve\n    backend : »y", E, "Place", None),
    ("func : halve", "func : »halve()", E, "not a name", None),
    ("func : halve", "func : halve {»dnese -> dense}", E, "layout", "dense"),
    ("func : halve", "func : »halve {dense, dense -> dense}", W, "2 inputs", None),
    ("kernel :\n    func : halve", "»kernel :\n    param : [x]", E, "no 'func'", None),
    (
        "args : (Tensor x, int times = 1)",
        "»python : [Tensor]\n  args : (int times, Tensor x)",
        E,
        "cannot be a method",
        None,
    ),
    ("[x, rest, alpha]", "[x]\n  inplace : (»rest -> out)", E, "only one of", None),
    ("[x, rest, alpha]", "[x]\n  inplace : (x -> out, »x -> mask)", E, "writes 'x' twice", None),
    ("[x, alpha]", "[x, »alhpa]", E, "not an argument", "alpha"),
    ("halve(x, 2)", "»halv(x, 2)", W, "left out", "halve"),
    ("halve(x, 2)", "»halve(x, 2, 3)", E, "is given 3", None),
    ("halve(x, 2)", "»halve()", E, "is given 0", None),
    ("halve(x, 2)", "»halve", E, "takes a call", None),
    ("halve(x, 2)", "halve(»y, 2)", E, "not an argument", None),
    ("halve(x, 2)", 'halve(x, »"2")', E, "is str", None),
    ("halve(x, 2)", "halve(x, »{2, 0.5})", E, "is a list of int and double", None),
    ("halve(x, 2)", "halve_impl(x, »{2})", E, "no type to declare", None),
    ("halve(x, 2)", "halve(x, 2)\n  »kernel : {func : f}", W, "is not used", None),
    ("halve(x, 2)", "halve(x, x.»rank())", W, "left out", None),
    ("halve(x, 2)", "halve_(»x)", E, "read-only", None),
    ("halve(x, 2)", "»quarter(x)", E, "invokes itself", None),
    ("halve(x, 2)", "»blend(x, {x})", E, "returns", None),
    ("halve(x, 2)", "»blend_grad(x)", E, "cannot invoke", None),
]
BACKWARD_FAULTS = [
    (GRAD_KERNEL, GRAD_KERNEL + "  read_for : »mask -> x_grad\n", E, "TENSORS -> GRADIENTS", None),
    (GRAD_KERNEL, GRAD_KERNEL + "  read_for : (»maks -> x_grad)\n", E, "not a tensor", "mask"),
    (GRAD_KERNEL, GRAD_KERNEL + "  read_for : (mask -> »x_grda)\n", E, "not an output", "x_grad"),
    (GRAD_KERNEL, GRAD_KERNEL + "  read_for : (mask -> x_grad if »alpha)\n", E, "not a bool", None),
    (
        GRAD_KERNEL,
        GRAD_KERNEL + "  read_for : (mask -> x_grad if »alpha in [a])\n",
        E,
        "not a str",
        None,
    ),
    ("blend (Tensor x, ", "»blend (Tensor w, Tensor x, ", E, "whose tensors are", None),
    ("blend (Tensor x, ", "»blend (Tensor[] w, Tensor x, ", E, "whose tensors are", None),
    (
        "blend (Tensor x, Tensor[] rest, float",
        "»blend (Tensor x, Tensor[] rest, int",
        W,
        "for",
        None,
    ),
    (
        "blend (Tensor x, Tensor[] rest, float alpha",
        "»blend (Tensor x, Tensor[] rest, float alpha = 2",
        W,
        "float alpha = 0.5f",
        None,
    ),
    (
        "blend (Tensor x, Tensor[] rest, float alpha, Place place",
        "»blend (Tensor x, Tensor[] rest, float alpha",
        W,
        "lacks 'Place place = {}'",
        None,
    ),
    ("forward : blend (", "forward : »blend ", E, "OP (ARGUMENTS)", None),
    ("Tensor mask,", "Tensor »maks,", E, "no input, output", "mask"),
    ("Tensor out_grad", "Tensor[] »out_grad", E, "must be a Tensor", None),
    ("out_grad, float alpha", "out_grad, float »alfa", E, "no attribute", "alpha"),
    ("out_grad, float alpha", "out_grad, float »alhpa = 1", W, "always its default", "alpha"),
    ("out_grad, float alpha", "out_grad, double »alpha", W, "but float", None),
    ("out_grad, float alpha", "out_grad, str »alpha", E, "but float", None),
    ("Tensor(x_grad)", "Tensor(»xx_grad)", W, "not the gradient", "x_grad"),
    ("Tensor(x_grad)", "Tensor(x_grad), Tensor(»grad_x)", E, "second gradient", None),
    ("Tensor[](rest_grad){rest.size()}", "Tensor(»rest_grad)", E, "must be a Tensor[]", None),
    ("{rest.size()}", "{»rets.size()}", E, "size of 'rest_grad'", "rest"),
    ("{rest.size()}", "{»alpha}", E, "not an integer", None),
    (GRAD_KERNEL, GRAD_KERNEL + "  composite : g(»masks)", W, "not used", "mask"),
    (GRAD_KERNEL, GRAD_KERNEL + "  inplace : (»y -> x_grad)", W, "'y'", None),
]


def test_the_unchanged_definitions_are_clean():
    assert check(ops=OPS, backward=BACKWARD)[1] == []


@pytest.mark.parametrize(
    ("kind", "old", "new", "severity", "words", "suggestion"),
    [("ops", *fault) for fault in FORWARD_FAULTS]
    + [("backward", *fault) for fault in BACKWARD_FAULTS],
)
def test_fault(kind, old, new, severity, words, suggestion):
    texts = {"ops": OPS, "backward": BACKWARD}
    assert texts[kind].count(old) == 1
    before, after = texts[kind].replace(old, new).split("»")
    texts[kind] = before + after
    (found,) = check(**texts)[1]
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
    assert (found.file, found.line, found.column) == (f"{kind}.yaml", line, column)
    assert found.source == texts[kind].split("\n")[line - 1]
    assert found.severity == severity
    assert words in found.message
    assert suggestion is None or found.suggestion == suggestion
    assert [each.severity for each in check(strict=True, **texts)[1]] == ["error"]


def test_every_fault_is_found_in_one_run():
    ops = entry(args="(Tensor x, flaot a, itn b)", extra="view : (y -> out)") + entry("if")
    found = check(ops=ops, backward="- 3")[1]
    assert [(each.file, each.line) for each in found] == [
        ("backward.yaml", 1),
        *(("ops.yaml", line) for line in (2, 2, 8, 9)),
    ]


def test_a_misspelt_type_is_not_reported_again_at_each_use():
    (found,) = check(ops=OPS.replace("float alpha", "flaot alpha"), backward=BACKWARD)[1]
    assert "flaot" in found.message


def test_a_backward_entry_for_another_op_is_reported_at_both_ends():
    ops = OPS + entry("other", "(Tensor y)", extra="backward : blend_grad")
    found = check(ops=ops, backward=BACKWARD)[1]
    assert {(each.file, each.severity) for each in found} == {
        ("ops.yaml", W),
        ("backward.yaml", W),
        ("backward.yaml", E),
    }


def test_faults_of_an_unused_backward_entry_are_warnings():
    library, found = check(backward=BACKWARD.replace("Tensor mask,", "Tensor other,"))
    assert [each.severity for each in found] == [W, W]
    assert [op.name for op in library.ops] == ["blend_grad"]


@pytest.mark.parametrize(
    "args",
    [
        "(Tensor x,\n    Tensor y,\n      »flaot a)",
        '"(Tensor x, str s = \\"f\\", »flaot a)"',
        "'(Tensor x,\n    »flaot a)'",
        "&shared >  # flaot\n    (Tensor x,\n    »flaot a)",
        '(Tensor x, str s = "日本", »flaot a)',
    ],
)
def test_places_inside_every_style_of_scalar(args):
    before, after = entry(args=args).split("»")
    (found,) = check(ops=before + after)[1]
    assert (found.line, found.column) == (before.count("\n") + 1, len(before.split("\n")[-1]) + 1)


def test_text_form_shows_the_line_and_a_caret():
    (found,) = check(ops=entry(args='(str s = "日本", flaot a)'))[1]
    assert str(found).split("\n") == [
        "ops.yaml:2:25: error: unknown type 'flaot' of 'a'; did you mean 'float'?",
        '    args : (str s = "日本", flaot a)',
        " " * 28 + "^",
    ]


def test_a_finding_cannot_control_the_terminal_or_fill_it():
    (found,) = check(ops=entry(extra='"\\e[2J' + "x" * 900 + '" : 1'))[1]
    assert "\x1b" not in str(found)
    assert len(str(found)) < 600


@pytest.mark.parametrize(
    ("dense", "sparse"),
    [
        (entry("sparse_f"), entry("f")),
        (entry(extra="python : [Tensor]"), entry(extra="python : [Tensor]")),
    ],
)
def test_two_families_cannot_take_one_python_name(dense, sparse):
    (found,) = check(ops=dense, sparse_ops=sparse)[1]
    assert "in Python" in found.message


def test_a_flood_of_findings_is_cut_short_and_still_fails():
    found = check(ops="- x\n" * (MAX_FINDINGS + 50))[1]
    assert len(found) == MAX_FINDINGS + 1
    assert (found[-1].severity, found[-1].message[-9:]) == (E, "not shown")


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("Tensor?", "Tensor"),
        ("Tensor ?", "Tensor"),
        ("Tensor[]?", "Tensor[]"),
        ("Tensor?[]", "Tensor[]"),
        ("Optional[Tensor]", "Tensor"),
        ("std::optional<Tensor>", "Tensor"),
    ],
)
def test_a_type_that_is_marked_as_optional_gets_advice(marked, plain):
    _, (finding,) = check(ops=entry(args=f"(Tensor x, {marked} bias = None)"))
    advice = f"write '{plain}', and list it under 'optional', as in 'optional : bias'"
    assert finding.message.endswith(advice)


def test_an_attribute_that_is_marked_as_optional_gets_other_advice():
    _, (finding,) = check(ops=entry(args="(Tensor x, float? eps)"))
    assert "write 'float', and give it a default" in finding.message


def test_an_optional_input_must_be_optional_in_the_gradient():
    ops = OPS.replace("  backward :", "  optional : rest\n  backward :")
    _, (finding,) = check(ops=ops, backward=BACKWARD)
    assert (finding.file, finding.line, finding.severity) == ("backward.yaml", 3, W)
    assert "'rest' is optional in 'blend', so 'blend_grad' must list it" in finding.message
    assert check(ops=ops, backward=BACKWARD + "  optional : rest\n")[1] == []
