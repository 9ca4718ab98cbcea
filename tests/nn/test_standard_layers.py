import math

import numpy as np
import pytest

import oarlock
from oarlock import nn, to_tensor
from oarlock.nn import functional as F

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, 3, 4)) * 2
P, Q = RNG.uniform(0.05, 0.95, (2, 3, 4))
IMAGES = RNG.normal(size=(2, 3, 4, 4))
LABELS = np.array([0, 3, 1])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def standardized(x, axis, epsilon=1e-5):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + epsilon)


def assert_close(tensor, expected):
    assert tensor.shape == list(np.shape(expected))
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=1e-6, atol=1e-9)


WINDOWS = IMAGES.reshape(2, 3, 2, 2, 2, 2)
PICKED = np.arange(3), LABELS
CASES = [
    (nn.Identity(5), [X], X),
    (nn.ReLU(), [X], np.maximum(X, 0)),
    (nn.ReLU6(), [4 * X], np.clip(4 * X, 0, 6)),
    (nn.LeakyReLU(0.2), [X], np.maximum(X, 0.2 * X)),
    (nn.ELU(0.5), [X], np.where(X > 0, X, 0.5 * np.expm1(X))),
    (nn.GELU(), [X], X * (1 + np.vectorize(math.erf)(X / 2**0.5)) / 2),
    (nn.Sigmoid(), [X], sigmoid(X)),
    (nn.LogSigmoid(), [X], np.log(sigmoid(X))),
    (nn.Silu(), [X], X * sigmoid(X)),
    (nn.Mish(), [X], X * np.tanh(np.log1p(np.exp(X)))),
    (nn.Tanh(), [X], np.tanh(X)),
    (nn.Softplus(2.0), [X], np.log1p(np.exp(2 * X)) / 2),
    (nn.Hardtanh(-0.5, 2), [X], np.clip(X, -0.5, 2)),
    (nn.Hardsigmoid(), [X], np.clip(X / 6 + 0.5, 0, 1)),
    (nn.Hardswish(), [X], X * np.clip(X + 3, 0, 6) / 6),
    (nn.Softmax(0), [X], softmax(X, 0)),
    (nn.LogSoftmax(), [X], np.log(softmax(X))),
    (nn.Flatten(), [IMAGES], IMAGES.reshape(2, -1)),
    (nn.LayerNorm([4, 4], 0.1), [IMAGES], standardized(IMAGES, (2, 3), 0.1)),
    (nn.BatchNorm1D(4), [X], standardized(X, 0)),
    (nn.BatchNorm2D(3), [IMAGES], standardized(IMAGES, (0, 2, 3))),
    (nn.BatchNorm2D(4, data_format="NHWC"), [IMAGES], standardized(IMAGES, (0, 1, 2))),
    (nn.MaxPool1D(2), [IMAGES[0]], IMAGES[0].reshape(3, 4, 2, 2).max(3)),
    (nn.AvgPool1D(2), [IMAGES[0]], IMAGES[0].reshape(3, 4, 2, 2).mean(3)),
    (nn.MaxPool2D(2), [IMAGES], WINDOWS.max((3, 5))),
    (nn.AvgPool2D(2), [IMAGES], WINDOWS.mean((3, 5))),
    (nn.AdaptiveAvgPool1D(1), [IMAGES[0]], IMAGES[0].mean(2, keepdims=True)),
    (nn.AdaptiveAvgPool2D(2), [IMAGES], WINDOWS.mean((3, 5))),
    (nn.AdaptiveMaxPool2D(2), [IMAGES], WINDOWS.max((3, 5))),
    (nn.MSELoss(), [X, Y], ((X - Y) ** 2).mean()),
    (nn.L1Loss("sum"), [X, Y], abs(X - Y).sum()),
    (
        nn.SmoothL1Loss("none", 2.0),
        [X, Y],
        np.where(abs(X - Y) < 2, (X - Y) ** 2 / 2, 2 * (abs(X - Y) - 1)),
    ),
    (nn.CrossEntropyLoss(), [X, LABELS], -np.log(softmax(X))[PICKED].mean()),
    (nn.NLLLoss(ignore_index=3, reduction="sum"), [X, LABELS], -X[0, 0] - X[2, 1]),
    (
        nn.BCELoss(to_tensor(Y)),
        [P, Q],
        -(Y * (Q * np.log(P) + (1 - Q) * np.log(1 - P))).mean(),
    ),
    (
        nn.BCEWithLogitsLoss(pos_weight=to_tensor(P[0])),
        [X, Q],
        -(P[0] * Q * np.log(sigmoid(X)) + (1 - Q) * np.log(sigmoid(-X))).mean(),
    ),
    (nn.BCEWithLogitsLoss(reduction="none"), [[1e4, -1e4], [0.0, 0.0]], [1e4, 0.0]),
    (nn.KLDivLoss("batchmean"), [X, Q], (Q * (np.log(Q) - X)).sum() / 3),
    (nn.KLDivLoss("none"), [[-np.inf, -1.0], [0.0, 1.0]], [0.0, 1.0]),
    (nn.KLDivLoss(log_target=True), [X, np.log(Q)], (Q * (np.log(Q) - X)).mean()),
]


@pytest.mark.parametrize(("layer", "inputs", "expected"), CASES, ids=[repr(c[0]) for c in CASES])
def test_layers_compute_their_formulas(layer, inputs, expected):
    assert_close(layer.astype("float64")(*(to_tensor(np.array(x)) for x in inputs)), expected)


