"""If, Loop, Scan, sequences and functions: called, converted and saved."""

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit
from tests.onnx.models import as_list, check_against_runtime, loaded, normal, parsed

GROWING_LOOP = """m (float[n] x, int64 most) => (float[?] grown, float[?] sums)
    <bool yes = {1}, float limit = {40}> {
    grown, sums = Loop (most, yes, x) <body = b (int64 i, bool c, float[?] v)
        => (bool more, float[?] longer, float total) {
        step = Cast <to = 1> (i)
        shifted = Add (x, step)
        longer = Concat <axis = 0> (v, shifted)
        size = Abs (longer)
        total = ReduceSum <keepdims = 0> (size)
        more = Less (total, limit) }> }"""

NESTED = """m (float[n] x, int64 most) => (float[?] y) <float zero = {0}, bool yes = {1}> {
    none = SequenceEmpty ()
    first = SequenceInsert (none, x)
    all = Loop (most, yes, first) <body = b (int64 i, bool c, seq(float[?]) s)
        => (bool more, seq(float[?]) t) {
        more = Identity (c)
        last = SequenceAt (s, i)
        top = ReduceMax <keepdims = 0> (last)
        positive = Greater (top, zero)
        next = If (positive) <
            then_branch = t () => (float[?] a) <float[1] down = {1.5}> { a = Sub (last, down) },
            else_branch = e () => (float[?] b) { b = Concat <axis = 0> (last, x) }>
        t = SequenceInsert (s, next) }>
    y = ConcatFromSequence <axis = 0> (all) }"""

SCAN = """m (float[n] x, int64 most) => (float[2] last, float[2,?] each)
    <float[2] start = {1, 2}, int64[1] axes = {0}> {
    row = Unsqueeze (x, axes)
    last, each = Scan (start, row) <num_scan_inputs = 1, scan_input_axes = [1],
        scan_input_directions = [1], scan_output_axes = [1], scan_output_directions = [1],
        body = b (float[2] s, float[1] item) => (float[2] t, float[2] u) {
            t = Add (s, item)
            u = Mul (t, s) }> }"""

FUNCTIONS = """m (float[n] x, int64 most) => (float[n] y) {
        a = own.twice <slope = 0.5> (x)
        y = own.leak (a) }
    <domain: "own", opset_import: ["": 21, "own": 1]> twice <slope> (v) => (w) {
        u = own.leak <alpha: float = @slope> (v)
        w = own.leak <alpha: float = @slope> (u) }
    <domain: "own", opset_import: ["": 21]> leak <alpha: float = 0.25> (v) => (w) {
        w = LeakyRelu <alpha: float = @alpha> (v) }"""


@pytest.mark.parametrize(
    "text", [GROWING_LOOP, NESTED, SCAN, FUNCTIONS], ids=["loop", "nested", "scan", "functions"]
)
def test_it_agrees_with_the_runtime_and_when_converted_or_saved(text, tmp_path):
    calls = [[normal(size), np.array(most)] for size, most in [(3, 2), (5, 9), (2, 0)]]
    layer = check_against_runtime(parsed(text), tmp_path, *calls)
    jit.save(layer, tmp_path / "saved", layer.input_spec)
    converted = jit.to_static(lambda x, most: layer(x, most), input_spec=layer.input_spec)
    for other in (converted, jit.load(tmp_path / "saved")):
        for arrays in calls:
            inputs = list(map(ol.to_tensor, arrays))
            for found, wanted in zip(as_list(other(*inputs)), as_list(layer(*inputs)), strict=True):
                assert found.tolist() == wanted.tolist()
    assert converted.trace_count == 1


SQUEEZE = """m (float[2,SIZE] x) => (float[] y) <int64[1] one = {1}> {
    size = Shape <start = 1> (x)
    is_one = Equal (size, one)
    z = If (is_one) <then_branch = t () => (float[] a) { a = Squeeze (x, one) },
        else_branch = e () => (float[] b) { b = Identity (x) }>
    y = Neg (z) }"""


