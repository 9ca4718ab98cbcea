"""Tensors joined, cut and turned, and chosen elements of them."""

import numpy as np

from tests.ops.case import ALL, NUMBERS, case, data, fixed, integers, mask

X, Y, CUBE = data(2, 3), data(2, 3, seed=1), data(2, 5, 4)


def block_diag(inputs):
    blocks = list(map(np.atleast_2d, inputs))
    return np.block(
        [[a if a is b else np.zeros((len(a), b.shape[1])) for b in blocks] for a in blocks]
    )


def tensor_split(x, indices, count, axis):
    return np.array_split(x, indices or count, axis)


def diag_embed(x, offset, dim1, dim2):
    return np.moveaxis(np.array([np.diag(row, offset) for row in x]), [1, 2], [dim1, dim2])


def writing(key):
    """A reference that writes its second argument to `key` of its first."""

    def reference(x, value, *_):
        x[key] = value
        return x

    return reference


def index_fill(x, index, axis, value):
    return writing((*[slice(None)] * axis, index))(x, value)


def masked_scatter(x, chosen, value):
    np.place(x, np.broadcast_to(chosen, x.shape), value)
    return x


def scatter_add(x, dim, index, src):
    places = list(np.indices(index.shape))
    values = src[tuple(places)]
    places[dim] = index
    np.add.at(x, tuple(places), values)
    return x


def sliding_windows(x, axis, size, step):
    windows = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return windows.take(range(0, windows.shape[axis], step), axis)


def fill_diagonal(x, value, wrap=False):
    np.fill_diagonal(x, value, wrap)
    return x


CASES = [
    case("sliding_windows", sliding_windows, CUBE, 1, 3, 2),
    case("fill_diagonal_", fill_diagonal, data(7, 2), 5, wrap=True, dtypes=NUMBERS),
    case("fill_diagonal_", fill_diagonal, data(2, 2, 2), 5),
    case("fill_diagonal_", writing(([0, 1], [1, 2])), X, 5, 1),
    case("randint_like", lambda x, low, high: np.full_like(x, low), fixed(X), 3, 4, dtypes=NUMBERS),
    *(case("is_empty", lambda x: x.size == 0, x) for x in (X, data(0, 3))),
    case("rank_of", lambda x: np.int32(x.ndim), CUBE),
    *(
        case(op, getattr(np, op), parts, dtypes=ALL)
        for op in ("hstack", "vstack", "dstack", "column_stack")
        for parts in ([X, Y], [data(3), data(3, seed=1)], [data(), data(seed=1)])
    ),
    case("block_diag", block_diag, [X, data(2), data(), data(3, 1)]),
    case("broadcast_tensors", lambda x: np.broadcast_arrays(*x), [data(2, 1), data(3)]),
    case("tensor_split", tensor_split, CUBE, [], 3, 1),
    case("tensor_split", tensor_split, CUBE, [1, -1, 9], 1, -1),
    case("narrow", lambda x, *_: x[:, 1:3], CUBE, 1, -4, 2),
    case("unflatten", lambda x, *_: x.reshape(2, 5, 2, 2), CUBE, -1, [2, -1]),
    case("ravel", np.ravel, X),
    case("view", np.reshape, X, [3, -1]),
    case("view_as", lambda x, other: x.reshape(other.shape), X, integers(0, 2, 3, 2)),
    case("permute", np.transpose, CUBE, [2, 0, 1]),
    case("matrix_transpose", np.matrix_transpose, CUBE),
    *(case("rot90", np.rot90, CUBE, turns, [2, 0]) for turns in (-1, 0, 1, 2)),
    case("diag_embed", diag_embed, X, -1, 2, 0, dtypes=NUMBERS),
    case("diagflat", np.diagflat, X, 1),
    case("tril_indices", lambda n, m, k: np.array(np.tril_indices(n, k, m)), 3, 4, 1),
    case("triu_indices", lambda n: np.array(np.triu_indices(n)), 3),
    case("logspace", lambda a, b, n, base: np.logspace(a, b, n, base=base), -1, 3, 5, 2.0),
    case("take", np.take, X, integers(-6, 6, 2, 2), dtypes=ALL),
    case("take", np.take, X, integers(-20, 20, 7), mode="wrap"),
    case("take", np.take, X, integers(-9, 9, 7), mode="clip"),
    case("index_sample", lambda x, at: np.take_along_axis(x, at, 1), X, integers(0, 3, 2, 4)),
    case("index_fill", index_fill, CUBE, np.array([3, 0]), 1, 2, dtypes=NUMBERS),
    case("masked_scatter", masked_scatter, CUBE, mask(5, 1), data(8, 5), dtypes=NUMBERS),
    case("scatter_add", scatter_add, X, 1, integers(0, 3, 1, 4), data(2, 5)),
    case("select_scatter", writing(np.s_[:, -2]), CUBE, data(2, 4), 1, -2),
    case("slice_scatter", writing(np.s_[:, 1:5:2]), CUBE, data(2, 2, 4), [1], [1], [5], [2]),
    case("diagonal_scatter", writing(([0, 1], [1, 2])), X, data(2), 1),
]
