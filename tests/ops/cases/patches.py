"""Windows and samples of images."""

import numpy as np

from tests.ops.case import ALL, case, data

IMAGES, VOLUMES = data(2, 2, 3, 4), data(1, 2, 3, 2, 3)


def unfold(x, kernel, strides=(1, 1), paddings=(0, 0, 0, 0), dilations=(1, 1)):
    x = np.pad(x, [(0, 0), (0, 0), paddings[::2], paddings[1::2]])
    extents = (np.array(kernel) - 1) * dilations + 1
    windows = np.lib.stride_tricks.sliding_window_view(x, extents, (2, 3))
    windows = windows[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]
    return windows.transpose(0, 1, 4, 5, 2, 3).reshape(len(x), x.shape[1] * np.prod(kernel), -1)


def fold(x, sizes, *options):
    """Each pixel is the product of x with the unfolding of an image that has only that pixel."""
    pixels = unfold(np.eye(np.prod(sizes)).reshape(-1, 1, *sizes), *options)
    columns = x.reshape(len(x), -1, *pixels.shape[1:])
    return np.einsum("nckl,pkl->ncp", columns, pixels).reshape(len(x), -1, *sizes)


def conv3d(x, weight, bias=None, stride=(1, 1, 1), padding=(0,) * 6, dilation=(1, 1, 1), groups=1):
    x = np.pad(x, [(0, 0), (0, 0), *np.reshape(padding, (3, 2))])
    extents = (np.array(weight.shape[2:]) - 1) * dilation + 1
    windows = np.lib.stride_tricks.sliding_window_view(x, extents, (2, 3, 4))
    windows = windows[:, :, *(slice(None, None, step) for step in (*stride, *dilation))]
    pairs = zip(np.split(windows, groups, 1), np.split(weight, groups), strict=True)
    out = np.concatenate([np.einsum("ncdhwijk,mcijk->nmdhw", *pair) for pair in pairs], 1)
    return out if bias is None else out + bias[:, None, None, None]


def affine_grid(theta, shape, align_corners=True):
    steps = [
        np.linspace(-1, 1, n) if align_corners else (2 * np.arange(n) + 1) / n - 1
        for n in shape[2:]
    ]
    points = np.stack([*np.meshgrid(*steps, indexing="ij")[::-1], np.ones(shape[2:])], -1)
    return np.einsum("...j,nij->n...i", points, theta)


def shares(coordinate, size, mode, padding_mode, align_corners):
    while padding_mode == "reflection" and abs(coordinate) > 1:
        coordinate = 2 * np.sign(coordinate) - coordinate
    half = (coordinate + 1) / 2
    position = half * (size - 1) if align_corners else half * size - 0.5
    position = position if padding_mode == "zeros" else np.clip(position, 0, size - 1)
    position = np.round(position) if mode == "nearest" else position
    return np.maximum(1 - abs(np.arange(size) - position), 0)


def grid_sample(x, grid, mode="bilinear", padding_mode="zeros", align_corners=True):
    out = np.zeros((*grid.shape[:-1], x.shape[1]))
    for point in np.ndindex(grid.shape[:-1]):
        values = x[point[0]]
        for coordinate in grid[point]:
            values = values @ shares(
                coordinate, values.shape[-1], mode, padding_mode, align_corners
            )
        out[point] = values
    return np.moveaxis(out, -1, 1)


WINDOWS = [2, 2], [2, 1], [1, 0, 0, 2], [1, 2]
GRID, FILTERS = data(2, 2, 3, 2), data(2, 2, 2, 1, 2)

CASES = [
    case("unfold_patches", unfold, IMAGES, [2, 3], dtypes=ALL),
    case("unfold_patches", unfold, IMAGES, *WINDOWS),
    case("fold", fold, data(2, 4, 6), [3, 4], [2, 2]),
    case("fold", fold, data(1, 8, 8), [3, 4], *WINDOWS),
    case("conv3d", conv3d, VOLUMES, FILTERS, data(2)),
    case(
        "conv3d",
        conv3d,
        VOLUMES,
        data(2, 1, 2, 2, 1),
        None,
        [2, 1, 2],
        [2, 0, 0, 1, 1, 1],
        [2, 1, 1],
        2,
    ),
    case(
        "conv3d",
        lambda x, w, same: conv3d(x, w, padding=[0, 1, 0, 0, 0, 1]),
        VOLUMES,
        FILTERS,
        same=True,
    ),
    case("affine_grid", affine_grid, data(2, 2, 3), [2, 1, 2, 3]),
    case("affine_grid", affine_grid, data(1, 3, 4), [1, 1, 2, 1, 4], False),
    case("grid_sample", grid_sample, IMAGES, GRID),
    case("grid_sample", grid_sample, IMAGES, GRID, "bilinear", "border", False),
    case("grid_sample", grid_sample, IMAGES, GRID, "bilinear", "reflection", False),
    case("grid_sample", grid_sample, IMAGES, GRID, "nearest", "reflection"),
    case("grid_sample", grid_sample, VOLUMES, data(1, 2, 1, 2, 3) / 2, align_corners=False),
]
