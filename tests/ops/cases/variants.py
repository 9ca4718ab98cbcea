"""In-place changes of shape, writes that combine values, and other forms of everyday ops."""

import numpy as np

from oarlock import _ops
from tests.ops.case import ALL, NUMBERS, case, data, fixed, integers, mask, positive

X, Y, CUBE, LINE = data(2, 3), data(2, 3, seed=1), data(2, 1, 3), data(12)
BLOCK = data(2, 2, 4)
PLACES = np.array([[0, 2, 0, 0], [1, 1, 0, 1]])
VALUES = data(2, 4, seed=2)
SORTED = fixed([[3, 1, 2, 2], [0, 5, 4, 1]])

COMBINE = {
    "assign": lambda found: found[-1],
    "add": sum,
    "sum": sum,
    "mul": np.prod,
    "multiply": np.prod,
    "prod": np.prod,
    "amax": max,
    "amin": min,
    "mean": lambda found: sum(found) / len(found) if found[0].dtype.kind == "f" else floor(found),
}


def floor(integers):
    return sum(integers) // len(integers)


def put(arr, indices, values, axis, reduce="assign", include_self=True, broadcast=True):
    if broadcast:
        shape = list(arr.shape)
        shape[axis] = indices.shape[axis]
        indices = np.broadcast_to(indices, shape)
    values, groups = np.broadcast_to(np.asarray(values, arr.dtype), indices.shape), {}
    for source in np.ndindex(indices.shape):
        target = (*source[:axis], indices[source], *source[axis + 1 :])
        groups.setdefault(target, [arr[target]] * include_self).append(values[source])
    for target, found in groups.items():
        arr[target] = COMBINE[reduce](found)
    return arr


def scatter(x, dim, index, src, reduce="assign", include_self=True):
    src = src[tuple(map(slice, index.shape))] if np.ndim(src) else src
    return put(x, index, src, dim, reduce, include_self, broadcast=False)


def as_strided(x, shape, stride, first):
    steps = [step * x.itemsize for step in stride]
    return np.lib.stride_tricks.as_strided(x.ravel()[first:], shape, steps)


def strided_from_element(x, shape, stride, first):
    return _ops.as_strided(x.clone(), shape, stride, first * x.dtype.itemsize)


def resize(x, shape):
    return np.append(x, np.zeros(12, x.dtype))[: np.prod(shape, dtype=int)].reshape(shape)


def searchsorted(rows, values, side, sorter):
    each = zip(rows, values, sorter, strict=True)
    return np.array([np.searchsorted(row, value, side, order) for row, value, order in each])


def index_add(x, dim, index, source, alpha):
    np.add.at(x, (slice(None),) * dim + (index,), alpha * source)
    return x


def var(x, axis, correction):
    return np.var(x, axis, ddof=correction)


def cosine(x, y):
    return np.vdot(x, y) / np.linalg.norm(x) / np.linalg.norm(y)


def second(x, y):
    return y


BITS = np.array([[1, -2], [1 << 30, 0]], "int32")
COMPARISONS = {
    "equal_": np.equal,
    "not_equal_": np.not_equal,
    "less_than_": np.less,
    "less_equal_": np.less_equal,
    "greater_than_": np.greater,
    "greater_equal_": np.greater_equal,
}

