"""What follows from the `npu` key, and how its faults are reported."""

import pytest

from oarlock_codegen.emit import emit
from oarlock_codegen.emit.files import Options
from tests.codegen.specs import entry, invoking, load_text, only_op
from tests.codegen.test_formulas import assert_one_error, unary

ARGS = "(Tensor x, Tensor index, int axis, str mode)"


def section(*lines):
    return "npu :" + "".join(f"\n    {line}" for line in lines)


def source_of(text):
    return emit(load_text(ops=text), Options(), ["npu_kernels"])["npu_kernels.cc"]


@pytest.mark.parametrize(
    ("key", "words", "suggestion"),
    [
        ("npu : »kernle", "expected a call", "kernel"),
        ("npu : »aclnnExp(x, out)", "without its prefix", None),
        ("npu : Pick(x, »indx, out)", "in 'npu'", "index"),
        ("npu : Pick(x, axis + »system(), out)", "in 'npu'", None),
        ("npu : »Pick(x, index)", "does not write 'out'", None),
        ("npu : »formula", "has no 'formula'", None),
        ("»" + section("dtypes : [floats]"), "has no 'func'", None),
        (section("func : kernel", "dtypes : [»flaots]"), "not a dtype", "floats"),
        (section("func : kernel", "»as_given : index"), "has no effect", None),
        (section("func : kernel", "works_in : »axis"), "not a tensor", None),
        (section("func : Pick(x, out)", "declare : Pick(Tensor, »Tensr)"), "type", "Tensor"),
        (section("func : Pick(x, out)", "if_number :", "  »indx : Fill(out)"), "unknown", "index"),
    ],
)
def test_a_fault_is_reported_where_it_stands(key, words, suggestion):
    assert_one_error(entry(args=ARGS, extra=key), words, suggestion)


def test_an_op_with_no_kernel_of_its_own_takes_no_key():
    assert_one_error(entry("g") + invoking("f", "g(x)", extra="»npu : kernel"), "has no kernel")


def test_ops_that_share_a_kernel_give_it_one_key():
    both = entry("f", extra="npu : kernel") + entry("g", extra="»npu : cpu")
    assert_one_error(both, "'f' has given the kernel 'work'")


def test_a_formula_needs_the_kernels_that_it_calls():
    text = unary("x + x", "twice") + unary("twice(x)", "f", extra="»npu : formula")
    assert_one_error(text, "calls 'twice', which has no 'npu'")


def test_a_call_converts_its_tensors_and_passes_the_rest():
    key = section("func : Pick(x, index, axis + 1, mode, nullptr, out)", "as_given : index")
    call = "kPick, _work.input(x), index, axis + 1, mode.c_str(), {}, _work.output(out))"
    assert call in source_of(entry(args=ARGS, extra=key))


@pytest.mark.parametrize(
    ("func", "taken"),
    [
        (
            "Pick(x, out)",
            ("bool", "uint8", "int8", "int16", "int32", "float16", "bfloat16", "float32"),
        ),
        ("kernel", ("int32", "float32")),
    ],
)
def test_only_generated_kernels_widen(func, taken):
    op = only_op(extra=section(f"func : {func}", "dtypes : [float32, int32]"))
    assert op.npu.dtypes_taken == taken


def test_a_library_without_the_key_needs_no_npu_header():
    assert "#include" not in source_of(entry())
