"""Pooling of any number of axes, by listing the elements of each window, and its inverse."""

import itertools
import math

import numpy as np

from tests.ops.case import case, data, integers, positive

VOLUMES, IMAGES = data(2, 2, 4, 3, 5), data(2, 2, 5, 7)


def sliding(x, kernel_size, stride, padding=0, ceil_mode=False, same=False):
    axes = x.ndim - 2
    sides = np.repeat(padding, 2 * axes // np.size(padding)).reshape(axes, 2)
    each = np.broadcast_to(kernel_size, axes), np.broadcast_to(stride, axes)
    for size, kernel, step, (before, after) in zip(x.shape[2:], *each, sides, strict=True):
        if same:
            missing = max((math.ceil(size / step) - 1) * step + kernel - size, 0)
            before, after = missing // 2, missing - missing // 2
        starts = list(range(-before, size + after - kernel + 1, step))
        if ceil_mode and starts[-1] + kernel < size + after and starts[-1] + step < size:
            starts.append(starts[-1] + step)
        yield [range(start, min(start + kernel, size + after)) for start in starts]


def adaptive(x, output_size):
    for size, count in zip(x.shape[2:], np.broadcast_to(output_size, x.ndim - 2), strict=True):
        yield [range(i * size // count, math.ceil((i + 1) * size / count)) for i in range(count)]


def pool(x, windows, reduce):
    """Applies reduce(elements [N, C, k], their flat places, the padded window's volume)."""
    windows = list(windows)
    flat = x.reshape(*x.shape[:2], math.prod(x.shape[2:]))
    numbers = np.arange(flat.shape[2]).reshape(x.shape[2:])
    results = []
    for window in itertools.product(*windows):
        places = numbers[tuple(slice(max(r.start, 0), max(r.stop, 0)) for r in window)].ravel()
        results.append(reduce(flat[..., places], places, math.prod(map(len, window))))
    return np.stack(results, -1).reshape(*x.shape[:2], *map(len, windows))


def largest(x, windows):
    windows = list(windows)
    lowest = float(np.finfo("float32").min)
    out = pool(x, windows, lambda values, *_: values.max(-1, initial=lowest))
    nowhere = np.full(x.shape[:2], -1)
    return out, pool(
        x, windows, lambda values, at, _: at[values.argmax(-1)] if len(at) else nowhere
    )


def max_pool(x, *args):
    return largest(x, sliding(x, *args))


def avg_pool(x, *args, exclusive=True, divisor=0):
    def mean(values, places, volume):
        return values.sum(-1) / (divisor or max(len(places) if exclusive else volume, 1))

    return pool(x, sliding(x, *args), mean)


def adaptive_mean(x, output_size):
    return pool(x, adaptive(x, output_size), lambda values, *_: values.mean(-1))


def lp_pool(x, power, *args):
    return pool(x, sliding(x, *args), lambda values, *_: np.linalg.norm(values, power, -1))


def in_windows(*windows):
    return lambda x, *_: largest(x, [[range(*bounds) for bounds in axis] for axis in windows])


def unpooled(*sizes):
    def reference(x, indices, *_, **__):
        out = np.zeros([*x.shape[:2], math.prod(sizes)])
        np.put_along_axis(out, indices.reshape(*x.shape[:2], -1), x.reshape(*x.shape[:2], -1), 2)
        return out.reshape(*x.shape[:2], *sizes)

    return reference


def unpooling(*shape):
    """Values, and a different place for each."""
    places = 2 * np.arange(math.prod(shape)).reshape(shape)
    return data(2, 2, *shape), places + integers(0, 2, 2, 2, *shape)


def conv3d_transpose(x, weight, bias, stride, padding, extra=0, dilation=1, groups=1):
    stride, dilation = np.broadcast_to(stride, 3), np.broadcast_to(dilation, 3)
    reach = (np.array(x.shape[2:]) - 1) * stride + 1
    whole = reach + (np.array(weight.shape[2:]) - 1) * dilation + extra
    out = np.zeros([len(x), weight.shape[1] * groups, *whole])
    for tap in np.ndindex(weight.shape[2:]):
        parts = zip(np.split(x, groups, 1), np.split(weight[..., *tap], groups), strict=True)
        where = map(slice, tap * dilation, tap * dilation + reach, stride)
        out[..., *where] += np.concatenate([np.einsum("nc...,cm->nm...", *p) for p in parts], 1)
    before, after = np.repeat(padding, 6 // np.size(padding)).reshape(3, 2).T
    out = out[..., *map(slice, before, whole - after)]
    return out if bias is None else out + bias[:, None, None, None]


WINDOWS = [
    (2, 2),
    ([3, 2, 2], [2, 1, 3], [1, 0, 1], True),
    ([2, 3, 2], 1, [0, 1, 2, 0, 1, 1]),
    (3, 2, 0, False, True),
]
ONLY_FLOAT32 = {"dtypes": ("float32",)}  # The lowest float depends on the dtype.
SMALL, FILTERS = data(2, 2, 2, 3, 2), data(2, 2, 3, 2, 2, seed=1)

CASES = [
    *(case("max_pool3d", max_pool, VOLUMES, *windows) for windows in WINDOWS),
    *(case("avg_pool3d", avg_pool, VOLUMES, *windows) for windows in WINDOWS),
    case("max_pool3d", max_pool, data(0, 2, 2, 2, 2), 2, 1),
    case("avg_pool3d", avg_pool, VOLUMES, *WINDOWS[1], exclusive=False),
    case("avg_pool3d", avg_pool, VOLUMES, *WINDOWS[1], divisor=5),
    # Some windows hold only padding.
    case("max_pool2d", max_pool, IMAGES, 2, 2, [3, 2], **ONLY_FLOAT32),
    case("max_pool3d", max_pool, SMALL, 2, 2, [2, 3, 0], **ONLY_FLOAT32),
    case("avg_pool2d", avg_pool, IMAGES, 2, 2, [3, 2]),
    case("avg_pool3d", avg_pool, SMALL, 2, 1, 3, exclusive=False),
    case("adaptive_max_pool3d", lambda x, n: largest(x, adaptive(x, n)), VOLUMES, [3, 2, 2]),
    case("adaptive_avg_pool3d", adaptive_mean, VOLUMES, [3, 2, 6]),
    case("lp_pool2d", lp_pool, IMAGES, 2, [2, 3], 2, 1, True),
    *(case("lp_pool2d", lp_pool, positive(1, 2, 4, 4), p, 2, 1) for p in (0.5, 3, math.inf)),
    case(
        "fractional_max_pool",
        in_windows([(0, 1), (1, 3), (3, 5)], [(0, 3), (3, 7)]),
        IMAGES,
        [3, 2],
        [],
        0.1,
    ),
    case(
        "fractional_max_pool",
        in_windows([(0, 2), (2, 4), (3, 5)], [(0, 2), (5, 7)]),
        IMAGES,
        [3, 2],
        2,
        0.5,
    ),
    case("max_unpool1d", unpooled(6), *unpooling(3), 2),
    case("max_unpool2d", unpooled(5, 4), *unpooling(2, 2), 2, output_size=[2, 2, 5, 4]),
    case("max_unpool3d", unpooled(1, 3, 3), *unpooling(1, 2, 2), 3, 2, 1),
    case("conv3d_transpose", conv3d_transpose, SMALL, FILTERS, data(2), 2, 1, 1),
    case("conv3d_transpose", conv3d_transpose, SMALL, FILTERS, None, [3, 1, 2], 0, [2, 0, 0], 2, 2),
    case("conv3d_transpose", conv3d_transpose, SMALL, FILTERS, None, 1, [2, 0, 0, 1, 1, 0]),
]
