"""Convolution, pooling and batch normalisation."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oarlock import _ops
from tests.ops.case import case, data, fixed, positive

IMAGES = data(2, 4, 5, 6)


def pair(sizes):
    return np.broadcast_to(sizes, 2)


def sides(x, span, stride, padding, same):
    """Before and after, for the height and the width."""
    if not same:
        return np.repeat(padding, 4 // np.size(padding)).reshape(2, 2)
    size = np.array(x.shape[2:])
    missing = np.maximum((-(-size // pair(stride)) - 1) * pair(stride) + span - size, 0)
    return np.stack([missing // 2, missing - missing // 2], 1)


def conv2d(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1, same=False):
    span = (np.array(weight.shape[2:]) - 1) * pair(dilation) + 1
    padded = np.pad(x, [(0, 0), (0, 0), *sides(x, span, stride, padding, same)])
    steps = [slice(None, None, step) for step in (*pair(stride), *pair(dilation))]
    windows = sliding_window_view(padded, span, (2, 3))[:, :, *steps]
    parts = zip(np.split(windows, groups, 1), np.split(weight, groups), strict=True)
    out = np.concatenate([np.einsum("ncyxij,mcij->nmyx", *part) for part in parts], 1)
    return out if bias is None else out + bias[:, None, None]


def sliding(x, kernel_size, stride, padding=0, ceil_mode=False, same=False):
    """The windows along the height and the width, as ranges that may reach into the padding."""
    padded = sides(x, pair(kernel_size), stride, padding, same)
    for size, kernel, step, (before, after) in zip(
        x.shape[2:], pair(kernel_size), pair(stride), padded, strict=True
    ):
        count = (math.ceil if ceil_mode else math.floor)(
            (size + before + after - kernel) / step
        ) + 1
        starts = [i * step - before for i in range(count) if i * step - before < size]
        yield [range(start, min(start + kernel, size + after)) for start in starts]


def adaptive(x, output_size):
    for size, count in zip(x.shape[2:], pair(output_size), strict=True):
        yield [range(i * size // count, math.ceil((i + 1) * size / count)) for i in range(count)]


def pool(x, windows, reduce):
    """Applies reduce(elements [N, C, k], their places in the plane, the padded window's area)."""
    rows, columns = windows
    height, width = x.shape[2:]
    planes = x.reshape(*x.shape[:2], height * width)

    def window(ys, xs):
        places = np.array(
            [y * width + i for y in ys for i in xs if 0 <= y < height and 0 <= i < width]
        )
        return reduce(planes[..., places], places, len(ys) * len(xs))

    return np.array([[window(ys, xs) for xs in columns] for ys in rows]).transpose(2, 3, 0, 1)


def max_pool(windows):
    def reference(x, *args):
        largest = pool(x, windows(x, *args), lambda values, *_: values.max(-1))
        return largest, pool(x, windows(x, *args), lambda values, at, _: at[values.argmax(-1)])

    return reference


def avg_pool(windows):
    def reference(x, *args, exclusive=True, divisor=0):
        def mean(values, places, area):
            return values.sum(-1) / (divisor or (len(places) if exclusive else area))

        return pool(x, windows(x, *args), mean)

    return reference


def batch_norm(x, running_mean, running_var, weight, bias, training, momentum=0.9, epsilon=1e-5):
    last = np.moveaxis(x, 1, -1)
    mean, variance = running_mean, running_var
    if training and x.size:
        samples = last.reshape(-1, x.shape[1])
        mean, variance = samples.mean(0), samples.var(0)
        running_mean = momentum * running_mean + (1 - momentum) * mean
        running_var = momentum * running_var + (1 - momentum) * samples.var(0, ddof=1)
    out = (last - mean) / np.sqrt(variance + epsilon)
    out = out * (1 if weight is None else weight) + (0 if bias is None else bias)
    return np.moveaxis(out, -1, 1), running_mean, running_var


def convolved(*args, **kwargs):
    return case("conv2d", conv2d, *args, **kwargs)


STATISTICS = fixed(data(4)), fixed(positive(4))
AFFINE = data(4, seed=1), data(4, seed=2)
WINDOWS = [
    (2, 2),
    ([3, 2], [1, 2], [1, 0]),
    (3, 2, [2, 1, 0, 1]),
    (2, 3, 1, True),
    (3, 2, 1, True),
    ([8, 9], 5, 0, True),  # Larger than the images.
    ([2, 3], 2, 0, False, True),
]
OUTPUT_SIZES = [1, [3, 4], [7, 6]]

CASES = [
    convolved(IMAGES, data(3, 4, 3, 2), data(3)),
    convolved(IMAGES, data(6, 2, 2, 3), None, [2, 1], [1, 2], [1, 2], 2),
    convolved(IMAGES, data(4, 1, 3, 3), data(4), 3, [0, 4, 2, 1], groups=4),
    convolved(IMAGES, data(2, 4, 2, 3), stride=[1, 2], dilation=2, same=True),
    convolved(data(5, 8, 12, 18), data(16, 8, 3, 3), data(16), padding=1, tolerance=5),
    convolved(data(0, 4, 5, 6), data(3, 4, 1, 1), data(3)),
    convolved(data(2, 0, 3, 3), data(3, 0, 2, 2), data(3)),
    *(case("max_pool2d", max_pool(sliding), IMAGES, *window) for window in WINDOWS),
    case("max_pool2d", max_pool(sliding), data(0, 2, 4, 4), 2, 2),
    case(
        "max_pool2d", max_pool(sliding), fixed([[[[1, np.nan, -np.inf, -np.inf, 2, 2]]]]), [1, 2], 2
    ),
    *(
        case("avg_pool2d", avg_pool(sliding), IMAGES, *window, exclusive=exclusive)
        for window in WINDOWS
        for exclusive in (True, False)
    ),
    case("avg_pool2d", avg_pool(sliding), IMAGES, 3, 2, 1, divisor=5),
    case("avg_pool2d", avg_pool(sliding), data(0, 2, 4, 4), 2, 2),
    *(case("adaptive_max_pool2d", max_pool(adaptive), IMAGES, size) for size in OUTPUT_SIZES),
    *(case("adaptive_avg_pool2d", avg_pool(adaptive), IMAGES, size) for size in OUTPUT_SIZES),
    *(
        # The running statistics carry no gradient, so only the first output is differentiated.
        case(
            "batch_norm",
            lambda *args: batch_norm(*args)[0],
            x,
            *STATISTICS,
            *affine,
            training,
            call=lambda *args: _ops.batch_norm(*args)[0],
        )
        for x, affine in [(IMAGES, AFFINE), (data(5, 4), (None, None)), (data(0, 4, 2), AFFINE)]
        for training in (True, False)
    ),
    case("batch_norm", batch_norm, IMAGES, *STATISTICS, *AFFINE, True, 0.7, 0.1, order=0),
    case("batch_norm", batch_norm, IMAGES, *STATISTICS, *AFFINE, False, order=0),
    case(
        "batch_norm", batch_norm, IMAGES + 1e4, *STATISTICS, *AFFINE, True, order=0, tolerance=200
    ),
]
