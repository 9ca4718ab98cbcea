"""What ONNX's cases leave out, against ONNX Runtime: unknown sizes, mixed settings, old opsets."""

import itertools
import random

import numpy as np
import pytest

import oarlock as ol
from tests.onnx.models import check_against_runtime, loaded, normal, parsed


def settings(**given):
    return ", ".join(f"{name} = {value}".replace("'", '"') for name, value in given.items())


def some(count, **choices):
    every = [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]
    return pytest.mark.parametrize("given", random.Random(0).sample(every, count), ids=str)


def on_images(node, folder, rank=2, opset=21, weights=(), outputs="float y", fixed=False):
    """Compares at two sizes, or else with the sizes in the file."""
    sizes = [(2, 4, 7, 8, 6)[: rank + 2], (1, 4, 9, 6, 7)[: rank + 2]][: 2 - fixed]
    shape = ",".join(map(str, sizes[0] if fixed else "n4hwd"[: rank + 2]))
    outputs = outputs.replace(" ", f"[{','.join('?' * (rank + 2))}] ")
    model = parsed(f"m (float[{shape}] x) => ({outputs}) {{ {node} }}", opset, weights)
    check_against_runtime(model, folder, *([normal(*size)] for size in sizes), tolerance=5e-5)


def window(rank, padding, stride):
    pads = {"pads": [1] * rank + [0] * rank} if padding == "pads" else {"auto_pad": repr(padding)}
    return {"kernel_shape": [3, 2, 2][:rank], "strides": [stride, 2, 1][:rank], **pads}


PADDINGS = ["pads", "VALID", "SAME_UPPER", "SAME_LOWER"]


@some(30, op=["Conv", "ConvTranspose"], rank=[1, 2, 3], padding=PADDINGS, stride=[1, 2], g=[1, 2])
def test_convolutions(given, tmp_path):
    attributes = window(given["rank"], given["padding"], given["stride"])
    if given["padding"] == "pads":
        attributes["dilations"] = [2] * given["rank"]
    if given["padding"] == "pads" and given["op"] == "ConvTranspose":
        attributes["output_padding"] = [given["stride"] - 1, 1, 0][: given["rank"]]
    weights = {"w": normal(4, 4 // given["g"], *attributes["kernel_shape"]), "b": normal(4)}
    node = f"y = {given['op']} <{settings(group=given['g'], **attributes)}> (x, w, b)"
    on_images(node, tmp_path, given["rank"], weights=weights)


@some(
    60,
    op=["MaxPool", "AveragePool", "AveragePool with pads", "LpPool"],
    rank=[1, 2, 3],
    padding=PADDINGS,
    stride=[1, 2],
    ceil=[0, 1],
)
def test_pooling(given, tmp_path):
    name, *counts_pads = given["op"].split()
    attributes = window(given["rank"], given["padding"], given["stride"])
    attributes |= {"ceil_mode": given["ceil"]} if given["padding"] == "pads" else {}
    attributes |= {"count_include_pad": 1} if counts_pads else {}
    results, outputs = ("y, i", "float y,int64 i") if name == "MaxPool" else ("y", "float y")
    node = f"{results} = {name} <{settings(**attributes)}> (x)"
    on_images(node, tmp_path, given["rank"], outputs=outputs)


@some(
    40,
    mode=["nearest", "linear", "cubic"],
    coordinates=["half_pixel", "pytorch_half_pixel", "asymmetric", "half_pixel_symmetric"],
    to=[[2.0, 1.5], [0.75, 0.5], [5, 13]],
    fixed=[False, True],
)
def test_resizing(given, tmp_path):
    is_scale = isinstance(given["to"][0], float)
    weights = {"to": np.array(given["to"], "float32" if is_scale else "int64")}
    attributes = settings(
        mode=repr(given["mode"]),
        coordinate_transformation_mode=repr(given["coordinates"]),
        axes=[2, 3],
    )
    node = f"y = Resize <{attributes}> (x, , {'' if is_scale else ', '}to)"
    on_images(node, tmp_path, weights=weights, fixed=given["fixed"])


@pytest.mark.parametrize(
    ("scale", "expected"), [(0.7, [0, 1, 2, 4, 5, 7, 8]), (1 / 3, [0, 3, 6])], ids=str
)
def test_a_scale_means_what_it_was_before_it_became_a_float32(scale, expected, tmp_path):
    text = """m (float[n] x, float[1] scales) => (float[?] y) {
        y = Resize <coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">
            (x, , scales) }"""
    layer = loaded(parsed(text), tmp_path)
    assert layer(ol.arange(10, dtype="float32"), ol.to_tensor([scale])).tolist() == expected


def test_a_position_half_way_between_two_is_not_moved_by_rounding(tmp_path):
    text = "m (float[n] x) => (float[?] y) <int64[1] size = {19}> { y = Resize (x, , , size) }"
    assert loaded(parsed(text), tmp_path)(ol.arange(28, dtype="float32"))[9] == 13  # From 13.5.


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("name", "gates", "attributes"),
    [
        ("RNN", 1, {}),
        ("RNN", 1, {"activations": ["LeakyRelu"], "activation_alpha": [0.3]}),
        ("GRU", 3, {}),
        ("GRU", 3, {"linear_before_reset": 1, "clip": 0.7}),
        ("LSTM", 4, {}),
        ("LSTM", 4, {"clip": 0.7}),
    ],
)
def test_recurrent_layers_with_lengths(name, gates, attributes, direction, tmp_path):
    count = 1 + (direction == "bidirectional")
    attributes = {k: v * count if isinstance(v, list) else v for k, v in attributes.items()}
    rows = 3 * gates
    weights = {
        "w": normal(count, rows, 2),
        "r": normal(count, rows, 3),
        "b": normal(count, 2 * rows),
    }
    text = f"""m (float[t,n,2] x, int32[n] lengths, float[{count},n,3] h)
        => (float[t,?,n,3] y, float[?,n,3] last) {{
        y, last = {name} <{settings(hidden_size=3, direction=repr(direction), **attributes)}>
            (x, w, r, b, lengths, h) }}"""
    calls = [
        [normal(max(lengths), len(lengths), 2), np.int32(lengths), normal(count, len(lengths), 3)]
        for lengths in ([4, 1, 3], [2])
    ]
    check_against_runtime(parsed(text, weights=weights), tmp_path, *calls)


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (7, "y = Clip <min = -0.5> (x)"),
        (9, "y = Slice <starts = [1, -3], ends = [3, 99], axes = [1, 3]> (x)"),
        (9, "y = Pad <pads = [0, 0, 1, 0, 0, 0, -1, 2], value = 1.5> (x)"),
        (9, "y, i = TopK <k = 2> (x)"),
        (11, "y = Softmax <axis = 2> (x)"),
        (11, "y = LogSoftmax (x)"),
        (11, "u = Unsqueeze <axes = [-1, 0]> (x) y = Squeeze <axes = [0, 5]> (u)"),
        (11, "y, z = Split <axis = 1, split = [1, 3]> (x)"),
        (11, "y = ReduceSum <axes = [1, -1]> (x)"),
        (13, "y = ReduceL1 <axes = [2]> (x)"),
        (13, "y = ReduceL2 (x)"),
        (13, "y = ReduceSumSquare <axes = [0, 1]> (x)"),
        (13, "y = ReduceMax <axes = [2]> (x)"),
        (13, "s = Constant <value_floats = [0.25]> () y = PRelu (x, s)"),
        (13, 'y = DepthToSpace <blocksize = 2, mode = "CRD"> (x)'),
        (13, "y = LRN <size = 3, alpha = 0.5> (x)"),
        (13, "y = MeanVarianceNormalization (x)"),
        (13, "a = Elu <alpha = 0.5> (x) b = Selu (a) c = Celu (b) y = Shrink (c)"),
        (
            13,
            """a = Constant <value_ints = [-99]> () b = Constant <value_ints = [-999]> ()
            c = Constant <value_ints = [3]> () d = Constant <value_ints = [-2]> ()
            y = Slice (x, a, b, c, d)""",
        ),
    ],
)
def test_forms_of_other_opsets(opset, nodes, tmp_path):
    on_images(nodes, tmp_path, opset=opset)


