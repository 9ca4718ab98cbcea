"""Choices and combinations of elements, and histograms of points."""

import itertools

import numpy as np

from tests.ops.case import NUMBERS, case, data, fixed, positive


def combinations(x, r=2, with_replacement=False):
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return np.array(list(choose(x, r)), x.dtype).reshape(-1, r)


def pdist(x, p=2):
    return np.array([np.linalg.norm(a - b, p) for a, b in itertools.combinations(x, 2)])


def multiplex(inputs, index):
    return np.stack([inputs[which][row] for row, which in enumerate(index.flat)])


def with_diagonal(x, y, offset=0, dim1=0, dim2=1):
    steps = np.arange(y.shape[-1])
    np.moveaxis(x, (dim1, dim2), (-2, -1))[..., steps, steps + offset] = y
    return x


def histogramdd(x, edges, density=False, weights=None):
    flat = None if weights is None else weights.ravel()
    return np.histogramdd(x.reshape(-1, 2), edges, density=density, weights=flat)[0]


POINTS, EDGES = fixed(data(4, 5, 2)), [fixed([-1, 0, 2]), fixed([-2, -0.5, 0.25, 1.5])]

CASES = [
    case(
        "cartesian_prod",
        lambda x: np.array(list(itertools.product(*x))),
        [data(2), data(3), data(2, seed=1)],
        dtypes=NUMBERS,
    ),
    case("cartesian_prod", lambda x: x[0], [data(3)]),
    case("cartesian_prod", lambda x: np.zeros((0, 2)), [data(3), data(0)]),
    case("combination_indices", lambda *_: combinations(np.arange(4)), data(4), 2, False),
    *(
        case("combinations", combinations, data(size), r, replaces, dtypes=NUMBERS)
        for size, r in [(5, 3), (2, 3), (0, 1), (3, 1)]
        for replaces in (False, True)
    ),
    case("combinations", lambda x, r: x[:0], data(3), 0),
    case("pdist", pdist, data(4, 3)),
    case("pdist", pdist, data(4, 3), 1),
    case("pdist", pdist, data(1, 3)),
    case("multiplex", multiplex, [data(3, 2), data(3, 2, seed=1)], np.array([[1], [0], [1]])),
    case("multiplex", multiplex, [data(3, 2), data(3, 2, seed=1)], np.array([[1], [0]], "int32")),
    case("shard_index", lambda *_: np.array([[-1], [0], [3]]), np.array([[3], [4], [7]]), 11, 3, 1),
    case("crop", lambda x, *_: x[1:, 1:3], data(3, 4), [-1, 2], [1, 1], dtypes=NUMBERS),
    case("crop", lambda x, *_: x[:2, :1], data(3, 4), [2, 1]),
    case("crop", lambda x: x, data(3, 4)),
    case("reduce_as", lambda x, _: x.sum((0, 2))[:, None], data(2, 3, 4), fixed(data(3, 1))),
    case("reduce_as", lambda x, _: x, data(2, 3), fixed(data(2, 3))),
    case("reduce_as", lambda x, _: x.sum(), data(2, 3), fixed(data())),
    case("fill_diagonal_tensor", with_diagonal, data(3, 4), data(3), dtypes=NUMBERS),
    case("fill_diagonal_tensor", with_diagonal, data(3, 2, 4), data(2, 2), 1, 2, 0),
    case("even_bin_edges", lambda x, n: np.histogramdd(x.reshape(-1, 2), n)[1], POINTS, [2, 3]),
    case("even_bin_edges", lambda *_: [np.arange(3.0)] * 2, POINTS, 2, [0, 2, 0, 2]),
    case("histogramdd", histogramdd, POINTS, EDGES),
    case("histogramdd", histogramdd, POINTS, EDGES, True, positive(4, 5)),
]
