"""What definitions mean, and the C++ declarations that they ask for."""

import pytest

from oarlock_codegen import cpp
from oarlock_codegen.model import Role, Source
from tests.codegen.specs import BACKWARD, OPS, entry, invoking, load_text, only_op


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


@pytest.mark.parametrize("order", [list, reversed])
def test_randomness_and_views_pass_along_a_chain_of_invokes(order):
    ops = [
        entry("f", "(Tensor x, Tensor y)", extra="view : (y -> out)\n  random : true"),
        invoking("g", "f(b, a)", "(Tensor a, Tensor b)"),
        invoking("h", "g(p, q)", "(Tensor p, Tensor q)", extra="optional : p"),
    ]
    library = load_text(ops="".join(order(ops)))
    found = {op.name: (op.random, op.outputs[0].view_of) for op in library.ops}
    assert found == {"f": (True, "y"), "g": (True, "a"), "h": (True, "p")}


def test_an_output_that_is_written_to_one_tensor_becomes_no_view_of_another():
    ops = entry(extra="view : (x -> out)")
    ops += invoking("g", "f(x)", "(Tensor x, Tensor y)", extra="inplace : (y -> out)")
    assert load_text(ops=ops).by_key["g"].outputs[0].view_of is None
