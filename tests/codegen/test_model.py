"""What definitions mean, and how that is spelt in C++."""

import math
import re

import pytest

from oarlock_codegen import cpp
from oarlock_codegen.emit import FORWARD_PARTS, _background, emit
from oarlock_codegen.emit.files import Options
from oarlock_codegen.model import Role, Source
from oarlock_codegen.names import python_name
from tests.codegen.specs import BACKWARD, OPS, check, entry, load_text


def only_op(**parts):
    (op,) = load_text(ops=entry(**parts)).ops
    return op


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("int a = (2 << 12) - 1", 8191),
        ("int a = -7 / 2", -3),
        ("int a = -7 % 2", -1),
        ("int a = 010 + 0x10", 24),
        ("int a = 1 + 2 * 3 - 4 - 1", 2),
        ("int64_t a = INT64_MAX", 2**63 - 1),
        ("int64_t a = 10000L", 10000),
        ("float a = 1.0f/8", 0.125),
        ("float a = 1/8", 0.0),
        ("float a = .5f", 0.5),
        ("Scalar a = -INFINITY", -math.inf),
        ("Scalar(double) a = false", False),
        ('Scalar a = "1e-5"', 1e-5),
        ('str a = "x\\"y\\n, é"', 'x"y\n, é'),
        ("int[] a = {1,2,}", (1, 2)),
        ("DataType a = phi::DataType::INT32", "INT32"),
        ("DataType a = DataType::UNDEFINED", None),
        ("Place a = CPUPlace()", "cpu"),
    ],
)
def test_defaults_evaluate_as_in_cpp(argument, value):
    found = only_op(args=f"({argument})").attributes[0].default.value
    assert (found, type(found)) == (value, type(value))


def test_a_dtype_that_oarlock_lacks_is_dropped_as_a_default():
    library, (found,) = check(ops=entry(args="(DataType a = DataType::COMPLEX64)"))
    assert found.severity == "warning"
    assert library.ops[0].attributes[0].default is None


def test_declarations_of_each_form():
    args = "(Tensor x, Tensor[] ys, int early = 1, long late, Scalar last = 2)"
    extra = "optional : ys\n  inplace : (x -> out, ys -> rest)\n  intermediate : mask"
    op = only_op(args=args, output="Tensor, Tensor[](rest), Tensor(mask)", extra=extra)
    attributes = "int early, long late, const Scalar& last = 2)"
    assert [cpp.signature(function, defaults=True) for function in op.functions] == [
        "std::tuple<Tensor, std::vector<Tensor>> f(const Tensor& x, "
        f"const std::optional<std::vector<Tensor>>& ys, {attributes}",
        "std::tuple<Tensor&, std::optional<std::vector<Tensor>>&> f_(Tensor& x, "
        f"std::optional<std::vector<Tensor>>& ys, {attributes}",
    ]


def test_an_op_that_ends_in_an_underscore_is_only_in_place():
    op = only_op(name="f_", extra="inplace : (x -> out)")
    assert [(function.name, function.inplace) for function in op.functions] == [("f_", True)]


def test_forms_of_older_revisions():
    text = entry(output="Tensor(y@SparseCooTensor), Tensor, Tensor[]{2}", extra="traits : a::B")
    text = text.replace("- op", "- api").replace("work", "work, work_sr\n    use_gpudnn : true")
    library, found = check(ops=text)
    assert found == []
    assert [output.name for output in library.ops[0].outputs] == ["y", "out", "out2"]


def test_a_gradient_is_wired_by_position_in_its_clause():
    renamed = BACKWARD.replace("mask", "kept").replace("out_grad", "grad_out")
    renamed = renamed.replace("grad_out, float alpha", "grad_out, float alpha, int axis = -1")
    library = load_text(ops=OPS, backward=renamed.replace("alpha", "weight"))
    gradient = library.gradient(library.by_key["blend"])
    assert gradient.sources == (
        Source(Role.INPUT, 1),
        Source(Role.OUTPUT, 1),
        Source(Role.OUTPUT_GRAD, 0),
        Source(Role.ATTRIBUTE, 0),
        Source(Role.DEFAULT),
    )
    assert gradient.targets == (0, 1)


def test_a_fused_op_has_an_api_only_if_it_asks():
    library = load_text(fused_ops=entry("f") + entry("g", extra="support_dygraph_mode : true"))
    assert [op.name for op in library.ops] == ["g"]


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
