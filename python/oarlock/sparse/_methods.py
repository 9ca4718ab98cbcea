"""The methods of Tensor that concern sparse layouts."""

from oarlock import _ops
from oarlock._tensor import Tensor

__pure__ = True


def is_sparse(x: Tensor) -> bool:
    """Whether the layout is COO or CSR."""
    return is_sparse_coo(x) or is_sparse_csr(x)


def is_sparse_coo(x: Tensor) -> bool:
    return x._layout == "sparse_coo"


def is_sparse_csr(x: Tensor) -> bool:
    return x._layout == "sparse_csr"


def is_dense(x: Tensor) -> bool:
    return not is_sparse(x)


def is_coalesced(x: Tensor) -> bool:
    """True for a COO tensor, whose entries are sorted and merged when it is made."""
    if not is_sparse_coo(x):
        raise TypeError(f"is_coalesced: expected a COO tensor, got the layout {x._layout}")
    return True


def is_same_shape(x: Tensor, y: Tensor) -> bool:
    """Whether two tensors, of any layouts, have one shape."""
    same = x.ndim == y.ndim
    for size, other in zip(x.shape, y.shape, strict=False):
        same &= size == other  # Unlike `and`, this takes traced sizes.
    return same


def sparse_dim(x: Tensor) -> int:
    """The number of sparse axes."""
    if is_sparse_coo(x):
        return indices(x).shape[0]
    return x.ndim if is_sparse_csr(x) else 0


def dense_dim(x: Tensor) -> int:
    """The number of axes that are not sparse."""
    return x.ndim - sparse_dim(x)


def to_dense(x: Tensor) -> Tensor:
    """A dense copy of a sparse tensor. A dense tensor is returned as it is."""
    return _ops.sparse_to_dense(x) if is_sparse(x) else x


def to_sparse_coo(x: Tensor, sparse_dim: int | None = None) -> Tensor:
    """`x` as a COO tensor whose first `sparse_dim` axes, by default all, are sparse."""
    return _ops.sparse_to_sparse_coo(x, x.ndim if sparse_dim is None else sparse_dim)


def to_sparse_csr(x: Tensor) -> Tensor:
    """The matrix `x` as a CSR tensor."""
    return _ops.sparse_to_sparse_csr(x)


def indices(x: Tensor) -> Tensor:
    """A copy of the int64 indices of a COO tensor: one row for each sparse axis."""
    return _ops.sparse_indices(x)


def crows(x: Tensor) -> Tensor:
    """A copy of the int64 row starts of a CSR tensor."""
    return _ops.sparse_crows(x)


def cols(x: Tensor) -> Tensor:
    """A copy of the int64 columns of a CSR tensor."""
    return _ops.sparse_cols(x)


def values(x: Tensor) -> Tensor:
    """A copy of the stored values, through which gradients flow."""
    # Tracing cannot see how many axes are sparse. It assumes all, and the op checks that.
    sparse_dim = indices(x)._static_shape[0] if is_sparse_coo(x) else None
    return _ops.sparse_values(x, sparse_dim or x.ndim)


def nnz(x: Tensor) -> int:
    """The number of stored entries."""
    return (cols(x) if is_sparse_csr(x) else indices(x)).shape[-1]


def coalesce(x: Tensor, name: str | None = None) -> Tensor:
    """Returns `x`: entries are sorted and merged when a sparse tensor is made."""
    if not is_sparse(x):
        raise TypeError("coalesce: x must be sparse, got a dense tensor")
    return x
