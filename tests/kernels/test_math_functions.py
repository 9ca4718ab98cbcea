"""The numeric functions that are written in Python."""

import numpy as np
import pytest

import oarlock

GENERATOR = np.random.default_rng(0)
A, B, V = GENERATOR.normal(size=(3, 4)), GENERATOR.normal(size=(4, 3)), GENERATOR.normal(size=4)
a, b, v = map(oarlock.to_tensor, (A, B, V))
SPECIAL = np.array([np.nan, np.inf, -np.inf, 1], "float32")


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: a.mm(b), A @ B),
        (lambda: oarlock.bmm(a[None], b[None]), (A @ B)[None]),
        (lambda: oarlock.mv(a, v), A @ V),
        (lambda: v.dot(v), V @ V),
        (lambda: a.dot(b.t()), (A * B.T).sum(1)),
        (lambda: oarlock.outer(a, v), np.outer(A, V)),
        (lambda: oarlock.addmm(v[:3], a, b, 2.0, 3.0), 2 * V[:3] + 3 * A @ B),
        (lambda: oarlock.add_n([a, a, b.t()]), 2 * A + B.T),
        (lambda: a.lerp(v, 0.25), 0.75 * A + 0.25 * V),
        (lambda: a.mod(v), A % V),
        (lambda: oarlock.count_nonzero(a > 0, 1), np.count_nonzero(A > 0, 1)),
        (lambda: oarlock.to_tensor(SPECIAL).nan_to_num(), np.nan_to_num(SPECIAL)),
        (lambda: a.std(1), A.std(1, ddof=1)),
        (lambda: a.norm(), np.linalg.norm(A)),
        (lambda: a.norm("fro", [0, 1], True), np.linalg.norm(A, keepdims=True)),
        *(
            (lambda p=p: a.norm(p, 1), np.linalg.norm(A, p, 1))
            for p in (0, 1, 2, 3, -1, np.inf, -np.inf)
        ),
    ],
)
def test_matches_numpy(call, expected):
    np.testing.assert_allclose(call().numpy(), expected, rtol=1e-12, strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: oarlock.bmm(a, b), ValueError, r"bmm: .*3 and 3 dimensions.*\[3, 4\]"),
        (lambda: a.dot(v), ValueError, "dot: "),
        (lambda: a.norm("max"), ValueError, "'max'"),
        (lambda: a.norm(3, [0, 1]), ValueError, "p must be 1, 2"),
    ],
)
def test_refuses(call, error, message):
    with pytest.raises(error, match=message):
        call()
