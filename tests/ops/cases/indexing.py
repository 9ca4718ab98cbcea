"""Gathers, scatters and choices by a mask."""

import numpy as np

from tests.ops.case import ALL, NUMBERS, SHAPES, STORED, case, data, integers, mask

CUBE = data(3, 4, 2)
REPEATED = np.array([2, 0, 2, -1])
ROWS = np.array([True, False, True])


def read(key):
    return lambda x, *_: x[key]


def written(key):
    def reference(x, indices, value, axes, position=0, accumulate=False):
        if accumulate:
            np.add.at(x, key, value)
        else:
            x[key] = value
        return x

    return reference


def gather(x, index, axis=0):
    return np.take(x, index[:, 0] if index.ndim == 2 else index, axis)


def coordinates(index):
    return tuple(np.moveaxis(index, -1, 0))


def scatter(x, index, updates, overwrite=True):
    x[index] = updates if overwrite else 0
    if not overwrite:
        np.add.at(x, index, updates)
    return x


def scatter_nd_add(x, index, updates):
    np.add.at(x, coordinates(index), updates)
    return x


def along_axis(arr, indices, axis, broadcast):
    key = list(np.indices(arr.shape if broadcast else indices.shape, sparse=True))
    key[axis] = indices
    return tuple(key)


def take_along_axis(arr, indices, axis, broadcast=True):
    return arr[along_axis(arr, indices, axis, broadcast)] if arr.ndim else arr


def put_along_axis(arr, indices, values, axis, reduce="assign", include_self=True, broadcast=True):
    key = along_axis(arr, indices, axis, broadcast)
    if reduce == "assign" or not include_self:
        arr[key] = values if reduce == "assign" else 0
    if reduce == "add":
        np.add.at(arr, key, values)
    return arr


def embedding(x, weight, padding_idx=None):
    if padding_idx is not None:
        weight[padding_idx] = 0
    return weight[x]


def masked_fill(x, chosen, value):
    return np.where(chosen, value, x).astype(x.dtype)


def masked_select(x, chosen):
    x, chosen = np.broadcast_arrays(x, chosen)
    return x[chosen]


COLUMN = np.array([[1], [0]], "int32")
PLANE = mask(4, 2)
KEYS = [
    (np.s_[REPEATED], [REPEATED], [0], 0),
    (np.s_[:, REPEATED, COLUMN], [REPEATED, COLUMN], [1, 2], 1),
    (np.s_[REPEATED, :, COLUMN], [REPEATED, COLUMN], [0, -1], 0),
    (np.s_[:, PLANE], [PLANE], [1], 1),
    (np.s_[ROWS, COLUMN], [ROWS, COLUMN], [0, 1], 0),
    (np.s_[:, REPEATED[:0]], [REPEATED[:0]], [1], 1),
    (np.s_[1], [np.array(1)], [0], 0),
]

