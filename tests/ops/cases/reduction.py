"""Reductions."""

import numpy as np

from tests.ops.case import ALL, FLOATS, NUMBERS, case, data, mask, positive

SPECIAL = np.array([[1, np.nan, 3], [np.inf, 1, 2], [-np.inf, -np.inf, -np.inf], [1e3, 999, -1e3]])
LAYOUTS = [
    ((), {}),
    ((3, 7), {}),
    ((0, 3), {"axis": [1]}),
    ((2, 3, 4), {"axis": [-1], "keepdim": True}),
    ((2, 3, 4), {"axis": [1]}),
    ((2, 3, 2), {"axis": [2, 0]}),
]
NOTHING = data(0, 3)


def over_axes(reduce):
    def reference(x, axis=None, keepdim=False, **options):
        return reduce(x, axis=tuple(axis) if axis else None, keepdims=keepdim, **options)

    return reference


def reduction(op, reduce, dtypes, order=2):
    for shape, options in LAYOUTS:
        yield case(op, over_axes(reduce), data(*shape), dtypes=dtypes, order=order, **options)
    for axis in (0, 1):
        yield case(op, over_axes(reduce), SPECIAL, axis=[axis], order=0)


def logsumexp(x, axis, keepdims):
    x = x.astype("float64")
    axes = axis or tuple(range(x.ndim))
    for each in axes:
        x = np.logaddexp.reduce(x, axis=each, keepdims=True)
    return x if keepdims else x.squeeze(axes)


def var(x, axis, keepdims, unbiased=True):
    return np.var(x, axis=axis, keepdims=keepdims, ddof=int(unbiased))


def place_of(find):
    def reference(x, axis=None, keepdim=False, dtype="int64"):
        return find(x, axis=axis[0] if axis else None, keepdims=keepdim).astype(dtype)

    return reference


def index_reduction(op, find):
    for shape, options in LAYOUTS[:-1]:
        yield case(op, place_of(find), data(*shape), dtypes=ALL, order=0, **options)
    yield case(op, place_of(find), data(2, 150), axis=[1], dtype="int32", dtypes=ALL, order=0)
    yield case(op, place_of(find), SPECIAL, axis=[1], order=0)


CASES = [
    *reduction("sum", np.sum, ALL),
    case("sum", over_axes(np.sum), NOTHING, axis=[0], dtypes=ALL),
    case("sum", over_axes(np.sum), mask(3, 7), dtype="int32", order=0),
    case("sum", over_axes(np.sum), data(7), dtype="float64", result_dtype="float64"),
    case("sum", over_axes(np.sum), positive(300_000), order=0),
    case("sum", over_axes(np.sum), positive(100_000, 3), axis=[0], order=0),
    *reduction("mean", np.mean, ALL),
    case("mean", lambda x: np.float64("nan"), NOTHING, order=0),
    *reduction("prod", np.prod, FLOATS),
    case("prod", over_axes(np.prod), data(2, 5), axis=[1], dtypes=ALL),
    case("prod", over_axes(np.prod), NOTHING, axis=[0]),
    case("prod", over_axes(np.prod), np.array([[0, 2, 3], [0, 0, 3], [1.5, 2, 3]]), axis=[1]),
    *reduction("max", np.max, ALL),
    *reduction("min", np.min, ALL),
    case("amax", over_axes(np.max), data(3, 7), axis=[0], dtypes=ALL),
    case("amin", over_axes(np.min), data(3, 7), axis=[0], dtypes=ALL),
    *index_reduction("argmax", np.argmax),
    *index_reduction("argmin", np.argmin),
    *reduction("all", np.all, ALL, order=0),
    *reduction("any", np.any, ALL, order=0),
    case("all", over_axes(np.all), NOTHING, axis=[0], order=0),
    case("any", over_axes(np.any), NOTHING, axis=[0], order=0),
    *reduction("logsumexp", logsumexp, NUMBERS),
    *(case("var", over_axes(var), data(*s), dtypes=NUMBERS, **o) for s, o in LAYOUTS[1:]),
    case("var", over_axes(var), data(3, 7), axis=[1], unbiased=False),
    case("var", over_axes(var), 1e3 + np.arange(9.0), order=0),
]