def test_a_branch_that_the_shapes_decide_is_gone(tmp_path):
    layer = loaded(parsed(SQUEEZE.replace("SIZE", "3")), tmp_path)
    assert "if" not in layer.program()
    assert layer(ol.ones([2, 3])).tolist() == [[-1.0] * 3] * 2


def test_an_output_whose_rank_varies(tmp_path):
    layer = loaded(parsed(SQUEEZE.replace("SIZE", "n")), tmp_path)
    jit.save(layer, tmp_path / "saved", layer.input_spec)
    rank = jit.to_static(lambda x: layer(x).ndim, input_spec=layer.input_spec)
    for model in (layer, jit.load(tmp_path / "saved")):
        assert [model(ol.ones([2, size])).shape for size in (1, 3)] == [[2], [2, 3]]
    assert [rank(ol.ones([2, size])) for size in (1, 3)] == [1, 2]


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Softmax (z)",
        "t = Transpose (z) y = MatMul (t, z)",
        "s = Shape (z) y = Reshape (x, s)",
        "s = Squeeze (z) t = Add (s, z) y = Flatten <axis = 0> (t)",
    ],
)
def test_a_value_whose_rank_varies_is_used_further(nodes, tmp_path):
    model = parsed(SQUEEZE.replace("SIZE", "n").replace("y = Neg (z)", nodes))
    check_against_runtime(model, tmp_path, [normal(2, 1)], [normal(2, 3)])


def test_inputs_of_any_rank_and_a_rank_that_grows(tmp_path):
    text = """m (float[] x, int64 most) => (float[] y) <bool yes = {1}, int64[1] first = {0}> {
        y = Loop (most, yes, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {
            d = Identity (c)
            u = Unsqueeze (v, first)
            w = Concat <axis = 0> (u, u) }> }"""
    calls = [normal(3), np.array(3)], [normal(2, 3), np.array(0)]
    layer = check_against_runtime(parsed(text), tmp_path, *calls)
    with pytest.raises(ValueError, match="at most 8"):
        layer(ol.ones([1]), ol.to_tensor(10))


def test_a_branch_that_cannot_work_fails_only_if_it_is_taken(tmp_path):
    text = """m (float[3] x, bool c) => (float[?] y) <int64[1] shape = {2}> {
        y = If (c) <then_branch = t () => (float[?] a) { a = Reshape (x, shape) },
            else_branch = e () => (float[?] b) { b = Neg (x) }> }"""
    layer = loaded(parsed(text), tmp_path)
    assert layer(ol.ones([3]), ol.to_tensor(False)).tolist() == [-1.0] * 3
    with pytest.raises(ValueError, match="Reshape node 0"):
        layer(ol.ones([3]), ol.to_tensor(True))


def test_sequences_are_lists_inside_converted_code_too(tmp_path):
    text = """m (seq(float[2]) given, float[n,2] x) => (seq(float[2]) rows) <int64 at = {-1}> {
        parts = SplitToSequence <keepdims = 0> (x)
        last = SequenceAt (given, at)
        rows = SequenceInsert (parts, last) }"""
    layer = loaded(parsed(text), tmp_path)

    def stacked(x):
        return ol.stack(layer([x[0], -x[0]], x))

    x = ol.to_tensor([[1.0, 2.0], [3.0, 4.0]])
    assert stacked(x).tolist() == jit.to_static(stacked)(x).tolist() == [[1, 2], [3, 4], [-1, -2]]


def test_a_body_that_would_fail_does_so_only_in_a_run_that_enters_it(tmp_path):
    text = """m (float[n] x, int64 most) => (float[?] y) <bool yes = {1}> {
        none = SequenceEmpty ()
        y = Loop (most, yes, x) <body = b (int64 i, bool c, float[?] v) => (bool more, float[?] w) {
            more = Identity (c)
            w = SequenceAt (none, i) }> }"""
    layer = check_against_runtime(parsed(text), tmp_path, [normal(3), np.array(0)])
    with pytest.raises(ValueError, match="the sequence is empty"):
        layer(ol.ones([3]), ol.to_tensor(1))
