import numpy as np
import pytest

import oarlock
from oarlock import sparse
from oarlock.sparse import sparse_coo_tensor, sparse_csr_tensor


def test_entries_are_sorted_and_summed():
    x = sparse_coo_tensor([[1, 0, 1], [0, 2, 0]], [1.0, 2.0, -3.0])
    assert (x.shape, x.nnz(), x.is_sparse_coo(), x.is_sparse_csr()) == ([2, 3], 2, True, False)
    assert (x.indices().tolist(), x.values().tolist()) == ([[0, 1], [2, 0]], [2, -2])
    assert sparse.relu(x).to_dense().tolist() == [[0, 0, 2], [0, 0, 0]]
    assert x.coalesce() is x


def test_csr_infers_its_shape_and_may_be_empty():
    assert sparse_csr_tensor([0, 0, 1], [3], [5]).to_dense().tolist() == [[0] * 4, [0, 0, 0, 5]]
    assert sparse_csr_tensor([0, 0], [], [], [1, 2]).to_dense().tolist() == [[0, 0]]


def test_dense_axes_are_stored_whole():
    x = oarlock.to_tensor([[0, 0], [0, 7]]).to_sparse_coo(1)
    assert (x.indices().tolist(), x.values().tolist()) == ([[1]], [[0, 7]])
    with pytest.raises(ValueError, match="expected 2 sparse axes"):
        x.to_sparse_csr()


def test_a_vast_shape_costs_nothing():
    x = sparse_coo_tensor([[2**31 - 1], [5]], [1.0], [2**31, 2**31])
    assert sparse.add(x, x).values().tolist() == [2]


def test_later_writes_to_the_parts_do_not_reach_the_tensor():
    indices, values = oarlock.to_tensor([[1]]), oarlock.to_tensor([2.0])
    x = sparse_coo_tensor(indices, values, [2])
    for part in (indices, values, x.indices(), x.values()):
        part.fill_(99)
    assert x.to_dense().tolist() == [0, 2]


@pytest.mark.parametrize("convert", [lambda x: x.to_sparse_coo(2), lambda x: x.to_sparse_csr()])
def test_a_leaf_accumulates_a_sparse_gradient(convert, device):
    x = convert(oarlock.to_tensor([[0.0, 2.0], [3.0, 0.0]]))
    x.stop_gradient = False
    for _ in range(2):
        sparse.matmul(x, oarlock.to_tensor([10.0, 1.0])).sum().backward()
    assert x.grad._layout == x._layout
    assert x.grad.to_dense().tolist() == [[0, 2], [20, 0]]


def test_a_product_large_enough_for_threads():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(300, 200)) * (generator.random((300, 200)) < 0.1)
    y = generator.normal(size=(200, 64))
    product = sparse.matmul(oarlock.to_tensor(x).to_sparse_csr(), oarlock.to_tensor(y))
    np.testing.assert_allclose(product.numpy(), x @ y, atol=1e-12)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sparse_coo_tensor([[2]], [1.0], [2]), IndexError, "index 2 is out of range"),
        (lambda: sparse_coo_tensor([[-1]], [1.0]), IndexError, "index -1 is out of range"),
        (lambda: sparse_coo_tensor([[0.5]], [1.0], [2]), TypeError, "'indices' must be int8"),
        (lambda: sparse_coo_tensor([0], [1.0], [2]), ValueError, "indices must be 2-d"),
        (
            lambda: sparse_coo_tensor([[0, 1]], [1.0]),
            ValueError,
            r"values must have the shape \[2\]",
        ),
        (lambda: sparse_coo_tensor([[0], [0]], [1.0], [2]), ValueError, "sparse axes"),
        (lambda: sparse_csr_tensor([0, 1], [2], [1.0], [1, 2]), IndexError, "index 2"),
        (lambda: sparse_csr_tensor([1, 1], [0], [1.0]), ValueError, "start at 0"),
        (lambda: sparse_csr_tensor([0, 9, 1], [0], [1.0]), ValueError, "9 follows 0"),
        (lambda: sparse_csr_tensor([0, 1, 0, 1], [0], [1.0]), ValueError, "0 follows 1"),
        (lambda: sparse_csr_tensor([0, 1], [0], [1.0], [2, 2]), ValueError, "crows must have"),
        (lambda: sparse.relu(oarlock.ones([2])), TypeError, "must be sparse"),
        (lambda: oarlock.eye(2).to_sparse_csr() + 1, TypeError, "must be dense"),
    ],
)
def test_bad_input_is_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()
