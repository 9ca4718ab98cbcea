"""Which way each op is recorded. What the recorded ops compute is tested in tests/autograd."""

import pytest

from oarlock_codegen.emit import Options, emit
from tests.codegen.specs import check, load_text

RULES = "infer_meta: {func: AnyInferMeta}, kernel: {func: any}"
OPS = f"""
- {{op: warp, args: '(Tensor x, Tensor grid, int[] axes)', output: Tensor(out), {RULES},
    inplace: (x -> out), backward: warp_grad}}
- {{op: same, args: (Tensor x), output: Tensor(out), {RULES}, view: (x -> out)}}
- {{op: twice, args: (Tensor x), output: Tensor(out), invoke: 'warp(x, x, {{}})'}}
"""
WARP_GRAD = """
- backward_op: warp_grad
  forward: warp (Tensor x, Tensor grid, int[] axes) -> Tensor(out)
  args: (Tensor x, Tensor out, Tensor out_grad, int[] axes)
  output: Tensor(x_grad)
  no_need_buffer: x
"""
KERNEL = "  infer_meta: {func: AnyGradInferMeta}\n  kernel: {func: any_grad}\n"
COMPOSITE = "  composite: warp_grad(out, out_grad, x_grad)\n"
DOUBLE_GRAD = """  backward: warp_double_grad
- backward_op: warp_double_grad
  forward: warp_grad (Tensor x, Tensor out, Tensor grad_out, int[] axes) -> Tensor(grad_x)
  args: (Tensor out, Tensor grad_x_grad, int[] axes)
  output: Tensor(grad_out_grad)
  invoke: warp(grad_x_grad, out, axes)
"""


def body(function, gradient=KERNEL):
    library = load_text(ops=OPS, backward=WARP_GRAD + gradient)
    files = emit(library, Options(), ["dygraph_functions", "dygraph_grad_functions"])
    source = files["dygraph_functions.cc"] + files["dygraph_grad_functions.cc"]
    definition = next(part for part in source.split("\n\n") if f" {function}(" in part)
    return definition.partition("{\n")[2]


def test_an_op_saves_what_its_gradient_reads_and_refuses_what_it_omits():
    recorded = body("warp_ad_func")
    assert "save_meta(0, x)" in recorded
    assert "save_output(1, _out_out)" in recorded
    assert "_record.save(" not in recorded
    assert '_record.refuse(grid, "it has no gradient for `grid`")' in recorded


def test_an_in_place_form_checks_its_target_before_it_writes():
    recorded = body("warp_inplace_ad_func")
    assert recorded.index("_record.target(x)") < recorded.rindex("::warp_(")


def test_a_view_is_tracked_even_without_a_gradient():
    assert "track_views(_out_out, x)" in body("same_ad_func")


def test_an_op_with_no_gradient_of_its_own_is_recorded_as_what_it_invokes():
    assert "return ::oarlock::warp_ad_func(x, x, " in body("twice_ad_func")


@pytest.mark.parametrize(
    ("gradient", "expected"),
    [
        (KERNEL + COMPOSITE + DOUBLE_GRAD, "warp_double_grad_ad_func("),
        (KERNEL + COMPOSITE, "composite::warp_grad(out, out_grad, x_grad)"),
        ("  invoke: warp(out_grad, out, axes)\n", "deliver(::oarlock::warp_ad_func("),
        (KERNEL, "_record.refuse(out_grad,"),
    ],
    ids=["backward", "composite", "invoke", "refusal"],
)
def test_a_gradient_op_is_recorded_in_the_first_way_that_it_offers(gradient, expected):
    ways = ["warp_double_grad_ad_func(", "composite::", "deliver(", "_record.refuse("]
    recorded = body("warp_grad_ad_func", gradient)
    assert expected in recorded
    assert sum(way in recorded for way in ways) == 1


def test_a_composite_alone_gives_every_order():
    assert "_record" not in body("warp_grad_ad_func", COMPOSITE)
    assert "composite::warp_grad(out, out_grad, x_grad);" in body("warp_grad_ad_func", COMPOSITE)


def test_a_composite_may_take_an_argument_twice():
    library = load_text(ops=OPS, backward=WARP_GRAD + "  composite: square(out, out)\n")
    files = emit(library, Options(), ["dygraph_grad_functions"])
    declaration = "void square(const Tensor& out, const Tensor&, Tensor* x_grad);"
    assert declaration in files["dygraph_grad_functions.h"]
    assert "composite::square(out, out, x_grad);" in files["dygraph_grad_functions.cc"]


def test_read_for_saves_a_tensor_only_if_its_gradient_is_wanted():
    recorded = body("warp_ad_func", KERNEL + "  read_for: (out -> x_grad)\n")
    assert "if (_record.wants(0)) _record.save_output(1, _out_out);" in recorded
    assert "else _record.save_meta(1, _out_out);" in recorded


def test_the_next_order_must_do_without_a_gradient_that_read_for_names():
    backward = WARP_GRAD + KERNEL + "  read_for: (out -> x_grad)\n" + DOUBLE_GRAD
    _, (finding,) = check(ops=OPS, backward=backward)
    assert "'grad_x_grad' must be an optional Tensor" in finding.message
