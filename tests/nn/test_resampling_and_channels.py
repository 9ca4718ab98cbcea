"""The layers over the resampling, channel and margin ops, and what those ops refuse."""

import numpy as np
import pytest

import oarlock as ol
from oarlock import nn
from oarlock.nn import functional as F
from tests.ops.case import data
from tests.ops.cases import channels, margin_losses, patches, resampling


def tensor(*shape, seed=0):
    return ol.to_tensor(data(*shape, seed=seed), "float32")


def assert_close(found, expected):
    assert found.shape == list(np.shape(expected))
    np.testing.assert_allclose(found.numpy(), expected, 1e-4, 1e-5)


def test_upsampling_layers():
    x = ol.to_tensor([[[[0.0, 3.0]]]])
    assert_close(nn.UpsamplingNearest2D([1, 4])(x), [[[[0, 0, 3, 3]]]])
    assert_close(nn.UpsamplingBilinear2D([1, 4])(x), [[[[0, 1, 2, 3]]]])
    assert_close(nn.Upsample(None, [1, 2], "BILINEAR")(x), [[[[0, 0.75, 2.25, 3]]]])
    assert_close(F.interpolate(x, ol.to_tensor([1, 1]), mode="area"), [[[[1.5]]]])


def test_nearest_does_not_round_a_whole_position_down():
    x = ol.arange(2).reshape([1, 1, 2])
    assert F.interpolate(x, [98]).flatten().tolist() == [0] * 49 + [1] * 49


def test_transposed_layers():
    x = tensor(2, 4, 3, 3)
    layer = nn.Conv2DTranspose(4, 6, 3, stride=2, padding=1, output_padding=1, groups=2)
    expected = resampling.conv2d_transpose(
        x.numpy(), layer.weight.numpy(), None, (2, 2), [1] * 4, (1, 1), groups=2
    )
    assert_close(layer(x), expected)
    assert_close(layer(x, output_size=[5, 6]), expected[:, :, :5])

    layer = nn.Conv1DTranspose(1, 1, 3, 2, [1, 0], 1, bias_attr=False, data_format="NLC")
    layer.weight.set_value(ol.to_tensor([[[1.0, 2.0, 3.0]]]))
    assert_close(layer(ol.to_tensor([[[1.0], [10.0]]])), [[[2], [13], [20], [30], [0]]])


def test_volumes_with_channels_last():
    layer = nn.Conv3D(
        2,
        3,
        2,
        padding=[[0, 0], [1, 0], [0, 0], [0, 1], [0, 0]],
        bias=False,
        dtype="float64",
        data_format="NDHWC",
    )
    x = data(1, 2, 2, 3, 2)
    expected = patches.conv3d(x, layer.weight.numpy(), padding=[1, 0, 0, 0, 0, 1])
    assert layer.bias is None
    assert_close(layer(ol.to_tensor(np.moveaxis(x, 1, -1))), np.moveaxis(expected, 1, -1))


def test_folding_undoes_unfolding_without_overlap():
    x = tensor(2, 3, 4, 2)
    assert_close(nn.Fold([4, 2], 2, paddings=1, strides=2)(nn.Unfold(2, 1, 1, 2)(x)), x.numpy())


def test_norm_layers_and_their_keys():
    x = tensor(2, 4, 3, 3)
    assert_close(nn.GroupNorm(2, 4, 0.5)(x), channels.group_norm(x.numpy(), 2, 0.5))
    assert_close(nn.InstanceNorm2D(4, 0.5)(x), channels.instance_norm(x.numpy(), eps=0.5))
    assert list(nn.InstanceNorm1D(2).state_dict()) == ["scale", "bias"]
    assert list(nn.PReLU(2).state_dict()) == ["_weight"]
    assert nn.GroupNorm(1, 2, affine=False).parameters() == []
    assert nn.GroupNorm(1, 2, dtype="float64").weight.dtype == ol.float64


def test_loss_layers_pass_their_settings_on():
    rows = [tensor(4, 3, seed=seed) for seed in range(3)]
    expected = margin_losses.triplet(*(row.numpy() for row in rows), 0.5, 3, 0.1, True)
    assert_close(nn.TripletMarginLoss(0.5, 3, 0.1, True, "none")(*rows), expected)


def test_extreme_inputs_of_losses():
    logits = ol.to_tensor([-200.0, 200.0], stop_gradient=False)
    ones = ol.ones([2])
    assert_close(F.soft_margin_loss(logits, ones, "none"), [200, 0])
    F.sigmoid_focal_loss(logits, ones, gamma=0.5).backward()
    assert_close(logits.grad, [-0.25, 0])
    assert F.gaussian_nll_loss(ones, ones, -ones).isnan()


def test_a_mask_fits_the_longest_at_each_converted_call():
    masked = ol.jit.to_static(lambda lengths: F.sequence_mask(lengths))
    assert masked(ol.to_tensor([1, 2])).tolist() == [[1, 0], [1, 1]]
    assert masked(ol.to_tensor([0, 1])).tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: F.interpolate(x), "either size or scale_factor"),
        (lambda x: F.interpolate(x, [2, 2], mode="linear"), "mode must be"),
        (lambda x: F.interpolate(x, [2, 2], align_corners=True), "linear or cubic"),
        (lambda x: F.interpolate(x, scale_factor=0.1), "must be positive"),
        (lambda x: F.interpolate(x, [2, 2], data_format="NCW"), "NCHW or NHWC"),
        (lambda x: F.conv2d_transpose(x, tensor(3, 1, 2, 2)), "channels"),
        (lambda x: F.conv2d_transpose(x, tensor(4, 1, 2, 2), output_padding=1), "less than"),
        (lambda x: F.conv2d_transpose(x, tensor(4, 1, 2, 2), output_size=9), "from 4 to 4"),
        (lambda x: F.conv2d_transpose(x, tensor(4, 1, 2, 2), padding=2), "no output"),
        (lambda x: F.group_norm(x, 3), "must divide"),
        (lambda x: F.instance_norm(x, tensor(4), tensor(4)), "not updated"),
        (lambda x: F.rms_norm(x, [4]), "does not end with"),
        (lambda x: F.pixel_shuffle(x, 3), "must divide"),
        (lambda x: F.prelu(x, tensor(3)), "weight"),
        (lambda x: F.unfold(x, 4), "does not fit"),
        (lambda x: F.grid_sample(x, x), "does not suit"),
        (lambda x: F.glu(x), "must divide"),
        (lambda x: F.celu(x, 0), "alpha"),
        (lambda x: F.softshrink(x, -1), "threshold"),
        (lambda x: F.dropout1d(x[0], inplace=True), "inplace"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(tensor(1, 4, 3, 3))
