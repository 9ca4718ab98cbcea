"""`out`, `device`, `requires_grad` and `pin_memory`."""

import inspect

import pytest

import oarlock as ol
from oarlock import jit


def leaf(values):
    return ol.to_tensor(values, stop_gradient=False)


def test_out_is_written_and_returned():
    x, out = ol.to_tensor([1.0, 4.0]), ol.empty([2])
    assert ol.sqrt(x, out=out) is out
    assert out.tolist() == [1, 2]
    assert x.add(x, alpha=2, out=out).tolist() == out.tolist() == [3, 12]
    assert ol.sqrt(x, out=None).tolist() == [1, 2]


@pytest.mark.parametrize("function", [ol.nn.functional.normalize, ol.nn.functional.softmax])
def test_two_functions_of_nn_take_out(function):
    out = ol.empty([1, 2])
    assert function(ol.to_tensor([[0.0, 200.0]]), out=out) is out
    assert out.tolist() == [[0, 1]]


def test_out_goes_by_position_where_paddle_has_it_so():
    x, out = ol.to_tensor([6, 5]), ol.zeros([2], "int64")
    assert ol.bitwise_and(x, 3, out).tolist() == out.tolist() == [2, 1]
    with pytest.raises(TypeError, match="'out' was given twice"):
        ol.bitwise_and(x, 3, out, out=out)


def test_out_may_be_a_view_or_overlap_an_input():
    x = ol.arange(4.0).reshape([2, 2])
    ol.matmul(x, x, out=x)
    assert x.tolist() == [[2, 3], [6, 11]]
    ol.sum(x, 1, out=x[:, 0])
    assert x.tolist() == [[5, 3], [17, 11]]
    line = ol.arange(4)
    ol.add(line[:-1], 10, out=line[1:])
    assert line.tolist() == [0, 10, 11, 12]


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
@pytest.mark.parametrize("size", [0, 7, 70_001])
def test_an_element_wise_op_gives_out_what_it_would_return(dtype, size):
    ol.seed(0)
    x, y, out = (ol.randn([size]).astype(dtype) for _ in range(3))
    for function, operands in ((ol.subtract, (x, y)), (ol.tanh, (x,)), (ol.divide, (y, out))):
        expected = function(*operands)
        assert function(*operands, out=out) is out
        assert ol.equal_all(out, expected)


def test_an_element_wise_op_counts_its_write_to_out():
    x, out = leaf([1.0, 2.0]), ol.ones([2])
    product = x * out
    ol.exp(ol.ones([2]), out=out)
    with pytest.raises(RuntimeError, match=r"in.place"):
        product.sum().backward()


def test_an_element_wise_op_leaves_an_out_that_may_not_be_written():
    x = leaf([1.0, 2.0])
    with ol.no_grad():
        view = x[:]
    with pytest.raises(ValueError, match="view of a leaf"):
        ol.exp(ol.ones([2]), out=view)
    assert x.tolist() == [1, 2]


def test_gradients_flow_through_out_and_its_base():
    x, base = leaf([1.0, 2.0]), ol.ones([2, 2])
    ol.multiply(x, x, out=base[1])
    (3 * base).sum().backward()
    assert x.grad.tolist() == [6, 12]


def test_overwriting_what_a_gradient_needs_is_an_error():
    x = leaf([1.0, 2.0])
    with pytest.raises(ValueError, match="leaf"):
        ol.exp(ol.ones([2]), out=x)
    y = 2 * x
    ol.sin(y, out=y)
    with pytest.raises(RuntimeError, match=r"in.place"):
        y.sum().backward()


def test_an_empty_out_takes_the_shape_and_dtype():
    x, out = leaf([1.0, 2.0]), ol.empty([0], "int32")
    assert ol.exp(x, out=out) is out
    out.sum().backward()
    assert x.grad.tolist() == out.tolist() == x.exp().tolist()


