"""Normalising, moving and dropping channels."""

import numpy as np

from oarlock import _ops, ones
from tests.ops.case import ALL, case, data, positive
from tests.ops.cases.composites import drawn_as

SIGNALS, IMAGES = data(2, 4, 3), data(1, 4, 2, 4)
WEIGHT, BIAS = data(4), data(4, seed=1)


def channels_last(reference):
    return lambda x, *args, data_format: np.moveaxis(reference(np.moveaxis(x, -1, 1), *args), 1, -1)


def affine(x, weight, bias):
    return np.moveaxis(np.moveaxis(x, 1, -1) * weight + bias, -1, 1)


def group_norm(x, groups, epsilon=1e-5, weight=1, bias=0):
    rows = x.reshape(len(x), groups, -1)
    rows = (rows - rows.mean(2, keepdims=True)) / np.sqrt(rows.var(2, keepdims=True) + epsilon)
    return affine(rows.reshape(x.shape), weight, bias)


def instance_norm(x, weight=1, bias=0, eps=1e-5):
    return group_norm(x, x.shape[1], eps, weight, bias)


def by_running_statistics(x, mean, var, use_input_stats):
    return (x - mean[:, None]) / np.sqrt(var[:, None] + 1e-5)


def rms_norm(x, shape, weight=1, eps=1e-5):
    root = np.sqrt((x * x).mean(tuple(range(-len(shape), 0)), keepdims=True) + eps)
    return weight * x / root, 1 / root.ravel()


def local_response_norm(x, size, alpha, beta=0.75, k=1.0):
    starts = np.arange(x.shape[1]) - size // 2
    energy = np.stack([(x * x)[:, max(start, 0) : start + size].sum(1) for start in starts], 1)
    return x / (k + alpha * energy / size) ** beta


def pixel_shuffle(x, r):
    batch, channels, height, width = x.shape
    out = np.empty((batch, channels // r**2, height * r, width * r), x.dtype)
    for row, column in np.ndindex(r, r):
        out[:, :, row::r, column::r] = x[:, row * r + column :: r * r]
    return out


def pixel_unshuffle(x, r):
    parts = [
        c[:, None, row::r, column::r] for c in x.swapaxes(0, 1) for row, column in np.ndindex(r, r)
    ]
    return np.concatenate(parts, 1)


def dropped(*mask_shape):
    return lambda x, p, **_: x * drawn_as(_ops.dropout)(ones(mask_shape, "float64"), p)


CASES = [
    case("group_norm", group_norm, SIGNALS, 2, 0.1, WEIGHT, BIAS),
    case("group_norm", channels_last(group_norm), IMAGES, 2, data_format="NHWC"),
    case("instance_norm", instance_norm, IMAGES, weight=WEIGHT, bias=BIAS, eps=0.1),
    case("instance_norm", channels_last(instance_norm), SIGNALS, data_format="NLC"),
    case("instance_norm", by_running_statistics, SIGNALS, BIAS, positive(4), use_input_stats=False),
    case("rms_norm", rms_norm, SIGNALS, [4, 3], data(4, 3), 0.1),
    case("rms_norm", rms_norm, SIGNALS, [3]),
    case("local_response_norm", local_response_norm, SIGNALS, 2, 0.5, 0.6, 2.0),
    case(
        "local_response_norm",
        channels_last(local_response_norm),
        IMAGES,
        3,
        0.5,
        data_format="NHWC",
    ),
    case("pixel_shuffle", pixel_shuffle, data(1, 8, 2, 1), 2, dtypes=ALL),
    case("pixel_shuffle", channels_last(pixel_shuffle), IMAGES, 2, data_format="NHWC"),
    case("pixel_unshuffle", pixel_unshuffle, IMAGES, 2, dtypes=ALL),
    case("pixel_unshuffle", channels_last(pixel_unshuffle), IMAGES, 2, data_format="NHWC"),
    case("channel_shuffle", lambda x, _: x[:, [0, 3, 1, 4, 2, 5]], data(2, 6, 1, 2), 2, dtypes=ALL),
    case("channel_shuffle", lambda x, *_: x[..., [0, 2, 1, 3]], IMAGES, 2, "NHWC"),
    case("dropout1d", dropped(2, 4, 1), SIGNALS, 0.5),
    case("dropout1d", dropped(6, 1), data(6, 2), 0.5),
    case("dropout1d", lambda x, training: x, SIGNALS, training=False),
    case("dropout3d", dropped(2, 3, 1, 1, 1), data(2, 3, 2, 1, 2), 0.5),
    case("dropout3d", dropped(2, 1, 1, 1, 3), data(2, 2, 1, 2, 3), 0.5, data_format="NDHWC"),
]
