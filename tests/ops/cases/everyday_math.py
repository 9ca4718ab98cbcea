"""Special functions, statistics, running results and products."""

import math

import numpy as np

from tests.ops.case import ALL, NUMBERS, case, data, fixed, integers, positive, uniform
from tests.ops.cases.functions import SPECIAL, function, within_one

X, Y, CUBE = data(2, 3), data(2, 3, seed=1), data(2, 5, 4)
HOLED = np.where([[0, 1, 0, 0, 0], [0, 0, 0, 0, 0], [1, 0, 1, 0, 0]], np.nan, data(3, 5))
TIED = fixed([[2, 1, 2, 1, 2, 3], [1, 3, 3, 1, 0, 3], [2, 1, 2, 1, 2, 3]])
PAIRS = SPECIAL[:, None], SPECIAL


def unary(op, reference, x=X, **options):
    return case(op, reference, x, **options)


def logit(x, eps=0):
    chance = np.clip(x, eps, 1 - eps)
    return np.log(chance / (1 - chance))


def divide_rounded(x, y, rounding_mode):
    return getattr(np, rounding_mode)(x / y).astype(x.dtype)


def quantiles(op, x):
    def reference(x, q, axis=None, keepdim=False, interpolation="linear"):
        return getattr(np, op)(x, q, axis, method=interpolation, keepdims=keepdim)

    yield case(op, reference, CUBE, 0.3, (0, 2), True)
    yield case(op, reference, CUBE, [0, 0.45, 1])
    for interpolation in ("linear", "lower", "higher", "nearest", "midpoint"):
        yield case(op, reference, x, [0.3, 0.8], 1, interpolation=interpolation, order=0)


def at(x, indices, axis, keepdim):
    found = np.take_along_axis(x, indices, axis), indices
    return found if keepdim else [each.squeeze(axis) for each in found]


def kthvalue(x, k, axis=-1, keepdim=False):
    return at(x, np.argsort(x, axis, kind="stable").take([k - 1], axis), axis, keepdim)


