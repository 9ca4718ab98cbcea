"""Sparse operators. Inputs are built from their values, and results are made dense."""

import numpy as np

import oarlock
from oarlock import _ops
from tests.ops.case import FLOATS, NUMBERS, case, data, mask

SHAPE = [3, 4]
# Out of order, with one position given twice and an empty row.
INDICES = np.array([[2, 0, 2, 0, 2], [3, 1, 0, 2, 3]])
OTHER_INDICES = np.array([[0, 1, 2], [1, 1, 2]])
CROWS, COLS = np.array([0, 2, 2, 5], "int32"), np.array([2, 1, 3, 0, 3], "int32")


def dense(indices, values, shape=SHAPE):
    out = np.zeros(shape, values.dtype)
    np.add.at(out, tuple(indices), values)
    return out


def dense_from_rows(crows, cols, values, shape):
    return dense([np.repeat(np.arange(shape[0]), np.diff(crows)), cols], values, shape)


def coo(values, indices=INDICES):
    return _ops.sparse_coo_tensor(oarlock.to_tensor(indices), values, SHAPE)


def csr(values, indices=INDICES):
    return coo(values, indices).to_sparse_csr()


def sparse_case(op, reference, call, *args, dtypes=NUMBERS):
    def densely(*given):
        return call(*given).to_dense()

    return case(f"sparse_{op}", reference, *args, call=densely, dtypes=dtypes)


def of_values(op, reference, call):
    return sparse_case(op, lambda values: reference(dense(INDICES, values)), call, data(5))


def for_layout(make):
    def added(x, y):
        return _ops.sparse_add(make(x), make(y, OTHER_INDICES))

    def used_twice(values):
        x = make(values)
        return _ops.sparse_add(_ops.sparse_relu(x), x)

    def multiplied(values, y):
        return _ops.sparse_matmul(make(values, INDICES[:, : len(values)]), y)

    def product(values, y):
        return dense(INDICES[:, : len(values)], values) @ y

    return [
        of_values("to_dense", np.array, make),
        of_values("to_sparse_coo", np.array, lambda values: make(values).to_sparse_coo(2)),
        of_values("to_sparse_csr", np.array, lambda values: make(values).to_sparse_csr()),
        of_values("values", lambda x: x[[0, 0, 2, 2], [1, 2, 0, 3]], lambda v: make(v).values()),
        of_values("relu", lambda x: np.maximum(x, 0), lambda v: _ops.sparse_relu(make(v))),
        of_values("add", lambda x: np.maximum(x, 0) + x, used_twice),
        sparse_case(
            "add", lambda x, y: dense(INDICES, x) + dense(OTHER_INDICES, y), added, data(5), data(3)
        ),
        *(
            sparse_case("matmul", product, multiplied, data(count), data(*shape), dtypes=FLOATS)
            for count, shape in [(5, (4, 3)), (5, (4,)), (5, (4, 0)), (0, (4, 2))]
        ),
    ]


def thinned(x):
    """Zeros that stay zero under finite differences."""
    return _ops.masked_fill(x, oarlock.to_tensor(mask(*x.shape)), 0)


def from_dense(op, convert, *shape):
    return sparse_case(op, lambda x: x * ~mask(*shape), lambda x: convert(thinned(x)), data(*shape))


CASES = [
    sparse_case("coo_tensor", dense, _ops.sparse_coo_tensor, INDICES, data(5), SHAPE),
    sparse_case("coo_tensor", dense, _ops.sparse_coo_tensor, INDICES, data(5, 2), [*SHAPE, 2]),
    sparse_case("coo_tensor", dense, _ops.sparse_coo_tensor, INDICES[:, :0], data(0), [0, 4]),
    sparse_case("csr_tensor", dense_from_rows, _ops.sparse_csr_tensor, CROWS, COLS, data(5), SHAPE),
    *(
        from_dense("to_sparse_coo", lambda x, axes=axes: x.to_sparse_coo(axes), *shape)
        for shape, axes in [((3, 4, 2), 3), ((3, 4, 2), 2), ((6,), 1), ((0, 3), 2)]
    ),
    *(from_dense("to_sparse_csr", _ops.sparse_to_sparse_csr, *shape) for shape in [(3, 4), (3, 0)]),
    of_values(
        "indices", lambda _: np.array([[0, 0, 2, 2], [1, 2, 0, 3]]), lambda v: coo(v).indices()
    ),
    of_values("crows", lambda _: np.array([0, 2, 2, 4]), lambda v: csr(v).crows()),
    of_values("cols", lambda _: np.array([1, 2, 0, 3]), lambda v: csr(v).cols()),
    *for_layout(coo),
    *for_layout(csr),
]