CASES = [
    *(case("index", read(key), CUBE, *rest, dtypes=STORED) for key, *rest in KEYS),
    case("index", read(np.s_[:, REPEATED]), data(0, 3), [REPEATED], [1], 1),
    *(
        case("index_put", written(key), CUBE, indices, data(*CUBE[key].shape), *rest, dtypes=STORED)
        for key, indices, *rest in KEYS
    ),
    *(
        case("index_put", written(key), CUBE, indices, data(), *rest, True, dtypes=NUMBERS)
        for key, indices, *rest in KEYS
    ),
    case("index_put", written(ROWS), CUBE, [ROWS], 1, [0], dtypes=ALL),
    case("index_put", written(REPEATED), CUBE, [REPEATED], data(4, 1), [0]),
    *(
        case("index_select", gather, CUBE, REPEATED[1:] % 2, axis, dtypes=STORED)
        for axis in (0, -1)
    ),
    case("index_select", gather, CUBE, REPEATED[:0], 1),
    case("index_select", gather, data(0, 3), REPEATED, 1),
    *(case("gather", gather, CUBE, index, 1) for index in (REPEATED, COLUMN, np.array(3))),
    case("gather", gather, data(3), np.array(-1), dtypes=STORED),
    *(
        case(
            "gather_nd",
            lambda x, index: x[coordinates(index)],
            CUBE,
            integers(-2, 2, *shape),
            dtypes=ALL,
        )
        for shape in [(3,), (5, 2), (2, 2, 1), (0, 2)]
    ),
    case("gather_nd", lambda x, index: np.stack([x, x]), data(), integers(0, 1, 2, 0)),
    case("scatter", scatter, CUBE, REPEATED, data(4, 4, 2), dtypes=STORED),
    case("scatter", scatter, CUBE, REPEATED, data(4, 4, 2), False, dtypes=NUMBERS),
    case("scatter", scatter, data(3), np.array(1), data()),
    case("scatter", scatter, data(3, 2), REPEATED[:0], data(0, 2)),
    case("scatter_nd_add", scatter_nd_add, CUBE, integers(0, 2, 6, 2), data(6, 2), dtypes=NUMBERS),
    case("scatter_nd_add", scatter_nd_add, CUBE, integers(0, 2, 3), data()),
    case("scatter_nd_add", scatter_nd_add, CUBE, integers(0, 2, 0, 3), data(0)),
    case("take_along_axis", take_along_axis, CUBE, integers(-4, 4, 3, 5, 2), 1, dtypes=STORED),
    case("take_along_axis", take_along_axis, CUBE, integers(0, 2, 1, 4, 3), -1),
    case("take_along_axis", take_along_axis, data(1, 3), integers(0, 3, 2, 2), 1),
    case("take_along_axis", take_along_axis, CUBE, integers(0, 3, 2, 2, 1), 0, False),
    case("take_along_axis", take_along_axis, data(0, 3), integers(0, 3, 1, 2), 1),
    case("take_along_axis", take_along_axis, data(), np.array(0), 0),
    case(
        "put_along_axis",
        put_along_axis,
        CUBE,
        integers(0, 4, 3, 5, 2),
        data(3, 5, 2),
        1,
        dtypes=STORED,
    ),
    case("put_along_axis", put_along_axis, CUBE, integers(0, 3, 2, 1, 1), 0.1, 0),
    case("put_along_axis", put_along_axis, data(0, 3), integers(0, 3, 0, 2), data(2), 1),
    *(
        case(
            "put_along_axis",
            put_along_axis,
            CUBE,
            integers(0, 4, 2, 5, 1),
            data(5, 1),
            1,
            "add",
            *flags,
            dtypes=NUMBERS,
        )
        for flags in [(True, False), (False, False)]
    ),
    # Large enough that threads start in the middle of a row.
    case("index_select", gather, data(301, 7), integers(-7, 7, 701), 1, order=0),
    case("index_select", gather, data(31, 7, 3), integers(-7, 7, 2001), 1, order=0),
    *(case("embedding", embedding, integers(0, 5, *shape), data(5, 3)) for shape in SHAPES),
    case("embedding", embedding, np.array([4, 0, 4, 1, 1], "int32"), data(5, 3), -1, dtypes=STORED),
    *(
        case("where", np.where, mask(*shape), data(*shape), data(*shape, seed=1), dtypes=STORED)
        for shape in SHAPES
    ),
    case("where", np.where, mask(4, 1, 1), data(3, 1), data(2)),
    case("where", np.where, mask(5), data(5), 0.1),
    case("where", np.where, mask(5), integers(0, 9, 5), data(5)),
    case("where", np.where, mask(5), 1, 0),
    case("where", np.where, ROWS, data(3), np.array([np.nan, 1, np.inf])),
    *(
        case("masked_fill", masked_fill, data(*shape), mask(*shape), 1, dtypes=STORED)
        for shape in SHAPES
    ),
    case("masked_fill", masked_fill, CUBE, PLANE, data()),
    case("masked_fill", masked_fill, data(2), PLANE, data(4, 1)),
    case("masked_fill", masked_fill, CUBE, PLANE, -np.inf, order=0),
    *(
        case("masked_select", masked_select, data(*shape), mask(*shape), dtypes=STORED)
        for shape in SHAPES
    ),
    case("masked_select", masked_select, data(), np.array(True)),
    case("masked_select", masked_select, data(3, 1, 2), PLANE),
    *(
        case(
            "nonzero", np.argwhere, np.asarray(data(*shape) * mask(*shape)), dtypes=STORED, order=0
        )
        for shape in [*SHAPES, (2, 3, 2)]
    ),
    case("nonzero", np.argwhere, np.array([np.nan, -0.0, 1e-30]), order=0),
]
