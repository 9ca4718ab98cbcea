"""The less common ways in which Paddle's files, of today and of older releases, say things."""

import pytest

from oarlock_codegen.emit import Options, emit
from oarlock_codegen.model import Call, KernelVariant
from tests.codegen.specs import BACKWARD, OPS, check, entry, invoking


def clean(**texts):
    library, found = check(**texts)
    assert found == []
    return library


def with_kernel(keys, args="(Tensor x, Tensor[] ys, DataType dtype, Place near, Place far)"):
    return entry(args=args).replace("func : work", keys)


def test_forms_of_older_revisions():
    text = entry(output="Tensor(y@SparseCooTensor), Tensor, Tensor[]{2}", extra="traits : a::B")
    text = text.replace("- op", "- api").replace("work", "work, work_sr\n    use_gpudnn : true")
    library, found = check(ops=text)
    assert found == []
    assert [output.name for output in library.ops[0].outputs] == ["y", "out", "out2"]


def test_the_older_key_of_a_backward_entry():
    older = clean(ops=OPS, backward=BACKWARD.replace("backward_op", "backward_api"))
    assert older == clean(ops=OPS, backward=BACKWARD)


@pytest.mark.parametrize(
    ("after", "keys"),
    [
        ("output : Tensor(out)", "\n  interfaces : a::B, c::D"),
        ("output : Tensor(out)", "\n  support_tensor : [anything]"),
        ("output : Tensor(out)", "\n  python_api : {name : [a.b], args_alias : {x : [y]}}"),
        ("output : Tensor(out)", "\n  data_transform : {support_trans_dtype : 'x, ys'}"),
        ("func : Rule", "\n    spmd_rule : A\n    local_shape : x\n    global_shape : x"),
        ("func : work", "\n    use_cudnn : true\n    force_backend : anything"),
        ("func : work", "\n    data_type : dtype > x"),
        ("func : work", "\n    data_type : x, ys"),
        ("func : work", "\n    data_type : complex(x)"),
        ("func : work", "\n    data_type : DataType::COMPLEX64"),
        ("func : work", "\n    layout : x"),
    ],
)
def test_keys_that_have_no_effect(after, keys):
    plain = with_kernel("func : work")
    assert after in plain
    assert clean(ops=plain.replace(after, after + keys)) == clean(ops=plain)


@pytest.mark.parametrize(
    ("backend", "place"), [("null", "near"), ("far", "far"), ("far > x", "far"), ("x, ys", None)]
)
def test_the_attribute_that_chooses_the_device(backend, place):
    (op,) = clean(ops=with_kernel(f"func : work\n    backend : {backend}")).ops
    assert op.kernel.place == place


def test_the_layout_of_a_list():
    (op,) = clean(sparse_ops=with_kernel("func : a{dense, vec::sparse_csr->sparse_coo}")).ops
    assert op.kernel.variants == (KernelVariant("a", ("dense", "sparse_csr"), ("sparse_coo",)),)


@pytest.mark.parametrize(
    ("kind", "func", "kernels", "choice"),
    [
        ("ops", "a, b", "a", None),
        ("ops", "a {selected_rows -> dense}, b {dense -> dense}", "b", None),
        ("ops", "a {selected_rows -> selected_rows}", "a", None),
        ("ops", "a, b {sparse_coo -> dense}", "ab", '{"d", "o"}'),
        ("sparse_ops", "a", "a", None),
        ("sparse_ops", "a {dense -> dense}", "a", '{"d"}'),
    ],
)
def test_which_kernels_run(kind, func, kernels, choice):
    library = clean(**{kind: with_kernel(f"func : {func}", "(Tensor x)")})
    source = "".join(emit(library, Options(), ["forward_api"]).values())
    assert "".join(name for name in "ab" if f"void {name}(" in source) == kernels
    assert f"choose_kernel(_inputs, {choice})" in source if choice else "_choice" not in source


@pytest.mark.parametrize(
    ("composite", "passed"),
    [
        ("g(mask, out_grad, x_grad)", ("mask", "out_grad", "x_grad")),
        ("g (out_grad, alpha=0.5)", ("out_grad", "alpha", "x_grad", "rest_grad")),
    ],
)
def test_what_a_composite_is_passed(composite, passed):
    library = clean(ops=OPS, backward=f"{BACKWARD}  composite : {composite}")
    assert library.by_key["blend_grad"].composite.args == passed


def test_an_invoke_is_completed_with_defaults_and_absent_tensors():
    ops = entry(args="(Tensor x, Tensor y, Scalar(int) k = 1)", extra="optional : y")
    found = clean(ops=ops + invoking("g", "f ( x )")).by_key["g"].invoke
    assert found == Call("f", ("x", "{}", "1"), ("Tensor", "Tensor?", "Scalar"))


def test_an_op_that_passes_a_tensor_as_a_scalar_is_left_out():
    library, (found,) = check(ops=entry(args="(Scalar k)") + invoking("g", "f(x)"))
    assert (found.severity, library.left_out) == ("warning", {"g"})


def test_a_sparse_op_needs_no_shape_rule():
    library = clean(sparse_ops=entry().replace("  infer_meta :\n    func : Rule\n", ""))
    assert "unknown_meta()" in emit(library, Options())["sparse_api.cc"]


def test_a_gradient_may_repeat_the_intermediate_output_of_the_op_that_it_invokes():
    ops = entry("peel", output="Tensor(out), Tensor(shape)", extra="intermediate : shape")
    ops += entry("wrap", extra="backward : wrap_grad")
    backward = """
- backward_op : wrap_grad
  forward : wrap (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad){}
  invoke : peel(out_grad)
  {}
"""
    repeating = clean(ops=ops, backward=backward.format(", Tensor(shape)", "intermediate : shape"))
    assert repeating == clean(ops=ops, backward=backward.format("", ""))


@pytest.mark.parametrize(
    ("size_of_notes", "size"),
    [("terms.size()", "::oarlock::detail::length(notes)"), ("2", None)],
)
def test_a_gradient_that_is_sized_by_a_list_that_it_does_not_take(size_of_notes, size):
    outputs = f"Tensor(out), Tensor[](notes){{{size_of_notes}}}"
    ops = entry("total", "(Tensor[] terms)", outputs, "backward : total_grad")
    backward = """
- backward_op : total_grad
  forward : total (Tensor[] terms) -> Tensor(out), Tensor[](notes)
  args : (Tensor[] notes, Tensor out_grad)
  output : Tensor[](terms_grad){terms.size()}
  infer_meta : {func : Rule}
  kernel : {func : work_grad}
"""
    library, found = check(ops=ops, backward=backward)
    assert {each.severity for each in found} == {"warning"}
    assert "'terms' is an argument of 'total', but not of 'total_grad'" in found[-1].message
    assert library.by_key["total_grad"].outputs[0].size == size
    assert library.left_out == (set() if size else {"total_grad"})