@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (ol.ones([2, 2]), ValueError, r"^exp: 'out' has the shape \[2, 2\], but the result \[2\]"),
        (ol.ones([2], "float64"), TypeError, "^exp: 'out' is float64, but the result float32"),
        (ol.ones([1]).expand([2]), ValueError, "broadcast view"),
        ([1.0, 1.0], TypeError, "'out' must be a Tensor, got list"),
    ],
)
def test_an_out_that_does_not_fit_is_left_alone(out, error, message):
    with pytest.raises(error, match=message):
        ol.exp(ol.ones([2]), out=out)
    assert ol.to_tensor(out).min() == ol.to_tensor(out).max() == 1


def test_several_results_take_a_tuple():
    x, values, indices = ol.to_tensor([1.0, 3.0, 2.0]), ol.zeros([2]), ol.zeros([2], "int64")
    for wrong in (values, (values,), (values, values.clone())):
        with pytest.raises(TypeError, match="'out'"):
            ol.topk(x, 2, out=wrong)
    assert values.tolist() == [0, 0]
    assert ol.topk(x, 2, out=(values, indices))[1] is indices
    assert (values.tolist(), indices.tolist()) == ([3, 2], [1, 2])


@pytest.mark.parametrize(
    ("second", "message"),
    [(ol.ones([1]).expand([2]), "broadcast view"), (ol.ones([2]).requires_grad_(), "leaf")],
)
def test_no_result_is_written_unless_all_can_be(second, message):
    first = ol.zeros([2])
    with pytest.raises((ValueError, RuntimeError), match=message):
        ol.frexp(ol.full([2], 5.0), out=(first, second))
    assert (first.tolist(), second.tolist()) == ([0, 0], [1, 1])


def test_python_functions_take_out():
    x, out = ol.to_tensor([0.0, 5.0, 2.0]), ol.empty([3])
    assert ol.where(x > 1, x, -1.0, out=out).tolist() == out.tolist() == [-1, 5, 2]
    assert ol.median(x, out=out[0]).item() == out[0].item() == 2
    assert ol.normal(7.0, 0.0, [3], out=out).tolist() == out.tolist() == [7, 7, 7]
    rows = ol.empty([0])
    assert ol.nonzero(x, out=rows) is rows
    assert rows.tolist() == [[1], [2]]


@pytest.mark.parametrize("function", [ol.reshape, ol.unbind, ol.exp_, ol.nn.functional.relu6])
def test_views_lists_and_in_place_forms_take_no_out(function):
    assert "out" not in inspect.signature(function).parameters


def test_out_converts_and_a_program_checks_its_shape(tmp_path):
    def function(x, out):
        ol.add(x, 1, out=out)
        return ol.multiply(out, out, out=ol.empty_like(out))

    spec = [jit.InputSpec([None]), jit.InputSpec([None])]
    jit.save(function, tmp_path / "model", spec)
    for converted in (jit.to_static(function, spec), jit.load(tmp_path / "model")):
        out = ol.zeros([2])
        assert converted(ol.to_tensor([1.0, 2.0]), out).tolist() == [4, 9]
        assert out.tolist() == [2, 3]
        with pytest.raises(ValueError, match="shape"):
            converted(ol.ones([1]), out)
    with pytest.raises(jit.ConversionError, match="empty tensor"):
        jit.to_static(lambda x: ol.exp(x, out=ol.empty([0])))(ol.ones([2]))


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: ol.zeros(2, 3, **options),
        lambda **options: ol.rand([2, 3], **options),
        lambda **options: ol.full_like(ol.ones([2, 3]), 2, **options),
        lambda **options: ol.ones([1]).new_ones(2, 3, **options),
        lambda **options: ol.as_tensor([[1.0] * 3] * 2, **options),
    ],
)
def test_new_tensors_take_the_options(make):
    for function in (make, jit.to_static(make)):
        made = function(requires_grad=True, device="cpu", pin_memory=False)
        assert (made.shape, made.stop_gradient, made.is_leaf) == ([2, 3], False, True)
    assert make(requires_grad=False).stop_gradient
    with pytest.raises(RuntimeError, match="pinned"):
        make(pin_memory=True)
    with pytest.raises(TypeError, match="requires_grad needs a floating dtype"):
        ol.arange(3, requires_grad=True)
    with pytest.raises(ValueError, match="gpu"):
        make(device="gpu")
