"""Pooling with masks, layers with noise, and output layers for many classes."""

import numpy as np
import pytest

import oarlock as ol
from oarlock import nn
from oarlock.nn import functional


@pytest.fixture(autouse=True)
def seeded():
    ol.seed(0)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_unpooling_puts_each_winner_back(rank):
    x = ol.rand([2, 3, *[5] * rank]) + 1
    out, mask = getattr(nn, f"MaxPool{rank}D")(2, None, 0, True)(x)
    back = getattr(nn, f"MaxUnPool{rank}D")(2, output_size=x.shape)(out, mask)
    assert ((back == 0) | (back == x)).all()
    assert sorted(back[back != 0].tolist()) == sorted(out.flatten().tolist())
    with pytest.raises(IndexError, match="indices must be from 0 to"):
        getattr(functional, f"max_unpool{rank}d")(out, mask + 4**rank, 2)


def test_a_window_of_only_padding_passes_no_gradient_of_any_order():
    x = ol.to_tensor([[[1.0, 2.0]]], stop_gradient=False)
    out, mask = functional.max_pool1d(x, 2, 2, 2, return_mask=True)
    assert mask.tolist() == [[[-1, 1, -1]]]
    weights = ol.to_tensor([[[3.0, 4.0, 5.0]]], stop_gradient=False)
    (slope,) = ol.grad(out, x, weights, create_graph=True)
    assert slope.tolist() == [[[0, 4]]]
    assert ol.grad(slope, weights)[0].tolist() == [[[0, 1, 0]]]


def test_lp_pooling_of_zeros_has_the_gradient_zero_and_takes_pytorch_s_order():
    x = ol.to_tensor([[[0.0, 0.0, 3.0, 4.0, 2.0]]], stop_gradient=False)
    out = nn.LPPool1D(2, 2, 2, True)(x)
    assert out.tolist() == [[[0, 5, 2]]]
    np.testing.assert_allclose(ol.grad(out, x)[0].numpy(), [[[0, 0, 0.6, 0.8, 1]]], 1e-6)


def test_fractional_pooling_draws_its_steps():
    x = ol.arange(121.0).reshape([1, 1, 11, 11])
    assert len({str(nn.FractionalMaxPool2D(7)(x).tolist()) for _ in range(10)}) > 1


def test_alpha_dropout_keeps_the_mean_and_the_variance():
    out = nn.AlphaDropout(0.3)(ol.randn([50_000]))
    assert (out.mean().item(), out.std().item()) == pytest.approx((0, 1), abs=0.02)


def test_hard_gumbel_softmax_samples_and_has_the_soft_gradient():
    chances = [0.1, 0.3, 0.6]
    x = ol.to_tensor(np.log([chances] * 10_000), stop_gradient=False)
    slopes = []
    for hard in (False, True):
        ol.seed(0)
        out = functional.gumbel_softmax(x, 0.5, hard)
        slopes.append(ol.grad(out[:, 0].sum(), x)[0].numpy())
    np.testing.assert_allclose(out.mean(0).numpy(), chances, atol=0.02)
    np.testing.assert_allclose(*slopes)


def test_class_centres_are_filled_up_with_other_classes():
    remapped, sampled = functional.class_center_sample(ol.to_tensor([7, 2, 7]), 50, 6)
    assert (remapped.tolist(), sampled[:2].tolist()) == ([1, 0, 1], [2, 7])
    assert len(set(sampled.tolist())) == 6
    assert sampled[2:].tolist() != [0, 1, 3, 4]


def test_the_leaves_of_an_uneven_tree_share_all_the_probability():
    losses = nn.HSigmoidLoss(3, 5)(ol.randn([1, 3]).expand([5, 3]), ol.arange(5))
    assert (-losses).exp().sum().item() == pytest.approx(1, 1e-5)


def test_adaptive_softmax_agrees_with_its_own_table_and_trains_its_tails():
    layer = nn.AdaptiveLogSoftmaxWithLoss(8, 9, [2, 5], div_value=2.0, head_bias=True)
    x, label = ol.randn([9, 8]), ol.arange(9)
    out, loss = layer(x, label)
    table = layer.log_prob(x).numpy()
    np.testing.assert_allclose(np.exp(table).sum(1), 1, 1e-5)
    np.testing.assert_allclose(out.numpy(), table.diagonal(), 1e-5)
    assert layer.predict(x).tolist() == table.argmax(1).tolist()
    loss.backward()
    assert [bool(parameter.grad.any()) for parameter in layer.parameters()] == [True] * 6


def test_spectral_norm_tends_to_the_greatest_singular_value():
    weight = ol.randn([2, 3, 4])
    greatest = np.linalg.norm(weight.numpy().swapaxes(0, 1).reshape(3, 8), 2)
    out = nn.SpectralNorm(weight.shape, 1, 100)(weight)
    np.testing.assert_allclose(out.numpy(), weight.numpy() / greatest, 1e-4)


def test_a_triplet_loss_with_another_distance():
    points = [ol.to_tensor(values) for values in ([0.0, 0.0], [2.0, 1.0], [2.5, -4.0])]
    loss = nn.TripletMarginWithDistanceLoss(lambda x, y: (x - y).abs(), 1.0, True, "none")
    assert loss(*points).tolist() == [2.5, 0]


@pytest.mark.parametrize("label", [[1, 0], [[1], [0]]])
def test_softmax_with_cross_entropy_keeps_the_axis(label):
    logits = ol.to_tensor([[1.0, 3.0], [1.0, 1.0]]).log()
    loss, chances = functional.softmax_with_cross_entropy(
        logits, ol.to_tensor(label), return_softmax=True
    )
    np.testing.assert_allclose(loss.numpy(), -np.log([[0.75], [0.5]]), 1e-6)
    np.testing.assert_allclose(chances.numpy(), [[0.25, 0.75], [0.5, 0.5]], 1e-6)
