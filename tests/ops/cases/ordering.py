"""Sorting, searching and running totals."""

import numpy as np

from tests.ops.case import ALL, FLOATS, SHAPES, STORED, case, data, fixed, uniform

CUBE = data(3, 5, 2)
SPECIAL = np.array([1, np.nan, -np.inf, 0.0, -0.0, np.inf, -np.nan, -1, 1])


def argsort(x, axis=-1, descending=False):
    if x.ndim == 0:
        return np.array(0)
    if not descending:
        return np.argsort(x, axis, kind="stable")
    # Reversing twice keeps equal elements in their order.
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def sort(x, axis=-1, descending=False):
    return np.take_along_axis(x, argsort(x, axis, descending), axis) if x.ndim else x


def topk(x, k, axis=-1, largest=True):
    both = sort(x, axis, largest), argsort(x, axis, largest)
    return [np.take(each, np.arange(k), axis) for each in both] if x.ndim else both


def searchsorted(sequence, values, out_int32=False, right=False):
    if sequence.ndim > 1:
        return np.stack(
            [searchsorted(*pair, out_int32, right) for pair in zip(sequence, values, strict=True)]
        )
    found = np.searchsorted(sequence, values, "right" if right else "left")
    return found.astype("int32" if out_int32 else "int64")


CASES = [
    *(
        each
        for op, reference in [("sort", sort), ("argsort", argsort)]
        for each in [
            *(case(op, reference, data(*shape), dtypes=STORED) for shape in SHAPES),
            case(op, reference, CUBE, 1, True, dtypes=ALL),
            case(op, reference, data(200), 0, True, dtypes=ALL),
            *(case(op, reference, SPECIAL, 0, descending, order=0) for descending in (False, True)),
        ]
    ),
    case("sort", sort, np.array([2**62 + 1, -(2**63), 2**62, 2**63 - 1])),
    *(case("topk", topk, data(*shape), 1, dtypes=STORED) for shape in SHAPES),
    *(case("topk", topk, CUBE, k, -2, False) for k in (0, 2, 5)),
    case("topk", topk, data(2, 100), 4, dtypes=ALL),
    case("topk", topk, SPECIAL, 4, order=0),
    *(
        case("searchsorted", searchsorted, np.sort(data(6)), data(*shape), dtypes=ALL)
        for shape in SHAPES
    ),
    case("searchsorted", searchsorted, np.sort(data(2, 6)), data(2, 9), True, True, dtypes=ALL),
    case("searchsorted", searchsorted, fixed(np.sort(SPECIAL)), fixed(SPECIAL)),
    case("searchsorted", searchsorted, np.arange(4), fixed([0.5, 2.0])),
    case("searchsorted", searchsorted, data(0), data(2)),
    *(
        each
        for op in ("cumsum", "cumprod")
        for each in [
            *(case(op, getattr(np, op), data(*shape)) for shape in SHAPES),
            *(case(op, getattr(np, op), CUBE, axis, dtypes=ALL) for axis in (0, 1, -1)),
            case(op, getattr(np, op), data(3, 0), 1),
            case(op, getattr(np, op), data(4), 0, "float64", result_dtype="float64"),
            case(op, getattr(np, op), SPECIAL[2:], order=0),
        ]
    ),
    case("cumprod", np.cumprod, np.array([[2, 0, 3, 0, 4.0], [1, 2, 0, 3, 4]]), 1),
    case("cumprod", np.cumprod, uniform(0.8, 1.2, 2, 19), 1),
    case("cumsum", np.cumsum, uniform(0, 1, 300_000), dtypes=FLOATS[:1], tolerance=0.02),
]
