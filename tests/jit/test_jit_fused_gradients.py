"""Ops that are fused while gradients are recorded give eager's gradients and eager's errors."""

import json
import re

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit
from oarlock.jit._tracing.composites import EXPANDED
from oarlock.nn import functional as F


def leaves(*shapes, dtype="float64", seed=0):
    rng = np.random.default_rng(seed)
    return [
        ol.to_tensor(rng.uniform(-1, 1, shape).astype(dtype), stop_gradient=False)
        for shape in shapes
    ]


def listed(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def weighed(outputs):
    """A loss to which no two elements matter alike."""
    return sum(
        (y * ol.arange(y.size, dtype=y.dtype).reshape(y.shape).add(i + 1).cos()).sum()
        for i, y in enumerate(outputs)
        if not y.stop_gradient
    )


def orders(function, inputs, order):
    """The outputs, and then the gradients of each order up to `order`."""
    found = last = listed(function(*inputs))
    wanted = [x for x in inputs if not x.stop_gradient]
    for level in range(order):
        if all(y.stop_gradient for y in last):
            break
        grads = ol.grad(weighed(last), wanted, create_graph=level + 1 < order, allow_unused=True)
        found, last = [*found, *grads], [grad for grad in grads if grad is not None]
    return found


def assert_close(got, wanted, tolerance=1e-11):
    assert len(got) == len(wanted)
    for ours, theirs in zip(got, wanted, strict=True):
        assert (ours is None) == (theirs is None)
        if theirs is not None:
            assert (ours.shape, ours.stop_gradient) == (theirs.shape, theirs.stop_gradient)
            limit = tolerance * max(1, np.abs(theirs.numpy()).max())
            np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=0, atol=limit)


def assert_fused_like_eager(function, inputs, order=2, tolerance=1e-11, regions=1, spec=None):
    converted = jit.to_static(function, input_spec=spec)
    for highest in sorted({1, order}):
        assert_close(
            orders(converted, inputs, highest), orders(function, inputs, highest), tolerance
        )
    assert str(converted.program).count("fused.rows") == regions
    return converted


def lstm(xs, w, u, bias):
    hidden = cell = ol.zeros([xs.shape[1], u.shape[0]], xs.dtype)
    for step in range(xs.shape[0]):
        admit, forget, candidate, emit = (F.linear(xs[step], w, bias) + hidden @ u).chunk(4, 1)
        cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        hidden = emit.sigmoid() * cell.tanh()
    return hidden


@pytest.mark.parametrize(("batch", "width"), [(1, 1), (3, 5), (16, 32), (131, 19)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-11), ("float32", 1e-4)])
@pytest.mark.parametrize("threads", [1, 3])
def test_an_unrolled_cell_is_one_step(batch, width, dtype, tolerance, threads):
    inputs = leaves((6, batch, 7), (7, 4 * width), (width, 4 * width), (4 * width,), dtype=dtype)
    before = ol.get_num_threads()
    ol.set_num_threads(threads)
    try:
        assert_fused_like_eager(lstm, inputs, tolerance=tolerance)
    finally:
        ol.set_num_threads(before)


@pytest.mark.parametrize(("rows", "depth", "width"), [(1, 700, 9), (150, 520, 131), (67, 33, 530)])
def test_products_that_threads_share(rows, depth, width):
    def function(x, first, bias, second):
        return ol.matmul(F.linear(x, first, bias).sin(), second, transpose_y=True)

    inputs = leaves((rows, depth), (depth, width), (width,), (200, width))
    assert_fused_like_eager(function, inputs, order=1)


def test_the_third_order():
    assert_fused_like_eager(lstm, leaves((2, 3, 2), (2, 8), (2, 8), (8,)), order=3)