def test_arithmetic_on_sizes(tmp_path):
    text = """m (float[a,b] x) => (int64[2] q, int64[2] r, int64[2] w, float[?,?] z)
        <int64[2] minus = {-3, 2}, int64[2] shift = {4, 9}, int64[2] pattern = {0, -1}> {
        s = Shape (x)
        d = Sub (s, shift)
        q = Div (d, minus)
        r = Mod (d, minus)
        less = Less (q, r)
        w = Where (less, s, d)
        sizes = Mul (s, pattern)
        positive = Abs (sizes)
        z = Reshape (x, positive) }"""
    shapes = [(5, 2), (1, 14), (0, 3)]
    check_against_runtime(parsed(text), tmp_path, *([normal(*shape)] for shape in shapes))


def test_random_operators_follow_their_distributions(tmp_path):
    text = """m (float[n] p) => (float[n] b, float[n] u, float[n] g, float[n] d, int32[1,4000] m)
        <float ratio = {0.2}, bool training = {1}, float[1,2] logits = {0, 1.0986}> {
        b = Bernoulli (p)
        u = RandomUniformLike <low = 2.0, high = 4.0> (p)
        g = RandomNormalLike <mean = 1.0, scale = 0.5> (p)
        d = Dropout (p, ratio, training)
        m = Multinomial <sample_size = 4000> (logits) }"""
    layer, chances = loaded(parsed(text), tmp_path), ol.full([4000], 0.25)
    ol.seed(0)
    draws = [each.numpy() for each in layer(chances)]
    assert [each.mean() for each in draws] == pytest.approx([0.25, 3, 1, 0.25, 0.75], abs=0.03)
    assert [each.std() for each in draws[1:4]] == pytest.approx([0.577, 0.5, 0.125], abs=0.03)
    assert not np.array_equal(layer(chances)[1].numpy(), draws[1])
