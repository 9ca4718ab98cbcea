"""Creation, copies and random draws. test_random.py checks the distributions."""

import numpy as np

import oarlock
from oarlock import _ops
from tests.ops.case import ALL, SHAPES, STORED, case, data, fixed, integers, mask


def full(shape, value, dtype=None):
    return np.full(shape, value, dtype)


def copied(x, source):
    return np.broadcast_to(source, x.shape).astype(x.dtype)


def drawn(op, *args, reduce, expected, **options):
    """A random operator, judged by a statistic that it must hit exactly or nearly."""
    operator = getattr(_ops, op)
    return case(op, expected, *args, call=lambda *given: reduce(operator(*given)), **options)


def moments(sample):
    return sample.mean(), sample.var()


def dropped(x, p, axis=None, upscale=True):
    oarlock.seed(0)
    kept = _ops.dropout(oarlock.ones(x.shape), p, axis).numpy() != 0
    return x * kept / (1 - p if upscale and p < 1 else 1)


CASES = [
    *(case("full", full, list(shape), 1.5) for shape in SHAPES),
    case("full", full, [2], 3, result_dtype="float32"),
    case("full", full, [2], True),
    case("full", full, [2], 2**62 + 1, "int64"),
    case("full", full, [2], np.nan),
    *(case("full", full, [2, 1], 1, dtype, result_dtype=dtype) for dtype in (*ALL, "float16")),
    *(case("full_like", np.full_like, data(*shape), 1, dtypes=STORED) for shape in SHAPES),
    case("full_like", np.full_like, data(2), 7, "int32"),
    *(
        case("arange", np.arange, *bounds)
        for bounds in [(0, 5), (5, 0), (9, -2, -3), (0, 1, 0.25), (0.5, 3), (0, 2.5), (3, 3)]
    ),
    case("arange", lambda *_: np.array([-(2**62), 0, 2**62]), -(2**62), 2**63 - 1, 2**62),
    case("arange", np.arange, 1, 7, 2, "int32"),
    *(case("linspace", np.linspace, -1, 2.5, count) for count in (0, 1, 2, 8)),
    case("linspace", np.linspace, 0, 10, 4, dtype="int64"),
    case("linspace", lambda *_: np.array([0, 2**62 + 1]), 0, 2**62 + 1, 2, "int64"),
    case("linspace", lambda *_: np.array([0, np.inf, np.inf]), 0, np.inf, 3),
    case(
        "linspace",
        lambda *_: np.array([-1, -0.5, 0, 0.5, 1]) * 2.0**1023,
        -(2.0**1023),
        2.0**1023,
        5,
        "float64",
        result_dtype="float64",
    ),
    *(case("eye", np.eye, *sizes) for sizes in [(3,), (2, 4), (4, 2), (0,)]),
    case("eye", np.eye, 2, dtype="bool"),
    *(case("one_hot", lambda x, n: np.eye(n)[x], integers(0, 4, *shape), 4) for shape in SHAPES),
    case("one_hot", lambda x: np.eye(3)[x], np.array([2, 0])),
    *(case("shape", lambda x: np.array(x.shape, "int64"), data(*shape)) for shape in SHAPES),
    *(
        case(op, np.array, data(*shape), dtypes=STORED)
        for op in ("assign", "as_contiguous")
        for shape in SHAPES
    ),
    case(
        "copy_to",
        np.array,
        data(2, 3),
        call=lambda x: _ops.copy_to(_ops.copy_to(x, "cpu"), x.place),
    ),
    *(
        case("cast", np.astype, abs(data(2, 3)), dtype, dtypes=STORED, order=0, result_dtype=dtype)
        for dtype in (*ALL, "uint8", "float16")
    ),
    *(case("cast", np.astype, data(*shape), "float64", result_dtype="float64") for shape in SHAPES),
    case("cast", np.astype, np.array([np.nan, np.inf, -0.0, 1e-30]), "bool", order=0),
    *(case("copy_", copied, data(*shape), data(*shape, seed=1), dtypes=STORED) for shape in SHAPES),
    case("copy_", copied, data(2, 3), data(3)),
    case("copy_", copied, data(2, 3), integers(0, 9, 2, 1)),
    *(case("fill_", np.full_like, data(*shape), 1, dtypes=STORED) for shape in SHAPES),
    drawn(
        "uniform",
        [9999],
        None,
        1,
        3,
        reduce=moments,
        expected=lambda *_: (2.0, 1 / 3),
        tolerance=1e3,
    ),
    drawn("gaussian", [9999], 1, 2, reduce=moments, expected=lambda *_: (1.0, 4.0), tolerance=4e3),
    drawn(
        "randint", -2, 5, [999], reduce=lambda x: (x.min(), x.max()), expected=lambda *_: (-2, 4)
    ),
    drawn("randint", 0, 9, [999], reduce=lambda x: x.max(), expected=lambda *_: 8),
    *(drawn("randperm", n, reduce=_ops.sort, expected=np.arange) for n in (0, 1, 20)),
    *(case("bernoulli", np.array, fixed(mask(*shape))) for shape in SHAPES),
    case("multinomial", lambda *_: np.array([[1, 1], [2, 2]]), fixed(np.eye(3)[1:]), 2, True),
    drawn(
        "multinomial",
        fixed([1, 0, 9, 1]),
        3,
        reduce=_ops.sort,
        expected=lambda *_: np.array([0, 2, 3]),
    ),
    *(case("dropout", dropped, data(*shape), 0.4) for shape in SHAPES),
    *(case("dropout", dropped, data(3, 4), p) for p in (0, 1)),
    case("dropout", dropped, data(6, 4), 0.5, [0], False),
]
