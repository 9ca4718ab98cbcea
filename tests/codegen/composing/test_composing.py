"""A user's composite ops and traits: eagerly, in autograd, converted and saved."""

import inspect
import subprocess
from pathlib import Path

import composing_ops as ops
import pytest

import oarlock as ol
from oarlock import jit
from tests.onnx.exporting import Exported, noise, spec


def leaf(values, dtype="float64"):
    return ol.to_tensor(values, dtype, stop_gradient=False)


def test_a_composite_has_gradients_of_every_order():
    x = leaf([2.0])
    value, found = ops.scaled_cube(x, 0.5), []
    for _ in range(3):
        (value,) = ol.grad(value, x, create_graph=True)
        found.append(value.item())
    assert found == [6, 6, 3]


def test_the_in_place_form_is_differentiated():
    x, factor = leaf([2.0]), leaf([0.5])
    y = x * 1
    assert ops.scaled_cube_(y, factor) is y
    y.backward()
    assert (y.item(), x.grad.item(), factor.grad.item()) == (4, 6, 8)


def test_a_result_that_does_not_fit_leaves_the_target_alone():
    x = ol.full([1, 2], 2, "float64")
    with pytest.raises(ValueError, match=r"^scaled_cube_: .*in place"):
        ops.scaled_cube_(x, 1, flat=True)
    assert x.tolist() == [[2, 2]]


@pytest.mark.filterwarnings("ignore:.*CPU")
def test_it_runs_on_any_device():
    result = ops.scaled_cube(ol.to_tensor([2.0], "float64", "npu:0"), 2)
    assert (str(result.place), result.tolist()) == ("npu:0", [16])


def test_it_is_saved_with_unknown_sizes_and_runs_without_gradient_code(tmp_path):
    spec = [jit.InputSpec([None, 2], "float64", "x")]
    jit.save(lambda x: ops.scaled_cube(x, 2, flat=True), str(tmp_path / "model"), spec)
    x = ol.full([3, 2], 2, "float64")
    assert jit.load(str(tmp_path / "model"))(x).tolist() == [16] * 6

    ol.save({"x": x}, tmp_path / "x")
    library = Path(ops.__file__).with_name("libcomposing_ops_forward.so")
    options = ["--load", library, "--input", tmp_path / "x", "--output", tmp_path / "y"]
    subprocess.run(["python/oarlock/bin/oarlock-run", tmp_path / "model", *options], check=True)
    assert [each.tolist() for each in ol.load(tmp_path / "y").values()] == [[16] * 6]


def test_a_write_through_a_declared_view_reaches_the_gradient():
    x = leaf([1.0, 2.0])
    base = x * 1
    ops.halves(base)[1].scale_(5)
    base.sum().backward()
    assert (base.tolist(), x.grad.tolist()) == ([1, 10], [1, 5])


def test_a_view_that_is_not_declared_is_copied():
    x = leaf([[1.0]])
    base = x * 1
    result = ops.undeclared_view(base).scale_(5)
    result.backward()
    assert (base.item(), result.item(), x.grad.item()) == (1, 5, 5)


def test_random_numbers_must_be_declared():
    converted = jit.to_static(lambda x: x + ops.jitter(ol.zeros([2])))
    with ol.no_grad():
        assert len({tuple(converted(ol.zeros([2])).tolist()) for _ in range(3)}) == 3
    with pytest.raises(RuntimeError, match=r"^undeclared_jitter: .*`random : true`"):
        ops.undeclared_jitter(ol.zeros([2]))
    assert ol.randn([2]).shape == [2]


def test_a_copy_that_would_lose_the_gradient_is_refused():
    with pytest.raises(RuntimeError, match=r"^around_the_api: .*call ops"):
        ops.around_the_api(leaf([1.0]))


def test_a_gradient_of_its_own_replaces_that_of_the_parts():
    x = leaf([1.7])
    y = ops.straight_through(x)
    y.backward()
    assert (y.item(), x.grad.item()) == (2, 1)


def test_side_effects_are_never_folded_dropped_or_reordered():
    @jit.to_static
    def ticks(x):
        first = ops.tick(ol.zeros([]))
        ops.tick(x)
        return ops.tick(x) - first, first + 0

    with ol.no_grad():
        (gap, first), (next_gap, next_first) = ticks(ol.zeros([])), ticks(ol.zeros([]))
    assert (gap.item(), next_gap.item(), (next_first - first).item()) == (2, 2, 3)


def test_a_dtype_that_is_not_declared_is_an_error():
    with pytest.raises(TypeError, match=r"^cube: the dtype of 'x' must be float64, got float32$"):
        ops.cube(ol.ones([1]))
    with pytest.raises(TypeError, match=r"^scaled_cube: the dtype of 'factor' .* got int64$"):
        ops.scaled_cube(leaf([1.0]), ol.to_tensor([1]))


def test_other_names():
    x = leaf([[2.0]])
    assert (ops.cubed, ops.cubed_) == (ops.scaled_cube, ops.scaled_cube_)
    assert str(inspect.signature(ops.cubed)) == "(input, factor, name=None, *, flat=False)"
    assert ops.cubed(x=x, by=2).tolist() == ops.cubed(x, 2, "a name").tolist() == [[16]]
    with pytest.raises(TypeError, match="'x' was given twice"):
        ops.cubed(input=x, x=x, factor=1)
    with pytest.raises(TypeError, match="'name' must be a str"):
        ops.cubed(x, 2, True)


def test_a_library_keeps_the_name_of_a_qualified_built_in_op(tmp_path):
    def both(x):
        return ops.mse_loss(x), ol.nn.functional.mse_loss(x, x * 0)

    jit.save(both, str(tmp_path / "model"), [jit.InputSpec([1])])
    assert [y.item() for y in jit.load(str(tmp_path / "model"))(ol.full([1], 2.0))] == [14, 4]


def test_onnx_export_goes_through_the_parts(tmp_path):
    def function(x):
        y = ops.straight_through(x * 3)
        first, _ = ops.halves(y)
        first.add_(ops.undeclared_view(x).sum())
        return y, ops.mse_loss(x)

    model = Exported(function, tmp_path, [spec(None, 3)])
    for rows in (2, 6):
        model.check(noise(rows, 3))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ops.scaled_cube(x, 2.0), r"it calls \S*cube, and there is no mapping"),
        (lambda x: (ops.tick(x), x)[1], "tick cannot be exported"),
    ],
)
def test_onnx_export_refuses_what_is_not_made_of_ops(function, message, tmp_path):
    with pytest.raises(jit.ConversionError, match=message):
        ol.onnx.export(function, tmp_path / "model", [spec(2, dtype="float64")])