def test_a_cell_that_joins_slices_and_keeps_every_state():
    def gru(xs, gates, mix):
        hidden, states = ol.zeros([4, 3], xs.dtype), []
        for step in range(5):
            x = xs[:, step]
            both = F.sigmoid(ol.matmul(ol.concat([x, hidden], -1), gates, transpose_y=True))
            candidate = ol.tanh(ol.concat([x, both[:, :3] * hidden], 1) @ mix)
            hidden = (1 - both[:, 3:]) * hidden + both[:, 3:] * candidate
            states.append(hidden)
        return ol.stack(states)

    assert_fused_like_eager(gru, leaves((4, 5, 2), (6, 5), (5, 3)))


UNARY = """abs acos asin asinh atan atanh cos cosh erf exp expm1 log log10 log1p log2 neg reciprocal
    rsqrt sin sinh sqrt square tan tanh""".split()
ACTIVATIONS = """celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish
    relu relu6 selu sigmoid silu softplus softshrink softsign tanhshrink""".split()
BINARY = "add atan2 divide hypot logaddexp maximum minimum multiply pow remainder subtract".split()
FORMULAS = {
    **{name: lambda x, y, op=name: getattr(ol, op)(x * 0.4 + 0.5) * y for name in UNARY},
    **{name: lambda x, y, op=name: getattr(F, op)(x * 4) * y for name in ACTIVATIONS},
    **{name: lambda x, y, op=name: getattr(ol, op)(x + 1.5, y + 1.25) for name in BINARY},
    "gelu_tanh": lambda x, y: F.gelu(x + y, approximate=True),
    "clip": lambda x, y: ol.clip(x + y, -0.5, 0.25),
    "scale": lambda x, y: ol.scale(x * y, 3.0, 2.0, bias_after_scale=False),
    "lerp": lambda x, y: ol.lerp(x, y, x * y),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_each_formula(name):
    assert_fused_like_eager(FORMULAS[name], leaves((3, 11), (3, 11)))


@pytest.mark.parametrize(
    "shapes",
    [
        [(5, 9), (9,)],
        [(5, 9), (5, 1)],
        [(5, 9), ()],
        [(5, 1), (1, 9)],
        [(2, 3, 9), (1, 1, 9)],
        [(3000,), (1,)],
        [(700, 300), (300,)],
        [(2, 20000), (2, 20000)],
        [(), ()],
    ],
)
def test_broadcasts(shapes):
    assert_fused_like_eager(lambda x, y: ol.tanh(x * y + x) * y - y, leaves(*shapes))


def test_inputs_of_any_strides_and_sizes():
    def function(x, y, w):
        return ol.tanh((x * y) @ w) * 2

    spec = [jit.InputSpec(shape, "float64") for shape in ([None, 6], [None, 6], [6, 4])]
    x, y, w = leaves((6, 5), (5, 12), (4, 6))
    converted = assert_fused_like_eager(function, [x.t(), y[:, ::2], w.t()], spec=spec)
    for inputs in [x.t()[:2], y[:2, 3:9]], [x.t(), y[:1, :6]], [x.t()[:1].expand([5, 6]), x.t()]:
        assert_close(orders(converted, [*inputs, w.t()], 1), orders(function, [*inputs, w.t()], 1))
    assert converted.trace_count == 1


def random_function(seed):
    """Row ops on values of several widths, of which a few are returned."""
    rng = np.random.default_rng(seed)
    widths, steps = [4, 4, 1], []
    for _ in range(rng.integers(3, 14)):
        a, kind = int(rng.integers(len(widths))), int(rng.integers(8))
        b = int(rng.choice([i for i, width in enumerate(widths) if width in (1, widths[a])]))
        first = int(rng.integers(widths[a]))
        last = int(rng.integers(first, widths[a])) + 1
        if kind >= 6 and widths[a] != 4:
            kind -= 4
        steps.append((kind, a, b, first, last))
        widths.append({4: last - first, 5: widths[a] + widths[b]}.get(kind, widths[a]))
    hidden = [int(i) for i in rng.integers(3, len(widths), 2)]

    def function(x, y, column, weight, row):
        values = [x, y, column]
        for kind, a, b, first, last in steps:
            left, right = values[a], values[b]
            if kind < 4:
                made = [ol.add, ol.multiply, ol.subtract, ol.add][kind](left, right)
                values.append(made.tanh() if kind == 3 else made)
            elif kind < 6:
                values.append(left[:, first:last] if kind == 4 else ol.concat([left, right], 1))
            else:
                values.append(F.linear(left, weight, row) if kind == 6 else left @ weight + row)
        return values[-1], values[hidden[0]], values[hidden[1]].sum(0)

    return function


@pytest.mark.parametrize("seed", range(60))
def test_random_programs(seed):
    inputs = leaves((5, 4), (5, 4), (5, 1), (4, 4), (4,), seed=seed)
    for x, is_frozen in zip(inputs[1:], np.random.default_rng(seed).random(4) < 0.3, strict=True):
        x.stop_gradient = bool(is_frozen)
    function = random_function(seed)
    converted = jit.to_static(function)
    for order in (1, 2):
        assert_close(orders(converted, inputs, order), orders(function, inputs, order))


def both_ways(scenario, function):
    """What `scenario` gives for the function, or the gist of its error, eagerly and converted."""
    outcomes = []
    for each in (function, jit.to_static(function)):
        try:
            outcomes.append(scenario(each, *leaves((3, 4), (3, 4))))
        except RuntimeError as error:
            outcomes.append(re.sub(r"^.*?: |\(.*\)", "", str(error)))
    assert "fused.rows" in str(each.program)
    eager, converted = outcomes
    if isinstance(eager, str):
        assert converted == eager
    else:
        assert_close(converted, eager)
    return eager


@pytest.mark.parametrize(
    ("function", "written", "fails"),
    [
        (lambda x, y: (x + y).tanh(), "x", False),
        (lambda x, y: (x + y).tanh(), "out", True),
        (lambda x, y: (x * y).tanh() + y, "x", True),
        (lambda x, y: (x * y).tanh() + y, "out", False),
        (lambda x, y: (x * 2).exp() * y, "x", False),
        (lambda x, y: x[:, :2].sin() + y[:, 2:], "x", True),
    ],
)
@pytest.mark.parametrize("create_graph", [False, True])
def test_the_same_writes_are_errors(function, written, fails, create_graph):
    def scenario(function, a, y):
        x = a.clone()
        out = function(x, y)
        (x if written == "x" else out).scale_(3.0)
        return ol.grad(weighed([out]), [a, y], create_graph=create_graph)

    outcome = both_ways(scenario, function)
    assert ("overwritten in place" in outcome) if fails else len(outcome) == 2


@pytest.mark.parametrize("retain", [False, True])
def test_a_second_pass_needs_retain_graph(retain):
    def scenario(function, x, y):
        out = function(x, y)
        out.backward(retain_graph=retain)
        out.backward()
        return [x.grad, y.grad]

    outcome = both_ways(scenario, lambda x, y: (x * y).tanh())
    assert len(outcome) == 2 if retain else "freed by an earlier" in outcome


def test_a_pass_frees_and_checks_only_the_ops_that_it_differentiates():
    def scenario(function, x, a):
        y = a.clone()
        out = function(x, y)
        first = ol.grad(out, [y])
        y.zero_()
        return [*first, *ol.grad(out, [x])]

    assert len(both_ways(scenario, lambda x, y: ol.scale(x.sin() - y.cos(), 2.0))) == 2


def test_a_result_that_is_used_further_gets_its_whole_gradient():
    def function(x, y):
        cell = (x * y).tanh()
        return cell, cell.exp() * x

    def scenario(function, x, y):
        cell, out = function(x, y)
        seen = []
        cell.register_hook(lambda grad: seen.append(grad) or grad * 2)
        (slope,) = ol.grad(out, [x], create_graph=True)
        return [*ol.grad(slope.square().sum(), [cell, x, y]), *seen]

    assert len(both_ways(scenario, function)) == 5


def test_hooks_on_inputs_run_once_when_a_graph_is_created():
    def scenario(function, x, a):
        y, seen = a * x, []
        y.register_hook(seen.append)
        return [*ol.grad(function(x, y), [x], create_graph=True), *seen]

    assert len(both_ways(scenario, lambda x, y: (x * y).tanh())) == 2


def test_hooks_for_saved_tensors_see_what_eager_saves():
    def scenario(function, x, y):
        packed = []
        with ol.autograd.saved_tensors_hooks(lambda t: packed.append(t) or t, lambda t: t * 2):
            out = function(x, y)
        return [*packed, *ol.grad(out, [x, y])]

    assert len(both_ways(scenario, lambda x, y: (x * y).tanh())) == 5


def test_a_loop_of_the_program_fuses_its_body():
    def function(x, w, rounds):
        for _ in range(rounds):
            x = ol.tanh(x @ w) + x
        return x

    assert_fused_like_eager(function, [*leaves((3, 4), (4, 4)), ol.to_tensor(3)])


@pytest.mark.parametrize("activation", [F.relu, F.tanh])
def test_a_large_layer_keeps_its_activation_fused(activation):
    inputs = leaves((3, 600), (600, 500), (500,))
    converted = assert_fused_like_eager(
        lambda x, w, b: activation(F.linear(x, w, b)), inputs, regions=0
    )
    assert converted(*inputs).grad_fn.name() == "fused_linear_activation"


def test_the_tape_holds_one_node(tmp_path):
    out = jit.to_static(lstm)(*leaves((6, 3, 7), (7, 8), (2, 8), (8,)))
    with ol.profiler.Profiler(on_trace_ready=lambda _: None) as recorded:
        out.backward()
    recorded.export(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [each["name"] for each in events[1:]] == ["multiply_grad"] + 6 * ["subscript_grad"]


COMPOSITES = {
    "add_scaled": lambda x, y: ol.add(x, y, alpha=3),
    "addmm": lambda x, y: ol.addmm(x, x, y, beta=2.0, alpha=0.5),
    "deg2rad": lambda x, y: ol.deg2rad(x),
    "gelu_by_word": lambda x, y: F.gelu(x, approximate="tanh"),
    "l1_loss": F.l1_loss,
    "log_loss": lambda x, y: F.log_loss(x * 0.4 + 0.5, y),
    "logit": lambda x, y: ol.logit(x * 0.4 + 0.5),
    "margin_ranking_loss": lambda x, y: F.margin_ranking_loss(x, y, x),
    "mm": ol.mm,
    "mse_loss": F.mse_loss,
    "rad2deg": lambda x, y: ol.rad2deg(x),
    "smooth_l1_loss": lambda x, y: F.smooth_l1_loss(x, y, "sum", 0.3),
    "soft_margin_loss": F.soft_margin_loss,
    "square_error_cost": F.square_error_cost,
    "stanh": lambda x, y: ol.stanh(x),
    "subtract_scaled": lambda x, y: ol.subtract(x, y, alpha=3),
    "swiglu": F.swiglu,
}


@pytest.mark.parametrize("name", sorted(EXPANDED))
def test_the_parts_of_a_composite_fuse_with_its_neighbours(name):
    composite = COMPOSITES[name.removeprefix("oarlock.")]
    converted = assert_fused_like_eager(lambda x, y: composite(x.sin(), y), leaves((4, 4), (4, 4)))
    assert name not in converted.program.source()


def test_a_composite_stays_whole_where_a_size_is_unknown():
    converted = jit.to_static(lambda x: F.mse_loss(x, -x), [jit.InputSpec([None], "float64")])
    assert converted(ol.to_tensor([1.0, 2.0], "float64")).item() == 10
    assert "mse_loss" in converted.program.source()
