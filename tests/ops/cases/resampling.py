"""Interpolation and transposed convolution."""

import math

import numpy as np

from tests.ops.case import ALL, case, data, integers

SIGNALS, IMAGES, VOLUMES = data(2, 1, 5), data(1, 2, 3, 4), data(1, 1, 2, 3, 2)


def cubic(d, a):
    if d < 1:
        return (a + 2) * d**3 - (a + 3) * d**2 + 1
    return a * (d**3 - 5 * d**2 + 8 * d - 4) if d < 2 else 0


def shares(i, old, new, ratio, mode, align_corners=False, align_mode=0, antialias=False):
    """How much of each of `old` elements goes into element `i` of `new`."""
    row = np.zeros(old)
    if mode == "nearest":
        row[int(i * ratio)] = 1
    elif mode == "area":
        row[i * old // new : math.ceil((i + 1) * old / new)] = 1
    else:
        centre = i * ratio if align_mode else (i + 0.5) * ratio - 0.5
        centre = i * (old - 1) / max(new - 1, 1) if align_corners else centre
        for j in range(old) if antialias else range(-3, old + 3):
            d = abs(j - centre) / (max(ratio, 1) if antialias else 1)
            share = cubic(d, -0.5 if antialias else -0.75) if mode == "bicubic" else max(1 - d, 0)
            row[np.clip(j, 0, old - 1)] += share
    return row / row.sum()


def interpolate(
    x,
    size=None,
    scale_factor=None,
    mode="nearest",
    data_format="NC",
    recompute_scale_factor=False,
    **options,
):
    first = 2 if data_format.startswith("NC") else 1
    for axis, given in enumerate(np.broadcast_to(size or scale_factor, x.ndim - 2), first):
        old = x.shape[axis]
        new = given if size else int(old * given)
        ratio = old / new if size or recompute_scale_factor else 1 / given
        matrix = np.array([shares(i, old, new, ratio, mode, **options) for i in range(new)])
        x = np.moveaxis(np.tensordot(matrix, x, (1, axis)), 0, axis)
    return x


def blend(x, indices, weights, axis):
    terms = np.moveaxis(x, axis, -1)[..., indices] * weights
    return np.moveaxis(terms.sum(-2), -1, axis)


def conv2d_transpose(
    x,
    weight,
    bias=None,
    stride=(1, 1),
    padding=(0, 0, 0, 0),
    output_padding=(0, 0),
    dilation=(1, 1),
    groups=1,
):
    window, plane = np.array(weight.shape[2:]), np.array(x.shape[2:])
    height, width = (plane - 1) * stride + (window - 1) * dilation + 1 + output_padding
    filters = weight.shape[1]
    out = np.zeros((len(x), groups * filters, height, width))
    for channel, i, j, p, q in np.ndindex(x.shape[1], *plane, *window):
        first = channel // (x.shape[1] // groups) * filters
        row, column = i * stride[0] + p * dilation[0], j * stride[1] + q * dilation[1]
        out[:, first : first + filters, row, column] += np.outer(
            x[:, channel, i, j], weight[channel, :, p, q]
        )
    top, bottom, left, right = padding
    out = out[:, :, top : height - bottom, left : width - right]
    return out if bias is None else out + bias[:, None, None]


def same_as(**options):
    return lambda x, weight, **_: conv2d_transpose(x, weight, **options)


def at_once(x, weight, bias, stride, padding, dilation, groups, size):
    out = conv2d_transpose(x, weight, bias, stride, padding, stride, dilation, groups)
    return out[:, :, : size[0], : size[1]]


SMALL, FILTERS = data(1, 2, 2, 3), data(2, 1, 3, 2)

CASES = [
    *[case("blend", blend, IMAGES, integers(-2, 2, 3, 5), data(3, 5), axis) for axis in (1, -1)],
    case("interpolate", interpolate, IMAGES, [5, 3], mode="bilinear"),
    case(
        "interpolate",
        lambda x, **_: x.repeat(2, 2).repeat(2, 3),
        IMAGES,
        scale_factor=2,
        dtypes=ALL,
    ),
    case("interpolate", interpolate, VOLUMES, [3, 2, 5]),
    case("interpolate", interpolate, SIGNALS, scale_factor=1.5, mode="linear"),
    case("interpolate", interpolate, SIGNALS, None, 1.5, "linear", recompute_scale_factor=True),
    case("interpolate", interpolate, SIGNALS, [8], mode="linear", align_mode=1),
    case("interpolate", interpolate, IMAGES, [1, 6], mode="bilinear", align_corners=True),
    case("interpolate", interpolate, IMAGES, None, [2, 0.7], "bicubic", data_format="NHWC"),
    case("interpolate", interpolate, IMAGES, [5, 2], mode="bilinear", antialias=True),
    case("interpolate", interpolate, IMAGES, [2, 3], mode="bicubic", antialias=True),
    case("interpolate", interpolate, VOLUMES, [3, 2, 4], mode="trilinear"),
    case("interpolate", interpolate, VOLUMES, [1, 2, 3], mode="area"),
    case("upsample", interpolate, IMAGES, [4, 5], mode="bicubic", align_corners=True),
    case("conv2d_transpose", conv2d_transpose, SMALL, data(2, 2, 3, 2), data(2), [2, 2]),
    case(
        "conv2d_transpose", conv2d_transpose, data(2, 2, 2, 2), FILTERS, dilation=[2, 1], groups=2
    ),
    case(
        "conv2d_transpose",
        conv2d_transpose,
        SMALL,
        FILTERS,
        None,
        [2, 3],
        [1, 0, 2, 0],
        [1, 2],
        [3, 2],
    ),
    case(
        "conv2d_transpose",
        same_as(stride=(2, 3), output_padding=(1, 2)),
        SMALL,
        FILTERS,
        stride=[2, 3],
        output_size=[6, 10],
    ),
    case(
        "conv2d_transpose",
        same_as(stride=(2, 1), padding=(0, 1, 0, 1)),
        SMALL,
        FILTERS,
        stride=[2, 1],
        same=True,
    ),
    case("conv2d_transpose", conv2d_transpose, data(1, 1, 2, 2), data(1, 16, 1, 2), None, [2, 1]),
    case(
        "conv2d_transpose_at_once",
        at_once,
        SMALL,
        FILTERS,
        data(2),
        [2, 3],
        [1, 0, 2, 0],
        [3, 2],
        2,
        [9, 8],
    ),
    case(
        "conv2d_transpose_at_once",
        at_once,
        SMALL,
        data(2, 2, 1, 2),
        None,
        [2, 2],
        [0, 0, 0, 1],
        [1, 1],
        1,
        [3, 5],
    ),
]