CASES = [
    case("rebind_", second, X, CUBE, dtypes=ALL),
    case("write_out_", second, X, Y, dtypes=ALL),
    case("reshape_", np.reshape, X, [3, -1], dtypes=ALL),
    case("flatten_", lambda x, start: x.reshape(2, 3), CUBE, 1, dtypes=ALL),
    case("squeeze_", np.squeeze, CUBE, dtypes=ALL),
    case("unsqueeze_", np.expand_dims, X, 1, dtypes=ALL),
    case("transpose_", np.transpose, CUBE, [2, 0, 1], dtypes=ALL),
    case("t_", np.transpose, X, dtypes=ALL),
    case("cast_", lambda x, dtype: x.astype(dtype), fixed(3 * X), "int64", dtypes=ALL),
    *[case("resize_", resize, X, shape, dtypes=ALL) for shape in ([3, 2], [4], [2, 4], [0], [])],
    *[
        case(name, reference, fixed([[1, 2, 0], [-1, 2, 3]]), fixed([1, 3, 0]), dtypes=ALL)
        for name, reference in COMPARISONS.items()
    ],
    *[
        case("as_strided", as_strided, LINE, *layout, dtypes=ALL, call=strided_from_element)
        for layout in (([2, 3], [1, 4], 1), ([4, 3], [2, 1], 0), ([2, 2], [0, 3], 2), ([], [], 11))
    ],
    *[
        case(op, lambda x, dtype: x.view(dtype), BITS, dtype)
        for op in ("reinterpret", "view_dtype")
        for dtype in ("uint8", "int32", "int64")
    ],
    *[
        case("reduce_at", lambda *a: put(*a[:3], 0, a[3]), data(4), PLACES[0], VALUES[0], how)
        for how in ("mul", "amax", "amin")
    ],
    *[
        case("paddle_put_along_axis", put, X, PLACES, VALUES, 1, how, with_self, dtypes=NUMBERS)
        for how in ("assign", "add", "mul", "mean", "amax", "amin")
        for with_self in (True, False)
    ],
    case("paddle_put_along_axis", put, X, PLACES[:1, 1:], 1.5, 1, "multiply"),
    *[
        case("scatter_reduce", scatter, X, 1, PLACES[:1, :3], VALUES, how, include_self=False)
        for how in ("sum", "prod", "mean", "amax", "amin")
    ],
    case("scatter_along", scatter, X, 1, PLACES[:, :2], VALUES, dtypes=ALL),
    case("scatter_along", scatter, X, 0, integers(0, 2, 3, 2), 2.0, "multiply"),
    case("gather_along", lambda x, d, i: np.take_along_axis(x[:1], i, d), X, 1, PLACES[:1]),
    case("index_select_along", lambda x, dim, i: np.take(x, i, dim), X, 1, PLACES[0], dtypes=ALL),
    case("index_add_along", index_add, X, 1, PLACES[0], VALUES, alpha=2, dtypes=NUMBERS),
    case("swapdims", np.swapaxes, CUBE, 0, -1, dtypes=ALL),
    case("add_scaled", lambda x, y, alpha: x + alpha * y, X, data(3), alpha=3, dtypes=NUMBERS),
    *[
        case("scale_activated", lambda x, a, b, _, act, f=f: f(a * x + b), X, 2.0, 0.1, True, act)
        for act, f in {
            "relu": lambda x: np.maximum(x, 0),
            "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
            "softmax": lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True),
            "tanh": np.tanh,
        }.items()
    ],
    case("mean_as", np.mean, fixed(X), 1, dtype="float64", dtypes=ALL, result_dtype="float64"),
    case("mean_as", np.mean, X, 0),
    *[case("var_corrected", var, VALUES, 1, correction=lost) for lost in (0, 1, 2, 0.5)],
    *[
        case(
            "searchsorted_by",
            searchsorted,
            SORTED,
            fixed([[2, 0], [4, 9]]),
            side=side,
            sorter=np.argsort(np.array(SORTED)),
            dtypes=NUMBERS,
        )
        for side in ("left", "right")
    ],
    case("paddle_where_", np.where, mask(3), X, data(2, 1), dtypes=ALL),
    case("positive", np.positive, X, dtypes=NUMBERS),
    case("inclusive_range", lambda *_: np.array([1.0, 2, 3, 4]), 1, 4),
    case("inclusive_range", lambda *_: np.array([0.0, 1, 2]), 2),
    case("inclusive_range", lambda *_: np.array([0, 0.6]), 0, 1, 0.6),
    case("inclusive_range", lambda *_: np.array([5, 3, 1], "int32"), 5, 1, -2, "int32"),
    case("new_full", lambda x, size, n: np.full(size, n, x.dtype), fixed(X), [2], 1, dtypes=ALL),
    case("new_zeros", lambda x, size: np.zeros(size, x.dtype), fixed(X), [1, 2], dtypes=ALL),
    case("new_ones", lambda x, size, dtype: np.ones(size, dtype), fixed(X), [3], dtype="int32"),
    *[
        case(op + suffix, reference, BLOCK, cuts, dtypes=ALL)
        for op, reference in {"hsplit": np.hsplit, "vsplit": np.vsplit, "dsplit": np.dsplit}.items()
        for suffix, cuts in (("", 2), ("_at", [1]))
    ],
    case("hsplit", np.hsplit, LINE, 3),
    case("split_evenly", np.array_split, LINE, 5, dtypes=ALL),
    case("split_at", np.array_split, BLOCK, [3], -1, dtypes=ALL),
    *[case("repeat_interleave", np.repeat, X, 2, axis, dtypes=ALL) for axis in (None, 0, -1)],
    case("repeat_by_counts", np.repeat, X, np.array([2, 0, 1]), 1, dtypes=ALL),
    case("split_equally", np.split, BLOCK, 2, -1, dtypes=ALL),
    case("add_n", np.copy, X, dtypes=ALL),
    case("add_all", sum, [X, Y, data(2, 3, seed=2)], dtypes=NUMBERS),
    case("meshgrid", lambda vectors: np.meshgrid(*vectors, indexing="ij"), [data(2), data(3)]),
    case("normal_", lambda x, mean, _: np.full_like(x, mean), X, 0.5, 0),
    case("normalize_whole", lambda x: x / np.linalg.norm(x), X),
    case("cosine_similarity_whole", cosine, X, Y),
    case("split_with_sizes", lambda x, *_: np.split(x, [1], 1), positive(2, 3), [1, 2], 1),
]