def median(x, axis, keepdim=False, mode="avg"):
    low, indices = kthvalue(x, (x.shape[axis] + 1) // 2, axis, keepdim)
    return low if mode == "min" else np.median(x, axis, keepdims=keepdim), indices


def most_frequent(x, axis=-1, keepdim=False):
    def last_place(row):
        values, counts = np.unique(row, return_counts=True)
        return np.flatnonzero(row == values[counts.argmax()])[-1:]

    return at(x, np.apply_along_axis(last_place, axis, x), axis, keepdim)


def unique(x, axis=None):
    values, *others = np.unique(x, True, True, True, axis)
    return values, *(each.ravel() for each in others)


def runs(x, consecutive):
    starts = np.r_[True, x.ravel()[1:] != x.ravel()[:-1]]
    group = starts.cumsum() - 1
    return x.ravel()[starts], np.flatnonzero(starts), group, np.bincount(group)


def running(extreme):
    def reference(x, axis=None):
        x, axis = (x.ravel(), 0) if axis is None else (x, axis)
        values = extreme.accumulate(x, axis)
        records = np.indices(x.shape)[axis] * ((values == x) | np.isnan(x))
        return values, np.maximum.accumulate(records, axis)

    return reference


def logcumsumexp(x, axis=None):
    return np.logaddexp.accumulate(x.ravel() if axis is None else x, axis or 0)


def cumulative_trapezoid(y, x=None, dx=1):
    return np.cumsum((y[..., 1:] + y[..., :-1]) / 2 * (dx if x is None else np.diff(x)), -1)


def einsum(equation, *shapes, **options):
    def reference(equation, operands):
        return np.einsum(equation, *operands)

    operands = [data(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    return case("einsum", reference, equation, operands, tolerance=4, **options)


def cdist(x, y, p=2, compute_mode=None):
    return np.linalg.norm(x[..., None, :] - y[..., None, :, :], p, -1)


lgamma = np.vectorize(math.lgamma)
AROUND_POLES = np.array([[-3.4, -0.6, 0.3], [1, 2, 14.5]])


def digamma(x):
    """From its defining series, whose tail is close to a logarithm."""
    n = np.arange(1, 100_001)
    tail = np.log((n[-1] + x - 0.5) / (n[-1] + 0.5))
    return (1 / n - 1 / (n + x[..., None] - 1)).sum(-1) + tail - np.euler_gamma


def histogram(x, bins, low=0, high=0, weight=None, density=False):
    span = (low, high) if low or high else None
    return np.histogram(x, bins, span, density, weight)[0]


def renorm(x, p, axis, max_norm):
    return x * np.minimum(1, max_norm / np.linalg.norm(x, p, 1 - axis, keepdims=True))


CASES = [
    unary("lgamma", lgamma, AROUND_POLES, tolerance=10),
    unary("lgamma", lambda x: np.full(4, np.inf), np.array([0, -2, np.inf, -np.inf]), order=0),
    unary("digamma", digamma, AROUND_POLES, tolerance=10),
    case("gcd", np.gcd, integers(-40, 40, 4, 5), np.array([0, 12, -18, 7, 34])),
    case("lcm", np.lcm, np.array([[0], [4], [-6]]), np.array([0, 6, -9])),
    case("histogram", histogram, fixed(CUBE), 5),
    case("histogram", histogram, TIED, 2, 1, 3, dtypes=NUMBERS),
    case(
        "histogram",
        histogram,
        fixed(X),
        3,
        -1,
        2,
        fixed(abs(Y)),
        True,
        result_dtype="float32",
        dtypes=("float32",),
    ),
    case("histogram_bin_edges", np.histogram_bin_edges, TIED, 4, result_dtype="float32"),
    case(
        "baddbmm", lambda z, x, y, b, a: b * z + a * x @ y, data(2, 5, 2), CUBE, data(2, 4, 2), 2, 3
    ),
    case("renorm", renorm, X * [[0.1], [2]], 2, 0, 1.0),
    case("vander", np.vander, data(3), 4),
    case("vander", np.vander, integers(-3, 4, 3), increasing=True),
    case("true_divide", np.divide, X, Y, dtypes=NUMBERS),
    unary("negative", np.negative),
    case("increment_", np.add, data(1), 2, dtypes=NUMBERS),
    *function("asinh", np.arcsinh),
    unary("asinh", np.arcsinh, np.array([1e-20, -1e30, 1e9]), order=0),
    *function("acosh", np.arccosh, lambda *shape: uniform(1.5, 4, *shape)),
    *function("atanh", np.arctanh, within_one),
    *(
        each
        for op in ("logaddexp", "hypot", "fmax", "fmin", "copysign")
        for each in (
            case(op, getattr(np, op), X, data(3, seed=2)),
            case(op, getattr(np, op), *PAIRS, order=0),
        )
    ),
    case("fmax", np.fmax, X, Y, dtypes=("int32", "int64")),
    unary("deg2rad", np.deg2rad),
    unary("rad2deg", np.rad2deg),
    unary("frac", lambda x: np.fmod(x, 1), dtypes=NUMBERS),
    unary("stanh", lambda x: 1.7159 * np.tanh(0.67 * x)),
    unary("sinc", np.sinc, np.array([[0, 1e-4, 0.3], [-1.4, 2.5, 0.7]]), tolerance=4),
    unary("logit", logit, uniform(0.1, 0.9, 2, 3)),
    unary("logit", logit, np.array([0, 0.3, 1]), eps=0.125),
    unary("isposinf", np.isposinf, SPECIAL),
    unary("isneginf", np.isneginf, SPECIAL),
    unary("signbit", np.signbit, SPECIAL),
    unary("signbit", np.signbit, dtypes=NUMBERS),
    case("heaviside", np.heaviside, fixed([[-1, 0, 2], [0, 3, -2]]), Y),
    case("ldexp", np.ldexp, X, integers(-3, 4, 3)),
    case("subtract_scaled", lambda x, y, alpha: x - alpha * y, X, Y, alpha=3, dtypes=NUMBERS),
    case("divide_rounded", np.divide, X, Y, dtypes=NUMBERS),
    case("divide_rounded", divide_rounded, X, Y, rounding_mode="trunc", dtypes=NUMBERS),
    case("divide_rounded", divide_rounded, X, Y, rounding_mode="floor", dtypes=NUMBERS),
    unary("nansum", np.nansum, HOLED, axis=1),
    unary("nanmean", np.nanmean, HOLED, axis=0),
    unary("nanmean", np.nanmean, HOLED),
    *quantiles("quantile", HOLED),
    *quantiles("nanquantile", HOLED),
    case("median", median, CUBE, 2),
    case("median", median, CUBE, 1, True),
    case("median", median, TIED, 1, False, "min", dtypes=NUMBERS),
    case("kthvalue", kthvalue, CUBE, 2),
    case("kthvalue", kthvalue, CUBE, 5, 1, True, dtypes=NUMBERS),
    case("most_frequent", most_frequent, TIED, dtypes=NUMBERS),
    case("most_frequent", most_frequent, CUBE, 0, True),
    unary("msort", lambda x: np.sort(x, 0)),
    unary("unique", unique, TIED, dtypes=ALL),
    unary("unique", unique, TIED, axis=0, dtypes=NUMBERS),
    unary("unique", unique, TIED, axis=1),
    unary("unique", unique, data(0, 3)),
    unary("unique", unique),
    unary("unique", runs, TIED, consecutive=True),
    case("bincount", np.bincount, integers(0, 5, 9), None, 7),
    case("bincount", np.bincount, integers(0, 5, 9), data(9)),
    case("isin", np.isin, TIED, fixed([3, 1, 7]), dtypes=NUMBERS),
    case("isin", np.isin, fixed(SPECIAL), fixed(SPECIAL[:4]), invert=True),
    case("bucketize", lambda x, edges: np.searchsorted(edges, x), TIED, fixed([1, 2, 5])),
    unary("argwhere", np.argwhere, TIED, dtypes=ALL),
    unary("diff", np.diff, dtypes=ALL),
    case("diff", np.diff, CUBE, 2, 1, data(2, 1, 4), data(2, 2, 4), tolerance=4),
    case("diff", np.diff, X, 5),
    *(
        each
        for op, extreme in (("cummax", np.maximum), ("cummin", np.minimum))
        for each in (
            unary(op, running(extreme), CUBE, axis=1),
            unary(op, running(extreme), TIED, dtypes=NUMBERS),
            unary(op, running(extreme), HOLED, axis=1, order=0),
        )
    ),
    unary("logcumsumexp", logcumsumexp, CUBE, axis=1),
    unary("logcumsumexp", logcumsumexp, np.array([-np.inf, -np.inf, 900, 901, 3]), order=0),
    case("trapezoid", np.trapezoid, CUBE, None, 0.5, 1),
    case("trapezoid", np.trapezoid, X, positive(3)),
    case("cumulative_trapezoid", cumulative_trapezoid, X, Y),
    case("cumulative_trapezoid", cumulative_trapezoid, X, dx=2),
    einsum("bij,bjk->bik", (2, 3, 4), (2, 4, 2), dtypes=NUMBERS),
    einsum("...qd, ...kd -> ...kq", (2, 1, 3, 2), (3, 4, 2)),
    einsum("ij,kl,jk", (2, 3), (4, 2), (3, 4)),
    einsum("iji->ji", (3, 2, 3)),
    einsum("ii", (3, 3)),
    einsum("bA", (2, 3)),
    einsum("i,j", (2,), (3,)),
    einsum("ij,ij->i", (2, 1), (2, 3)),
    einsum("ij,jk->", (2, 3), (3, 2)),
    einsum("ij,jk", (2, 0), (0, 3)),
    einsum(",i", (), (3,)),
    case(
        "tensordot",
        lambda x, y, *axes: np.tensordot(x, y, axes),
        CUBE,
        data(4, 3, 2),
        [0, -1],
        [2, 0],
        tolerance=4,
    ),
    case("inner", np.inner, X, data(2, 2, 3), dtypes=NUMBERS),
    case("inner", np.inner, X, data()),
    case("cross", np.cross, X, Y, dtypes=NUMBERS, axis=-1),
    case("cross", lambda x, y: np.cross(x, y, axis=0), data(3, 3), data(3, 3, seed=1)),
    case("vecdot", np.vecdot, X, Y, axis=0),
    case("kron", np.kron, X, data(2, 1, 2), dtypes=NUMBERS),
    case("trace", np.trace, CUBE, 1, 1, 2),
    case("dist", lambda x, y, p: np.linalg.norm((x - y).ravel(), p), X, data(3), 3),
    case("cdist", cdist, CUBE, data(3, 4), 1),
    case("cdist", cdist, X, Y),
    case("cdist", cdist, CUBE, data(3, 4), 2, "use_mm_for_euclid_dist"),
]
