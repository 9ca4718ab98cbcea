"""Sparse tensors in the COO and CSR layouts.

Indices are checked when a tensor is made, and entries are then sorted, with those at one position
summed. The gradient of a sparse tensor is sparse, with the same entries.
"""

from oarlock._generated.sparse import add, matmul, relu
from oarlock.sparse._creation import sparse_coo_tensor, sparse_csr_tensor
from oarlock.sparse._methods import coalesce

__all__ = ["add", "coalesce", "matmul", "relu", "sparse_coo_tensor", "sparse_csr_tensor"]