def test_linear_and_embedding():
    linear = nn.Linear(4, 2, bias_attr=nn.initializer.Constant(0.5)).astype("float64")
    assert_close(linear(to_tensor(X)), X @ linear.weight.numpy() + 0.5)
    table = nn.Embedding(4, 2, padding_idx=-1)
    rows = table(to_tensor([0, 3, 0]))
    rows.backward()
    assert_close(rows, table.weight.numpy()[[0, 3, 0]])
    assert table.weight.grad[:, 0].tolist() == [2.0, 0.0, 0.0, 0.0]


@pytest.mark.parametrize(
    ("mode", "numpy_mode"), [("zeros", "constant"), ("reflect", "reflect"), ("circular", "wrap")]
)
def test_convolutions_pad_and_correlate(mode, numpy_mode):
    windows = np.lib.stride_tricks.sliding_window_view
    conv = nn.Conv2D(3, 2, [3, 2], padding=[1, 2], padding_mode=mode).astype("float64")
    patches = windows(np.pad(IMAGES, [(0, 0), (0, 0), (1, 1), (2, 2)], numpy_mode), (3, 2), (2, 3))
    assert_close(
        conv(to_tensor(IMAGES)), np.einsum("nchwij,mcij->nmhw", patches, conv.weight.numpy())
    )

    conv = nn.Conv1D(4, 2, 3, stride=2, padding=1, padding_mode=mode).astype("float64")
    patches = windows(np.pad(IMAGES[0], [(0, 0), (0, 0), (1, 1)], numpy_mode), 3, 2)[:, :, ::2]
    assert_close(
        conv(to_tensor(IMAGES[0])), np.einsum("ncli,mci->nml", patches, conv.weight.numpy())
    )


def test_batch_norm_evaluates_with_its_running_statistics():
    norm = nn.BatchNorm1D(4, momentum=0.75).astype("float64")
    norm(to_tensor(X)).sum().backward()
    mean, variance = 0.25 * X.mean(0), 0.75 + 0.25 * X.var(0, ddof=1)
    assert_close(norm.eval()(to_tensor(Y)), (Y - mean) / np.sqrt(variance + 1e-5))
    assert_close(norm.state_dict()["_mean"], mean)


@pytest.mark.parametrize("layer", [nn.Dropout(0.75), nn.Dropout2D(0.75)])
def test_dropout_acts_only_in_training(layer):
    oarlock.seed(0)
    ones = oarlock.ones([50, 50, 1, 2])
    dropped = layer(ones).numpy()
    assert set(dropped.flat) == {0.0, 4.0}
    assert dropped.mean() == pytest.approx(1, abs=0.15)
    assert (dropped[..., 0] == dropped[..., 1]).all() == isinstance(layer, nn.Dropout2D)
    assert_close(layer.eval()(ones), ones.numpy())


def test_normalize_and_cosine_are_finite_at_zero():
    assert_close(F.normalize(to_tensor(X), p=1, axis=0), X / abs(X).sum(0))
    cosines = (X * Y[0]).sum(1) / np.linalg.norm(X, axis=1) / np.linalg.norm(Y[0])
    assert_close(F.cosine_similarity(to_tensor(X), to_tensor(Y[:1])), cosines)
    zero = to_tensor(np.zeros((1, 2)), stop_gradient=False)
    F.normalize(zero, epsilon=0.5).backward()
    assert_close(zero.grad, [[2.0, 2.0]])


@pytest.mark.parametrize("is_causal", [False, True])
def test_fused_and_composed_attention_agree(is_causal):
    query, key, value = map(to_tensor, np.random.default_rng(1).normal(size=(3, 2, 3, 2, 4)))
    mask = to_tensor(np.array([[-np.inf] * 3, [0, 1, -np.inf], [2, 0, 1]]))
    fused = F.scaled_dot_product_attention(query, key, value, mask, is_causal=is_causal)
    mask.stop_gradient = False
    composed = F.scaled_dot_product_attention(query, key, value, mask, is_causal=is_causal)
    assert_close(composed, fused.numpy())
    composed.sum().backward()
    assert np.isfinite(mask.grad.numpy()).all()
    assert mask.grad[2].abs().min().item() > 0


@pytest.mark.parametrize("normalize_before", [False, True])
def test_a_transformer_encoder_matches_its_definition(normalize_before):
    layer = nn.TransformerEncoderLayer(4, 2, 8, normalize_before=normalize_before)
    encoder = nn.TransformerEncoder(layer, 2).astype("float64").eval()
    allowed = np.tril(np.ones((4, 4), bool))

    def linear(layer, x):
        return x @ layer.weight.numpy() + layer.bias.numpy()

    def attend(x):
        own = layer.self_attn
        q, k, v = (linear(p, x).reshape(3, 4, 2, 2) for p in (own.q_proj, own.k_proj, own.v_proj))
        scores = np.where(allowed, np.einsum("bqhd,bkhd->bhqk", q, k) / 2**0.5, -np.inf)
        return linear(
            own.out_proj, np.einsum("bhqk,bkhd->bqhd", softmax(scores), v).reshape(x.shape)
        )

    def feed(x):
        return linear(layer.linear2, np.maximum(linear(layer.linear1, x), 0))

    x = IMAGES[0]
    for part in (attend, feed) * 2:
        x = x + part(standardized(x, -1)) if normalize_before else standardized(x + part(x), -1)
    assert_close(encoder(to_tensor(IMAGES[0]), to_tensor(allowed)), x)
    assert len(encoder.parameters()) == 2 * len(layer.parameters())
